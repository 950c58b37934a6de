//! Running every requirement's check.

use itertools::Itertools;

use super::hints::required_current;
use super::judgement::Judgement;
use super::limit::{Unit, positive};
use super::simulated::Simulation;
use super::{
    Check, Condition, Measure, PartPattern, Requirement, Status, Verification, budget, formula, physical, power,
    reading,
};
use crate::Result;
use crate::circuit::quantity::Amps;
use crate::circuit::{Circuit, Part, Pin, names};
use crate::kicad::board::Board;
use crate::rules::Analysis;
use crate::sandbox::Sandbox;
use crate::simulate::{self, Supply};

const LISTED: usize = 12;

enum Work {
    Done(Judgement),
    Simulate(Simulation),
}

struct Design<'a> {
    analysis: &'a Analysis<'a>,
    board: Option<&'a Board>,
    requirements: &'a [Requirement],
    supplies: Vec<Supply>,
}

/// A verdict for each requirement. Make `analysis` with [`super::rail_hints`]. Without a board, its checks are pending.
/// A check that cannot run has failed; one that lacks a datasheet figure or a model is left to the bench, with a note.
pub async fn verify(
    sandbox: &Sandbox,
    requirements: &[Requirement],
    analysis: &Analysis<'_>,
    board: Option<&Board>,
) -> Result<Verification> {
    let supply = |requirement: &Requirement| match &requirement.check {
        Check::Supply { net, voltage } => reading::supply(analysis.circuit.find_net(net)?, voltage).ok(),
        _ => None,
    };
    let design = Design { analysis, board, requirements, supplies: requirements.iter().filter_map(supply).collect() };
    let not_run = |cause: String| {
        Work::Done(Judgement::failed(
            format!("Its check could not run: {cause}."),
            "Give the circuit the parts and nets that the requirement names.",
        ))
    };
    let work =
        requirements.iter().map(|requirement| design.start(&requirement.check).unwrap_or_else(not_run)).collect_vec();
    let tests = work
        .iter()
        .flat_map(|work| if let Work::Simulate(simulation) = work { simulation.tests.clone() } else { Vec::new() })
        .collect_vec();
    let mut outcomes = simulate::run(sandbox, analysis, &design.supplies, &tests).await?.into_iter();

    let mut verification = Verification::default();
    for (requirement, work) in requirements.iter().zip(work) {
        let judgement = match work {
            Work::Done(judgement) => judgement,
            Work::Simulate(simulation) => simulation.judge(&requirement.id, &mut outcomes),
        };
        verification.verdicts.push(judgement.verdict(requirement));
        verification.findings.extend(judgement.finding(requirement));
        verification.plots.extend(judgement.plots);
    }
    Ok(verification)
}

impl Design<'_> {
    fn start(&self, check: &Check) -> Result<Work, String> {
        let (analysis, circuit) = (self.analysis, self.analysis.circuit);
        check.validate()?;
        if let Some(missing) = check.nets().into_iter().find(|net| circuit.find_net(net).is_none()) {
            return Ok(Work::Done(no_such_net(circuit, missing)));
        }
        let net_of = |name: &str| circuit.find_net(name).unwrap_or(name).to_owned();
        let on_board = |judge: &dyn Fn(&Board) -> Result<Judgement, String>| {
            self.board.map_or_else(|| Ok(Judgement::new(Status::Pending, "There is no board yet.")), judge)
        };
        Ok(Work::Done(match check {
            Check::Supply { net, voltage } => power::supply(analysis, &reading::supply(&net_of(net), voltage)?)?,
            Check::RailVoltage { net, expect } => {
                let measure = Measure::Voltage { net: net.clone() };
                return Simulation::new(analysis, &measure, expect, &self.full_load(net), &net_of).map(Work::Simulate);
            }
            Check::Simulated { measure, expect, conditions } => {
                return Simulation::new(analysis, measure, expect, conditions, &net_of).map(Work::Simulate);
            }
            Check::RailCurrent { net, current } => {
                power::capability(analysis, &net_of(net), Amps(positive(current, Unit::Amp)?), &self.supplies)?
            }
            Check::CurrentBudget { net, mode, max, conditions } => {
                let stimuli: Vec<_> =
                    conditions.iter().map(|condition| reading::stimulus(condition, &net_of)).try_collect()?;
                budget::check(analysis, &net_of(net), *mode, Amps(positive(max, Unit::Amp)?), &stimuli)
            }
            Check::Part { part, count } => has_parts(circuit, part, *count),
            Check::NoPart { part } => lacks_part(circuit, part),
            Check::Connection { net, part, pin } => is_connected(circuit, &net_of(net), part, pin.as_deref()),
            Check::Formula { expression, inputs, expect } => {
                formula::check(analysis, expression, inputs, expect, &net_of)?
            }
            Check::Packages { mounting, smallest_chip, finest_pitch, forbidden } => physical::packages(
                circuit,
                self.board,
                *mounting,
                (smallest_chip.as_deref(), finest_pitch.as_deref()),
                forbidden,
            )?,
            Check::BoardSize { width, height, exact } => {
                on_board(&|board| physical::size(board, width, height, *exact))?
            }
            Check::Layers { count } => on_board(&|board| Ok(physical::layers(board, *count)))?,
            Check::OneSided => on_board(&|board| Ok(physical::one_sided(circuit, board)))?,
            Check::Holes { count, diameter, spacing } => {
                on_board(&|board| physical::holes(board, *count, diameter.as_deref(), spacing.as_deref()))?
            }
            Check::Bench { at, expected, .. } => Judgement::new(Status::Bench, format!("Expected at {at}: {expected}")),
        }))
    }

    /// A rail must hold its voltage at the current that is required of it.
    fn full_load(&self, rail: &str) -> Vec<Condition> {
        let load = |amps: Amps| Condition::Load { net: rail.to_owned(), value: format!("{} A", amps.0) };
        required_current(self.requirements, rail).map(load).into_iter().collect()
    }
}

