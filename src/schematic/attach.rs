//! Puts one more part on a canvas: tries its poses, cheapest first, and keeps the one that reads best.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;

use super::canvas::{Canvas, Cost, End, Island, IslandId, Placed, Reach};
use super::design::{Design, NetId, NodeId};
use super::pose::{Dir, Pose, cells, cells_to, span};
use super::route::{self, BEND, STEP};
use super::text::Spot;
use super::{convention, fields, tags};
use crate::circuit::Role;
use crate::geometry::{Nm, Point, Rect};

/// Past this price a wire is harder to follow than a pair of labels.
const LABELS: Cost = 110;
/// Past this price two power symbols are plainer than one and a wire.
const SYMBOLS: Cost = 60;
/// How many cells from its island a part may stand, across and down.
const REACH: (i64, i64) = (40, 16);
/// The poses that are drawn in full once one has worked, and at most.
const TRIALS: (usize, usize) = (24, 120);
/// The price of standing in front of a pin that still waits for its own parts.
const TOLL: Cost = 9;

/// Keeps the rows in front of waiting pins free where that is cheap.
#[derive(Default)]
pub struct Lanes(pub Vec<(NetId, Rect)>);

impl Lanes {
    pub fn toll(&self, solid: Rect, exempt: impl Fn(NetId) -> bool) -> Cost {
        self.0.iter().filter(|&&(net, lane)| lane.overlaps(solid) && !exempt(net)).count() as Cost * TOLL
    }
}

/// A node in one of its stances, at the origin.
struct Stance {
    pose: Pose,
    cost: Cost,
    solids: Vec<Rect>,
    fields: Vec<(Cost, [Spot; 2])>,
}

/// The islands that a port should be wired to, with what that may cost.
type Goals = Vec<(IslandId, Cost)>;

pub struct Attempt<'a> {
    pub design: &'a Design<'a>,
    pub lanes: &'a Lanes,
    pub node: NodeId,
    /// The port that must be wired to `island`.
    pub port: usize,
    pub island: IslandId,
    pub budget: Cost,
}

