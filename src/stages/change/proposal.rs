//! What a model proposes. It says how things are to be, and holds nothing that could edit a file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::circuit::Circuit;
use crate::project::edit::Edit;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    /// One imperative line of at most 72 letters, for the commit: "Add reverse-polarity protection on VIN".
    pub title: String,
    /// Why this does what was asked, with the numbers that you worked out.
    pub why: String,
    /// The references of the parts that go.
    pub removed_parts: Vec<String>,
    pub new_parts: Vec<NewPart>,
    pub changed_parts: Vec<ChangedPart>,
    /// The pins of new parts, and those of old parts that change their net.
    pub pins: Vec<PinChange>,
    pub renamed_nets: Vec<Renaming>,
    /// The ids of the requirements that the change bears on.
    pub requirements: Vec<String>,
    /// Every recorded decision that the change bears on, or that names a part or net that it changes.
    pub decisions: Vec<Bearing>,
    /// A sentence that later changes must respect, if the request states a lasting constraint. Else null.
    pub new_decision: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NewPart {
    /// One that the netlist does not have.
    pub reference: String,
    /// `Library:Name`.
    pub symbol: String,
    pub value: String,
    /// `Library:Name`.
    pub footprint: String,
    /// The reference of the existing part that it belongs with. It is drawn on that part's sheet.
    pub beside: String,
    pub fields: Vec<Field>,
}

/// Whatever is null stays as it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedPart {
    pub reference: String,
    pub symbol: Option<String>,
    pub value: Option<String>,
    pub footprint: Option<String>,
    pub fields: Vec<Field>,
}

/// A further field, such as MPN. The field DNP, `yes` or `no`, says whether the part is left unfitted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Field {
    pub name: String,
    pub value: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PinChange {
    pub reference: String,
    /// The pin's number.
    pub pin: String,
    /// Null leaves it open.
    pub net: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Renaming {
    pub from: String,
    pub to: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Bearing {
    /// Such as "DEC-2".
    pub id: String,
    /// Whether the decision would no longer hold.
    pub undone: bool,
    pub reason: String,
}

impl Proposal {
    /// The edits that it comes to.
    pub fn edits(&self, before: &Circuit) -> Vec<Edit> {
        let Self { removed_parts, new_parts, changed_parts, pins, renamed_nets, .. } = self.clone();
        let mut edits: Vec<_> =
            renamed_nets.into_iter().map(|Renaming { from, to }| Edit::RenameNet { from, to }).collect();
        let set = |reference: &str, Field { name, value }| Edit::SetField { reference: reference.into(), name, value };
        edits.extend(removed_parts.into_iter().map(|reference| Edit::RemovePart { reference }));
        for NewPart { reference, symbol, value, footprint, beside, fields } in new_parts {
            edits.push(Edit::AddPart { reference: reference.clone(), symbol, value, footprint, beside });
            edits.extend(fields.into_iter().map(|field| set(&reference, field)));
        }
        for ChangedPart { reference, symbol, value, footprint, fields } in changed_parts {
            let symbol = symbol.filter(|symbol| before.part(&reference).is_none_or(|old| old.symbol != *symbol));
            edits.extend(symbol.map(|symbol| Edit::ReplacePart { reference: reference.clone(), symbol }));
            edits.extend(value.map(|value| Edit::SetValue { reference: reference.clone(), value }));
            let footprint = footprint.map(|value| Field { name: "Footprint".into(), value });
            edits.extend(footprint.into_iter().chain(fields).map(|field| set(&reference, field)));
        }
        edits.extend(pins.into_iter().map(|PinChange { reference, pin, net }| match net {
            Some(net) => Edit::Connect { reference, pin, net },
            None => Edit::Disconnect { reference, pin },
        }));
        edits
    }
}

/// A model's text as one line.
pub fn one_line(text: &str) -> String {
    text.split(|letter: char| letter.is_whitespace() || letter.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}
