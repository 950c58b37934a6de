use itertools::Itertools;

use crate::circuit::{PinKind, PinRole, Role, Severity};
use crate::rules::analysis::{Analysis, Component, Lead};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "output-contention",
    reason: "Two push-pull outputs on one net short the supply whenever they disagree, and so does one that is \
        tied to a rail. `do_erc=False` changes nothing.",
    test: "Two outputs share a net, or one is on a rail. Pins that usually let go of a bus (data out, \
        interrupts, status) and gates that are paralleled with the same inputs are let through.",
    fix: "Give each output its own net, or combine them with a gate.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for net in 0..circuit.nets.len() {
        let outputs = circuit
            .ports(net)
            .filter(|(chip, lead)| chip.role.is_ic() && lead.kind == PinKind::Output && !may_let_go(chip, lead));
        let outputs = outputs.collect_vec();
        let name = circuit.name(net);
        let inputs = |(chip, lead): &(&Component, &Lead)| {
            let own = chip.leads.iter().filter(|input| input.kind == PinKind::Input && input.pin.unit == lead.pin.unit);
            (chip.part.symbol.clone(), lead.name.clone(), own.map(|input| input.net).sorted().collect_vec())
        };
        let clash = outputs.iter().array_combinations().find(|[first, second]| inputs(first) != inputs(second));
        if let Some([(first, one), (second, other)]) = clash {
            let sure = is_push_pull(first, one) && is_push_pull(second, other);
            if sure || first.id != second.id {
                report.add(
                    Severity::error_if(sure),
                    [*first, *second],
                    [net],
                    format!("{one} of {first} and {other} of {second} both drive {name}"),
                );
            }
        }
        for (chip, lead) in outputs.iter().filter(|(chip, lead)| is_push_pull(chip, lead)) {
            // An amplifier may make a reference, or a ground halfway between its own rails.
            let splits = circuit.return_of(chip).is_some_and(|low| !circuit.is_ground(low))
                && !circuit.ports(net).any(|(owner, _)| owner.is_inlet() || owner.role.is_regulator());
            let is_own_rail = chip.leads.iter().any(|own| own.net == net && own.kind == PinKind::PowerIn);
            if is_own_rail || circuit.is_firm(net) || circuit.is_ground(net) && !(splits && chip.role == Role::OpAmp) {
                report.error([*chip], [net], format!("{lead} of {chip} is an output and is tied to {name}")).at(lead);
            }
        }
    }
}

fn may_let_go(chip: &Component, lead: &Lead) -> bool {
    let shared = [
        "SDO", "MISO", "DOUT", "INT", "IRQ", "ALERT", "RST", "RESET", "PG", "FAULT", "FLG", "STAT", "RDY", "BUSY",
        "TDO",
    ];
    lead.mentions(&shared)
        || lead.is(&["SO", "DO", "Q", "RO", "R"]) && chip.role != Role::Logic
        || chip.role.is_regulator()
        || chip.says(&[
            "open drain",
            "open-drain",
            "open collector",
            "open-collector",
            "3-state",
            "tri-state",
            "tristate",
            "memory",
            "driver_",
        ])
}

fn is_push_pull(chip: &Component, lead: &Lead) -> bool {
    let serial =
        [Some(lead.role), lead.alias].iter().any(|role| matches!(role, Some(PinRole::UartTx | PinRole::UartRx)));
    serial
        || matches!(chip.role, Role::Logic | Role::OpAmp | Role::Comparator | Role::Oscillator)
        || chip.says(&["555"])
}
