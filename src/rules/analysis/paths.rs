//! Where a signal net leads: what pulls it, what drives it, and how high or low it can get.

use itertools::Itertools;

use super::Analysis;
use super::component::{Component, Lead};
use super::graph::{Branch, Kind, NetId};
use crate::circuit::quantity::Ohms;
use crate::circuit::{PinKind, PinRole, Role};
use crate::rules::datasheet::Level;

/// A walk that has met this many nets gives up and assumes that anything may happen.
const MAX_NETS: usize = 64;

/// A path through resistors to a rail.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pull {
    pub rail: NetId,
    pub ohms: Option<Ohms>,
    /// The last resistor; none when the net is the rail itself.
    pub through: Option<usize>,
}

/// What lies within reach of a net through resistors.
#[derive(Debug, Default)]
pub(crate) struct Ties {
    pub nets: Vec<NetId>,
    pub pulls: Vec<Pull>,
    /// It reaches a connector, a part that is not fitted or one that is not understood.
    pub outside: bool,
    /// The other branches met, each with the net where it was met.
    pub others: Vec<(Branch, NetId)>,
}

/// Which way a current is traced: up to what can source it, or down to what can sink it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Way {
    Up,
    Down,
}

/// Where such a trace ends.
#[derive(Debug, Default)]
pub(crate) struct Ends {
    pub rails: Vec<NetId>,
    pub connector: bool,
    pub unknown: bool,
}

impl Ties {
    pub fn meets(&self, wanted: impl Fn(&Branch) -> bool) -> bool {
        self.others.iter().any(|(branch, _)| wanted(branch))
    }

    /// Whether a transistor, diode or coil may set the level.
    pub fn is_switched(&self) -> bool {
        self.meets(|branch| {
            branch.is_channel()
                || matches!(branch.kind, Kind::Coil | Kind::Cell)
                || branch.kind == Kind::Diode && !branch.is_zener()
        })
    }
}

impl<'a> Analysis<'a> {
    pub(crate) fn ties(&self, net: NetId) -> Ties {
        self.ties_within(net, f64::INFINITY)
    }

    /// Follows only resistors up to `limit` ohms, such as those in series with a signal.
    pub(crate) fn ties_within(&self, start: NetId, limit: f64) -> Ties {
        let mut ties = Ties::default();
        if self.is_rail(start) {
            ties.pulls.push(Pull { rail: start, ohms: Some(Ohms(0.0)), through: None });
            return ties;
        }
        let mut so_far = vec![Some(Ohms(0.0))];
        ties.nets.push(start);
        for next in 0..=MAX_NETS {
            let Some(&net) = ties.nets.get(next) else { break };
            let foreign = |(owner, _): (&Component, _)| !owner.role.is_ic();
            ties.outside |= next == MAX_NETS || self.nets[net].has_option || self.ports(net).any(foreign);
            for branch in self.branches_at(net) {
                let (other, ohms) = (branch.other(net), so_far[next].zip(branch.ohms()).map(|(a, b)| a + b));
                if !branch.is_resistive() {
                    ties.others.push((*branch, net));
                } else if self.is_rail(other) {
                    ties.pulls.push(Pull { rail: other, ohms, through: Some(branch.owner) });
                } else if !ties.nets.contains(&other)
                    && branch.ohms().map_or(limit.is_infinite(), |ohms| ohms.0 <= limit)
                {
                    ties.nets.push(other);
                    so_far.push(ohms);
                }
            }
        }
        ties
    }

