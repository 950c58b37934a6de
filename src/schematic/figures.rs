//! Groups of parts that engineers know by their shape: a crystal with its capacitors, bridges and matched pairs.

use itertools::Itertools;

use super::canvas::{Canvas, Reach};
use super::compose;
use super::design::{Class, Design, NetId, NodeId, Port};
use super::pose::{Dir, Mirror, Pose, cells, snap_up};
use crate::circuit::{PinKind, Role};
use crate::geometry::{Nm, Point};

/// Where each part of the group stands. Their signals are wired together.
#[derive(Default)]
pub struct Figure {
    pub members: Vec<(NodeId, Pose)>,
    /// The rails that are wired together too, and what may be wired on to them.
    pub rails: Vec<(NetId, Reach)>,
    /// The nets that grow to the left.
    pub inputs: Vec<NetId>,
    /// Ends of two-pin parts that lead straight out for so many cells before they are wired.
    pub leads: Vec<(NodeId, NetId, i64)>,
    /// Whether it reads as well mirrored either way.
    pub reversible: bool,
}

/// The figures of a circuit, drawn.
pub struct Figures {
    /// Each in all the ways that it may face.
    drawn: Vec<Vec<Canvas>>,
    /// By node.
    membership: Vec<Option<usize>>,
}

impl Figures {
    pub fn find(design: &Design) -> Self {
        let mut found = Self { drawn: Vec::new(), membership: vec![None; design.nodes.len()] };
        for (id, node) in design.nodes.iter().enumerate().filter(|(_, node)| node.class != Class::Major) {
            let finder = Finder { design, group: node.group, membership: &found.membership };
            let figure = found.membership[id].is_none().then(|| finder.around(id)).flatten();
            let figure = figure.filter(|figure| figure.members.iter().map(|&(id, _)| id).all_unique());
            let drawn = figure.map(|figure| compose::draw(design, &figure)).unwrap_or_default();
            if let Some(first) = drawn.first() {
                first.nodes().for_each(|id| found.membership[id] = Some(found.drawn.len()));
                found.drawn.push(drawn);
            }
        }
        found
    }

    /// The drawings of the figure that the node belongs to, if any.
    pub fn with(&self, id: NodeId) -> &[Canvas] {
        self.membership[id].map_or(&[], |index| &self.drawn[index])
    }
}

/// Looks for a figure among the nodes of one group that belong to none yet.
struct Finder<'a> {
    design: &'a Design<'a>,
    group: usize,
    membership: &'a [Option<usize>],
}

/// A transistor by the nets of its gate or base and of the two ends of its channel.
#[derive(Clone, Copy)]
struct Valve {
    id: NodeId,
    control: NetId,
    /// The end from which it was found, and the other.
    near: NetId,
    far: NetId,
}

fn at(x: i64, y: i64) -> Point {
    Point::new(cells(x), cells(y))
}

/// The cells that hold `length`, an even number as between pins.
fn room(length: Nm) -> i64 {
    (snap_up(length).0 / cells(1).0 + 1) / 2 * 2
}

