//! Lengths and positions, in KiCad's frame: x to the right, y downwards.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};

/// A length in whole nanometres, so that equal inputs give equal bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Nm(pub i64);

impl Nm {
    pub const fn from_mm(mm: f64) -> Self {
        Self((mm * 1e6).round() as i64)
    }

    pub const fn mm(self) -> f64 {
        self.0 as f64 / 1e6
    }

    pub const fn abs(self) -> Self {
        Self(self.0.abs())
    }
}

/// Millimetres, as KiCad writes them.
impl fmt::Display for Nm {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.mm().fmt(out)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Point {
    pub x: Nm,
    pub y: Nm,
}

impl Point {
    pub const fn new(x: Nm, y: Nm) -> Self {
        Self { x, y }
    }

    pub const fn from_mm(x: f64, y: f64) -> Self {
        Self::new(Nm::from_mm(x), Nm::from_mm(y))
    }

    pub fn distance(self, other: Self) -> Nm {
        let (x, y) = ((self.x - other.x).mm(), (self.y - other.y).mm());
        Nm::from_mm((x * x + y * y).sqrt())
    }

    /// Turned about the origin, anticlockwise as seen on screen.
    pub fn rotated(self, degrees: f64) -> Self {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let (x, y) = (self.x.mm(), self.y.mm());
        Self::from_mm(x * cos + y * sin, y * cos - x * sin)
    }
}

/// An upright rectangle.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rect {
    pub min: Point,
    pub max: Point,
}

impl Rect {
    /// The smallest rectangle that holds every point.
    pub fn around(points: impl IntoIterator<Item = Point>) -> Option<Self> {
        points.into_iter().map(|point| Self { min: point, max: point }).reduce(Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: Point::new(self.min.x.min(other.min.x), self.min.y.min(other.min.y)),
            max: Point::new(self.max.x.max(other.max.x), self.max.y.max(other.max.y)),
        }
    }

    pub fn width(self) -> Nm {
        self.max.x - self.min.x
    }

    pub fn height(self) -> Nm {
        self.max.y - self.min.y
    }

    pub fn centre(self) -> Point {
        Point::new((self.min.x + self.max.x) / 2, (self.min.y + self.max.y) / 2)
    }

    pub fn grown(self, margin: Nm) -> Self {
        let margin = Point::new(margin, margin);
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn moved(self, by: Point) -> Self {
        Self { min: self.min + by, max: self.max + by }
    }

    /// Points on the edge count.
    pub fn contains(self, point: Point) -> bool {
        self.min.x.0 <= point.x.0 && point.x.0 <= self.max.x.0 && self.min.y.0 <= point.y.0 && point.y.0 <= self.max.y.0
    }

    /// Rectangles that only touch do not overlap.
    pub fn overlaps(self, other: Self) -> bool {
        let (a, b) = (self, other);
        a.min.x.0 < b.max.x.0 && b.min.x.0 < a.max.x.0 && a.min.y.0 < b.max.y.0 && b.min.y.0 < a.max.y.0
    }
}

impl Add for Nm {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Nm {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Neg for Nm {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Mul<i64> for Nm {
    type Output = Self;

    fn mul(self, factor: i64) -> Self {
        Self(self.0 * factor)
    }
}

impl Div<i64> for Nm {
    type Output = Self;

    fn div(self, divisor: i64) -> Self {
        Self(self.0 / divisor)
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl AddAssign for Nm {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}
