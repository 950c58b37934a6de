//! Which nets are rails, and which of them are grounds.

use itertools::Itertools;

use super::component::{Component, Lead};
use super::graph::{Branch, Kind, NetId};
use super::{Analysis, Voltage};
use crate::circuit::quantity::Volts;
use crate::circuit::{PinKind, PinRole, Role, names};

#[derive(Debug, Clone, Default)]
pub(crate) struct Power {
    pub ground: bool,
    pub rail: bool,
    /// Power can get here from a connector, battery or regulator.
    pub fed: bool,
    pub voltage: Option<Voltage>,
}

impl<'a> Analysis<'a> {
    pub(crate) fn is_ground(&self, net: NetId) -> bool {
        self.power[net].ground
    }

    pub(crate) fn is_rail(&self, net: NetId) -> bool {
        self.power[net].rail
    }

    pub(crate) fn volts(&self, net: NetId) -> Option<&Voltage> {
        self.power[net].voltage.as_ref()
    }

    /// Whether a net is a rail above ground, even if its voltage is not known.
    pub(crate) fn is_positive(&self, net: NetId) -> bool {
        let name = self.nets[net].name;
        let is_upper = |(chip, lead): (&Component, &Lead)| {
            let gives =
                lead.role == PinRole::PowerOutput && (lead.is(&["VS+", "V+"]) || chip.role == Role::LinearRegulator);
            (gives || chip.is_main_supply(lead)) && !chip.says(&["negative"])
        };
        let unknown = || !names::is_negative(name) && (names::is_supply(name) || self.ports(net).any(is_upper));
        self.is_rail(net) && self.volts(net).map_or_else(unknown, |voltage| voltage.nominal.0 > 0.0)
    }

    pub(crate) fn is_negative(&self, net: NetId) -> bool {
        self.is_rail(net)
            && self.volts(net).map_or_else(
                || {
                    names::is_negative(self.nets[net].name)
                        || names::is_ground(self.nets[net].name)
                        || self.ports(net).any(|(_, lead)| lead.role == PinRole::PowerOutput && lead.is(&["VS-", "V-"]))
                },
                |voltage| voltage.nominal.0 < 0.0,
            )
    }

    pub(crate) fn is_single_supply(&self) -> bool {
        *self
            .single_supply
            .get_or_init(|| !(0..self.nets.len()).any(|net| self.is_negative(net) && !self.is_ground(net)))
    }

    pub(super) fn find_grounds(&mut self) {
        self.power =
            self.nets.iter().map(|net| Power { ground: names::is_ground(net.name), ..Power::default() }).collect();
        // Beside a GND that no wire joins it to, a VSS with a capacitor across is a negative rail.
        for net in (0..self.nets.len()).filter(|&net| self.is_called(net, &["VSS"])).collect_vec() {
            let to_ground =
                self.branches_at(net).filter(|branch| branch.other(net) != net && self.is_ground(branch.other(net)));
            let kinds = to_ground
                .map(|branch| (branch.is_wire(), matches!(branch.kind, Kind::Capacitor | Kind::Cell)))
                .collect_vec();
            self.power[net].ground &= kinds.iter().any(|kind| kind.0) || !kinds.iter().any(|kind| kind.1);
        }
        if !self.power.iter().any(|power| power.ground) {
            let returns = |&net: &NetId| {
                let cells =
                    self.branches_at(net).filter(|branch| branch.kind == Kind::Cell && branch.to == net).count();
                cells
                    + self
                        .ports(net)
                        .filter(|(_, lead)| matches!(lead.role, PinRole::Ground | PinRole::NegativeSupply))
                        .count()
            };
            let candidates =
                (0..self.nets.len()).filter(|&net| !self.is_open(net) && !names::is_supply(self.nets[net].name));
            if let Some(net) = candidates.filter(|net| returns(net) > 0).max_by_key(returns) {
                self.power[net].ground = true;
            }
        }
    }

    pub(super) fn find_rails(&mut self) {
        for net in 0..self.nets.len() {
            self.power[net].rail = self.looks_like_rail(net);
        }
        for output in self.converters.iter().filter_map(|converter| converter.output) {
            self.power[output].rail = true;
        }
        self.spread_rails();
        let sources = (0..self.nets.len()).filter(|&net| self.is_source(net));
        for net in self.reach_from(sources.collect(), |branch, net| self.passes_power(branch, net)) {
            self.power[net].fed = true;
        }
        self.find_voltages();
    }

