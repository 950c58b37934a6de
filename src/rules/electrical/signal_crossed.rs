use crate::circuit::quantity::{Farads, Ohms};
use crate::circuit::{PinKind, PinRole, Role};
use crate::rules::analysis::{Analysis, Branch, Kind, NetId};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "signal-crossed",
    reason: "A pull resistor, button or capacitor that ends on another signal instead of a rail does not do its job, \
        and makes each signal disturb the other.",
    test: "A button, a capacitor of 10 nF or more or a resistor of 3.3 kΩ or more joins a bus, reset, strap or setting pin to \
        an unrelated signal, or such a resistor joins two logic signals that are complete without it, or an LED \
        hangs on a reset, USB or I²C line. Key matrices, series resistors and pull-ups that share a switched supply \
        are let through. It is a warning.",
    fix: "Move that end to the supply or to ground.",
    check,
};

/// What a net is set aside for.
#[derive(Clone, Copy, PartialEq)]
enum Duty {
    I2c,
    Usb,
    Cc,
    FieldBus,
    Reset,
    Strap,
}

fn duty(circuit: &Analysis, net: NetId) -> Option<Duty> {
    let by_pin = circuit.ports(net).find_map(|(owner, lead)| match lead.alias.unwrap_or(lead.role) {
        PinRole::UsbPlus | PinRole::UsbMinus => Some(Duty::Usb),
        PinRole::UsbCc => Some(Duty::Cc),
        PinRole::Reset | PinRole::Enable if owner.role == Role::Microcontroller => Some(Duty::Reset),
        _ if owner.bus_pair().is_some_and(|pair| pair.contains(&net)) => Some(Duty::FieldBus),
        _ if owner.sheet.says(|family| family.straps.keys().any(|name| lead.is(&[name]))) => Some(Duty::Strap),
        _ => None,
    });
    circuit.i2c_line(net).map(|_| Duty::I2c).or(by_pin)
}

fn check(circuit: &Analysis, report: &mut Report) {
    let signals = |branch: &&Branch| {
        branch.from != branch.to
            && [branch.from, branch.to].iter().all(|&net| !circuit.is_rail(net) && !circuit.is_open(net))
    };
    for branch in circuit.branches.iter().filter(signals) {
        if crosses(circuit, branch, branch.from) || crosses(circuit, branch, branch.to) {
            let (part, from, to) = (circuit.owner(branch), circuit.name(branch.from), circuit.name(branch.to));
            report.warning(
                [part],
                [branch.from, branch.to],
                format!("{part} joins the unrelated signals {from} and {to}"),
            );
        }
    }
}

fn crosses(circuit: &Analysis, branch: &Branch, near: NetId) -> bool {
    let (part, far) = (circuit.owner(branch), branch.other(near));
    let (own, other) = (duty(circuit, near), duty(circuit, far));
    let is_logic = |net| circuit.ports(net).any(|(owner, lead)| owner.is_logic_pin(lead));
    let buttons = |net| circuit.branches_at(net).filter(|next| next.kind == Kind::Contact).count();
    let same_chip = circuit.ports(near).any(|(chip, _)| {
        chip.role.is_ic() && circuit.ports(far).any(|(owner, lead)| owner.id == chip.id && owner.is_logic_pin(lead))
    });
    let is_bus = own.is_some_and(|duty| !matches!(duty, Duty::Reset | Duty::Strap));
    match branch.kind {
        Kind::Contact if part.says(&["push", "tact"]) => {
            let is_matrix = buttons(near) > 1 && buttons(far) > 1;
            let is_pulled =
                circuit.branches_at(near).any(|next| next.is_resistive() && circuit.is_rail(next.other(near)));
            !is_matrix && (is_bus || (own.is_some() || is_pulled && is_logic(near)) && is_logic(far))
        }
        Kind::Capacitor if part.part.capacitance().is_some_and(|value| value >= Farads(10e-9)) => {
            own == Some(Duty::Reset) && same_chip || is_bus && own != other && (is_logic(far) || other.is_some())
        }
        Kind::Diode if branch.role == Role::Led => matches!(own, Some(Duty::Reset | Duty::Cc | Duty::Usb)),
        Kind::Resistor(Some(ohms)) if own == Some(Duty::FieldBus) => ohms.0 > 0.5 && other != own && is_logic(far),
        Kind::Resistor(Some(ohms)) if ohms >= Ohms(3.3e3) => {
            let feeds = circuit.branches_at(far).filter(|next| circuit.i2c_line(next.other(far)).is_some()).count();
            let oscillates =
                [near, far].iter().any(|&net| circuit.branches_at(net).any(|next| next.kind == Kind::Crystal));
            // A series resistor is the only way to the pin behind it.
            let is_complete = |net: NetId| circuit.nets[net].ports.len() + buttons(net) > 1;
            let is_signal = is_logic(far) || other.is_some();
            match own {
                Some(Duty::I2c) => feeds < 2 && (is_signal || other.is_none() && is_complete(far)),
                Some(Duty::Usb | Duty::Cc) => {
                    other != own
                        && (other.is_some()
                            || own == Some(Duty::Usb) && circuit.ports(far).any(|(owner, _)| owner.role.is_ic()))
                }
                Some(_) => !oscillates && (same_chip || is_signal && is_complete(far) || other.is_some()),
                None if is_setting(circuit, near, far) => true,
                None => {
                    !oscillates
                        && other.is_none()
                        && [near, far].iter().all(|&net| is_logic(net) && is_complete(net) && !is_timing(circuit, net))
                }
            }
        }
        _ => false,
    }
}

/// Whether a gate's input has a capacitor on it, as in a delay or an oscillator.
fn is_timing(circuit: &Analysis, net: NetId) -> bool {
    circuit.has_capacitor(net)
        && circuit.ports(net).any(|(owner, lead)| owner.role == Role::Logic && lead.kind == PinKind::Input)
}

/// Whether a pin that one resistor sets is on `near`, and a signal of the same chip on `far`.
fn is_setting(circuit: &Analysis, near: NetId, far: NetId) -> bool {
    circuit.nets[near].pins == 2
        && circuit.ports(near).any(|(chip, lead)| {
            let sets = match chip.role {
                Role::Ic => lead.mentions(&["ILIM", "ISET", "PROG", "ADDR"]),
                Role::Microcontroller => lead.mentions(&["BOOT"]),
                _ => false,
            };
            sets && circuit
                .ports(far)
                .any(|(owner, lead)| owner.id == chip.id && (lead.kind == PinKind::Input || owner.is_logic_pin(lead)))
        })
}
