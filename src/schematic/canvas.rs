//! A cluster of wired parts while it is being drawn. After every step it joins the right pins.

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

impl Placed {
    pub fn moved(self, by: Point) -> Self {
        let (fields, field_solids) =
            (self.fields.map(|spot| spot.moved(by)), self.field_solids.map(|rect| rect.moved(by)));
        Self { node: self.node, pose: self.pose.moved(by), fields, field_solids }
    }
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

impl End {
    pub fn moved(self, by: Point) -> Self {
        Self { pin: self.pin + by, at: self.at + by, ..self }
    }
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
    pub solids: Vec<(NodeId, Rect)>,
    pub wires: Vec<Wire>,
    pub ends: Vec<End>,
    pub islands: Vec<Island>,
    pub tags: Vec<Tag>,
    /// A signal that may be wired throughout gets its label last, so that the label bends no wire.
    pub defers_names: bool,
}

impl Canvas {
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.placed.iter().map(|placed| placed.node)
    }

    /// Where a node that is on the canvas stands among `placed`.
    pub fn index_of(&self, node: NodeId) -> usize {
        self.nodes().take_while(|&other| other != node).count()
    }

    /// The node whose stub `line` is.
    pub fn stub_owner(&self, line: Rect) -> Option<NodeId> {
        self.ends.iter().find(|end| end.pin != end.at && span(end.pin, end.at) == line).map(|end| end.node)
    }

    /// Whether `test` holds for a body, a pin, a field or a tag. Plain loops, as this is the drafter's commonest call.
    pub fn any_solid(&self, mut test: impl FnMut(Rect) -> bool) -> bool {
        any(&self.solids, |&(_, solid)| test(solid)) || self.any_text(test)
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
        let wires = self.wires.iter().filter(|wire| wire.island == island && self.stub_owner(wire.line).is_none());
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
        let first = self.islands.len();
        let wire = |wire: &Wire| Wire { line: wire.line.moved(shift), island: first + wire.island };
        self.placed.extend(other.placed.iter().map(|placed| placed.moved(shift)));
        self.solids.extend(other.solids.iter().map(|&(node, solid)| (node, solid.moved(shift))));
        self.wires.extend(other.wires.iter().map(wire));
        self.ends.extend(other.ends.iter().map(|end| End { island: first + end.island, ..end.moved(shift) }));
        self.tags.extend(other.tags.iter().map(|tag| Tag { island: first + tag.island, ..tag.moved(shift) }));
        self.islands.extend(&other.islands);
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
