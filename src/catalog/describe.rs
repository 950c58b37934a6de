//! Parts in few words, for a prompt or a terminal.

use std::fmt::{self, Write};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::entry::{Kind, without_links};
use super::part_number::PartNumber;
use super::{Catalog, Hit, Match, fit, query};
use crate::Result;
use crate::circuit::Pin;
use crate::kicad::footprint::Footprint;

const FOOTPRINTS_PER_CANDIDATE: usize = 3;

/// The real parts that could answer one query.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shortlist {
    pub query: String,
    /// Part numbers of the query that the libraries lack. The candidates are then other parts.
    pub missing: Vec<String>,
    pub candidates: Vec<Candidate>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    #[serde(flatten)]
    pub symbol: Hit,
    /// Real footprints with a pad for every pin: its default, or else the best for the query.
    pub footprints: Vec<String>,
}

/// All that `parts show` says about a symbol.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SymbolSheet {
    pub id: String,
    pub description: String,
    pub keywords: String,
    pub datasheet: String,
    pub footprint: String,
    pub footprints: Vec<String>,
    pub pins: Vec<Pin>,
}

/// All that `parts show` says about a footprint.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FootprintSheet {
    pub id: String,
    pub description: String,
    pub attributes: Vec<String>,
    pub pads: Vec<String>,
    /// Width and height of the courtyard.
    pub size_mm: Option<[f64; 2]>,
}

impl Catalog {
    /// Symbols for a query, each with footprints that fit it. A symbol that fits none is offered only by its name.
    pub fn candidates(&self, text: &str, limit: usize) -> Shortlist {
        let (results, terms) = (self.search_symbols(text, 2 * limit), query::parse(text));
        let candidate = |symbol: Hit| {
            let entry = self.shelf(Kind::Symbol).find(&symbol.id)?;
            let footprints = fit::footprints_for(self.shelf(Kind::Footprint), &entry, &terms, FOOTPRINTS_PER_CANDIDATE);
            (!footprints.is_empty() || symbol.matched > Match::Description).then_some(Candidate { symbol, footprints })
        };
        // Beside the very part that was asked for, others would only tempt a substitute.
        let found = results.missing.is_empty() && results.hits.iter().any(|hit| hit.matched > Match::Description);
        let hits = results.hits.into_iter().filter(|hit| !found || hit.matched > Match::Nearest);
        let candidates = hits.filter_map(candidate).take(limit).collect();
        Shortlist { query: text.to_owned(), missing: results.missing, candidates }
    }

    /// Whether a symbol with this value is the very part `number`: one that stands for any diode, inductor or
    /// transistor carries a part number as well as a symbol of its own would. A header that is labelled with it does not.
    pub fn carries_number(symbol: &str, value: &str, number: &str) -> bool {
        let number = PartNumber::new(number);
        let is_number = |word: &str| number.against(word).is_some_and(|(how, _)| how > Match::Nearest);
        let is_generic = symbol.starts_with("Device:") || symbol.starts_with("Transistor_") && symbol.contains(":Q_");
        is_generic && value.split_whitespace().any(is_number)
    }

    /// A symbol's pins, one name to a line: `number(s) name type`.
    pub fn pin_table(&self, id: &str) -> Result<String> {
        Ok(pin_table(&self.symbol(id)?.circuit_pins()))
    }

    /// What else each pin can do, such as `PA9: TIM1_CH2 USART1_TX`; empty for most parts but microcontrollers.
    pub fn pin_functions(&self, id: &str) -> Result<String> {
        let symbol = self.symbol(id)?;
        let versatile = symbol.pins.iter().filter(|pin| !pin.alternates.is_empty());
        let lines = versatile.map(|pin| (&pin.name, pin.alternates.iter().map(|other| &other.name).join(" ")));
        Ok(lines
            .sorted_by(|a, b| natord::compare(a.0, b.0))
            .map(|(name, others)| format!("{name}: {others}\n"))
            .collect())
    }

