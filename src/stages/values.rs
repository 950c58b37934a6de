//! The values that pass between stages, beside those of the domain modules.

use std::fmt::{self, Write};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::board::Intent;
use crate::circuit::Circuit;
use crate::circuit::facts::PartFacts;
use crate::fab::PartsList;
use crate::files::Files;
use crate::knowledge::datasheet::Datasheet;
pub use crate::requirements::analyse;
use crate::requirements::{self, Calculation, Requirement, RequirementsFile};
use crate::schematic;
use crate::script::Selected;

/// Every board needs these, in whatever sizes its script finds right.
const ALWAYS_SELECTED: [(&str, &str); 2] =
    [("Device:R", "Resistor_SMD:R_0603_1608Metric"), ("Device:C", "Capacitor_SMD:C_0603_1608Metric")];

/// The ports of `run`: what the command was given.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Given {
    /// The stem of the KiCad files.
    pub name: String,
    pub brief: Option<Brief>,
    pub script: Option<Script>,
    /// The modules that the script imports from its own folder.
    pub beside: Files,
    pub datasheets: Vec<Datasheet>,
    /// The project's requirements.toml, if it has one already.
    pub requirements: Option<RequirementsFile>,
    pub parts_list: PartsList,
    /// The board and rules that the project has already.
    pub previous: Files,
    pub interactive: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Brief(pub String);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Script(pub String);

/// A design for a brief that can be met.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    /// A few words, for the schematic's title block.
    pub title: String,
    /// What the board does and how, in two or three sentences.
    pub summary: String,
    /// In the order in which power and signals flow.
    pub blocks: Vec<Block>,
    pub rails: Vec<Rail>,
    /// What you chose where the brief is silent.
    pub assumptions: Vec<String>,
    /// What only the user can settle. Give each an assumption too, as the run goes on without an answer.
    pub open_questions: Vec<String>,
    pub calculations: Vec<Calculation>,
    pub requirements: Vec<Requirement>,
    /// One for each kind of part but plain resistors and ceramic capacitors.
    pub part_queries: Vec<PartQuery>,
    pub layout: Intent,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Block {
    /// In snake case, as it names the block's subcircuit: "usb_input".
    pub name: String,
    /// The topology, its parts and values, and the nets by which it meets other blocks.
    pub design: String,
    /// One sentence of at most 120 letters, printed beside the block on the schematic.
    pub note: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Rail {
    /// Such as "+3V3", "VBUS" or "GND".
    pub net: String,
    pub volts: f64,
    /// The connector or regulator that it comes from.
    pub source: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PartQuery {
    /// What the part is for, unique among the queries: "3.3 V regulator".
    pub purpose: String,
    /// A part number, or a few words, with the package if it matters: "AP2112K-3.3", "LED 0805", "usb c receptacle 16 pin".
    pub query: String,
}

impl Plan {
    pub fn drawing_options(plan: Option<&Self>, name: &str) -> schematic::Options {
        let notes = plan.iter().flat_map(|plan| &plan.blocks).filter(|block| !block.note.is_empty());
        schematic::Options {
            name: name.to_owned(),
            title: plan.map(|plan| plan.title.clone()).unwrap_or_default(),
            notes: notes.map(|block| (block.name.clone(), block.note.clone())).collect(),
        }
    }
}

/// As the user and the later agents read it, with the calculations worked out.
impl fmt::Display for Plan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}\n{}", self.title, self.summary)?;
        let mut list = |title: &str, lines: Vec<String>| match lines.is_empty() {
            true => Ok(()),
            false => writeln!(out, "\n{title}:\n- {}", lines.join("\n- ")),
        };
        list("Blocks", self.blocks.iter().map(|block| format!("{}: {}", block.name, block.design)).collect())?;
        list(
            "Rails",
            self.rails.iter().map(|rail| format!("{}: {} V, from {}", rail.net, rail.volts, rail.source)).collect(),
        )?;
        let worked = requirements::evaluate(&self.calculations).unwrap_or_default();
        let worked = worked
            .iter()
            .map(|each| format!("{} = {} = {}", each.calculation.name, each.calculation.expression, each.result()));
        list("Calculations", worked.collect())?;
        let check = |requirement: &Requirement| serde_json::json!(requirement.check);
        list(
            "Requirements",
            self.requirements.iter().map(|each| format!("{}: {} Check: {}", each.id, each.text, check(each))).collect(),
        )?;
        list("Assumptions", self.assumptions.clone())?;
        list("Open questions", self.open_questions.clone())
    }
}

