use itertools::Itertools;

use crate::circuit::quantity::Farads;
use crate::circuit::{PinRole, Role, Severity};
use crate::rules::analysis::{Analysis, Branch, IO_SUPPLIES, Kind, NetId, Topology};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "decoupling-missing",
    reason: "A chip draws its current in spikes that a wire cannot supply, and a regulator without its capacitors \
        oscillates.",
    test: "A supply pin's rail has no capacitor to ground: an error for processors, switchers and a regulator's \
        output, else a warning. Fewer capacitors than chips on a rail is a warning.",
    fix: "Add 100 nF from each supply pin to ground, and what the datasheet asks at a regulator.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    let capacitors = (0..circuit.nets.len()).map(|net| {
        let decouples = |branch: &&Branch| {
            branch.kind == Kind::Capacitor && branch.from != branch.to && circuit.is_rail(branch.other(net))
        };
        circuit.branches_at(net).filter(decouples).map(|branch| circuit.owner(branch).part.capacitance()).collect_vec()
    });
    let capacitors = capacitors.collect_vec();
    let is_bare = |net: NetId| {
        let is_live = !circuit.is_ground(net) && !circuit.is_open(net);
        is_live
            && circuit
                .wired(net)
                .iter()
                .all(|&net| capacitors[net].iter().all(|value| value.is_some_and(|value| value < Farads(5e-9))))
    };
    let mut takers = vec![Vec::new(); circuit.nets.len()];
    for chip in circuit.chips().filter(|chip| !chip.is_module() && !chip.says(&["converter_", "power module"])) {
        let supplies = chip.leads.iter().filter(|lead| {
            chip.is_main_supply(lead)
                || lead.role == PinRole::NegativeSupply
                || lead.role == PinRole::Supply && lead.is(IO_SUPPLIES)
        });
        for lead in supplies.unique_by(|lead| lead.net) {
            takers[lead.net].push(chip);
            if is_bare(lead.net) {
                let vital =
                    !lead.is(IO_SUPPLIES) && matches!(chip.role, Role::Microcontroller | Role::SwitchingRegulator);
                let message = format!("{lead} of {chip} has no decoupling capacitor on {}", circuit.name(lead.net));
                report.add(Severity::error_if(vital), [chip], [lead.net], message);
            }
        }
    }
    for (chip, converter) in circuit.converters().filter(|(chip, _)| chip.role != Role::Reference) {
        if let Some(output) = converter.output.filter(|&net| {
            converter.topology != Topology::Other && converter.set_current(circuit).is_none() && is_bare(net)
        }) {
            let is_stable_without = converter.topology == Topology::Linear && !chip.says(&["ldo", "drop"]);
            let message = format!("the output of {chip} has no capacitor on {}", circuit.name(output));
            report.add(Severity::error_if(!is_stable_without), [chip], [output], message);
        }
    }
    for (net, chips) in takers.iter().enumerate().filter(|(net, _)| !circuit.is_ground(*net)) {
        let count = capacitors[net].len();
        if count > 0 && count < chips.len() {
            let message =
                format!("{} chips share {count} decoupling capacitor(s) on {}", chips.len(), circuit.name(net));
            report.warning(chips.iter().copied().take(6), [net], message);
        }
    }
}
