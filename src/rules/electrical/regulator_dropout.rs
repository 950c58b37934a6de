use crate::circuit::facts::FactKind;
use crate::circuit::quantity::Volts;
use crate::circuit::{Severity, names};
use crate::rules::analysis::{Analysis, Basis, Topology};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "regulator-dropout",
    reason: "A linear or step-down regulator needs an input above its output, and a step-up regulator one below.",
    test: "Vin - Vout against the dropout voltage, which is given at full load: none at all, or under 75% of a dropout of 1 V or more, is an error. A \
        cell that falls below it only as it empties is a warning.",
    fix: "Raise the input, or choose a regulator with a lower dropout or another topology.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for (chip, converter) in circuit.converters() {
        let Some((input, output)) =
            circuit.volts(converter.input).zip(converter.output.and_then(|net| circuit.volts(net)))
        else {
            continue;
        };
        let (nets, out) = ([Some(converter.input), converter.output].into_iter().flatten(), output.nominal.abs());
        let (low, high) = (input.min.abs().min(input.max.abs()), input.min.abs().max(input.max.abs()));
        let dropout = Volts(chip.get(FactKind::Dropout).unwrap_or(0.0));
        let (severity, message) = match converter.topology {
            _ if converter.output == Some(converter.input) || high.0 == 0.0 || out.0 == 0.0 => continue,
            Topology::Other => continue,
            _ if input.nominal / output.nominal < 0.0 => (
                Severity::error_if(
                    names::is_negative(circuit.name(converter.input)) || output.basis == Basis::Regulator,
                ),
                format!("cannot make {} from {}", output.nominal, input.nominal),
            ),
            Topology::Boost if low > out * 1.05 => {
                (Severity::Error, format!("steps up, so it cannot make {out} from {low}"))
            }
            Topology::Boost => continue,
            // A bipolar pass transistor needs its volt at any load, so a cell must have that for most of its charge.
            _ if dropout.0 >= 1.0 && input.basis == Basis::Source && input.nominal.abs() - out <= dropout * 0.75 => (
                Severity::Error,
                format!(
                    "has {} - {out} = {} to work with and needs {dropout}",
                    input.nominal,
                    input.nominal.abs() - out
                ),
            ),
            _ if high - out <= dropout => {
                let message = format!("has {high} - {out} = {} to work with", high - out);
                let needs = if dropout.0 > 0.0 { format!(" and needs {dropout}") } else { String::new() };
                (
                    Severity::error_if(high - out <= if dropout.0 >= 1.0 { dropout * 0.75 } else { Volts(0.02) }),
                    message + &needs,
                )
            }
            _ if low - out < dropout && low < high => (
                Severity::Warning,
                format!("drops out of regulation when its input falls from {high} below {out} + {dropout}"),
            ),
            _ => continue,
        };
        report.add(severity, [chip], nets, format!("{chip} {message}"));
    }
}
