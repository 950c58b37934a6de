//! What the search is given: boxes, pads and what pulls them together. It knows nothing of circuits.

use super::plane::{Area, Mm2, mm2};
use super::terrain::Terrain;
use crate::board::Edge;

#[derive(Debug, Clone, Default)]
pub struct Problem {
    pub bodies: Vec<Body>,
    /// Each body's pads lie together, in the order of the bodies.
    pub pads: Vec<Pad>,
    pub nets: Vec<Net>,
    pub ties: Vec<Tie>,
    pub apart: Vec<Apart>,
    pub site: Site,
}

/// A footprint, or a row of them that moves as one. Its boxes are about its own origin, as on the front.
#[derive(Debug, Clone, Default)]
pub struct Body {
    /// Nothing else on its side may enter.
    pub courtyard: Area,
    /// Must lie within the outline's bounds. A body at an edge has this box against that edge.
    pub footing: Area,
    /// Must lie on the board, where the board is not a plain rectangle.
    pub copper: Area,
    /// Room for tracks to leave the pads, which other bodies enter at a cost.
    pub escape: Area,
    /// The part of that room which even its own capacitors leave free.
    pub fan_out: Area,
    /// Pads that other tracks have to go around.
    pub barrier: Option<Area>,
    /// Leads that come through to the other side.
    pub through: Option<Area>,
    /// Kept free on both sides, and allowed to hang over the edge.
    pub keep_out: Option<Area>,
    /// Length and height of its text on the silkscreen.
    pub label: Option<Mm2>,
    /// Whether the label has to be on the side away from the body's edge.
    pub label_inward: bool,
    pub anchor: Anchor,
    pub sides: Sides,
    /// The body that it serves, and moves with.
    pub leader: Option<usize>,
    /// Bodies of one kind look best in a row.
    pub kind: usize,
    pub block: Option<usize>,
    /// The direction in which a row's references count up, which should be rightward or downward.
    pub reads: Mm2,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Sides {
    #[default]
    Front,
    Back,
    Either,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Anchor {
    #[default]
    Free,
    /// Already on the board, at this point and unturned.
    Fixed(Mm2),
    /// At this point, turned as suits it.
    Pinned(Mm2),
    Edge {
        /// The body's side that has to look outward.
        facing: Option<Edge>,
        required: Option<Edge>,
        preferred: Option<Edge>,
    },
    /// One of two pin headers that face each other across the board on a common grid.
    Header {
        edge: Edge,
        /// Between the two; if `None`, the most whole pitches that the board has room for.
        spacing: Option<f32>,
        /// Along the edge, from its middle.
        shift: f32,
    },
    /// A mounting hole. `corner` is -1 or 1 on each axis, or 0 for the middle.
    Hole { corner: Mm2, pattern: Pattern },
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Pattern {
    pub spacing: [Option<f32>; 2],
    pub inset: f32,
    /// Whether a fixed spacing starts at `inset`, rather than lying in the middle of the board.
    pub from_corner: bool,
}

impl Pattern {
    pub fn position(&self, corner: Mm2, board: Mm2) -> Mm2 {
        let along = |sign: f32, side: f32, spacing: Option<f32>| match spacing {
            Some(spacing) if self.from_corner && spacing > 0.0 => self.inset + (sign + 1.0) * spacing / 2.0,
            Some(spacing) => (side + sign * spacing) / 2.0,
            None => side / 2.0 + sign * (side / 2.0 - self.inset),
        };
        mm2(along(corner.x, board.x, self.spacing[0]), along(corner.y, board.y, self.spacing[1]))
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Pad {
    pub body: usize,
    pub copper: Area,
    /// Where a track leaves it.
    pub exit: Mm2,
}

#[derive(Debug, Clone)]
pub struct Net {
    pub pads: Vec<usize>,
    pub pull: Pull,
    /// How many of the first pads are joined before the others, and how hard they pull.
    pub trunk: (usize, Pull),
}

#[derive(Debug, Clone, Copy)]
pub struct Pull {
    /// The cost of a millimetre; a plain signal's is 1.
    pub weight: f32,
    /// Whether its crossings count. A rail's taps have too many ways round for them to say anything.
    pub crosses: bool,
}

/// Two pads that belong close together.
#[derive(Debug, Clone, Copy)]
pub struct Tie {
    pub pads: [usize; 2],
    pub weight: f32,
    /// The gap beyond which the cost rises steeply.
    pub limit: f32,
}

#[derive(Debug, Clone, Copy)]
pub struct Apart {
    pub bodies: [usize; 2],
    pub gap: f32,
    pub weight: f32,
}

/// The board, with its top left corner at the origin. The search picks a size between the two.
#[derive(Debug, Clone, Default)]
pub struct Site {
    pub least: Mm2,
    pub most: Mm2,
    /// How many copies of it will stand side by side, which makes its width count for more; 0 for a whole board.
    pub abreast: usize,
    /// From 0 to 2: how much larger it is than its parts need, and so how hard they are drawn to its middle.
    pub spare: f32,
    pub terrain: Option<Terrain>,
}

/// Where a body is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pose {
    pub at: Mm2,
    /// Quarter turns, anticlockwise.
    pub turn: u8,
    pub back: bool,
    /// The board's edge that it is at, if it is anchored to one.
    pub edge: Edge,
    /// The side of the courtyard that has the label, and whether that reads upward.
    pub label: (Edge, bool),
}

impl Pose {
    pub fn point(&self, local: Mm2) -> Mm2 {
        local.oriented(self.turn, self.back) + self.at
    }

    pub fn area(&self, local: Area) -> Area {
        local.oriented(self.turn, self.back).moved(self.at)
    }

    /// Where it ends when the point `from` goes to `to`, and everything turns about that.
    pub fn carried(self, from: Mm2, to: Mm2, turn: u8) -> Self {
        let label = (Edge::towards(self.label.0.outward().oriented(turn, false)), self.label.1 ^ (turn % 2 == 1));
        Self { at: to + (self.at - from).oriented(turn, false), turn: (self.turn + turn) % 4, label, ..self }
    }

    /// Where a label of `size` goes beside `courtyard`.
    pub fn label_area(&self, courtyard: Area, size: Mm2) -> Area {
        let (side, upright) = self.label;
        let size = if upright { mm2(size.y, size.x) } else { size };
        let (outward, half) = (side.outward(), (courtyard.size() + size) * 0.5);
        Area::centred(courtyard.centre() + mm2(outward.x * half.x, outward.y * half.y), size)
    }
}

impl Body {
    pub fn is_fixed(&self) -> bool {
        matches!(self.anchor, Anchor::Fixed(_))
    }

    /// About the surface that it takes with its label and its share of the room between parts.
    pub fn demand(&self) -> f32 {
        (self.courtyard.surface() + self.escape.surface()) / 2.0 + self.label.map_or(0.0, |size| size.x * size.y)
    }
}

impl Problem {
    /// About the surface that the fuller side needs.
    pub fn demand(&self) -> f32 {
        let on = |sides| self.bodies.iter().filter(|body| body.sides == sides).map(Body::demand).sum::<f32>();
        let (front, back) = (on(Sides::Front), on(Sides::Back));
        front.max(back).max((front + back + on(Sides::Either)) / 2.0)
    }
}