fn no_such_net(circuit: &Circuit, name: &str) -> Judgement {
    let likeness = |net: &&str| strsim::jaro_winkler(&net.to_uppercase(), &name.to_uppercase());
    let named = circuit.nets().into_keys().filter(|net| !names::is_anonymous(net) && likeness(net) > 0.7);
    let hint = named
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .map(|net| format!(" Is it {net}?"))
        .unwrap_or_default();
    Judgement::failed(
        format!("The circuit has no net {name}."),
        format!("Give that net exactly the name {name}.{hint}"),
    )
}

fn listed(parts: &[&Part]) -> String {
    let more = (parts.len() > LISTED).then(|| format!("{} more", parts.len() - LISTED));
    parts.iter().take(LISTED).map(|part| format!("{} ({})", part.reference, part.value)).chain(more).join(", ")
}

/// Names the parts of the right kind, so that a reader sees whether one is missing or only described otherwise.
fn lacking(circuit: &Circuit, pattern: &PartPattern) -> String {
    let alike = PartPattern { role: pattern.role, ..PartPattern::default() }.parts(circuit);
    match pattern.role == Default::default() || alike.is_empty() {
        true => format!("Add a {pattern}."),
        false => {
            format!("Add a {pattern}, or, if it is one of {}, connect it so and say so in its value.", listed(&alike))
        }
    }
}

fn has_parts(circuit: &Circuit, pattern: &PartPattern, count: u32) -> Judgement {
    let found = pattern.parts(circuit);
    let evidence = match found.len() {
        0 => format!("The circuit has no {pattern}."),
        some if some < count as usize => format!("The circuit has only {some} of {count}: {}.", listed(&found)),
        _ => format!("Found {}.", listed(&found)),
    };
    Judgement::of(found.len() >= count as usize, evidence, lacking(circuit, pattern))
}

fn lacks_part(circuit: &Circuit, pattern: &PartPattern) -> Judgement {
    let found = pattern.parts(circuit);
    let evidence = match found.is_empty() {
        true => format!("The circuit has no {pattern}."),
        false => format!("The circuit must have no {pattern}, but has {}.", listed(&found)),
    };
    Judgement::of(found.is_empty(), evidence, "Do without it.")
}

fn is_connected(circuit: &Circuit, net: &str, pattern: &PartPattern, wanted: Option<&str>) -> Judgement {
    let parts = pattern.parts(circuit);
    // ESP32 symbols write IO4 for GPIO4, and the Pico's writes GPIO26_ADC0.
    let bare = |name: &str| name.trim().to_uppercase().replace("GPIO", "IO").replace("GP", "IO");
    let is_wanted = |pin: &Pin| {
        wanted.is_none_or(|name| {
            let functions = pin.functions();
            pin.number == name.trim()
                || pin.is_named(name.trim())
                || functions
                    .iter()
                    .filter_map(|own| own.split('_').next())
                    .any(|own| own.contains(char::is_numeric) && bare(own) == bare(name))
        })
    };
    let pins = parts.iter().flat_map(|part| part.pins.iter().map(move |pin| (part, pin)));
    let on_net = pins.filter(|(_, pin)| pin.net.as_deref() == Some(net) && is_wanted(pin));
    let found = on_net
        .take(LISTED)
        .map(|(part, pin)| format!("pin {} of {} ({})", pin.number, part.reference, part.value))
        .join(", ");
    let pin = wanted.map_or("a pin".into(), |name| format!("pin {name}"));
    match () {
        () if !found.is_empty() => Judgement::verified(format!("{net} reaches {found}.")),
        () if parts.is_empty() => {
            Judgement::failed(format!("The circuit has no {pattern}."), lacking(circuit, pattern))
        }
        () => Judgement::failed(
            format!("{net} does not reach {pin} of {}.", listed(&parts)),
            format!("Connect {net} to {pin} of the {pattern}."),
        )
        .refs(parts.iter().take(LISTED).map(|part| &part.reference)),
    }
}
