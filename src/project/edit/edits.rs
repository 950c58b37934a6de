//! The edits that exist, and the circuit that a list of them gives. No file is touched.

use std::collections::BTreeSet;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::target::{Target, leaf};
use crate::circuit::{Circuit, Part, Pin, names};
use crate::kicad::library::Library;
use crate::kicad::symbol::Symbol;

/// A field with one of these in its name says what to buy, which another value or footprint makes wrong.
const ORDER_FIELDS: [&str; 8] = ["MPN", "LCSC", "PART", "P/N", "DIGI", "MOUSER", "FARNELL", "JLC"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "tool", rename_all = "snake_case")]
pub enum Edit {
    /// Adds a part with every pin open, on the sheet of the existing part `beside`.
    AddPart {
        reference: String,
        symbol: String,
        value: String,
        footprint: String,
        beside: String,
    },
    RemovePart {
        reference: String,
    },
    /// Gives a part another symbol. Each pin keeps the net of the old pin of its number.
    ReplacePart {
        reference: String,
        symbol: String,
    },
    SetValue {
        reference: String,
        value: String,
    },
    /// Sets `Footprint`, `DNP` (to `yes` or `no`) or any further field. An empty value clears a further field.
    SetField {
        reference: String,
        name: String,
        value: String,
    },
    /// Takes one pin, by its number, off its net and puts it on `net`, which may be new.
    Connect {
        reference: String,
        pin: String,
        net: String,
    },
    /// Leaves a pin open on purpose.
    Disconnect {
        reference: String,
        pin: String,
    },
    RenameNet {
        from: String,
        to: String,
    },
}

fn label_text(name: &str) -> Result<&str, String> {
    let name = leaf(name);
    let is_markup = |letter: char| letter.is_whitespace() || letter.is_control() || "{}[]$\\".contains(letter);
    let bare = name.strip_prefix("~{").and_then(|rest| rest.strip_suffix('}')).unwrap_or(name);
    if bare.is_empty() || bare.contains(is_markup) || names::is_anonymous(name) {
        return Err(format!("{name:?} is no net of this design, and cannot name a new one"));
    }
    Ok(name)
}

struct Editor<'a> {
    before: &'a Circuit,
    library: &'a Library,
    target: Target,
    /// Also those whose last pin has just left.
    nets: BTreeSet<String>,
}

