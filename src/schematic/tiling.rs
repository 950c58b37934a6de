//! Arranges boxes in rows and columns so that each lies to the right of those before it, or below them.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::pose::snap_down;
use crate::geometry::{Nm, Point, Rect};

/// One way to arrange a run of boxes.
#[derive(Clone)]
pub struct Tiling {
    pub size: Point,
    content: Content,
}

#[derive(Clone)]
enum Content {
    /// Which of its sizes the box takes.
    One(usize),
    Two {
        across: bool,
        halves: [Rc<Tiling>; 2],
    },
}

/// The room for one box, and which of its sizes it was given that room for.
#[derive(Clone, Copy)]
pub struct Tile {
    pub choice: usize,
    pub room: Rect,
}

pub struct Tiler {
    /// For each box, the sizes that it can take.
    sizes: Vec<Vec<Point>>,
    gap: Nm,
    known: FxHashMap<Range<usize>, Rc<[Rc<Tiling>]>>,
}

/// Swaps the axes unless `across`, so that one piece of code serves rows and columns.
fn along(across: bool, point: Point) -> Point {
    if across { point } else { Point::new(point.y, point.x) }
}

impl Tiler {
    pub fn new(sizes: Vec<Vec<Point>>, gap: Nm) -> Self {
        Self { sizes, gap, known: FxHashMap::default() }
    }

    /// The tilings of `run` from the narrowest to the widest, each lower than the one before.
    pub fn tilings(&mut self, run: Range<usize>) -> Rc<[Rc<Tiling>]> {
        if let Some(known) = self.known.get(&run) {
            return Rc::clone(known);
        }
        let mut found = Vec::new();
        if run.len() == 1 {
            let sizes = self.sizes[run.start].iter().enumerate();
            found.extend(sizes.map(|(choice, &size)| Tiling { size, content: Content::One(choice) }));
        }
        // Trying every cut takes cubic time, so a long run is cut in fewer places.
        let step = if run.len() <= 12 { 1 } else { run.len().next_power_of_two() / 4 };
        for cut in (run.start + 1..run.end).filter(|cut| cut % step == 0) {
            let halves = [self.tilings(run.start..cut), self.tilings(cut..run.end)];
            self.pair(true, &halves, &mut found);
            self.pair(false, &halves, &mut found);
        }
        found.sort_by_key(|tiling| tiling.size);
        found.dedup_by(|wider, kept| wider.size.y > kept.size.y - kept.size.y / 50);
        let found: Rc<[_]> = found.into_iter().map(Rc::new).collect();
        self.known.insert(run, Rc::clone(&found));
        found
    }

    /// Adds the pairs worth having: starting from the shortest, the half that sticks out gives way each time.
    fn pair(&self, across: bool, lists: &[Rc<[Rc<Tiling>]>; 2], found: &mut Vec<Tiling>) {
        let nth = |half: usize, index: usize| {
            lists[half].get(if across { index } else { lists[half].len().checked_sub(index + 1)? })
        };
        let mut at = [0, 0];
        while let (Some(first), Some(second)) = (nth(0, at[0]), nth(1, at[1])) {
            let (a, b) = (along(across, first.size), along(across, second.size));
            let size = along(across, Point::new(a.x + self.gap + b.x, a.y.max(b.y)));
            found.push(Tiling { size, content: Content::Two { across, halves: [first, second].map(Rc::clone) } });
            at[usize::from(a.y < b.y)] += 1;
        }
    }

    /// The tiles in order. They fill the tiling's size from the origin on, so their edges line up.
    pub fn tiles(&self, tiling: &Tiling) -> Vec<Tile> {
        let (mut tiles, mut stack) = (Vec::new(), vec![(tiling, Point::default(), tiling.size)]);
        while let Some((tiling, min, size)) = stack.pop() {
            match &tiling.content {
                &Content::One(choice) => tiles.push(Tile { choice, room: Rect { min, max: min + size } }),
                Content::Two { across, halves: [first, second] } => {
                    let turned = |point| along(*across, point);
                    let (room, needed, own) = (turned(size), turned(tiling.size).x, turned(first.size).x);
                    let length = own + snap_down((room.x - needed) * (own.0 * 100 / needed.0.max(1)) / 100);
                    let offset = Point::new(length + self.gap, Nm(0));
                    stack.push((second, min + turned(offset), turned(room - offset)));
                    stack.push((first, min, turned(Point::new(length, room.y))));
                }
            }
        }
        tiles
    }
}
