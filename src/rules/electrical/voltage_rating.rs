use crate::circuit::facts::FactKind;
use crate::circuit::quantity::Volts;
use crate::circuit::{Role, Severity};
use crate::rules::analysis::{Analysis, Branch, Kind, Topology};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "voltage-rating",
    reason: "A diode or transistor breaks down above its rating, and a relay or motor needs the voltage that it \
        was wound for.",
    test: "The most that the rails put across the part, against the rating in the value, the description or the \
        facts. A coil needs 75% to 150% of its rating.",
    fix: "Choose a part rated for the rail, with margin.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for branch in circuit.branches.iter().filter(|branch| branch.role != Role::Tvs) {
        let part = circuit.owner(branch);
        let Some(rated) = part.get(FactKind::VoltageRating).map(|volts| Volts(volts.abs())) else { continue };
        let seen = circuit.stress(branch).and_then(|stress| stress.across);
        let across = match branch.kind {
            Kind::Diode => {
                let chopped = circuit
                    .converters()
                    .find(|(_, converter)| converter.switch == Some(branch.to) && converter.topology == Topology::Buck);
                chopped
                    .and_then(|(_, converter)| circuit.rail_difference(converter.input, branch.from))
                    .or(seen.map(|(low, _)| -low))
            }
            Kind::Channel(_) => {
                seen.map(|(low, high)| low.abs().max(high.abs())).or_else(|| coil_supply(circuit, branch))
            }
            // A relay's value often gives the rating of its contacts.
            Kind::Coil if rated.0 <= 48.0 => {
                seen.map(|(low, high)| low.abs().max(high.abs())).filter(|across| across.0 > 1.0)
            }
            _ => None,
        };
        let is_wrong = |across: &Volts| {
            if branch.kind == Kind::Coil { !(0.75..=1.5).contains(&(*across / rated)) } else { *across > rated }
        };
        if let Some(across) = across.filter(is_wrong) {
            let message = format!("{part} is rated {rated} and has {across} across it");
            report.add(Severity::error_if(branch.role != Role::Motor), [part], [branch.from, branch.to], message);
        }
    }
}

/// What a switch stands off when its load is outside the board: the rail that the flyback diode returns to.
fn coil_supply(circuit: &Analysis, switch: &Branch) -> Option<Volts> {
    let diode =
        circuit.branches_at(switch.from).find(|diode| diode.kind == Kind::Diode && diode.from == switch.from)?;
    circuit.rail_difference(diode.to, switch.to)
}
