//! Which part is wired on next: the order in which an engineer would draw a cluster.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::apart;
use super::canvas::{Canvas, End, IslandId, Reach};
use super::convention::{carries_power, passes, string_ends};
use super::design::{Class, Design, NetId, Node, NodeId, Port};
use super::figures::Figures;
use super::lanes::Lanes;
use super::pose::{Dir, cells};
use crate::circuit::{PinKind, Role};
use crate::geometry::Nm;

/// The most pins on one trunk, and so the most capacitors in a row.
pub const ROW: usize = 10;
/// A chip with more decoupling capacitors than this on a rail has them in a row of their own.
const AT_THE_PIN: usize = 2;

/// How far the row in front of a waiting pin is held free.
const LANE: Nm = cells(40);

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
    /// Feedback from a stage that is not drawn yet, or a connector with signals that are not.
    Last,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub turn: Turn,
    /// Of two parts in series, the one that leads to more passives, as to a bias network, leaves the line to the other.
    pub aside: bool,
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
    pub figures: &'a Figures,
    pub seed: NodeId,
    pub order: Order,
    pub placed: Vec<bool>,
    /// Nodes that found no place on an island.
    pub failed: BTreeSet<(NodeId, IslandId)>,
}

/// Who has the first pick of the parts that could be wired to either of two.
pub fn precedence(design: &Design, figures: &Figures, id: NodeId) -> (u8, Reverse<usize>) {
    let node = &design.nodes[id];
    let pulls = |side| node.ports.iter().any(|port| design.nets[port.net].pull() == Some(side));
    let (rails, in_figure) = (design.only_rails(node), figures.with(id).len() == 1);
    match node.class {
        _ if node.converts_power() => (0, Reverse(0)),
        Class::Minor if node.role.is_ic() => (1, Reverse(if in_figure { 2 } else { usize::from(!is_fed(design, id)) })),
        Class::Major if node.role != Role::Connector => (2, Reverse(node.ports.len())),
        _ if in_figure => (3, Reverse(usize::from(!node.is_two_pin()) + 1)),
        Class::Minor if !matches!(node.role, Role::Connector | Role::Tvs) && node.ports.len() > 2 => (3, Reverse(0)),
        Class::Major => (4, Reverse(node.ports.len())),
        Class::Minor => (5, Reverse(usize::from(node.role == Role::Connector))),
        Class::TwoPin if node.role == Role::Battery => (5, Reverse(0)),
        Class::TwoPin if !rails && pulls(Dir::Up) => (6, Reverse(0)),
        Class::TwoPin if !rails => (7 + u8::from(pulls(Dir::Down)), Reverse(0)),
        Class::TwoPin => (9 + u8::from(node.role.is_capacitor()), Reverse(0)),
    }
}

