//! Puts one more part on a canvas: tries its poses, cheapest first, and keeps the one that reads best.

use itertools::Itertools;

use super::canvas::{Canvas, Cost, End, IslandId, Reach, Wire};
use super::design::{Design, NetId, Node, NodeId, Port};
use super::lanes::Lanes;
use super::place::{join_own_pins, put};
use super::pose::{Dir, Pose, cells, span};
use super::route::{self, Prices};
use super::text::Spot;
use super::{convention, fields, tags};
use crate::circuit::{PinKind, Role};
use crate::geometry::{Nm, Point, Rect};

/// Past this price a wire is harder to follow than a pair of labels.
pub const LABELS: Cost = 120;
/// Past this price two power symbols are plainer than one and a wire.
const SYMBOLS: Cost = 110;
/// How many cells from its island a part may stand, across and down.
const REACH: (i64, i64) = (44, 20);
/// The poses that are drawn in full on a guess at their wires, and then on a survey of what the wires cost.
const GUESSES: usize = 4;
const TRIALS: usize = 20;
/// The price of a body or its fields close to something else.
const CRAMPED: Cost = 9;
/// The price of a part that hangs from a trunk, but stands before the trunk's start.
const UPSTREAM: Cost = 40;

/// A node in one of its stances, at the origin.
struct Stance {
    pose: Pose,
    cost: Cost,
    solids: Vec<Rect>,
    fields: Vec<(Cost, [Spot; 2])>,
    /// Where the wired port would stand in line with a pin that faces it, or centre the part on an amplifier.
    column: Option<Nm>,
    /// The most that standing away from the column adds.
    pull: Cost,
}

impl Stance {
    fn price(&self, port: Point) -> Cost {
        self.cost
            + self.column.map_or(0, |x| {
                if (port.x - x).abs() <= cells(1) { 0 } else { 8 + ((port.x - x).abs().0 / cells(1).0).min(self.pull) }
            })
    }
}

/// The line along which an island grows.
struct Spine {
    origin: Point,
    heading: Dir,
    /// The price of each cell above or below it.
    stiffness: Cost,
}

impl Spine {
    fn is_behind(&self, point: Point) -> bool {
        self.stiffness > 0
            && if self.heading == Dir::Right { point.x.0 < self.origin.x.0 } else { point.x.0 > self.origin.x.0 }
    }

    fn price(&self, point: Point) -> Cost {
        (12 + 4 * self.stiffness) * Cost::from(self.is_behind(point))
            + self.stiffness * (point.y - self.origin.y).abs().0 / cells(1).0
    }
}

/// The islands that a port should be wired to, with what that may cost.
type Goals = Vec<(IslandId, Cost)>;

