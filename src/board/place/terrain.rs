//! A board that is not an empty rectangle, as grids that answer for any box in constant time.

use super::plane::{Area, Mm2, mm2};

const FINEST_CELL: f32 = 0.2;
const MOST_CELLS_PER_SIDE: f32 = 600.0;

/// Each pair is for the front and the back.
#[derive(Debug, Clone)]
pub struct Terrain {
    /// Off the board, or where parts are not allowed.
    pub barred: [Cover; 2],
    /// Tracks and vias, which a new part would displace.
    pub tracks: [Cover; 2],
}

/// The cells of a board that something covers.
#[derive(Debug, Clone)]
pub struct Raster {
    cell: f32,
    columns: usize,
    rows: usize,
    covered: Vec<bool>,
}

impl Raster {
    pub fn new(size: Mm2) -> Self {
        let cell = FINEST_CELL.max(size.x.max(size.y) / MOST_CELLS_PER_SIDE);
        let count = |side: f32| ((side / cell).round() as usize).max(1);
        let (columns, rows) = (count(size.x), count(size.y));
        Self { cell, columns, rows, covered: vec![false; columns * rows] }
    }

    /// Covers the cells in `within` whose centres pass `test`.
    pub fn cover(&mut self, within: Area, test: impl Fn(Mm2) -> bool) {
        let [left, top, right, bottom] = self.cells(within.grown(self.cell));
        for row in top..bottom {
            for column in left..right {
                self.covered[row * self.columns + column] |=
                    test(mm2(column as f32 + 0.5, row as f32 + 0.5) * self.cell);
            }
        }
    }

    fn cells(&self, area: Area) -> [usize; 4] {
        let index = |mm: f32, count: usize| ((mm / self.cell + 0.5) as usize).min(count);
        [
            index(area.left, self.columns),
            index(area.top, self.rows),
            index(area.right, self.columns),
            index(area.bottom, self.rows),
        ]
    }

    pub fn summed(self) -> Cover {
        let stride = self.columns + 1;
        let mut sums = vec![0; stride * (self.rows + 1)];
        for row in 0..self.rows {
            let mut in_row = 0;
            for column in 0..self.columns {
                in_row += u32::from(self.covered[row * self.columns + column]);
                sums[(row + 1) * stride + column + 1] = sums[row * stride + column + 1] + in_row;
            }
        }
        Cover { raster: self, sums }
    }
}

/// A raster with its summed-area table.
#[derive(Debug, Clone)]
pub struct Cover {
    raster: Raster,
    sums: Vec<u32>,
}

impl Cover {
    /// The covered surface within `area`.
    pub fn within(&self, area: Area) -> f32 {
        let [left, top, right, bottom] = self.raster.cells(area);
        let sum = |column, row| self.sums[row * (self.raster.columns + 1) + column];
        let cells = sum(right, bottom) + sum(left, top) - sum(left, bottom) - sum(right, top);
        cells as f32 * self.raster.cell * self.raster.cell
    }
}