/// Whether the output of another small stage reaches one of the stage's inputs, directly or through two passives.
fn is_fed(design: &Design, id: NodeId) -> bool {
    let node = &design.nodes[id];
    let drives = |net: NetId| node.ports.iter().any(|port| port.net == net && port.kind == PinKind::Output);
    let on =
        |net: NetId| if design.nets[net].is_wired() && !drives(net) { design.ports_in(node.group, net) } else { &[] };
    let inputs = node.ports.iter().filter(|port| port.kind == PinKind::Input).flat_map(|port| on(port.net));
    let further = |ports: &Vec<&(NodeId, usize)>| {
        let passives = ports.iter().filter(|(other, _)| design.nodes[*other].is_two_pin());
        Some(passives.flat_map(|&&(other, port)| on(design.far(other, port))).collect())
    };
    std::iter::successors(Some(inputs.collect_vec()), further).take(3).flatten().any(|&(other, port)| {
        design.nodes[other].class == Class::Minor && design.nodes[other].ports[port].kind == PinKind::Output
    })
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
            true => !canvas.ends_of(island).all(|end| end.apart),
            false => own.reach > Reach::Nothing && own.ports < ROW,
        };
        let waiting = open.then(|| self.waiting(own.net)).into_iter().flatten();
        let waiting = waiting.filter(move |&(node, _)| !self.failed.contains(&(node, island)));
        waiting.filter_map(move |(node, port)| {
            let (design, turn) = (self.design, self.turn(canvas, island, node, port)?);
            let aside = turn == Turn::Series
                && design.nodes[node].is_two_pin()
                && !carries_power(design, node)
                && design.nodes_on(design.far(node, port)).all(Node::is_two_pin);
            Some(Candidate { turn, aside, role: design.nodes[node].role, node, port })
        })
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
        // A rectifier stands at the start of a regulator's line.
        let feeds_trunk = own.reach == Reach::Trunk && own.heading == Dir::Left;
        if let [figure, facings @ ..] = self.figures.with(id) {
            let is_output = figure.islands_of(own.net).any(|island| figure.islands[island].reach == Reach::Trunk);
            let turn = if facings.is_empty() { Turn::Active } else { Turn::Bridge };
            return (!on_rail || feeds_trunk && is_output).then_some(turn);
        }
        if !node.is_two_pin() {
            let undrawn =
                |port: &Port| design.nets[port.net].is_wired() && canvas.islands_of(port.net).next().is_none();
            let plug = node.is_plug();
            let one_rail = || node.ports.iter().all(|port| port.net == own.net || design.nets[port.net].is_ground());
            return match on_rail {
                true if passes(design, node) && node.ports[port].kind != PinKind::Input => {
                    (own.reach == Reach::Trunk && !self.is_row()).then_some(Turn::Series)
                }
                true if node.role == Role::Bridge => feeds_trunk.then_some(Turn::Active),
                true => (plug && own.reach == Reach::Trunk && !self.is_row() && one_rail()).then_some(Turn::Connector),
                false if node.role == Role::Crystal => Some(Turn::Bridge),
                false if plug && node.ports.iter().any(undrawn) => Some(Turn::Last),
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
            () if self.waiting(far).any(|other| stage(&other)) => Some(Turn::Last),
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

    /// The ends from `first` on, the most urgent last. The power path is drawn first, and an amplifier's output
    /// after its input but before feedback that comes from a later stage. What hangs down is drawn from the bottom up and what rises from the top down, so that each passes
    /// outside the one before.
    pub fn by_urgency(&self, canvas: &Canvas, first: usize) -> Vec<usize> {
        let design = self.design;
        let drives = |end: &End| end.kind == PinKind::Output && design.nodes[end.node].class == Class::Minor;
        let takes_feedback = |end: &End| {
            let (node, net) = (&design.nodes[end.node], canvas.islands[end.island].net);
            node.role == Role::OpAmp
                && node.port_named("-").is_some_and(|port| port.net == net)
                && apart::stages(design, node, net).iter().any(|&id| !self.placed[id] && !design.nodes[id].is_plug())
        };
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
                Reach::Nothing if takes_feedback(&end) => 0,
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
                own == island
                    && (matches!(next.turn, Turn::Active | Turn::Series) || self.design.nodes[next.node].is_plug())
            })
        };
        let waiting = |end: &End| {
            let together =
                |a: NodeId, b: NodeId| a == b || self.figures.with(a).iter().any(|own| own.nodes().contains(&b));
            let other = |candidate: Candidate| next.is_none_or(|(_, next)| !together(next.node, candidate.node));
            let held = end.out.is_horizontal() && !through(end.island);
            if held {
                self.candidates(canvas, end.island).filter(|&candidate| other(candidate)).take(3).count()
            } else {
                0
            }
        };
        // A row ends where a part already stands in it.
        let lane = |end: &End| {
            let strip = |length| end.out.strip(end.at, Nm(0), length, Nm::from_mm(0.4));
            let ahead =
                canvas.ends.iter().filter(|other| other.out == end.out.opposite() && other.island == end.island);
            let taken = ahead.filter(|other| strip(LANE).contains(other.pin)).map(|other| other.pin.distance(end.at));
            (canvas.islands[end.island].net, strip(taken.min().unwrap_or(LANE)))
        };
        // A row counts once for each part that needs it.
        Lanes(canvas.ends.iter().flat_map(|end| (0..waiting(end)).map(|_| lane(end))).collect())
    }
}
