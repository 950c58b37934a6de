//! Finds the plainest wire between two islands: A* on the grid, with a price on bends and crossings.
//!
//! Most of the drafter's time is spent here. The inner loops use plain arithmetic on boxed slices, because a
//! development build inlines none of the standard library's helpers.

use super::canvas::{Canvas, Cost, IslandId, points_of};
use super::lanes::Lanes;
use super::pose::{Dir, cells, cells_to, span};
use super::raster::{ACROSS, BLOCKED, BY_A_WIRE, DOWN, GOAL, LANE, NEAR_ACROSS, NEAR_DOWN, Raster};
use crate::geometry::{Point, Rect};

pub const BEND: Cost = 10;
const CROSSING: Cost = 22;
/// For each cell that runs right beside something else.
const CROWDED: Cost = 2;
/// For each cell that runs right beside another wire.
const DOUBLED: Cost = 6;
/// For each cell in the row of a pin that still waits for its parts.
const IN_THE_WAY: Cost = 5;
/// How many cells a wire may stray from the box round its ends.
const DETOUR: i64 = 12;

const NONE: u32 = u32::MAX;

/// The least that a wire to one of `lines` costs. Signals run across the page, so a cell down costs two across.
pub fn least(point: Point, mut lines: &[Rect]) -> Cost {
    let mut least = Cost::MAX;
    while let [line, rest @ ..] = lines {
        let (x, y) = cells_to(point, *line);
        let price = x + 2 * y + if x > 0 && y > 0 { BEND } else { 0 };
        (least, lines) = (if price < least { price } else { least }, rest);
    }
    least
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

/// A cell and the direction in which the wire entered it, as `cell * 4 + direction`.
type State = usize;

/// A wire that grows cell by cell.
struct Search<'a> {
    canvas: &'a Canvas,
    into: IslandId,
    raster: Raster,
    /// The first and last column and row of each line of `into`.
    goals: Box<[[i64; 4]]>,
    /// For each state, what is left of the budget on the cheapest way there, and the state before it.
    left: Box<[u16]>,
    before: Box<[u32]>,
    /// The states that wait, by their estimated cost, which is a small number: the newest entry of each estimate.
    heads: Box<[u32]>,
    /// A state, its cost so far, and the entry before it with the same estimate.
    entries: Box<[[u32; 3]]>,
    entered: usize,
    lowest: usize,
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
        let foreign = lanes.0.iter().filter(|(net, _)| *net != canvas.islands[into].net);
        foreign.for_each(|&(_, lane)| raster.mark(lane, LANE));
        let in_cells = |&Rect { min, max }| {
            let ((left, top), (right, bottom)) = (raster.cell(min), raster.cell(max));
            [left, top, right, bottom]
        };
        let states = raster.marks.len() * 4;
        let mut search = Self {
            canvas,
            into,
            goals: goals.iter().map(in_cells).collect(),
            left: vec![0; states].into(),
            before: vec![0; states].into(),
            heads: vec![0; budget.max(0) as usize].into(),
            entries: vec![[0; 3]; 256].into(),
            entered: 0,
            lowest: 0,
            raster,
            budget,
        };
        for start in canvas.lines_of(from).into_iter().flat_map(points_of).filter(|&start| window.contains(start)) {
            let cell = search.raster.index(start);
            if search.raster.marks[cell] & (ACROSS | DOWN) == 0 {
                for dir in Dir::ALL {
                    search.step(cell, dir as usize, leaving(canvas, from, start, dir), NONE);
                }
            }
        }
        search
    }

    /// The least that remains to pay from a cell that was entered towards `dir`, bends included.
    fn remaining(&self, cell: usize, dir: usize) -> Cost {
        let (cell, columns) = (cell as u32, self.raster.columns as u32);
        let (column, row) = ((cell % columns) as i64, (cell / columns) as i64);
        let (mut least, mut goals) = (Cost::MAX, &*self.goals);
        while let [[left, top, right, bottom], rest @ ..] = goals {
            let x = if column < *left {
                *left - column
            } else if column > *right {
                *right - column
            } else {
                0
            };
            let y = if row < *top {
                *top - row
            } else if row > *bottom {
                *bottom - row
            } else {
                0
            };
            let (ahead, aside) = [(x, y), (-y, x), (-x, y), (y, x)][dir];
            let bends = if ahead < 0 { 2 } else { (aside != 0) as Cost };
            let price = if x < 0 { -x } else { x } + 2 * if y < 0 { -y } else { y } + bends * BEND;
            (least, goals) = (if price < least { price } else { least }, rest);
        }
        least
    }

    /// `dir` counts as [`Dir::ALL`] does.
    fn step(&mut self, cell: usize, dir: usize, cost: Cost, previous: u32) {
        let (columns, upright) = (self.raster.columns, dir & 1 == 1);
        let cell = [cell + 1, cell - columns, cell - 1, cell + columns][dir];
        let (state, mark, cost) = (cell * 4 + dir, self.raster.marks[cell], cost + 1 + upright as Cost);
        let (along, near) = if upright { (DOWN, NEAR_DOWN) } else { (ACROSS, NEAR_ACROSS) };
        let crosses = mark & (ACROSS | DOWN) != 0;
        let arrives = mark & GOAL != 0 && !crosses;
        if !arrives && mark & (BLOCKED | along) != 0 {
            return;
        }
        // A way that is no cheaper than turning here from another is of no use.
        let (own, turned) = (self.left[state] as Cost, [self.left[state ^ 1], self.left[state ^ 3]]);
        let turned = if turned[0] > turned[1] { turned[0] } else { turned[1] } as Cost - BEND;
        let known = if turned > own && mark & (GOAL | ACROSS | DOWN) == 0 { turned } else { own };
        if self.budget - cost <= known {
            return;
        }
        let spreads = matches!(*self.goals, []);
        let remaining = if spreads { 0 } else { self.remaining(cell, dir) };
        let cost = cost
            + match () {
                () if arrives => leaving(self.canvas, self.into, self.raster.point(cell), Dir::ALL[dir].opposite()),
                () if crosses => CROSSING,
                () if mark & LANE != 0 => IN_THE_WAY,
                () if mark & near != 0 && previous != NONE && (remaining > 2 || spreads && cost > 5) => {
                    if mark & BY_A_WIRE == 0 { CROWDED } else { DOUBLED }
                }
                () => 0,
            };
        if cost + remaining < self.budget && self.budget - cost > known {
            (self.left[state], self.before[state]) = ((self.budget - cost) as u16, previous);
            self.push((cost + remaining) as usize, state, cost);
        }
    }

    fn push(&mut self, estimate: usize, state: State, cost: Cost) {
        self.entered += 1;
        if self.entered == self.entries.len() {
            self.entries = self.entries.repeat(4).into();
        }
        self.entries[self.entered] = [state as u32, cost as u32, self.heads[estimate]];
        self.heads[estimate] = self.entered as u32;
        self.lowest = if estimate < self.lowest { estimate } else { self.lowest };
    }

    /// The state in which the cheapest wire arrives, and its cost. Among equal estimates the newest goes first.
    fn run(&mut self) -> Option<(State, Cost)> {
        while (self.lowest as Cost) < self.budget {
            let entry = self.heads[self.lowest] as usize;
            if entry == 0 {
                self.lowest += 1;
                continue;
            }
            let [from, cost, older] = self.entries[entry];
            self.heads[self.lowest] = older;
            let (state, cost) = (from as State, cost as Cost);
            let (cell, mark) = (state / 4, self.raster.marks[state / 4]);
            if mark & GOAL != 0 {
                return Some((state, cost));
            }
            if self.budget - cost == self.left[state] as Cost {
                if mark & (ACROSS | DOWN) == 0 {
                    self.step(cell, (state + 1) % 4, cost + BEND, from);
                    self.step(cell, (state + 3) % 4, cost + BEND, from);
                }
                self.step(cell, state % 4, cost, from);
            }
        }
        None
    }
}

