//! That a change did what its task allows, and nothing else.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::task::Change;
use crate::circuit::{Circuit, Part, Terminal, names};
use crate::kicad::board::{Board, Footprint};

pub fn circuit(change: &Change, before: &Circuit, after: &Circuit) -> Vec<String> {
    let mut faults: Vec<_> = before.parts.iter().filter_map(|old| part(change, old, after)).collect();
    let added = after.parts.iter().filter(|new| before.part(&new.reference).is_none()).count();
    if added != change.added {
        faults.push(format!("the number of new parts is {added}, not {}", change.added));
    }

    let stays = |terminal: &&Terminal| [before, after].iter().all(|one| one.part(&terminal.part.reference).is_some());
    let joints = |circuit: &Circuit| -> BTreeSet<String> {
        let pins =
            circuit.nets().into_values().map(|net| net.iter().filter(stays).map(|pin| pin.to_string()).collect_vec());
        pins.filter(|pins| pins.len() > 1).map(|pins| pins.iter().sorted().join(" ")).collect()
    };
    let (old, new) = (joints(before), joints(after));
    faults.extend(old.difference(&new).map(|pins| format!("the net of {pins} was rewired")));
    faults.extend(new.difference(&old).map(|pins| format!("{pins} were not one net before")));

    let named = before.terminals().filter_map(|Terminal { part, pin }| {
        let old = pin.net.as_deref().filter(|net| !names::is_anonymous(net))?;
        Some((old, after.part(&part.reference)?.pin(&pin.number)?.net.as_deref().unwrap_or("no net")))
    });
    // A label of another scope changes only the sheet's path before the name.
    let renamed = named.filter(|(old, new)| old.rsplit('/').next() != new.rsplit('/').next()).unique();
    faults.extend(renamed.map(|(old, new)| format!("a pin of {old} is now on {new}")));
    faults
}

fn part(change: &Change, old: &Part, after: &Circuit) -> Option<String> {
    let reference = &old.reference;
    let how = match (after.part(reference), change.removed.contains(reference)) {
        (None, true) => return None,
        (None, false) => "is gone",
        (Some(_), true) => "is still there",
        (Some(new), _) if new.value != old.value && !change.revalued.contains(reference) => "has another value",
        (Some(new), _) if new.symbol != old.symbol => "has another symbol",
        (Some(new), _) if new.footprint != old.footprint => "has another footprint",
        (Some(new), _) if new.dnp != old.dnp => "is fitted otherwise",
        _ => return None,
    };
    Some(format!("{reference} {how}"))
}

/// Tracks may make way for a new part; the other parts and the outline may not.
pub fn board(change: &Change, before: &Board, after: &Board) -> Vec<String> {
    let place = |footprint: &Footprint| (footprint.at, footprint.degrees, footprint.back);
    let is_kept =
        |old: &Footprint| after.footprints.iter().any(|new| new.reference == old.reference && place(new) == place(old));
    let moved = before.footprints.iter().filter(|old| !change.removed.contains(&old.reference) && !is_kept(old));
    let reshaped = (before.bounds() != after.bounds()).then(|| "the outline has changed".to_owned());
    moved.map(|old| format!("{} is not where it was on the board", old.reference)).chain(reshaped).collect()
}
