use crate::circuit::facts::FactKind;
use crate::circuit::quantity::Watts;
use crate::circuit::{Role, Severity};
use crate::rules::analysis::{Analysis, Branch};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "resistor-power",
    reason: "A resistor above the power of its package drifts, discolours and opens.",
    test: "P = V² / R at the worst operating point, against the rating in its value or the usual one for its \
        footprint. Up to 25% over, which better parts of that size stand, is a warning.",
    fix: "Raise the resistance, or choose a larger package.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for resistor in circuit.branches.iter().filter(|branch| branch.role == Role::Resistor) {
        let (part, Some(ohms)) = (circuit.owner(resistor), resistor.ohms()) else { continue };
        let Some(rated) = part.get(FactKind::PowerRating).map(Watts) else { continue };
        let solved = circuit.stress(resistor).map(|stress| stress.drop);
        let Some(drop) = solved.or_else(|| circuit.feed_current(resistor).map(|current| current * ohms)) else {
            continue;
        };
        let power = drop * (drop / ohms);
        if ohms.0 > 0.0 && power > rated {
            let message = format!("{part} dissipates ({drop})² / {ohms} = {power} and is rated {rated}");
            let is_infrared = |led: &Branch| led.role == Role::Led && circuit.owner(led).led_voltage().0 < 1.5;
            let pulsed = circuit.stress(resistor).is_some_and(|stress| stress.switched)
                && [resistor.from, resistor.to]
                    .iter()
                    .any(|&net| !circuit.is_rail(net) && circuit.branches_at(net).any(is_infrared));
            report.add(
                Severity::error_if(power > rated * 1.25 && !pulsed),
                [part],
                [resistor.from, resistor.to],
                message,
            );
        }
    }
}