/// What a wire from an island to any point costs at least.
pub struct Prices<'a> {
    lines: Box<[Rect]>,
    /// A search that has spread from the island, once the obstacles are surveyed.
    survey: Option<Search<'a>>,
}

impl<'a> Prices<'a> {
    pub fn guessed(canvas: &Canvas, island: IslandId) -> Self {
        Self { lines: canvas.lines_of(island).into(), survey: None }
    }

    pub fn surveyed(canvas: &'a Canvas, island: IslandId, window: Rect, budget: Cost, lanes: &Lanes) -> Self {
        let mut search = Search::new(canvas, [island; 2], &[], window, budget, lanes);
        search.run();
        Self { survey: Some(search), ..Self::guessed(canvas, island) }
    }

    /// The price, or `limit` if that is lower or no wire leads there.
    pub fn at(&self, point: Point, limit: Cost) -> Cost {
        let price = match &self.survey {
            Some(Search { raster, left, budget, .. }) if raster.window.contains(point) => {
                let (first, most) = (raster.index(point) * 4, |a: u16, b: u16| if a > b { a } else { b });
                match most(most(left[first], left[first + 1]), most(left[first + 2], left[first + 3])) {
                    0 if least(point, &self.lines) == 0 => 0,
                    0 => limit,
                    left => *budget - left as Cost,
                }
            }
            _ => least(point, &self.lines),
        };
        if price < limit { price } else { limit }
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

    let Search { raster, before, .. } = search;
    let mut corner = raster.point(last / 4);
    for state in std::iter::successors(Some(last), |&state| (before[state] != NONE).then_some(before[state] as State)) {
        if before[state] == NONE || before[state] as State % 4 != state % 4 {
            let start = raster.point(state / 4) - Dir::ALL[state % 4].cells(1);
            canvas.add_wire(start, std::mem::replace(&mut corner, start), into);
        }
    }
    canvas.merge(from, into);
    Some(cost)
}
