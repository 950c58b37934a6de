//! Draws a circuit as KiCad schematic sheets. No I/O, and the same circuit gives the same bytes.
//!
//! `design` reads the circuit, `grow` wires it into clusters, `blocks` and `pages` arrange those, and `hierarchy`
//! writes the files. The public modules write and measure single items, also for sheets that we did not draw.

mod apart;
mod attach;
mod blocks;
mod canvas;
mod compose;
mod convention;
mod design;
mod embed;
pub mod extent;
mod fields;
mod figures;
mod flags;
mod flow;
mod frame;
mod grow;
mod hierarchy;
mod lanes;
mod loosen;
pub(crate) mod naming;
mod pages;
mod pick;
mod place;
pub mod pose;
pub mod power;
mod project;
mod push;
pub mod quality;
mod raster;
mod route;
mod sheet;
mod supplies;
pub mod survey;
mod tags;
pub mod text;
mod tiling;
pub mod write;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::circuit::Circuit;
use crate::files::Files;
use crate::kicad::library::Library;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// The project's file stem.
    pub name: String,
    /// For the title block; the name when empty.
    pub title: String,
    /// Short design notes by block name, matched whatever the letter case and separators.
    /// A note for no known block stands on its own.
    pub notes: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Drawing {
    /// The project's file stem: the root sheet is `NAME.kicad_sch`.
    pub name: String,
    /// The sheets, `NAME.kicad_pro`, both library tables and `libs/`.
    pub files: Files,
    /// By reference.
    pub links: BTreeMap<String, Link>,
}

/// What a footprint must say to belong to its symbol.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    /// The footprint's `path`: the UUIDs of the sub-sheet, if any, and of the symbol.
    pub path: String,
    /// The footprint's `sheetname`, such as `/` or `/Power/`.
    pub sheet_name: String,
    /// The footprint's `sheetfile`.
    pub sheet_file: String,
    /// Every field of the symbol but Reference, Value and Footprint.
    pub fields: BTreeMap<String, String>,
    /// KiCad's net name by pin number, as a board file spells it. Open pins have one too.
    pub nets: BTreeMap<String, String>,
}

/// Draws `circuit`. It fails only when `library` lacks a symbol or a pin that the circuit uses.
pub fn draft(circuit: &Circuit, library: &Library, options: &Options) -> Result<Drawing> {
    let design = design::Design::new(circuit, &embed::symbols(circuit, library)?);
    let mut clusters = grow::clusters(&design);
    let flags = flags::place(&design, &mut clusters);
    let blocks = blocks::gather(&design, clusters, flags, &options.notes);
    hierarchy::assemble(&design, &blocks, &pages::paginate(&blocks), library, options)
}
