use crate::circuit::{PinKind, PinRole, Role};
use crate::rules::analysis::Analysis;
use crate::rules::datasheet::Level;
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "held-in-reset",
    reason: "A chip whose reset, sleep or output-enable pin rests at the wrong level never starts.",
    test: "With its buttons released, an active-low reset pin has resistors only to ground, or a pin listed in \
        the built-in table rests at its inactive level, and nothing else drives it.",
    fix: "Pull the pin to its running level, and let the button pull it the other way.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.chips() {
        for lead in chip.leads.iter().filter(|lead| !matches!(lead.kind, PinKind::Output | PinKind::OpenCollector)) {
            let listed =
                chip.sheet.families.iter().find_map(|family| family.runs.iter().find(|(name, _)| lead.is(&[name])));
            let resets = lead.role == PinRole::Reset
                && (lead.pin.is_active_low() || lead.is(&["NRST", "RUN", "MCLR", "NRESET"]));
            let clears = chip.role == Role::Logic
                && lead.pin.is_active_low()
                && lead.is(&["MR", "CLR", "SRCLR", "R"])
                && circuit.nets[lead.net].pins > 1;
            let in_use = || {
                chip.leads.iter().any(|output| {
                    output.pin.unit == lead.pin.unit && output.kind != PinKind::Input && !circuit.is_open(output.net)
                })
            };
            let Some(wanted) = listed
                .map(|(_, level)| *level)
                .or(((resets || clears) && in_use()).then_some(Level::High))
                .or((chip.role == Role::Logic
                    && lead.is(&["RESET", "MR", "RST"])
                    && !lead.pin.is_active_low()
                    && !chip.sheet.families.is_empty()
                    && in_use())
                .then_some(Level::Low))
            else {
                continue;
            };
            let ties = circuit.ties(lead.net);
            let is_slope = lead.is(&["RS"]) && circuit.pulled_down(&ties);
            let controlled = ties.outside && !circuit.is_rail(lead.net) && chip.role != Role::Microcontroller;
            if let Some(rail) = circuit.rests_against(lead, &ties, wanted).filter(|_| !is_slope && !controlled) {
                let resistors = circuit.pull_resistors(&ties);
                report.error(
                    [chip].into_iter().chain(resistors),
                    [lead.net],
                    format!("{lead} of {chip} rests on {}, which stops it", circuit.name(rail)),
                );
            }
        }
    }
}
