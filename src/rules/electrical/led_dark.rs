use itertools::Itertools;

use crate::circuit::quantity::Amps;
use crate::circuit::{Role, Severity};
use crate::rules::analysis::{Analysis, Branch, Kind, Way};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "led-dark",
    reason: "An LED that gets no current, or next to none, shows nothing.",
    test: "There is no path for its current, or the most that flows at any operating point is under 50 µA (a \
        warning under 200 µA).",
    fix: "Give it a path from a rail above its forward voltage, with a resistor for 1 mA or more.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for led in circuit.branches.iter().filter(|branch| branch.is_led() && branch.from != branch.to) {
        let part = circuit.owner(led);
        let (up, down) = (circuit.ends(led.from, led, Way::Up), circuit.ends(led.to, led, Way::Down));
        let unused = circuit.is_open(led.from) || circuit.is_open(led.to);
        if unused
            || [&up, &down].iter().any(|ends| ends.unknown || ends.connector)
            || circuit.held_backwards(led).is_some()
        {
            continue;
        }
        if up.rails.iter().cartesian_product(&down.rails).all(|(&from, &to)| circuit.is_at_most(from, to)) {
            let (from, to) = (circuit.name(led.from), circuit.name(led.to));
            report.error(
                [part],
                [led.from, led.to],
                format!("nothing can drive a current through {part} from {from} to {to}"),
            );
        } else if let Some(stress) = circuit.stress(led).filter(|stress| stress.forward < Amps(2e-4)) {
            // One output at a time is tried, which lights no LED that needs two.
            let resistors = [led.from, led.to].map(|net| circuit.ties(net));
            let simple = resistors.iter().any(|ties| {
                ties.nets.is_empty()
                    || !ties.pulls.is_empty() && ties.others.len() == 1 && !circuit.is_driven(ties, None)
            });
            let driven = resistors.iter().any(|ties| circuit.is_driven(ties, None));
            let gates = |branch: &Branch| {
                branch.is_channel()
                    || branch.kind == Kind::Diode && branch.id != led.id
                    || branch.kind == Kind::Contact && driven
            };
            let switched = resistors.iter().any(|ties| ties.meets(gates));
            // Just under its forward voltage, an LED may still glow.
            let may_glow = stress.forward.0 < 1e-7
                && stress.across.is_some_and(|(_, most)| most > part.led_voltage() * 0.85)
                && circuit.ties(led.from).others.len() <= 1
                && circuit.ties(led.to).others.len() <= 1;
            if simple && !switched || !stress.switched {
                let ends = [led.from, led.to].into_iter().filter(|&net| !circuit.is_rail(net));
                let resistors =
                    ends.flat_map(|net| circuit.branches_at(net)).filter(|branch| branch.role == Role::Resistor);
                let current = Amps(stress.forward.0.max(0.0) * f64::from(stress.forward.0 > 1e-7));
                let message = format!("{part} gets at most {current} at a forward voltage of {}", part.led_voltage());
                let parts = [part].into_iter().chain(resistors.map(|resistor| circuit.owner(resistor)));
                report.add(
                    Severity::error_if(stress.forward < Amps(5e-5) && !may_glow),
                    parts,
                    [led.from, led.to],
                    message,
                );
            }
        }
    }
}
