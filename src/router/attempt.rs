//! Tries tactics of rising cost on a board until one routes it all.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::clock::Clock;
use super::grid::NECK_REACH;
use super::input::Input;
use super::negotiate::Negotiation;
use super::obstacle::{NetId, Wire};
use super::scene::{Net, Pours, Scene};
use super::tactic::tactics;
use super::tree::Tree;
use super::{Effort, Narrowed, Open, Options, Routed, stitch, tidy, write};
use crate::Result;
use crate::progress::Progress;

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub project: &'a str,
    pub custom_rules: &'a str,
    pub options: &'a Options,
    pub progress: &'a Progress,
}

impl Job<'_> {
    pub fn read<'a>(&self, text: &'a str) -> Result<Input<'a>> {
        Input::read(text, self.project, self.custom_rules)
    }

    /// With no word on `pours`, those of a board with tracks are taken as filled.
    pub fn route(&self, text: &str, pours: Option<Pours>, clock: &mut Clock) -> Result<Routed> {
        let input = self.read(text)?;
        let Input { board, rules, .. } = &input;
        let filled = !board.tracks.is_empty() && board.pours().any(|zone| !zone.fills.is_empty());
        let mut scene = input.scene(pours.unwrap_or(if filled { Pours::Filled } else { Pours::Unfilled }))?;
        let mut best: Option<(Vec<Wire>, Vec<Open>)> = None;
        let mut walled_in = false;
        for (index, tactic) in (0..).zip(tactics(self.options)) {
            if scene.unrouted().next().is_none() && !self.options.stitch {
                break;
            }
            if tactic.finest {
                scene.allow_finest_tracks();
            }
            if tactic.vias_in_pads && !scene.vias_in_pads {
                scene.allow_vias_in_pads();
                walled_in = false;
            }
            if walled_in || best.as_ref().is_some_and(|(_, open)| open.len() > tactic.worth_trying) {
                continue;
            }
            let mut negotiation = Negotiation::new(&scene, &tactic);
            let settled = negotiation.run(self.options.seed.wrapping_add(index << 32), clock, self.progress);
            let missing = negotiation.missing();
            tracing::debug!("tactic {index} at a pitch of {} mm leaves {missing} open", negotiation.grid.lattice.pitch);
            if best.as_ref().is_none_or(|(_, open)| missing < open.len()) {
                negotiation.shorten(clock, self.progress);
                best = Some((self.finished(&scene, &negotiation), open(&scene, &negotiation.trees)));
            }
            // Something stays open with no net in its way, even on a fine lattice.
            walled_in = settled && tactic.is_fine();
            if missing == 0 || clock.stopped_at().is_some() {
                break;
            }
        }
        let (wires, open) = best.unwrap_or_default();
        Ok(Routed {
            text: write::rewired(&input, &scene, &wires, &BTreeSet::new()),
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
