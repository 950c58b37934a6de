use itertools::Itertools;

use crate::circuit::facts::FactKind;
use crate::circuit::quantity::Volts;
use crate::circuit::{PinRole, Severity};
use crate::rules::analysis::Analysis;
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "supply-range",
    reason: "A chip or a memory card above its supply range is damaged, and below it does not work.",
    test: "The rail, measured from the chip's ground or negative supply, against the range in the facts, the \
        built-in table or the symbol's description, with 2% to spare. A cell that is in range only when part \
        charged is a warning.",
    fix: "Use a rail within the range, or another part.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.chips_and_cards() {
        let supplies = chip.leads.iter().filter(|lead| lead.role == PinRole::Supply).collect_vec();
        for lead in supplies.iter().unique_by(|lead| (lead.net, &lead.name)) {
            let main = chip.is_main_supply(lead) || supplies.iter().all(|other| other.name == lead.name);
            let Some((rail, base)) =
                circuit.volts(lead.net).zip(circuit.return_of(chip).and_then(|net| circuit.volts(net)))
            else {
                continue;
            };
            let (one, other) = ((rail.min - base.nominal).abs(), (rail.max - base.nominal).abs());
            let (low, high) = (one.min(other), one.max(other));
            let limit = |kind| chip.sheet.of_pin(kind, lead.pin, main).map(|fact| (Volts(fact.value), &fact.source));
            let (severity, message) = match (limit(FactKind::SupplyMin), limit(FactKind::SupplyMax)) {
                _ if high.0 == 0.0 => continue,
                (_, Some((max, source))) if high > max * 1.02 => {
                    (Severity::Error, format!("{high}, above its {max} maximum (from {source})"))
                }
                (Some((min, source)), _) if high < min * 0.98 => {
                    (Severity::error_if(high < min * 0.94), format!("{high}, below its {min} minimum (from {source})"))
                }
                (Some((min, source)), _) if low < min * 0.9 => {
                    (Severity::Warning, format!("as little as {low}, below its {min} minimum (from {source})"))
                }
                _ => continue,
            };
            report.add(
                severity,
                [chip],
                [lead.net],
                format!("{lead} of {chip} on {} gets {message}; {}", circuit.name(lead.net), rail.how),
            );
        }
    }
}
