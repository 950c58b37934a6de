//! How power gets from its sources to the rails.

use super::Analysis;
use super::component::{Component, Lead};
use super::graph::{Branch, Kind, NetId};
use crate::circuit::{PinRole, Role};

impl Analysis<'_> {
    /// Whether a branch joins its ends at DC. A switcher's inductor does not.
    pub(crate) fn joins(&self, branch: &Branch) -> bool {
        let chopped = |net: NetId| {
            let switched = self.branches_at(net).any(|other| other.is_channel() || other.kind == Kind::Diode);
            let on_switch = self.ports(net).any(|(owner, lead)| {
                owner.role.is_ic() && (lead.role == PinRole::SwitchNode || lead.mentions(&["LX", "SW", "DCC"]))
            });
            on_switch
                || !self.is_rail(net) && (switched || self.ports(net).any(|(owner, _)| owner.role != Role::Connector))
        };
        branch.is_wire() && (branch.kind != Kind::Inductor || !chopped(branch.from) && !chopped(branch.to))
    }

    /// The nets reached from `starts` over the branches that `passes` lets through from a net. Grounds are never entered.
    pub(crate) fn reach_from(&self, starts: Vec<NetId>, passes: impl Fn(&Branch, NetId) -> bool) -> Vec<NetId> {
        let mut seen: rustc_hash::FxHashSet<_> = starts.iter().copied().collect();
        let mut found = starts;
        let mut next = 0;
        while let Some(&net) = found.get(next) {
            next += 1;
            for branch in self.branches_at(net) {
                let other = branch.other(net);
                if !self.is_ground(other) && !seen.contains(&other) && passes(branch, net) {
                    seen.insert(other);
                    found.push(other);
                }
            }
        }
        found
    }

    /// The nets that fuses, beads and shunts join to this one, itself first.
    pub(crate) fn wired(&self, net: NetId) -> Vec<NetId> {
        self.reach_from(vec![net], |branch, from| !self.is_ground(from) && self.joins(branch))
    }

    /// Whether power enters the board here, by a battery, a USB port or a connector that is labelled as an input.
    pub(crate) fn is_inlet(&self, net: NetId) -> bool {
        let is_port = |(owner, lead): (&Component, &Lead)| {
            owner.is_inlet() && owner.leads.len() <= 3 && self.is_rail(net)
                || owner.role == Role::Connector && lead.is(&["VBUS"])
        };
        !self.is_ground(net)
            && (self.ports(net).any(is_port) || self.branches_at(net).any(|branch| branch.kind == Kind::Cell))
    }

    /// Whether a net is known to have a source of its own: an inlet or a regulator.
    pub(crate) fn is_firm(&self, net: NetId) -> bool {
        let regulated = |net| self.converters.iter().any(|converter| converter.output == Some(net));
        self.is_rail(net)
            && !self.is_ground(net)
            && self.wired(net).into_iter().any(|net| self.is_inlet(net) || regulated(net))
    }

    pub(super) fn is_source(&self, net: NetId) -> bool {
        let converted = self.converters.iter().any(|converter| converter.output == Some(net));
        let stored = self.branches_at(net).any(|branch| branch.kind == Kind::Cell);
        !self.is_ground(net)
            && (converted
                || stored
                || self.nets[net].has_option
                || self.ports(net).any(|(owner, lead)| owner.gives_power(lead)))
    }

    /// Whether a branch from `from` to `to` leads from a regulator's output back to its input.
    pub(super) fn bypasses_regulator(&self, from: NetId, to: NetId) -> bool {
        self.converters.iter().any(|converter| converter.output == Some(from) && converter.input == to)
    }

    /// Whether a supply's current can go on from `net` through `branch`.
    pub(crate) fn passes_power(&self, branch: &Branch, net: NetId) -> bool {
        let other = branch.other(net);
        match branch.kind {
            Kind::Resistor(ohms) => {
                let shunted = self.branches_at(other).any(Branch::is_zener)
                    || self.ports(other).any(|(owner, _)| owner.role == Role::Reference);
                ohms.is_none_or(|ohms| ohms.0 <= 470.0)
                    || self.is_rail(net)
                        && (shunted || !self.is_ground(other) && ohms.is_some_and(|ohms| ohms.0 <= 2200.0))
            }
            Kind::Diode if branch.is_led() || self.bypasses_regulator(net, other) => false,
            Kind::Diode => {
                let below = self.is_negative(other)
                    || self
                        .ports(other)
                        .any(|(owner, lead)| lead.role == PinRole::NegativeSupply || owner.says(&["negative"]));
                (branch.from == net) != below || branch.is_zener()
            }
            // A charge pump or a capacitive dropper feeds through a capacitor into a diode.
            Kind::Capacitor => !self.is_rail(other) && self.branches_at(other).any(|next| next.kind == Kind::Diode),
            Kind::Clamp | Kind::Crystal => false,
            Kind::Link | Kind::Inductor | Kind::Contact | Kind::Coil | Kind::Channel(_) | Kind::Cell => true,
        }
    }
}
