//! Finds the plainest wire between two islands: A* on the grid, with a price on bends and crossings.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::canvas::{Canvas, Cost, IslandId, WIRE_GAP, points_of};
use super::pose::{Dir, GRID, cells, cells_to, snap_down, snap_up, span, touches};
use crate::geometry::{Nm, Point, Rect};

pub const STEP: Cost = 2;
pub const BEND: Cost = 7;
const CROSSING: Cost = 18;
/// For each cell that runs right beside something else.
const CROWDED: Cost = 2;
/// How many cells a wire may stray from the box round its ends.
const DETOUR: i64 = 9;

const BLOCKED: u8 = 1;
const ACROSS: u8 = 2;
const DOWN: u8 = 4;
const GOAL: u8 = 8;
const NEAR_ACROSS: u8 = 16;
const NEAR_DOWN: u8 = 32;

struct Raster {
    window: Rect,
    columns: usize,
    marks: Vec<u8>,
}

impl Raster {
    fn new(window: Rect) -> Self {
        let count = |length: Nm| (length.0 / GRID.0) as usize + 1;
        let columns = count(window.width());
        Self { window, columns, marks: vec![0; columns * count(window.height())] }
    }

    fn index(&self, point: Point) -> usize {
        let offset = point - self.window.min;
        (offset.y.0 / GRID.0) as usize * self.columns + (offset.x.0 / GRID.0) as usize
    }

    fn point(&self, index: usize) -> Point {
        self.window.min + Point::new(cells((index % self.columns) as i64), cells((index / self.columns) as i64))
    }

    fn mark(&mut self, Rect { min, max }: Rect, with: u8) {
        let window = self.window;
        let min = Point::new(snap_up(min.x.max(window.min.x)), snap_up(min.y.max(window.min.y)));
        let max = Point::new(snap_down(max.x.min(window.max.x)), snap_down(max.y.min(window.max.y)));
        if min.x <= max.x && min.y <= max.y {
            let length = ((max.x - min.x).0 / GRID.0) as usize;
            for row in (self.index(min)..=self.index(max)).step_by(self.columns) {
                self.marks[row..=row + length].iter_mut().for_each(|mark| *mark |= with);
            }
        }
    }

    fn of(canvas: &Canvas, window: Rect, own: [IslandId; 2]) -> Self {
        let mut raster = Self::new(window);
        let around = window.grown(GRID);
        for solid in canvas.all_solids().filter(|&solid| touches(solid, around)) {
            // A thin stroke between two grid lines must still block one of them.
            let least = span(solid.centre(), solid.centre()).grown(GRID / 2);
            raster.mark(solid.grown(WIRE_GAP).union(least), BLOCKED);
            raster.mark(solid.grown(Nm::from_mm(0.9)), NEAR_ACROSS | NEAR_DOWN);
        }
        for wire in canvas.all_wires().filter(|wire| touches(wire.line, around)) {
            let Rect { min, max } = wire.line;
            let (runs, near, aside) =
                if min.y == max.y { (ACROSS, NEAR_ACROSS, Dir::Down) } else { (DOWN, NEAR_DOWN, Dir::Right) };
            raster.mark(wire.line, if own.contains(&wire.island) { BLOCKED } else { runs });
            raster.mark(span(min - aside.cells(1), max + aside.cells(1)), if min == max { 0 } else { near });
            raster.mark(span(min, min), BLOCKED);
            raster.mark(span(max, max), BLOCKED);
        }
        raster
    }
}

/// What it costs for a wire to leave the island at `point` towards `dir`.
fn leaving(canvas: &Canvas, island: IslandId, point: Point, dir: Dir) -> Cost {
    match canvas.ends_of(island).find(|end| end.at == point) {
        Some(end) if end.out == dir => 0,
        // A part that hangs from a wire by its own lead is how shunts are drawn.
        Some(end) if end.at == end.pin && !end.out.is_horizontal() => 1,
        Some(_) => BEND - 2,
        None => 3,
    }
}

