//! The cheapest way for one connection: A* over the lattice.

use std::f32::consts::SQRT_2;

use super::cost::{BLOCKED, Costs};
use super::guide::Guide;
use super::lattice::{Lattice, Node, STEPS, Span};
use super::queue::Queue;

/// Trusting the estimate a little too much saves most of the search and costs little length.
const HASTE: f32 = 1.3;
/// What half of a pair pays extra for each pitch away from the other half.
const STRAYING: f32 = 1.0;

// How a node was reached: 0 to 7 are steps, then these.
const START: u8 = 8;
const FROM_LAYER: u8 = 9;

pub struct Bits(Vec<u64>);

impl Bits {
    fn new(count: usize) -> Self {
        Self(vec![0; count.div_ceil(64)])
    }

    pub fn set(&mut self, span: Span, on: bool) {
        for word in span.start / 64..span.end.div_ceil(64) {
            let (first, end) = (span.start.saturating_sub(word * 64), (span.end - word * 64).min(64));
            let (mask, word) = (u64::MAX << first & u64::MAX >> (64 - end), &mut self.0[word as usize]);
            *word = if on { *word | mask } else { *word & !mask };
        }
    }

    #[inline(always)]
    pub fn get(&self, node: Node) -> bool {
        self.0[node as usize / 64] >> (node % 64) & 1 == 1
    }
}

/// What a search knows about a node, packed into a number so that untouched memory is never committed.
#[derive(Clone, Copy)]
struct Visit {
    cost: f32,
    search: u16,
    from: u8,
    narrow: bool,
    closed: bool,
}

impl Visit {
    #[inline(always)]
    fn unpack(bits: u64) -> Self {
        let cost = f32::from_bits((bits >> 32) as u32);
        Self {
            cost,
            search: (bits >> 16) as u16,
            from: (bits >> 8) as u8,
            narrow: bits & 2 != 0,
            closed: bits & 1 != 0,
        }
    }

    #[inline(always)]
    fn pack(self) -> u64 {
        let flags = u64::from(self.narrow) << 1 | u64::from(self.closed);
        u64::from(self.cost.to_bits()) << 32 | u64::from(self.search) << 16 | u64::from(self.from) << 8 | flags
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Stop {
    pub node: Node,
    pub narrow: bool,
}

pub struct Query<'a> {
    pub costs: &'a Costs<'a>,
    /// Each with the cost of starting there.
    pub sources: &'a [(Node, f32)],
    /// The cost of ending at a node of [`Searcher::goals`], if it is a target.
    pub arrival: &'a dyn Fn(Node) -> Option<f32>,
    pub budget: f32,
    /// Whether to keep to [`Searcher::beside`].
    pub paired: bool,
}

/// One thread's working memory.
pub struct Searcher {
    lattice: Lattice,
    visits: Vec<u64>,
    search: u16,
    queue: Queue,
    guide: Guide,
    /// The nodes that may be targets.
    pub goals: Bits,
    /// The nodes beside the other half of a pair.
    pub beside: Bits,
}

impl Searcher {
    pub fn new(lattice: Lattice) -> Self {
        let nodes = lattice.nodes();
        let (goals, beside) = (Bits::new(nodes), Bits::new(nodes));
        Self {
            lattice,
            visits: vec![0; nodes],
            search: 0,
            queue: Queue::default(),
            guide: Guide::new(lattice),
            goals,
            beside,
        }
    }

    /// The way from a source to a target. `targets` need only be a sample of them.
    pub fn find(&mut self, query: &Query, targets: impl Iterator<Item = Node>) -> Option<Vec<Stop>> {
        query.sources.first()?;
        let sources = query.sources.iter().map(|&(node, _)| node);
        let guided = self.guide.prepare(query.costs, sources, targets, query.budget).is_some();
        let near = if guided { self.search(query, true) } else { None };
        near.or_else(|| if query.budget < BLOCKED { None } else { self.search(query, false) })
    }

