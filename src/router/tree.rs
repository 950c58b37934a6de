//! One net's new copper as branches, and how they grow until its terminals are joined.

use std::sync::Arc;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::access::{Access, Terminal};
use super::cost::{BLOCKED, Costs};
use super::grid::Grid;
use super::lattice::{Node, Span, TILE, holds};
use super::obstacle::{NetId, Wire};
use super::search::{Query, Searcher, Stop};

/// What a branch ends on.
#[derive(Debug, Clone, Copy)]
pub enum End {
    /// With no access, the branch ends in the terminal's pour.
    Terminal(usize, Option<Access>),
    /// An older branch, by its number, and a terminal that it was joined to.
    Branch(u32, usize),
}

impl End {
    pub fn access(self) -> Option<Access> {
        if let Self::Terminal(_, access) = self { access } else { None }
    }

    fn terminal(self) -> usize {
        let (Self::Terminal(terminal, _) | Self::Branch(_, terminal)) = self;
        terminal
    }

    fn cost(self) -> f32 {
        self.access().map_or(0.0, |access| access.cost)
    }
}

#[derive(Debug)]
pub struct Branch {
    pub number: u32,
    pub stops: Vec<Stop>,
    pub ends: [End; 2],
    pub wires: Vec<Wire>,
}

impl Branch {
    fn new(grid: &Grid, net: NetId, number: u32, stops: Vec<Stop>, ends: [End; 2]) -> Self {
        let (lattice, maps) = (&grid.lattice, grid.by_net[usize::from(net)]);
        let track = |node, start, end, narrow| {
            let gauge = grid.maps[if narrow { maps.neck } else { maps.track }].gauge;
            Wire { net, layers: grid.layers[lattice.split(node).2 as usize], start, end, gauge }
        };
        let stub = |end: End| {
            let Some(Access { node, stub: Some([from, knee]), .. }) = end.access() else { return Vec::new() };
            vec![track(node, from, knee, true), track(node, knee, lattice.point(node), true)]
        };
        let mut wires = stub(ends[0]);
        let steps = stops
            .iter()
            .tuple_windows()
            .chunk_by(|(a, b): &(&Stop, &Stop)| (b.node.wrapping_sub(a.node), a.narrow || b.narrow));
        for ((_, narrow), mut run) in &steps {
            let Some((first, second)) = run.next() else { continue };
            let (start, end) =
                (lattice.point(first.node), lattice.point(run.last().map_or(second, |(_, last)| last).node));
            wires.push(if start == end {
                Wire::via(net, start, grid.maps[maps.via].gauge)
            } else {
                track(first.node, start, end, narrow)
            });
        }
        wires.extend(stub(ends[1]).into_iter().rev().map(|wire| Wire { start: wire.end, end: wire.start, ..wire }));
        wires.retain(|wire| wire.is_via() || wire.start != wire.end);
        Self { number, stops, ends, wires }
    }

    /// The first-layer nodes of its vias.
    pub fn vias(&self, area: u32) -> impl Iterator<Item = Node> {
        let changes = self.stops.iter().tuple_windows().filter(move |(a, b)| a.node % area == b.node % area);
        changes.map(move |(stop, _)| stop.node % area)
    }

    /// Where a later branch may end on it.
    fn nodes(&self, grid: &Grid) -> impl Iterator<Item = Node> {
        let (area, layers) = (grid.lattice.area(), grid.lattice.layers);
        let through = self.vias(area).flat_map(move |spot| (0..layers).map(move |layer| layer * area + spot));
        self.stops.iter().map(|stop| stop.node).chain(through)
    }

    /// What it costs, apart from its neighbours.
    pub fn cost(&self, grid: &Grid, net: NetId, costs: &Costs) -> f32 {
        let wide = grid.maps[grid.by_net[usize::from(net)].track].gauge;
        let of = |wire: &Wire| {
            let length = grid.lattice.steps(wire.length()) as f32 * if wire.gauge == wide { 1.0 } else { 2.0 };
            if wire.is_via() { costs.via } else { length + costs.bend }
        };
        self.wires.iter().map(of).sum::<f32>() + self.ends.iter().map(|end| end.cost()).sum::<f32>()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Tree {
    /// Oldest first.
    pub branches: Vec<Arc<Branch>>,
    grown: u32,
    /// Fixed obstacles part terminals in different regions, so no search between them is tried twice.
    regions: Vec<usize>,
}

/// What a tree grows in.
pub struct Bed<'a> {
    pub grid: &'a Grid,
    pub net: NetId,
    pub terminals: &'a [Terminal],
    pub costs: &'a Costs<'a>,
    /// The nodes beside the other half of its pair.
    pub beside: &'a [Span],
}

impl Tree {
    pub fn new(terminals: usize) -> Self {
        Self { regions: vec![0; terminals], ..Self::default() }
    }

    pub fn wires(&self) -> impl Iterator<Item = &Wire> {
        self.branches.iter().flat_map(|branch| &branch.wires)
    }

    /// Connections that are still to be made.
    pub fn missing(&self) -> usize {
        self.regions.len().saturating_sub(self.branches.len() + 1)
    }

    /// Without the branches that `doomed` picks, and those that end on them.
    pub fn cut(&self, doomed: impl Fn(&Branch) -> bool) -> Self {
        let (mut tree, mut gone) = (self.clone(), Vec::new());
        tree.branches.retain(|branch| {
            let stays = !doomed(branch)
                && !branch.ends.iter().any(|end| matches!(end, End::Branch(host, _) if gone.contains(host)));
            gone.extend((!stays).then_some(branch.number));
            stays
        });
        tree
    }

    /// Which terminals are joined.
    pub fn sets(&self) -> UnionFind<usize> {
        let mut sets = UnionFind::new(self.regions.len());
        for branch in &self.branches {
            sets.union(branch.ends[0].terminal(), branch.ends[1].terminal());
        }
        sets
    }

