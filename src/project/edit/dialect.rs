//! A library symbol in the words that an older file's own KiCad knows.

use itertools::Itertools;

use super::cannot;
use super::sheet::parse;
use crate::Result;
use crate::kicad::sexpr::{self, Node};
use crate::kicad::symbol::{self, Symbol};

/// The formats of schematics, and of symbol libraries, that each KiCad has at least.
pub const KICAD_8: u32 = 20231120;
const KICAD_9: u32 = 20241209;
pub const KICAD_10: u32 = 20251024;
const SINCE: [(u32, &[&str]); 2] = [
    (KICAD_9, &["embedded_fonts", "embedded_files", "margins"]),
    (
        KICAD_10,
        &[
            "in_pos_files",
            "duplicate_pin_numbers_are_jumpers",
            "jumper_pin_groups",
            "body_styles",
            "show_name",
            "do_not_autoplace",
        ],
    ),
];

/// The text of a flat symbol, called `name`, for a file of the format `version`.
pub fn symbol_for(version: u32, text: &str, name: &str) -> Result<String> {
    if version < KICAD_10 && Symbol::from_text(text)?.pins.iter().any(|pin| pin.numbers() != [pin.number.clone()]) {
        return Err(cannot(format!("{name} stacks its pins in a way that only KiCad 10 reads; choose another symbol")));
    }
    let older = spelled(&parse(&symbol::renamed(text, name)?)?, "", version);
    Ok(sexpr::pretty(&parse(&older)?, 0))
}

fn spelled(node: &Node, within: &str, version: u32) -> String {
    if version >= KICAD_10 || !node.is_list() {
        return node.source().to_owned();
    }
    let inside = || node.items().iter().map(|item| spelled(item, node.head(), version)).join(" ");
    match (within, node.head()) {
        (_, head) if SINCE.iter().any(|(since, heads)| version < *since && heads.contains(&head)) => String::new(),
        ("rectangle", "radius") | ("property", "hide") => String::new(),
        (_, "power") => "(power)".into(),
        ("fill", "type") if node.source().contains("hatch") => "(type none)".into(),
        ("pin" | "pin_names" | "pin_numbers", "hide") if version < KICAD_9 => {
            if node.text(0).is_some_and(|word| word == "no") { "" } else { "hide" }.into()
        }
        (_, "property") if node.flag("hide") => {
            format!("({})", inside().replacen("(effects ", "(effects (hide yes) ", 1))
        }
        _ => format!("({})", inside()),
    }
}
