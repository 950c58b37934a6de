//! What lies on each grid point of a window onto a canvas, for the search of a wire.

use super::canvas::{Canvas, IslandId, WIRE_GAP};
use super::pose::{Dir, GRID, cells, span, touches};
use crate::geometry::{Nm, Point, Rect};

pub const BLOCKED: u8 = 1;
/// Another island's wire runs here.
pub const ACROSS: u8 = 2;
pub const DOWN: u8 = 4;
pub const GOAL: u8 = 8;
/// A wire that ran this way here would be right beside something.
pub const NEAR_ACROSS: u8 = 16;
pub const NEAR_DOWN: u8 = 32;
pub const LANE: u8 = 64;
/// What it is beside is a wire.
pub const BY_A_WIRE: u8 = 128;

/// A blocked border surrounds the window, so that a step never leaves the raster.
pub struct Raster {
    pub window: Rect,
    pub columns: usize,
    pub marks: Box<[u8]>,
}

impl Raster {
    pub fn of(canvas: &Canvas, window: Rect, own: [IslandId; 2]) -> Self {
        let count = |length: Nm| (length.0 / GRID.0) as usize + 3;
        let (columns, rows) = (count(window.width()), count(window.height()));
        let mut marks = vec![BLOCKED; columns * rows].into_boxed_slice();
        (1..rows - 1).for_each(|row| marks[row * columns + 1..(row + 1) * columns - 1].fill(0));
        let mut raster = Self { window, columns, marks };
        let around = window.grown(GRID);
        canvas.any_solid(|solid| {
            if touches(solid, around) {
                // A thin stroke between two grid lines must still block one of them.
                let least = Rect { min: solid.centre(), max: solid.centre() }.grown(GRID / 2);
                raster.mark(solid.grown(WIRE_GAP).union(least), BLOCKED);
                raster.mark(solid.grown(Nm::from_mm(0.9)), NEAR_ACROSS | NEAR_DOWN);
            }
            false
        });
        canvas.any_wire(|wire| {
            if touches(wire.line, around) {
                raster.mark_wire(wire.line, wire.island == own[0] || wire.island == own[1]);
            }
            false
        });
        raster
    }

    fn mark_wire(&mut self, line @ Rect { min, max }: Rect, is_own: bool) {
        self.mark(Rect { min, max: min }, BLOCKED);
        if min != max {
            let (runs, near, aside) =
                if min.y == max.y { (ACROSS, NEAR_ACROSS, Dir::Down) } else { (DOWN, NEAR_DOWN, Dir::Right) };
            self.mark(line, if is_own { BLOCKED } else { runs });
            self.mark(span(min - aside.cells(1), max + aside.cells(1)), near | BY_A_WIRE);
            self.mark(Rect { min: max, max }, BLOCKED);
        }
    }

    /// The column and row of a grid point.
    pub fn cell(&self, point: Point) -> (i64, i64) {
        ((point.x.0 - self.window.min.x.0) / GRID.0 + 1, (point.y.0 - self.window.min.y.0) / GRID.0 + 1)
    }

    pub fn index(&self, point: Point) -> usize {
        let (column, row) = self.cell(point);
        row as usize * self.columns + column as usize
    }

    pub fn point(&self, index: usize) -> Point {
        let (column, row) = ((index % self.columns) as i64, (index / self.columns) as i64);
        self.window.min + Point::new(cells(column - 1), cells(row - 1))
    }

    pub fn mark(&mut self, Rect { min, max }: Rect, with: u8) {
        let within = |from: Nm, to: Nm, start: Nm, end: Nm| {
            let first = if from.0 > start.0 { (from.0 - start.0 + GRID.0 - 1) / GRID.0 } else { 0 };
            let last = (if to.0 < end.0 { to.0 } else { end.0 } - start.0 + GRID.0) / GRID.0;
            (first + 1, last)
        };
        let (left, right) = within(min.x, max.x, self.window.min.x, self.window.max.x);
        let (mut row, bottom) = within(min.y, max.y, self.window.min.y, self.window.max.y);
        while row <= bottom {
            let mut column = left;
            while column <= right {
                self.marks[row as usize * self.columns + column as usize] |= with;
                column += 1;
            }
            row += 1;
        }
    }
}
