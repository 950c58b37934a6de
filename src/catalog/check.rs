//! The gate on parts: the symbol exists, the footprint exists, and every pin has a pad.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::entry::{Entry, Kind};
use super::{Catalog, fit, query, search, words};
use crate::circuit::{Circuit, Finding};

const SUGGESTIONS: usize = 3;

impl Catalog {
    /// What is wrong with putting `symbol` on `footprint`. Both are `Library:Name`.
    pub fn check_choice(&self, symbol: &str, footprint: &str) -> Vec<Finding> {
        let part = self.shelf(Kind::Symbol).find(symbol);
        let lands = self.shelf(Kind::Footprint).find(footprint);
        let findings = match (&part, &lands) {
            (Some(part), Some(lands)) => self.check_fit(part, lands).into_iter().collect(),
            (Some(part), None) if footprint.is_empty() => {
                vec![self.offer(Finding::error("footprint-missing", format!("{symbol} has no footprint")), part, "")]
            }
            (Some(part), None) => vec![self.unknown(Kind::Footprint, footprint, Some(part))],
            (None, None) if !footprint.is_empty() => {
                vec![self.unknown(Kind::Symbol, symbol, None), self.unknown(Kind::Footprint, footprint, None)]
            }
            (None, _) => vec![self.unknown(Kind::Symbol, symbol, None)],
        };
        findings.into_iter().map(|finding| finding.subject(symbol)).collect()
    }

    /// [`Catalog::check_choice`] for every part. Parts with the same fault share one finding.
    pub fn check_circuit(&self, circuit: &Circuit) -> Vec<Finding> {
        let mut choices = BTreeMap::<_, Vec<_>>::new();
        circuit.parts.iter().for_each(|part| choices.entry((&part.symbol, &part.footprint)).or_default().push(part));
        let mut findings = Vec::new();
        for ((symbol, footprint), parts) in choices {
            let references = || parts.iter().map(|part| &part.reference);
            findings.extend(self.check_choice(symbol, footprint).into_iter().map(|finding| {
                let message = format!("{}: {}", references().join(", "), finding.message);
                Finding { message, subject: None, ..finding }.refs(references()).line(parts[0].line)
            }));
        }
        findings
    }

    fn check_fit(&self, symbol: &Entry, footprint: &Entry) -> Option<Finding> {
        let (part, lands) = (&symbol.id, &footprint.id);
        let (padless, spare) = (fit::pins_without_pad(symbol, footprint), fit::pads_without_pin(symbol, footprint));
        let finding = if !padless.is_empty() {
            let pads = if footprint.numbers().next().is_some() { some_of(footprint.numbers()) } else { "none".into() };
            let message = format!("{lands} has no pad for pin {} of {part}; its pads are {pads}", some_of(padless));
            let finding = Finding::error("pin-without-pad", message);
            if let Some(numbered) = self.numbered_twins(symbol, footprint) {
                return Some(finding.fix(format!("use a symbol with the package's pin order, such as {numbered}")));
            }
            finding
        } else if *lands == symbol.footprint {
            return None;
        } else if part.starts_with("Device:Crystal") && symbol.count() == 2 && spare == ["3", "4"] {
            let message = format!("in {lands} the crystal lies between pads 1 and 3, but {part} connects 1 and 2");
            return Some(
                Finding::error("pad-without-pin", message).fix("use Device:Crystal_GND24, with 2 and 4 grounded"),
            );
        } else if !spare.is_empty() && symbol.count() > 0 {
            let message = format!(
                "{part} has no pin for pad {} of {lands}, so it may be drawn for another package",
                some_of(spare)
            );
            Finding::warning("pad-without-pin", message)
        } else if self.shelf(Kind::Footprint).number(&symbol.footprint).is_some() && !fit::admitted(symbol, lands) {
            let message =
                format!("{part} is drawn for {}; in {lands} its pins may be in another order", symbol.footprint);
            Finding::warning("package-mismatch", message)
        } else {
            return None;
        };
        Some(self.offer(finding, symbol, lands))
    }

