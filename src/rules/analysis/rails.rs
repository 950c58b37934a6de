//! Which nets are rails, what feeds them and at what voltage.

use std::collections::VecDeque;

use itertools::Itertools;

use super::graph::{Branch, Component, Kind, Lead, NetId};
use super::{Analysis, Basis, Voltage};
use crate::circuit::facts::FactKind;
use crate::circuit::quantity::Volts;
use crate::circuit::{PinKind, PinRole, Role, names};

/// The pin names under which a chip takes its main supply.
const MAIN_SUPPLIES: &[&str] =
    &["VDD", "VCC", "V+", "VS", "+VS", "VS+", "VCC+", "AVCC", "AVDD", "VDDA", "DVCC", "IOVDD", "3V3", "3.3V", "VDD3P3"];

#[derive(Debug, Clone, Default)]
pub(crate) struct Power {
    pub ground: bool,
    pub rail: bool,
    /// Power can get here from a connector, battery or regulator.
    pub fed: bool,
    pub voltage: Option<Voltage>,
}

impl Component<'_> {
    pub fn is_main_supply(&self, lead: &Lead) -> bool {
        let converts = self.role.is_regulator() || matches!(self.role, Role::Reference | Role::Charger);
        let input = lead.is(&["VIN", "IN", "VI", "PVIN", "+VIN"]);
        let has_input = || self.named(&["VIN", "IN", "VI", "PVIN", "+VIN"]).is_some();
        lead.role == PinRole::Supply && if converts && has_input() { input } else { lead.is(MAIN_SUPPLIES) }
    }

    /// A connector whose label says that power only leaves by it.
    pub fn is_outlet(&self) -> bool {
        self.role == Role::Connector
            && self.is_labelled(&["OUT", "OUTPUT", "VOUT", "LOAD"])
            && !self.is_inlet()
            && self.leads.len() <= 2
    }

    pub fn is_inlet(&self) -> bool {
        self.role == Role::Connector
            && (self.is_labelled(&["IN", "INPUT", "VIN", "SUPPLY", "DCIN"]) || self.says(&["barrel"]))
    }

    fn gives_power(&self, lead: &Lead) -> bool {
        match (self.role.is_ic(), lead.kind) {
            (false, _) => !self.is_outlet(),
            (true, PinKind::PowerIn | PinKind::Input) => {
                self.is_module() && lead.kind == PinKind::PowerIn || lead.role == PinRole::SwitchNode
            }
            (true, _) => !matches!(
                lead.role,
                PinRole::Supply | PinRole::Ground | PinRole::Enable | PinRole::Feedback | PinRole::Reset
            ),
        }
    }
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
        let unknown = || {
            !names::is_negative(name)
                && (names::is_supply(name)
                    || self.ports(net).any(|(chip, lead)| chip.is_main_supply(lead) && !chip.says(&["negative"])))
        };
        self.is_rail(net) && self.volts(net).map_or_else(unknown, |voltage| voltage.nominal.0 > 0.0)
    }

    pub(crate) fn is_negative(&self, net: NetId) -> bool {
        self.is_rail(net)
            && self
                .volts(net)
                .map_or_else(|| names::is_negative(self.nets[net].name) || names::is_ground(self.nets[net].name), |voltage| voltage.nominal.0 < 0.0)
    }

    pub(crate) fn is_single_supply(&self) -> bool {
        *self.single_supply.get_or_init(|| !(0..self.nets.len()).any(|net| self.is_negative(net) && !self.is_ground(net)))
    }

    /// A net with its voltage, for a message: `VIN (12 V)`.
    pub(crate) fn describe(&self, net: NetId) -> String {
        match self
            .volts(net)
            .filter(|voltage| !self.is_ground(net) && names::voltage(self.name(net)) != Some(voltage.nominal))
        {
            Some(voltage) => format!("{} ({})", self.name(net), voltage.nominal),
            None => self.name(net).to_owned(),
        }
    }

    pub(super) fn find_grounds(&mut self) {
        self.power =
            self.nets.iter().map(|net| Power { ground: names::is_ground(net.name), ..Power::default() }).collect();
        // Beside a GND that no wire joins it to, a VSS with a capacitor across is a negative rail.
        for net in (0..self.nets.len()).filter(|&net| self.is_called(net, &["VSS"])).collect_vec() {
            let to_ground = self.branches_at(net).filter(|branch| branch.other(net) != net && self.is_ground(branch.other(net)));
            let kinds = to_ground.map(|branch| (branch.is_wire(), matches!(branch.kind, Kind::Capacitor | Kind::Cell))).collect_vec();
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
            PinRole::PowerOutput => !owner.says(&["driver"]),
            _ => owner.role == Role::Connector && lead.is(&["VBUS"]),
        };
        let has_cell = self.branches_at(net).any(|branch| branch.kind == Kind::Cell);
        let labelled =
            || self.ports(net).any(|(owner, _)| !owner.is_outlet() && self.label_voltage(owner, net).is_some());
        // `VIN` may be an amplifier's input, `DIN_5V` on a header is a signal, and `2V5` on a divider is only a claim.
        let named = || {
            let (words, declared) = (names::words_of(name), self.circuit.declared_rails.contains(name));
            let has_stem = words.iter().any(|word| names::is_supply(word) && names::voltage(word).is_none());
            let plain = words.len() == 1 || has_stem || declared || self.has_capacitor(net);
            let is_passive = |branch: &Branch| matches!(branch.kind, Kind::Resistor(_)) || branch.kind == Kind::Capacitor && !self.is_ground(branch.other(net));
            if !declared && names::voltage(name).is_none() && self.is_called(net, &["VIN"]) && self.branches_at(net).all(is_passive) {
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
            || !is_switch_node
                && !is_tap
                && !self.is_open(net)
                && (has_cell || self.ports(net).any(powers) || named() || labelled())
    }

    fn is_other_supply(&self, other: NetId, net: NetId) -> bool {
        let size = |net: NetId| names::voltage(self.nets[net].name).map(Volts::abs);
        names::is_supply(self.nets[other].name) && size(other).zip(size(net)).is_none_or(|(other, own)| other > own)
    }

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
                    && (branch.role != Role::Resistor || self.nets[other].ports.is_empty() || from_inlet)
                    || in_series && from_inlet && only_feeds())
        };
        for net in self.reach_from(rails, spreads) {
            self.power[net].rail = true;
        }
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

    /// How far one rail is above another, at most.
    pub(crate) fn rail_difference(&self, high: NetId, low: NetId) -> Option<Volts> {
        (self.is_rail(high) && self.is_rail(low)).then_some(self.volts(high)?.max - self.volts(low)?.min)
    }

    fn is_source(&self, net: NetId) -> bool {
        let converted = self.converters.iter().any(|converter| converter.output == Some(net));
        let stored = self.branches_at(net).any(|branch| branch.kind == Kind::Cell);
        !self.is_ground(net)
            && (converted
                || stored
                || self.nets[net].has_option
                || self.ports(net).any(|(owner, lead)| owner.gives_power(lead)))
    }

    /// Whether a branch from `from` to `to` leads from a regulator's output back to its input.
    fn bypasses_regulator(&self, from: NetId, to: NetId) -> bool {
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

    /// The voltage that the label of a two-pole connector, such as `12V IN`, gives to `net`.
    pub(crate) fn label_voltage(&self, connector: &Component, net: NetId) -> Option<Voltage> {
        if connector.role != Role::Connector || connector.leads.len() > 3 || self.is_ground(net) {
            return None;
        }
        let mut live = connector.leads.iter().map(|lead| lead.net).filter(|&net| !self.is_open(net)).unique();
        let (first, second) = live.next_tuple().filter(|_| live.next().is_none())?;
        if !self.is_ground(first) && !self.is_ground(second) {
            return None;
        }
        let how = format!("{connector} is labelled \"{}\"", connector.part.value);
        if let Some(cell) = self.cell_voltage(connector) {
            return Some(Voltage { how, ..cell });
        }
        let label = connector.part.value.to_uppercase().replace(['_', '/'], " ");
        let is_power = connector.is_inlet()
            || connector.is_outlet()
            || connector.is_labelled(&["PWR", "POWER", "DC", "VDC", "BATTERY", "BAT"]);
        let range = |word: &str| match word.split_once('-').filter(|(low, _)| !low.is_empty()) {
            Some((low, high)) => Volts::parse(low).filter(|low| low.0 > 0.0).zip(names::voltage(high)),
            None => names::voltage(word).map(|volts| (volts, volts)),
        };
        let (min, max) = label.split(' ').filter_map(range).exactly_one().ok()?;
        let is_supply = (is_power || !label.contains(' ')) && !connector.is_labelled(&["AC", "SIGNAL", "LOGIC", "MAX", "TO"]);
        is_supply.then_some(Voltage { nominal: max, min, max, basis: Basis::Name, how })
    }

    fn cell_voltage(&self, cell: &Component) -> Option<Voltage> {
        let [min, nominal, max] =
            [FactKind::SupplyMin, FactKind::OutputVoltage, FactKind::SupplyMax].map(|kind| cell.get(kind).map(Volts));
        let nominal = nominal?;
        let how = format!("{cell} is a {nominal} battery");
        Some(Voltage { nominal, min: min.unwrap_or(nominal), max: max.unwrap_or(nominal), basis: Basis::Source, how })
    }

    /// What the plan or the net's name promises.
    pub(crate) fn promised(&self, net: NetId) -> Option<Voltage> {
        let name = self.nets[net].name;
        let planned = self.hints.iter().find(|hint| hint.net == name && hint.volts.0.is_finite());
        let planned = planned
            .map(|hint| Voltage::steady(hint.volts, Basis::Plan, format!("the plan puts {name} at {}", hint.volts)));
        planned.or_else(|| {
            names::voltage(name)
                .map(|volts| Voltage::steady(volts, Basis::Name, format!("the name {name} says {volts}")))
        })
    }

    /// What a battery or a USB port puts on a net.
    pub(crate) fn supplied(&self, net: NetId) -> Option<Voltage> {
        let cell = self.branches_at(net).find(|branch| branch.kind == Kind::Cell && self.is_ground(branch.other(net)));
        let cell = cell.and_then(|branch| {
            let voltage = self.cell_voltage(self.owner(branch))?;
            Some(if branch.from == net {
                voltage
            } else {
                Voltage { nominal: -voltage.nominal, min: -voltage.max, max: -voltage.min, ..voltage }
            })
        });
        let negotiates = |port: &Component| {
            let mut lines = port.leads.iter().filter(|lead| lead.role == PinRole::UsbCc);
            lines.any(|lead| {
                self.ties(lead.net).nets.iter().any(|&net| self.ports(net).any(|(owner, _)| owner.id != port.id))
            })
        };
        let usb = || {
            self.ports(net)
                .find(|(owner, lead)| owner.role == Role::Connector && lead.is(&["VBUS"]) && !negotiates(owner))
        };
        cell.or_else(|| {
            usb().map(|(port, _)| Voltage::steady(Volts(5.0), Basis::Source, format!("{port} is a 5 V USB port")))
        })
    }

    fn find_voltages(&mut self) {
        for power in self.power.iter_mut().filter(|power| power.ground) {
            power.voltage = Some(Voltage::steady(Volts(0.0), Basis::Ground, "ground".into()));
        }
        let regulated = self.converters().filter_map(|(_, converter)| {
            let (volts, how) = converter.set_point.clone()?;
            Some((converter.output?, Voltage::steady(volts, Basis::Regulator, how)))
        });
        self.settle(regulated.collect(), false);
        let sources: [fn(&Self, NetId) -> Option<Voltage>; 4] = [ |this, net| {
                this.supplied(net).filter(|voltage| {
                    this.promised(net).is_none_or(|promise| (promise.nominal / voltage.nominal - 1.0).abs() < 0.2)
                })
            },
            Self::promised,
            |this, net| this.ports(net).find_map(|(owner, _)| this.label_voltage(owner, net)),
            Self::chip_output,
        ];
        for source in sources {
            let unknown = (0..self.nets.len()).filter(|&net| self.is_rail(net) && self.volts(net).is_none());
            self.settle(unknown.filter_map(|net| Some((net, source(self, net)?))).collect(), false);
        }
        let known = (0..self.nets.len())
            .filter(|&net| !self.is_ground(net))
            .filter_map(|net| Some((net, self.volts(net)?.clone())));
        self.settle(known.collect(), true);
    }

    /// A charger's cell, or a module's pin that is named after its voltage.
    fn chip_output(&self, net: NetId) -> Option<Voltage> {
        self.ports(net).filter(|(_, lead)| lead.role == PinRole::PowerOutput).find_map(|(chip, lead)| {
            let how = format!("{lead} of {chip} supplies it");
            if chip.role == Role::Charger
                && lead.is(&["BAT", "VBAT"])
                && chip.says(&["single cell", "single-cell"])
                && !chip.says(&["lifepo"])
            {
                return Some(Voltage {
                    nominal: Volts(3.7),
                    min: Volts(3.0),
                    max: Volts(4.2),
                    basis: Basis::Source,
                    how,
                });
            }
            let named = names::voltage(&lead.name)
                .or((lead.name == "VREG_VOUT" && chip.says(&["rp2040"])).then_some(Volts(1.1)));
            named.map(|volts| Voltage::steady(volts, Basis::Regulator, how))
        })
    }

    /// Gives each net its voltage and hands that on to the rails behind it that have none.
    fn settle(&mut self, seeds: Vec<(NetId, Voltage)>, through_switches: bool) {
        for (net, voltage) in &seeds {
            self.power[*net].voltage.get_or_insert_with(|| voltage.clone());
        }
        // The highest source wins a diode OR.
        let mut queue: VecDeque<_> =
            seeds.iter().sorted_by(|a, b| b.1.max.0.total_cmp(&a.1.max.0)).map(|(net, _)| *net).collect();
        while let Some(net) = queue.pop_front() {
            let Some(voltage) = self.volts(net).filter(|_| !self.is_ground(net)) else { continue };
            let onward = self
                .branches_at(net)
                .filter(|branch| self.is_rail(branch.other(net)) && self.volts(branch.other(net)).is_none());
            let onward = onward.filter_map(|branch| {
                let drop = if self.joins(branch) {
                    Volts(0.0)
                } else {
                    self.switch_drop(branch, net).filter(|_| through_switches && !self.has_unknown_feed(branch.other(net)))?
                };
                let Voltage { nominal, min, max, basis, how } = voltage;
                let how = format!("{how}, through {}", self.owner(branch));
                Some((
                    branch.other(net),
                    Voltage { nominal: *nominal - drop, min: *min - drop, max: *max - drop, basis: *basis, how },
                ))
            });
            let switched = self.ports(net).filter(|_| through_switches).filter_map(|(chip, lead)| {
                let output = self.load_switch_output(chip, lead).filter(|&output| self.volts(output).is_none())?;
                Some((output, Voltage { how: format!("{}, through {chip}", voltage.how), ..voltage.clone() }))
            });
            for (other, voltage) in onward.chain(switched).collect_vec() {
                self.power[other].voltage.get_or_insert(voltage);
                queue.push_back(other);
            }
        }
    }

    /// Whether a source of unknown voltage may lift a rail above what its known ones give.
    fn has_unknown_feed(&self, net: NetId) -> bool {
        let feeds = |branch: &Branch| {
            let other = branch.other(net);
            
            let conducts = branch.kind == Kind::Diode && branch.to == net && !branch.is_led() && !branch.is_zener();
            conducts && self.volts(other).is_none() && (self.is_rail(other) || self.is_source(other))
        };
        self.is_inlet(net) || self.branches_at(net).any(feeds)
    }

    /// Where a load switch passes what it takes on `lead`.
    pub(super) fn load_switch_output(&self, chip: &Component, lead: &Lead) -> Option<NetId> {
        let switches = chip.role == Role::Ic
            && lead.is(&["IN", "VIN"])
            && chip.says(&["load switch", "distribution switch", "power switch", "ideal diode"]);
        switches.then(|| chip.named(&["OUT", "VOUT"]))?.map(|output| output.net)
    }

    /// The voltage lost from the rail `net` to the rail beyond a diode, closed switch or filter resistor.
    pub(super) fn switch_drop(&self, branch: &Branch, net: NetId) -> Option<Volts> {
        let (other, sign) = (branch.other(net), self.volts(net)?.nominal.0.signum());
        let returns = self.ports(other).any(|(_, lead)| lead.role == PinRole::Ground)
            || names::is_negative(self.nets[other].name) != (sign < 0.0) && names::is_supply(self.nets[other].name);
        let shunted = self.branches_at(other).any(|next| next.is_zener() && next.role != Role::Tvs);
        let pumped = self.branches_at(other).any(|next| {
            next.kind == Kind::Inductor && !self.joins(next)
                || next.kind == Kind::Capacitor && !self.is_rail(next.other(other))
        });
        let drop = match (branch.kind, branch.role) {
            _ if returns || pumped || self.bypasses_regulator(net, other) || self.converters.iter().any(|converter| converter.output == Some(other)) => {
                return None;
            }
            (Kind::Diode, Role::Schottky) if (branch.from == net) == (sign > 0.0) => 0.3,
            (Kind::Diode, Role::Diode) if (branch.from == net) == (sign > 0.0) => 0.7,
            (Kind::Contact, _) | (Kind::Channel(_), Role::Pmos) => 0.0,
            (Kind::Resistor(Some(ohms)), _) if ohms.0 <= 47.0 && !shunted => 0.0,
            _ => return None,
        };
        Some(Volts(drop * sign))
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
