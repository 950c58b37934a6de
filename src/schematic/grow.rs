//! Grows clusters: starts at a chip and wires on what serves it, pin by pin, until every node is in one.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::attach::{Attempt, LABELS};
use super::canvas::{Canvas, Cost, IslandId, Reach};
use super::design::{Class, Design, NetId, NodeId};
use super::figures::Figures;
use super::lanes::Lanes;
use super::pick::{self, Candidate, Order, Picker, ROW, Turn};
use super::pose::{Dir, Mirror, Pose};
use super::{compose, convention, fields, loosen, place, tags};
use crate::circuit::Role;
use crate::geometry::Nm;

/// A cluster takes no further stage once it is this wide or high, so that it fits a page.
const LARGEST: (Nm, Nm) = (Nm::from_mm(240.0), Nm::from_mm(170.0));
/// What it is worth to have one more part wired on.
const WIRED: Cost = 150;
/// While a cluster's dearest part costs more than this, it is drawn again in another order.
const CONTENT: Cost = 40;
/// The work that may go into drawing a cluster again is this, divided by the circuit's size in units, but no less
/// than `LEAST_PATIENCE`. A part counts 1, or `STRUGGLE` if it was dear or found no place.
const PATIENCE: usize = 4000;
const LEAST_PATIENCE: usize = 12;
const STRUGGLE: usize = 5;
/// Two pins of one large chip are joined only by a wire as short as this.
const SHORT: Cost = 64;

/// Every node in exactly one cluster.
pub fn clusters(design: &Design) -> Vec<Canvas> {
    let mut placed = vec![false; design.nodes.len()];
    let (figures, mut clusters) = (Figures::find(design), Vec::new());
    for seed in (0..design.nodes.len()).sorted_by_cached_key(|&id| pick::precedence(design, &figures, id)) {
        if !placed[seed] {
            let canvas = best_cluster(design, &figures, seed, &placed);
            canvas.nodes().for_each(|id| placed[id] = true);
            clusters.push(canvas);
        }
    }
    clusters
}

/// Each choice is made without knowing what comes after it, so a few orders are tried and the best is kept.
fn best_cluster(design: &Design, figures: &Figures, seed: NodeId, placed: &[bool]) -> Canvas {
    let node = &design.nodes[seed];
    let flips = matches!(node.role, Role::OpAmp | Role::Comparator) && node.ports.len() == 3;
    let grown = |order: Order, defers_names: bool| {
        let mut picker = Picker { design, figures, seed, order, placed: placed.to_vec(), failed: BTreeSet::new() };
        picker.placed[seed] = true;
        let pose = if flips && order.reversed { Pose::turned(0, Mirror::X) } else { first_pose(&picker) };
        let canvas = figures.with(seed).first().cloned().unwrap_or_else(|| place::start(design, seed, pose));
        canvas.nodes().for_each(|id| picker.placed[id] = true);
        let mut grower = Grower { canvas: Canvas { defers_names, ..canvas }, picker, cost: 0, dearest: 0, work: 0 };
        grower.grow();
        grower
    };
    let orders = [(false, false), (true, true), (false, true), (true, false)];
    let [first, others @ ..] = orders.map(|(reversed, bridges_last)| Order { reversed, bridges_last });
    let mut best = grown(first, true);
    let again = (PATIENCE / design.nodes.len()).max(LEAST_PATIENCE) / best.work.max(1);
    for order in others.into_iter().take(again) {
        if best.dearest <= CONTENT || best.canvas.placed.len() < 2 + usize::from(!flips) {
            break;
        }
        best = std::cmp::min_by_key(best, grown(order, true), Grower::total);
    }
    loosen::finish(design, best.canvas).unwrap_or_else(|| {
        // Some label found no room, so each is given its room from the start.
        grown(best.picker.order, false).canvas
    })
}

