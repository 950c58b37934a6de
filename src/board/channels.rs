//! Finds what repeats in a circuit: a relay with its driver and terminal, a light with its resistor, a button.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::ties::{Bond, Wiring};
use crate::circuit::Role;

/// A part with more signals than this serves channels, rather than being in one, unless it drives a load.
const MOST_SIGNALS: usize = 8;
const MOST_PARTS: usize = 30;

/// Equal channels in the order of their references. Each lists its pieces in the same order.
pub type Family = Vec<Vec<usize>>;

/// `free` tells the pieces that may be moved into a row.
pub fn families(wiring: &Wiring, bonds: &[Bond], free: impl Fn(usize) -> bool) -> Vec<Family> {
    let (pieces, all) = (wiring.pieces, 0..wiring.pieces.len());
    let kind = |piece: usize| (pieces[piece].part.map(|part| &part.symbol), &pieces[piece].land.id);
    let copies = all.clone().map(kind).counts();
    let is_small = |piece: usize| {
        let nets =
            wiring.pads[piece].iter().map(|pad| &*pad.net).filter(|net| !net.is_empty() && !wiring.is_shared(net));
        nets.unique().count() <= MOST_SIGNALS || pieces[piece].part.is_some_and(|part| part.library() == "Driver_Motor")
    };
    let repeats = |piece: usize| copies[&kind(piece)] > 1 && is_small(piece) && free(piece);
    let repeating = all.clone().map(repeats).collect_vec();

    let mut joined = UnionFind::new(pieces.len());
    let own_nets = wiring.members.iter().filter(|(net, _)| !wiring.is_shared(net));
    let own_nets = own_nets.map(|(_, pads)| {
        pads.iter()
            .map(|(piece, _)| *piece)
            .filter(|&piece| repeating[piece] && !pieces[piece].is_chained_light())
            .collect_vec()
    });
    // A net that visits several blocks is a bus.
    for on_net in own_nets.filter(|on_net| on_net.iter().map(|&piece| pieces[piece].block()).all_equal()) {
        for (&a, &b) in on_net.iter().tuple_windows() {
            joined.union(a, b);
        }
    }
    // One capacitor goes with each light of a chain; a reservoir can find its own place beside the row.
    let tight = bonds.iter().filter(|bond| bond.weight > 1.0).sorted_by(|a, b| b.weight.total_cmp(&a.weight));
    let tight = tight.map(|bond| bond.pads.map(|(piece, _)| piece));
    let tight = tight.unique_by(|&[a, b]| (b, (!pieces[b].is_chained_light()).then_some(a))).collect_vec();
    for &[a, b] in tight.iter().filter(|pair| pair.iter().all(|&piece| repeating[piece])) {
        joined.union(a, b);
    }
    let is_held = |channel: &[usize]| tight.iter().any(|[a, b]| channel.contains(a) != channel.contains(b));

    let colours = colours(wiring, &joined.clone().into_labeling());
    let channels =
        all.clone().filter(|&piece| repeating[piece]).into_group_map_by(|&piece| joined.find(piece)).into_values();
    let channels = channels.filter(|channel| (2..=MOST_PARTS).contains(&channel.len()) && !is_held(channel));
    let mut by_form = BTreeMap::<_, Family>::new();
    for mut channel in channels.sorted() {
        channel.sort_by_key(|&piece| colours[piece]);
        by_form.entry(channel.iter().map(|&piece| colours[piece]).collect_vec()).or_default().push(channel);
    }
    let is_handled = |piece: usize| {
        pieces[piece].is_chained_light()
            || matches!(pieces[piece].role, Role::Led | Role::Switch | Role::Potentiometer | Role::Relay)
    };
    let is_worth_a_row = |family: &Family| {
        let connectors = family[0].iter().filter(|&&piece| pieces[piece].takes_cable()).count();
        let seen = connectors == 1 && family[0].len() > 2 || family[0].iter().any(|&piece| is_handled(piece));
        connectors <= 1 && family.len() >= if seen { 2 } else { 4 }
    };
    let mut families = by_form.into_values().filter(is_worth_a_row).collect_vec();

    // What people look at or plug into stands in a row even when it is wired unlike its neighbours.
    let taken: BTreeSet<usize> = families.iter().flatten().flatten().copied().collect();
    let mut alone = BTreeMap::<_, Family>::new();
    for piece in all.filter(|piece| repeating[*piece] && !taken.contains(piece) && !is_held(&[*piece])) {
        alone.entry((kind(piece), pieces[piece].block())).or_default().push(vec![piece]);
    }
    families.extend(alone.into_values().filter(|family| match family[0][0] {
        first if pieces[first].takes_cable() => family.len() >= 3 && pieces[first].pin_count() <= 4,
        first => family.len() >= 2 && is_handled(first),
    }));
    families
}

/// Pieces get equal numbers if they are the same part, wired in the same way within their channels.
fn colours(wiring: &Wiring, channel_of: &[usize]) -> Vec<usize> {
    fn ranked<T: Ord + Clone>(keys: Vec<T>) -> Vec<usize> {
        let distinct = keys.iter().cloned().sorted().dedup().collect_vec();
        keys.iter().map(|key| distinct.partition_point(|other| other < key)).collect()
    }
    let mut colours =
        ranked(wiring.pieces.iter().map(|piece| (piece.part.map(|part| &part.symbol), &piece.land.id)).collect());
    for _ in 0..3 {
        let surroundings = |piece: usize| {
            let pads = wiring.pads[piece].iter().map(|pad| {
                let shared = wiring.is_shared(&pad.net);
                let peers = wiring.members.get(&*pad.net).filter(|_| !shared).into_iter().flatten();
                let peers = peers.filter(|(peer, _)| channel_of[*peer] == channel_of[piece]);
                (shared.then_some(&pad.net), peers.map(|&(peer, pad)| (colours[peer], pad)).sorted().collect_vec())
            });
            (colours[piece], pads.collect_vec())
        };
        colours = ranked((0..colours.len()).map(surroundings).collect());
    }
    colours
}
