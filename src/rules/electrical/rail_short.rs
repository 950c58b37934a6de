use itertools::Itertools;

use crate::circuit::Role;
use crate::circuit::quantity::Volts;
use crate::rules::analysis::{Analysis, Basis, Kind, NetId, Voltage};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "rail-short",
    reason: "Two rails that are joined fight, and a rail that is joined to ground draws all that its source can \
        give.",
    test: "A fuse, bead, inductor, link or closed switch joins a rail to ground; a wire joins rails more than \
        15% apart, or a diode 45%; or two sources of different voltages share a net.",
    fix: "Separate the nets.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for branch in circuit.branches.iter().filter(|branch| circuit.is_rail(branch.from) && circuit.is_rail(branch.to)) {
        let part = circuit.owner(branch);
        let is_live = |net| circuit.is_positive(net) || circuit.is_negative(net);
        let grounds = [(branch.from, branch.to), (branch.to, branch.from)]
            .iter()
            .any(|&(rail, ground)| is_live(rail) && circuit.is_ground(ground));
        let own = |net| own_voltage(circuit, net);
        let apart = own(branch.from).zip(own(branch.to)).map(|(from, to)| (from - to).0 / from.abs().max(to.abs()).0);
        let shorts = match branch.kind {
            Kind::Contact => grounds && branch.role == Role::Switch,
            Kind::Diode => {
                !branch.is_led() && circuit.is_positive(branch.to) && apart.is_some_and(|apart| apart > 0.45)
            }
            _ => circuit.joins(branch) && (grounds || apart.is_some_and(|apart| apart.abs() > 0.15)),
        };
        if shorts {
            let (from, to) = (circuit.describe(branch.from), circuit.describe(branch.to));
            let when = if branch.kind == Kind::Contact { " when it closes" } else { "" };
            report.error([part], [branch.from, branch.to], format!("{part} joins {from} to {to}{when}"));
        }
    }
    for net in (0..circuit.nets.len()).filter(|&net| circuit.is_rail(net)) {
        shared_sources(circuit, net, report);
    }
}

/// What a rail is meant to be at. `+12V` behind a supply of 9 V to 16 V is meant to follow it.
fn own_voltage(circuit: &Analysis, net: NetId) -> Option<Volts> {
    let actual = circuit.volts(net);
    let follows = |promise: &Voltage| {
        let mut ranges = circuit.hints.iter().filter_map(|hint| hint.supply);
        actual.is_some_and(|actual| matches!(actual.basis, Basis::Plan | Basis::Source))
            && circuit.declared(net).is_none()
            && ranges.any(|[min, max]| min < max && (min..=max).contains(&promise.nominal))
    };
    circuit.promised(net).filter(|promise| !follows(promise)).as_ref().or(actual).map(|voltage| voltage.nominal)
}

fn shared_sources(circuit: &Analysis, net: NetId, report: &mut Report) {
    let regulators = circuit.converters().filter(|(_, converter)| converter.output == Some(net));
    let regulators = regulators.filter_map(|(chip, converter)| Some((chip, converter.set_point.as_ref()?.0)));
    let ports = circuit.ports(net).filter(|(owner, lead)| owner.role == Role::Connector && lead.is(&["VBUS"]));
    let ports =
        ports.filter(|_| circuit.is_ground(net) || circuit.supplied(net).is_some()).map(|(port, _)| (port, Volts(5.0)));
    let inlets = circuit
        .ports(net)
        .filter(|(owner, _)| owner.is_inlet())
        .filter_map(|(inlet, _)| Some((inlet, circuit.label_voltage(inlet, net)?.nominal)));
    let sources = regulators.chain(ports).chain(inlets).unique_by(|(source, _)| source.id).collect_vec();
    let name = circuit.name(net);
    // An inverting converter has its output pin on ground, and a spare USB port may have every pin there.
    if circuit.is_ground(net) {
        for (source, volts) in sources.iter().filter(|(source, _)| source.role != Role::SwitchingRegulator) {
            report.error([*source], [net], format!("the {volts} supply of {source} is on {name}"));
        }
    } else if let Some([(first, one), (second, other)]) =
        sources.iter().array_combinations().find(|[(_, a), (_, b)]| (*a / *b - 1.0).abs() > 0.1)
    {
        report.error([*first, *second], [net], format!("{first} puts {one} and {second} puts {other} on {name}"));
    }
}
