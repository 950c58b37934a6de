use crate::circuit::Role;
use crate::rules::analysis::{Analysis, Branch, Component, Kind, Way};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "transistor-reversed",
    reason: "A MOSFET with drain and source swapped conducts through its body diode whatever its gate does, and a \
        bipolar transistor has next to no gain that way.",
    test: "An N-type part has its drain or collector on ground and its source or emitter on a load, or a P-type \
        part the same on the supply. A bipolar transistor has its emitter on the rail that its collector should \
        face, as in a follower. Reverse-polarity guards and ideal diodes, which conduct that way on \
        purpose, are let through.",
    fix: "Swap drain and source, or collector and emitter.",
    check,
};

/// Whether an NPN's emitter is on a positive rail, or a PNP's on a negative one, that its collector cannot get beyond.
/// One whose collector is on a rail or a connector may be a regulator's pass transistor.
fn faces_backwards(circuit: &Analysis, transistor: &Branch) -> bool {
    let (collector, emitter, is_npn) = (transistor.from, transistor.to, transistor.role == Role::Npn);
    let is_far_rail = if is_npn { circuit.is_positive(emitter) } else { circuit.is_negative(emitter) };
    let is_plain = circuit.nets[collector].ports.is_empty() && !circuit.is_rail(collector);
    let outermost = |rail| if is_npn { circuit.is_at_most(rail, emitter) } else { circuit.is_at_most(emitter, rail) };
    let is_fed_by_it = || {
        circuit.is_firm(emitter)
            || circuit.ports(emitter).any(|(owner, _)| owner.role == Role::Connector && !owner.is_outlet())
    };
    let ties = circuit.ties(collector);
    is_far_rail
        && !circuit.is_ground(emitter)
        && is_plain
        && transistor.kind != Kind::Channel(Some(collector))
        && !ties.pulls.is_empty()
        && !ties.meets(|branch| matches!(branch.kind, Kind::Diode | Kind::Inductor))
        && is_fed_by_it()
        && (0..circuit.nets.len()).filter(|&net| circuit.is_rail(net)).all(outermost)
}

fn check(circuit: &Analysis, report: &mut Report) {
    for transistor in &circuit.branches {
        let Kind::Channel(Some(control)) = transistor.kind else { continue };
        let (drain, source) = (transistor.from, transistor.to);
        let ties = circuit.ties(control);
        let is_switched = ties.outside
            || circuit.is_driven(&ties, None)
            || ties.meets(|branch| branch.is_channel() || branch.kind == Kind::Contact);
        let is_fet = matches!(transistor.role, Role::Nmos | Role::Pmos);
        let in_pair = circuit.branches_at(source).chain(circuit.branches_at(drain)).any(|other| {
            other.id != transistor.id
                && other.role == transistor.role
                && is_fet
                && (other.to == source && !circuit.is_rail(source)
                    || other.from == drain && !circuit.is_rail(drain)
                    || other.to == source && other.kind == transistor.kind)
        });
        let by_controller = circuit
            .ports_of(&ties)
            .any(|(owner, _)| owner.role.is_ic() && !matches!(owner.role, Role::Microcontroller | Role::Logic));
        let loaded = |way| {
            let ends = circuit.ends(source, transistor, way);
            let beyond = ends
                .rails
                .iter()
                .any(|&rail| if way == Way::Up { circuit.is_positive(rail) } else { circuit.is_ground(rail) });
            let plugged = circuit
                .ports(source)
                .any(|(owner, _)| owner.role == Role::Connector && !owner.is_inlet() && owner.leads.len() == 2);
            let opposite =
                circuit.ends(source, transistor, if way == Way::Up { Way::Down } else { Way::Up }).rails.iter().any(
                    |&rail| {
                        if way == Way::Up {
                            circuit.is_negative(rail)
                        } else {
                            rail != drain && !circuit.is_at_most(rail, drain)
                        }
                    },
                );
            (beyond || plugged) && !opposite
        };
        let reversed = match transistor.role {
            _ if !is_fet && faces_backwards(circuit, transistor) => true,
            _ if !is_switched || in_pair || by_controller || control == drain => false,
            Role::Nmos | Role::Npn => circuit.is_ground(drain) && !circuit.is_rail(source) && loaded(Way::Up),
            _ => {
                let has_own_source = circuit.is_firm(source)
                    || circuit
                        .branches_at(source)
                        .any(|other| other.kind == Kind::Diode && other.to == source && !circuit.is_ground(other.from));
                let connectors = |net| {
                    circuit
                        .ports(net)
                        .map(|(owner, _)| owner)
                        .filter(|owner| owner.role == Role::Connector && !owner.is_outlet())
                };
                let is_supplied = circuit.is_firm(drain) || connectors(drain).count() > 0;
                let may_supply = |connector: &Component| {
                    circuit.is_rail(source) || connector.is_labelled(&["PWR", "POWER", "BAT", "BATT", "BATTERY", "DC"])
                };
                let is_load = !has_own_source && !connectors(source).any(may_supply);
                circuit.is_positive(drain)
                    && is_supplied
                    && is_load
                    && (circuit.is_positive(source) && circuit.is_firm(drain)
                        || !circuit.is_rail(source) && loaded(Way::Down))
            }
        };
        let part = circuit.owner(transistor);
        if reversed {
            let (upper, lower) = if is_fet { ("drain", "source") } else { ("collector", "emitter") };
            let message = format!(
                "{part} has its {upper} on {} and its {lower} on {}, so it cannot drive its load",
                circuit.name(drain),
                circuit.name(source)
            );
            report.error([part], [drain, source], message);
        } else if transistor.role == Role::Nmos
            && circuit.is_positive(control)
            && !circuit.is_rail(source)
            && circuit.stress(transistor).is_some_and(|stress| stress.at_rest.0 > 1e-6)
            && circuit
                .swing(source)
                .and_then(|swing| swing.rest)
                .zip(circuit.volts(control))
                .is_some_and(|(source, gate)| source.0 > gate.nominal.0 + 0.3)
        {
            let message = format!(
                "{part} shifts levels with its source on the high side, {}, so its body diode lifts {}",
                circuit.name(source),
                circuit.name(drain)
            );
            report.error([part], [drain, source], message);
        } else if transistor.role == Role::Pmos
            && !is_switched
            && circuit.is_inlet(source)
            && !circuit.is_firm(drain)
            && circuit.pulled_down(&ties)
            && !ties.meets(|branch| branch.kind == Kind::Capacitor)
        {
            let message = format!(
                "{part} has its source on the input {}, so its body diode passes a reversed supply",
                circuit.name(source)
            );
            report.error([part], [drain, source], message);
        }
    }
}