    /// Joins the smallest group of terminals to the nearest other, until one is left or `budget` is spent.
    pub fn grow(&mut self, bed: &Bed, searcher: &mut Searcher, mut budget: f32) {
        let mut sites = Sites::new(bed, searcher);
        self.branches.iter().for_each(|branch| sites.add(bed, branch, searcher));
        loop {
            let group = self.sets().into_labeling();
            let mut sizes = vec![0; group.len()];
            group.iter().zip(&sites.samples).for_each(|(&group, samples)| sizes[group] += samples.len());
            let regions = &self.regions;
            let rival = |of: usize, other: usize| group[other] != group[of] && regions[other] == regions[of];
            let members = group.iter().counts();
            let apart = (0..group.len())
                .filter(|&root| group[root] == root && (0..group.len()).any(|other| rival(root, other)));
            let Some(root) = apart.min_by_key(|&root| (sizes[root] > 0, members[&root], sizes[root])) else { break };
            let own = |terminal: usize| group[terminal] == root;
            let samples = |wanted: &dyn Fn(usize) -> bool| -> Vec<&Vec<Node>> {
                (0..group.len()).filter(|&terminal| wanted(terminal)).map(|terminal| &sites.samples[terminal]).collect()
            };
            let start = |&node: &Node| Some((node, sites.end(bed, node, &own)?.cost()));
            let sources: Vec<_> = samples(&own).into_iter().flatten().filter_map(start).collect();
            let target = |terminal| rival(root, terminal);
            let arrival = |node| sites.end(bed, node, &target).map(End::cost);
            let query = Query {
                costs: bed.costs,
                sources: &sources,
                arrival: &arrival,
                budget,
                paired: !bed.beside.is_empty(),
            };
            let branch = searcher.find(&query, samples(&target).into_iter().flatten().copied()).and_then(|stops| {
                let ends = [sites.end(bed, stops.first()?.node, &own)?, sites.end(bed, stops.last()?.node, &target)?];
                Some(Branch::new(bed.grid, bed.net, self.grown, stops, ends))
            });
            match branch {
                Some(branch) => {
                    budget -= branch.cost(bed.grid, bed.net, bed.costs);
                    sites.add(bed, &branch, searcher);
                    self.branches.push(branch.into());
                    self.grown += 1;
                }
                None if budget < BLOCKED => break,
                None => {
                    let region = self.regions.iter().max().map_or(0, |last| last + 1);
                    (0..group.len())
                        .filter(|&terminal| own(terminal))
                        .for_each(|terminal| self.regions[terminal] = region);
                }
            }
        }
        sites.clear(bed, searcher);
    }
}

/// Where a new branch can end.
struct Sites {
    ends: FxHashMap<Node, End>,
    /// By terminal: its nodes, a sample of its pours, and the nodes of branches that are joined to it.
    samples: Vec<Vec<Node>>,
}

impl Sites {
    fn new(bed: &Bed, searcher: &mut Searcher) -> Self {
        let mut sites = Self { ends: FxHashMap::default(), samples: Vec::new() };
        sites.ends.reserve(2 * bed.terminals.iter().map(|terminal| terminal.accesses.len()).sum::<usize>());
        let columns = bed.grid.lattice.columns;
        for (index, terminal) in bed.terminals.iter().enumerate() {
            for &access in &terminal.accesses {
                let end = sites.ends.entry(access.node).or_insert(End::Terminal(index, Some(access)));
                if access.cost < end.cost() {
                    *end = End::Terminal(index, Some(access));
                }
                searcher.goals.set(access.node..access.node + 1, true);
            }
            terminal.poured.iter().for_each(|span| searcher.goals.set(span.clone(), true));
            let poured: usize = terminal.poured.iter().map(Span::len).sum();
            let stride = (poured.isqrt() as u32 / 48).clamp(1, 4 * TILE);
            let rows = terminal.poured.iter().filter(|span| (span.start / columns).is_multiple_of(stride));
            let sample = rows.flat_map(|span| span.clone().step_by(stride as usize));
            sites.samples.push(terminal.accesses.iter().map(|access| access.node).chain(sample).collect());
        }
        bed.beside.iter().for_each(|span| searcher.beside.set(span.clone(), true));
        sites
    }

    fn add(&mut self, bed: &Bed, branch: &Branch, searcher: &mut Searcher) {
        let terminal = branch.ends[0].terminal();
        for node in branch.nodes(bed.grid) {
            let end = self.ends.entry(node).or_insert(End::Branch(branch.number, terminal));
            if end.access().is_some_and(|access| access.stub.is_some()) {
                *end = End::Branch(branch.number, terminal);
            }
            searcher.goals.set(node..node + 1, true);
            self.samples[terminal].push(node);
        }
    }

    /// What is at `node`, among the terminals that are `wanted` and their branches.
    fn end(&self, bed: &Bed, node: Node, wanted: &dyn Fn(usize) -> bool) -> Option<End> {
        let pour = || {
            let found =
                (0..bed.terminals.len()).find(|&index| holds(&bed.terminals[index].poured, node) && wanted(index));
            found.map(|index| End::Terminal(index, None))
        };
        self.ends.get(&node).copied().filter(|end| wanted(end.terminal())).or_else(pour)
    }

    fn clear(self, bed: &Bed, searcher: &mut Searcher) {
        let poured = bed.terminals.iter().flat_map(|terminal| terminal.poured.iter().cloned());
        self.ends.keys().map(|&node| node..node + 1).chain(poured).for_each(|span| searcher.goals.set(span, false));
        bed.beside.iter().for_each(|span| searcher.beside.set(span.clone(), false));
    }
}
