//! The current that each rail delivers.

use itertools::Itertools;

use super::component::Component;
use super::graph::{Branch, Kind, NetId};
use super::regulator::{Converter, Topology};
use super::{Analysis, Load};
use crate::circuit::PinRole;
use crate::circuit::facts::FactKind;
use crate::circuit::quantity::{Amps, Ohms};

/// The efficiency assumed of a switching regulator.
const EFFICIENCY: f64 = 0.85;

impl Analysis<'_> {
    /// What draws from a rail, including what lies behind its regulators, fuses and switches.
    pub fn loads(&self, net: &str) -> Vec<Load> {
        self.ids.get(net).map(|&net| self.loads_of(net, &mut Vec::new())).unwrap_or_default()
    }

    /// The most current that a net is known to carry, from the plan and the loads.
    pub fn current(&self, net: &str) -> Option<Amps> {
        let net = *self.ids.get(net)?;
        let served = self
            .converters
            .iter()
            .find(|converter| converter.switch == Some(net))
            .and_then(|converter| converter.output);
        let amps = match served.unwrap_or(net) {
            net if self.is_ground(net) => (0..self.nets.len())
                .filter(|&rail| self.is_rail(rail) && !self.is_ground(rail))
                .map(|rail| self.demand(rail))
                .reduce(Amps::max)?,
            net if self.is_rail(net) => self.demand(net),
            net => self.branches_at(net).filter_map(|branch| Some(self.stress(branch)?.current())).reduce(Amps::max)?,
        };
        (amps.0 > 0.0).then_some(amps)
    }

    pub(crate) fn demand(&self, rail: NetId) -> Amps {
        self.loads_of(rail, &mut Vec::new()).iter().filter_map(|load| load.active).sum()
    }

    /// The known load behind a fuse, diode, resistor or buck inductor that is a rail's only feed.
    pub(crate) fn feed_current(&self, branch: &Branch) -> Option<Amps> {
        let is_buck = |net| {
            self.converters
                .iter()
                .any(|converter| converter.switch == Some(net) && converter.topology == Topology::Buck)
        };
        let (_, load) = [(branch.from, branch.to), (branch.to, branch.from)].into_iter().find(|&(source, load)| {
            let is_sole =
                || self.branches_at(load).all(|other| other.id == branch.id || !self.is_firm(other.other(load)));
            let feeds = self.is_firm(source)
                && (self.joins(branch) || self.switch_drop(branch, source).is_some())
                && !self.is_inlet(load)
                && is_sole();
            self.is_rail(load)
                && !self.is_ground(load)
                && (branch.kind == Kind::Inductor && is_buck(source)
                    || feeds && !self.converters.iter().any(|converter| converter.output == Some(load)))
        })?;
        Some(self.loads_of(load, &mut vec![branch.other(load)]).iter().filter_map(|load| load.active).sum())
    }

    fn loads_of(&self, rail: NetId, seen: &mut Vec<NetId>) -> Vec<Load> {
        if self.is_ground(rail) || seen.contains(&rail) {
            return Vec::new();
        }
        let carries = |branch: &Branch, net| {
            self.is_rail(branch.other(net))
                && !seen.contains(&branch.other(net))
                && (self.joins(branch) || self.switch_drop(branch, net).is_some())
        };
        let nets = self.reach_from(vec![rail], carries);
        seen.extend(&nets);
        let mut loads = Vec::new();
        for &net in &nets {
            for (owner, lead) in self.ports(net).unique_by(|(owner, lead)| (owner.id, lead.role == PinRole::Supply)) {
                if let Some(converter) = self.converters.iter().find(|converter| converter.owner == owner.id) {
                    if converter.input == net && lead.role == PinRole::Supply {
                        loads.extend(self.loads_behind(converter, seen));
                    }
                } else if let Some(output) = self.load_switch_output(owner, lead) {
                    loads.extend(self.loads_of(output, seen));
                } else if lead.role == PinRole::NegativeSupply
                    || lead.role == PinRole::Supply && self.main_rail(owner).is_none_or(|main| main == net)
                {
                    loads.push(own_draw(owner));
                } else if owner.is_outlet() {
                    let rated = Amps::find(&owner.part.value);
                    loads.extend(rated.map(|amps| Load {
                        reference: owner.to_string(),
                        sleep: Some(Amps(0.0)),
                        active: Some(amps),
                        how: "its label".into(),
                    }));
                }
            }
            let leaves = |branch: &&Branch| {
                let is_feed = seen.contains(&branch.other(net)) && branch.ohms().is_none_or(|ohms| ohms.0 <= 47.0);
                branch.conducts() && !is_feed && !nets.contains(&branch.other(net))
            };
            loads.extend(self.branches_at(net).filter(leaves).filter_map(|branch| self.branch_load(branch, net)));
        }
        let planned = self
            .hints
            .iter()
            .filter(|hint| nets.iter().any(|&net| self.nets[net].name == hint.net))
            .filter_map(|hint| hint.amps)
            .reduce(Amps::max);
        let rest = planned
            .map(|planned| planned - loads.iter().filter_map(|load| load.active).sum())
            .filter(|rest| rest.0 > 0.0);
        let how = format!("the rest of what the plan asks of {}", self.name(rail));
        loads.extend(rest.map(|amps| Load {
            reference: self.name(rail).into(),
            sleep: Some(Amps(0.0)),
            active: Some(amps),
            how,
        }));
        loads
    }

    fn main_rail(&self, chip: &Component) -> Option<NetId> {
        chip.leads.iter().find(|lead| chip.is_main_supply(lead)).map(|lead| lead.net)
    }

    fn loads_behind(&self, converter: &Converter, seen: &mut Vec<NetId>) -> Vec<Load> {
        let chip = &self.components[converter.owner];
        let ratio =
            || Some((self.volts(converter.output?)?.nominal / self.volts(converter.input)?.nominal).abs() / EFFICIENCY);
        let scale =
            if converter.topology == Topology::Linear { Some(1.0) } else { ratio().filter(|ratio| ratio.is_finite()) };
        let scaled = |amps: Option<Amps>| Some(amps? * scale?);
        let behind = converter.output.map(|output| self.loads_of(output, seen)).unwrap_or_default();
        let behind = behind.into_iter().map(|load| Load {
            sleep: scaled(load.sleep),
            active: scaled(load.active),
            how: format!("{}, through {chip}", load.how),
            ..load
        });
        std::iter::once(own_draw(chip)).chain(behind).collect()
    }

    fn branch_load(&self, branch: &Branch, rail: NetId) -> Option<Load> {
        let other = branch.other(rail);
        let is_upstream =
            self.volts(other).zip(self.volts(rail)).is_some_and(|(other, own)| other.nominal / own.nominal > 1.0);
        let chopped =
            branch.kind == Kind::Inductor || self.converters.iter().any(|converter| converter.switch == Some(other));
        let blocks = branch.kind == Kind::Diode && !branch.is_zener() && (branch.to == rail) == self.is_positive(rail);
        if is_upstream || chopped || blocks {
            return None;
        }
        let load = |sleep, active, how: &str| {
            Some(Load { reference: self.owner(branch).to_string(), sleep, active, how: how.into() })
        };
        let divider = self
            .converters
            .iter()
            .filter_map(|converter| converter.divider.as_ref())
            .find(|divider| divider.resistors.contains(&branch.owner));
        let divided = divider.and_then(|divider| {
            Some(self.volts(rail)?.nominal.abs() / (divider.top?.0 + divider.bottom.unwrap_or(Ohms(f64::INFINITY))))
        });
        match self.stress(branch).filter(|_| branch.kind != Kind::Coil) {
            Some(stress) => load(Some(stress.at_rest), Some(stress.current()), "its operating point"),
            None if divided.is_some() => load(divided, divided, "a feedback divider"),
            None => load(None, None, "not known"),
        }
    }
}

fn own_draw(chip: &Component) -> Load {
    let (sleep, active) = (chip.sheet.fact(FactKind::SleepCurrent), chip.sheet.fact(FactKind::ActiveCurrent));
    let how = active.or(sleep).map_or("not known".into(), |fact| format!("from {}", fact.source));
    Load {
        reference: chip.to_string(),
        sleep: sleep.map(|fact| Amps(fact.value)),
        active: active.map(|fact| Amps(fact.value)),
        how,
    }
}
