//! Tries tactics of rising cost on a board until one routes it all.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::clock::Clock;
use super::cost::BLOCKED;
use super::grid::NECK_REACH;
use super::negotiate::Negotiation;
use super::obstacle::{NetId, Wire};
use super::scene::{Net, Pours, Scene};
use super::tree::Tree;
use super::{Effort, Narrowed, Open, Options, Routed, stitch, tidy, write};
use crate::Result;
use crate::kicad::board::{Board, Rules};
use crate::progress::Progress;

#[derive(Debug, Clone)]
pub struct Tactic {
    /// Pitches from one ordinary track to the next.
    pub divisions: i64,
    /// Plans with the narrowest tracks and the smallest vias that the rules allow, and widens them afterwards.
    pub slim: bool,
    /// The price of a via, in lanes.
    pub via: f32,
    /// The same for a net with a pour.
    pub poured_via: f32,
    /// The extra price of a step across a layer's favoured orientation.
    pub grain: f32,
    /// The price of a step on a plane.
    pub on_planes: f32,
    pub on_back: f32,
    pub first_crowding: f32,
    /// Of the price of crowding, each round.
    pub growth: f32,
    pub rounds: usize,
    /// Rounds without a better board before it gives up.
    pub patience: usize,
    /// Of shortening.
    pub passes: usize,
    /// It is tried only if those before it left no more connections open than this.
    pub worth_trying: usize,
}

fn tactics(options: &Options) -> Vec<Tactic> {
    let first = Tactic {
        divisions: 4,
        slim: false,
        // Where ground is to be stitched, a short return path counts for more than the number of vias.
        via: if options.stitch { 16.0 } else { 28.0 },
        poured_via: if options.stitch { 4.0 } else { 28.0 },
        grain: 0.0,
        on_planes: BLOCKED,
        // Tracks on the back cut the ground under the parts, which stitching is meant to keep whole.
        on_back: if options.stitch { 1.3 } else { 1.0 },
        first_crowding: 2.5,
        growth: 1.3,
        rounds: 150,
        patience: 10,
        passes: 3,
        worth_trying: usize::MAX,
    };
    if options.effort == Effort::Rank {
        return vec![Tactic { first_crowding: 4.0, growth: 1.6, rounds: 12, patience: 3, passes: 0, ..first }];
    }
    let second = Tactic { divisions: 5, slim: true, grain: 0.3, on_planes: 3.0, worth_trying: usize::MAX, ..first };
    let poured_via = first.poured_via.min(10.0);
    let third = Tactic {
        divisions: 7,
        via: 10.0,
        poured_via,
        grain: 0.6,
        growth: 1.2,
        patience: 14,
        worth_trying: 30,
        ..second
    };
    // Each pitch meets the pads differently, so a board that is nearly done is worth a few more.
    let last = [(6, 0.0), (9, 0.3), (8, 0.0), (11, 0.2)];
    let last =
        last.map(|(divisions, grain)| Tactic { divisions, grain, patience: 20, rounds: 250, worth_trying: 4, ..third });
    [first, second, third].into_iter().chain(last).collect()
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub project: &'a str,
    pub custom_rules: &'a str,
    pub options: &'a Options,
    pub progress: &'a Progress,
}