    #[inline(always)]
    fn reach(&mut self, node: Node, place: (u32, u32, u32), visit: Visit, confined: bool) {
        let known = Visit::unpack(self.visits[node as usize]);
        if visit.cost == BLOCKED || known.search == self.search && (known.closed || known.cost <= visit.cost) {
            return;
        }
        if let Some(remaining) = self.guide.remaining(place).or_else(|| (!confined).then(|| self.guide.guess(place))) {
            self.visits[node as usize] = visit.pack();
            self.queue.push(visit.cost + HASTE * remaining, node);
        }
    }

    /// If `confined`, it keeps to the tiles that the coarse search came to.
    fn search(&mut self, query: &Query, confined: bool) -> Option<Vec<Stop>> {
        if self.search == u16::MAX {
            (self.visits, self.search) = (vec![0; self.lattice.nodes()], 0);
        }
        self.search += 1;
        self.queue.clear();
        let (costs, lattice, search) = (query.costs, self.lattice, self.search);
        let visit = |cost, from, narrow| Visit { cost, search, from, narrow, closed: false };
        for &(node, start) in query.sources {
            let (cost, narrow) = costs.track(node);
            self.reach(node, lattice.split(node), visit(start + cost, START, narrow), confined);
        }
        let (mut best, mut limit) = (None, query.budget * HASTE);
        while let Some((_, node)) = self.queue.pop().filter(|&(estimate, _)| estimate < limit) {
            let here = Visit::unpack(self.visits[node as usize]);
            if here.closed {
                continue;
            }
            self.visits[node as usize] = Visit { closed: true, ..here }.pack();
            if let Some(arrival) = self.goals.get(node).then(|| (query.arrival)(node)).flatten() {
                if here.cost + arrival < limit {
                    (best, limit) = (Some(node), here.cost + arrival);
                }
                if arrival == 0.0 {
                    continue;
                }
            }
            let (column, row, layer) = lattice.split(node);
            let along = costs.layers[layer as usize];
            // A track turns by 45 degrees, or at a price by 90; from a pad or a via it leaves in any direction.
            let (first, count) = if here.from < START { (here.from + 6, 5) } else { (0, 8) };
            for turn in (0..count).filter(|_| along[0] < BLOCKED) {
                let direction = (first + turn) % 8;
                let (x, y) = STEPS[usize::from(direction)];
                let next = node.wrapping_add_signed(y * lattice.columns as i32 + x);
                let known = Visit::unpack(self.visits[next as usize]);
                // No step costs less than one pitch.
                if known.search == search && (known.closed || known.cost <= here.cost + 1.0) {
                    continue;
                }
                let (cost, narrow) = costs.track(next);
                let straying = if query.paired && !self.beside.get(next) { STRAYING } else { 0.0 };
                let step = (cost + along[usize::from(direction % 4)] - 1.0 + straying)
                    * if direction % 2 == 1 { SQRT_2 } else { 1.0 };
                let bend = if count == 5 { costs.bend * [5.0, 1.0, 0.0, 1.0, 5.0][usize::from(turn)] } else { 0.0 };
                let place = (column.wrapping_add_signed(x), row.wrapping_add_signed(y), layer);
                self.reach(next, place, visit(here.cost + step + bend, direction, narrow), confined);
            }
            let spot = node - layer * lattice.area();
            let via = if here.from < FROM_LAYER { costs.via(spot) } else { BLOCKED };
            for other in (0..lattice.layers).filter(|&other| other != layer && via < BLOCKED) {
                let next = other * lattice.area() + spot;
                let (cost, narrow) = costs.track(next);
                self.reach(
                    next,
                    (column, row, other),
                    visit(here.cost + via + cost, FROM_LAYER + layer as u8, narrow),
                    confined,
                );
            }
        }
        best.map(|end| self.trace(end))
    }

    fn trace(&self, mut node: Node) -> Vec<Stop> {
        let mut stops = Vec::new();
        loop {
            let Visit { from, narrow, .. } = Visit::unpack(self.visits[node as usize]);
            stops.push(Stop { node, narrow });
            node = match STEPS.get(usize::from(from)) {
                Some((x, y)) => node.wrapping_add_signed(-y * self.lattice.columns as i32 - x),
                None if from == START => break,
                None => u32::from(from - FROM_LAYER) * self.lattice.area() + node % self.lattice.area(),
            };
        }
        stops.reverse();
        stops
    }
}
