use crate::circuit::Role;
use crate::circuit::facts::FactKind;
use crate::circuit::quantity::Volts;
use crate::rules::analysis::{Analysis, Kind};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "clamp-voltage",
    reason: "A Zener diode or suppressor across a rail conducts without limit once the rail is above its voltage.",
    test: "The rail is more than 5% above a Zener's voltage, or more than 15% above a suppressor's stand-off \
        voltage.",
    fix: "Choose one whose stand-off voltage is above the rail's highest.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for clamp in circuit.branches.iter().filter(|branch| branch.is_zener() || branch.kind == Kind::Clamp) {
        let part = circuit.owner(clamp);
        let Some(across) = circuit.rail_difference(clamp.to, clamp.from) else { continue };
        let across = if clamp.kind == Kind::Clamp { across.abs() } else { across };
        let (rated, margin) = if clamp.role == Role::Tvs {
            (part.get(FactKind::VoltageRating).map(Volts), 1.15)
        } else {
            (circuit.breakdown(clamp), 1.05)
        };
        if let Some(rated) = rated.filter(|rated| across > *rated * margin) {
            let (high, low) = (circuit.name(clamp.to), circuit.name(clamp.from));
            report.error(
                [part],
                [clamp.to, clamp.from],
                format!("{part} conducts above {rated} but has {across} across it, between {high} and {low}"),
            );
        }
    }
}