/// A real symbol with a real footprint that has a pad for every pin.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Choice {
    /// The query's purpose, copied exactly.
    pub purpose: String,
    /// `Library:Name`.
    pub symbol: String,
    /// `Library:Name`.
    pub footprint: String,
    /// The part's value on the schematic: its part number, or a size with ratings as in "33uH 4A".
    pub value: String,
    /// Null if this is the very part that was asked for. Otherwise say what the libraries lack and how this differs.
    pub substitution: Option<String>,
}

/// The chosen parts, and all that the code generator and the rules are told about them.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Parts {
    pub chosen: Vec<Choice>,
    pub sheets: Vec<PartSheet>,
    pub facts: Vec<PartFacts>,
    /// Known-good circuits that use such parts.
    pub references: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PartSheet {
    pub symbol: String,
    pub description: String,
    pub pins: String,
    pub guidance: String,
}

impl Parts {
    pub fn selection(&self) -> Vec<Selected> {
        let chosen = self.chosen.iter().map(|choice| (choice.symbol.as_str(), choice.footprint.as_str()));
        chosen
            .chain(ALWAYS_SELECTED)
            .map(|(symbol, footprint)| Selected { symbol: symbol.into(), footprint: footprint.into() })
            .collect()
    }

    /// A repair may add parts, but what is known of an earlier one stands.
    pub fn add(&mut self, mut more: Parts) {
        more.sheets.retain(|sheet| self.sheets.iter().all(|known| known.symbol != sheet.symbol));
        more.facts.retain(|facts| self.facts.iter().all(|known| !known.part.eq_ignore_ascii_case(&facts.part)));
        self.chosen.extend(more.chosen);
        self.sheets.extend(more.sheets);
        self.facts.extend(more.facts);
    }
}

impl fmt::Display for Parts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for PartSheet { symbol, description, pins, guidance } in &self.sheets {
            writeln!(out, "### {symbol}\n{description}")?;
            for choice in self.chosen.iter().filter(|choice| choice.symbol == *symbol) {
                writeln!(
                    out,
                    "For {}: value \"{}\", footprint \"{}\"",
                    choice.purpose, choice.value, choice.footprint
                )?;
            }
            writeln!(out, "Pins (number, name, type):\n{}", [pins.trim_end(), guidance].join("\n").trim_end())?;
            writeln!(out)?;
        }
        Ok(())
    }
}

/// The netlist as a model reads it: each part with the net at each pin.
pub fn netlist_text(circuit: &Circuit) -> String {
    let mut text = String::new();
    for part in &circuit.parts {
        let pins = part.pins.iter().map(|pin| {
            let net = pin.net.as_deref().unwrap_or(if pin.no_connect { "(no connect)" } else { "(open)" });
            if pin.name.is_empty() {
                format!("{}={net}", pin.number)
            } else {
                format!("{} {}={net}", pin.number, pin.name)
            }
        });
        let footprint = part.footprint.rsplit(':').next().unwrap_or_default();
        let fitted = if part.dnp { ", not fitted" } else { "" };
        let _ = writeln!(
            text,
            "{} \"{}\" ({}, {footprint}{fitted}): {}",
            part.reference,
            part.value,
            part.symbol,
            pins.format(", ")
        );
    }
    text
}