fn first_pose(picker: &Picker) -> Pose {
    let (design, seed, node) = (picker.design, picker.seed, &picker.design.nodes[picker.seed]);
    let net = |port: usize| &design.nets[node.ports[port].net];
    let price = |&(pose, cost): &(Pose, Cost)| {
        let out = |port: usize| pose.dir(node.ports[port].out);
        if node.is_two_pin() {
            let pull = |port| net(port).pull().filter(|_| !convention::carries_power(design, seed));
            let ends = |port: usize| {
                net(port).is_signal() && convention::string_ends(design, seed, node.ports[port].net).is_some()
            };
            return Cost::from(match (pull(0), pull(1)) {
                (None, None) => out(usize::from(node.ports[0].is_cathode || ends(0))) != Dir::Left,
                (Some(a), Some(b)) if a == b => out(usize::from(net(0).power > net(1).power)) != a,
                (Some(a), _) => out(0) != a,
                (_, Some(b)) => out(1) != b,
            });
        }
        // A connector that feeds something faces it.
        let feeds = |port: usize| net(port).is_signal() && picker.waiting(node.ports[port].net).next().is_some();
        let faces_away = (0..node.ports.len()).all(|port| out(port) != Dir::Right);
        let source = (0..node.ports.len()).any(|port| net(port).flag == Some(seed) && !net(port).is_ground());
        let small = node.ports.len() <= 6 && !node.is_outlet();
        let inlet = small && (node.is_inlet() || source || (0..node.ports.len()).any(feeds));
        cost + 4 * Cost::from(node.role == Role::Connector && inlet && faces_away)
    };
    convention::stances(design, node).into_iter().min_by_key(price).map_or_else(Pose::default, |(pose, _)| pose)
}

struct Grower<'a> {
    picker: Picker<'a>,
    canvas: Canvas,
    /// Of the parts and wires so far, and of the dearest among them.
    cost: Cost,
    dearest: Cost,
    work: usize,
}