/// Wires `from` to `into` for less than `budget` and merges them. Their tags must have been lifted.
pub fn connect(canvas: &mut Canvas, from: IslandId, into: IslandId, budget: Cost) -> Option<Cost> {
    let (starts, goals) = (canvas.lines_of(from), canvas.lines_of(into));
    let to_goal = |point| goals.iter().map(|&goal| cells_to(point, goal)).map(|(x, y)| x + y).min().unwrap_or(0);
    let starts: Vec<Point> = starts.into_iter().flat_map(points_of).collect();
    let nearest = *starts.iter().min_by_key(|&&start| to_goal(start))?;
    if to_goal(nearest) * STEP >= budget {
        return None;
    }
    let distance = |point: &Point| cells_to(*point, span(nearest, nearest));
    let aim = goals.iter().copied().flat_map(points_of).min_by_key(|point| distance(point).0 + distance(point).1)?;
    let detour = ((budget / STEP - to_goal(nearest)) / 2).clamp(1, DETOUR);
    let mut raster = Raster::of(canvas, span(nearest, aim).grown(cells(detour)), [from, into]);
    goals.iter().for_each(|&goal| raster.mark(goal, GOAL));

    // A state is a cell and the direction in which the wire entered it.
    let mut best = vec![(i32::MAX, u32::MAX); raster.marks.len() * 4];
    let mut queue = BinaryHeap::new();
    let expand = |queue: &mut BinaryHeap<_>, best: &mut Vec<(i32, u32)>, point: Point, dir: Dir, cost, previous| {
        let next = point + dir.cells(1);
        if !raster.window.contains(next) {
            return;
        }
        let cell = raster.index(next);
        let mark = raster.marks[cell];
        let (along, near) = if dir.is_horizontal() { (ACROSS, NEAR_ACROSS) } else { (DOWN, NEAR_DOWN) };
        let crosses = mark & (ACROSS | DOWN) != 0;
        let extra = match () {
            () if mark & GOAL != 0 && !crosses => leaving(canvas, into, next, dir.opposite()),
            () if mark & (BLOCKED | along) != 0 => return,
            () if crosses => CROSSING,
            () if mark & near != 0 && previous != u32::MAX && to_goal(next) > 1 => CROWDED,
            () => 0,
        };
        let (state, cost): (usize, Cost) = (cell * 4 + dir as usize, cost + STEP + extra);
        let estimate = cost + to_goal(next) * STEP;
        if estimate < budget && cost < best[state].0.into() {
            best[state] = (cost as i32, previous);
            queue.push(Reverse((estimate, -cost, state)));
        }
    };
    for &start in starts.iter().filter(|&&start| raster.window.contains(start)) {
        if raster.marks[raster.index(start)] & (ACROSS | DOWN) == 0 {
            for dir in Dir::ALL {
                expand(&mut queue, &mut best, start, dir, leaving(canvas, from, start, dir), u32::MAX);
            }
        }
    }
    let (last, cost) = loop {
        let Reverse((_, cost, state)) = queue.pop()?;
        let (cost, mark, came) = (-cost, raster.marks[state / 4], Dir::ALL[state % 4]);
        if mark & GOAL != 0 {
            break (state, cost);
        }
        if cost > best[state].0.into() {
            continue;
        }
        for dir in
            Dir::ALL.into_iter().filter(|&dir| dir == came || dir != came.opposite() && mark & (ACROSS | DOWN) == 0)
        {
            let cost = cost + if dir == came { 0 } else { BEND };
            expand(&mut queue, &mut best, raster.point(state / 4), dir, cost, state as u32);
        }
    };

    let (mut state, mut corner) = (last, raster.point(last / 4));
    loop {
        let (dir, previous) = (Dir::ALL[state % 4], best[state].1);
        if previous == u32::MAX || previous as usize % 4 != state % 4 {
            let start = raster.point(state / 4) - dir.cells(1);
            canvas.add_wire(start, std::mem::replace(&mut corner, start), into);
        }
        if previous == u32::MAX {
            break;
        }
        state = previous as usize;
    }
    canvas.merge(from, into);
    Some(cost)
}
