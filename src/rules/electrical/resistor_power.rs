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

/// The usual rating of each package, by a word of the footprint's name.
const PACKAGES: &[(&str, f64)] = &[
    ("01005", 0.031),
    ("0201", 0.05),
    ("0402", 0.0625),
    ("0603", 0.1),
    ("0805", 0.125),
    ("1206", 0.25),
    ("1210", 0.5),
    ("1812", 0.75),
    ("2010", 0.75),
    ("2512", 1.0),
    ("DIN0204", 0.25),
    ("DIN0207", 0.5),
    ("DIN0309", 0.75),
    ("DIN0411", 1.0),
    ("DIN0414", 2.0),
];

fn check(circuit: &Analysis, report: &mut Report) {
    for resistor in circuit.branches.iter().filter(|branch| branch.role == Role::Resistor) {
        let (part, Some(ohms)) = (circuit.owner(resistor), resistor.ohms()) else { continue };
        let package =
            part.part.footprint.split([':', '_', '-']).find_map(|word| PACKAGES.iter().find(|(name, _)| *name == word));
        let Some(rated) = part.get(FactKind::PowerRating).or(package.map(|(_, watts)| *watts)).map(Watts) else {
            continue;
        };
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