impl Finder<'_> {
    fn around(&self, seed: NodeId) -> Option<Figure> {
        match self.design.nodes[seed].role {
            Role::Crystal => self.crystal(seed),
            Role::OpAmp => self.amplifier_pair(seed),
            Role::Diode | Role::Schottky => self.rectifier(seed),
            role if role.is_transistor() => self.h_bridge(seed).or_else(|| self.transistor_pair(seed)),
            _ => None,
        }
    }

    /// The free nodes on `net`, with their ports.
    fn on(&self, net: NetId) -> impl Iterator<Item = (NodeId, usize)> {
        let free =
            |&(id, _): &(NodeId, usize)| self.membership[id].is_none() && self.design.nodes[id].class != Class::Major;
        self.design.ports_in(self.group, net).iter().copied().filter(free)
    }

    /// The two-pin parts on `net` that have a `wanted` role, with the nets at their far ends.
    fn leading_from(&self, net: NetId, wanted: impl Fn(Role) -> bool) -> impl Iterator<Item = (NodeId, NetId)> {
        let nodes = &self.design.nodes;
        let fitting = self.on(net).filter(move |&(id, _)| nodes[id].is_two_pin() && wanted(nodes[id].role));
        fitting.map(|(id, port)| (id, self.design.far(id, port)))
    }

    fn between(&self, a: NetId, b: NetId, wanted: impl Fn(Role) -> bool) -> Option<NodeId> {
        self.leading_from(a, wanted).find(|&(_, far)| far == b).map(|(id, _)| id)
    }

    /// The node with its pins on the given nets pointing the given ways, and the first of them ending at `end`.
    fn stand(&self, id: NodeId, end: Point, ways: &[(NetId, Dir)]) -> Option<(NodeId, Pose)> {
        let ports = &self.design.nodes[id].ports;
        let port = |pose: Pose, (net, out)| ports.iter().find(|port| port.net == net && pose.dir(port.out) == out);
        let pose = Pose::ALL.into_iter().find(|&pose| ways.iter().all(|&way| port(pose, way).is_some()))?;
        Some((id, pose.moved(end - pose.point(port(pose, ways[0])?.end()))))
    }

    /// The crystal upright between two wires, on which its load capacitors lead to one ground.
    fn crystal(&self, id: NodeId) -> Option<Figure> {
        let (node, nets) = (&self.design.nodes[id], &self.design.nets);
        let (a, b) = node.ports.iter().filter(|port| nets[port.net].is_signal()).collect_tuple()?;
        let (ends, side) = ([a, b], Dir::Left);
        let load = |net| self.leading_from(net, Role::is_capacitor).find(|&(_, far)| nets[far].is_ground());
        let [(upper, ground), (lower, _)] = [load(ends[0].net)?, load(ends[1].net)?];
        let height = a.end().distance(b.end()).0 / cells(1).0;
        let mut ways = vec![(ends[0].net, Dir::Up), (ends[1].net, Dir::Down)];
        ways.extend(node.has_net(ground).then_some((ground, side)));
        let members = vec![
            self.stand(id, at(0, 0), &ways)?,
            self.stand(upper, at(-6, 0), &[(ends[0].net, side.opposite())])?,
            self.stand(lower, at(-6, height), &[(ends[1].net, side.opposite())])?,
        ];
        // The ground runs outside the capacitors' text.
        let wide = [upper, lower].map(|id| room(self.design.nodes[id].widths[1] / 2)).into_iter().max()?;
        let leads = [upper, lower].map(|id| (id, ground, (wide - 2).max(2))).into();
        Some(Figure { members, rails: vec![(ground, Reach::Nothing)], leads, reversible: true, ..Figure::default() })
    }

    /// Four diodes in two upright legs, with the alternating input from the left between them.
    fn rectifier(&self, seed: NodeId) -> Option<Figure> {
        let (design, node) = (self.design, &self.design.nodes[seed]);
        let diodes = |net: NetId, at_cathode: bool| {
            let fits = move |&(id, port): &(NodeId, usize)| {
                let node = &design.nodes[id];
                node.is_two_pin()
                    && matches!(node.role, Role::Diode | Role::Schottky)
                    && node.ports[if at_cathode { port } else { 1 - port }].is_cathode
            };
            self.on(net).filter(fits).map(|(id, port)| (id, design.far(id, port)))
        };
        let cathode = node.ports.iter().position(|port| port.is_cathode).filter(|_| node.is_two_pin())?;
        let (plus, left) = (node.ports[cathode].net, design.far(seed, cathode));
        // Clamps on two signals have the same shape, but serve a chip.
        let alternates =
            |net: NetId| design.nets[net].is_signal() && design.nodes_on(net).all(|node| !node.role.is_ic());
        let (below, minus) = diodes(left, true).next().filter(|_| alternates(left))?;
        let (upper, right, lower) = diodes(plus, true)
            .filter(|&(_, net)| net != left && alternates(net))
            .find_map(|(upper, right)| Some((upper, right, diodes(right, true).find(|&(_, far)| far == minus)?.0)))?;
        let pitch = room(node.widths[0].max(node.widths[1])) + 8;
        let members = vec![
            self.stand(seed, at(0, 0), &[(left, Dir::Down)])?,
            self.stand(upper, at(pitch, 0), &[(right, Dir::Down)])?,
            self.stand(below, at(0, 6), &[(left, Dir::Up)])?,
            self.stand(lower, at(pitch, 6), &[(right, Dir::Up)])?,
        ];
        let rails = vec![(plus, Reach::Trunk), (minus, Reach::Nothing)];
        Some(Figure { members, rails, inputs: vec![left, right], ..Figure::default() })
    }

    /// The transistor `id` seen from `near`, if that is an end of its channel.
    fn valve(&self, id: NodeId, near: NetId) -> Option<Valve> {
        let (control, [a, b]) = self.design.nodes[id].control_and_channel()?;
        let far = [(a.net, b.net), (b.net, a.net)].into_iter().find(|&(own, far)| own == near && far != near)?.1;
        Some(Valve { id, control: control.net, near, far })
    }

    fn valves_on(&self, net: NetId) -> impl Iterator<Item = Valve> {
        self.on(net).filter_map(move |(id, _)| self.valve(id, net))
    }

    /// The high and the low side of a half bridge whose middle is `net`.
    fn leg(&self, net: NetId) -> Option<[Valve; 2]> {
        let (a, b) = self.valves_on(net).collect_tuple().filter(|_| self.design.nets[net].is_signal())?;
        let is_high = |valve: Valve| self.design.nets[valve.far].pull() == Some(Dir::Up);
        (is_high(a) != is_high(b)).then_some(if is_high(a) { [a, b] } else { [b, a] })
    }

    /// Two half bridges back to back, with their gates outwards and the load between them.
    fn h_bridge(&self, seed: NodeId) -> Option<Figure> {
        let nodes = &self.design.nodes;
        let own = |port: &Port| self.leg(port.net).filter(|leg| leg.iter().any(|valve| valve.id == seed));
        let left = nodes[seed].ports.iter().find_map(own)?;
        let (load, right) = self.on(left[0].near).find_map(|(id, port)| {
            let far = (nodes[id].ports.len() == 2).then(|| self.design.far(id, port))?;
            Some((id, self.leg(far).filter(|_| far != left[0].near)?))
        })?;
        let text = left.iter().map(|valve| room(nodes[valve.id].widths[1])).max()?;
        let width = 2 * text.max(8) + 12;
        let mut members = Vec::new();
        for ([high, low], x, side) in [(left, 0, Dir::Left), (right, width, Dir::Right)] {
            members.push(self.stand(high.id, at(x, -8), &[(high.near, Dir::Down), (high.control, side)])?);
            members.push(self.stand(low.id, at(x, 8), &[(low.near, Dir::Up), (low.control, side)])?);
        }
        let across = [(left[0].near, Dir::Left), (right[0].near, Dir::Right)];
        members.extend(self.stand(load, at(width / 2 - 4, 0), &across));
        let rails = vec![(left[0].far, Reach::Nothing), (left[1].far, Reach::Nothing)];
        Some(Figure { members, rails, ..Figure::default() })
    }

    /// Two transistors of one kind side by side: a long-tailed pair, a current mirror or a cross-coupled pair.
    fn transistor_pair(&self, seed: NodeId) -> Option<Figure> {
        let (design, node) = (self.design, &self.design.nodes[seed]);
        let source = |id: NodeId| self.valve(id, design.nodes[id].ports.iter().find(|port| port.is_source)?.net);
        let a = source(seed)?;
        let drives = |a: Valve, b: Valve| a.far == b.control || self.between(a.far, b.control, |_| true).is_some();
        let twins = self.on(a.near).filter(|&(id, _)| id != seed && design.nodes[id].role == node.role);
        let (b, inwards) = twins.filter_map(|(id, _)| source(id)).find_map(|b| match () {
            () if b.near != a.near || b.far == a.far && design.nets[a.far].is_signal() => None,
            () if a.control == b.control => [a.far, b.far].contains(&a.control).then_some((b, true)),
            () if design.nets[a.near].is_signal() => Some((b, false)),
            () => (design.nets[a.far].is_signal() && drives(a, b) && drives(b, a)).then_some((b, true)),
        })?;
        let tail = node.tail().unwrap_or(Dir::Down);
        let (side, width) = match inwards {
            true => (Dir::Right, if a.control == b.control { 22 } else { 40 }),
            false => (Dir::Left, 2 * room(node.widths[1]) + 10),
        };
        let mut figure = Figure::default();
        for (own, other, x, side) in [(a, b, 0, side), (b, a, width, side.opposite())] {
            figure.members.push(self.stand(own.id, at(x, 0), &[(own.near, tail), (own.control, side)])?);
            if let Some(coupler) = self.between(own.far, other.control, |_| true).filter(|_| inwards) {
                let end = at(x, 0) + side.cells(4) + tail.cells(-16);
                figure.members.push(self.stand(coupler, end, &[(own.far, side.opposite())])?);
                figure.leads.push((coupler, other.control, 4));
            }
        }
        Some(figure)
    }

    /// The input stage of an instrumentation amplifier: two amplifiers, one above the other, with the gain resistor
    /// between their inverting inputs.
    fn amplifier_pair(&self, seed: NodeId) -> Option<Figure> {
        let nodes = &self.design.nodes;
        let resistive = |role| matches!(role, Role::Resistor | Role::VariableResistor | Role::Potentiometer);
        let stage = |id: NodeId| {
            let port = |name| nodes[id].port_named(name).filter(|_| nodes[id].role == Role::OpAmp);
            let (minus, plus) = (port("-")?, port("+")?);
            let output = nodes[id].ports.iter().find(|port| port.kind == PinKind::Output)?;
            Some((id, *minus, *plus, self.between(minus.net, output.net, resistive)?))
        };
        let first = stage(seed)?;
        let (gain, second) = self.leading_from(first.1.net, resistive).find_map(|(gain, far)| {
            let other = |stage: &(NodeId, Port, _, _)| stage.0 != seed && stage.1.net == far;
            Some((gain, self.on(far).filter_map(|(id, _)| stage(id)).find(other)?))
        })?;
        let mut members = Vec::new();
        // Amplifiers with supply pins need room for those too.
        let drop = if nodes[seed].ports.len() > 3 { 14 } else { 6 };
        for ((id, minus, plus, feedback), sign) in [(first, -1), (second, 1)] {
            let flipped = (plus.at.y - minus.at.y).0.signum() != sign;
            let pose = if flipped { Pose::turned(0, Mirror::X) } else { Pose::default() };
            members.push((id, pose.moved(at(0, sign * (8 + drop)) - pose.point(minus.end()))));
            members.push(self.stand(feedback, at(6, sign * 8), &[(minus.net, Dir::Left)])?);
        }
        members.push(self.stand(gain, at(0, -3), &[(first.1.net, Dir::Up)])?);
        Some(Figure { members, ..Figure::default() })
    }
}
