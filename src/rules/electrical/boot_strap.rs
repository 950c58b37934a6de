use crate::rules::analysis::Analysis;
use crate::rules::datasheet::Level;
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "boot-strap",
    reason: "A processor reads its strap pins at reset. At the wrong level it enters its loader or sets the wrong \
        flash voltage, and does not run the firmware.",
    test: "With its buttons released, a strap pin listed in the built-in table has resistors only to the wrong \
        rail.",
    fix: "Pull the pin to the level for a normal boot, and let a button or jumper select the other.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.chips() {
        for (name, wanted) in chip.sheet.families.iter().flat_map(|family| &family.straps) {
            let Some(lead) = chip.named(&[name]) else { continue };
            let ties = circuit.ties(lead.net);
            if let Some(rail) = circuit.rests_against(lead, &ties, *wanted) {
                let resistors = circuit.pull_resistors(&ties);
                let level = if *wanted == Level::High { "high" } else { "low" };
                let message = format!("{lead} of {chip} must be {level} at reset but rests on {}", circuit.name(rail));
                report.error([chip].into_iter().chain(resistors), [lead.net], message);
            }
        }
    }
}
