//! Brings the footprints and nets that a board has in line with a circuit, and leaves every other byte alone.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::legend::Legend;
use super::piece::{Design, Piece};
use super::stamp::{self, Dialect, Spot, tidy};
use super::{pairing, silk};
use crate::circuit::Part;
use crate::kicad::board::{Board, Footprint, Pad};
use crate::kicad::sexpr::{Node, Patch, Quoted};
use crate::{Result, files};

#[derive(Debug, Clone)]
pub struct Synced {
    pub text: String,
    pub dialect: Dialect,
    /// The parts that the board still lacks, by reference.
    pub missing: BTreeSet<String>,
    /// Parts whose footprint was exchanged where it stood, so that they need lettering again.
    pub exchanged: BTreeSet<String>,
    /// Connectors whose pins need naming again.
    pub repinned: BTreeSet<String>,
}

/// With `only`, no other part is added, removed or edited, except for its pads' nets.
pub fn sync(text: &str, design: &Design, only: Option<&BTreeSet<String>>) -> Result<Synced> {
    let root = Board::root(text)?;
    let board = Board::read(&root)?;
    let pairs = match only {
        Some(_) => pairing::by_symbol(design, &board.footprints),
        None => pairing::by_likeness(design, &board.footprints),
    };
    let in_scope = |reference: &str| only.is_none_or(|only| only.contains(reference));
    let net_at = |part: &Part, pad: &Pad| match design.net_of(part, &pad.number) {
        // Each KiCad spells the net of an open pin a little differently.
        net if !in_scope(&part.reference)
            && (net.is_empty() || [net, &pad.net].iter().all(|net| net.starts_with("unconnected-("))) =>
        {
            pad.net.clone()
        }
        net if net.starts_with("unconnected-(") && pad.net.starts_with(net) => pad.net.clone(),
        net => net.to_owned(),
    };
    let pads = pairs.iter().flat_map(|(&index, part)| board.footprints[index].pads.iter().map(move |pad| (*part, pad)));
    let moves =
        pads.filter(|(_, pad)| !pad.number.is_empty()).map(|(part, pad)| (&*pad.net, net_at(part, pad))).collect_vec();

    let mut patch = Patch::new(text);
    let mut dialect =
        Dialect { version: board.version, net_numbers: board.net_numbers.clone(), salt: files::hash(text) };
    if let Some(last) = root.children("net").last() {
        let links =
            design.links.iter().filter(|(reference, _)| in_scope(reference)).flat_map(|(_, link)| link.nets.values());
        for net in moves.iter().map(|(_, net)| net).chain(links).filter(|net| !net.is_empty()) {
            if !dialect.net_numbers.contains_key(net) {
                let number = dialect.net_numbers.values().max().map_or(1, |highest| highest.saturating_add(1));
                dialect.net_numbers.insert(net.clone(), number);
                patch.insert_after(last, &dialect.net(net));
            }
        }
    }
    rename_copper(&root, &board, &renames(&moves), &dialect, &mut patch);

    let references = design.circuit.parts.iter().map(|part| part.reference.clone());
    let (mut missing, mut exchanged) =
        (references.filter(|reference| in_scope(reference)).collect::<BTreeSet<_>>(), BTreeSet::new());
    let mut repinned = BTreeSet::new();
    for (index, footprint) in board.footprints.iter().enumerate() {
        let node = &root.args()[footprint.item];
        let Some(&part) = pairs.get(&index) else {
            let users_own = footprint.path.is_empty() || node.child("attr").is_some_and(|attr| attr.flag("board_only"));
            if !users_own && in_scope(&footprint.reference) {
                patch.remove(node);
            }
            continue;
        };
        if in_scope(&part.reference) && footprint.id != part.footprint {
            let others = pairs.keys().filter(|&&other| other != index).map(|&other| &board.footprints[other]);
            if let Some(text) = in_its_place(design, part, footprint, others, &board, &dialect)? {
                patch.insert_after(node, &text);
                missing.remove(&part.reference);
                exchanged.insert(part.reference.clone());
            }
            patch.remove(node);
            continue;
        }
        missing.remove(&part.reference);
        for (pad, pad_node) in footprint.pads.iter().zip(node.children("pad")).filter(|(pad, _)| !pad.number.is_empty())
        {
            match (net_at(part, pad), pad_node.child("net")) {
                (net, _) if net == pad.net => {}
                (net, Some(old)) if net.is_empty() => patch.remove(old),
                (net, Some(old)) => patch.replace(old, dialect.net(&net)),
                (net, None) => patch.append(pad_node, &dialect.net(&net)),
            }
        }
        let rewired = footprint.pads.iter().any(|pad| net_at(part, pad) != pad.net);
        if erase_stale_pin_names(node, footprint, part, rewired, &mut patch) {
            repinned.insert(part.reference.clone());
        }
        if in_scope(&part.reference) {
            describe(node, footprint, part, design, &mut patch);
        }
    }
    Ok(Synced { text: patch.apply(), dialect, missing, exchanged, repinned })
}

