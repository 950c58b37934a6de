//! Grows clusters: starts at a chip and wires on what serves it, pin by pin, until every node is in one.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::attach::{self, Attempt, Lanes};
use super::canvas::{Canvas, Cost, IslandId, Reach};
use super::design::{Class, Design, NetId, Node, NodeId};
use super::pose::{Dir, Pose, cells};
use super::{convention, tags};
use crate::circuit::{PinKind, Role};
use crate::geometry::Nm;

/// A cluster takes no more parts once it is this wide or high, so that it fits a page.
const LARGEST: (Nm, Nm) = (Nm::from_mm(300.0), Nm::from_mm(190.0));
/// Capacitors in one row, and so on any one trunk.
const ROW: usize = 12;
/// A chip with more decoupling capacitors than this on a rail has them in a row of their own.
const AT_THE_PIN: usize = 2;

/// What is wired to an island first: the order in which an engineer would draw it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    /// Both of its nets are drawn.
    Bridge,
    Shunt,
    /// The first of a string that ends on a rail.
    String,
    Active,
    Series,
    Connector,
    /// It leads to the output of a stage that is not drawn yet.
    Feedback,
}

struct Grower<'a> {
    design: &'a Design<'a>,
    placed: Vec<bool>,
}

/// Every node in exactly one cluster.
pub fn clusters(design: &Design) -> Vec<Canvas> {
    let mut grower = Grower { design, placed: vec![false; design.nodes.len()] };
    let mut clusters = Vec::new();
    for seed in (0..design.nodes.len()).sorted_by_cached_key(|&id| precedence(design, &design.nodes[id])) {
        if !grower.placed[seed] {
            clusters.push(grower.cluster(seed));
        }
    }
    clusters
}

/// Who has the first pick of the parts that could be wired to either of two.
fn precedence(design: &Design, node: &Node) -> (u8, Reverse<usize>) {
    let pulls = |side| node.ports.iter().any(|port| design.nets[port.net].pull() == Some(side));
    let rails = design.only_rails(node);
    match node.class {
        _ if node.converts_power() => (0, Reverse(0)),
        Class::Minor if node.role.is_ic() => (1, Reverse(0)),
        Class::Major if node.role != Role::Connector => (2, Reverse(node.ports.len())),
        Class::Minor if node.role != Role::Connector && node.ports.len() > 2 => (3, Reverse(0)),
        Class::Major => (4, Reverse(node.ports.len())),
        Class::Minor => (5, Reverse(0)),
        Class::TwoPin if !rails && pulls(Dir::Up) => (6, Reverse(0)),
        Class::TwoPin if !rails => (7 + u8::from(pulls(Dir::Down)), Reverse(0)),
        Class::TwoPin => (9 + u8::from(node.role.is_capacitor()), Reverse(0)),
    }
}