    pub fn symbol_sheet(&self, id: &str) -> Result<SymbolSheet> {
        let entry = self.shelf(Kind::Symbol).entry(self.number(Kind::Symbol, id)?);
        let mut part = self.symbol(id)?.to_part(id, "");
        Ok(SymbolSheet {
            footprints: fit::footprints_for(self.shelf(Kind::Footprint), &entry, &[], 6),
            id: entry.id,
            description: without_links(&part.description),
            keywords: part.keywords,
            datasheet: part.fields.remove("Datasheet").unwrap_or_default(),
            footprint: part.footprint,
            pins: part.pins,
        })
    }

    pub fn footprint_sheet(&self, id: &str) -> Result<FootprintSheet> {
        let Footprint { description, attributes, pads, bounds, .. } = Footprint::from_text(&self.footprint_text(id)?)?;
        let size_mm = bounds.map(|bounds| [bounds.width().mm(), bounds.height().mm()]);
        Ok(FootprintSheet { id: id.to_owned(), description, attributes, pads, size_mm })
    }
}

fn pin_table(pins: &[Pin]) -> String {
    let several_units = pins.iter().any(|pin| pin.unit > 1);
    let alike = |a: &Pin, b: &Pin| a.number == b.number || !a.name.is_empty() && (&a.name, a.unit) == (&b.name, b.unit);
    let mut table = String::new();
    for pin in pins {
        let group = pins.iter().filter(|other| alike(pin, other)).collect_vec();
        if group[0].number == pin.number {
            let numbers = group.iter().map(|pin| &pin.number).join(",");
            let name = if pin.name.is_empty() { "(no name)" } else { &pin.name };
            let unit = if several_units && pin.unit > 0 { format!(" (unit {})", pin.unit) } else { String::new() };
            let _ = writeln!(table, "{numbers} {name} {}{unit}", pin.kind);
        }
    }
    table
}

/// The sentence that says a part is not in the libraries, if one is not.
pub fn missing_notice(missing: &[String]) -> Option<String> {
    let names = missing.join(" or ");
    (!missing.is_empty()).then(|| format!("The libraries have nothing named {names}. The results are other parts, or generic symbols that can carry the number as their value."))
}

impl fmt::Display for Hit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let note = match self.matched {
            Match::Nearest => ", not the part asked for",
            Match::OrderCode => ", check the order code's suffix against the package",
            Match::Description | Match::Footprint | Match::Family | Match::Exact => "",
        };
        write!(out, "{} ({} pins{note}) {}", self.id, self.pins, self.description)
    }
}

impl fmt::Display for Shortlist {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        missing_notice(&self.missing).iter().try_for_each(|notice| writeln!(out, "{notice}"))?;
        if self.candidates.is_empty() {
            writeln!(out, "Nothing found. Search by the kind of part, such as \"TVS diode\" or \"N-channel MOSFET\".")?;
        }
        self.candidates.iter().try_for_each(|Candidate { symbol, footprints }| {
            let footprints = if footprints.is_empty() { "none known".into() } else { footprints.join(" | ") };
            writeln!(out, "- {symbol}\n  footprints: {footprints}")
        })
    }
}

impl fmt::Display for SymbolSheet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}\n{}", self.id, self.description)?;
        let fitting = self.footprints.join("\n  ");
        let facts =
            [("Keywords: ", &self.keywords), ("Datasheet: ", &self.datasheet), ("Footprints that fit:\n  ", &fitting)];
        facts
            .iter()
            .filter(|(_, fact)| !fact.is_empty())
            .try_for_each(|(label, fact)| writeln!(out, "{label}{fact}"))?;
        write!(out, "Pins:")?;
        pin_table(&self.pins).lines().try_for_each(|line| write!(out, "\n  {line}"))
    }
}

impl fmt::Display for FootprintSheet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}\n{}\nAttributes: {}", self.id, self.description, self.attributes.join(" "))?;
        self.size_mm.iter().try_for_each(|[width, height]| writeln!(out, "Size: {width} x {height} mm"))?;
        write!(out, "Pads: {}", self.pads.join(" "))
    }
}
