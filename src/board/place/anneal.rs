//! Simulated annealing, and the clean-up that leaves no overlap.

use fastrand::Rng;
use itertools::{Itertools, iproduct};

use super::cost::{Selection, Weights};
use super::moves::{Change, SIZE_STEP, any_edge};
use super::plane::{Mm2, mm2};
use super::problem::{Anchor, Pose, Problem, Sides};
use super::state::{GRID, Index, State};
use crate::board::Edge;

pub const HOT: f32 = 22.0;
/// The large parts have found their places, and the small ones can still change theirs.
pub const WARM: f32 = 6.0;
/// Only labels and the last fractions of a millimetre are still to settle.
pub const COOL: f32 = 0.5;
pub const COLD: f32 = 0.06;
const COOLING: f32 = 0.9;
const FINAL: Weights = Weights { clash: 1e3, limits: 1.0, finish: 1.0 };

pub struct Search<'a> {
    pub state: State<'a>,
    rng: Rng,
    selection: Selection,
    change: Change,
    /// The surface that the parts need. While overlaps are cheap, only this keeps the board from collapsing.
    demand: f32,
}

impl<'a> Search<'a> {
    /// Starts with everything strewn at random.
    pub fn new(problem: &'a Problem, index: &'a Index, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (site, demand) = (&problem.site, 1.25 * problem.demand());
        let width = (demand * (1.0 + rng.f32())).sqrt().clamp(site.least.x, site.most.x);
        let size = mm2(width, demand / width).snapped(SIZE_STEP);
        let size = mm2(size.x.clamp(site.least.x, site.most.x), size.y.clamp(site.least.y, site.most.y));
        let poses = problem.bodies.iter().map(|body| Pose {
            at: mm2(size.x * rng.f32(), size.y * rng.f32()),
            turn: rng.u8(..4),
            back: body.sides == Sides::Back,
            edge: any_edge(&mut rng),
            ..Pose::default()
        });
        let state = State::new(problem, index, size, &poses.collect_vec());
        Self { state, rng, selection: Selection::new(problem.bodies.len()), change: Change::new(), demand }
    }

    /// Cools from `temperature` to `until`, trying `sweeps` moves for each body at each step, and ends without overlap if it can.
    pub fn run(&mut self, mut temperature: f32, until: f32, sweeps: u32) {
        while temperature > until {
            let weights = Weights {
                clash: 1.5 + 15.0 / temperature,
                limits: (WARM / 2.0 / temperature).min(1.0),
                finish: ((WARM / temperature - 1.0) / 3.0).clamp(0.0, 1.0),
            };
            self.hold(temperature, weights, sweeps);
            temperature *= COOLING;
        }
        self.separate();
        self.hold(until / 2.0, FINAL, 2 * sweeps);
    }

    fn hold(&mut self, temperature: f32, weights: Weights, sweeps: u32) {
        let site = &self.state.problem.site;
        let range = (2.0 + 3.0 * temperature).min(self.state.size.x.max(self.state.size.y));
        let is_open = temperature > WARM * 2.0 / 3.0;
        for sweep in 0..sweeps {
            for _ in 0..self.state.index.movable.len() {
                let allowance = self.allowance(temperature);
                self.state.propose(&mut self.rng, range, is_open, &mut self.change);
                self.try_change(allowance, weights);
            }
            if sweep % 2 == 0 {
                self.state.rewire();
            } else if site.least != site.most {
                let floor = self.demand * (temperature / 2.0).min(1.0);
                let proposal = self.state.propose_size(&mut self.rng, range / 4.0, floor);
                self.try_board(proposal, temperature, weights);
            }
            if is_open && sweep % 4 == 0 {
                let allowance = self.allowance(temperature);
                self.state.propose_half_turn(&mut self.change);
                self.try_change(allowance, weights);
                let proposal = self.state.propose_turned_board(&mut self.rng);
                self.try_board(proposal, temperature, weights);
            }
        }
    }

    /// How much worse a move may be: about exponentially distributed, without a logarithm, whose last bit varies by machine.
    fn allowance(&mut self, temperature: f32) -> f32 {
        temperature * 0.7 * (self.rng.u32(..).leading_zeros() as f32 + self.rng.f32())
    }

