//! A coarse search from the targets back to the source, which tells the fine search how far it has left to go.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f32::consts::SQRT_2;

use super::cost::{BLOCKED, Costs};
use super::lattice::{Lattice, Node, STEPS, TILE, octile};

/// One node from each row and column of a tile, so that a straight channel one node wide is seen.
const SAMPLES: [(u32, u32); 4] = [(1, 0), (3, 1), (0, 2), (2, 3)];
const MIDDLE: f32 = (TILE - 1) as f32 / 2.0;

/// The cheapest entry first; among equals, the lowest number.
#[derive(Default)]
pub struct Queue(BinaryHeap<Reverse<u64>>);

impl Queue {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// `cost` must not be negative.
    pub fn push(&mut self, cost: f32, entry: u32) {
        self.0.push(Reverse(u64::from(cost.to_bits()) << 32 | u64::from(entry)));
    }

    pub fn pop(&mut self) -> Option<(f32, u32)> {
        self.0.pop().map(|Reverse(key)| (f32::from_bits((key >> 32) as u32), key as u32))
    }
}

#[derive(Clone, Copy, Default)]
struct Tile {
    search: u32,
    /// To the nearest target.
    distance: f32,
    /// Of a pitch of track across it.
    cost: f32,
    /// The column and row of that target.
    target: (f32, f32),
    closed: bool,
    source: bool,
}

pub struct Guide {
    lattice: Lattice,
    columns: u32,
    area: u32,
    tiles: Vec<Tile>,
    search: u32,
    queue: Queue,
    /// The first and last column, and row, of the source.
    source: [(f32, f32); 2],
    /// The target that looks nearest.
    focus: (f32, f32),
    /// No way through a tile that was not reached is cheaper.
    horizon: f32,
}

impl Guide {
    pub fn new(lattice: Lattice) -> Self {
        let area = lattice.area() / (TILE * TILE);
        Self {
            lattice,
            columns: lattice.columns / TILE,
            area,
            tiles: vec![Tile::default(); (area * lattice.layers) as usize],
            search: 0,
            queue: Queue::default(),
            source: [(0.0, 0.0); 2],
            focus: (0.0, 0.0),
            horizon: 0.0,
        }
    }

    fn index(&self, (column, row, layer): (u32, u32, u32)) -> usize {
        (layer * self.area + row / TILE * self.columns + column / TILE) as usize
    }

    fn to_source(&self, x: f32, y: f32) -> f32 {
        let outside = |at: f32, (first, last): (f32, f32)| (first - at).max(at - last).max(0.0);
        octile(outside(x, self.source[0]), outside(y, self.source[1]))
    }

    /// The tile whose first node is `corner`, made ready for this search.
    #[inline]
    fn open(&mut self, index: usize, corner: Node, costs: &Costs) -> &mut Tile {
        let tile = &mut self.tiles[index];
        if tile.search != self.search {
            let mut cost = BLOCKED;
            for (x, y) in SAMPLES {
                cost = cost.min(costs.track(corner + y * self.lattice.columns + x).0);
                if cost <= 1.0 {
                    break;
                }
            }
            *tile = Tile { search: self.search, distance: BLOCKED, cost, ..Tile::default() };
        }
        tile
    }

    fn open_at(&mut self, node: Node, costs: &Costs) -> (usize, f32, f32) {
        let (column, row, layer) = self.lattice.split(node);
        let index = self.index((column, row, layer));
        let tile = self.open(index, node - row % TILE * self.lattice.columns - column % TILE, costs);
        tile.cost = tile.cost.min(costs.track(node).0);
        (index, column as f32, row as f32)
    }

    /// Searches from `targets` until the way to one of `sources` is known. Returns its cost, unless it is over `budget`.
    pub fn prepare(
        &mut self,
        costs: &Costs,
        sources: impl Iterator<Item = Node>,
        targets: impl Iterator<Item = Node>,
        budget: f32,
    ) -> Option<f32> {
        self.search += 1;
        self.queue.clear();
        self.source = [(f32::MAX, f32::MIN); 2];
        for node in sources {
            let (index, x, y) = self.open_at(node, costs);
            self.tiles[index].source = true;
            self.source =
                [(self.source[0], x), (self.source[1], y)].map(|((first, last), at)| (first.min(at), last.max(at)));
        }
        self.seed(costs, targets);
        let (mut found, mut limit) = (None, budget);
        self.horizon = 0.0;
        while let Some((estimate, index)) = self.queue.pop().filter(|&(estimate, _)| estimate <= limit) {
            let tile = &mut self.tiles[index as usize];
            if std::mem::replace(&mut tile.closed, true) {
                continue;
            }
            if tile.source && found.is_none() {
                (found, self.focus) = (Some(estimate), tile.target);
                limit = estimate + (0.1 * estimate).min(costs.via) + costs.bend * 6.0;
                self.horizon = limit;
            }
            if tile.cost < BLOCKED {
                self.expand(index, costs);
            }
        }
        found
    }

