//! Which footprints go with a symbol.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::entry::{Entry, in_name, is_mechanical};
use super::everyday::{USUAL_PACKAGES, asked_for, generics_for};
use super::query::{Role, Term, listed};
use super::search::Scores;
use super::shelf::Shelf;
use super::words;

/// The pins that a footprint has no pad for.
pub fn pins_without_pad<'a>(symbol: &'a Entry, footprint: &Entry) -> Vec<&'a str> {
    let pads: FxHashSet<&str> = footprint.numbers().collect();
    symbol.numbers().filter(|pin| !pads.contains(pin) && !symbol.is_unused(pin)).collect()
}

/// The pads, mounting tabs aside, that would stay unconnected because the symbol has no such pin.
pub fn pads_without_pin<'a>(symbol: &Entry, footprint: &'a Entry) -> Vec<&'a str> {
    let pins: FxHashSet<&str> = symbol.numbers().collect();
    footprint.numbers().filter(|pad| !pins.contains(pad) && !is_mechanical(pad)).collect()
}

/// Whether the symbol's footprint filters admit a footprint. A filter names the library only if it has a colon.
pub fn admitted(symbol: &Entry, footprint: &str) -> bool {
    let name = words::name_of(footprint);
    symbol
        .filters
        .split_whitespace()
        .any(|filter| words::fits(filter, if filter.contains(':') { footprint } else { name }))
}

/// Whether a generic symbol is the one for a footprint: it is of that kind, and pins and pads agree.
pub fn stands_for(symbol: &Entry, footprint: &Entry) -> bool {
    let mut usual = generics_for(&symbol.id).flat_map(|generic| generic.footprints.split_whitespace());
    (admitted(symbol, &footprint.id) || usual.any(|pattern| words::fits(pattern, &footprint.id)))
        && pins_without_pad(symbol, footprint).is_empty()
        && pads_without_pin(symbol, footprint).is_empty()
}

/// Footprints with a pad for every pin, best first for what the query says about the package.
pub fn footprints_for(footprints: Shelf, symbol: &Entry, terms: &[Term], limit: usize) -> Vec<String> {
    // A symbol with a default footprint has that package's pinout, whatever was asked for.
    if let Some(default) = footprints.find(&symbol.footprint).filter(|lands| pins_without_pad(symbol, lands).is_empty())
    {
        return vec![default.id];
    }
    let mut asked = asked_for(terms).into_iter().filter(|generic| words::fits(generic.symbol, &symbol.id));
    // Of two that are asked for, the later in the table is the more particular.
    let generic = asked.next_back().or_else(|| generics_for(&symbol.id).next());
    let telling = |term: &&Term| term.role != Role::Phrase && !listed("power input output signal", &term.text);
    let terms: Vec<Term> = terms.iter().filter(telling).map(about_the_package).collect();
    let scores = Scores::new(footprints, &terms);
    let usual = generic.map_or(USUAL_PACKAGES, |generic| generic.footprints);
    let preferred = |id: &str| usual.split_whitespace().position(|pattern| words::fits(pattern, id));

    let unfiltered = symbol.filters.is_empty() && generic.is_none();
    let offered = footprints.ids_from("").filter(|&(number, id)| {
        admitted(symbol, id)
            || generic.is_some() && preferred(id).is_some()
            || unfiltered && scores.of(number) > 0.5 && scores.is_telling()
    });
    let rank = |(number, id): (usize, &str)| {
        let habit = preferred(id).map_or(0.0, |place| 0.14 * 0.7f32.powi(place as i32));
        (number, scores.of(number) + habit - id.len() as f32 / 5000.0)
    };
    let ranked = offered.map(rank).sorted_by(|a, b| b.1.total_cmp(&a.1)).map(|(number, _)| footprints.entry(number));

    let (mut exact, mut roomy) = (Vec::new(), Vec::new());
    for footprint in ranked.filter(|footprint| pins_without_pad(symbol, footprint).is_empty()) {
        match pads_without_pin(symbol, &footprint).len() {
            0 => exact.push(footprint.id),
            spare => roomy.push((spare, footprint.id)),
        }
        if exact.len() >= limit {
            break;
        }
    }
    if exact.is_empty() {
        exact.extend(roomy.into_iter().sorted_by_key(|(spare, _)| *spare).map(|(_, id)| id).take(limit));
    }
    exact
}

/// "JST", "tantalum" and "M3" choose among footprints, which are named after them. "Green" and "MOSFET" turn up in
/// descriptions by chance.
fn about_the_package(term: &Term) -> Term {
    if term.role != Role::Word {
        return term.clone();
    }
    let others = term.others.iter().map(|(other, share)| (in_name(other), *share)).collect();
    Term { text: in_name(&term.text), role: term.role, others }
}
