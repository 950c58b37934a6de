//! The one circuit model, filled from SKiDL or from a KiCad project. No I/O.

mod decoupling;
mod elements;
pub mod facts;
mod finding;
pub mod names;
mod pins;
pub mod quantity;
mod role;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use decoupling::Decoupling;
pub use elements::{Amplifier, Junction, Transistor};
pub use finding::{Finding, Severity, has_errors};
pub use pins::PinRole;
pub use role::Role;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Circuit {
    /// In natural order of reference: R2 before R10. Power symbols are not parts.
    pub parts: Vec<Part>,
    /// Nets that the script marked `drive = POWER` or the schematic flags. A claim, not a proof.
    #[serde(default)]
    pub declared_rails: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Part {
    pub reference: String,
    /// `Library:Name`.
    pub symbol: String,
    pub value: String,
    /// `Library:Name`, or empty.
    pub footprint: String,
    /// The library symbol's description and keywords.
    pub description: String,
    pub keywords: String,
    /// The subcircuits or sheets that hold the part, outermost first; empty at the top level.
    pub block: Vec<String>,
    /// Further fields, such as `MPN`, `Manufacturer`, `LCSC` and `Datasheet`.
    pub fields: BTreeMap<String, String>,
    /// Do not populate.
    pub dnp: bool,
    pub exclude_from_bom: bool,
    /// Every pin of every unit, each number once.
    pub pins: Vec<Pin>,
    /// The line of the script that made the part.
    pub line: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Pin {
    pub number: String,
    /// As the library spells it, such as `~{RESET}`; empty when it has none.
    pub name: String,
    pub kind: PinKind,
    /// Counted from 1; 0 is common to all units.
    pub unit: u32,
    pub net: Option<String>,
    /// Left open on purpose.
    pub no_connect: bool,
}

/// KiCad's electrical pin types, serialised as KiCad spells them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PinKind {
    Input,
    Output,
    Bidirectional,
    TriState,
    Passive,
    Free,
    #[default]
    Unspecified,
    PowerIn,
    PowerOut,
    OpenCollector,
    OpenEmitter,
    NoConnect,
}

impl PinKind {
    pub fn from_kicad(word: &str) -> Self {
        use serde::de::value::{Error, StrDeserializer};
        Self::deserialize(StrDeserializer::<Error>::new(word)).unwrap_or_default()
    }
}

impl std::fmt::Display for PinKind {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

/// A pin together with its part.
#[derive(Debug, Clone, Copy)]
pub struct Terminal<'a> {
    pub part: &'a Part,
    pub pin: &'a Pin,
}

/// `U1.3`.
impl std::fmt::Display for Terminal<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}.{}", self.part.reference, self.pin.number)
    }
}

impl Circuit {
    pub fn part(&self, reference: &str) -> Option<&Part> {
        self.parts.iter().find(|part| part.reference == reference)
    }

    pub fn terminals(&self) -> impl Iterator<Item = Terminal<'_>> {
        self.parts.iter().flat_map(|part| part.pins.iter().map(move |pin| Terminal { part, pin }))
    }

    /// Every net with its pins. Built on each call, so keep the result.
    pub fn nets(&self) -> BTreeMap<&str, Vec<Terminal<'_>>> {
        let mut nets = BTreeMap::<_, Vec<_>>::new();
        for terminal in self.terminals() {
            if let Some(net) = &terminal.pin.net {
                nets.entry(net.as_str()).or_default().push(terminal);
            }
        }
        nets
    }

    /// The net that a user means by `name`, in any letter case. KiCad puts a sheet's path before a local name, which
    /// may be left out if only one has it, and `GND` is the only ground whatever that is called.
    pub fn find_net(&self, name: &str) -> Option<&str> {
        let nets = || self.terminals().filter_map(|terminal| terminal.pin.net.as_deref());
        let name = name.trim();
        let is_local = |net: &&str| net.rsplit('/').next().is_some_and(|local| local.eq_ignore_ascii_case(name));
        let local = || nets().filter(is_local).all_equal_value().ok();
        let ground = || nets().filter(|net| name == "GND" && names::is_ground(net)).all_equal_value().ok();
        nets().find(|net| *net == name).or_else(local).or_else(ground)
    }

    /// Restores the order that `parts` promises.
    pub fn sort(&mut self) {
        self.parts.sort_by(|a, b| natord::compare(&a.reference, &b.reference));
    }
}

impl Part {
    pub fn pin(&self, number: &str) -> Option<&Pin> {
        self.pins.iter().find(|pin| pin.number == number)
    }

    /// Whether neither its flag nor its value says to leave it off the board.
    pub fn is_fitted(&self) -> bool {
        !self.dnp && !self.value.split([' ', '_', '/', '(', ')']).any(|word| ["DNP", "DNF", "DNI"].contains(&word))
    }

    /// The letters that start the reference: `R` for R12.
    pub fn prefix(&self) -> &str {
        self.reference.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default()
    }

    pub fn library(&self) -> &str {
        self.symbol.split_once(':').map_or("", |(library, _)| library)
    }

    pub fn symbol_name(&self) -> &str {
        self.symbol.split_once(':').map_or(&self.symbol, |(_, name)| name)
    }
}
