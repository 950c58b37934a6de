//! The current that each rail delivers.

use itertools::Itertools;

use super::component::Component;
use super::graph::{Branch, Kind, NetId};
use super::regulator::{Converter, Topology};
use super::{Analysis, Load};
use crate::circuit::facts::{Fact, FactKind};
use crate::circuit::quantity::{Amps, Ohms};
use crate::circuit::{PinRole, Role};

/// The efficiency assumed of a switching regulator.
pub(crate) const EFFICIENCY: f64 = 0.85;

/// One pass over the loads of a rail.
#[derive(Default)]
struct Walk<'w> {
    seen: Vec<NetId>,
    /// What is drawn from rails by something outside the board.
    applied: &'w [(NetId, Amps)],
}

impl Load {
    fn new(reference: impl ToString, sleep: Option<Amps>, active: Option<Amps>, how: impl Into<String>) -> Self {
        Self { reference: reference.to_string(), sleep, active, how: how.into(), scale: Some(1.0) }
    }

    fn unknown(reference: impl ToString) -> Self {
        Self::new(reference, None, None, "not known")
    }

    /// As it is seen from the input of `chip`, which draws `scale` amperes for each that it gives.
    fn through(self, chip: &Component, scale: Option<f64>) -> Self {
        let scaled = |amps: Option<Amps>| Some(amps? * scale?);
        Self {
            sleep: scaled(self.sleep),
            active: scaled(self.active),
            how: format!("{}, through {chip}", self.how),
            scale: self.scale.zip(scale).map(|(first, second)| first * second),
            ..self
        }
    }
}

impl Analysis<'_> {
    /// What draws from a rail, including what lies behind its regulators, fuses and switches.
    pub fn loads(&self, net: &str) -> Vec<Load> {
        self.loads_with(net, &[])
    }

    /// The same, with what something outside the board draws from some rails on top.
    pub(crate) fn loads_with(&self, net: &str, applied: &[(NetId, Amps)]) -> Vec<Load> {
        self.net(net).map(|net| self.loads_of(net, &mut Walk { seen: Vec::new(), applied })).unwrap_or_default()
    }

    /// The most current that a net is known to carry, from the plan and the loads.
    pub fn current(&self, net: &str) -> Option<Amps> {
        let net = self.net(net)?;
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
        self.loads_of(rail, &mut Walk::default()).iter().filter_map(|load| load.active).sum()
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
        let mut walk = Walk { seen: vec![branch.other(load)], applied: &[] };
        Some(self.loads_of(load, &mut walk).iter().filter_map(|load| load.active).sum())
    }

    fn loads_of(&self, rail: NetId, walk: &mut Walk) -> Vec<Load> {
        if self.is_ground(rail) || walk.seen.contains(&rail) {
            return Vec::new();
        }
        let carries = |branch: &Branch, net| {
            self.is_rail(branch.other(net))
                && !walk.seen.contains(&branch.other(net))
                && (self.joins(branch) || self.switch_drop(branch, net).is_some())
        };
        let nets = self.reach_from(vec![rail], carries);
        walk.seen.extend(&nets);
        let mut loads = Vec::new();
        for &net in &nets {
            for (owner, _) in self.ports(net).unique_by(|(owner, _)| owner.id) {
                loads.extend(self.part_loads(owner, net, walk));
            }
            let leaves = |branch: &&Branch| {
                let is_feed = walk.seen.contains(&branch.other(net)) && branch.ohms().is_none_or(|ohms| ohms.0 <= 47.0);
                branch.conducts() && !is_feed && !nets.contains(&branch.other(net))
            };
            loads.extend(self.branches_at(net).filter(leaves).filter_map(|branch| self.branch_load(branch, net)));
            let applied = walk.applied.iter().filter(|(loaded, _)| *loaded == net);
            loads.extend(applied.map(|&(_, amps)| Load::new(self.name(net), Some(amps), Some(amps), "the load")));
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
        loads.extend(rest.map(|amps| Load::new(self.name(rail), Some(Amps(0.0)), Some(amps), how)));
        loads
    }

    /// What a chip, a connector or a part that is not understood takes from a rail, with what it feeds.
    fn part_loads(&self, part: &Component, rail: NetId, walk: &mut Walk) -> Vec<Load> {
        if let Some(converter) = self.converters.iter().find(|converter| converter.owner == part.id) {
            return if converter.input == rail { self.converter_loads(converter, walk) } else { Vec::new() };
        }
        let is_main = part.leads.iter().find(|lead| part.is_main_supply(lead)).is_none_or(|main| main.net == rail);
        let mut own = part.leads.iter().filter(|lead| lead.net == rail);
        let switched = own.clone().find_map(|lead| self.load_switch_output(part, lead));
        if switched.is_some()
            || own.clone().any(|lead| lead.role == PinRole::NegativeSupply || lead.role == PinRole::Supply && is_main)
        {
            if part.role == Role::Connector && !part.is_socket() {
                return Vec::new();
            }
            let made = part.leads.iter().filter(|lead| lead.role == PinRole::PowerOutput).map(|lead| lead.net);
            let outputs = switched.into_iter().chain(made).filter(|&net| self.is_rail(net) && !self.is_firm(net));
            let scale = (part.role != Role::SwitchingRegulator).then_some(1.0);
            let behind = outputs.flat_map(|net| self.loads_of(net, walk)).map(|load| load.through(part, scale));
            return std::iter::once(own_draw(part)).chain(behind).collect();
        }
        let is_inert =
            matches!(part.role, Role::TestPoint | Role::Mechanical | Role::Antenna | Role::Relay | Role::Switch);
        let load = if part.role == Role::Connector {
            let rated = Amps::find(&part.part.value).filter(|_| part.is_outlet());
            rated.map(|amps| Load::new(part, Some(Amps(0.0)), Some(amps), "its label"))
        } else {
            // A display or a thyristor has no supply pin, and still draws through the pin that is on the rail.
            let may_draw = part.lead(PinRole::Supply).is_none() && own.any(|lead| lead.role != PinRole::PowerOutput);
            (may_draw && !is_inert).then(|| own_draw(part))
        };
        load.into_iter().collect()
    }

    fn converter_loads(&self, converter: &Converter, walk: &mut Walk) -> Vec<Load> {
        let chip = &self.components[converter.owner];
        let Some(output) = converter.output else {
            return vec![own_draw(chip), Load::unknown(format!("what {chip} feeds"))];
        };
        let ratio = || Some((self.volts(output)?.nominal / self.volts(converter.input)?.nominal).abs() / EFFICIENCY);
        let scale =
            if converter.topology == Topology::Linear { Some(1.0) } else { ratio().filter(|ratio| ratio.is_finite()) };
        let behind = self.loads_of(output, walk).into_iter().map(|load| load.through(chip, scale));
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
        let load = |sleep, active, how: &str| Some(Load::new(self.owner(branch), sleep, active, how));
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
            None => Some(Load::unknown(self.owner(branch))),
        }
    }
}

fn own_draw(chip: &Component) -> Load {
    let (sleep, active) = (chip.sheet.fact(FactKind::SleepCurrent), chip.sheet.fact(FactKind::ActiveCurrent));
    let Some(fact) = active.or(sleep) else { return Load::unknown(chip) };
    let amps = |fact: &Fact| Amps(fact.value);
    Load::new(chip, sleep.map(amps), active.map(amps), format!("from {}", fact.source))
}