impl Grower<'_> {
    fn cluster(&mut self, seed: NodeId) -> Canvas {
        let (design, node) = (self.design, &self.design.nodes[seed]);
        let pose = self.first_pose(seed);
        let mut canvas = attach::start(design, seed, pose);
        self.placed[seed] = true;
        let is_row = node.is_two_pin() && design.only_rails(node) && !convention::carries_power(design, seed);
        let is_inlet = matches!(node.role, Role::Connector | Role::Battery) && design.only_rails(node);
        if (is_row || is_inlet) && !node.irregular {
            let rails = |island: &&mut super::canvas::Island| !design.nets[island.net].is_ground();
            canvas.islands.iter_mut().filter(rails).for_each(|island| island.reach = Reach::Trunk);
        }
        let lanes = self.lanes(&canvas, seed);
        if node.irregular {
            attach::name_first(design, &mut canvas, seed, pose, &lanes);
            return canvas;
        }
        self.settle(&mut canvas, &lanes);
        attach::name_first(design, &mut canvas, seed, pose, &lanes);
        self.close(&mut canvas, &lanes, |net, _| design.nets[net].is_signal().then_some(80));
        self.close(&mut canvas, &lanes, |net, reach| {
            (reach == Reach::Trunk && !design.nets[net].is_ground()).then_some(40)
        });

        let mut failed = BTreeSet::new();
        for last in [Turn::Connector, Turn::Feedback] {
            let mut stack = self.by_urgency(&canvas, 0, seed);
            while let Some(&end) = stack.last() {
                let island = canvas.ends[end].island;
                let untried = |&(turn, id, _): &(Turn, NodeId, usize)| turn <= last && !failed.contains(&(id, island));
                let Some((turn, id, port)) = self.candidates(&canvas, island, seed).filter(untried).min() else {
                    stack.pop();
                    continue;
                };
                let first = canvas.ends.len();
                if self.attach(&mut canvas, seed, turn, id, port, island) {
                    stack.extend(self.by_urgency(&canvas, first, seed).into_iter().filter(|&end| end != first + port));
                } else {
                    failed.insert((id, island));
                }
            }
        }
        let lanes = Lanes::default();
        self.close(&mut canvas, &lanes, |net, reach| match () {
            () if design.nets[net].is_signal() => Some(90),
            () if design.nets[net].is_ground() => is_row.then_some(60),
            () => Some(if reach == Reach::Trunk { 70 } else { 30 }),
        });
        self.settle(&mut canvas, &lanes);
        canvas
    }

    fn settle(&self, canvas: &mut Canvas, lanes: &Lanes) {
        let nets: Vec<NetId> = canvas.islands.iter().map(|island| island.net).collect();
        tags::settle(self.design, canvas, |island, solid| lanes.toll(solid, |net| net == nets[island]));
    }

    fn first_pose(&self, seed: NodeId) -> Pose {
        let (design, node) = (self.design, &self.design.nodes[seed]);
        let price = |&(pose, cost): &(Pose, Cost)| {
            let out = |port: usize| pose.dir(node.ports[port].out);
            if node.is_two_pin() {
                let pull = |port: usize| {
                    design.nets[node.ports[port].net].pull().filter(|_| !convention::carries_power(design, seed))
                };
                let rank = |port: usize| design.nets[node.ports[port].net].power;
                return match (pull(0), pull(1)) {
                    (None, None) => Cost::from(out(usize::from(node.ports[0].is_cathode)) != Dir::Left),
                    (Some(a), Some(b)) if a == b => Cost::from(out(usize::from(rank(0) > rank(1))) != a),
                    (Some(a), _) => Cost::from(out(0) != a),
                    (_, Some(b)) => Cost::from(out(1) != b),
                };
            }
            // A connector that feeds something faces it.
            let feeds = design.only_rails(node)
                || node
                    .ports
                    .iter()
                    .any(|port| self.waiting(port.net, seed).next().is_some() && design.nets[port.net].is_signal());
            let faces_left = !node.ports.is_empty() && (0..node.ports.len()).all(|port| out(port) != Dir::Right);
            cost + 4 * Cost::from(node.role == Role::Connector && feeds && faces_left)
        };
        convention::stances(design, node)
            .iter()
            .min_by_key(|stance| price(stance))
            .map_or_else(Pose::default, |&(pose, _)| pose)
    }

    /// The ports on `net` of nodes that could still join the cluster of `seed`.
    fn waiting(&self, net: NetId, seed: NodeId) -> impl Iterator<Item = (NodeId, usize)> {
        let nodes = &self.design.nodes;
        let free = move |&(id, _): &(NodeId, usize)| {
            !self.placed[id] && id != seed && nodes[id].group == nodes[seed].group && nodes[id].class != Class::Major
        };
        self.design.nets[net].ports.iter().copied().filter(free)
    }

    fn candidates(
        &self,
        canvas: &Canvas,
        island: IslandId,
        seed: NodeId,
    ) -> impl Iterator<Item = (Turn, NodeId, usize)> {
        let own = canvas.islands[island];
        let open = self.design.nets[own.net].is_signal() || own.reach > Reach::Nothing && own.ports < ROW;
        let waiting = open.then(|| self.waiting(own.net, seed)).into_iter().flatten();
        waiting.filter_map(move |(id, port)| Some((self.turn(canvas, island, id, port, seed)?, id, port)))
    }

    fn turn(&self, canvas: &Canvas, island: IslandId, id: NodeId, port: usize, seed: NodeId) -> Option<Turn> {
        let (design, node, own) = (self.design, &self.design.nodes[id], canvas.islands[island]);
        let on_rail = !design.nets[own.net].is_signal();
        let in_row = design.nodes[seed].is_two_pin()
            && design.nodes[seed].role.is_capacitor()
            && design.only_rails(&design.nodes[seed]);
        if !node.is_two_pin() {
            let plug = matches!(node.role, Role::Connector | Role::Battery | Role::TestPoint);
            let one_rail = || node.ports.iter().all(|port| port.net == own.net || design.nets[port.net].is_ground());
            return match on_rail {
                true => (plug && own.reach == Reach::Trunk && !in_row && one_rail()).then_some(Turn::Connector),
                false => Some(if plug { Turn::Connector } else { Turn::Active }),
            };
        }
        let far = design.far(id, port);
        let far_is_rail = !design.nets[far].is_signal();
        let drawn = canvas.islands_of(far).any(|other| !far_is_rail || canvas.islands[other].reach == Reach::Trunk);
        if on_rail && far_is_rail && !convention::carries_power(design, id) {
            return self.takes_shunt(canvas, island, id, seed, in_row).then_some(Turn::Shunt);
        }
        if on_rail && (own.reach != Reach::Trunk || in_row) {
            return None;
        }
        let ends = convention::string_ends(design, id, far);
        let stage = |&(other, at): &(NodeId, usize)| {
            design.nodes[other].class == Class::Minor
                && (design.nodes[other].ports[at].kind == PinKind::Output && own.heading == Dir::Right
                    || design.nodes[other].has_net(own.net) && !design.nodes[other].converts_power())
        };
        match () {
            () if drawn => Some(Turn::Bridge),
            () if convention::carries_power(design, id) => Some(Turn::Series),
            () if far_is_rail => Some(Turn::Shunt),
            () if ends.is_some() => Some(Turn::String),
            // It is a pull-up, and belongs with the pin that it pulls.
            () if on_rail => None,
            () if self.waiting(far, seed).any(|other| stage(&other)) => Some(Turn::Feedback),
            () => Some(Turn::Series),
        }
    }

    /// Whether a part across a rail, mostly a capacitor, belongs on this island of it.
    fn takes_shunt(&self, canvas: &Canvas, island: IslandId, id: NodeId, seed: NodeId, in_row: bool) -> bool {
        let (design, own) = (self.design, canvas.islands[island]);
        let host_of = |id: NodeId| design.nodes[id].decouples.map(|(host, _)| host);
        if in_row {
            return host_of(id) == host_of(seed)
                && design.nodes[id].ports.iter().all(|port| design.nodes[seed].has_net(port.net));
        }
        match (own.reach, design.nodes[id].decouples) {
            (Reach::Trunk, None) => true,
            (Reach::Trunk, Some((host, bulk))) => {
                host == seed || bulk && !design.nodes[host].converts_power() && !self.placed[host]
            }
            (Reach::Decoupling, Some((host, _))) => {
                let siblings = design.nets[own.net].ports.iter().filter(|&&(other, _)| host_of(other) == Some(host));
                canvas.ends_of(island).any(|end| end.node == host) && siblings.count() <= AT_THE_PIN
            }
            _ => false,
        }
    }

    /// The ends from `first` on, the most urgent last. The power path is drawn first. Then what hangs down is drawn
    /// from the bottom up and what rises from the top down, so that each passes outside the one before.
    fn by_urgency(&self, canvas: &Canvas, first: usize, seed: NodeId) -> Vec<usize> {
        let design = self.design;
        let urgency = |&index: &usize| {
            let end = canvas.ends[index];
            let candidates =
                self.candidates(canvas, end.island, seed).filter(|&(_, id, _)| design.nodes[id].is_two_pin());
            let (mut power, mut rises, mut hangs) = (canvas.islands[end.island].reach == Reach::Trunk, false, false);
            for (_, id, port) in candidates {
                let pull = convention::string_ends(design, id, design.far(id, port));
                power |= convention::carries_power(design, id);
                (rises, hangs) = (rises || pull == Some(Dir::Up), hangs || pull == Some(Dir::Down));
            }
            let rank = match () {
                () if power => 4,
                () if canvas.islands[end.island].reach == Reach::Decoupling => 0,
                () if rises && !hangs => 2,
                () => 3,
            };
            (rank, if rank == 2 { -end.at.y } else { end.at.y }, Reverse(index))
        };
        (first..canvas.ends.len()).sorted_by_cached_key(urgency).collect()
    }

    fn lanes(&self, canvas: &Canvas, seed: NodeId) -> Lanes {
        let waits = |end: &&super::canvas::End| {
            end.out.is_horizontal() && self.candidates(canvas, end.island, seed).next().is_some()
        };
        let lane = |end: &super::canvas::End| {
            (canvas.islands[end.island].net, end.out.strip(end.at, Nm(0), cells(36), Nm::from_mm(0.5)))
        };
        Lanes(canvas.ends.iter().filter(waits).map(lane).collect())
    }

    fn attach(
        &mut self,
        canvas: &mut Canvas,
        seed: NodeId,
        turn: Turn,
        node: NodeId,
        port: usize,
        island: IslandId,
    ) -> bool {
        let bounds = canvas.bounds();
        if canvas.placed.len() > 24
            && (bounds.width() > LARGEST.0 || bounds.height() > LARGEST.1)
            && turn > Turn::String
        {
            return false;
        }
        let budget = match turn {
            _ if canvas.islands[island].reach == Reach::Decoupling => 75,
            Turn::Bridge => 260,
            Turn::Active | Turn::Connector => 200,
            Turn::Shunt | Turn::String | Turn::Series | Turn::Feedback => 170,
        };
        let lanes = self.lanes(canvas, seed);
        let attempt = Attempt { design: self.design, lanes: &lanes, node, port, island, budget };
        let Some((_, grown)) = attempt.run(canvas) else { return false };
        *canvas = grown;
        self.placed[node] = true;
        true
    }

    /// Wires together the islands of each net for which `price` says what such a wire is worth.
    fn close(&self, canvas: &mut Canvas, lanes: &Lanes, price: impl Fn(NetId, Reach) -> Option<Cost>) {
        let by_net = (0..canvas.islands.len()).sorted_by_key(|&island| canvas.islands[island].net).collect_vec();
        let nets =
            by_net.chunk_by(|&a, &b| canvas.islands[a].net == canvas.islands[b].net).map(<[_]>::to_vec).collect_vec();
        for islands in nets {
            for (at, &a) in islands.iter().enumerate() {
                for &b in islands[at + 1..].iter().take(ROW) {
                    let (first, second) = (canvas.islands[a], canvas.islands[b]);
                    if let Some(budget) =
                        price(first.net, first.reach.min(second.reach)).filter(|_| first.ports > 0 && second.ports > 0)
                    {
                        attach::join(self.design, canvas, a, b, budget, lanes);
                    }
                }
            }
        }
    }
}