impl Editor<'_> {
    fn part(&mut self, reference: &str) -> Result<&mut Part, String> {
        let found = self.target.circuit.parts.iter_mut().find(|part| part.reference == reference);
        found.ok_or_else(|| format!("there is no part {reference}"))
    }

    fn pin(&mut self, reference: &str, number: &str) -> Result<&mut Pin, String> {
        let pins = &mut self.part(reference)?.pins;
        let known = pins.iter().map(|pin| format!("{} {}", pin.number, pin.name).trim().to_owned()).join(", ");
        let found = pins.iter_mut().find(|pin| pin.number == number);
        found.ok_or_else(|| format!("{reference} has no pin numbered {number}; it has {known}"))
    }

    fn existing_net(&self, name: &str) -> Result<Option<String>, String> {
        if let Some(net) = self.nets.get(name).or(self.target.renamed.get(name)) {
            return Ok(Some(net.clone()));
        }
        let alike = self.nets.iter().filter(|net| leaf(net) == name.trim_start_matches('/'));
        alike.cloned().at_most_one().map_err(|mut all| format!("{name} could be {}", all.join(" or ")))
    }

    fn unconnected(&self, symbol: &str, reference: &str) -> Result<Part, String> {
        let text =
            self.library.symbols.get(symbol).ok_or_else(|| format!("{symbol} is not among the chosen symbols"))?;
        let drawn = Symbol::from_text(text).map_err(|cause| cause.to_string())?;
        if drawn.power {
            return Err(format!("{symbol} is a power symbol and no part; put the pins on the net itself"));
        }
        let mut part = drawn.to_part(symbol, reference);
        part.pins.iter_mut().for_each(|pin| pin.no_connect = true);
        Ok(part)
    }

    fn apply(&mut self, edit: Edit) -> Result<(), String> {
        match edit {
            Edit::AddPart { reference, symbol, value, footprint, beside } => {
                let is_plain = reference.starts_with(char::is_alphabetic)
                    && reference.ends_with(|last: char| last.is_ascii_digit())
                    && reference.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
                if !is_plain || self.before.part(&reference).or(self.target.circuit.part(&reference)).is_some() {
                    return Err(format!("{reference:?} is taken, or is not letters and then a number"));
                }
                let neighbour = self.before.part(&beside);
                let block =
                    neighbour.ok_or_else(|| format!("{reference} must be beside an existing part"))?.block.clone();
                let part = Part { value, footprint, block, ..self.unconnected(&symbol, &reference)? };
                self.target.circuit.parts.push(part);
                self.target.beside.insert(reference, beside);
            }
            Edit::RemovePart { reference } => {
                self.part(&reference)?;
                self.target.circuit.parts.retain(|part| part.reference != reference);
                self.target.beside.remove(&reference);
            }
            Edit::ReplacePart { reference, symbol } => {
                let mut new = self.unconnected(&symbol, &reference)?;
                let old = self.part(&reference)?;
                for pin in &mut new.pins {
                    pin.net = old.pin(&pin.number).and_then(|pin| pin.net.clone());
                    pin.no_connect = pin.net.is_none();
                }
                let Part { value, footprint, block, dnp, exclude_from_bom, .. } = old.clone();
                *old = Part { value, footprint, block, dnp, exclude_from_bom, ..new };
            }
            Edit::SetValue { reference, value } => self.part(&reference)?.value = value,
            Edit::SetField { reference, name, value } => {
                let part = self.part(&reference)?;
                match (&*name.to_lowercase(), &*value) {
                    ("footprint", _) => part.footprint = value,
                    ("value", _) => part.value = value,
                    ("description", _) => part.description = value,
                    ("dnp", "yes" | "no") => part.dnp = value == "yes",
                    ("dnp", _) => return Err("DNP is `yes` or `no`".into()),
                    ("" | "reference", _) => return Err(format!("the field {name:?} cannot be set")),
                    (_, "") => drop(part.fields.remove(&name)),
                    _ => drop(part.fields.insert(name, value)),
                }
            }
            Edit::Connect { reference, pin, net } => {
                let net = self.existing_net(&net)?.map_or_else(|| label_text(&net).map(str::to_owned), Ok)?;
                self.nets.insert(net.clone());
                let pin = self.pin(&reference, &pin)?;
                (pin.net, pin.no_connect) = (Some(net), false);
            }
            Edit::Disconnect { reference, pin } => {
                let pin = self.pin(&reference, &pin)?;
                (pin.net, pin.no_connect) = (None, true);
            }
            Edit::RenameNet { from, to } => {
                let old = self.existing_net(&from)?.filter(|net| self.before.nets().contains_key(net.as_str()));
                let old = old.ok_or_else(|| format!("there is no net {from} to rename"))?;
                let new = format!("{}{}", &old[..old.len() - leaf(&old).len()], label_text(&to)?);
                if self.nets.contains(leaf(&new)) || !self.nets.insert(new.clone()) {
                    return Err(format!("there is a net {to} already; to join two nets, move the pins of one"));
                }
                self.nets.remove(&old);
                let pins = self.target.circuit.parts.iter_mut().flat_map(|part| &mut part.pins);
                pins.filter(|pin| pin.net.as_ref() == Some(&old)).for_each(|pin| pin.net = Some(new.clone()));
                self.target.renamed.insert(old, new);
            }
        }
        Ok(())
    }
}

impl Target {
    /// `library` holds the symbols that the edits name. The errors are for whoever wrote the edits.
    pub fn of(before: &Circuit, edits: &[Edit], library: &Library) -> Result<Self, Vec<String>> {
        let old_nets = before.nets();
        let target = Self { circuit: before.clone(), ..Self::default() };
        let mut editor = Editor { before, library, target, nets: old_nets.keys().map(|&net| net.into()).collect() };
        let mut faults = edits.iter().filter_map(|edit| editor.apply(edit.clone()).err()).collect_vec();
        let mut target = editor.target;
        target.circuit.sort();

        let nets = target.circuit.nets().into_iter();
        let lone = nets.filter(|(_, pins)| pins.len() == 1).map(|(net, _)| net.to_owned()).collect_vec();
        let is_new = |net: &&String| !old_nets.contains_key(net.as_str()) && !target.renamed.values().contains(net);
        faults.extend(lone.iter().filter(is_new).map(|net| format!("the new net {net} has only one pin")));
        let is_stranded = |net: &String| {
            lone.contains(net) && names::is_anonymous(net) && old_nets.get(&**net).is_some_and(|pins| pins.len() > 1)
        };
        for part in &mut target.circuit.parts {
            for pin in part.pins.iter_mut().filter(|pin| pin.net.as_ref().is_some_and(is_stranded)) {
                (pin.net, pin.no_connect) = (None, true);
            }
            if before
                .part(&part.reference)
                .is_some_and(|old| old.value != part.value || old.footprint != part.footprint)
            {
                let is_set = |field: &String| {
                    let sets = |edit: &Edit| matches!(edit, Edit::SetField { reference, name, .. } if *reference == part.reference && name == field);
                    edits.iter().any(sets)
                };
                part.fields.retain(|name, _| {
                    is_set(name) || !ORDER_FIELDS.iter().any(|word| name.to_uppercase().contains(word))
                });
            }
        }
        if faults.is_empty() { Ok(target) } else { Err(faults) }
    }
}
