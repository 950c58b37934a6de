//! Seeded mutations of working circuits, and which of them break the circuit.
//!
//! Whether a mutation breaks a circuit is decided from the netlist alone, by no rule and no analysis. Every mutation
//! counts as breaking it, except these, which leave it working or depend on what lies outside the netlist:
//!
//! - any change to a connector, test point, jumper or mechanical part;
//! - dropping a switch, a suppressor, a capacitor on a rail that has no chip, or a pull resistor on a line that a
//!   connector also drives; or reversing a suppressor array;
//! - scaling a capacitor that lies between rails, or moving or dropping one that has another in parallel;
//! - scaling a resistor between a rail and a net that has no other resistor, diode or USB-C pin (a pull resistor),
//!   or one of 1 kΩ or less between two signal nets with no diode on them (series damping, termination);
//! - moving a processor's port pin, which firmware may follow or leave as an input;
//! - moving a pin between two grounds.

use pipeline::circuit::quantity::engineering;
use pipeline::circuit::{Circuit, Part, PinKind, PinRole, Role, names};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Reverse,
    Move,
    Scale,
    Drop,
}

pub struct Mutant {
    pub change: Change,
    pub what: String,
    pub circuit: Circuit,
    pub breaks: bool,
}

/// Up to `count` mutants of each kind, no part twice in a kind.
pub fn mutants(circuit: &Circuit, count: usize, random: &mut fastrand::Rng) -> Vec<Mutant> {
    let mut order: Vec<_> = (0..circuit.parts.len()).collect();
    let mut found = Vec::new();
    for change in [Change::Reverse, Change::Move, Change::Scale, Change::Drop] {
        random.shuffle(&mut order);
        found.extend(order.iter().filter_map(|&index| mutate(circuit, index, change, random)).take(count));
    }
    found
}

fn mutate(original: &Circuit, index: usize, change: Change, random: &mut fastrand::Rng) -> Option<Mutant> {
    let (before, mut circuit) = (&original.parts[index], original.clone());
    let (role, part) = (before.role(), &mut circuit.parts[index]);
    let nets = original.nets();
    let is_rail = |net: &str| {
        names::is_rail(net) || nets[net].iter().any(|end| matches!(end.pin.kind, PinKind::PowerIn | PinKind::PowerOut))
    };
    let sorted_ends = |part: &Part| part.ends().map(|(a, b)| (a.min(b).to_owned(), a.max(b).to_owned()));
    let on_rails = role.is_capacitor() && before.ends().is_some_and(|(a, b)| is_rail(a) && is_rail(b));
    let is_spare = on_rails
        && original
            .parts
            .iter()
            .filter(|other| other.role().is_capacitor() && sorted_ends(other) == sorted_ends(before))
            .count()
            > 1;
    let meets = |net: &str, wanted: fn(Role) -> bool| nets[net].iter().any(|end| wanted(end.part.role()));
    let is_optional = before.ends().is_some_and(|(a, b)| {
        let feeds_no_chip = on_rails && [a, b].iter().all(|net| names::is_ground(net) || !meets(net, Role::is_ic));
        let idles = |rail, net: &str| {
            is_rail(rail)
                && !is_rail(net)
                && nets[net].iter().any(|end| end.part.role() == Role::Connector && end.pin.role() != PinRole::UsbCc)
        };
        feeds_no_chip
            || role == Role::Resistor
                && (idles(a, b) || idles(b, a))
                && !meets(if is_rail(a) { b } else { a }, Role::is_diode)
    });
    let (what, harmless) = match change {
        Change::Reverse => {
            let transistor =
                before.transistors().first().filter(|_| role.is_transistor()).map(|found| (found.drain, found.source));
            let diode = before
                .junctions()
                .first()
                .filter(|_| role.is_diode() || role == Role::Optocoupler)
                .map(|found| (found.anode, found.cathode));
            let inputs =
                before.amplifiers().first().filter(|_| role == Role::OpAmp).map(|found| (found.plus, found.minus));
            let (first, second) =
                transistor.or(diode).or(inputs).or(before.poles().filter(|_| role == Role::PolarisedCapacitor))?;
            for (pin, net) in [(first, &second.net), (second, &first.net)] {
                part.pins.iter_mut().find(|own| own.number == pin.number)?.net = net.clone();
            }
            (
                format!("pins {} and {} swapped", first.number, second.number),
                first.net == second.net || role == Role::Tvs && before.pins.len() > 2,
            )
        }
        Change::Move => {
            let pin = random.choice(part.pins.iter_mut().filter(|pin| pin.net.is_some()).collect::<Vec<_>>())?;
            let from = pin.net.clone()?;
            let to = *random.choice(nets.keys().filter(|net| **net != from).collect::<Vec<_>>())?;
            pin.net = Some(to.into());
            let is_port = role == Role::Microcontroller && pin.kind == PinKind::Bidirectional;
            (
                format!("pin {} {} moved from {from} to {to}", pin.number, pin.name),
                is_spare || is_port || names::is_ground(&from) && names::is_ground(to),
            )
        }
        Change::Scale => {
            let (value, unit) = match role {
                Role::Resistor => (before.resistance()?.0, "Ω"),
                Role::Inductor => (before.inductance()?.0, "H"),
                _ => (before.capacitance().filter(|_| role.is_capacitor())?.0, "F"),
            };
            part.value = engineering(value * if random.bool() { 100.0 } else { 0.01 }, unit);
            let (first, second) = before.ends()?;
            let company = |net: &str, wanted: fn(Role) -> bool| {
                nets[net]
                    .iter()
                    .any(|end| end.part != before && (wanted(end.part.role()) || end.pin.role() == PinRole::UsbCc))
            };
            let pulls = |rail, net| {
                is_rail(rail) && !is_rail(net) && !company(net, |role| role == Role::Resistor || role.is_diode())
            };
            let damps =
                value <= 1e3 && [first, second].iter().all(|net| !is_rail(net) && !company(net, Role::is_diode));
            (
                format!("now {}", part.value),
                on_rails || role == Role::Resistor && (pulls(first, second) || pulls(second, first) || damps),
            )
        }
        Change::Drop => {
            circuit.parts.remove(index);
            ("dropped".into(), is_spare || is_optional || matches!(role, Role::Switch | Role::Tvs))
        }
    };
    let outside = matches!(role, Role::Connector | Role::TestPoint | Role::Jumper | Role::Mechanical);
    let nets = before.ends().map(|ends| format!(" {ends:?}")).unwrap_or_default();
    Some(Mutant {
        change,
        what: format!("{} {}{nets}: {what}", before.reference, before.value),
        circuit,
        breaks: !harmless && !outside,
    })
}
