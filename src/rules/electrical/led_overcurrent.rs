use itertools::Itertools;

use crate::circuit::facts::FactKind;
use crate::circuit::quantity::Amps;
use crate::circuit::{Role, Severity};
use crate::rules::analysis::{Analysis, Component};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "led-overcurrent",
    reason: "An LED does not limit its own current, and too much destroys it or the pin that drives it.",
    test: "I = (V - Vf) / R at the worst operating point, with switches closed and outputs on. Vf follows from \
        the colour. The limit is the rating in the value, else 30 mA with a warning from 25 mA; 60 mA for an \
        optocoupler and 100 mA for infrared. With no colour given, or for switched infrared, the error \
        starts at twice the limit.",
    fix: "Put a resistor of (V - Vf) / I in series, for 2 to 10 mA.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for (chip, converter) in circuit.converters() {
        let Some(((current, resistor), load)) = converter.set_current(circuit).zip(converter.feedback) else {
            continue;
        };
        let Ok(led) = circuit.branches_at(load).filter(|branch| branch.is_led()).exactly_one() else { continue };
        let (part, resistor) = (circuit.owner(led), &circuit.components[resistor]);
        if let Some(limit) = limit(part).filter(|limit| current > *limit) {
            report.error(
                [part, resistor],
                [load],
                format!("{chip} and {resistor} drive {current} through {part}, against a limit of {limit}"),
            );
        }
    }
    for led in circuit.branches.iter().filter(|branch| branch.is_led()) {
        let (part, Some(stress)) = (circuit.owner(led), circuit.stress(led)) else { continue };
        let Some(limit) = limit(part) else { continue };
        if stress.forward <= limit * 0.85 || stress.forward <= limit && part.get(FactKind::MaxCurrent).is_some() {
            continue;
        }
        let ends = [led.from, led.to].into_iter().filter(|&net| !circuit.is_rail(net));
        let resistors = ends.flat_map(|net| circuit.branches_at(net)).filter(|branch| {
            branch.role == Role::Resistor
                && circuit.stress(branch).is_some_and(|own| own.current() > stress.forward * 0.5)
        });
        let resistors = resistors.collect_vec();
        let cause = match resistors[..] {
            [] => format!(
                "nothing limits the current of {part} between {} and {}",
                circuit.describe(led.from),
                circuit.describe(led.to)
            ),
            [resistor, ..] => {
                let drop = circuit.stress(resistor).map(|own| own.drop).unwrap_or_default();
                format!(
                    "{} drops {drop} across {} in series with {part}",
                    circuit.owner(resistor),
                    resistor.ohms().unwrap_or_default()
                )
            }
        };
        let message = format!(
            "{cause}: about {} flows at a forward voltage of {}, against a limit of {limit}",
            stress.forward,
            part.led_voltage()
        );
        let parts = [part].into_iter().chain(resistors.iter().map(|resistor| circuit.owner(resistor)));
        let on_a_pin = resistors.is_empty() && stress.switched;
        // An LED of unknown colour may drop more than was assumed, and a switched infrared one is pulsed.
        let doubtful = part.role == Role::Led
            && (part.get(FactKind::ForwardVoltage).is_none() || part.led_voltage().0 < 1.5 && stress.switched);
        let certain = stress.forward > limit * if doubtful { 2.0 } else { 1.0 };
        report.add(Severity::error_if(certain || on_a_pin), parts, [led.from, led.to], message);
    }
}

/// A power LED with no stated rating is not checked.
fn limit(led: &Component) -> Option<Amps> {
    let rated =
        led.get(FactKind::MaxCurrent).or(led.get(FactKind::PowerRating).map(|watts| watts / led.led_voltage().0));
    let package = led.part.footprint.to_lowercase();
    let powerful = led.says(&["cree", "power", "laser"])
        || ["cree", "luxeon", "1w", "3w", "5730", "2835", "3535"].iter().any(|word| package.contains(word));
    let usual = match led.role {
        Role::Optocoupler | Role::Ic => 0.06,
        _ if led.led_voltage().0 < 1.5 => 0.1,
        _ => 0.03,
    };
    rated.or((!powerful).then_some(usual)).map(Amps)
}