    /// For `Device:Q_NPN`, whose pins are B, C and E: `Transistor_BJT:Q_NPN_BCE` and its like.
    fn numbered_twins(&self, symbol: &Entry, footprint: &Entry) -> Option<String> {
        if symbol.numbers().any(|pin| pin.contains(|letter: char| letter.is_ascii_digit())) {
            return None;
        }
        let (symbols, pattern) = (self.shelf(Kind::Symbol), format!("*:{}_???", words::name_of(&symbol.id)));
        let twins = symbols.fitting(&pattern).map(|number| symbols.entry(number));
        let fitting = twins.filter(|twin| fit::pins_without_pad(twin, footprint).is_empty());
        Some(fitting.map(|twin| twin.id).join(", ")).filter(|list| !list.is_empty())
    }

    /// Adds footprints that do fit, those most like `chosen` first.
    fn offer(&self, finding: Finding, symbol: &Entry, chosen: &str) -> Finding {
        let terms = query::parse(words::name_of(chosen));
        match fit::footprints_for(self.shelf(Kind::Footprint), symbol, &terms, SUGGESTIONS).as_slice() {
            [] => finding.fix("choose a footprint with a pad for every pin"),
            fitting => finding.fix(format!("these footprints fit: {}", fitting.join(", "))),
        }
    }

    /// That `id` does not exist, with what was probably meant. A footprint is only offered if it fits `symbol`.
    pub(super) fn unknown(&self, kind: Kind, id: &str, symbol: Option<&Entry>) -> Finding {
        let finding =
            Finding::error(format!("{}-unknown", kind.noun()), format!("the libraries have no {} {id}", kind.noun()));
        let (shelf, name) = (self.shelf(kind), words::name_of(id));
        let wanted = id.to_lowercase();
        // A footprint's library says what kind of part it is for.
        let found =
            search::search(shelf, &if kind == Kind::Footprint { id.replace(':', " ") } else { name.to_owned() }, 40)
                .hits
                .into_iter()
                .map(|hit| hit.id)
                .collect_vec();
        let neighbours = id.split_once(':').map(|(library, _)| format!("{library}:"));
        let neighbours = neighbours.iter().flat_map(|library| shelf.ids_from(library)).map(|(_, id)| id.to_owned());
        let fitting = symbol.map(|symbol| fit::footprints_for(shelf, symbol, &query::parse(name), SUGGESTIONS));
        let likeness = |other: &str| {
            // The best search result is what the words mean, however it is spelt: Device:R for Device:Resistor.
            let meant = found.first().is_some_and(|best| best == other);
            let suitable = symbol.is_some_and(|symbol| fit::admitted(symbol, other));
            let other = other.to_lowercase();
            let names = (words::name_of(&other), words::name_of(&wanted));
            let spelling = strsim::jaro_winkler(names.0, names.1).max(strsim::normalized_levenshtein(names.0, names.1));
            spelling + 0.1 * strsim::jaro(&other, &wanted) + 0.2 * f64::from(meant) + 0.2 * f64::from(suitable)
        };
        let fits = |other: &String| {
            symbol.zip(shelf.find(other)).is_none_or(|(symbol, lands)| fit::pins_without_pad(symbol, &lands).is_empty())
        };
        let near = found
            .iter()
            .cloned()
            .chain(neighbours)
            .chain(fitting.into_iter().flatten())
            .unique()
            .map(|other| (likeness(&other), other));
        let near = near.sorted_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, other)| other).filter(fits).take(SUGGESTIONS);
        match near.collect_vec().as_slice() {
            [] => finding,
            near => finding.fix(format!("did you mean {}?", near.join(" or "))),
        }
    }
}

fn some_of<'a>(numbers: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 12;
    let numbers = numbers.into_iter().collect_vec();
    match numbers.split_at_checked(SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => numbers.join(", "),
    }
}
