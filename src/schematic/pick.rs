//! Which part is wired on next: the order in which an engineer would draw a cluster.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::canvas::{Canvas, End, IslandId, Reach};
use super::convention::{carries_power, string_ends};
use super::design::{Class, Design, NetId, Node, NodeId};
use super::lanes::Lanes;
use super::pose::{Dir, cells};
use crate::circuit::{PinKind, Role};
use crate::geometry::Nm;

/// The most pins on one trunk, and so the most capacitors in a row.
pub const ROW: usize = 10;
/// A chip with more decoupling capacitors than this on a rail has them in a row of their own.
const AT_THE_PIN: usize = 2;

/// What is wired to an island first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    /// Both of its nets are drawn.
    Bridge,
    Shunt,
    /// The first of a string that ends on a rail.
    String,
    Active,
    Series,
    /// A bridge that waits until the signal's own path is drawn.
    Loop,
    Connector,
    /// It leads to the output of a stage that is not drawn yet.
    Feedback,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub turn: Turn,
    /// Resistors come before the capacitors beside them, so that dividers stand in line.
    pub role: Role,
    pub node: NodeId,
    pub port: usize,
}

/// One of the orders that are tried for a cluster.
#[derive(Debug, Clone, Copy)]
pub struct Order {
    /// Whether the pins of a side take their turns from the other end.
    pub reversed: bool,
    pub bridges_last: bool,
}

/// A cluster that is growing from `seed`.
pub struct Picker<'a> {
    pub design: &'a Design<'a>,
    pub seed: NodeId,
    pub order: Order,
    pub placed: Vec<bool>,
    /// Nodes that found no place on an island.
    pub failed: BTreeSet<(NodeId, IslandId)>,
}

/// Who has the first pick of the parts that could be wired to either of two.
pub fn precedence(design: &Design, node: &Node) -> (u8, Reverse<usize>) {
    let pulls = |side| node.ports.iter().any(|port| design.nets[port.net].pull() == Some(side));
    let rails = design.only_rails(node);
    match node.class {
        _ if node.converts_power() => (0, Reverse(0)),
        Class::Minor if node.role.is_ic() => (1, Reverse(0)),
        Class::Major if node.role != Role::Connector => (2, Reverse(node.ports.len())),
        Class::Minor if !matches!(node.role, Role::Connector | Role::Tvs) && node.ports.len() > 2 => (3, Reverse(0)),
        Class::Major => (4, Reverse(node.ports.len())),
        Class::Minor => (5, Reverse(0)),
        Class::TwoPin if !rails && pulls(Dir::Up) => (6, Reverse(0)),
        Class::TwoPin if !rails => (7 + u8::from(pulls(Dir::Down)), Reverse(0)),
        Class::TwoPin => (9 + u8::from(node.role.is_capacitor()), Reverse(0)),
    }
}

