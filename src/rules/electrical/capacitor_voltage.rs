use crate::circuit::Severity;
use crate::circuit::facts::FactKind;
use crate::circuit::quantity::Volts;
use crate::rules::analysis::{Analysis, Kind};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "capacitor-voltage",
    reason: "A capacitor above its rated voltage fails, often as a short.",
    test: "The highest voltage across it against the rating in its value or its `Voltage` field. Above 90% of \
        the rating is a warning.",
    fix: "Choose a rating of 1.5 times the voltage or more, and twice for tantalum.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for capacitor in circuit.branches.iter().filter(|branch| branch.kind == Kind::Capacitor) {
        let part = circuit.owner(capacitor);
        let Some(rated) = part.get(FactKind::VoltageRating).map(Volts) else { continue };
        let Some((from, to)) = circuit.swing(capacitor.from).zip(circuit.swing(capacitor.to)) else { continue };
        let across = (from.max - to.min).max(to.max - from.min);
        if across > rated * 0.9 {
            let (from, to) = (circuit.name(capacitor.from), circuit.name(capacitor.to));
            let message = format!("{part} is rated {rated} and has {across} across it, between {from} and {to}");
            report.add(Severity::error_if(across > rated * 1.001), [part], [capacitor.from, capacitor.to], message);
        }
    }
}