impl Attempt<'_> {
    /// The canvas with the node on it, if that can be done within the budget.
    pub fn run(&self, canvas: &Canvas) -> Option<(Cost, Canvas)> {
        let node = &self.design.nodes[self.node];
        let goals: Vec<Goals> = (0..node.ports.len()).map(|port| self.goals(canvas, port)).collect();
        let lifted: Vec<IslandId> = goals.iter().flatten().map(|&(island, _)| island).unique().collect();
        let mut base = canvas.clone();
        lifted.iter().for_each(|&island| base.lift_tags(island));
        let stances = self.stances(canvas, &goals);
        let mut queue = self.poses(canvas, &goals, &stances);

        let (mut best, mut trials): (Option<(Cost, Canvas)>, _) = (None, 0);
        while let Some(Reverse((least, stance, at))) = queue.pop() {
            let limit = best.as_ref().map_or(self.budget, |(cost, _)| *cost);
            if least >= limit || trials >= if best.is_some() { TRIALS.0 } else { TRIALS.1 } {
                break;
            }
            let stance = &stances[stance];
            let toll = self.toll(node.body, stance.pose.moved(at));
            if least + toll >= limit || !self.fits(&base, stance, at, &goals) {
                continue;
            }
            trials += 1;
            if let Some((cost, drawn)) = self.draw(&base, stance, at, &goals, &lifted, limit - toll) {
                trials = if best.is_none() { 0 } else { trials };
                best = Some((cost + toll, drawn));
            }
        }
        best
    }

    fn toll(&self, body: Rect, pose: Pose) -> Cost {
        self.lanes.toll(pose.rect(body), |net| self.design.nodes[self.node].has_net(net))
    }

    fn goals(&self, canvas: &Canvas, port: usize) -> Goals {
        let node = &self.design.nodes[self.node];
        let net = node.ports[port].net;
        let others = canvas.islands_of(net).filter(|&island| island != self.island || port != self.port);
        let mut goals: Goals = (port == self.port).then_some((self.island, self.budget)).into_iter().collect();
        if self.design.nets[net].is_signal() {
            goals.extend(others.take(2).map(|island| (island, LABELS)));
        } else if port != self.port && node.is_two_pin() {
            let price = if convention::carries_power(self.design, self.node) { LABELS } else { SYMBOLS };
            goals.extend(
                others
                    .filter(|&island| canvas.islands[island].reach == Reach::Trunk)
                    .take(1)
                    .map(|island| (island, price)),
            );
        }
        goals
    }

    fn stances(&self, canvas: &Canvas, goals: &[Goals]) -> Vec<Stance> {
        let (node, island) = (&self.design.nodes[self.node], canvas.islands[self.island]);
        let upright = canvas.ends_of(self.island).map(|end| end.out).find(|out| !out.is_horizontal());
        let stance = |(pose, cost): (Pose, Cost)| {
            let out = pose.dir(node.ports[self.port].out);
            let lie = match node.is_two_pin() {
                true => {
                    let bridges = !goals[1 - self.port].is_empty();
                    convention::lie(self.design, self.node, self.port, island, out.opposite(), upright, bridges)
                }
                false if out == island.heading => 16,
                false => 0,
            };
            Stance { pose, cost: cost + lie, solids: node.solids(pose), fields: fields::choices(node, pose) }
        };
        convention::stances(self.design, node)
            .into_iter()
            .map(stance)
            .filter(|stance| stance.cost < self.budget)
            .collect()
    }

    /// Every stance at every second grid point near the island, by the least that it could cost.
    fn poses(&self, canvas: &Canvas, goals: &[Goals], stances: &[Stance]) -> BinaryHeap<Reverse<(Cost, usize, Point)>> {
        let node = &self.design.nodes[self.node];
        let lines = canvas.lines_of(self.island);
        let others: Vec<_> = (goals.iter().enumerate())
            .flat_map(|(port, goals)| goals.iter().map(move |&(island, price)| (port, island, price)))
            .filter(|&(port, island, _)| (port, island) != (self.port, self.island))
            .map(|(port, island, price)| (port, canvas.lines_of(island), price))
            .collect();
        let wire_to = |point, lines: &[Rect]| {
            let price = |(x, y): (i64, i64)| (x + y) * STEP + if x > 0 && y > 0 { BEND } else { 0 };
            lines.iter().map(|&line| price(cells_to(point, line))).min().unwrap_or(0)
        };
        let (origin, area) = (lines[0].min, lines.iter().copied().fold(lines[0], Rect::union));
        let steps = |from: Nm, to: Nm, reach: i64| {
            (from.0 / cells(2).0 - reach / 2..=to.0 / cells(2).0 + reach / 2).map(|step| cells(step * 2))
        };
        let (first, last) = (area.min - origin, area.max - origin);
        let heading = canvas.islands[self.island].heading;
        let mut poses = Vec::new();
        for (y, x) in steps(first.y, last.y, REACH.1).cartesian_product(steps(first.x, last.x, REACH.0)) {
            let point = origin + Point::new(x, y);
            let near = wire_to(point, &lines) + self.behind(point, origin, heading);
            for (index, stance) in stances.iter().enumerate().filter(|(_, stance)| near + stance.cost < self.budget) {
                let at = point - stance.pose.point(node.ports[self.port].end());
                let far = |(port, lines, price): &(usize, Vec<Rect>, Cost)| {
                    wire_to(at + stance.pose.point(node.ports[*port].end()), lines).min(*price)
                };
                let least = stance.cost + near + others.iter().map(far).sum::<Cost>();
                if least < self.budget {
                    poses.push(Reverse((least, index, at)));
                }
            }
        }
        poses.into()
    }

    fn behind(&self, point: Point, origin: Point, heading: Dir) -> Cost {
        10 * Cost::from(if heading == Dir::Right { point.x < origin.x } else { point.x > origin.x })
    }

    /// Whether the node's body and pins are free there. A pin may stand on a wire that it is meant to join.
    fn fits(&self, canvas: &Canvas, stance: &Stance, at: Point, goals: &[Goals]) -> bool {
        let (node, pose) = (&self.design.nodes[self.node], stance.pose.moved(at));
        let pin_is_free = |(port, goals): (&super::design::Port, &Goals)| {
            let (pin, end) = (pose.point(port.at), pose.point(port.end()));
            let lands = |wire: super::canvas::Wire| {
                goals.iter().any(|&(island, _)| island == wire.island)
                    && (port.stub == 0 || !wire.line.contains(end - pose.dir(port.out).cells(1)))
                    && canvas.lines_of(wire.island).iter().any(|line| line.contains(end))
                    && (port.stub > 0 || canvas.wires.iter().any(|other| other.line.contains(end)))
            };
            canvas.has_room_for_wire(span(pin, end), lands)
        };
        stance.solids.iter().all(|solid| canvas.has_room_for(solid.moved(at)))
            && node.ports.iter().zip(goals).all(pin_is_free)
    }

    fn draw(
        &self,
        base: &Canvas,
        stance: &Stance,
        at: Point,
        goals: &[Goals],
        lifted: &[IslandId],
        limit: Cost,
    ) -> Option<(Cost, Canvas)> {
        let (design, node) = (self.design, &self.design.nodes[self.node]);
        let mut canvas = base.clone();
        let first = canvas.ends.len();
        let heading = canvas.islands[self.island].heading;
        put(
            design,
            &mut canvas,
            self.node,
            stance.pose.moved(at),
            stance.solids.iter().map(|solid| solid.moved(at)),
            heading,
        );
        let origin = base.lines_of(self.island)[0].min;
        let mut cost = stance.cost + self.behind(canvas.ends[first + self.port].at, origin, heading);

        // An island's ends follow it through merges, so one of them stands for it.
        let member = |island| base.ends.iter().position(|end| end.island == island);
        let order = [self.port].into_iter().chain((0..goals.len()).filter(|&port| port != self.port));
        for (port, &(goal, price)) in order.flat_map(|port| goals[port].iter().map(move |goal| (port, goal))) {
            let (own, into) = (canvas.ends[first + port], canvas.ends[member(goal)?].island);
            if own.island == into {
                continue;
            }
            if canvas.lines_of(into).iter().any(|line| line.contains(own.at)) {
                canvas.merge(own.island, into);
                continue;
            }
            let required = (port, goal) == (self.port, self.island) || node.role == Role::Connector;
            cost += match route::connect(&mut canvas, own.island, into, price.min(limit - cost)) {
                None if required => return None,
                wired => wired.unwrap_or(price),
            };
        }
        join_own_pins(design, &mut canvas, first);

        let toll = |solid| self.lanes.toll(solid, |net| node.has_net(net));
        let (price, spots) = fields::best(&canvas, node, &stance.fields, at, toll)?;
        add_fields(design, &mut canvas, self.node, stance.pose.moved(at), spots);
        cost += price;
        let islands = lifted.iter().copied().chain(base.islands.len()..canvas.islands.len());
        for island in islands.collect_vec() {
            if let Some(style) = tags::needed(design, &canvas, island) {
                let tag = tags::best(design, &canvas, island, style, limit - cost, toll)?;
                cost += tag.cost;
                canvas.tags.push(tag);
            }
        }
        (cost < limit).then_some((cost, canvas))
    }
}