impl Picker<'_> {
    /// Whether the cluster is a row of parts across one pair of rails.
    pub fn is_row(&self) -> bool {
        let seed = &self.design.nodes[self.seed];
        seed.is_two_pin() && self.design.only_rails(seed) && !carries_power(self.design, self.seed)
    }

    /// The ports on `net` of nodes that could still join the cluster.
    pub fn waiting(&self, net: NetId) -> impl Iterator<Item = (NodeId, usize)> {
        let nodes = &self.design.nodes;
        let free = move |&(id, _): &(NodeId, usize)| !self.placed[id] && nodes[id].class != Class::Major;
        self.design.ports_in(nodes[self.seed].group, net).iter().copied().filter(free)
    }

    pub fn candidates(&self, canvas: &Canvas, island: IslandId) -> impl Iterator<Item = Candidate> {
        let own = canvas.islands[island];
        let open = match self.design.nets[own.net].is_signal() {
            true => !canvas.ends_of(island).all(|end| self.reads_better_apart(canvas, end)),
            false => own.reach > Reach::Nothing && own.ports < ROW,
        };
        let waiting = open.then(|| self.waiting(own.net)).into_iter().flatten();
        let waiting = waiting.filter(move |&(node, _)| !self.failed.contains(&(node, island)));
        waiting.filter_map(move |(node, port)| {
            Some(Candidate {
                turn: self.turn(canvas, island, node, port)?,
                role: self.design.nodes[node].role,
                node,
                port,
            })
        })
    }

    /// A named net has a label anyway. Where its pin has a busy neighbour and its parts make a small circuit of their
    /// own between the rails, as a button with its pull-up does, that circuit is drawn apart.
    fn reads_better_apart(&self, canvas: &Canvas, end: &End) -> bool {
        let (design, node, net) = (self.design, &self.design.nodes[end.node], canvas.islands[end.island].net);
        if !design.nets[net].named || node.is_two_pin() || node.converts_power() || node.role.is_transistor() {
            return false;
        }
        let passives = |net| design.ports_in(node.group, net).iter().filter(|&&(id, _)| design.nodes[id].is_two_pin());
        let pitch = cells(if node.class == Class::Major { 2 } else { 4 });
        // A label needs the end of a wire, or a free row beside it.
        let in_line = passives(net).count() == 1;
        let busy = |other: &End| {
            let theirs = canvas.islands[other.island].net;
            (other.node, other.out) == (end.node, end.out)
                && other.pin.distance(end.pin) <= pitch
                && theirs != net
                && (in_line || design.nets[theirs].is_signal() && passives(theirs).next().is_some())
        };
        let length = |&(id, port): &(NodeId, usize)| {
            string_ends(design, id, design.far(id, port))
                .map(|_| 1 + usize::from(design.nets[design.far(id, port)].is_signal()))
        };
        passives(net).map(length).sum::<Option<usize>>().is_some_and(|parts| parts > 1) && canvas.ends.iter().any(busy)
    }

    fn turn(&self, canvas: &Canvas, island: IslandId, id: NodeId, port: usize) -> Option<Turn> {
        let (design, node, own) = (self.design, &self.design.nodes[id], canvas.islands[island]);
        let on_rail = !design.nets[own.net].is_signal();
        let is_socket = |other: &Node| {
            other.role == Role::Connector
                && (other.class == Class::Major || node.role == Role::Tvs)
                && other.group == node.group
        };
        let socket_waits = |net: NetId| {
            design.nets[net].is_signal()
                && design.nets[net]
                    .ports
                    .iter()
                    .any(|&(other, _)| !self.placed[other] && is_socket(&design.nodes[other]))
        };
        // What guards a connector is drawn at the connector.
        if matches!(node.role, Role::Tvs | Role::Fuse) && node.ports.iter().any(|port| socket_waits(port.net)) {
            return None;
        }
        let string = || {
            node.is_two_pin()
                && design
                    .nodes_on(design.far(id, port))
                    .all(|other| other.is_two_pin() || !design.nets[design.far(id, port)].is_signal())
        };
        if !on_rail && design.nets[own.net].is_common && !string() {
            return None;
        }
        if !node.is_two_pin() {
            let plug = matches!(node.role, Role::Connector | Role::Battery | Role::TestPoint);
            let one_rail = || node.ports.iter().all(|port| port.net == own.net || design.nets[port.net].is_ground());
            return match on_rail {
                true => (plug && own.reach == Reach::Trunk && !self.is_row() && one_rail()).then_some(Turn::Connector),
                false if node.role == Role::Crystal => Some(Turn::Bridge),
                false => Some(if plug { Turn::Connector } else { Turn::Active }),
            };
        }
        let (far, carries) = (design.far(id, port), carries_power(design, id));
        let far_is_rail = !design.nets[far].is_signal();
        if on_rail && far_is_rail && !carries {
            return self.takes_shunt(canvas, island, id).then_some(Turn::Shunt);
        }
        if on_rail && (own.reach != Reach::Trunk || self.is_row()) {
            return None;
        }
        let drawn = canvas
            .islands_of(far)
            .any(|other| design.nets[far].is_wired() || canvas.islands[other].reach == Reach::Trunk);
        let stage = |&(other, at): &(NodeId, usize)| {
            let other = &design.nodes[other];
            let drives = other.ports[at].kind == PinKind::Output && own.heading == Dir::Right;
            other.class == Class::Minor && other.role != Role::Connector && (drives || other.has_net(own.net))
        };
        match () {
            () if drawn && self.order.bridges_last && !on_rail => Some(Turn::Loop),
            () if drawn => Some(Turn::Bridge),
            () if carries => Some(Turn::Series),
            () if far_is_rail => Some(Turn::Shunt),
            () if string_ends(design, id, far).is_some() => Some(Turn::String),
            // It is a pull-up, and belongs with the pin that it pulls.
            () if on_rail => None,
            () if self.waiting(far).any(|other| stage(&other)) => Some(Turn::Feedback),
            () => Some(Turn::Series),
        }
    }

    /// Whether a part across a rail, mostly a capacitor, belongs on this island of it.
    fn takes_shunt(&self, canvas: &Canvas, island: IslandId, id: NodeId) -> bool {
        let (design, own, seed) = (self.design, canvas.islands[island], &self.design.nodes[self.seed]);
        let host_of = |id: NodeId| design.nodes[id].decouples.map(|(host, _)| host);
        if self.is_row() {
            return host_of(id) == host_of(self.seed)
                && design.nodes[id].ports.iter().all(|port| seed.has_net(port.net));
        }
        match (own.reach, design.nodes[id].decouples) {
            (Reach::Trunk, None) => true,
            (Reach::Trunk, Some((host, bulk))) => {
                host == self.seed || bulk && !design.nodes[host].converts_power() && !self.placed[host]
            }
            (Reach::Decoupling, Some((host, _))) => {
                let siblings =
                    design.ports_in(seed.group, own.net).iter().filter(|&&(other, _)| host_of(other) == Some(host));
                canvas.ends_of(island).any(|end| end.node == host) && siblings.count() <= AT_THE_PIN
            }
            _ => false,
        }
    }

    /// The ends from `first` on, the most urgent last. The power path is drawn first, and an amplifier's inputs before
    /// its output. What hangs down is drawn from the bottom up and what rises from the top down, so that each passes
    /// outside the one before.
    pub fn by_urgency(&self, canvas: &Canvas, first: usize) -> Vec<usize> {
        let design = self.design;
        let drives = |end: &End| end.kind == PinKind::Output && design.nodes[end.node].class == Class::Minor;
        let urgency = |&index: &usize| {
            let (end, reach) = (canvas.ends[index], canvas.islands[canvas.ends[index].island].reach);
            let (mut carries, mut rises, mut hangs) = (false, false, false);
            for Candidate { node, port, .. } in self.candidates(canvas, end.island) {
                if design.nodes[node].is_two_pin() {
                    let pull = string_ends(design, node, design.far(node, port));
                    carries |= carries_power(design, node);
                    (rises, hangs) = (rises || pull == Some(Dir::Up), hangs || pull == Some(Dir::Down));
                }
            }
            let rank = match reach {
                Reach::Nothing if carries => 6,
                Reach::Trunk if design.nodes[end.node].role == Role::Connector => 1,
                Reach::Trunk => 5,
                Reach::Decoupling => 0,
                Reach::Nothing if canvas.ends_of(end.island).any(drives) => 1,
                Reach::Nothing if !rises && !hangs && design.nodes[end.node].role == Role::Connector => 4,
                Reach::Nothing if (rises && !hangs) != self.order.reversed => 2,
                Reach::Nothing => 3,
            };
            (rank, if rank == 2 { -end.at.y } else { end.at.y }, Reverse(index))
        };
        (first..canvas.ends.len()).sorted_by_cached_key(urgency).collect()
    }

    /// The rows in front of pins for which parts wait, not counting `next`. A part that carries the signal on may use
    /// the row of its own island.
    pub fn lanes(&self, canvas: &Canvas, next: Option<(IslandId, Candidate)>) -> Lanes {
        let through = |island| {
            next.is_some_and(|(own, next)| {
                own == island && matches!(next.turn, Turn::Active | Turn::Series | Turn::Connector)
            })
        };
        let waits = |end: &&End| {
            let other = |candidate: Candidate| next.is_none_or(|(_, next)| next.node != candidate.node);
            end.out.is_horizontal() && !through(end.island) && self.candidates(canvas, end.island).any(other)
        };
        let lane =
            |end: &End| (canvas.islands[end.island].net, end.out.strip(end.at, Nm(0), cells(40), Nm::from_mm(0.4)));
        Lanes(canvas.ends.iter().filter(waits).map(lane).collect())
    }
}
