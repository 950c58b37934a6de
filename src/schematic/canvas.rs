//! A cluster of wired parts while it is being drawn. After every step it is a complete and correct drawing.

use super::design::{NetId, NodeId};
use super::pose::{Dir, GRID, Pose, span, touches};
use super::tags::Tag;
use super::text::Spot;
use crate::circuit::PinKind;
use crate::geometry::{Nm, Point, Rect};

/// What a choice costs the reader; one cell of level wire costs 1.
pub type Cost = i64;

/// Kept free round a wire.
pub const WIRE_GAP: Nm = Nm::from_mm(0.3);
/// Kept free beside and above solids. Rows at the pitch of pins leave little room above.
const SOLID_GAP: Point = Point::from_mm(0.9, 0.28);

const ELBOW_ROOM: Point = Point::from_mm(2.6, 1.1);

pub type IslandId = usize;

/// Pins of one net that are joined by wires. Labels and power symbols join the islands of a net.
#[derive(Debug, Clone, Copy)]
pub struct Island {
    pub net: NetId,
    /// How many of the net's ports it holds; none once it is merged into another.
    pub ports: usize,
    /// The side to which it grows.
    pub heading: Dir,
    pub reach: Reach,
}

/// What may be wired to an island of a supply rail.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Nothing,
    /// The capacitors of the part whose pin it is.
    Decoupling,
    /// The rail is the subject here, as at a regulator: capacitors, series parts and connectors.
    Trunk,
}

#[derive(Debug, Clone, Copy)]
pub struct Placed {
    pub node: NodeId,
    pub pose: Pose,
    /// The reference and the value.
    pub fields: [Spot; 2],
    pub field_solids: [Rect; 2],
}

/// A connected pin.
#[derive(Debug, Clone, Copy)]
pub struct End {
    pub pin: Point,
    /// Where other wires may start: the far end of the pin's stub, if it has one.
    pub at: Point,
    pub out: Dir,
    pub island: IslandId,
    pub node: NodeId,
    pub kind: PinKind,
    /// Nothing is to be wired on here.
    pub apart: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Wire {
    pub line: Rect,
    pub island: IslandId,
}

#[derive(Debug, Clone, Default)]
pub struct Canvas {
    pub placed: Vec<Placed>,
    /// Bodies and pins.
    pub solids: Vec<Rect>,
    pub wires: Vec<Wire>,
    pub ends: Vec<End>,
    pub islands: Vec<Island>,
    pub tags: Vec<Tag>,
}

impl Canvas {
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.placed.iter().map(|placed| placed.node)
    }

    /// Whether `test` holds for a body, a pin, a field or a tag. Plain loops, as this is the drafter's commonest call.
    pub fn any_solid(&self, mut test: impl FnMut(Rect) -> bool) -> bool {
        any(&self.solids, |&solid| test(solid)) || self.any_text(test)
    }

    fn any_text(&self, mut test: impl FnMut(Rect) -> bool) -> bool {
        any(&self.placed, |placed| test(placed.field_solids[0]) || test(placed.field_solids[1]))
            || any(&self.tags, |tag| test(tag.solids[0]) || test(tag.solids[1]))
    }

    /// Whether `test` holds for a wire, be it a tag's, or for a bare pin taken as a wire of no length.
    pub fn any_wire(&self, mut test: impl FnMut(Wire) -> bool) -> bool {
        let mut leg = |from: Point, to: Point, island| test(Wire { line: span(from, to), island });
        any(&self.wires, |wire| leg(wire.line.min, wire.line.max, wire.island))
            || any(&self.ends, |end| end.at == end.pin && leg(end.at, end.at, end.island))
            || any(&self.tags, |&Tag { path: [a, b, c], island, .. }| {
                a != b && leg(a, b, island) || b != c && leg(b, c, island)
            })
    }

    pub fn all_wires(&self) -> Vec<Wire> {
        let mut wires = Vec::new();
        self.any_wire(|wire| (wires.push(wire), false).1);
        wires
    }

    pub fn ends_of(&self, island: IslandId) -> impl Iterator<Item = &End> {
        self.ends.iter().filter(move |end| end.island == island)
    }

    /// Where a wire may join the island: its ends, and its wires other than stubs.
    pub fn lines_of(&self, island: IslandId) -> Vec<Rect> {
        let is_stub = |line| self.ends_of(island).any(|end| span(end.pin, end.at) == line);
        let wires = self.wires.iter().filter(|wire| wire.island == island && !is_stub(wire.line));
        self.ends_of(island).map(|end| span(end.at, end.at)).chain(wires.map(|wire| wire.line)).collect()
    }

    pub fn islands_of(&self, net: NetId) -> impl Iterator<Item = IslandId> {
        (0..self.islands.len()).filter(move |&id| self.islands[id].net == net && self.islands[id].ports > 0)
    }

    pub fn has_room_for(&self, solid: Rect) -> bool {
        let (padded, near) = (Rect { min: solid.min - SOLID_GAP, max: solid.max + SOLID_GAP }, solid.grown(WIRE_GAP));
        !self.any_solid(|other| other.overlaps(padded)) && !self.any_wire(|wire| near.overlaps(wire.line))
    }