/// Adds a node's solids, its stubs and an island for each port, but no fields and no tags.
fn put(design: &Design, canvas: &mut Canvas, id: NodeId, pose: Pose, solids: impl Iterator<Item = Rect>, heading: Dir) {
    let node = &design.nodes[id];
    canvas.solids.extend(solids);
    for port in &node.ports {
        let (island, out) = (canvas.islands.len(), pose.dir(port.out));
        let net = &design.nets[port.net];
        let reach = match () {
            () if node.irregular || net.is_signal() || net.is_ground() => Reach::Nothing,
            () if node.converts_power() || node.is_two_pin() && convention::carries_power(design, id) => Reach::Trunk,
            () if node.role.is_ic() => Reach::Decoupling,
            () => Reach::Nothing,
        };
        canvas.islands.push(Island {
            net: port.net,
            ports: 1,
            heading: convention::heading(node, port.kind, out, heading),
            reach,
        });
        let (pin, at) = (pose.point(port.at), pose.point(port.end()));
        canvas.ends.push(End { pin, at, out, island, node: id, kind: port.kind });
        canvas.add_wire(pin, at, island);
    }
}

fn add_fields(design: &Design, canvas: &mut Canvas, node: NodeId, pose: Pose, spots: [Spot; 2]) {
    canvas.solids.extend(fields::extents(&design.nodes[node], spots));
    canvas.placed.push(Placed { node, pose, fields: spots });
}

