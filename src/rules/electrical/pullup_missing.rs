use crate::circuit::{PinKind, Role, Severity};
use crate::rules::analysis::{Analysis, Component, Lead};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "pullup-missing",
    reason: "An open-collector output can only pull low, so without a pull-up its net never goes high.",
    test: "A chip's open-collector pin feeds only logic inputs, and no resistor leads \
        to a supply. A processor's port may use its own pull-up, and gets a warning only from a comparator.",
    fix: "Add about 10 kΩ from the output to the supply.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.chips().filter(|chip| !chip.role.is_regulator() && !chip.says(&["darlington", "driver"])) {
        for lead in chip.leads.iter().filter(|lead| lead.kind == PinKind::OpenCollector && !circuit.is_open(lead.net)) {
            // A comparator's hysteresis resistor is no pull-up.
            let ties = circuit.ties_within(lead.net, 100e3);
            if circuit.is_rail(lead.net) || circuit.pulled_up(&ties) || ties.is_switched() {
                continue;
            }
            let mut readers = circuit.ports_of(&ties).filter(|(_, other)| other.kind != PinKind::OpenCollector);
            let is_deaf = |(owner, other): (&Component, &Lead)| {
                other.kind == PinKind::Input && matches!(owner.role, Role::Logic | Role::OpAmp | Role::Comparator)
            };
            let is_pnp = |&branch: &usize| circuit.branches[branch].role == Role::Pnp;
            let (reads, drives_pnp) = (
                readers.clone().next().is_some(),
                ties.nets.iter().any(|&net| circuit.nets[net].controls.iter().any(is_pnp)),
            );
            let sure = readers.all(is_deaf) && (reads || chip.role == Role::Comparator);
            if !drives_pnp && (sure || chip.role == Role::Comparator) {
                let message =
                    format!("{lead} of {chip} is an open collector and {} has no pull-up", circuit.name(lead.net));
                report.add(Severity::error_if(sure), [chip], [lead.net], message);
            }
        }
    }
}
