//! A datasheet's formula, on the values that the circuit has.

use itertools::Itertools;

use super::judgement::Judgement;
use super::limit::{Limit, Unit};
use super::{Input, Reading, reading};
use crate::rules::{Analysis, Kind};
use crate::simulate::tolerance;

struct Value<'a> {
    name: &'a str,
    nominal: f64,
    tolerance: f64,
    said: String,
    references: Vec<&'a str>,
}

fn read<'a>(analysis: &'a Analysis, input: &'a Input, net_of: &dyn Fn(&str) -> String) -> Result<Value<'a>, String> {
    let (name, first, second) = (input.name.as_str(), net_of(&input.net), net_of(&input.other_net));
    let joins = |branch: &&crate::rules::Branch| {
        let ends = [analysis.name(branch.from), analysis.name(branch.to)];
        ends == [&first, &second] || ends == [&second, &first]
    };
    let between = analysis.branches.iter().filter(joins).map(|branch| (branch.kind, analysis.owner(branch).part));
    let (noun, unit, parts): (_, _, Vec<_>) = match input.reads {
        Reading::Resistance => (
            "resistor",
            Unit::Ohm,
            between
                .filter_map(|(kind, part)| if let Kind::Resistor(ohms) = kind { Some((part, ohms?.0)) } else { None })
                .collect(),
        ),
        Reading::Capacitance => (
            "capacitor",
            Unit::Farad,
            between
                .filter(|(kind, _)| *kind == Kind::Capacitor)
                .filter_map(|(_, part)| Some((part, part.capacitance()?.0)))
                .collect(),
        ),
        Reading::Inductance => (
            "inductor",
            Unit::Henry,
            between
                .filter(|(kind, _)| *kind == Kind::Inductor)
                .filter_map(|(_, part)| Some((part, part.inductance()?.0)))
                .collect(),
        ),
        Reading::Voltage => {
            let volts = |net: &str| {
                analysis
                    .voltage(net)
                    .map(|voltage| voltage.nominal)
                    .ok_or_else(|| format!("the voltage of {net} is not known"))
            };
            let volts = volts(&first)? - volts(&second)?;
            return Ok(Value {
                name,
                nominal: volts.0,
                tolerance: 0.0,
                said: format!("{name} = {volts}"),
                references: Vec::new(),
            });
        }
    };
    if parts.is_empty() {
        return Err(format!("no {noun} with a value joins {first} and {second}"));
    }
    let values = parts.iter().map(|(_, value)| *value);
    let nominal = if unit == Unit::Farad { values.sum() } else { values.map(f64::recip).sum::<f64>().recip() };
    let references = parts.iter().map(|(part, _)| part.reference.as_str()).collect_vec();
    let said = format!("{name} = {} ({})", unit.show(nominal), references.join(" ∥ "));
    Ok(Value {
        name,
        nominal,
        tolerance: parts.iter().map(|(part, _)| tolerance(part)).fold(0.0, f64::max),
        said,
        references,
    })
}

pub(super) fn check(
    analysis: &Analysis,
    text: &str,
    inputs: &[Input],
    expect: &str,
    net_of: &dyn Fn(&str) -> String,
) -> Result<Judgement, String> {
    let (expression, limit) = (reading::formula(text, inputs)?, Limit::parse(expect)?);
    let values: Vec<_> = inputs.iter().map(|input| read(analysis, input, net_of)).try_collect()?;
    // `lean` gives each value's place in its tolerance, from -1 to 1.
    let at = |lean: &dyn Fn(usize) -> f64| {
        let value_of = |name: &str| {
            values
                .iter()
                .find_position(|value| value.name == name)
                .map(|(index, value)| value.nominal * (1.0 + value.tolerance * lean(index)))
        };
        expression.evaluate(value_of).map_err(|cause| format!("{text}: {cause}"))
    };
    let nominal = at(&|_| 0.0)?;
    let directions: Vec<f64> = (0..values.len())
        .map(|raised| Ok::<_, String>((at(&|index| f64::from(index == raised))? - nominal).signum()))
        .try_collect()?;
    let (min, max) = (at(&|index| -directions[index])?, at(&|index| directions[index])?);
    let how = format!("With {}.", values.iter().map(|value| &value.said).join(", "));
    Ok(Judgement::spread(text, [nominal, min, max], &limit, &how)
        .refs(values.iter().flat_map(|value| value.references.iter().copied())))
}
