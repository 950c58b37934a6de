use crate::rules::analysis::{Analysis, Divider};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "regulator-divider",
    reason: "A fixed regulator has its divider inside. With a second one, sized for the adjustable part, the \
        output rises until it meets the input.",
    test: "A fixed part senses through a divider, and Vfixed × (1 + Rtop / Rbottom) is not the voltage that the \
        rail's name promises.",
    fix: "Use the adjustable part, or remove the divider and connect the pin as the fixed part wants.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for (chip, converter) in circuit.converters() {
        let (Some(fixed), Some(Divider { top: Some((top, sensed)), bottom: Some(bottom), .. })) =
            (converter.fixed, &converter.divider)
        else {
            continue;
        };
        let (over, under) = if converter.floats() { (*bottom, *top) } else { (*top, *bottom) };
        let volts = fixed * (1.0 + over / under);
        let promise = circuit.promised(*sensed);
        if promise.as_ref().is_none_or(|promise| (volts / promise.nominal - 1.0).abs() > 0.1) {
            let message = format!(
                "{chip} is a fixed {fixed} part but senses through a divider, so it aims for {fixed} × (1 + {over} / {under}) = {volts}"
            );
            let parts = [chip].into_iter().chain(converter.divider_resistors(circuit));
            report.error(parts, [*sensed], message);
        }
    }
}
