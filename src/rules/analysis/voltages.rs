//! The voltage of each rail, and where it comes from.

use std::collections::VecDeque;

use itertools::Itertools;

use super::component::{Component, Lead};
use super::graph::{Branch, Kind, NetId};
use super::{Analysis, Basis, RailHint, Voltage};
use crate::circuit::facts::FactKind;
use crate::circuit::quantity::Volts;
use crate::circuit::{PinRole, Role, names};

impl<'a> Analysis<'a> {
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
        let is_supply =
            (is_power || !label.contains(' ')) && !connector.is_labelled(&["AC", "SIGNAL", "LOGIC", "MAX", "TO"]);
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

    /// The plan's word on a net that is a supply from outside.
    pub(crate) fn declared(&self, net: NetId) -> Option<&RailHint> {
        self.hints.iter().find(|hint| hint.supply.is_some() && hint.net == self.nets[net].name)
    }

    /// What a battery, a USB port or a declared supply puts on a net. A cell keeps its range from empty to full.
    fn entering(&self, net: NetId) -> Option<Voltage> {
        let promise = self.promised(net);
        let source = self.supplied(net).filter(|source| {
            promise.as_ref().is_none_or(|promise| (promise.nominal / source.nominal - 1.0).abs() < 0.2)
        });
        let Some(volts) = self.declared(net).map(|hint| hint.volts) else { return source };
        match source {
            Some(source) if source.nominal == volts => Some(source),
            Some(cell) if cell.min < cell.max => {
                Some(Voltage { nominal: volts, min: cell.min.min(volts), max: cell.max.max(volts), ..cell })
            }
            Some(port) => promise.map(|promise| Voltage { basis: port.basis, ..promise }),
            None => promise,
        }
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

    pub(super) fn find_voltages(&mut self) {
        for power in self.power.iter_mut().filter(|power| power.ground) {
            power.voltage = Some(Voltage::steady(Volts(0.0), Basis::Ground, "ground".into()));
        }
        let regulated = self.converters().filter_map(|(_, converter)| {
            let (volts, how) = converter.set_point.clone()?;
            Some((converter.output?, Voltage::steady(volts, Basis::Regulator, how)))
        });
        self.settle(regulated.collect(), |_, _| false);
        self.settle_by(Self::entering);
        // A rail behind a declared supply follows that supply over its range, whatever the rail's name says.
        if self.hints.iter().any(|hint| hint.supply.is_some()) {
            self.pass_on(|this, net| {
                this.labelled(net, Component::is_outlet).is_none() && this.chip_output(net).is_none()
            });
        }
        self.settle_by(Self::promised);
        self.settle_by(|this, net| this.labelled(net, |_| false));
        self.settle_by(Self::chip_output);
        self.pass_on(|_, _| true);
    }

    /// The voltage on the label of one of a net's connectors, other than those `skipped`.
    pub(super) fn labelled(&self, net: NetId, skipped: fn(&Component<'a>) -> bool) -> Option<Voltage> {
        self.ports(net).filter(|(owner, _)| !skipped(owner)).find_map(|(owner, _)| self.label_voltage(owner, net))
    }

    fn settle_by(&mut self, source: fn(&Self, NetId) -> Option<Voltage>) {
        let unknown = (0..self.nets.len()).filter(|&net| self.is_rail(net) && self.volts(net).is_none());
        self.settle(unknown.filter_map(|net| Some((net, source(self, net)?))).collect(), |_, _| false);
    }

    /// Hands every known voltage on through diodes and switches, to the rails that `follow`.
    fn pass_on(&mut self, follow: fn(&Self, NetId) -> bool) {
        let known = (0..self.nets.len())
            .filter(|&net| !self.is_ground(net))
            .filter_map(|net| Some((net, self.volts(net)?.clone())));
        self.settle(known.collect(), follow);
    }

    /// A charger's cell, or a module's pin that is named after its voltage.
    fn chip_output(&self, net: NetId) -> Option<Voltage> {
        self.ports(net)
            .filter(|(chip, lead)| lead.role == PinRole::PowerOutput || chip.is_module() && lead.is(&["VBUS"]))
            .find_map(|(chip, lead)| {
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
                    .or((chip.is_module() && lead.name == "VBUS").then_some(Volts(5.0)))
                    .or((lead.name == "VREG_VOUT" && chip.says(&["rp2040"])).then_some(Volts(1.1)));
                named.map(|volts| Voltage::steady(volts, Basis::Regulator, how))
            })
    }

    /// Gives each net its voltage and hands that on to the rails behind it that have none: over wires always, and
    /// through diodes and switches to those that `follow`.
    fn settle(&mut self, seeds: Vec<(NetId, Voltage)>, follow: fn(&Self, NetId) -> bool) {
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
                    self.switch_drop(branch, net)
                        .filter(|_| follow(self, branch.other(net)) && !self.has_unknown_feed(branch.other(net)))?
                };
                let Voltage { nominal, min, max, basis, how } = voltage;
                let how = format!("{how}, through {}", self.owner(branch));
                Some((
                    branch.other(net),
                    Voltage { nominal: *nominal - drop, min: *min - drop, max: *max - drop, basis: *basis, how },
                ))
            });
            let switched = self.ports(net).filter_map(|(chip, lead)| {
                let output = self
                    .load_switch_output(chip, lead)
                    .filter(|&output| self.volts(output).is_none() && follow(self, output))?;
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
    pub(crate) fn load_switch_output(&self, chip: &Component, lead: &Lead) -> Option<NetId> {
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
            _ if returns
                || pumped
                || self.bypasses_regulator(net, other)
                || self.converters.iter().any(|converter| converter.output == Some(other)) =>
            {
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

    /// How far one rail is above another, at most.
    pub(crate) fn rail_difference(&self, high: NetId, low: NetId) -> Option<Volts> {
        (self.is_rail(high) && self.is_rail(low)).then_some(self.volts(high)?.max - self.volts(low)?.min)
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
}
