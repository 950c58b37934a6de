//! Finds the plainest wire between two islands: A* on the grid, with a price on bends and crossings.

use super::canvas::{Canvas, Cost, IslandId, WIRE_GAP, points_of};
use super::lanes::Lanes;
use super::pose::{Dir, GRID, cells, cells_to, snap_down, snap_up, span, touches};
use crate::geometry::{Nm, Point, Rect};

pub const BEND: Cost = 10;
const CROSSING: Cost = 22;
/// For each cell that runs right beside something else.
const CROWDED: Cost = 2;
/// For each cell in the row of a pin that still waits for its parts.
const IN_THE_WAY: Cost = 5;
/// How many cells a wire may stray from the box round its ends.
const DETOUR: i64 = 12;

const BLOCKED: u8 = 1;
const ACROSS: u8 = 2;
const DOWN: u8 = 4;
const GOAL: u8 = 8;
const NEAR_ACROSS: u8 = 16;
const NEAR_DOWN: u8 = 32;
const LANE: u8 = 64;
const NONE: u32 = u32::MAX;

/// The least that a wire to one of `lines` costs. Signals run across the page, so a cell down costs two across.
pub fn least(point: Point, lines: &[Rect]) -> Cost {
    let price = |(x, y): (i64, i64)| x + 2 * y + if x > 0 && y > 0 { BEND } else { 0 };
    lines.iter().map(|&line| price(cells_to(point, line))).min().unwrap_or(0)
}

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
        Some(end) if !end.out.is_horizontal() => 1 + 3 * Cost::from(end.at != end.pin),
        Some(_) => BEND - 2,
        None => 3,
    }
}

/// States by their estimated cost, which is a small number. Among equals the newest comes first.
struct Queue {
    /// For each estimate, its newest entry.
    heads: Vec<u32>,
    /// A state, its cost so far, and the entry before it with the same estimate.
    entries: Vec<(u32, Cost, u32)>,
    lowest: usize,
}

impl Queue {
    fn push(&mut self, estimate: usize, state: usize, cost: Cost) {
        let before = std::mem::replace(&mut self.heads[estimate], self.entries.len() as u32);
        self.entries.push((state as u32, cost, before));
        self.lowest = self.lowest.min(estimate);
    }

    fn pop(&mut self) -> Option<(usize, Cost)> {
        self.lowest += self.heads[self.lowest..].iter().position(|&head| head != NONE)?;
        let (state, cost, before) = self.entries[self.heads[self.lowest] as usize];
        self.heads[self.lowest] = before;
        Some((state as usize, cost))
    }
}

/// A wire that grows cell by cell. A state is a cell and the direction in which the wire entered it.
struct Search<'a> {
    canvas: &'a Canvas,
    into: IslandId,
    raster: Raster,
    /// The first and last column and row of each line of `into`.
    goals: Vec<[i64; 4]>,
    /// For each state, what is left of the budget on the cheapest way there, and the state before it.
    best: Vec<(u32, u32)>,
    queue: Queue,
    budget: Cost,
}

impl<'a> Search<'a> {
    /// Starts from every point of `from`. With no `goals` it spreads until the budget is spent.
    fn new(
        canvas: &'a Canvas,
        [from, into]: [IslandId; 2],
        goals: &[Rect],
        window: Rect,
        budget: Cost,
        lanes: &Lanes,
    ) -> Self {
        let mut raster = Raster::of(canvas, window, [from, into]);
        goals.iter().for_each(|&goal| raster.mark(goal, GOAL));
        lanes
            .0
            .iter()
            .filter(|(net, _)| *net != canvas.islands[into].net)
            .for_each(|&(_, lane)| raster.mark(lane, LANE));
        let in_cells = |Rect { min, max }| [min.x, min.y, max.x, max.y].map(|length: Nm| length.0 / GRID.0);
        let mut search = Self {
            canvas,
            into,
            goals: goals.iter().map(|goal| in_cells(goal.moved(Point::default() - window.min))).collect(),
            best: vec![(0, 0); raster.marks.len() * 4],
            queue: Queue { heads: vec![NONE; budget.max(0) as usize], entries: Vec::new(), lowest: 0 },
            raster,
            budget,
        };
        for start in canvas.lines_of(from).into_iter().flat_map(points_of).filter(|&start| window.contains(start)) {
            let cell = search.raster.index(start);
            if search.raster.marks[cell] & (ACROSS | DOWN) == 0 {
                Dir::ALL.into_iter().for_each(|dir| search.step(cell, dir, leaving(canvas, from, start, dir), NONE));
            }
        }
        search
    }

    /// The least that remains to pay from a cell that was entered towards `dir`, bends included.
    fn remaining(&self, (column, row): (i64, i64), dir: Dir) -> Cost {
        let mut least = if self.goals.is_empty() { 0 } else { Cost::MAX };
        for &[left, top, right, bottom] in &self.goals {
            let (x, y) = (column.clamp(left, right) - column, row.clamp(top, bottom) - row);
            let (ahead, aside) = match dir {
                Dir::Right => (x, y),
                Dir::Left => (-x, y),
                Dir::Down => (y, x),
                Dir::Up => (-y, x),
            };
            let bends = if ahead < 0 { 2 } else { Cost::from(aside != 0) };
            least = least.min(x.abs() + 2 * y.abs() + bends * BEND);
        }
        least
    }

