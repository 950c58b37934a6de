//! Takes out the new tracks and vias that the filled pours have made needless.
//!
//! A net with a pour is routed in full first, so that it is joined whatever the fill turns out to be.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::copper::{self, Piece, Source};
use super::scene::Scene;
use super::thermal;
use crate::geometry::{Nm, Point};
use crate::kicad::board::{Layers, Pad};

/// Half of what a via is worth in track.
const VIA_END: Nm = Nm::from_mm(2.5);

/// A new track, or the way from a new via's barrel to one layer.
struct Link {
    /// Kept even if it closes a loop.
    wanted: bool,
    cost: Nm,
    item: usize,
    ends: [usize; 2],
}

/// Of the file's items in `new`, those that can go. With `stitch`, a via that joins two pours stays.
pub fn needless(scene: &Scene, new: &BTreeSet<usize>, stitch: bool) -> BTreeSet<usize> {
    let (mut needless, weak) = (BTreeSet::new(), thermal::weak(scene));
    for (name, pieces) in copper::by_net(scene.board, true) {
        let mut pours = scene.board.pours().filter(|zone| zone.net == name).peekable();
        if pours.peek().is_some() {
            // Each pad's own via to a plane is what the plane is for.
            let fanned_out = pours.any(|zone| zone.layers.meets(scene.planes));
            let is_new = |piece: &Piece| matches!(piece.source, Source::Wiring(item) if new.contains(&item));
            let (added, fixed): (Vec<_>, Vec<_>) = pieces.into_iter().partition(is_new);
            needless.extend(of_net(&added, &fixed, &weak, fanned_out, stitch));
        }
    }
    needless
}

fn of_net(
    added: &[Piece],
    fixed: &[Piece],
    weak: &[(&Pad, Layers)],
    fanned_out: bool,
    stitch: bool,
) -> BTreeSet<usize> {
    let mut joints: BTreeMap<(Point, Layers), usize> = BTreeMap::new();
    let mut joint = |at, layer| {
        let next = fixed.len() + joints.len();
        *joints.entry((at, layer)).or_insert(next)
    };
    let mut links = Vec::new();
    for piece in added {
        let Source::Wiring(item) = piece.source else { continue };
        if let [start, end] = piece.shape.core[..] {
            let ends = [start, end].map(|at| joint(at, piece.layers));
            let feeds = |(pad, layer): &(&Pad, Layers)| {
                *layer == piece.layers && pad.shapes[0].contains(start) != pad.shapes[0].contains(end)
            };
            links.push(Link { wanted: fanned_out || weak.iter().any(feeds), cost: start.distance(end), item, ends });
            continue;
        }
        let at = piece.shape.core[0];
        let landed = |layer: Layers| fixed.iter().any(|other| other.layers.meets(layer) && other.contains(at));
        let stitches = stitch && piece.layers.each().filter(|&layer| landed(layer)).count() > 1;
        for layer in piece.layers.each() {
            let ends = [joint(at, Layers::NONE), joint(at, layer)];
            links.push(Link { wanted: fanned_out || stitches, cost: VIA_END, item, ends });
        }
    }
    let mut solid = UnionFind::new(fixed.len() + joints.len());
    let on_fixed = joints.iter().flat_map(|(&(at, layer), &joint)| {
        fixed
            .iter()
            .positions(move |piece| piece.layers.meets(layer) && piece.contains(at))
            .map(move |piece| (piece, joint))
    });
    for (first, second) in copper::contacts(fixed).into_iter().chain(on_fixed) {
        solid.union(first, second);
    }
    let all: BTreeSet<usize> = links.iter().map(|link| link.item).collect();
    let mut joined = solid.clone();
    links.sort_by_key(|link| (!link.wanted, link.cost));
    links.retain(|link| joined.union(link.ends[0], link.ends[1]) || link.wanted);
    let needed: BTreeSet<usize> =
        fixed.iter().positions(|piece| !piece.is_poured()).map(|piece| solid.find(piece)).collect();
    loop {
        let degrees = links.iter().flat_map(|link| link.ends).counts_by(|end| solid.find(end));
        let before = links.len();
        links.retain(|link| {
            link.ends.iter().map(|&end| solid.find(end)).all(|end| degrees[&end] > 1 || needed.contains(&end))
        });
        if links.len() == before {
            return &all - &links.iter().map(|link| link.item).collect();
        }
    }
}
