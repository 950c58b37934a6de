use crate::circuit::facts::FactKind;
use crate::circuit::quantity::{Amps, Watts};
use crate::circuit::{Role, Severity};
use crate::rules::analysis::Analysis;
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "current-rating",
    reason: "A part that carries more than its rating overheats, and a fuse blows.",
    test: "The current at the worst operating point, or the known load behind it, against the rating in the \
        value, the description or the facts. A Zener diode's V × I is held against its power, 500 mW unless \
        stated or in a power package.",
    fix: "Choose a larger part, or lower the current.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for branch in &circuit.branches {
        let part = circuit.owner(branch);
        let stress = circuit.stress(branch);
        if branch.role == Role::Zener {
            let small = ["SOD-123", "SOD-323", "SOD-523", "SOT-23", "DO-35", "MiniMELF"]
                .iter()
                .any(|package| part.part.footprint.contains(package));
            let rated = part.get(FactKind::PowerRating).or(small.then_some(0.5)).map(Watts);
            let across_rails = circuit.is_rail(branch.from) && circuit.is_rail(branch.to);
            if let Some((stress, rated)) =
                stress.zip(rated).filter(|(stress, rated)| stress.power > *rated && !across_rails)
            {
                let message = format!(
                    "{part} dissipates {} × {} = {} with no load, and is rated {rated}",
                    stress.drop,
                    stress.current(),
                    stress.power
                );
                report.error([part], [branch.to], message);
            }
        } else if let Some(rated) = part.get(FactKind::MaxCurrent).map(Amps).filter(|_| !branch.is_led()) {
            let solved = stress
                .filter(|_| !circuit.is_rail(branch.from) || !circuit.is_rail(branch.to))
                .map(|stress| stress.current());
            if let Some(current) =
                solved.or_else(|| circuit.feed_current(branch)).filter(|current| *current > rated * 1.02)
            {
                let may_be_pulsed = stress.is_some_and(|stress| stress.switched) && current < rated * 2.0;
                report.add(
                    Severity::error_if(!may_be_pulsed),
                    [part],
                    [branch.from, branch.to],
                    format!("{part} carries {current} and is rated {rated}"),
                );
            }
        }
    }
}
