use itertools::Itertools;

use crate::circuit::{Role, Severity};
use crate::rules::analysis::{Analysis, Branch, Component, Kind, NetId};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "flyback-missing",
    reason: "When a switch cuts the current of a coil, the voltage rises until the switch breaks down.",
    test: "A relay, motor, solenoid, or a two-pole connector labelled as one, is switched by a transistor or a \
        pin, and the switched net has no diode pointing the right way, Zener diode, suppressor or snubber. A \
        fan, or an unnamed load on a low-side switch, gets a warning.",
    fix: "Put a diode across the coil, with its cathode on the positive end.",
    check,
};

const COILS: &[&str] =
    &["RELAY", "SOLENOID", "COIL", "MOTOR", "PUMP", "VALVE", "LOCK", "MAGNET", "ELECTROMAGNET", "CONTACTOR", "STRIKE"];

fn check(circuit: &Analysis, report: &mut Report) {
    let fitted = circuit
        .branches
        .iter()
        .filter(|branch| branch.kind == Kind::Coil)
        .map(|coil| (circuit.owner(coil), coil.from, coil.to));
    let is_coil = |part: &Component| {
        let named = || part.leads.len() == 2 && part.leads.iter().any(|lead| circuit.is_called(lead.net, COILS));
        part.is_labelled(COILS) || named()
    };
    let plugged = circuit
        .components
        .iter()
        .filter(|part| {
            part.role == Role::Connector
                && !part.is_labelled(&["LED", "LEDS", "STRIP", "LAMP", "LIGHT", "HEATER", "BAT", "BATTERY"])
                && !part.is_inlet()
        })
        .filter_map(|part| part.leads.iter().collect_tuple().map(|(a, b)| (part, a.net, b.net)));
    for (coil, one, other) in fitted.chain(plugged) {
        if coil.role == Role::Sounder && !coil.part.value.to_lowercase().contains("magnetic") {
            continue;
        }
        for (end, supply) in [(one, other), (other, one)] {
            let Some(switch) = switch(circuit, end).filter(|_| circuit.is_rail(supply)) else { continue };
            let low_side = !circuit.is_ground(supply);
            if !is_protected(circuit, end, low_side) {
                let is_fan = coil.is_labelled(&["FAN"]) || coil.says(&["fan"]);
                let is_unknown = coil.role == Role::Connector && !is_coil(coil);
                if is_unknown && !is_fan && (!switch.role.is_transistor() || circuit.is_ground(supply)) {
                    continue;
                }
                let message = format!(
                    "{switch} switches {coil} on {} and nothing carries a coil's current when it turns off",
                    circuit.name(end)
                );
                report.add(Severity::error_if(!is_fan && !is_unknown), [coil, switch], [end], message);
            }
        }
    }
}

/// The one transistor or pin that switches a net. A half bridge has its body diodes, and a driver chip its own.
fn switch<'s, 'a>(circuit: &'s Analysis<'a>, net: NetId) -> Option<&'s Component<'a>> {
    let transistors = circuit
        .branches_at(net)
        .filter(|branch| branch.is_channel() && branch.from == net)
        .map(|branch| circuit.owner(branch));
    let pins = circuit.ports(net).map(|(chip, _)| chip).filter(|chip| {
        let open_clamp = chip.says(&["darlington"])
            && chip
                .named(&["COM"])
                .is_some_and(|lead| !circuit.is_positive(lead.net) && circuit.nets[lead.net].branches.is_empty());
        open_clamp || matches!(chip.role, Role::Microcontroller | Role::Logic) || chip.says(&["555"])
    });
    let bridged = circuit.branches_at(net).filter(|branch| branch.is_channel()).count() > 1;
    transistors.chain(pins).next().filter(|_| !circuit.is_ground(net) && !circuit.is_firm(net) && !bridged)
}

fn is_protected(circuit: &Analysis, net: NetId, low_side: bool) -> bool {
    let protects = |branch: &Branch| match branch.kind {
        Kind::Clamp | Kind::Capacitor => true,
        Kind::Diode if branch.is_zener() => true,
        Kind::Diode => {
            !branch.is_led() && (branch.from == net) == low_side && circuit.is_ground(branch.other(net)) != low_side
        }
        Kind::Resistor(_) => circuit.has_capacitor(branch.other(net)) && !circuit.is_rail(branch.other(net)),
        _ => false,
    };
    let built_in =
        circuit.branches_at(net).any(|branch| branch.kind == Kind::Coil && circuit.owner(branch).says(&["diode"]));
    built_in || circuit.nets[net].has_option || circuit.branches_at(net).any(protects)
}
