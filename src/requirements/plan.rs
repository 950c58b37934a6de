//! Whether a plan's requirements are fit to be frozen.

use itertools::Itertools;
use serde_json::Value;

use super::brief::{Figure, contains_quote, figures};
use super::limit::{Amount, Unit};
use super::{Calculation, Check, Requirement, evaluate};

/// Words of a bench test, the unit of its result, and the check that computes such a thing.
const COMPUTABLE: [(&[&str], Unit, &str); 9] = [
    (&["corner", "cutoff", "cut-off"], Unit::Hertz, "a simulated `corner_frequency`"),
    (&["gain"], Unit::Decibel, "a simulated `gain`"),
    (&["attenuat"], Unit::Decibel, "a simulated `attenuation`"),
    (&["ripple"], Unit::Volt, "a simulated `ripple`"),
    (&["rise time", "fall time"], Unit::Second, "a simulated `rise_time`"),
    (&["output voltage", "rail voltage"], Unit::Volt, "a `rail_voltage`"),
    (&["sleep", "standby", "quiescent", "current draw", "consumption"], Unit::Amp, "a `current_budget`"),
    (&["led current"], Unit::Amp, "a simulated `current`"),
    (&["board size", "outline"], Unit::Millimetre, "a `board_size`"),
];

/// What the planner must mend, one complaint each. Empty when the plan may go ahead.
pub fn check_plan(brief: &str, requirements: &[Requirement], calculations: &[Calculation]) -> Vec<String> {
    let mut complaints: Vec<_> = mistakes(requirements).into_iter().map(|(_, mistake)| mistake).collect();
    if requirements.iter().all(|requirement| matches!(requirement.check, Check::Bench { .. })) {
        complaints.push("no requirement has a check that code can run".into());
    }
    for Requirement { id, quote, .. } in requirements.iter().filter(|each| !contains_quote(brief, &each.quote)) {
        complaints.push(format!(
            "{id}: the brief does not say \"{quote}\"; copy its words exactly, or leave the quote empty"
        ));
    }
    let carried: Vec<Amount> = requirements.iter().flat_map(|requirement| amounts(&requirement.check)).collect();
    let is_covered = |figure: &Figure| {
        carried.iter().any(|amount| amount.same_size(&figure.amount))
            || requirements.iter().any(|requirement| answers_for(requirement, &figure.amount))
            || is_bracketed(requirements, &figure.amount)
    };
    let missed = figures(brief).into_iter().filter(|figure| figure.amount.value != 0.0 && !is_covered(figure));
    complaints.extend(missed.map(|figure| figure.text).unique().map(|figure| {
        format!(
            "the brief's {figure} is in no requirement; put it in a check, or, if it only describes a part or a \
             condition, in the quote of the requirement that it belongs to"
        )
    }));
    complaints.extend(requirements.iter().filter_map(|requirement| left_to_bench(requirement, requirements)));
    match evaluate(calculations) {
        Ok(steps) => complaints.extend(
            steps
                .iter()
                .filter(|step| !step.holds())
                .map(|step| format!("{step}; change the design so that it holds, or refuse the brief if nothing can")),
        ),
        Err(complaint) => complaints.push(complaint),
    }
    complaints
}

/// What makes requirements unusable whoever wrote them, each with the position of the one at fault.
pub(super) fn mistakes(requirements: &[Requirement]) -> Vec<(usize, String)> {
    let is_supply = |name: &String| {
        requirements.iter().any(|other| matches!(&other.check, Check::Supply { net, .. } if net == name))
    };
    let mistake = |at: usize, Requirement { id, text, check, .. }: &Requirement| match check {
        _ if id.trim().is_empty() => Some(format!("\"{text}\" has no id")),
        _ if requirements[..at].iter().any(|earlier| earlier.id.eq_ignore_ascii_case(id)) => {
            Some(format!("{id}: the id is used twice"))
        }
        Check::RailVoltage { net, .. } if is_supply(net) => Some(format!(
            "{id}: {net} is a supply from outside, so `rail_voltage` would prove nothing; put the range in its `supply`"
        )),
        _ => check.validate().err().map(|cause| format!("{id}: {cause}")),
    };
    requirements.iter().enumerate().filter_map(|(at, requirement)| Some((at, mistake(at, requirement)?))).collect()
}

