use crate::circuit::facts::FactKind;
use crate::circuit::quantity::{Amps, Volts};
use crate::rules::analysis::Analysis;
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "charge-current",
    reason: "A charger that is programmed above its rating overheats, or charges the cell too fast.",
    test: "I = K / Rprog against the charger's rated current, with 25% to spare for the tolerance of K.",
    fix: "Raise the resistor on PROG.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.chips() {
        let Some((constant, rated)) =
            chip.sheet.families.iter().find_map(|family| family.charge_constant).zip(chip.get(FactKind::MaxCurrent))
        else {
            continue;
        };
        let Some(lead) = chip.named(&["PROG"]) else { continue };
        for pull in circuit.ties(lead.net).pulls.iter().filter(|pull| circuit.is_ground(pull.rail)) {
            let Some((ohms, resistor)) = pull.ohms.zip(pull.through) else { continue };
            let current = Volts(constant) / ohms;
            if current > Amps(rated) * 1.25 {
                let message =
                    format!("{chip} is programmed to {constant} V / {ohms} = {current} and is rated {}", Amps(rated));
                report.error([chip, &circuit.components[resistor]], [lead.net], message);
            }
        }
    }
}
