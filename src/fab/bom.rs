//! The parts to buy, with their order codes and where each code came from.

use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PartsList, numbering};
use crate::Result;
use crate::circuit::quantity::Volts;
use crate::circuit::{Circuit, Part, Role};
use crate::rules::Analysis;

/// The field that keeps a model's order codes marked in the schematic.
const SOURCE_FIELD: &str = "Order code source";
const FROM_MODEL: &str = "model, unverified";
/// Footprints that are only copper or holes.
const NOTHING_TO_BUY: [&str; 9] = [
    "MountingHole",
    "Fiducial",
    "NetTie",
    "SolderJumper",
    "SolderWire",
    "TestPoint_Pad",
    "TestPoint_THTPad",
    "TestPoint_Plated",
    "Tag-Connect",
];

/// Titles of a part number that do not say whose it is.
pub(super) const VAGUE_TITLES: [&str; 4] = ["pn", "partnumber", "partno", "ordercode"];

/// Each is empty where there is none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Codes {
    pub mpn: String,
    pub manufacturer: String,
    pub lcsc: String,
    pub digikey: String,
    pub mouser: String,
}

impl Codes {
    /// The code that a field or column of this title holds, however it is spelt.
    fn titled(&mut self, title: &str) -> Option<&mut String> {
        let title = letters(title);
        let numbered = |rest: &str| ["", "pn", "no", "part", "partno", "partnum", "partnumber", "code"].contains(&rest);
        let after = |names: &[&str]| names.iter().any(|name| title.strip_prefix(name).is_some_and(numbered));
        let makers = ["manufacturer", "mfr", "mfg", "manf", "maker"];
        match &*title {
            _ if makers.contains(&&*title) || title == "manufacturername" => Some(&mut self.manufacturer),
            _ if title == "mpn" || VAGUE_TITLES.contains(&&*title) || after(&makers) => Some(&mut self.mpn),
            _ if after(&["lcsc", "jlc", "jlcpcb"]) => Some(&mut self.lcsc),
            _ if after(&["digikey", "dk"]) => Some(&mut self.digikey),
            _ if after(&["mouser"]) => Some(&mut self.mouser),
            _ => None,
        }
    }

    /// Sets the code under `title`, unless `text` only stands for a blank.
    pub(super) fn set(&mut self, title: &str, text: &str) {
        let is_blank = ["", "0", "na", "tbd", "none", "dnp", "dnf"].contains(&&*letters(text));
        if let Some(code) = self.titled(title).filter(|_| !is_blank) {
            *code = text.trim().to_owned();
        }
    }

    /// The codes in a part's own fields.
    pub fn of(part: &Part) -> Self {
        let mut codes = Self::default();
        part.fields.iter().for_each(|(title, text)| codes.set(title, text));
        codes
    }

    pub(super) fn numbers(&self) -> [&String; 4] {
        [&self.mpn, &self.lcsc, &self.digikey, &self.mouser]
    }

    pub fn is_empty(&self) -> bool {
        self.numbers().iter().all(|code| code.is_empty())
    }
}

/// The letters and digits of `text`, in lower case.
pub(super) fn letters(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    PartsList,
    Design,
    Numbering,
    Model,
    /// The part's value, which usually lacks the suffix for package and packing.
    Name,
    Missing,
}

impl Provenance {
    pub fn is_unverified(self) -> bool {
        matches!(self, Self::Model | Self::Name)
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::PartsList => "parts list",
            Self::Design => "design",
            Self::Numbering => "maker's numbering",
            Self::Model => FROM_MODEL,
            Self::Name => "part name, unverified",
            Self::Missing => "missing",
        })
    }
}

/// Parts that one order code serves.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Line {
    pub references: Vec<String>,
    pub value: String,
    /// Without its library.
    pub footprint: String,
    pub role: Role,
    pub codes: Codes,
    pub provenance: Provenance,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Bom {
    /// Without DNP parts, in order of first reference.
    pub lines: Vec<Line>,
}

pub(super) fn footprint_name(part: &Part) -> &str {
    part.footprint.split_once(':').map_or(&part.footprint, |(_, name)| name)
}

/// Whether the part is a thing to buy, fitted or not.
pub fn is_bought(part: &Part) -> bool {
    !part.exclude_from_bom && !NOTHING_TO_BUY.iter().any(|start| footprint_name(part).starts_with(start))
}

/// Marks the order codes of a circuit that a model wrote. The mark is a field, so it stays with the schematic.
pub fn mark_codes_unverified(circuit: &mut Circuit) {
    for part in circuit.parts.iter_mut().filter(|part| !Codes::of(part).is_empty()) {
        part.fields.insert(SOURCE_FIELD.into(), FROM_MODEL.into());
    }
}

impl Bom {
    /// Fails if the parts list gives one part two different codes.
    pub fn new(analysis: &Analysis, list: &PartsList) -> Result<Self> {
        let mut lines = Vec::new();
        for part in analysis.circuit.parts.iter().filter(|part| is_bought(part) && !part.dnp) {
            let own = Self::codes_for(analysis, part);
            let (codes, provenance) =
                list.codes_for(part, &own.0)?.map_or(own, |codes| (codes.clone(), Provenance::PartsList));
            let (value, footprint) = (part.value.clone(), footprint_name(part).to_owned());
            lines.push(Line {
                references: vec![part.reference.clone()],
                value,
                footprint,
                role: part.role(),
                codes,
                provenance,
            });
        }
        let mut merged: Vec<Line> = Vec::new();
        for line in lines {
            let same = |other: &&mut Line| {
                (&other.codes, other.provenance, &other.footprint, other.role)
                    == (&line.codes, line.provenance, &line.footprint, line.role)
                    && (other.value == line.value || line.provenance == Provenance::Numbering)
            };
            match merged.iter_mut().find(same) {
                Some(other) => other.references.extend(line.references),
                None => merged.push(line),
            }
        }
        Ok(Self { lines: merged })
    }

    /// The codes that the design gives a part or implies for it.
    pub fn codes_for(analysis: &Analysis, part: &Part) -> (Codes, Provenance) {
        let own = Codes::of(part);
        if !own.is_empty() {
            let from_model = part.fields.get(SOURCE_FIELD).is_some_and(|source| source == FROM_MODEL);
            return (own, if from_model { Provenance::Model } else { Provenance::Design });
        }
        match (numbering::codes(analysis, part), part_number(part)) {
            (Some(codes), _) => (codes, Provenance::Numbering),
            (None, Some(mpn)) => (Codes { mpn: mpn.to_owned(), ..own }, Provenance::Name),
            (None, None) => (own, Provenance::Missing),
        }
    }

    pub(super) fn references(&self, wanted: impl Fn(&Line) -> bool) -> Vec<&str> {
        let references = self.lines.iter().filter(|line| wanted(line)).flat_map(|line| &line.references);
        references.map(String::as_str).sorted_by(|a, b| natord::compare(a, b)).collect()
    }
}

/// The value of a semiconductor or relay, if it is a part number.
fn part_number(part: &Part) -> Option<&str> {
    let (role, value) = (part.role(), part.value.trim());
    let is_named =
        role.is_ic() || role.is_transistor() || role.is_diode() || matches!(role, Role::Optocoupler | Role::Relay);
    let looks_like_one = value.len() >= 4
        && value.contains(|letter: char| letter.is_ascii_digit())
        && value.contains(|letter: char| letter.is_ascii_uppercase())
        && !value.contains([' ', '_'])
        && Volts::parse(value).is_none();
    (is_named && looks_like_one).then_some(value)
}
