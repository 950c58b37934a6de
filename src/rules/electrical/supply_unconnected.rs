use itertools::Itertools;

use crate::circuit::facts::FactKind;
use crate::circuit::{PinKind, PinRole, Severity};
use crate::rules::analysis::{Analysis, Lead};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "supply-unconnected",
    reason: "A chip with an open supply or ground pin does not work, or works by accident through its signal \
        pins. Marking the pin `NC` changes nothing.",
    test: "A ground pin or main supply pin has nothing else on its net. Other power pins, which may be \
        optional, get a warning.",
    fix: "Connect the pin to its rail.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.chips() {
        let is_power = |lead: &&Lead| matches!(lead.role, PinRole::Ground | PinRole::Supply | PinRole::NegativeSupply);
        let open = chip.leads.iter().filter(is_power).filter(|lead| circuit.is_open(lead.net));
        for lead in open.unique_by(|lead| &lead.name) {
            let has_twin = chip.leads.iter().any(|twin| twin.role == lead.role && !circuit.is_open(twin.net));
            // A module joins its ground pins itself and takes power on any one of several pins.
            if chip.is_module() && (has_twin || lead.role == PinRole::Supply) {
                continue;
            }
            let is_pad = lead.mentions(&["EP", "PAD"]) || lead.pin.kind != PinKind::PowerIn && has_twin;
            let vital = lead.role != PinRole::Supply
                || chip.is_main_supply(lead)
                || !has_twin
                || chip.sheet.of_pin(FactKind::SupplyMin, lead.pin, false).is_some();
            report
                .add(
                    Severity::error_if(vital && !is_pad),
                    [chip],
                    [],
                    format!("{lead} of {chip} is a power pin and is not connected"),
                )
                .at(lead);
        }
    }
}