    /// Sets the poses of `change`, which then holds the ones that they replaced.
    fn exchange(&mut self) {
        for (body, pose) in &mut self.change {
            let old = self.state.poses[*body];
            self.state.set(*body, std::mem::replace(pose, old));
        }
    }

    fn try_change(&mut self, allowance: f32, weights: Weights) {
        self.selection.choose(self.change.iter().map(|(body, _)| *body));
        let wires: usize = self.change.iter().map(|(body, _)| self.state.wires_of[*body].len()).sum();
        let before = self.state.cost(&self.selection, weights);
        self.exchange();
        let rise = self.state.cost(&self.selection, weights) - before;
        // Most moves are too bad for any untangling to redeem them.
        if rise > allowance + 3.0 + 1.5 * wires as f32 {
            return self.exchange();
        }
        let tangle = self.state.tangle(&self.selection);
        self.exchange();
        if rise + tangle - self.state.tangle(&self.selection) <= allowance {
            self.exchange();
        }
    }

    fn try_board(&mut self, proposal: Option<(Mm2, Vec<Pose>)>, temperature: f32, weights: Weights) {
        let Some((size, poses)) = proposal else { return };
        let allowance = self.allowance(temperature);
        let movable = &self.state.index.movable;
        self.selection.choose(movable.iter().copied());
        let before = self.state.cost(&self.selection, weights) + self.state.outline_cost();
        let (old_size, old_centres) = (self.state.size, self.state.block_centres.clone());
        self.state.size = size;
        self.change = movable.iter().map(|&body| (body, self.state.anchored(body, poses[body]))).collect();
        self.exchange();
        self.state.centre_blocks();
        if self.state.cost(&self.selection, weights) + self.state.outline_cost() - before > allowance {
            (self.state.size, self.state.block_centres) = (old_size, old_centres);
            self.exchange();
        }
    }

    /// Takes each body that still overlaps, smallest first, to the best free place on the board.
    fn separate(&mut self) {
        let bodies = &self.state.problem.bodies;
        let by_size = |a: &usize, b: &usize| bodies[*a].courtyard.surface().total_cmp(&bodies[*b].courtyard.surface());
        for body in self.state.index.movable.iter().copied().sorted_by(by_size) {
            if self.state.is_clear(body) {
                continue;
            }
            self.selection.choose([body]);
            let mut best = (f32::MAX, self.state.poses[body]);
            for pose in self.every_pose(body) {
                self.state.set(body, self.state.anchored(body, pose));
                if self.state.is_clear(body) {
                    let cost = self.state.cost(&self.selection, FINAL);
                    if cost < best.0 {
                        best = (cost, self.state.poses[body]);
                    }
                }
            }
            self.state.set(body, best.1);
        }
    }

    fn every_pose(&self, body: usize) -> Vec<Pose> {
        let (shape, now, size) = (&self.state.problem.bodies[body], self.state.poses[body], self.state.size);
        let pitch = GRID * (size.x.max(size.y) / 80.0 / GRID).ceil();
        let stops = |side: f32| (0..=(side / pitch) as u32).map(move |stop| stop as f32 * pitch);
        let sides = if shape.sides == Sides::Either { vec![false, true] } else { vec![now.back] };
        match shape.anchor {
            Anchor::Free => iproduct!(stops(size.x), stops(size.y), 0..2, sides)
                .map(|(x, y, turn, back)| Pose { at: mm2(x, y), turn, back, ..now })
                .collect(),
            Anchor::Edge { .. } => iproduct!(stops(size.x.max(size.y)), Edge::ALL, 0..2)
                .map(|(along, edge, turn)| Pose { at: mm2(along, along), edge, turn, ..now })
                .collect(),
            Anchor::Fixed(_) | Anchor::Pinned(_) | Anchor::Header { .. } | Anchor::Hole { .. } => Vec::new(),
        }
    }

    pub fn score(&mut self) -> f32 {
        self.state.rewire();
        self.selection.choose(self.state.index.movable.iter().copied());
        self.state.cost(&self.selection, FINAL) + self.state.tangle(&self.selection) + self.state.outline_cost()
    }
}
