//! The points that tracks run between, and which of them a shape covers.

use std::ops::Range;

use crate::geometry::{Nm, Point, Rect};
use crate::kicad::board::Shape;

/// A point of the lattice on one layer: `layer * area + row * columns + column`.
pub type Node = u32;

/// Neighbouring nodes in one row.
pub type Span = Range<Node>;

/// The side, in nodes, of the tiles of the coarse search.
pub const TILE: u32 = 4;

/// The eight directions, each 45 degrees on from the last.
pub const STEPS: [(i32, i32); 8] = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];

#[derive(Debug, Clone, Copy)]
pub struct Lattice {
    pub origin: Point,
    pub pitch: Nm,
    pub columns: u32,
    pub rows: u32,
    pub layers: u32,
}

impl Lattice {
    /// Covers `bounds` with a tile to spare all round, and has a node at `through`.
    pub fn new(bounds: Rect, pitch: Nm, through: Point, layers: usize) -> Self {
        let bounds = bounds.grown(pitch * i64::from(TILE + 1));
        let first = |min: Nm, through: Nm| min - Nm((min - through).0.rem_euclid(pitch.0));
        let count = |length: Nm| ((length.0 / pitch.0) as u32 + 2).next_multiple_of(TILE);
        Self {
            origin: Point::new(first(bounds.min.x, through.x), first(bounds.min.y, through.y)),
            pitch,
            columns: count(bounds.width()),
            rows: count(bounds.height()),
            layers: layers as u32,
        }
    }

    /// Nodes on one layer.
    pub fn area(&self) -> u32 {
        self.columns * self.rows
    }

    pub fn nodes(&self) -> usize {
        (self.area() * self.layers) as usize
    }

    /// Column, row and layer.
    #[inline(always)]
    pub fn split(&self, node: Node) -> (u32, u32, u32) {
        let line = node / self.columns;
        (node % self.columns, line % self.rows, line / self.rows)
    }

    pub fn point(&self, node: Node) -> Point {
        let (column, row, _) = self.split(node);
        self.origin + Point::new(self.pitch * column.into(), self.pitch * row.into())
    }

    /// A length in pitches.
    pub fn steps(&self, length: Nm) -> f64 {
        length.0 as f64 / self.pitch.0 as f64
    }

    fn place(&self, point: Point) -> (f64, f64) {
        (self.steps(point.x - self.origin.x), self.steps(point.y - self.origin.y))
    }

    fn rows_between(&self, top: f64, bottom: f64) -> Range<u32> {
        top.ceil() as u32..((bottom + 1.0) as u32).min(self.rows)
    }

    fn span(&self, row: u32, left: f64, right: f64) -> Option<Span> {
        // The last column is left out, so that spans of two rows never merge.
        let (first, end) = (left.ceil() as u32, ((right + 1.0) as u32).min(self.columns - 1));
        (first < end).then(|| row * self.columns + first..row * self.columns + end)
    }

    /// The nodes of the first layer within `reach` pitches of a line.
    pub fn near_line(&self, start: Point, end: Point, reach: f64, mut visit: impl FnMut(Span)) {
        let (a, b) = (self.place(start), self.place(end));
        let (dx, dy) = (b.0 - a.0, b.1 - a.1);
        let scale = reach / (dx * dx + dy * dy).sqrt();
        for row in self.rows_between(a.1.min(b.1) - reach, a.1.max(b.1) + reach) {
            let y = f64::from(row);
            let (mut left, mut right) = (f64::MAX, f64::MIN);
            for (x, centre) in [a, b] {
                let squared = reach * reach - (y - centre) * (y - centre);
                if squared >= 0.0 {
                    (left, right) = (left.min(x - squared.sqrt()), right.max(x + squared.sqrt()));
                }
            }
            for side in [scale, -scale] {
                let along = (y - a.1 - side * dx) / dy;
                if (0.0..=1.0).contains(&along) {
                    let x = a.0 - side * dy + along * dx;
                    (left, right) = (left.min(x), right.max(x));
                }
            }
            self.span(row, left, right).into_iter().for_each(&mut visit);
        }
    }

    /// The nodes of the first layer within `reach` pitches of a shape's core. Some are visited twice.
    pub fn near(&self, shape: &Shape, reach: f64, mut visit: impl FnMut(Span)) {
        shape.edges().for_each(|(start, end)| self.near_line(start, end, reach, &mut visit));
        if shape.core.len() > 2 {
            self.inside(shape.edges()).into_iter().for_each(visit);
        }
    }

    /// The nodes of the first layer within `margin` of a shape, in order.
    pub fn covered(&self, shape: &Shape, margin: Nm) -> Vec<Span> {
        let mut spans = Vec::new();
        self.near(shape, self.steps(shape.radius + margin), |span| spans.push(span));
        merged(spans)
    }

    /// The nodes of the first layer inside closed loops, in order.
    pub fn inside(&self, edges: impl Iterator<Item = (Point, Point)>) -> Vec<Span> {
        let mut crossings = Vec::new();
        for (a, b) in edges.map(|(start, end)| (self.place(start), self.place(end))) {
            let rows = self.rows_between(a.1.min(b.1), a.1.max(b.1)).filter(|&row| f64::from(row) < a.1.max(b.1));
            crossings.extend(rows.map(|row| (row, a.0 + (b.0 - a.0) * (f64::from(row) - a.1) / (b.1 - a.1))));
        }
        crossings.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let pairs = crossings.chunk_by(|a, b| a.0 == b.0).flat_map(|row| row.chunks_exact(2));
        pairs.filter_map(|pair| self.span(pair[0].0, pair[0].1, pair[1].1)).collect()
    }

    /// A span of the first layer, moved to `layer`.
    pub fn lift(&self, span: Span, layer: u32) -> Span {
        span.start + layer * self.area()..span.end + layer * self.area()
    }
}

/// Sorted, with no node twice.
pub fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let joins = next.start <= kept.end;
        kept.end = if joins { kept.end.max(next.end) } else { kept.end };
        joins
    });
    spans
}

/// The nodes of `spans` that are not in `holes`; both are in order.
pub fn without(spans: &[Span], holes: &[Span]) -> Vec<Span> {
    let mut rest = Vec::new();
    for span in spans {
        let mut start = span.start;
        let from = holes.partition_point(|hole| hole.end <= span.start);
        for hole in holes[from..].iter().take_while(|hole| hole.start < span.end) {
            rest.push(start..hole.start);
            start = hole.end;
        }
        rest.push(start..span.end);
    }
    rest.retain(|span| !span.is_empty());
    rest
}

/// Whether ordered `spans` hold `node`.
pub fn holds(spans: &[Span], node: Node) -> bool {
    spans.get(spans.partition_point(|span| span.end <= node)).is_some_and(|span| span.contains(&node))
}

/// The two ways from `start` to `end` with one bend of 45 degrees: straight first, then diagonal first.
pub fn knees(start: Point, end: Point) -> [Point; 2] {
    let (x, y) = ((end.x - start.x).0, (end.y - start.y).0);
    let shorter = x.abs().min(y.abs());
    let diagonal = Point::new(Nm(shorter * x.signum()), Nm(shorter * y.signum()));
    [end - diagonal, start + diagonal]
}

/// The length of the shortest way with bends of 45 degrees.
#[inline(always)]
pub fn octile(x: f32, y: f32) -> f32 {
    let (x, y) = (x.abs(), y.abs());
    x + y - (2.0 - std::f32::consts::SQRT_2) * if x < y { x } else { y }
}