    /// Whether something else is so close to `solid` that the two look cramped, or text looks as if it were another's.
    pub fn crowds(&self, solid: Rect) -> bool {
        let padded = Rect { min: solid.min - ELBOW_ROOM, max: solid.max + ELBOW_ROOM };
        self.any_solid(|other| other.overlaps(padded))
    }

    pub fn has_wire_near(&self, solid: Rect) -> bool {
        let padded = Rect { min: solid.min - ELBOW_ROOM, max: solid.max + ELBOW_ROOM };
        any(&self.wires, |wire| padded.overlaps(wire.line))
    }

    /// Whether a field or a tag is within a cell of `solid`.
    pub fn has_text_near(&self, solid: Rect) -> bool {
        let near = solid.grown(GRID);
        self.any_text(|other| other.overlaps(near))
    }

    /// Whether a wire along `line` would meet no solid, and no other wire than those that `may_touch`.
    pub fn has_room_for_wire(&self, line: Rect, may_touch: impl Fn(Wire) -> bool) -> bool {
        let near = line.grown(WIRE_GAP);
        !self.any_solid(|solid| solid.overlaps(near))
            && !self.any_wire(|wire| touches(wire.line, line) && !may_touch(wire))
    }

    pub fn add_wire(&mut self, from: Point, to: Point, island: IslandId) {
        if from != to {
            self.wires.push(Wire { line: span(from, to), island });
        }
    }

    pub fn lift_tags(&mut self, island: IslandId) {
        self.tags.retain(|tag| tag.island != island);
    }

    /// Makes `from` part of `into`, after a wire has joined them.
    pub fn merge(&mut self, from: IslandId, into: IslandId) {
        let wires = self.wires.iter_mut().map(|wire| &mut wire.island);
        for island in wires.chain(self.ends.iter_mut().map(|end| &mut end.island)).filter(|island| **island == from) {
            *island = into;
        }
        let output = self.ends_of(into).find(|end| end.kind == PinKind::Output && end.out.is_horizontal());
        self.islands[into].heading = output.map_or(self.islands[into].heading, |end| end.out);
        self.islands[into].ports += std::mem::take(&mut self.islands[from].ports);
        self.islands[into].reach = self.islands[into].reach.max(self.islands[from].reach);
    }

    pub fn bounds(&self) -> Rect {
        let mut all: Option<Rect> = None;
        let mut add = |rect: Rect| (all = Some(all.map_or(rect, |all| all.union(rect))), false).1;
        self.any_solid(&mut add);
        self.any_wire(|wire| add(wire.line));
        all.unwrap_or_default()
    }

    /// Adds all of `other`, moved by `shift`. Its islands are numbered on from the last.
    pub fn append(&mut self, other: &Self, shift: Point) {
        let (mut other, first) = (other.clone(), self.islands.len());
        other.move_where(shift, |_| true);
        self.placed.extend(other.placed);
        self.solids.extend(other.solids);
        self.wires.extend(other.wires.into_iter().map(|wire| Wire { island: first + wire.island, ..wire }));
        self.ends.extend(other.ends.into_iter().map(|end| End { island: first + end.island, ..end }));
        self.tags.extend(other.tags.into_iter().map(|tag| Tag { island: first + tag.island, ..tag }));
        self.islands.extend(other.islands);
    }

    /// Moves what stands at the points that `moves`. A wire with one such end is stretched. All points of one part must
    /// get the same answer.
    pub fn move_where(&mut self, by: Point, moves: impl Fn(Point) -> bool) {
        let moved = |point: Point| if moves(point) { point + by } else { point };
        let pin_of = |node| self.ends.iter().find(|end| end.node == node).map(|end| end.pin);
        for placed in self.placed.iter_mut().filter(|placed| moves(pin_of(placed.node).unwrap_or(placed.pose.at))) {
            placed.pose = placed.pose.moved(by);
            placed.fields = placed.fields.map(|spot| spot.moved(by));
            placed.field_solids = placed.field_solids.map(|solid| solid.moved(by));
        }
        self.solids.iter_mut().filter(|solid| moves(solid.centre())).for_each(|solid| *solid = solid.moved(by));
        self.wires.iter_mut().for_each(|wire| wire.line = span(moved(wire.line.min), moved(wire.line.max)));
        self.ends.iter_mut().for_each(|end| (end.pin, end.at) = (moved(end.pin), moved(end.at)));
        for tag in self.tags.iter_mut().filter(|tag| moves(tag.path[0])) {
            (tag.path, tag.solids) = (tag.path.map(|point| point + by), tag.solids.map(|solid| solid.moved(by)));
        }
    }
}

/// [`Iterator::any`] without the calls for each item that a development build makes of it.
fn any<T>(mut items: &[T], mut test: impl FnMut(&T) -> bool) -> bool {
    while let [item, rest @ ..] = items {
        if test(item) {
            return true;
        }
        items = rest;
    }
    false
}

/// The grid points of a wire.
pub fn points_of(line: Rect) -> impl Iterator<Item = Point> {
    let along = if line.width() > Nm(0) { Dir::Right } else { Dir::Down };
    (0..).map(move |step| line.min + along.cells(step)).take_while(move |&point| line.contains(point))
}
