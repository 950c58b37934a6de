//! A datasheet's formula, on the values that the circuit has.

use itertools::Itertools;

use super::expression::Expression;
use super::judgement::Judgement;
use super::limit::{Limit, Unit};
use super::{Input, Reading, reading};
use crate::circuit::Part;
use crate::rules::{Analysis, Branch, Kind, RailHint};
use crate::simulate::tolerance;

const FEW: usize = 10;

struct Value<'a> {
    name: &'a str,
    nominal: f64,
    tolerance: f64,
    said: String,
    references: Vec<&'a str>,
}

fn read<'a>(analysis: &'a Analysis, input: &'a Input, net_of: &dyn Fn(&str) -> String) -> Result<Value<'a>, String> {
    let (name, first, second) = (input.name.as_str(), net_of(&input.net), net_of(&input.other_net));
    let joins = |branch: &&Branch| {
        let ends = [analysis.name(branch.from), analysis.name(branch.to)];
        ends == [&first, &second] || ends == [&second, &first]
    };
    let between = |wanted: fn(Kind) -> bool, value: fn(&Part) -> Option<f64>| {
        let branches = analysis.branches.iter().filter(joins).filter(|branch| wanted(branch.kind));
        let valued = |branch: &Branch| {
            let part = analysis.owner(branch).part;
            let value = value(part).filter(|_| branch.kind != Kind::Resistor(None));
            value.map(|value| (part, value)).ok_or_else(|| format!("{} has no fixed value", part.reference))
        };
        branches.map(valued).collect::<Result<Vec<_>, _>>()
    };
    let (noun, unit, parts) = match input.reads {
        Reading::Resistance => (
            "resistor",
            Unit::Ohm,
            between(|kind| matches!(kind, Kind::Resistor(_)), |part| Some(part.resistance()?.0))?,
        ),
        Reading::Capacitance => {
            ("capacitor", Unit::Farad, between(|kind| kind == Kind::Capacitor, |part| Some(part.capacitance()?.0))?)
        }
        Reading::Inductance => {
            ("inductor", Unit::Henry, between(|kind| kind == Kind::Inductor, |part| Some(part.inductance()?.0))?)
        }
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
    let read_all = |analysis| inputs.iter().map(|input| read(analysis, input, net_of)).collect::<Result<Vec<_>, _>>();
    let reads_voltage = inputs.iter().any(|input| input.reads == Reading::Voltage);
    let ends = RailHint::extremes(&analysis.hints).skip(1).filter(|_| reads_voltage);
    let ends = ends.map(|hints| analysis.with_hints(&hints)).collect_vec();
    let spread_of = |values: &[Value]| spread(&expression, values).map_err(|cause| format!("{text}: {cause}"));
    let values = read_all(analysis)?;
    let [nominal, mut min, mut max] = spread_of(&values)?;
    for end in &ends {
        let [_, low, high] = spread_of(&read_all(end)?)?;
        (min, max) = (min.min(low), max.max(high));
    }
    let how = format!("With {}.", values.iter().map(|value| &value.said).join(", "));
    Ok(Judgement::spread(text, [nominal, min, max], &limit, &how)
        .refs(values.iter().flat_map(|value| value.references.iter().copied())))
}

/// The nominal result, and the least and the most that the tolerances make of it.
fn spread(expression: &Expression, values: &[Value]) -> Result<[f64; 3], String> {
    // `lean` gives each value's place in its tolerance, from -1 to 1.
    let at = |lean: &dyn Fn(usize) -> f64| {
        expression.evaluate(|name| {
            let (index, value) = values.iter().find_position(|value| value.name == name)?;
            Some(value.nominal * (1.0 + value.tolerance * lean(index)))
        })
    };
    let nominal = at(&|_| 0.0)?;
    let raised: Vec<f64> = (0..values.len()).map(|raised| at(&|index| f64::from(index == raised))).try_collect()?;
    // A mismatch such as `abs(a - b)` grows whichever way a value moves, so few values get every corner.
    let corners: Vec<Vec<f64>> = if values.len() <= FEW {
        values.iter().map(|_| [-1.0, 1.0]).multi_cartesian_product().collect()
    } else {
        [-1.0, 1.0].map(|way| raised.iter().map(|result| way * (result - nominal).signum()).collect()).into()
    };
    let results: Vec<f64> = corners.iter().map(|corner| at(&|index| corner[index])).try_collect()?;
    let seen = || results.iter().chain(&raised).copied();
    Ok([nominal, seen().fold(nominal, f64::min), seen().fold(nominal, f64::max)])
}
