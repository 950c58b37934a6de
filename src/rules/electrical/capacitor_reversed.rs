use crate::circuit::{PinRole, Role};
use crate::rules::analysis::{Analysis, Kind};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "capacitor-reversed",
    reason: "An electrolytic or tantalum capacitor under reverse voltage leaks, vents or burns.",
    test: "Its positive pin is more than 0.5 V below its negative pin at rest, or no rail within reach can put \
        it above.",
    fix: "Swap its pins: pin 1 is the positive one.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for capacitor in circuit.branches.iter().filter(|branch| branch.role == Role::PolarisedCapacitor) {
        let (plus, minus) = (capacitor.from, capacitor.to);
        let steady =
            circuit.volts(plus).zip(circuit.volts(minus)).map(|(plus, minus)| plus.nominal.0 < minus.nominal.0 - 0.5);

        let below_ground = || {
            circuit.ports(minus).any(|(chip, lead)| {
                lead.role == PinRole::NegativeSupply
                    || lead.name.contains('-')
                    || chip.says(&["negative", "invert", "switched-cap"])
            })
        };
        let rectified = || {
            circuit.branches_at(minus).any(|diode| {
                diode.kind == Kind::Diode && !diode.is_led() && diode.to == minus && circuit.is_rail(minus)
            })
        };
        let powered = || {
            circuit.is_ground(plus)
                && !below_ground()
                && circuit.is_single_supply()
                && (rectified()
                    || circuit.pushed_backwards(capacitor).is_some()
                    || circuit.is_inlet(minus) && !circuit.is_ground(minus))
        };
        if steady.unwrap_or_else(|| circuit.held_backwards(capacitor).is_some() || powered()) {
            let part = circuit.owner(capacitor);
            let message = format!(
                "{part} has its positive pin on {} and its negative pin on {}",
                circuit.describe(plus),
                circuit.describe(minus)
            );
            report.error([part], [plus, minus], message);
        }
    }
}
