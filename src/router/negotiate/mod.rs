//! Negotiated congestion: nets may cross at first, and crossing grows dearer each round until none does.
//!
//! Nets are routed in batches against the same maps and committed in order, so the thread count changes nothing.

mod improve;

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::access::Terminal;
use super::clock::Clock;
use super::cost::{BLOCKED, Costs, MAX_CROWDING, Prices};
use super::grid::{Grid, Stamp};
use super::lattice::{Span, TILE, merged, without};
use super::obstacle::{NetId, Obstacles, Wire};
use super::scene::Scene;
use super::search::Searcher;
use super::tactic::Tactic;
use super::tree::{Bed, Branch, Tree};
use crate::geometry::{Point, Rect};
use crate::kicad::board::Layers;
use crate::progress::Progress;

const MAX_BATCH: usize = 8;
/// The searchers of all threads together stay within this many bytes, unless there are only two.
const SEARCH_MEMORY: usize = 300 << 20;
/// While a board does not improve, vias grow cheaper, down to this many lanes.
const CHEAPEST_VIA: f32 = 8.0;
/// After this many rounds without a better board, all branches within so many lanes of a conflict are routed again.
const SHAKE_EVERY: usize = 4;
const SHAKE_LANES: i64 = 3;

pub struct Negotiation<'a> {
    scene: &'a Scene<'a>,
    tactic: &'a Tactic,
    pub grid: Grid,
    terminals: Vec<Vec<Terminal>>,
    pub trees: Vec<Tree>,
    stamps: Vec<Stamp>,
    /// The trees' copper.
    laid: Obstacles,
    prices: Prices,
    searchers: Mutex<Vec<Searcher>>,
    /// The nets to route, short ones first.
    nets: Vec<NetId>,
    /// Places of stubborn conflict, where branches that are in no conflict are routed again too.
    shaken: Vec<Point>,
}

impl<'a> Negotiation<'a> {
    pub fn new(scene: &'a Scene<'a>, tactic: &'a Tactic) -> Self {
        let grid = Grid::new(scene, tactic);
        let terminals_of = |id: usize| {
            let apart = Some(&scene.nets[id].terminals).filter(|terminals| terminals.len() > 1);
            apart.into_iter().flatten().map(|pieces| Terminal::new(scene, &grid, id as NetId, pieces)).collect()
        };
        let terminals: Vec<Vec<_>> = (0..scene.nets.len()).into_par_iter().map(terminals_of).collect();
        let mut nets: Vec<NetId> = scene.unrouted().map(|(id, _)| id).collect();
        nets.sort_by_cached_key(|&id| {
            let bounds =
                scene.net(id).terminals.iter().map(|pieces| pieces[0].bounds).reduce(Rect::union).unwrap_or_default();
            (scene.net(id).partner.is_none(), bounds.width() + bounds.height())
        });
        Self {
            scene,
            tactic,
            trees: terminals.iter().map(|terminals| Tree::new(terminals.len())).collect(),
            stamps: vec![Stamp::new(); terminals.len()],
            terminals,
            laid: Obstacles::new(Vec::new(), scene.rules.hole_to_hole),
            prices: Prices {
                crowding: tactic.first_crowding,
                via: tactic.via,
                poured_via: tactic.poured_via,
                necks_anywhere: tactic.slim,
                layers: layer_prices(scene, tactic, tactic.grain),
            },
            searchers: Mutex::default(),
            shaken: Vec::new(),
            nets,
            grid,
        }
    }

    /// Connections that are still to be made.
    pub fn missing(&self) -> usize {
        self.trees.iter().map(Tree::missing).sum()
    }

    /// Routes all nets and leaves a legal board. Returns whether every conflict was settled.
    pub fn run(&mut self, seed: u64, clock: &mut Clock, progress: &Progress) -> bool {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut waiting = self.nets.clone();
        if seed != 0 {
            waiting.chunks_mut(MAX_BATCH).for_each(|alike| random.shuffle(alike));
        }
        let (mut best, mut fewest, mut best_round) = (self.trees.clone(), usize::MAX, 0);
        for round in 0..self.tactic.rounds {
            self.round(waiting, round == 0, clock);
            let (conflicts, places) = self.remember_conflicts();
            let stalled = conflicts + self.missing() >= fewest && (round - best_round).is_multiple_of(SHAKE_EVERY);
            self.shaken = if stalled { places } else { Vec::new() };
            waiting = self.nets.iter().copied().filter(|&net| self.is_due(net)).collect();
            progress.detail(format!(
                "routing, round {}: {} of {} nets in conflict",
                round + 1,
                waiting.len(),
                self.nets.len()
            ));
            if conflicts + self.missing() < fewest {
                (best, fewest, best_round) = (self.trees.clone(), conflicts + self.missing(), round);
            }
            if waiting.is_empty() {
                return true;
            }
            // A board that is nearly done deserves more patience than one that is far from it.
            let patience = if fewest <= 8 { 3 * self.tactic.patience } else { self.tactic.patience };
            if clock.stopped_at().is_some() || round >= best_round + patience {
                break;
            }
            random.shuffle(&mut waiting);
            self.prices.crowding = (self.prices.crowding * self.tactic.growth).min(MAX_CROWDING);
            if round >= self.tactic.patience && round > best_round {
                let cheaper = |via: f32| (via * 0.9).max(via.min(CHEAPEST_VIA));
                (self.prices.via, self.prices.poured_via) = (cheaper(self.prices.via), cheaper(self.prices.poured_via));
            }
        }
        (0..).zip(best).for_each(|(net, tree)| self.replace(net, tree));
        self.legalise(clock);
        false
    }