/// Runs one wire along neighbouring pins of the same net, among the ends from `first` on.
fn join_own_pins(design: &Design, canvas: &mut Canvas, first: usize) {
    let along = |end: &End| (end.out, if end.out.is_horizontal() { end.at.y } else { end.at.x });
    let order = (first..canvas.ends.len()).sorted_by_key(|&index| along(&canvas.ends[index]));
    for (a, b) in order.tuple_windows() {
        let (a, b) = (canvas.ends[a], canvas.ends[b]);
        let line = span(a.at, b.at);
        let same_net = a.island != b.island && canvas.islands[a.island].net == canvas.islands[b.island].net;
        let near = line.width().min(line.height()) == Nm(0) && line.width() + line.height() <= cells(12);
        let own = |wire: super::canvas::Wire| [a.island, b.island].contains(&wire.island);
        if same_net && a.out == b.out && near && !design.nodes[a.node].irregular && canvas.has_room_for_wire(line, own)
        {
            canvas.add_wire(a.at, b.at, a.island);
            canvas.merge(b.island, a.island);
        }
    }
}

/// A canvas with one node on it and a tag straight ahead of every pin. This cannot fail.
pub fn start(design: &Design, id: NodeId, pose: Pose) -> Canvas {
    let mut canvas = Canvas::default();
    put(design, &mut canvas, id, pose, design.nodes[id].solids(pose).into_iter(), Dir::Right);
    join_own_pins(design, &mut canvas, 0);
    for end in canvas.ends.clone().into_iter().unique_by(|end| end.island) {
        if let Some(style) = tags::needed(design, &canvas, end.island) {
            canvas.tags.push(tags::ahead(design, &canvas, end, style));
        }
    }
    canvas
}

/// Gives the node that `start` put down its fields.
pub fn name_first(design: &Design, canvas: &mut Canvas, id: NodeId, pose: Pose, lanes: &Lanes) {
    let node = &design.nodes[id];
    let spots = fields::best(canvas, node, &fields::choices(node, pose), Point::default(), |solid| {
        lanes.toll(solid, |_| false)
    });
    let spots = spots.map_or_else(|| fields::overhead(canvas), |(_, spots)| spots);
    add_fields(design, canvas, id, pose, spots);
}

/// Wires two islands of one net together, if that costs less than `budget` and leaves room for their tag.
pub fn join(design: &Design, canvas: &mut Canvas, a: IslandId, b: IslandId, budget: Cost, lanes: &Lanes) -> bool {
    let mut joined = canvas.clone();
    joined.lift_tags(a);
    joined.lift_tags(b);
    if route::connect(&mut joined, b, a, budget).is_none() {
        return false;
    }
    if let Some(style) = tags::needed(design, &joined, a) {
        let net = joined.islands[a].net;
        let Some(tag) = tags::best(design, &joined, a, style, 40, |solid| lanes.toll(solid, |own| own == net)) else {
            return false;
        };
        joined.tags.push(tag);
    }
    *canvas = joined;
    true
}
