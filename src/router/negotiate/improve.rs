//! After the negotiation: making the board legal if it is not, and then shorter.

use std::collections::VecDeque;

use super::{MAX_BATCH, Negotiation, layer_prices};
use crate::progress::Progress;
use crate::router::clock::Clock;
use crate::router::cost::{BLOCKED, Costs};
use crate::router::lattice::holds;
use crate::router::obstacle::NetId;
use crate::router::search::Searcher;
use crate::router::tree::{Branch, Tree};

impl Negotiation<'_> {
    /// Takes out the branches with most conflicts until none is left, then puts back what still finds a way.
    pub(super) fn legalise(&mut self, clock: &mut Clock) {
        let mut doomed: Vec<_> = self
            .nets
            .iter()
            .flat_map(|&net| self.trees[usize::from(net)].branches.iter().map(move |branch| (net, branch.clone())))
            .collect();
        doomed.retain(|(_, branch)| self.in_conflict(branch));
        doomed.sort_by_cached_key(|(_, branch)| {
            std::cmp::Reverse(branch.wires.iter().map(|wire| self.laid.hits(*wire).count()).sum::<usize>())
        });
        for (net, branch) in doomed {
            if self.in_conflict(&branch) {
                self.replace(net, self.trees[usize::from(net)].cut(|other| other.number == branch.number));
            }
        }
        self.prices.crowding = BLOCKED;
        for net in self.nets.clone() {
            if self.trees[usize::from(net)].missing() > 0 && clock.tick() {
                let mut tree = self.trees[usize::from(net)].clone();
                self.with_searcher(|searcher| self.grow(net, &mut tree, searcher, BLOCKED));
                self.offer(net, tree.cut(|branch| self.in_conflict(branch)));
            }
        }
    }

    /// Commits `tree` if it keeps the board legal.
    fn offer(&mut self, net: NetId, tree: Tree) -> bool {
        let old = self.trees[usize::from(net)].clone();
        self.replace(net, tree);
        let legal = !self.collides(net);
        if !legal {
            self.replace(net, old);
        }
        legal
    }

    /// On a legal board, routes each branch again with no regard to history and keeps what is cheaper.
    pub fn shorten(&mut self, clock: &mut Clock, progress: &Progress) {
        (self.prices.crowding, self.prices.via, self.prices.poured_via) =
            (BLOCKED, self.tactic.via, self.tactic.poured_via);
        self.prices.layers = layer_prices(self.scene, self.tactic, 0.0);
        // An unfinished board is likely to be routed again.
        let passes = self.tactic.passes.min(if self.missing() > 0 { 1 } else { usize::MAX });
        for pass in 1..=passes {
            progress.detail(format!("shortening tracks, pass {pass}"));
            let (mut waiting, mut changed): (VecDeque<_>, _) = (self.nets.iter().map(|&net| (net, ())).collect(), 0);
            while !waiting.is_empty() && clock.tick() {
                let batch = self.next_batch(&mut waiting, MAX_BATCH);
                let better = self.in_parallel(&batch, |&(net, ()), searcher| self.shortened(net, searcher));
                for ((net, ()), tree) in batch.into_iter().zip(better) {
                    changed += usize::from(tree.is_some_and(|tree| self.offer(net, tree)));
                }
            }
            if changed * 20 <= self.nets.len() {
                break;
            }
        }
    }

    fn shortened(&self, net: NetId, searcher: &mut Searcher) -> Option<Tree> {
        let (costs, beside) = (Costs::new(self.scene, &self.grid, net, &self.prices), self.beside_partner(net));
        let cost = |tree: &Tree| -> f32 {
            let strays = |branch: &Branch| {
                branch.stops.iter().filter(|stop| !beside.is_empty() && !holds(&beside, stop.node)).count()
            };
            tree.branches.iter().map(|branch| branch.cost(&self.grid, net, &costs) + strays(branch) as f32).sum()
        };
        let old = &self.trees[usize::from(net)];
        let mut best: Option<Tree> = None;
        let whole = (old.branches.len() > 1).then_some(None);
        for doomed in whole.into_iter().chain(old.branches.iter().map(|branch| Some(branch.number))) {
            let current = best.as_ref().unwrap_or(old);
            let mut tree = current.cut(|branch| doomed.is_none_or(|number| number == branch.number));
            if tree.branches.len() < current.branches.len() {
                let freed = cost(current) - cost(&tree);
                self.grow(net, &mut tree, searcher, freed * 1.1 + costs.via / 2.0);
                if tree.missing() <= current.missing() && cost(&tree) < cost(current) - 0.5 {
                    best = Some(tree);
                }
            }
        }
        best
    }
}
