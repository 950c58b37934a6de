//! The one kind of shape that every piece of copper is made of, and exact distances between shapes.

use crate::geometry::{Nm, Point, Rect};

/// Everything within `radius` of a core, which is a point, a line (two points) or a filled polygon.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shape {
    pub core: Vec<Point>,
    pub radius: Nm,
}

impl Shape {
    pub fn disc(centre: Point, radius: Nm) -> Self {
        Self { core: vec![centre], radius }
    }

    pub fn line(start: Point, end: Point, width: Nm) -> Self {
        Self { core: vec![start, end], radius: width / 2 }
    }

    /// `corners` must not be empty.
    pub fn polygon(corners: Vec<Point>) -> Self {
        Self { core: corners, radius: Nm(0) }
    }

    /// A rectangle about the origin with corners rounded by `radius`.
    pub fn rounded(size: Point, radius: Nm) -> Self {
        let (x, y) = ((size.x / 2 - radius).max(Nm(0)), (size.y / 2 - radius).max(Nm(0)));
        let mut core = vec![Point::new(-x, -y), Point::new(x, -y), Point::new(x, y), Point::new(-x, y)];
        if x.0 == 0 || y.0 == 0 {
            core = vec![core[0], core[2]];
            core.dedup();
        }
        Self { core, radius }
    }

    /// Turned about the origin, then moved.
    pub fn placed(mut self, at: Point, degrees: f64) -> Self {
        self.core.iter_mut().for_each(|point| *point = point.rotated(degrees) + at);
        self
    }

    pub fn bounds(&self) -> Rect {
        Rect::around(self.core.iter().copied()).unwrap_or_default().grown(self.radius)
    }

    /// The core's edges. A point has one, of no length.
    pub fn edges(&self) -> impl Iterator<Item = (Point, Point)> + '_ {
        let count = if self.core.len() == 2 { 1 } else { self.core.len() };
        (0..count).map(|index| (self.core[index], *self.core.get(index + 1).unwrap_or(&self.core[0])))
    }

    fn core_holds(&self, point: Point) -> bool {
        self.core.len() > 2 && encloses(self.edges(), point)
    }

    /// How far `point` lies outside the shape; negative inside.
    pub fn distance(&self, point: Point) -> Nm {
        let nearest = self.edges().map(|(a, b)| squared_distance(point, a, b)).fold(f64::MAX, f64::min).sqrt() as i64;
        Nm(if self.core_holds(point) { -nearest } else { nearest }) - self.radius
    }

    pub fn contains(&self, point: Point) -> bool {
        self.core_holds(point) || self.radius.0 > 0 && self.distance(point).0 <= 0
    }

    /// The gap to the line from `start` to `end`; zero or less if they touch.
    pub fn gap_to_line(&self, start: Point, end: Point) -> Nm {
        if self.core_holds(start) {
            return -self.radius;
        }
        let nearest = self.edges().map(|edge| squared_gap(edge, (start, end))).fold(f64::MAX, f64::min);
        Nm(nearest.sqrt().round() as i64) - self.radius
    }

    /// The gap to `other`; zero or less if they touch.
    pub fn gap(&self, other: &Shape) -> Nm {
        if other.core_holds(self.core[0]) {
            return -self.radius - other.radius;
        }
        other.edges().map(|(a, b)| self.gap_to_line(a, b)).min().unwrap_or_default() - other.radius
    }
}

fn vector(from: Point, to: Point) -> (f64, f64) {
    ((to.x - from.x).0 as f64, (to.y - from.y).0 as f64)
}

/// Whether `point` is inside the closed loops that `edges` form, by the even-odd rule.
pub fn encloses(edges: impl Iterator<Item = (Point, Point)>, point: Point) -> bool {
    let crosses =
        |&(a, b): &(Point, Point)| (a.y > point.y) != (b.y > point.y) && (turn(a, b, point) > 0.0) == (b.y > a.y);
    edges.filter(crosses).count() % 2 == 1
}

fn turn(a: Point, b: Point, c: Point) -> f64 {
    let ((x1, y1), (x2, y2)) = (vector(a, b), vector(a, c));
    x1 * y2 - y1 * x2
}

fn squared_distance(point: Point, a: Point, b: Point) -> f64 {
    let ((x, y), (px, py)) = (vector(a, b), vector(a, point));
    let along = ((px * x + py * y) / (x * x + y * y).max(1.0)).clamp(0.0, 1.0);
    let (dx, dy) = (px - along * x, py - along * y);
    dx * dx + dy * dy
}

fn squared_gap((a, b): (Point, Point), (c, d): (Point, Point)) -> f64 {
    if turn(a, b, c) * turn(a, b, d) < 0.0 && turn(c, d, a) * turn(c, d, b) < 0.0 {
        return 0.0;
    }
    let (first, second) = (squared_distance(a, c, d), squared_distance(b, c, d));
    first.min(second).min(squared_distance(c, a, b)).min(squared_distance(d, a, b))
}

/// How far the chords that stand for a curve may stray from it.
pub const CHORD_ERROR: Nm = Nm(2_000);

/// Points along the arc that starts at `start` and turns about `centre`, anticlockwise on screen.
pub fn arc_about(centre: Point, start: Point, degrees: f64) -> Vec<Point> {
    let radius = centre.distance(start).max(CHORD_ERROR);
    let step = 2.0 * (1.0 - CHORD_ERROR.mm() / radius.mm()).acos().to_degrees();
    let count = (degrees.abs() / step).ceil().clamp(2.0, 720.0) as u32;
    (0..=count).map(|index| centre + (start - centre).rotated(degrees * f64::from(index) / f64::from(count))).collect()
}

/// Points along the arc through three points.
pub fn arc_through(start: Point, middle: Point, end: Point) -> Vec<Point> {
    if start == end {
        return arc_about(Point::new((start.x + middle.x) / 2, (start.y + middle.y) / 2), start, 360.0);
    }
    let ((bx, by), (cx, cy)) = (vector(start, middle), vector(start, end));
    let twice = 2.0 * turn(start, middle, end);
    let (b, c) = (bx * bx + by * by, cx * cx + cy * cy);
    let (x, y) = ((cy * b - by * c) / twice, (bx * c - cx * b) / twice);
    if !(0.0..1e10).contains(&x.hypot(y)) {
        return vec![start, end];
    }
    let centre = start + Point::new(Nm(x as i64), Nm(y as i64));
    let clockwise = ((cy - y).atan2(cx - x) - (-y).atan2(-x)).to_degrees().rem_euclid(360.0);
    let mut points = arc_about(centre, start, if twice > 0.0 { -clockwise } else { 360.0 - clockwise });
    points.pop();
    points.push(end);
    points
}
