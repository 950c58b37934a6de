use crate::circuit::facts::FactKind;
use crate::circuit::quantity::{Amps, Volts};
use crate::circuit::{PinKind, Role, Severity};
use crate::rules::analysis::{Analysis, Branch, Kind, NetId};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "transistor-drive",
    reason: "A transistor that is driven too weakly stays off or runs hot, one that is driven too hard breaks, \
        and one whose control cannot reach its source never turns off.",
    test: "Vgs at every operating point against the drive that the part needs and the most that it stands (a \
        warning within 5% of that). A \
        base current above 25 mA with no resistor. A high-side switch whose drive stays on at every level of \
        its control.",
    fix: "Choose a logic-level part, add a base resistor, or drive the gate through a level shifter or \
        divider.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for transistor in &circuit.branches {
        let Kind::Channel(Some(control)) = transistor.kind else { continue };
        let part = circuit.owner(transistor);
        if let Some((severity, fault)) = fault(circuit, transistor, control) {
            report.add(severity, [part], [control], format!("{part} {fault}"));
        }
    }
}

fn fault(circuit: &Analysis, transistor: &Branch, control: NetId) -> Option<(Severity, String)> {
    let part = circuit.owner(transistor);
    let is_fet = matches!(transistor.role, Role::Nmos | Role::Pmos);
    let is_upper = matches!(transistor.role, Role::Pmos | Role::Pnp);
    if control == transistor.to {
        let spare = control == transistor.from || circuit.is_open(transistor.from);
        return (!spare).then(|| {
            (
                Severity::Error,
                format!("has its control and its source both on {}, so it is always off", circuit.name(control)),
            )
        });
    }
    let ties = circuit.ties(control);
    let is_idle = !ties.outside
        && ties.others.iter().all(|(branch, _)| !branch.conducts())
        && circuit.ports_of(&ties).all(|(_, lead)| lead.kind == PinKind::Input);
    if is_idle
        && !ties.pulls.is_empty()
        && ties.pulls.iter().all(|pull| pull.rail == transistor.to)
        && ties.nets.iter().all(|&net| net != transistor.from)
    {
        return Some((Severity::Error, format!("is held off, and nothing drives {}", circuit.name(control))));
    }
    let (gate, source) = (circuit.swing(control)?, circuit.swing(transistor.to)?);
    let stress = circuit.stress(transistor);
    let against_rail = if is_upper {
        (source.max - gate.max, source.max - gate.min)
    } else {
        (gate.min - source.min, gate.max - source.min)
    };
    let (least, most) =
        stress.and_then(|stress| stress.drive).or(circuit.is_rail(transistor.to).then_some(against_rail))?;
    let is_solved = !ties.outside && stress.is_some_and(|stress| stress.drive.is_some());
    let from_pin = circuit.ports_of(&ties).any(|(owner, lead)| owner.is_logic_pin(lead) && lead.kind != PinKind::Input);
    if !is_fet {
        let base = stress?.base;
        let bare = circuit.is_rail(control)
            || circuit.ports(control).any(|(owner, lead)| owner.is_logic_pin(lead) && lead.kind != PinKind::Input);
        if base > Amps(0.025) && bare {
            return Some((Severity::Error, format!("has no base resistor, so about {base} flows into its base")));
        }
    }
    if let Some(limit) =
        part.get(FactKind::GateVoltageMax).map(Volts).filter(|limit| most.max(-least) > limit.abs() * 1.001)
    {
        return Some((Severity::Error, format!("gets {} from gate to source and stands {limit}", most.max(-least))));
    }
    if is_upper && from_pin && circuit.is_positive(transistor.to) && !ties.is_switched() {
        let high = circuit
            .ports_of(&ties)
            .filter_map(|(owner, _)| circuit.volts(circuit.io_rail(owner)?))
            .map(|rail| rail.max)
            .reduce(Volts::max)?;
        let gap = source.max - high;
        let tolerates = circuit
            .ports_of(&ties)
            .all(|(owner, _)| owner.get(FactKind::InputMax).is_some_and(|most| most >= source.max.0));
        let lets_go = tolerates && ties.pulls.iter().any(|pull| pull.rail == transistor.to);
        if !lets_go && gap.0 > if is_fet { 1.5 } else { 0.9 } {
            return Some((
                Severity::Error,
                format!("never turns off: its source is at {} and its drive reaches only {high}", source.max),
            ));
        }
    }
    let upper_follower = transistor.role == Role::Nmos
        && from_pin
        && circuit.is_positive(transistor.from)
        && !circuit.is_ground(transistor.to);
    if upper_follower && gate.max.0 < circuit.volts(transistor.from)?.nominal.0 + 0.1 {
        return Some((
            Severity::Warning,
            format!(
                "is an N-channel high-side switch with only {} on its gate, so its load gets less than that",
                gate.max
            ),
        ));
    }
    let needed = part
        .get(FactKind::GateVoltageOn)
        .map(|volts| Volts(volts.abs()))
        .filter(|_| !ties.outside && circuit.is_rail(transistor.to));
    if let Some(needed) = needed.filter(|needed| most < *needed * 0.95 && most.0 > 0.1) {
        return Some((
            Severity::error_if(most < needed * 0.55),
            format!("gets {most} from gate to source and needs {needed} to turn fully on"),
        ));
    }
    let never_on = is_solved && circuit.is_rail(transistor.to) && from_pin && most.0 < if is_fet { 1.2 } else { 0.5 };
    if never_on {
        return Some((Severity::Error, format!("never turns on: its drive reaches only {most}")));
    }
    let limit = Volts(part.get(FactKind::GateVoltageMax)?).abs();
    (most > limit * 0.95).then(|| {
        (Severity::Warning, format!("gets {most} from gate to source, with no margin to its limit of {limit}"))
    })
}
