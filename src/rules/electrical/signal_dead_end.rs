use itertools::Itertools;

use crate::circuit::{PinRole, Role};
use crate::rules::analysis::{Analysis, Kind};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "signal-dead-end",
    reason: "A signal that only one pin takes part in does nothing: its other end is missing or on a net of \
        another name.",
    test: "Followed through resistors, capacitors, diodes and switches, a signal reaches one connector pin and \
        nothing else, or no pin at all while a switch or divider feeds it, or an I²C line reaches one chip. \
        A connector pin with under 2 kΩ to a rail feeds something outside, and is let through. It is a warning.",
    fix: "Connect the other end, or remove what is left over.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    let mut seen = vec![false; circuit.nets.len()];
    for start in 0..circuit.nets.len() {
        if seen[start] || circuit.is_rail(start) || circuit.nets[start].name.is_empty() {
            continue;
        }
        let nets =
            circuit.reach_from(vec![start], |branch, net| !circuit.is_rail(branch.other(net)) && !branch.is_channel());
        nets.iter().for_each(|&net| seen[net] = true);
        let branches = nets.iter().flat_map(|&net| circuit.branches_at(net)).collect_vec();
        let ports = nets.iter().flat_map(|&net| circuit.ports(net)).collect_vec();
        let works = branches
            .iter()
            .any(|branch| branch.is_led() || branch.is_channel() || matches!(branch.kind, Kind::Coil | Kind::Cell));
        if works || nets.iter().any(|&net| circuit.nets[net].has_option || !circuit.nets[net].controls.is_empty()) {
            continue;
        }
        let to_rails = branches
            .iter()
            .filter(|branch| branch.conducts())
            .flat_map(|branch| [branch.from, branch.to])
            .filter(|&net| circuit.is_rail(net))
            .unique()
            .count();
        let is_unfed = branches.iter().all(|branch| branch.kind == Kind::Capacitor || branch.role == Role::Zener);
        let bridges =
            to_rails > 1 || !is_unfed && branches.iter().any(|branch| branch.kind == Kind::Capacitor) && to_rails == 1;
        let is_dead = match ports[..] {
            [] => {
                branches.iter().any(|branch| branch.kind == Kind::Contact && branch.role == Role::Switch)
                    && branches.iter().any(|branch| branch.role == Role::Resistor)
                    || to_rails > 1
                        && branches.iter().all(|branch| matches!(branch.kind, Kind::Resistor(_) | Kind::Capacitor))
            }
            // A connector's own straps, such as CC, ID and the shield, have named pins.
            [(owner, lead)] if owner.role == Role::Connector => {
                let is_plain = lead.name.is_empty()
                    || lead.name.starts_with("PIN")
                    || matches!(lead.role, PinRole::UsbPlus | PinRole::UsbMinus) && branches.is_empty();
                // A low resistor from a rail is the feed of something outside, such as an LED or a current loop.
                let feeds =
                    to_rails > 0 && branches.iter().all(|branch| branch.ohms().is_some_and(|ohms| ohms.0 < 2e3));
                is_plain
                    && !bridges
                    && !feeds
                    && branches
                        .iter()
                        .all(|branch| branch.kind != Kind::Contact && branch.ohms().is_none_or(|ohms| ohms.0 > 10.0))
            }
            [(owner, _)] => {
                let is_lone_bus = circuit.i2c_line(start).is_some()
                    && !branches.is_empty()
                    && branches.iter().all(|branch| branch.role == Role::Resistor);
                owner.role.is_ic() && (branches.is_empty() && circuit.is_open(start) || is_lone_bus)
            }
            _ => false,
        };
        if is_dead {
            let parts = ports
                .iter()
                .map(|(owner, _)| *owner)
                .chain(branches.iter().map(|branch| circuit.owner(branch)))
                .unique_by(|part| part.id)
                .collect_vec();
            let message = format!("{} reaches only {}", circuit.name(start), parts.iter().join(", "));
            let added = report.warning(parts, [start], message);
            ports.iter().take(1).zip([added]).for_each(|((_, lead), added)| added.at(lead));
        }
    }
}
