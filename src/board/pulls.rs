//! How hard each net draws its parts together.

use itertools::Itertools;

use super::nets::Duty;
use super::place::problem::{Net, Pull};
use super::ties::{PadId, Wiring};
use crate::circuit::quantity::{Farads, Ohms};
use crate::circuit::{Part, Pin, PinRole, Role};

const SHUNT: Ohms = Ohms(0.5);
const RESERVOIR: Farads = Farads(4.7e-6);
/// From this current on, a rail should pass its reservoirs on its way.
const HEAVY_AMPS: f32 = 0.45;

impl Wiring<'_> {
    /// The net as the search sees it. `index` gives the pads that it has. A ground is poured, so it does not pull.
    ///
    /// The pads that a rail's load flows through form its trunk. That pulls much harder than the taps do, so that power
    /// runs straight from its inlet through its parts to its outlet.
    pub fn pull(&self, name: &str, index: impl Fn(&PadId) -> Option<usize>) -> Option<Net> {
        let (members, duty) = (&self.members[name], self.duty(name));
        let amps = self.nets.get(name).map_or(0.0, |net| net.amps as f32);
        let light = match duty {
            Duty::Ground => return None,
            Duty::Rail => Pull { weight: 0.4, crosses: members.len() <= 4 },
            Duty::Switched | Duty::Usb => Pull { weight: 2.0, crosses: true },
            Duty::Signal if members.iter().any(|&pad| self.is_sensitive(pad)) => Pull { weight: 2.5, crosses: true },
            Duty::Signal => Pull { weight: 1.0, crosses: true },
        };
        let is_powered = duty != Duty::Signal && duty != Duty::Usb || amps > 0.0;
        let is_trunk = |pad: &&PadId| is_powered && self.carries_load(**pad, amps >= HEAVY_AMPS);
        let (trunk, taps): (Vec<_>, Vec<_>) = members.iter().partition(is_trunk);
        let trunk = trunk.into_iter().filter_map(&index).collect_vec();
        let heavy = Pull { weight: light.weight.max(1.0) + amps.min(2.5), crosses: true };
        let net = Net {
            trunk: (trunk.len(), heavy),
            pads: trunk.into_iter().chain(taps.into_iter().filter_map(&index)).collect(),
            pull: light,
        };
        (net.pads.len() > 1).then_some(net)
    }

    fn is_sensitive(&self, pad: PadId) -> bool {
        let is_feedback = || self.pin(pad).is_some_and(|pin| pin.role() == PinRole::Feedback);
        self.role(pad) == Role::Antenna
            || self.role(pad).is_regulator() && is_feedback()
            || self.pieces[pad.0].land.id.starts_with("Connector_Coaxial")
    }

    /// Whether the diode lies across a load that a transistor switches.
    fn is_flyback(&self, diode: PadId) -> bool {
        let far = self.other_end(diode).filter(|&far| self.duty(self.net(far)) == Duty::Signal);
        far.is_some_and(|far| !self.peers(far, Role::is_transistor).is_empty())
    }

    fn carries_load(&self, pad: PadId, is_heavy: bool) -> bool {
        let piece = &self.pieces[pad.0];
        let Some((part, pin)) = piece.part.zip(self.pin(pad)) else { return false };
        match piece.role {
            _ if piece.takes_cable() => is_heavy || part.pins.len() <= 3 || part.symbol.contains("USB"),
            Role::Fuse | Role::Inductor | Role::Ferrite | Role::Bridge | Role::Battery | Role::Motor => true,
            Role::Diode | Role::Schottky => !self.is_flyback(pad),
            Role::Relay => self.duty(self.net(pad)) == Duty::Signal,
            Role::Resistor => part.resistance().is_some_and(|value| value < SHUNT),
            role if role.is_capacitor() => is_heavy && part.capacitance().is_some_and(|value| value >= RESERVOIR),
            role if role.is_transistor() => !pin.is_named("G") && !pin.is_named("B"),
            role => (role.is_regulator() || role == Role::Charger || is_driver(part)) && is_power_pin(pin),
        }
    }
}

fn is_driver(part: &Part) -> bool {
    ["Driver_Motor", "Driver_LED", "Power_Management"].contains(&part.library())
}

fn is_power_pin(pin: &Pin) -> bool {
    let name = pin.plain_name();
    matches!(pin.role(), PinRole::Supply | PinRole::PowerOutput | PinRole::SwitchNode)
        || name.contains("OUT")
        || ["IN", "VI", "VIN", "VO", "VM"].contains(&&*name)
}
