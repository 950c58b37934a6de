//! Finds each part's footprint on a board that was made for an earlier state of the circuit.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::piece::Design;
use crate::circuit::Part;
use crate::kicad::board::Footprint;

/// What is known of a part or a footprint, without its reference.
struct Traits<'a> {
    land: &'a str,
    value: &'a str,
    /// Pad numbers and nets.
    pads: Vec<(&'a str, &'a str)>,
}

/// KiCad names such nets after a reference, so the name changes when the parts are numbered anew.
fn is_automatic(net: &str) -> bool {
    net.starts_with("Net-(") || net.starts_with("unconnected-(")
}

/// For each, what its pads are joined to: a net's name, or else the pads at the net's other ends.
fn surroundings(all: &[Traits]) -> Vec<BTreeMap<String, BTreeSet<String>>> {
    let ends = all
        .iter()
        .flat_map(|own| own.pads.iter().map(move |(pad, net)| (*net, format!("{} {} {pad}", own.land, own.value))));
    let ends = ends.into_group_map();
    let joined = |net: &str| {
        if is_automatic(net) { ends[net].iter().cloned().collect() } else { BTreeSet::from([net.to_owned()]) }
    };
    all.iter().map(|own| own.pads.iter().map(|(pad, net)| ((*pad).to_owned(), joined(net))).collect()).collect()
}

/// By the path to the symbol, or else by reference: for a schematic that people drew, where both last.
pub fn by_symbol<'a>(design: &Design<'a>, footprints: &[Footprint]) -> BTreeMap<usize, &'a Part> {
    let mut pairs = BTreeMap::new();
    let mut open = design.circuit.parts.iter().collect_vec();
    for by_path in [true, false] {
        open.retain(|&part| {
            let path = design.links.get(&part.reference).map(|link| &link.path).filter(|path| !path.is_empty());
            let fits =
                |own: &Footprint| if by_path { Some(&own.path) == path } else { own.reference == part.reference };
            let found = footprints.iter().positions(fits).find(|index| !pairs.contains_key(index));
            pairs.extend(found.map(|index| (index, part)));
            found.is_none()
        });
    }
    pairs
}

/// By likeness: a script numbers its parts in order, so one new resistor renames all that follow it.
pub fn by_likeness<'a>(design: &Design<'a>, footprints: &[Footprint]) -> BTreeMap<usize, &'a Part> {
    let parts = &design.circuit.parts;
    let old = footprints.iter().map(|own| Traits {
        land: &own.id,
        value: &own.value,
        pads: own.pads.iter().filter(|pad| !pad.net.is_empty()).map(|pad| (&*pad.number, &*pad.net)).collect(),
    });
    let new = parts.iter().map(|part| Traits {
        land: &part.footprint,
        value: &part.value,
        pads: part.pins.iter().map(|pin| (&*pin.number, design.net_of(part, &pin.number))).collect(),
    });
    let (old, new) = (old.collect_vec(), new.collect_vec());
    let (before, after) = (surroundings(&old), surroundings(&new));
    let mut candidates = Vec::new();
    for ((index, footprint), (number, part)) in
        footprints.iter().enumerate().cartesian_product(parts.iter().enumerate())
    {
        let same_reference = footprint.reference == part.reference;
        let same_kind = footprint.reference.trim_end_matches(|letter: char| letter.is_ascii_digit()) == part.prefix();
        if !same_reference && (!same_kind || footprint.path.is_empty()) {
            continue;
        }
        let shared = |(pad, now): (&String, &BTreeSet<String>)| {
            before[index].get(pad).map_or(0, |then| 100 * then.intersection(now).count() / then.union(now).count())
        };
        let wiring = after[number].iter().map(shared).sum::<usize>().checked_div(after[number].len()).unwrap_or(100);
        let (same_land, same_value) = (footprint.id == part.footprint, footprint.value == part.value);
        let score =
            wiring + 40 * usize::from(same_value) + 25 * usize::from(same_land) + 10 * usize::from(same_reference);
        // Sharing only ground, a footprint and a number does not make a new capacitor the old one.
        let plausible = score >= 110 || same_reference && (same_land && same_value || footprint.path.is_empty());
        candidates.extend(plausible.then_some((usize::MAX - score, number, index)));
    }
    let (mut pairs, mut paired) = (BTreeMap::new(), BTreeSet::new());
    for (_, number, index) in candidates.into_iter().sorted() {
        if !pairs.contains_key(&index) && paired.insert(number) {
            pairs.insert(index, &parts[number]);
        }
    }
    pairs
}
