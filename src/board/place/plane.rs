//! The search's own geometry: millimetres in single floats, which it compares by the hundred million.
//! Only exactly rounded operations are used, so every machine finds the same placement.

use std::ops::{Add, Mul, Sub};

use crate::board::Edge;
use crate::geometry::{Nm, Point, Rect};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Mm2 {
    pub x: f32,
    pub y: f32,
}

pub const fn mm2(x: f32, y: f32) -> Mm2 {
    Mm2 { x, y }
}

impl Mm2 {
    /// Mirrored top to bottom if `back`, then turned anticlockwise by quarters, as KiCad places a footprint.
    pub fn oriented(self, turn: u8, back: bool) -> Self {
        let (x, y) = (self.x, if back { -self.y } else { self.y });
        match turn % 4 {
            0 => mm2(x, y),
            1 => mm2(y, -x),
            2 => mm2(-x, -y),
            _ => mm2(-y, x),
        }
    }

    /// About the length of a track with 45-degree bends.
    pub fn track_length(self) -> f32 {
        let (x, y) = (self.x.abs(), self.y.abs());
        if x > y { x + 0.5 * y } else { y + 0.5 * x }
    }

    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    pub fn snapped(self, grid: f32) -> Self {
        mm2((self.x / grid).round() * grid, (self.y / grid).round() * grid)
    }

    /// To the micrometre, which hides the floats' error.
    pub fn point(self) -> Point {
        let exact = |mm: f32| Nm((f64::from(mm) * 1e3).round() as i64 * 1000);
        Point::new(exact(self.x), exact(self.y))
    }
}

impl From<Point> for Mm2 {
    fn from(point: Point) -> Self {
        mm2(point.x.mm() as f32, point.y.mm() as f32)
    }
}

impl Add for Mm2 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        mm2(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Mm2 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        mm2(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Mm2 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        mm2(self.x * factor, self.y * factor)
    }
}

impl Edge {
    pub(in crate::board) const ALL: [Self; 4] = [Self::Left, Self::Bottom, Self::Right, Self::Top];

    pub(in crate::board) fn outward(self) -> Mm2 {
        match self {
            Self::Left => mm2(-1.0, 0.0),
            Self::Right => mm2(1.0, 0.0),
            Self::Top => mm2(0.0, -1.0),
            Self::Bottom => mm2(0.0, 1.0),
        }
    }

    /// The edge that `direction` mostly points at.
    pub(in crate::board) fn towards(direction: Mm2) -> Self {
        match (direction.x.abs() > direction.y.abs(), direction.x < 0.0, direction.y < 0.0) {
            (true, true, _) => Self::Left,
            (true, false, _) => Self::Right,
            (false, _, true) => Self::Top,
            (false, _, false) => Self::Bottom,
        }
    }

    pub(in crate::board) fn opposite(self) -> Self {
        Self::towards(self.outward() * -1.0)
    }

    pub(in crate::board) fn is_upright(self) -> bool {
        matches!(self, Self::Left | Self::Right)
    }
}

/// An upright box.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Area {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Area {
    pub fn between(a: Mm2, b: Mm2) -> Self {
        let (left, right) = if a.x < b.x { (a.x, b.x) } else { (b.x, a.x) };
        let (top, bottom) = if a.y < b.y { (a.y, b.y) } else { (b.y, a.y) };
        Self { left, top, right, bottom }
    }

    pub fn centred(centre: Mm2, size: Mm2) -> Self {
        Self::between(centre - size * 0.5, centre + size * 0.5)
    }

    pub fn around(areas: impl IntoIterator<Item = Self>) -> Option<Self> {
        areas.into_iter().reduce(Self::union)
    }

    pub fn size(self) -> Mm2 {
        mm2(self.right - self.left, self.bottom - self.top)
    }

    pub fn surface(self) -> f32 {
        (self.right - self.left) * (self.bottom - self.top)
    }

    pub fn centre(self) -> Mm2 {
        mm2((self.left + self.right) * 0.5, (self.top + self.bottom) * 0.5)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub fn grown(self, by: f32) -> Self {
        Self { left: self.left - by, top: self.top - by, right: self.right + by, bottom: self.bottom + by }
    }

    pub fn moved(self, by: Mm2) -> Self {
        Self { left: self.left + by.x, top: self.top + by.y, right: self.right + by.x, bottom: self.bottom + by.y }
    }

    pub fn oriented(self, turn: u8, back: bool) -> Self {
        Self::between(mm2(self.left, self.top).oriented(turn, back), mm2(self.right, self.bottom).oriented(turn, back))
    }

    /// How far the box reaches from the origin towards `edge`.
    pub fn reach(self, edge: Edge) -> f32 {
        match edge {
            Edge::Left => -self.left,
            Edge::Right => self.right,
            Edge::Top => -self.top,
            Edge::Bottom => self.bottom,
        }
    }

    pub fn with_reach(self, edge: Edge, reach: f32) -> Self {
        match edge {
            Edge::Left => Self { left: -reach, ..self },
            Edge::Right => Self { right: reach, ..self },
            Edge::Top => Self { top: -reach, ..self },
            Edge::Bottom => Self { bottom: reach, ..self },
        }
    }

    pub fn meets(&self, other: &Self) -> bool {
        (self.left < other.right) & (other.left < self.right) & (self.top < other.bottom) & (other.top < self.bottom)
    }

    /// The surface that both cover.
    pub fn shared(&self, other: &Self) -> f32 {
        if !self.meets(other) {
            return 0.0;
        }
        (self.right.min(other.right) - self.left.max(other.left))
            * (self.bottom.min(other.bottom) - self.top.max(other.top))
    }

    /// The shortest move that parts the two; negative when they are apart already.
    pub fn depth(&self, other: &Self) -> f32 {
        (self.right - other.left).min(other.right - self.left).min(self.bottom - other.top).min(other.bottom - self.top)
    }

    pub fn gap(&self, other: &Self) -> f32 {
        let x = (other.left - self.right).max(self.left - other.right).max(0.0);
        let y = (other.top - self.bottom).max(self.top - other.bottom).max(0.0);
        (x * x + y * y).sqrt()
    }

    /// By how much it sticks out of `outer`, summed over the sides.
    pub fn excess(&self, outer: &Self) -> f32 {
        (outer.left - self.left).max(0.0)
            + (self.right - outer.right).max(0.0)
            + (outer.top - self.top).max(0.0)
            + (self.bottom - outer.bottom).max(0.0)
    }

    /// Whether the endless line through two points passes through the box.
    pub fn straddles(&self, from: Mm2, to: Mm2) -> bool {
        let (along, size, off) = (to - from, self.size(), self.centre() - from);
        (along.x * off.y - along.y * off.x).abs() * 2.0 < along.x.abs() * size.y + along.y.abs() * size.x
    }

    pub fn rect(self) -> Rect {
        Rect { min: mm2(self.left, self.top).point(), max: mm2(self.right, self.bottom).point() }
    }
}

impl From<Rect> for Area {
    fn from(rect: Rect) -> Self {
        Self::between(rect.min.into(), rect.max.into())
    }
}

/// Whether two segments cross at a point inside both.
pub fn cross(a: (Mm2, Mm2), b: (Mm2, Mm2)) -> bool {
    let side = |(from, to): (Mm2, Mm2), at: Mm2| (to.x - from.x) * (at.y - from.y) - (to.y - from.y) * (at.x - from.x);
    side(a, b.0) * side(a, b.1) < 0.0 && side(b, a.0) * side(b, a.1) < 0.0
}