    fn seed(&mut self, costs: &Costs, targets: impl Iterator<Item = Node>) {
        let (mut seeds, mut nearest) = (Vec::new(), BLOCKED);
        for node in targets {
            let (index, x, y) = self.open_at(node, costs);
            let remaining = self.to_source(x, y);
            let tile = self.tiles[index];
            if tile.distance == BLOCKED {
                seeds.push(index);
            } else if remaining >= self.to_source(tile.target.0, tile.target.1) {
                continue;
            }
            let aside = |at: f32| at % TILE as f32 - MIDDLE;
            self.tiles[index] = Tile { distance: octile(aside(x), aside(y)), target: (x, y), ..tile };
            if remaining < nearest {
                (nearest, self.focus) = (remaining, (x, y));
            }
        }
        for index in seeds {
            let (x, y) = self.tiles[index].target;
            self.queue.push(self.to_source(x, y), index as u32);
        }
    }

    fn expand(&mut self, index: u32, costs: &Costs) {
        let here = self.tiles[index as usize];
        let (layer, column, row) =
            (index / self.area, index % self.columns * TILE, index % self.area / self.columns * TILE);
        let spot = row * self.lattice.columns + column;
        let corner = layer * self.lattice.area() + spot;
        let reach = |guide: &mut Self, next: usize, distance: f32, (x, y): (i32, i32)| {
            let tile = &mut guide.tiles[next];
            if distance < tile.distance && !tile.closed {
                (tile.distance, tile.target) = (distance, here.target);
                let middle = |first: u32, by: i32| (first as i32 + by * TILE as i32) as f32 + MIDDLE;
                guide.queue.push(distance + guide.to_source(middle(column, x), middle(row, y)), next as u32);
            }
        };
        let along = costs.layers[layer as usize];
        if along[0] < BLOCKED {
            let around = STEPS.map(|(x, y)| {
                let next = index.wrapping_add_signed(y * self.columns as i32 + x) as usize;
                let corner = corner.wrapping_add_signed((y * self.lattice.columns as i32 + x) * TILE as i32);
                (next, self.open(next, corner, costs).cost)
            });
            for (direction, &(next, _)) in around.iter().enumerate() {
                let (length, cost) = match direction % 2 {
                    0 => (1.0, here.cost),
                    _ => (SQRT_2, here.cost.max(around[direction - 1].1.min(around[(direction + 1) % 8].1))),
                };
                let step = TILE as f32 * length * (cost + along[direction % 4] - 1.0);
                reach(self, next, here.distance + step, STEPS[direction]);
            }
        }
        let via = SAMPLES.iter().map(|(x, y)| costs.via(spot + y * self.lattice.columns + x)).fold(BLOCKED, f32::min);
        for other in (0..self.lattice.layers).filter(|&other| other != layer && via < BLOCKED) {
            let next = (other * self.area + index % self.area) as usize;
            self.open(next, other * self.lattice.area() + spot, costs);
            reach(self, next, here.distance + via, (0, 0));
        }
    }

    /// The cost from a node to the nearest target, or `None` where the coarse search did not come.
    #[inline]
    pub fn remaining(&self, place: (u32, u32, u32)) -> Option<f32> {
        let tile = &self.tiles[self.index(place)];
        (tile.search == self.search && tile.distance < BLOCKED).then(|| {
            let to_target = |x: f32, y: f32| octile(x - tile.target.0, y - tile.target.1);
            let middle = |at: u32| (at / TILE * TILE) as f32 + MIDDLE;
            (tile.distance + to_target(place.0 as f32, place.1 as f32) - to_target(middle(place.0), middle(place.1)))
                .max(0.0)
        })
    }

    /// A guess for a node that the coarse search did not come to.
    pub fn guess(&self, (column, row, _): (u32, u32, u32)) -> f32 {
        let (x, y) = (column as f32, row as f32);
        octile(x - self.focus.0, y - self.focus.1).max(self.horizon - self.to_source(x, y))
    }
}