    fn round(&mut self, nets: Vec<NetId>, first: bool, clock: &mut Clock) {
        let size = (nets.len() / 4).clamp(2, MAX_BATCH);
        let mut waiting: VecDeque<_> = nets.into_iter().map(|net| (net, true)).collect();
        while !waiting.is_empty() && clock.tick() {
            let batch = self.next_batch(&mut waiting, size);
            let rerouted = self.in_parallel(&batch, |&(net, _), searcher| {
                let old = &self.trees[usize::from(net)];
                let paired = self.scene.net(net).partner.is_some() && self.collides(net);
                let mut tree = old.cut(|branch| paired || self.in_conflict(branch) || self.is_shaken(branch));
                (tree.missing() > 0 && (first || tree.branches.len() < old.branches.len())).then(|| {
                    self.grow(net, &mut tree, searcher, BLOCKED);
                    (self.stamp(&tree), tree)
                })
            });
            let mut moved = Vec::new();
            for ((net, fresh), (stamp, tree)) in
                batch.into_iter().zip(rerouted).filter_map(|(entry, new)| Some((entry, new?)))
            {
                // An earlier net of the batch may have made way, or taken the same place.
                if first || self.is_due(net) {
                    if fresh
                        && tree.wires().any(|wire| self.laid.hits(*wire).any(|(other, _)| moved.contains(&other.net)))
                        && !first
                    {
                        waiting.push_back((net, false));
                    }
                    self.commit(net, tree, stamp);
                    moved.push(net);
                }
            }
        }
    }

    /// The second half of a pair waits for the first, which it is to follow.
    fn next_batch<T>(&self, waiting: &mut VecDeque<(NetId, T)>, size: usize) -> Vec<(NetId, T)> {
        let mut batch: Vec<(NetId, T)> = Vec::new();
        while batch.len() < size
            && let Some(next) = waiting
                .pop_front_if(|(net, _)| batch.iter().all(|(other, _)| self.scene.net(*other).partner != Some(*net)))
        {
            batch.push(next);
        }
        batch
    }

    fn in_parallel<T: Sync, R: Send>(&self, jobs: &[T], work: impl Fn(&T, &mut Searcher) -> R + Sync) -> Vec<R> {
        let threads = (SEARCH_MEMORY / (10 * self.grid.lattice.nodes())).max(2);
        let run = |job| self.with_searcher(|searcher| work(job, searcher));
        jobs.par_iter().with_min_len(jobs.len().div_ceil(threads)).map(run).collect()
    }

    fn with_searcher<R>(&self, work: impl FnOnce(&mut Searcher) -> R) -> R {
        let idle = self.searchers.lock().pop();
        let mut searcher = idle.unwrap_or_else(|| Searcher::new(self.grid.lattice));
        let result = work(&mut searcher);
        self.searchers.lock().push(searcher);
        result
    }

    fn grow(&self, net: NetId, tree: &mut Tree, searcher: &mut Searcher, budget: f32) {
        let (costs, beside) = (Costs::new(self.scene, &self.grid, net, &self.prices), self.beside_partner(net));
        let bed =
            Bed { grid: &self.grid, net, terminals: &self.terminals[usize::from(net)], costs: &costs, beside: &beside };
        tree.grow(&bed, searcher, budget);
    }

    /// The nodes at which `net` runs at its pair's gap from the other half.
    fn beside_partner(&self, net: NetId) -> Vec<Span> {
        let (own, lattice) = (self.scene.net(net), &self.grid.lattice);
        let gap = lattice.steps(own.track.width + own.rules.pair_gap.max(own.track.clearance));
        let within = |reach: f64| {
            let mut spans = Vec::new();
            let tracks = own.partner.into_iter().flat_map(|other| self.trees[usize::from(other)].wires());
            for wire in tracks.filter(|wire| !wire.is_via()) {
                for layer in self.grid.indices(wire.layers) {
                    lattice.near_line(wire.start, wire.end, reach, |span| spans.push(lattice.lift(span, layer)));
                }
            }
            merged(spans)
        };
        without(&within(gap + 0.7), &within(gap - 0.5))
    }

