use crate::circuit::{PinRole, Role, Severity};
use crate::rules::analysis::{Analysis, Kind};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "part-misplaced",
    reason: "Some connections are legal but serve no purpose, and nearly always mean that a pin went to the wrong \
        net.",
    test: "A capacitor lies between two positive supplies, a reservoir on a gate, a resistor straight across a \
        rail, or a Zener diode is starved: warnings. A transistor's channel lies straight across a rail, or \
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
                        !circuit.is_rail(net)
                            && circuit.nets[net]
                                .controls
                                .iter()
                                .any(|&fet| matches!(circuit.branches[fet].role, Role::Nmos | Role::Pmos))
                    }) =>
            {
                report.warning(
                    [part],
                    nets,
                    format!("{part} is a reservoir on a MOSFET's gate, which makes it switch slowly"),
                );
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
