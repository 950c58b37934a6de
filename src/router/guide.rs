//! A coarse search from the targets back to the source, which tells the fine search how far it has left to go.

use std::f32::consts::SQRT_2;

use super::cost::{BLOCKED, Costs};
use super::lattice::{Lattice, Node, STEPS, TILE, octile};
use super::queue::Queue;

const MIDDLE: f32 = (TILE - 1) as f32 / 2.0;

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
    /// A bit for each layer that the source is on.
    source_layers: u32,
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
            source_layers: 0,
            focus: (0.0, 0.0),
            horizon: 0.0,
        }
    }

    #[inline(always)]
    fn index(&self, (column, row, layer): (u32, u32, u32)) -> usize {
        (layer * self.area + row / TILE * self.columns + column / TILE) as usize
    }

    #[inline(always)]
    fn to_source(&self, x: f32, y: f32) -> f32 {
        let outside = |at: f32, (first, last): (f32, f32)| (first - at).max(at - last).max(0.0);
        octile(outside(x, self.source[0]), outside(y, self.source[1]))
    }

    #[inline(always)]
    fn to_source_layer(&self, layer: u32, costs: &Costs) -> f32 {
        if self.source_layers >> layer & 1 == 1 { 0.0 } else { costs.via }
    }

    /// A tile, made ready for this search.
    #[inline(always)]
    fn open(&mut self, index: usize, costs: &Costs) -> &mut Tile {
        let tile = &mut self.tiles[index];
        if tile.search != self.search {
            let cost = costs.across_tile(index);
            *tile = Tile { search: self.search, distance: BLOCKED, cost, ..Tile::default() };
        }
        tile
    }

    fn open_at(&mut self, node: Node, costs: &Costs) -> (usize, f32, f32) {
        let (column, row, layer) = self.lattice.split(node);
        let index = self.index((column, row, layer));
        let tile = self.open(index, costs);
        tile.cost = tile.cost.min(costs.track(node).0);
        (index, column as f32, row as f32)
    }

    /// Searches from `targets` until the way to one of `sources` is known. Returns its cost, if within `budget`.
    pub fn prepare(
        &mut self,
        costs: &Costs,
        sources: impl Iterator<Item = Node>,
        targets: impl Iterator<Item = Node>,
        budget: f32,
    ) -> Option<f32> {
        self.search += 1;
        self.queue.clear();
        (self.source, self.source_layers) = ([(f32::MAX, f32::MIN); 2], 0);
        for node in sources {
            let (index, x, y) = self.open_at(node, costs);
            self.tiles[index].source = true;
            self.source_layers |= 1 << (index as u32 / self.area);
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
                limit = estimate + (0.05 * estimate).min(costs.bend * 16.0) + costs.bend * 6.0;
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
            let aside = |at: f32| (at as u32 % TILE) as f32 - MIDDLE;
            self.tiles[index] = Tile { distance: octile(aside(x), aside(y)), target: (x, y), ..tile };
            if remaining < nearest {
                (nearest, self.focus) = (remaining, (x, y));
            }
        }
        for index in seeds {
            let (x, y) = self.tiles[index].target;
            self.queue.push(self.to_source(x, y) + self.to_source_layer(index as u32 / self.area, costs), index as u32);
        }
    }

    /// Offers the tile whose middle is at `x` and `y` a way to `target`.
    #[inline(always)]
    fn reach(
        &mut self,
        index: usize,
        (x, y, layer): (f32, f32, u32),
        distance: f32,
        target: (f32, f32),
        costs: &Costs,
    ) {
        let tile = &mut self.tiles[index];
        if distance < tile.distance && !tile.closed {
            (tile.distance, tile.target) = (distance, target);
            self.queue.push(distance + self.to_source(x, y) + self.to_source_layer(layer, costs), index as u32);
        }
    }

    fn expand(&mut self, index: u32, costs: &Costs) {
        let here = self.tiles[index as usize];
        let middle = |tile: u32| (tile * TILE) as f32 + MIDDLE;
        let (layer, column, row) =
            (index / self.area, middle(index % self.columns), middle(index % self.area / self.columns));

        let along = costs.layers[layer as usize];
        if along[0] < BLOCKED {
            let mut around = [(0, 0.0); 8];
            for (direction, &(x, y)) in STEPS.iter().enumerate() {
                let next = index.wrapping_add_signed(y * self.columns as i32 + x) as usize;
                around[direction] = (next, self.open(next, costs).cost);
            }
            for (direction, &(x, y)) in STEPS.iter().enumerate() {
                let (length, cost) = match direction % 2 {
                    0 => (1.0, here.cost),
                    _ => (SQRT_2, here.cost.max(around[direction - 1].1.min(around[(direction + 1) % 8].1))),
                };
                let step = TILE as f32 * length * (cost + along[direction % 4] - 1.0);
                let place = (column + (x * TILE as i32) as f32, row + (y * TILE as i32) as f32, layer);
                self.reach(around[direction].0, place, here.distance + step, here.target, costs);
            }
        }
        let via = costs.via_in_tile((index % self.area) as usize);
        for other in (0..self.lattice.layers).filter(|&other| other != layer && via < BLOCKED) {
            let next = (other * self.area + index % self.area) as usize;
            self.open(next, costs);
            self.reach(next, (column, row, other), here.distance + via, here.target, costs);
        }
    }

    /// The cost from a node to the nearest target, or `None` where the coarse search did not come.
    #[inline(always)]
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