    fn step(&mut self, cell: usize, dir: Dir, cost: Cost, previous: u32) {
        let columns = self.raster.columns as i64;
        let (column, row) = (i64::from(cell as u32 % columns as u32), i64::from(cell as u32 / columns as u32));
        let (column, row) = match dir {
            Dir::Right => (column + 1, row),
            Dir::Up => (column, row - 1),
            Dir::Left => (column - 1, row),
            Dir::Down => (column, row + 1),
        };
        let cell = (row * columns + column) as usize;
        let Some(&mark) = self.raster.marks.get(cell).filter(|_| (0..columns).contains(&column)) else { return };
        let (along, near) = if dir.is_horizontal() { (ACROSS, NEAR_ACROSS) } else { (DOWN, NEAR_DOWN) };
        let crosses = mark & (ACROSS | DOWN) != 0;
        let arrives = mark & GOAL != 0 && !crosses;
        if !arrives && mark & (BLOCKED | along) != 0 {
            return;
        }
        let remaining = self.remaining((column, row), dir);
        let extra = match () {
            () if arrives => leaving(self.canvas, self.into, self.raster.point(cell), dir.opposite()),
            () if crosses => CROSSING,
            () if mark & LANE != 0 => IN_THE_WAY,
            () if mark & near != 0 && previous != NONE && (remaining > 2 || self.goals.is_empty() && cost > 4) => {
                CROWDED
            }
            () => 0,
        };
        let (state, cost) = (cell * 4 + dir as usize, cost + 2 - Cost::from(dir.is_horizontal()) + extra);
        if cost + remaining < self.budget && self.budget - cost > Cost::from(self.best[state].0) {
            self.best[state] = ((self.budget - cost) as u32, previous);
            self.queue.push((cost + remaining) as usize, state, cost);
        }
    }

    /// The state in which the cheapest wire arrives, and its cost.
    fn run(&mut self) -> Option<(usize, Cost)> {
        loop {
            let (state, cost) = self.queue.pop()?;
            let (mark, came) = (self.raster.marks[state / 4], Dir::ALL[state % 4]);
            if mark & GOAL != 0 {
                return Some((state, cost));
            }
            if self.budget - cost == Cost::from(self.best[state].0) {
                if mark & (ACROSS | DOWN) == 0 {
                    self.step(state / 4, Dir::ALL[(state + 1) % 4], cost + BEND, state as u32);
                    self.step(state / 4, Dir::ALL[(state + 3) % 4], cost + BEND, state as u32);
                }
                self.step(state / 4, came, cost, state as u32);
            }
        }
    }
}

/// What a wire from an island to any point costs at least.
pub struct Prices {
    lines: Vec<Rect>,
    /// With what is left of the budget at each cell, once the obstacles are surveyed.
    survey: Option<(Raster, Vec<u32>, Cost)>,
}

impl Prices {
    pub fn guessed(canvas: &Canvas, island: IslandId) -> Self {
        Self { lines: canvas.lines_of(island), survey: None }
    }

    pub fn surveyed(canvas: &Canvas, island: IslandId, window: Rect, budget: Cost, lanes: &Lanes) -> Self {
        let mut search = Search::new(canvas, [island; 2], &[], window, budget, lanes);
        search.run();
        let left = search.best.chunks(4).map(|states| states.iter().map(|state| state.0).max().unwrap_or(0)).collect();
        Self { lines: canvas.lines_of(island), survey: Some((search.raster, left, budget)) }
    }

    pub fn at(&self, point: Point) -> Option<Cost> {
        match &self.survey {
            Some((raster, left, budget)) if raster.window.contains(point) => match left[raster.index(point)] {
                0 => self.lines.iter().any(|line| line.contains(point)).then_some(0),
                left => Some(budget - Cost::from(left)),
            },
            _ => Some(least(point, &self.lines)),
        }
    }
}

/// Wires `from` to `into` for less than `budget` and merges them. Their tags must have been lifted.
pub fn connect(canvas: &mut Canvas, from: IslandId, into: IslandId, budget: Cost, lanes: &Lanes) -> Option<Cost> {
    let (starts, goals) = (canvas.lines_of(from), canvas.lines_of(into));

    let starts: Vec<Point> = starts.into_iter().flat_map(points_of).collect();
    let nearest = *starts.iter().min_by_key(|&&start| least(start, &goals))?;
    let spare = budget - least(nearest, &goals);
    if spare <= 0 {
        return None;
    }
    let distance = |point: &Point| cells_to(*point, span(nearest, nearest));
    let aim = goals.iter().copied().flat_map(points_of).min_by_key(|point| distance(point).0 + distance(point).1)?;
    let detour = ((spare - BEND) / 3).clamp(1, DETOUR);
    let mut search = Search::new(canvas, [from, into], &goals, span(nearest, aim).grown(cells(detour)), budget, lanes);
    let (last, cost) = search.run()?;

    let Search { raster, best, .. } = search;
    let mut corner = raster.point(last / 4);
    for state in std::iter::successors(Some(last), |&state| (best[state].1 != NONE).then_some(best[state].1 as usize)) {
        if best[state].1 == NONE || best[state].1 as usize % 4 != state % 4 {
            let start = raster.point(state / 4) - Dir::ALL[state % 4].cells(1);
            canvas.add_wire(start, std::mem::replace(&mut corner, start), into);
        }
    }
    canvas.merge(from, into);
    Some(cost)
}
