use itertools::Itertools;

use crate::circuit::{PinKind, Role, Severity};
use crate::rules::analysis::{Analysis, Component, Kind, Lead};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "gate-floating",
    reason: "A gate that nothing holds keeps whatever charge it picks up, and the transistor may sit half on.",
    test: "No resistor leads from the gate to a rail. It is an error when nothing drives it both ways, as with \
        a connector, a switch or an open drain, and a warning when a processor's port does, which floats in \
        reset.",
    fix: "Add 10 to 100 kΩ from gate to source.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for transistor in &circuit.branches {
        let Kind::Channel(Some(gate)) = transistor.kind else { continue };
        let (part, ties) = (circuit.owner(transistor), circuit.ties(gate));
        let unused = circuit.is_open(transistor.from) && part.part.pins.len() > 3;
        if unused
            || !ties.pulls.is_empty()
            || ties.nets.contains(&transistor.to)
            || ties.nets.contains(&transistor.from)
        {
            continue;
        }
        let ports = circuit
            .ports_of(&ties)
            .filter(|(owner, lead)| !owner.role.is_ic() || lead.kind != PinKind::Input)
            .collect_vec();
        let is_fet = matches!(transistor.role, Role::Nmos | Role::Pmos);
        let switches =
            ties.others.iter().filter(|(branch, _)| branch.is_channel() || branch.kind == Kind::Contact).count();
        let unclear = ties.meets(|branch| {
            matches!(branch.kind, Kind::Diode | Kind::Coil)
                && !(branch.is_zener() && [branch.from, branch.to].contains(&transistor.to))
        }) || ties.nets.iter().any(|&net| circuit.nets[net].has_option);
        let lets_go =
            |(owner, lead): &(&Component, &Lead)| owner.role == Role::Connector || lead.kind == PinKind::OpenCollector;
        let (severity, when) = match &ports[..] {
            _ if unclear || switches > 1 => continue,
            [] if switches == 0 => (Severity::Error, "has nothing to drive it"),
            _ if !is_fet => continue,
            ports if ports.iter().all(lets_go) => {
                let from_host = ports.iter().any(|(owner, _)| owner.role == Role::Connector && owner.leads.len() > 6);
                (Severity::error_if(!from_host), "floats whenever its driver is open or unplugged")
            }
            ports if ports.iter().all(|(owner, _)| owner.role == Role::Microcontroller) => {
                (Severity::Warning, "floats while the processor is in reset")
            }
            _ => continue,
        };
        report.add(
            severity,
            [part],
            [gate],
            format!("the {} of {part}, on {}, {when}", if is_fet { "gate" } else { "base" }, circuit.name(gate)),
        );
    }
}