    pub(crate) fn ports_of<'s>(
        &'s self,
        ties: &'s Ties,
    ) -> impl Iterator<Item = (&'s Component<'a>, &'s Lead<'a>)> + Clone {
        ties.nets.iter().flat_map(|&net| self.ports(net))
    }

    /// The last resistor on each way to a rail.
    pub(crate) fn pull_resistors<'s>(&'s self, ties: &'s Ties) -> impl Iterator<Item = &'s Component<'a>> {
        ties.pulls.iter().filter_map(|pull| Some(&self.components[pull.through?]))
    }

    /// Whether a capacitor brings another signal to these nets.
    pub(crate) fn is_coupled(&self, ties: &Ties) -> bool {
        ties.others.iter().any(|(branch, net)| branch.kind == Kind::Capacitor && !self.is_rail(branch.other(*net)))
    }

    /// Whether a pin of a chip, other than `own`, may drive these nets.
    pub(crate) fn is_driven(&self, ties: &Ties, own: Option<&Lead>) -> bool {
        let is_own = |lead: &Lead| own.is_some_and(|own| std::ptr::eq(own.pin, lead.pin));
        self.ports_of(ties).any(|(owner, lead)| owner.role.is_ic() && lead.kind != PinKind::Input && !is_own(lead))
    }

    pub(crate) fn pulled_up(&self, ties: &Ties) -> bool {
        ties.pulls.iter().any(|pull| !self.is_ground(pull.rail) && !self.is_negative(pull.rail))
    }

    pub(crate) fn pulled_down(&self, ties: &Ties) -> bool {
        ties.pulls.iter().any(|pull| self.is_ground(pull.rail) || self.is_negative(pull.rail))
    }

    /// The rail that holds a control pin at the other level than `wanted`, with buttons released and nothing to drive it.
    pub(crate) fn rests_against(&self, lead: &Lead, ties: &Ties, wanted: Level) -> Option<NetId> {
        let selectable =
            ties.meets(|branch| branch.kind == Kind::Contact && !self.owner(branch).says(&["push", "tact"]));
        let driven = self.is_driven(ties, Some(lead));
        let optional = ties.nets.iter().any(|&net| self.nets[net].has_option);
        let (up, down) = (self.pulled_up(ties), self.pulled_down(ties));
        let against = if wanted == Level::High { down && !up } else { up && !down };
        (against && !selectable && !driven && !optional && !ties.is_switched()).then(|| ties.pulls[0].rail)
    }

    /// The rails that a current at `start` can come from or go to, other than through `skipped`.
    pub(crate) fn ends(&self, start: NetId, skipped: &Branch, way: Way) -> Ends {
        let mut ends = Ends::default();
        let mut nets = vec![start];
        for next in 0..=MAX_NETS {
            let Some(&net) = nets.get(next) else { break };
            ends.unknown |= next == MAX_NETS;
            if self.is_rail(net) {
                ends.rails.push(net);
                continue;
            }
            ends.unknown |= self.nets[net].has_option;
            for (owner, lead) in self.ports(net) {
                self.end_at_port(owner, lead, way, &mut ends);
            }
            let bases = self.nets[net].controls.iter().map(|&branch| &self.branches[branch]);
            let mut onward = bases
                .filter(|base| base.role == if way == Way::Up { Role::Pnp } else { Role::Npn })
                .map(|base| base.to)
                .collect_vec();
            for branch in self.branches_at(net).filter(|branch| branch.id != skipped.id) {
                let other = branch.other(net);
                match branch.kind {
                    // A capacitor can swing a net past the rails, which lights an LED only where it is the LED's feed.
                    Kind::Capacitor => {
                        ends.unknown |=
                            !(self.is_rail(other) || skipped.is_led() && self.branches_at(net).any(Branch::is_channel))
                    }
                    Kind::Inductor | Kind::Cell => ends.unknown = true,
                    Kind::Clamp | Kind::Crystal => {}
                    Kind::Diode if !branch.is_zener() && (branch.to == net) != (way == Way::Up) => {}
                    _ => onward.push(other),
                }
            }
            onward.into_iter().for_each(|other| {
                if !nets.contains(&other) {
                    nets.push(other)
                }
            });
        }
        ends
    }

    fn end_at_port(&self, owner: &Component, lead: &Lead, way: Way, ends: &mut Ends) {
        let rail = match (owner.role, lead.kind, way) {
            (Role::TestPoint, ..) => return,
            (Role::Connector, ..) => return ends.connector = true,
            (Role::Microcontroller | Role::Logic | Role::OpAmp | Role::Comparator, PinKind::Input, _) => return,
            (Role::LinearRegulator | Role::SwitchingRegulator, ..) if lead.role == PinRole::Feedback => return,
            (role, ..) if !role.is_ic() => None,
            (_, PinKind::OpenCollector, Way::Up) => return,
            (_, PinKind::Input | PinKind::Passive | PinKind::Unspecified | PinKind::PowerOut, _) => None,
            (_, _, Way::Up) => self.io_rail(owner).filter(|_| !owner.says(&["rs232", "rs-232", "boost", "pump"])),
            (_, _, Way::Down) => owner
                .lead(PinRole::NegativeSupply)
                .map(|lead| lead.net)
                .or(self.return_of(owner))
                .filter(|_| !owner.says(&["rs232", "rs-232"])),
        };
        ends.rails.extend(rail);
        ends.unknown |= rail.is_none();
    }

    /// Whether the rail `low` is certainly not above the rail `high`.
    pub(crate) fn is_at_most(&self, low: NetId, high: NetId) -> bool {
        let known = self.volts(low).zip(self.volts(high)).map(|(low, high)| low.nominal.0 <= high.nominal.0 + 0.05);
        let not_positive = self.is_ground(low) || self.is_negative(low);
        low == high || known.unwrap_or(not_positive && (self.is_positive(high) || self.is_ground(high)))
    }

    /// Whether nothing can lift the `from` end of a branch above its `to` end, while something can do the opposite.
    /// Gives the two rails that hold it backwards.
    pub(crate) fn held_backwards(&self, branch: &Branch) -> Option<(NetId, NetId)> {
        let (up, down) = (self.ends(branch.from, branch, Way::Up), self.ends(branch.to, branch, Way::Down));
        if up.unknown || down.unknown || up.connector || down.connector {
            return None;
        }
        let never = up.rails.iter().cartesian_product(&down.rails).all(|(&from, &to)| self.is_at_most(from, to));
        never.then(|| self.pushed_backwards(branch))?
    }

    /// A low rail within reach of a branch's `from` end and a higher one within reach of its `to` end.
    pub(crate) fn pushed_backwards(&self, branch: &Branch) -> Option<(NetId, NetId)> {
        let (low, high) = (self.ends(branch.from, branch, Way::Down), self.ends(branch.to, branch, Way::Up));
        low.rails
            .into_iter()
            .cartesian_product(high.rails)
            .find(|&(low, high)| self.is_at_most(low, high) && !self.is_at_most(high, low))
    }
}