/// The new footprint where the old one stood, if it fits there.
fn in_its_place<'a>(
    design: &Design,
    part: &Part,
    old: &Footprint,
    mut others: impl Iterator<Item = &'a Footprint>,
    board: &Board,
    dialect: &Dialect,
) -> Result<Option<String>> {
    let Ok(piece) = design.piece(part) else { return Ok(None) };
    let text = stamp::stamp(design, &piece, Spot { at: old.at, degrees: old.degrees, back: old.back }, dialect)?;
    let new = Footprint::parse(&text)?;
    let room = |land: &Footprint| {
        land.courtyard().or_else(|| land.pads.iter().map(|pad| pad.bounds()).reduce(|a, b| a.union(b)))
    };
    let meet =
        |a: &Footprint, b: &Footprint| a.back == b.back && room(a).zip(room(b)).is_some_and(|(a, b)| a.overlaps(b));
    let on_board = board.bounds().is_none_or(|bounds| new.pads.iter().all(|pad| bounds.union(pad.bounds()) == bounds));
    Ok((on_board && !others.any(|other| meet(&new, other) && !meet(old, other))).then_some(text))
}

/// Copper follows most of its net's pads to their new net.
fn renames<'a>(moves: &'a [(&'a str, String)]) -> BTreeMap<&'a str, &'a str> {
    let votes =
        moves.iter().filter(|(old, new)| !old.is_empty() && !new.is_empty()).map(|(old, new)| (*old, &**new)).counts();
    let ranked = votes.into_iter().sorted_by_key(|&((old, new), count)| (old, usize::MAX - count, old != new, new));
    ranked.map(|(pair, _)| pair).dedup_by(|a, b| a.0 == b.0).filter(|(old, new)| old != new).collect()
}

fn rename_copper(root: &Node, board: &Board, renames: &BTreeMap<&str, &str>, dialect: &Dialect, patch: &mut Patch) {
    let names: BTreeMap<String, &str> =
        board.net_numbers.iter().map(|(name, number)| (number.to_string(), &**name)).collect();
    for item in root.args().iter().filter(|item| !["footprint", "net"].contains(&item.head())) {
        let Some((net, old)) = item.child("net").zip(item.value("net")) else { continue };
        let Some(&new) = renames.get(names.get(&*old).copied().unwrap_or(&old)) else { continue };
        match dialect.net_numbers.get(new) {
            Some(number) => patch.replace(net, format!("(net {number})")),
            None => patch.replace(net, dialect.net(new)),
        }
        item.child("net_name").into_iter().for_each(|name| patch.replace(name, format!("(net_name {})", Quoted(new))));
    }
}

fn has_id(node: &Node, id: &str) -> bool {
    node.child("uuid").is_some_and(|own| own.source() == id)
}

/// Sets the argument at `index`, unless it says that already.
fn reword(node: &Node, index: usize, words: &str, patch: &mut Patch) {
    if let Some(old) = node.args().get(index).filter(|old| old.as_text().is_some_and(|old| old != words)) {
        patch.replace(old, Quoted(words).to_string());
    }
}

/// Takes a connector's pin names off the silkscreen if they are no longer true, and tells whether it did.
fn erase_stale_pin_names(node: &Node, footprint: &Footprint, part: &Part, rewired: bool, patch: &mut Patch) -> bool {
    let printed = footprint.pads.iter().map(|pad| &pad.number).unique().filter_map(|number| {
        let id = silk::pin_name_id(&footprint.uuid, number);
        Some((number, node.children("fp_text").find(|text| has_id(text, &id))?))
    });
    let printed = printed.collect_vec();
    let piece = Piece { part: Some(part), role: part.role(), land: footprint.clone(), source: None };
    let names = Legend::of(&piece).pins;
    let is_true = |(number, text): &(&String, &Node)| {
        text.text(1).is_some_and(|text| names.contains(&((*number).clone(), text.into())))
    };
    // While the nets stay, a name that differs is one that the user worded.
    let stale = rewired && !printed.iter().all(is_true);
    printed.iter().filter(|_| stale).for_each(|(_, text)| patch.remove(text));
    stale
}

/// Its fields, its flags and its link to the symbol.
fn describe(node: &Node, footprint: &Footprint, part: &Part, design: &Design, patch: &mut Patch) {
    let link = design.links.get(&part.reference);
    let mut fields = BTreeMap::from([("Reference", &*part.reference), ("Value", &*part.value)]);
    fields.extend(link.into_iter().flat_map(|link| &link.fields).map(|(name, value)| (&**name, &**value)));
    let last_field = node.children("property").last();
    for (&name, &value) in &fields {
        match (node.property_node(name), last_field) {
            (Some(field), _) => reword(field, 1, value, patch),
            (None, Some(last)) if !value.is_empty() => {
                patch.insert_after(last, &tidy(&stamp::hidden_field(&footprint.uuid, name, value, footprint.back)))
            }
            (None, _) => {}
        }
    }
    for field in node.children("property") {
        let name = field.text(0).unwrap_or_default();
        if !fields.contains_key(&*name) && has_id(field, &stamp::uuid(&[&footprint.uuid, "field", &name])) {
            patch.remove(field);
        }
    }
    let links = link
        .into_iter()
        .flat_map(|link| [("path", &link.path), ("sheetname", &link.sheet_name), ("sheetfile", &link.sheet_file)]);
    for (head, value) in links.filter(|(_, value)| !value.is_empty()) {
        match node.child(head) {
            Some(old) => reword(old, 0, value, patch),
            None => patch.append(node, &format!("({head} {})", Quoted(value))),
        }
    }
    let flags = stamp::attributes(node, Some(part));
    match node.child("attr") {
        _ if flags == stamp::attributes(node, None) => {}
        Some(old) => patch.replace(old, format!("(attr {})", flags.join(" "))),
        None => patch.append(node, &format!("(attr {})", flags.join(" "))),
    }
}
