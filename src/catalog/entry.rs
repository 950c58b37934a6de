//! What the index knows about one symbol or footprint, and how library files become entries.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::store::{self, Blob};
use super::{skim, words};
use crate::circuit::PinKind;
use crate::kicad::footprint::Footprint;
use crate::kicad::sexpr;
use crate::kicad::symbol::Symbol;

/// Before this version of the format, a pin without a name was called `~`.
const EMPTY_PIN_NAMES_SINCE: f64 = 20250318.0;
/// Libraries of drawings and stand-ins rather than parts to buy.
const SELDOM_WANTED_LIBRARIES: [&str; 7] =
    ["power", "Graphic", "Simulation_SPICE", "Auxiliary_Items", "4xxx_IEEE", "74xx_IEEE", "Symbol"];
/// Other drawings of a plainer entry.
const VARIANTS: [&str; 13] = [
    "_2x01_",
    "-1EP",
    "_Small",
    "_US",
    "_45deg",
    "_Filled",
    "HandSolder",
    "Handsolder",
    "ThermalVias",
    "CircularHoles",
    "_MountingPin",
    "_Shielded",
    "_Split",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Symbol,
    Footprint,
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Symbol => "symbol",
            Self::Footprint => "footprint",
        }
    }

    pub fn terminals(self) -> &'static str {
        match self {
            Self::Symbol => "pins",
            Self::Footprint => "pads",
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Entry {
    /// `Library:Name`.
    pub id: String,
    pub description: String,
    pub keywords: String,
    /// A symbol's default footprint and its footprint filters.
    pub footprint: String,
    pub filters: String,
    /// A symbol's pin numbers or a footprint's pad numbers, separated by tabs.
    numbers: String,
    /// Those of a symbol's pins that connect to nothing inside the part.
    unused: String,
    /// The id of the symbol that this one is derived from.
    pub parent: Option<String>,
    /// Known for a footprint only.
    surface_mount: Option<bool>,
    pub text: Blob,
}

/// An entry with its compressed text, not yet in an index.
pub struct Draft {
    pub entry: Entry,
    pub text: Vec<u8>,
}

impl Entry {
    pub fn numbers(&self) -> impl Iterator<Item = &str> {
        self.numbers.split('\t').filter(|number| !number.is_empty())
    }

    pub fn is_unused(&self, number: &str) -> bool {
        self.unused.split('\t').any(|unused| unused == number)
    }

    /// Pins or pads, not counting shields and mounting tabs.
    pub fn count(&self) -> usize {
        self.numbers().filter(|number| !is_mechanical(number)).count()
    }

    /// Takes from a parent what a derived symbol leaves open.
    pub fn inherit(&mut self, parent: &Self) {
        for (own, inherited) in [
            (&mut self.description, &parent.description),
            (&mut self.keywords, &parent.keywords),
            (&mut self.footprint, &parent.footprint),
            (&mut self.filters, &parent.filters),
            (&mut self.numbers, &parent.numbers),
            (&mut self.unused, &parent.unused),
        ] {
            if own.is_empty() {
                own.clone_from(inherited);
            }
        }
    }

    /// Every term that finds this entry, with how well, from 1 to 255.
    pub fn terms(&self) -> impl Iterator<Item = (String, u8)> + use<> {
        let (library, name) = self.id.split_once(':').unwrap_or_default();
        let mut terms = FxHashMap::<String, f32>::default();
        let mut add = |term: &str, weight: f32| match terms.get_mut(term) {
            Some(known) => *known = known.max(weight),
            None => drop(terms.insert(term.to_owned(), weight)),
        };
        let prose = without_links(&self.description);
        for (text, weight) in [
            (words::split_capitals(name).as_str(), 1.0),
            // A library's name says what its parts are; a description also says what they contain or work with.
            (&words::split_capitals(library), 1.0),
            (&prose, 0.88),
            (&self.keywords, 0.88),
            (&words::split_capitals(words::name_of(&self.footprint)), 0.95),
            (&self.filters.replace('?', "-"), 0.6),
        ] {
            words::index_terms(text, |term, share| add(term, weight * share));
        }
        for atom in words::atoms(name) {
            // "0603" means the size in inches far more often than that of C_0201_0603Metric.
            let weight = if atom.text.ends_with("metric") { 0.5 } else { 0.85 };
            words::pieces(&atom.text).filter(|piece| piece.len() >= 3).for_each(|piece| add(piece, weight));
        }
        add(&format!("pin={}", self.count()), 1.0);
        if let Some(surface_mount) = self.surface_mount {
            add(if surface_mount { "smd" } else { "tht" }, 1.0);
            words::index_terms(&words::split_capitals(&self.id), |term, _| add(&in_name(term), 1.0));
        }
        add(&format!("={}", name.to_lowercase()), 1.0);

        let seldom = SELDOM_WANTED_LIBRARIES.contains(&library) || self.keywords.contains("obsolete");
        let variants = VARIANTS.iter().filter(|variant| self.id.contains(**variant)).count();
        // Of two entries that say the same, the one that says little else is meant.
        let wordiness = (name.len() as f32 / 60.0).min(1.0) + (prose.len() as f32 / 200.0).min(1.0);
        let standing = 1.0 - 0.04 * wordiness - 0.05 * variants.min(2) as f32 - if seldom { 0.15 } else { 0.0 };
        terms.into_iter().map(move |(term, weight)| (term, (255.0 * weight * standing) as u8))
    }
}

/// The term that finds a footprint only if `term` is in its id, and not just in its description.
pub fn in_name(term: &str) -> String {
    format!("#{term}")
}

/// A pad or pin that holds or shields the part.
pub fn is_mechanical(number: &str) -> bool {
    ["MP", "SH", "S1"].contains(&number)
}

/// A description without its web addresses and generator's notes.
pub fn without_links(description: &str) -> String {
    let own = ["script generated", "generated with", "generated by", "(Body size"]
        .iter()
        .fold(description, |text, note| text.split_once(note).map_or(text, |(before, _)| before));
    let prose = own.split_whitespace().filter(|word| !word.contains("://") && !word.contains("www.")).join(" ");
    prose.trim_end_matches([',', ' ', '(', ';']).to_owned()
}

/// The entries of a `.kicad_sym` file.
pub fn symbols(library: &str, text: &str) -> Result<Vec<Draft>, String> {
    let lists = skim::inner_lists(text).ok_or_else(|| syntax_error(text))?;
    if skim::head(text) != "kicad_symbol_lib" {
        return Err("it is not a KiCad symbol library".into());
    }
    let with_head = |head| lists.iter().map(|span| &text[span.clone()]).filter(move |list| skim::head(list) == head);
    let version = with_head("version").find_map(|list| sexpr::parse(list).ok()?.number(0));
    let old = version.is_none_or(|date| date < EMPTY_PIN_NAMES_SINCE);
    let draft = |source: &str| {
        let outline = skim::pruned(source, &["extends", "property", "symbol", "pin", "at", "number"]);
        let symbol = Symbol::from_text(&outline.unwrap_or_default()).map_err(|cause| cause.to_string())?;
        let pins = symbol.circuit_pins();
        let entry = Entry {
            id: format!("{library}:{}", symbol.name),
            description: symbol.description().to_owned(),
            keywords: symbol.keywords().to_owned(),
            footprint: symbol.property("Footprint").to_owned(),
            filters: symbol.footprint_filters().join(" "),
            numbers: pins.iter().map(|pin| &pin.number).join("\t"),
            unused: pins.iter().filter(|pin| pin.kind == PinKind::NoConnect).map(|pin| &pin.number).join("\t"),
            parent: symbol.extends.as_ref().map(|parent| format!("{library}:{parent}")),
            ..Entry::default()
        };
        let text = match old {
            true => store::compress(&source.replace("(name \"~\"", "(name \"\"")),
            false => store::compress(source),
        };
        Ok(Draft { entry, text })
    };
    with_head("symbol").map(draft).collect()
}

fn syntax_error(text: &str) -> String {
    sexpr::parse(text).err().map_or("its brackets do not balance".into(), |cause| cause.to_string())
}

/// The entry of a `.kicad_mod` file. KiCad names a footprint after its file.
pub fn footprint(id: String, text: &str) -> Result<Draft, String> {
    let outline = skim::pruned(text, &["descr", "tags", "attr", "pad"]).ok_or_else(|| syntax_error(text))?;
    let footprint = Footprint::from_text(&outline).map_err(|cause| cause.to_string())?;
    let entry = Entry {
        id,
        numbers: footprint.pads.join("\t"),
        surface_mount: Some(footprint.has_attribute("smd")),
        description: footprint.description,
        keywords: footprint.tags,
        ..Entry::default()
    };
    Ok(Draft { entry, text: store::compress(text) })
}