impl Job<'_> {
    /// With no word on `pours`, those of a board with tracks are taken as filled.
    pub fn route(&self, text: &str, pours: Option<Pours>, clock: &mut Clock) -> Result<Routed> {
        let root = Board::root(text)?;
        let board = Board::read(&root)?;
        let rules = Rules::read(&board, &root, self.project, self.custom_rules)?;
        let filled = !board.tracks.is_empty() && board.pours().any(|zone| !zone.fills.is_empty());
        let scene = Scene::new(&board, &rules, pours.unwrap_or(if filled { Pours::Filled } else { Pours::Unfilled }))?;
        let mut best: Option<(Vec<Wire>, Vec<Open>)> = None;
        for (index, tactic) in (0..).zip(tactics(self.options)) {
            if scene.unrouted().next().is_none() && !self.options.stitch
                || best.as_ref().is_some_and(|(_, open)| open.len() > tactic.worth_trying)
            {
                break;
            }
            let mut negotiation = Negotiation::new(&scene, &tactic);
            let settled = negotiation.run(self.options.seed.wrapping_add(index << 32), clock, self.progress);
            let missing = negotiation.missing();
            if best.as_ref().is_none_or(|(_, open)| missing < open.len()) {
                negotiation.shorten(clock, self.progress);
                best = Some((self.finished(&scene, &negotiation), open(&scene, &negotiation.trees)));
            }
            // What stays open with no net in its way, even on a fine lattice, is walled in.
            if missing == 0 || settled && index >= 2 || clock.stopped_at().is_some() {
                break;
            }
        }
        let (wires, open) = best.unwrap_or_default();
        Ok(Routed {
            text: write::rewired(text, &root, &scene, &wires, &BTreeSet::new()),
            open,
            length_mm: wires.iter().fold(0.0, |sum, wire| sum + wire.length().mm()),
            vias: wires.iter().filter(|wire| wire.is_via()).count(),
            stopped_at: clock.stopped_at(),
            unread_rules: rules.unread.clone(),
            narrowed: narrowed(&scene, &wires),
        })
    }

    fn finished(&self, scene: &Scene, negotiation: &Negotiation) -> Vec<Wire> {
        if self.options.effort == Effort::Rank {
            return negotiation.trees.iter().flat_map(Tree::wires).copied().sorted().dedup().collect();
        }
        let mut obstacles = scene.obstacles.clone();
        let mut wires = tidy::tidy(scene, &negotiation.grid, &negotiation.trees, &mut obstacles);
        if self.options.stitch {
            wires.extend(stitch::stitch(scene, &wires, &mut obstacles));
        }
        wires
    }
}

fn narrowed(scene: &Scene, wires: &[Wire]) -> Vec<Narrowed> {
    let of_net = |(id, net): (NetId, &Net)| {
        let at_pad = |point| {
            net.terminals
                .iter()
                .flatten()
                .any(|piece| !piece.is_poured() && piece.shape.distance(point) < NECK_REACH + net.track.width)
        };
        let thin = |wire: &&Wire| wire.net == id && !wire.is_via() && wire.gauge.width * 2 < net.track.width;
        let necks: Vec<&Wire> =
            wires.iter().filter(thin).filter(|wire| !at_pad(wire.start) || !at_pad(wire.end)).collect();
        Some(Narrowed {
            net: net.name.into(),
            length_mm: necks.iter().map(|wire| wire.length().mm()).sum(),
            width_mm: necks.iter().map(|wire| wire.gauge.width).min()?.mm(),
            class_width_mm: net.track.width.mm(),
        })
    };
    scene.unrouted().filter_map(of_net).collect()
}

/// For each group of terminals but the largest, the shortest connection that it lacks.
fn open(scene: &Scene, trees: &[Tree]) -> Vec<Open> {
    let mut open = Vec::new();
    for (net, tree) in scene.nets.iter().zip(trees).filter(|(_, tree)| tree.missing() > 0) {
        let mut sets = tree.sets();
        let piece = |terminal: usize| &net.terminals[terminal][0];
        let pairs = (0..net.terminals.len()).flat_map(|first| (0..first).map(move |second| (second, first)));
        let pairs = pairs.filter(|&(a, b)| !sets.equiv(a, b));
        for (a, b) in pairs.sorted_by_key(|&(a, b)| piece(a).bounds.centre().distance(piece(b).bounds.centre())) {
            if sets.union(a, b) {
                open.push(Open { net: net.name.into(), from: piece(a).name(), to: piece(b).name() });
            }
        }
    }
    open
}