/// Every amount that a check is written with. Net names such as `+5V` check nothing, so they do not count.
fn amounts(check: &Check) -> Vec<Amount> {
    fn collect(value: &Value, nets: &[&str], found: &mut Vec<Amount>) {
        match value {
            Value::String(text) if !nets.contains(&text.as_str()) => {
                found.extend(figures(text).into_iter().map(|figure| figure.amount));
            }
            Value::Array(items) => items.iter().for_each(|item| collect(item, nets, found)),
            Value::Object(fields) => fields.values().for_each(|field| collect(field, nets, found)),
            _ => {}
        }
    }
    let mut found = Vec::new();
    collect(&serde_json::json!(check), &check.nets(), &mut found);
    found
}

fn mentions(Requirement { text, quote, .. }: &Requirement, amount: &Amount) -> bool {
    figures(&format!("{quote}\n{text}")).iter().any(|figure| figure.amount.same_size(amount))
}

/// Whether `amount` is the middle or the tolerance of a band whose two ends are checked by requirements that name it.
fn is_bracketed(requirements: &[Requirement], amount: &Amount) -> bool {
    let naming = requirements.iter().filter(|requirement| mentions(requirement, amount));
    let ends = naming.flat_map(|requirement| amounts(&requirement.check)).filter(|end| end.unit == amount.unit);
    let ends = ends.map(|end| end.value).collect_vec();
    let mut halves = ends.iter().cartesian_product(&ends).flat_map(|(a, b)| [(a + b) / 2.0, (a - b) / 2.0]);
    halves.any(|value| amount.same_size(&Amount { value, unit: amount.unit.clone() }))
}

/// Whether a requirement names `amount` in words, and its check does not go by another number in its place.
fn answers_for(requirement: &Requirement, amount: &Amount) -> bool {
    let check = &requirement.check;
    if !mentions(requirement, amount) {
        return false;
    }
    let is_power = matches!(
        check,
        Check::Supply { .. } | Check::RailVoltage { .. } | Check::RailCurrent { .. } | Check::CurrentBudget { .. }
    );
    match (check.limit(), &amount.unit) {
        (Some(limit), unit) if limit.unit == *unit => {
            limit.is_range() && (limit.admits(amount.value) || limit.admits(-amount.value))
        }
        (Some(limit), Unit::Percent) if limit.is_range() && !matches!(check, Check::Supply { .. }) => {
            (limit.max - limit.min) / 2.0 <= limit.centre().abs() * amount.value / 100.0 * 1.05
        }
        // What an outside supply can give is a circumstance, not a demand.
        (_, Unit::Amp) if matches!(check, Check::Supply { .. }) => true,
        (_, Unit::Volt | Unit::Amp) => !is_power,
        (_, Unit::Millimetre) => !matches!(check, Check::BoardSize { .. }),
        _ => true,
    }
}

fn left_to_bench(requirement: &Requirement, all: &[Requirement]) -> Option<String> {
    let Check::Bench { expected, .. } = &requirement.check else { return None };
    let words = requirement.text.to_lowercase();
    let is_computed = |unit: &Unit| {
        let others = all.iter().filter(|other| !matches!(other.check, Check::Bench { .. }));
        let wanted: Vec<_> = figures(expected).into_iter().filter(|figure| figure.amount.unit == *unit).collect();
        wanted.is_empty()
            || others.into_iter().any(|other| {
                let admits = |amount: &Amount| {
                    amounts(&other.check).iter().any(|own| own.same_size(amount))
                        || other
                            .check
                            .limit()
                            .is_some_and(|own| own.is_range() && own.unit == *unit && own.admits(amount.value))
                };
                wanted.iter().any(|figure| admits(&figure.amount))
            })
    };
    let (_, _, check) = COMPUTABLE
        .iter()
        .find(|(clues, unit, _)| clues.iter().any(|clue| words.contains(clue)) && !is_computed(unit))?;
    Some(format!(
        "{}: this can be computed, so it needs {check} check; a bench test may stand beside it",
        requirement.id
    ))
}