impl Grower<'_> {
    fn grow(&mut self) {
        let design = self.picker.design;
        let (seed, is_row) = (&design.nodes[self.picker.seed], self.picker.is_row());
        if seed.irregular {
            return;
        }
        for end in &self.canvas.ends {
            let net = &design.nets[self.canvas.islands[end.island].net];
            let feeds = design.only_rails(seed) || end.out == Dir::Right && net.flag == Some(self.picker.seed);
            if (is_row || feeds && matches!(seed.role, Role::Connector | Role::Battery))
                && !net.is_signal()
                && !net.is_ground()
            {
                self.canvas.islands[end.island].reach = Reach::Trunk;
            }
        }
        let lanes = self.picker.lanes(&self.canvas, None);
        self.settle(&lanes);
        self.close(&lanes, |net, reach| match design.nets[net].power {
            None => Some(if seed.role == Role::OpAmp { 150 } else { 90 }),
            Some(_) => (reach == Reach::Trunk && !design.nets[net].is_ground()).then_some(30),
        });

        for last in [Turn::Connector, Turn::Last] {
            let mut stack = self.picker.by_urgency(&self.canvas, 0);
            while let Some(&end) = stack.last() {
                let (island, first) = (self.canvas.ends[end].island, self.canvas.ends.len());
                let due = |next: &Candidate| next.turn <= last;
                match self.picker.candidates(&self.canvas, island).filter(due).min() {
                    None => drop(stack.pop()),
                    Some(next) if self.attach(island, next) => {
                        stack.extend(
                            self.picker
                                .by_urgency(&self.canvas, first)
                                .into_iter()
                                .filter(|&end| self.canvas.ends[end].island != island),
                        );
                    }
                    Some(next) => {
                        let figure = self.picker.figures.with(next.node).iter().flat_map(Canvas::nodes);
                        self.picker.failed.extend(figure.chain([next.node]).map(|id| (id, island)));
                    }
                }
            }
        }
        let lanes = Lanes::default();
        self.close(&lanes, |net, reach| match () {
            () if design.nets[net].is_wired() => Some(LABELS),
            () if design.nets[net].is_ground() => is_row.then_some(40),
            () => Some(if reach == Reach::Trunk { 70 } else { 22 }),
        });
        self.settle(&lanes);
    }

    fn total(&self) -> Cost {
        let signals = self
            .canvas
            .islands
            .iter()
            .filter(|island| island.ports > 0 && self.picker.design.nets[island.net].is_wired());
        let splits = signals.clone().count() - signals.map(|island| island.net).unique().count();
        let tags: Cost = self.canvas.tags.iter().map(|tag| tag.cost).sum();
        self.cost + tags + splits as Cost * LABELS / 2 - self.canvas.placed.len() as Cost * WIRED
    }

    /// Moves fields and tags to better places, now that more is known.
    fn settle(&mut self, lanes: &Lanes) {
        let nets: Vec<NetId> = self.canvas.islands.iter().map(|island| island.net).collect();
        fields::settle(self.picker.design, &mut self.canvas, |solid| lanes.toll(solid, None));
        tags::settle(self.picker.design, &mut self.canvas, |island, solid| lanes.toll(solid, Some(nets[island])));
    }

    fn attach(&mut self, island: IslandId, next: Candidate) -> bool {
        let (design, bounds) = (self.picker.design, self.canvas.bounds());
        let node = &design.nodes[next.node];
        let full = self.canvas.placed.len() > 16 && (bounds.width() > LARGEST.0 || bounds.height() > LARGEST.1);
        let budget = match next.turn {
            Turn::Active | Turn::Connector if full => return false,
            _ if self.canvas.islands[island].reach == Reach::Decoupling => 64,
            Turn::Bridge | Turn::Loop => 280,
            Turn::Active => 190,
            Turn::Connector | Turn::Last if node.is_plug() && node.ports.len() > 3 => 90,
            Turn::Connector => 130,
            Turn::Last if node.is_plug() => 130,
            Turn::Shunt | Turn::String | Turn::Series | Turn::Last => 160,
        };
        let lanes = self.picker.lanes(&self.canvas, Some((island, next)));
        let Candidate { node, port, .. } = next;
        let grown = match self.picker.figures.with(node) {
            [] => Attempt { design, lanes: &lanes, node, port, island, budget }.run(&self.canvas),
            facings => facings.iter().fold(None, |best: Option<(Cost, Canvas)>, figure| {
                let limit = best.as_ref().map_or(budget, |(cost, _)| *cost);
                compose::graft(design, &self.canvas, island, figure, &lanes, limit).or(best)
            }),
        };
        self.work += if grown.as_ref().is_some_and(|(cost, _)| *cost <= CONTENT) { 1 } else { STRUGGLE };
        let Some((cost, grown)) = grown else { return false };
        (self.canvas, self.cost, self.dearest) = (grown, self.cost + cost, self.dearest.max(cost));
        self.canvas.nodes().for_each(|id| self.picker.placed[id] = true);
        true
    }

    /// Wires together the islands of each net for which `price` says what such a wire is worth.
    fn close(&mut self, lanes: &Lanes, price: impl Fn(NetId, Reach) -> Option<Cost>) {
        let design = self.picker.design;
        let live = (0..self.canvas.islands.len()).filter(|&island| self.canvas.islands[island].ports > 0);
        let islands = live.sorted_by_key(|&island| self.canvas.islands[island].net).collect_vec();
        for (at, &a) in islands.iter().enumerate() {
            for &b in islands[at + 1..].iter().take(ROW) {
                let (first, second) = (self.canvas.islands[a], self.canvas.islands[b]);
                let apart = first.net == second.net && first.ports > 0 && second.ports > 0;
                let on_chips = || {
                    [a, b].iter().flat_map(|&own| self.canvas.ends_of(own)).all(|end| {
                        design.nodes[end.node].class == Class::Major || design.nodes[end.node].role == Role::Tvs
                    })
                };
                if let Some(budget) = price(first.net, first.reach.max(second.reach)).filter(|_| apart) {
                    let budget = if on_chips() { budget.min(SHORT) } else { budget };
                    self.cost += place::join(design, &mut self.canvas, a, b, budget, lanes).unwrap_or(0);
                }
            }
        }
    }
}
