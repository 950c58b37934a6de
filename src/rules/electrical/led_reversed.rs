use crate::rules::analysis::{Analysis, Way};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "led-reversed",
    reason: "An LED that is fitted backwards never lights.",
    test: "No rail or output within reach of the anode is above any within reach of the cathode, and the \
        opposite is. One that is named as a reverse-polarity light is let through.",
    fix: "Swap the anode and the cathode.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for led in circuit.branches.iter().filter(|branch| branch.is_led()) {
        let part = circuit.owner(led);
        // One across another diode, the other way round, only limits that one's reverse voltage.
        if circuit.branches_at(led.from).any(|other| other.is_led() && other.from == led.to && other.to == led.from) {
            continue;
        }
        let warns = |net| circuit.is_called(net, &["REV", "REVERSE", "REVERSED", "POL", "POLARITY"]);
        if part.is_labelled(&["REV", "REVERSE", "REVERSED", "POLARITY"]) || warns(led.from) || warns(led.to) {
            continue;
        }
        let grounded = circuit.is_ground(led.from) && circuit.is_single_supply();
        if let Some((low, high)) =
            circuit.held_backwards(led).or_else(|| circuit.pushed_backwards(led).filter(|_| grounded))
        {
            let (low, high) = (circuit.describe(low), circuit.describe(high));
            report.error(
                [part],
                [led.from, led.to],
                format!("{part} has its anode towards {low} and its cathode towards {high}, so it never lights"),
            );
        } else if circuit.is_ground(led.from) && circuit.ends(led.to, led, Way::Down).connector {
            let message =
                format!("{part} has its anode on ground, so it lights only if {} goes negative", circuit.name(led.to));
            report.warning([part], [led.from, led.to], message);
        }
    }
}
