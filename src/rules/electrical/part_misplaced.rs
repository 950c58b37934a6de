use itertools::Itertools;

use crate::circuit::{PinRole, Role, Severity};
use crate::rules::analysis::{Analysis, Branch, Kind, NetId};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "part-misplaced",
    reason: "Some connections are legal but serve no purpose, and nearly always mean that a pin went to the wrong \
        net.",
    test: "A capacitor lies between two positive supplies, a reservoir on a gate, a resistor straight across a \
        rail, a part bridges an amplifier's inputs or a follower, a capacitor feeds a regulator's feedback pin from \
        elsewhere than its output, a logic line is pulled twice or the way that its button pulls it, or a Zener diode is starved: warnings. A transistor's channel lies straight across a rail, or \
        a diode points the same way as the LED beside it: errors.",
    fix: "Move the pin to the net that it was meant for.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for branch in circuit.branches.iter().filter(|branch| branch.from != branch.to) {
        let (part, nets) = (circuit.owner(branch), [branch.from, branch.to]);
        let (from, to) = (circuit.name(branch.from), circuit.name(branch.to));
        let across_rail =
            nets.iter().any(|&net| circuit.is_positive(net)) && nets.iter().any(|&net| circuit.is_ground(net));
        let pumps = |net| {
            circuit.ports(net).any(|(chip, lead)| {
                chip.role.is_ic() && lead.role == PinRole::PowerOutput && !chip.role.is_regulator()
                    || lead.mentions(&["VCP", "VB", "BOOT", "BST"]) && !lead.mentions(&["VBUS", "VBAT"])
            })
        };
        match branch.kind {
            Kind::Channel(Some(_)) if across_rail => {
                report.add(
                    Severity::error_if(
                        !nets.iter().any(|&net| circuit.branches_at(net).any(|other| other.role == Role::Fuse)),
                    ),
                    [part],
                    nets,
                    format!("{part} shorts {from} to {to} when it turns on"),
                );
            }
            Kind::Capacitor if nets.iter().all(|&net| circuit.is_positive(net) && !pumps(net)) => {
                report.warning(
                    [part],
                    nets,
                    format!("{part} lies between two supplies, {from} and {to}, and decouples neither"),
                );
            }
            Kind::Resistor(Some(ohms))
                if across_rail && ohms.0 > 0.5 && nets.iter().all(|&net| circuit.nets[net].controls.is_empty()) =>
            {
                report
                    .warning(
                        [part],
                        nets,
                        format!("{part} lies straight across {from} and {to}, where it only draws current"),
                    )
                    .fix("Move one end to the signal that it should pull, or accept it as a bleeder.");
            }
            Kind::Capacitor
                if part.part.capacitance().is_some_and(|value| value.0 > 4e-6)
                    && nets.iter().any(|&net| {
                        circuit.is_rail(branch.other(net))
                            && circuit
                                .ties_within(net, 1e3)
                                .nets
                                .iter()
                                .flat_map(|&net| &circuit.nets[net].controls)
                                .any(|&fet| matches!(circuit.branches[fet].role, Role::Nmos | Role::Pmos))
                    }) =>
            {
                report.warning(
                    [part],
                    nets,
                    format!("{part} is a reservoir on a MOSFET's gate, which makes it switch slowly"),
                );
            }
            Kind::Capacitor | Kind::Resistor(_)
                if let Some(fault) = at_amplifier(circuit, branch)
                    .or_else(|| at_feedback(circuit, branch))
                    .or_else(|| second_pull(circuit, branch)) =>
            {
                report.warning([part], nets, format!("{part}, between {from} and {to}, {fault}"));
            }
            Kind::Contact
                if branch.role == Role::Switch && nets.iter().any(|&net| changes_nothing(circuit, branch, net)) =>
            {
                report.warning([part], nets, format!("{part} joins {from} to {to}, which a resistor already does"));
            }
            Kind::Diode
                if branch.role == Role::Zener
                    && circuit
                        .stress(branch)
                        .is_some_and(|stress| !stress.switched && (1e-7..5e-5).contains(&stress.backward.0))
                    && nets.iter().all(|&net| circuit.is_rail(net) || circuit.nets[net].controls.is_empty()) =>
            {
                report
                    .warning([part], nets, format!("{part} gets under 50 µA, too little to hold its voltage"))
                    .fix("Lower its feed resistor, for 1 mA or more.");
            }
            Kind::Diode if matches!(branch.role, Role::Diode | Role::Schottky) => {
                for led in circuit.branches_at(branch.from).filter(|led| led.is_led() && [led.from, led.to] == nets) {
                    let led = circuit.owner(led);
                    report
                        .error(
                            [part, led],
                            nets,
                            format!(
                                "{part} points the same way as the LED of {led} beside it and takes all its current"
                            ),
                        )
                        .fix("Turn one of them round.");
                }
            }
            _ => {}
        }
    }
}