/// A port, what a wire to one of its goals costs and may cost, and whether that goal is the island to be joined.
type Target<'a> = (usize, Prices<'a>, Cost, bool);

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
        let targets: Vec<_> = (goals.iter().enumerate())
            .flat_map(|(port, goals)| goals.iter().map(move |&(island, price)| (port, island, price)))
            .collect();

        let mut best: Option<(Cost, Canvas)> = None;
        let mut tried = Vec::new();
        for trials in [GUESSES, GUESSES + TRIALS] {
            let limit = |best: &Option<(Cost, Canvas)>| best.as_ref().map_or(self.budget, |(cost, _)| *cost);
            let area = self.area(canvas, limit(&best));
            let reach = |&(_, island, price): &(usize, IslandId, Cost)| match trials {
                GUESSES => Prices::guessed(&base, island),
                _ => Prices::surveyed(&base, island, area.grown(cells(4)), price.min(limit(&best)), self.lanes),
            };
            let targets = targets.iter().map(|target| (target.0, reach(target), target.2, target.1 == self.island));
            let mut queue = self.poses(canvas, &goals, &stances, area, &targets.collect_vec(), limit(&best));
            while tried.len() < trials {
                let Some((least, index, at)) = queue.next().filter(|pose| pose.0 < limit(&best)) else {
                    return best;
                };
                let (stance, limit) = (&stances[index], limit(&best));
                let body = stance.pose.moved(at).rect(node.body);
                let toll = self.lanes.toll(body, None);
                if least + toll >= limit || tried.contains(&(index, at)) || !self.fits(&base, stance, at, &goals) {
                    continue;
                }
                let toll = toll + CRAMPED * Cost::from(base.crowds(body) || base.has_wire_near(body));
                let fields = fields::best(&base, node, &stance.fields, at, |solid| self.field_toll(&base, solid));
                if fields.is_some_and(|(price, _)| least + toll + price < limit) {
                    tried.push((index, at));
                    let drawn = self.draw(&base, stance, at, &goals, &lifted, limit - toll);
                    best = drawn.map(|(cost, drawn)| (cost + toll, drawn)).or(best);
                }
            }
        }
        best
    }

    fn field_toll(&self, base: &Canvas, solid: Rect) -> Cost {
        self.lanes.toll(solid, None) + CRAMPED * Cost::from(base.crowds(solid))
    }

    /// Where the wired port may stand for less than `limit`.
    fn area(&self, canvas: &Canvas, limit: Cost) -> Rect {
        let island = canvas.lines_of(self.island).into_iter().reduce(Rect::union).unwrap_or_default();
        let reach = Point::new(cells(REACH.0.min(limit)), cells(REACH.1.min(limit / 2)));
        Rect { min: island.min - reach, max: island.max + reach }
    }

    fn goals(&self, canvas: &Canvas, port: usize) -> Goals {
        let node = &self.design.nodes[self.node];
        let net = node.ports[port].net;
        let others = canvas.islands_of(net).filter(|&island| island != self.island || port != self.port);
        let mut goals: Goals = (port == self.port).then_some((self.island, LABELS)).into_iter().collect();
        if self.design.nets[net].is_wired() {
            goals.extend(others.take(2).map(|island| (island, LABELS)));
        } else if port != self.port && node.is_two_pin() {
            // A divider or a choke belongs on the trunk; the end of a string may as well have its own symbol.
            let at_a_chip = canvas.ends_of(self.island).any(|end| !self.design.nodes[end.node].is_two_pin());
            let price =
                if at_a_chip || canvas.islands[self.island].reach == Reach::Trunk { SYMBOLS } else { SYMBOLS / 3 };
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
        let straddled = self.straddled(canvas);
        // Between two pins on one side of a chip, as a crystal or a terminator is, a part stands upright.
        let plain = |end: &End| matches!(end.kind, PinKind::Input | PinKind::Output | PinKind::Bidirectional);
        let beside = |other: &End| {
            let twin = |end: &End| (end.node, end.out) == (other.node, other.out) && plain(end) && plain(other);
            other.out.is_horizontal()
                && !self.design.nodes[other.node].converts_power()
                && canvas.ends_of(self.island).any(twin)
        };
        let mut far = goals.iter().flatten().filter(|&&(island, _)| island != self.island);
        let same_side = straddled.is_none() && far.any(|&(island, _)| canvas.ends_of(island).any(beside));
        let faces = |end: &End| island.reach == Reach::Nothing && !self.design.nodes[end.node].role.is_capacitor();
        let stance = |(pose, cost): (Pose, Cost)| {
            let out = pose.dir(node.ports[self.port].out);
            let lie = match node.is_two_pin() {
                true if same_side => 24 * Cost::from(out.is_horizontal()),
                true if straddled.is_some() => 50 * Cost::from(!out.is_horizontal()),
                true => {
                    let bridges = !goals[1 - self.port].is_empty();
                    convention::lie(self.design, self.node, self.port, island, out.opposite(), upright, bridges)
                }
                false if out == island.heading => 30,
                false => 0,
            };
            let column = match out.is_horizontal() {
                true => straddled.map(|x| x + out.cells(3).x),
                false => {
                    canvas.ends_of(self.island).find(|end| end.out == out.opposite() && faces(end)).map(|end| end.at.x)
                }
            };
            Stance {
                pose,
                cost: cost + lie,
                solids: node.solids(pose),
                fields: fields::choices(node, pose),
                column,
                pull: if straddled.is_some() { 40 } else { 6 },
            }
        };
        convention::stances(self.design, node)
            .into_iter()
            .map(stance)
            .filter(|stance| stance.cost < self.budget)
            .collect()
    }

    /// The middle of the part from whose one side to the other the node leads, as feedback or a step-up choke does.
    fn straddled(&self, canvas: &Canvas) -> Option<Nm> {
        let node = &self.design.nodes[self.node];
        let wired = |net: NetId| self.design.nets[net].is_signal() || convention::carries_power(self.design, self.node);
        let spans = |other: &Node| {
            let on = |side| {
                other.ports.iter().filter(move |port| port.out == side && node.has_net(port.net) && wired(port.net))
            };
            other.role.is_ic()
                && other.body.height() <= cells(20)
                && on(Dir::Left).any(|left| on(Dir::Right).any(|right| left.net != right.net))
        };
        let placed = canvas.placed.iter().find(|placed| node.is_two_pin() && spans(&self.design.nodes[placed.node]))?;
        Some(placed.pose.rect(self.design.nodes[placed.node].body).centre().x)
    }

    /// Every stance at every second grid point of `area`, by the least that it could cost.
    fn poses(
        &self,
        canvas: &Canvas,
        goals: &[Goals],
        stances: &[Stance],
        area: Rect,
        targets: &[Target],
        limit: Cost,
    ) -> impl Iterator<Item = (Cost, usize, Point)> + use<> {
        let (node, spine) = (&self.design.nodes[self.node], self.spine(canvas, self.island, goals));
        let (own, others): (Vec<&Target>, Vec<_>) =
            targets.iter().partition(|target| target.0 == self.port && target.3);
        let steps = |from: Nm, to: Nm| (from.0 / cells(2).0..=to.0 / cells(2).0).map(|step| cells(step * 2));
        let (first, last) = (area.min - spine.origin, area.max - spine.origin);
        let end = |stance: &Stance, port: usize| stance.pose.point(node.ports[port].end());
        let offsets = |stance: &Stance| {
            let wired = end(stance, self.port);
            (wired, others.iter().map(|target| (end(stance, target.0) - wired, &target.1, target.2)).collect_vec())
        };
        let (offsets, columns) = (stances.iter().map(offsets).collect_vec(), steps(first.x, last.x).collect_vec());
        let cheapest = stances.iter().map(|stance| stance.cost).min().unwrap_or(limit);
        let mut by_price = vec![Vec::new(); limit.max(0) as usize];
        for y in steps(first.y, last.y) {
            for &x in &columns {
                let point = spine.origin + Point::new(x, y);
                let near = own[0].1.at(point, limit) + spine.price(point);
                if near + cheapest >= limit {
                    continue;
                }
                for (index, stance) in stances.iter().enumerate() {
                    let (wired, far) = &offsets[index];
                    let mut least = stance.price(point) + near;
                    for &(offset, prices, price) in far {
                        least += if least < limit { prices.at(point + offset, price) } else { 0 };
                    }
                    if least < limit {
                        by_price[least as usize].push((least, index, point - *wired));
                    }
                }
            }
        }
        // Only the first few are ever drawn, so they are sorted one price at a time.
        by_price.into_iter().flat_map(|poses| poses.into_iter().sorted_unstable())
    }

    fn spine(&self, canvas: &Canvas, id: IslandId, goals: &[Goals]) -> Spine {
        let island = canvas.islands[id];
        let stiffness = match island.reach {
            _ if self.straddled(canvas).is_some() => 0,
            Reach::Trunk => 4,
            _ if goals.iter().flatten().count() > 1 => 0,
            Reach::Decoupling => 0,
            Reach::Nothing if self.design.nodes[self.node].role.is_ic() => 8,
            Reach::Nothing => 1,
        };
        // Of the pins that began the island, the top one carries the trunk.
        let first = canvas.ends_of(id).next().map(|end| end.node);
        let begun = canvas.ends_of(id).filter(|end| Some(end.node) == first);
        let own = begun.min_by_key(|end| (end.out != island.heading, end.at.y));
        Spine { origin: own.map(|end| end.at).unwrap_or_default(), heading: island.heading, stiffness }
    }

    /// Whether the node's body and pins are free there. A pin may stand on a wire that it is meant to join.
    fn fits(&self, canvas: &Canvas, stance: &Stance, at: Point, goals: &[Goals]) -> bool {
        let (node, pose) = (&self.design.nodes[self.node], stance.pose.moved(at));
        let pin_is_free = |(port, goals): (&Port, &Goals)| {
            let (pin, end) = (pose.point(port.at), pose.point(port.end()));
            let lands = |wire: Wire| {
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

        let wired = canvas.ends[first + self.port].at;
        let mut cost = stance.price(wired) + self.spine(base, self.island, goals).price(wired);
        for (port, goals_here) in goals.iter().enumerate().filter(|&(port, _)| port != self.port) {
            let trunks = goals_here.iter().filter(|&&(island, _)| base.islands[island].reach == Reach::Trunk);
            let behind = |&&(island, _): &&(IslandId, Cost)| {
                self.spine(base, island, goals).is_behind(canvas.ends[first + port].at)
            };
            cost += trunks.filter(behind).count() as Cost * UPSTREAM;
        }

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
            cost += match route::connect(&mut canvas, own.island, into, price.min(limit - cost), self.lanes) {
                None if required || cost + price >= limit => return None,
                wired => wired.unwrap_or(price),
            };
        }
        join_own_pins(design, &mut canvas, first);
        for [a, b] in (first..canvas.ends.len()).array_combinations() {
            let (a, b) = (canvas.ends[a].island, canvas.ends[b].island);
            let net = canvas.islands[a].net;
            if a != b && net == canvas.islands[b].net && design.nets[net].is_signal() && node.role != Role::Tvs {
                cost += route::connect(&mut canvas, a.max(b), a.min(b), LABELS.min(2 * (limit - cost)), self.lanes)
                    .unwrap_or(LABELS)
                    / 2;
            }
        }

        if node.is_two_pin() {
            let aside = Dir::from_angle(canvas.ends[first].out.angle() + 90).by(Nm::from_mm(1.1));
            let body = stance.pose.moved(at).rect(node.body);
            let flanks = body.moved(aside).union(body.moved(Point::default() - aside));
            cost +=
                CRAMPED * Cost::from(canvas.wires[base.wires.len()..].iter().any(|wire| flanks.overlaps(wire.line)));
        }

        let toll = |solid| self.field_toll(base, solid);
        let (price, spots) = fields::best(&canvas, node, &stance.fields, at, toll)?;
        fields::add(design, &mut canvas, self.node, stance.pose.moved(at), spots);
        cost += price;
        let islands = lifted.iter().copied().chain(base.islands.len()..canvas.islands.len());
        cost += tags::add(design, &mut canvas, islands, limit - cost, self.lanes)?;
        (cost < limit).then_some((cost, canvas))
    }
}