    fn stamp(&self, tree: &Tree) -> Stamp {
        self.grid.stamp(&tree.wires().copied().collect::<Vec<Wire>>())
    }

    fn in_conflict(&self, branch: &Branch) -> bool {
        let clashes = |wire: &Wire| {
            self.laid.hits(*wire).any(|(other, _)| other.net != wire.net || other.shape.core[0] != wire.start)
        };
        branch.wires.iter().any(clashes)
    }

    fn collides(&self, net: NetId) -> bool {
        self.trees[usize::from(net)].branches.iter().any(|branch| self.in_conflict(branch))
    }

    fn is_shaken(&self, branch: &Branch) -> bool {
        let near = |wire: &Wire| {
            let (shape, reach) = (wire.shape(), wire.gauge.spacing(wire.gauge) * SHAKE_LANES);
            self.shaken.iter().any(|&place| shape.distance(place) < reach)
        };
        !self.shaken.is_empty() && branch.wires.iter().any(near)
    }

    fn is_due(&self, net: NetId) -> bool {
        self.trees[usize::from(net)].branches.iter().any(|branch| self.in_conflict(branch) || self.is_shaken(branch))
    }

    fn replace(&mut self, net: NetId, tree: Tree) {
        let stamp = self.stamp(&tree);
        self.commit(net, tree, stamp);
    }

    fn commit(&mut self, net: NetId, tree: Tree, stamp: Stamp) {
        let index = usize::from(net);
        let only_in = |one: &Tree, other: &Tree| -> Vec<Wire> {
            let own = one.branches.iter().filter(|branch| !other.branches.iter().any(|kept| Arc::ptr_eq(kept, branch)));
            own.flat_map(|branch| branch.wires.iter().copied()).collect()
        };
        only_in(&self.trees[index], &tree).iter().for_each(|wire| self.laid.remove(wire));
        only_in(&tree, &self.trees[index]).iter().for_each(|wire| self.laid.add(wire));
        self.grid.restamp(net, &self.stamps[index], &stamp);
        (self.trees[index], self.stamps[index]) = (tree, stamp);
    }

    /// Makes each place of conflict dearer for good. Returns the number of branches in conflict, and the places.
    fn remember_conflicts(&mut self) -> (usize, Vec<Point>) {
        let (mut count, mut tracks, mut vias) = (0, Vec::new(), Vec::new());
        let (grid, area) = (&self.grid, self.grid.lattice.area());
        for &net in &self.nets {
            let maps = grid.by_net[usize::from(net)];
            for branch in self.trees[usize::from(net)].branches.iter().filter(|branch| self.in_conflict(branch)) {
                let before = tracks.len() + vias.len();
                let crowded = |map: usize, node: u32| grid.maps[map].cells[node as usize].crowded(net);
                let stops = branch
                    .stops
                    .iter()
                    .filter(|stop| crowded(if stop.narrow { maps.neck } else { maps.track }, stop.node));
                tracks.extend(stops.map(|stop| stop.node));
                vias.extend(branch.vias(area).filter(|&spot| crowded(maps.via, spot)));
                // The maps show neither two stubs that meet nor two holes of one net that are too close.
                if tracks.len() + vias.len() == before {
                    tracks.extend(
                        branch
                            .ends
                            .iter()
                            .filter_map(|end| end.access())
                            .filter(|end| end.stub.is_some())
                            .map(|end| end.node),
                    );
                    vias.extend(branch.vias(area));
                }
                count += 1;
            }
        }
        self.grid.remember(&tracks, false);
        self.grid.remember(&vias, true);
        (
            count,
            tracks.into_iter().step_by(TILE as usize).chain(vias).map(|node| self.grid.lattice.point(node)).collect(),
        )
    }
}

/// With `grain`, each layer favours one orientation, in turn, which keeps a dense board orderly.
fn layer_prices(scene: &Scene, tactic: &Tactic, grain: f32) -> Vec<[f32; 4]> {
    let mut level = scene.bounds.width() >= scene.bounds.height();
    let price = |layer: &Layers| {
        if layer.meets(scene.planes) {
            return [tactic.on_planes; 4];
        }
        let base = if *layer == Layers::BACK { tactic.on_back } else { 1.0 };
        let (along, across) = if level { (0.0, grain) } else { (grain, 0.0) };
        level = !level;
        [along, grain / 2.0, across, grain / 2.0].map(|extra| base + extra)
    };
    scene.layers.iter().map(price).collect()
}