/// Feedback keeps an amplifier's inputs at one voltage, so only a small capacitor against radio noise belongs between them.
fn at_amplifier(circuit: &Analysis, branch: &Branch) -> Option<String> {
    let is_small =
        branch.kind == Kind::Capacitor && circuit.owner(branch).part.capacitance().is_none_or(|value| value.0 < 5e-9);
    if is_small || circuit.is_rail(branch.from) || circuit.is_rail(branch.to) {
        return None;
    }
    let (chip, _) = circuit.ports(branch.from).filter(|(chip, _)| chip.role == Role::OpAmp).find(|(chip, _)| {
        chip.part.amplifiers().iter().any(|amplifier| {
            let inputs = [chip.net_of(amplifier.plus), chip.net_of(amplifier.minus)];
            inputs.contains(&branch.from) && inputs.contains(&branch.to)
        })
    })?;
    Some(format!("bridges the inputs of {chip}"))
}

fn at_feedback(circuit: &Analysis, branch: &Branch) -> Option<String> {
    let (chip, _) = circuit.converters().find(|(chip, converter)| {
        let feedback =
            converter.feedback.filter(|&net| !circuit.is_rail(net) && [branch.from, branch.to].contains(&net));
        feedback.map(|net| branch.other(net)).is_some_and(|far| {
            let is_own = |role| chip.lead(role).is_some_and(|lead| lead.net == far);
            branch.kind == Kind::Capacitor
                && converter.output != Some(far)
                && !circuit.is_ground(far)
                && (far == converter.input || is_own(PinRole::Enable) || is_own(PinRole::Bootstrap))
        })
    })?;
    Some(format!("couples the wrong net into the feedback pin of {chip}"))
}

/// Two pull resistors on one line usually mean that its neighbour has none.
fn second_pull(circuit: &Analysis, branch: &Branch) -> Option<String> {
    let net = [branch.from, branch.to]
        .into_iter()
        .find(|&net| !circuit.is_rail(net) && circuit.is_rail(branch.other(net)))?;
    let is_pull = |pull: &Branch| pull.role == Role::Resistor && pull.ohms().is_some_and(|ohms| ohms.0 >= 1e3);
    let resistors = || circuit.branches_at(net).filter(|other| other.is_resistive());
    let twin = resistors().find(|other| other.id < branch.id && is_pull(other))?;
    let is_logic = circuit.ports(net).any(|(owner, lead)| owner.is_logic_pin(lead)) || circuit.i2c_line(net).is_some();
    (is_logic && is_pull(branch) && resistors().all(|other| other.other(net) == branch.other(net)))
        .then(|| format!("pulls a line that {} already pulls", circuit.owner(twin)))
}

/// Whether a button takes a logic pin to the level at which it rests anyway.
fn changes_nothing(circuit: &Analysis, button: &Branch, net: NetId) -> bool {
    let (rail, ties) = (button.other(net), circuit.ties(net));
    !ties.pulls.is_empty()
        && ties.pulls.iter().all(|pull| pull.rail == rail)
        && !ties.outside
        && !ties.meets(|other| other.id != button.id && other.conducts())
        && circuit.ports_of(&ties).exactly_one().is_ok_and(|(owner, lead)| owner.is_logic_pin(lead))
}
