//! Lays out the inside of a block: its title, its clusters and its notes.

use itertools::Itertools;

use super::blocks::Block;
use super::pose::{cells, snap_down, snap_out, snap_up};
use super::text::{self, SIZE};
use super::tiling::{Tile, Tiler};
use crate::geometry::{Nm, Point, Rect};

pub const TITLE_SIZE: Nm = Nm::from_mm(2.0);
/// Where the title starts, from the frame's corner.
pub const TITLE: Point = Point::new(cells(2), cells(3));
const BETWEEN_CLUSTERS: Nm = cells(6);
const PADDING: Nm = cells(4);
const LINE: Nm = cells(2);
/// A longer note is cut short; the project's documents hold the whole text.
const NOTE_LINES: usize = 40;
/// How many layouts of one block the pages choose from.
const CHOICES: usize = 12;

/// A block laid out, with its top left corner at the origin.
#[derive(Clone)]
pub struct Frame {
    pub block: usize,
    pub size: Point,
    /// What to add to the points of each cluster.
    pub shifts: Vec<Point>,
    pub notes: Vec<(Point, String)>,
}

impl Frame {
    /// At a larger `size`, with the drawing in the middle and the notes at the bottom.
    pub fn stretched(&self, size: Point) -> Self {
        let spare = size - self.size;
        Self {
            block: self.block,
            size,
            shifts: self.shifts.iter().map(|&shift| shift + half(spare)).collect(),
            notes: self.notes.iter().map(|(at, line)| (Point::new(at.x, at.y + spare.y), line.clone())).collect(),
        }
    }
}

pub fn half(spare: Point) -> Point {
    Point::new(snap_down(spare.x / 2), snap_down(spare.y / 2))
}

/// Half the perimeter, with height dearer because paper is wide and is read across.
pub fn sprawl(size: Point) -> Nm {
    size.x + size.y * 2
}

/// The ways to lay a block out that are worth trying, the most compact first.
pub fn choices(index: usize, block: &Block) -> Vec<Frame> {
    let extents: Vec<Rect> = block.clusters.iter().map(|canvas| snap_out(canvas.bounds())).collect();
    if extents.is_empty() {
        return vec![frame(index, block, Point::new(cells(90), -cells(4)), Vec::new())];
    }
    let mut tiler = Tiler::new(extents.iter().map(|extent| vec![extent.max - extent.min]).collect(), BETWEEN_CLUSTERS);
    let tilings = tiler.tilings(0..extents.len());
    let shift = |(Tile { room, .. }, extent): (Tile, &Rect)| {
        room.min - extent.min + half(Point::new(room.width() - extent.width(), Nm(0)))
    };
    let best = tilings.iter().sorted_by_key(|tiling| sprawl(tiling.size)).take(CHOICES);
    best.map(|tiling| {
        frame(index, block, tiling.size, tiler.tiles(tiling).into_iter().zip(&extents).map(shift).collect())
    })
    .collect()
}

/// The frame round a drawing of the size `drawn`, whose clusters `shifts` put in place from the origin on.
fn frame(index: usize, block: &Block, drawn: Point, shifts: Vec<Point>) -> Frame {
    let top = if block.title.is_empty() { PADDING } else { PADDING + cells(4) };
    let least = if block.notes.is_empty() { Nm(0) } else { cells(36) };
    let inner = snap_up(drawn.x.max(text::width(&block.title, TITLE_SIZE) * 11 / 10).max(least));
    let lines = |note: &String| {
        let mut lines = text::wrap(note, SIZE, inner.min(cells(110)) - cells(2));
        if lines.len() > NOTE_LINES {
            lines.truncate(NOTE_LINES - 1);
            lines.push("...".into());
        }
        lines
    };
    let place = |(row, line)| (Point::new(PADDING, top + drawn.y + cells(4) + LINE * row), line);
    let notes: Vec<_> = (0..).zip(block.notes.iter().flat_map(lines)).map(place).collect();
    let bottom = notes.last().map_or(top + drawn.y + PADDING, |(at, _)| at.y + cells(3));
    let corner = Point::new(PADDING + snap_down((inner - drawn.x) / 2), top);
    let shifts = shifts.into_iter().map(|shift| shift + corner).collect();
    Frame { block: index, size: Point::new(inner + PADDING * 2, bottom), shifts, notes }
}