    fn looks_like_rail(&self, net: NetId) -> bool {
        let name = self.nets[net].name;
        let is_switch_node = self.converters.iter().any(|converter| converter.switch == Some(net));
        let is_tap =
            self.converters.iter().any(|converter| converter.ground == Some(net) && converter.divider.is_some());
        let powers = |(owner, lead): (&Component, &Lead)| match lead.role {
            PinRole::Supply | PinRole::Ground | PinRole::NegativeSupply => true,
            PinRole::PowerOutput => !owner.says(&["driver_"]),
            _ => owner.role == Role::Connector && lead.is(&["VBUS"]),
        };
        let has_cell = self.branches_at(net).any(|branch| branch.kind == Kind::Cell);
        let labelled = || self.labelled(net, Component::is_outlet).is_some();
        // `VIN` may be an amplifier's input, `DIN_5V` on a header is a signal, and `2V5` on a divider is only a claim.
        let named = || {
            let (words, declared) = (names::words_of(name), self.circuit.declared_rails.contains(name));
            let has_stem = words.iter().any(|word| names::is_supply(word) && names::voltage(word).is_none());
            let plain = words.len() == 1 || has_stem || declared || self.has_capacitor(net);
            let is_passive = |branch: &Branch| {
                matches!(branch.kind, Kind::Resistor(_))
                    || branch.kind == Kind::Capacitor && !self.is_ground(branch.other(net))
            };
            if !declared
                && names::voltage(name).is_none()
                && self.is_called(net, &["VIN"])
                && self.branches_at(net).all(is_passive)
            {
                return false;
            }
            let only_resistors = self.branches_at(net).all(|branch| {
                matches!(branch.kind, Kind::Capacitor)
                    || branch.is_zener()
                    || branch.is_resistive() && !branch.is_wire()
            });
            let has_connector = self.ports(net).any(|(owner, _)| !owner.role.is_ic() && !owner.is_outlet());
            let driven = self.ports(net).any(|(owner, lead)| owner.role.is_ic() && lead.kind != PinKind::Input)
                || self.branches_at(net).any(Branch::is_channel);
            let divided = only_resistors
                && !has_connector
                && self
                    .branches_at(net)
                    .any(|branch| branch.is_resistive() && self.is_other_supply(branch.other(net), net));
            names::is_ground(name) || names::is_supply(name) && !divided && (plain || !driven && has_connector)
        };
        self.is_ground(net)
            || self.declared(net).is_some() && !self.is_open(net)
            || self.ports(net).any(|(owner, lead)| owner.is_module() && lead.role == PinRole::PowerOutput)
            || !is_switch_node
                && !is_tap
                && !self.is_open(net)
                && (has_cell || self.ports(net).any(powers) || named() || labelled())
    }

    fn is_other_supply(&self, other: NetId, net: NetId) -> bool {
        let size = |net: NetId| names::voltage(self.nets[net].name).map(Volts::abs);
        names::is_supply(self.nets[other].name) && size(other).zip(size(net)).is_none_or(|(other, own)| other > own)
    }

    /// A net behind a fuse or bead is a rail too, and so is one that leads from a connector to a rail.
    fn spread_rails(&mut self) {
        let rails = (0..self.nets.len()).filter(|&net| self.is_rail(net) && !self.is_ground(net)).collect_vec();
        let spreads = |branch: &Branch, net: NetId| {
            let other = branch.other(net);
            let from_inlet = self.ports(other).any(|(owner, _)| owner.is_inlet())
                || self.branches_at(other).any(|next| next.role == Role::Fuse);
            let in_series = branch.is_channel()
                || branch.kind == Kind::Contact
                || branch.kind == Kind::Diode && matches!(branch.role, Role::Diode | Role::Schottky);
            let only_feeds = || {
                self.branches_at(other).all(|next| {
                    next.id == branch.id
                        || next.is_wire()
                        || next.is_zener()
                        || matches!(next.kind, Kind::Capacitor | Kind::Clamp)
                })
            };
            let chopped = self.converters.iter().any(|converter| converter.switch == Some(other));
            !chopped
                && (self.joins(branch)
                    && (branch.role != Role::Resistor
                        || self.nets[other].ports.is_empty()
                        || from_inlet
                        || self.ports(other).any(|(owner, _)| owner.is_outlet()))
                    || in_series && from_inlet && only_feeds())
        };
        for net in self.reach_from(rails, spreads) {
            self.power[net].rail = true;
        }
    }

    /// The net that a chip's supplies are measured from.
    pub(crate) fn return_of(&self, chip: &Component) -> Option<NetId> {
        let of = |role| chip.leads.iter().find(|lead| lead.role == role && !self.is_open(lead.net));
        let bipolar = matches!(chip.role, Role::OpAmp | Role::Comparator);
        of(PinRole::NegativeSupply)
            .filter(|_| bipolar)
            .or(of(PinRole::Ground))
            .or(of(PinRole::NegativeSupply))
            .map(|lead| lead.net)
    }

    /// The one rail that a chip's signal pins work from.
    pub(crate) fn io_rail(&self, chip: &Component) -> Option<NetId> {
        let is_supply = |lead: &&Lead| lead.role == PinRole::Supply && !self.is_open(lead.net);
        let supplies = chip
            .leads
            .iter()
            .filter(is_supply)
            .filter(|lead| !lead.mentions(&["BAT", "BUS", "REG", "REF", "CORE", "CAP", "USB"]));
        let (io, rest): (Vec<_>, Vec<_>) = supplies.partition(|lead| lead.mentions(&["IO", "VLOGIC"]));
        if chip.is_module() {
            return chip
                .named(&["3V3"])
                .filter(|_| chip.says(&["pico"]))
                .or(chip.named(&["+5V"]).filter(|_| chip.says(&["nano_v", "uno_r"])))
                .map(|lead| lead.net);
        }
        let nets = if io.is_empty() { rest } else { io }.into_iter().map(|lead| lead.net).collect_vec();
        let alike = |net: &NetId| {
            *net == nets[0] || self.volts(*net).zip(self.volts(nets[0])).is_some_and(|(a, b)| a.nominal == b.nominal)
        };
        nets.first().copied().filter(|_| nets.iter().all(alike))
    }
}
