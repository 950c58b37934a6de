//! The user's own list of order codes, which takes precedence over every other source.

use std::path::Path;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Codes;
use super::bom::{footprint_name, letters};
use super::spreadsheet::{self, Row};
use crate::circuit::quantity::{Farads, Henries, Ohms, Volts, Watts, tolerance};
use crate::circuit::{Circuit, Finding, Part, Role};
use crate::{Error, Result, files};

/// Beside the brief or the script, or in the project's folder.
pub const FILE_NAME: &str = "parts.csv";
const MAX_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PartsList {
    file: String,
    rows: Vec<Row>,
}

impl PartsList {
    /// The list in `folder`, or an empty one if there is none.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        if path.exists() { Self::read(&path) } else { Ok(Self::default()) }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path, MAX_BYTES)?, path)
    }

    /// `path` is only for messages.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let rows = spreadsheet::rows(text).map_err(|cause| Error::reading(path, cause))?;
        Ok(Self { file: path.file_name().unwrap_or_default().to_string_lossy().into_owned(), rows })
    }

    /// The codes of the row that fits `part` most closely: by reference, else by part number, else by value and
    /// footprint. `own` are the codes that it has without the list.
    pub(super) fn codes_for(&self, part: &Part, own: &Codes) -> Result<Option<&Codes>> {
        let role = part.role();
        let fits = self.rows.iter().filter_map(|row| Some((row.closeness(part, role, own)?, row)));
        let closest = fits.max_set_by_key(|(closeness, _)| *closeness);
        match closest.iter().map(|(_, row)| row).unique_by(|row| &row.codes).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [row] => Ok(Some(&row.codes)),
            [first, second, ..] => Err(Error::Input(format!(
                "{}: lines {} and {} give {} ({}) different order codes; name it in one of them by its reference",
                self.file, first.line, second.line, part.reference, part.value
            ))),
        }
    }

    /// A warning for each row that seems meant for a part and cannot be used for it.
    pub fn stale_rows(&self, circuit: &Circuit) -> Vec<Finding> {
        let named = self.rows.iter().flat_map(|row| row.references.iter().map(move |reference| (row, reference)));
        let stale = |(row, reference): (&Row, &String)| {
            let message = match circuit.parts.iter().find(|part| part.reference.eq_ignore_ascii_case(reference)) {
                Some(part) if row.describes(part, part.role()) => return None,
                Some(part) => format!(
                    "{reference} is now {} in {}, so this row's order code was not used",
                    part.value,
                    footprint_name(part)
                ),
                None => format!("the design has no part {reference}"),
            };
            Some(Finding::warning("parts-list-stale", message).refs([reference]).file(&self.file).line(row.line))
        };
        let vague = |row: &Row| {
            let is_meant = |part: &&Part| {
                let role = part.role();
                is_passive(role) && row.describes(part, role) && row.closeness(part, role, &Codes::of(part)).is_none()
            };
            let references = circuit.parts.iter().filter(is_meant).map(|part| &part.reference).collect_vec();
            let message = format!("{} alone does not say which size of part this row's order code is for", row.value);
            let finding = Finding::warning("parts-list-vague", message).file(&self.file).line(row.line);
            (!references.is_empty()).then(|| finding.refs(references).fix("Give the row a footprint, such as 0603."))
        };
        let by_value_alone =
            |row: &&Row| row.references.is_empty() && row.footprint.is_empty() && !row.value.is_empty();
        named.filter_map(stale).chain(self.rows.iter().filter(by_value_alone).filter_map(vague)).collect()
    }
}

fn is_passive(role: Role) -> bool {
    matches!(role, Role::Resistor | Role::Inductor) || role.is_capacitor()
}

impl Row {
    fn closeness(&self, part: &Part, role: Role, own: &Codes) -> Option<u8> {
        let same = |mpn: &str| !self.codes.mpn.is_empty() && self.codes.mpn.eq_ignore_ascii_case(mpn);
        let closeness = match () {
            () if self.references.contains(&part.reference.to_uppercase()) => 5,
            () if same(&own.mpn) || same(&part.value) => 4,
            // A passive's value alone does not say that it fits the pads.
            () if !self.references.is_empty()
                || self.value.is_empty()
                || is_passive(role) && self.footprint.is_empty() =>
            {
                return None;
            }
            () => 1 + u8::from(!self.footprint.is_empty()) + u8::from(letters(&self.value) == letters(&part.value)),
        };
        self.describes(part, role).then_some(closeness)
    }

    /// Whether nothing that the row says of value, ratings and footprint is at odds with the part.
    fn describes(&self, part: &Part, role: Role) -> bool {
        let (mine, theirs) = (self.value.as_str(), part.value.as_str());
        let same_value = match role {
            Role::Resistor if part.resistance().is_some() => Ohms::from_value(mine) == part.resistance(),
            Role::Inductor if part.inductance().is_some() => Henries::from_value(mine) == part.inductance(),
            _ if role.is_capacitor() && part.capacitance().is_some() => Farads::from_value(mine) == part.capacitance(),
            _ => [theirs, part.symbol_name()].iter().any(|name| letters(name) == letters(mine)),
        };
        let is_weaker = Volts::find(mine).zip(Volts::find(theirs)).is_some_and(|(mine, theirs)| mine < theirs)
            || Watts::find(mine).zip(Watts::find(theirs)).is_some_and(|(mine, theirs)| mine < theirs)
            || tolerance(mine).zip(tolerance(theirs)).is_some_and(|(mine, theirs)| mine > theirs);
        (mine.is_empty() || same_value && !is_weaker) && self.fits_pads(part)
    }

    /// By whole words, so that 0603 is not the 0603Metric of an 0201, and SOT-23 is not SOT-23-5.
    fn fits_pads(&self, part: &Part) -> bool {
        let written = letters(self.footprint.rsplit(':').next().unwrap_or_default());
        // A spreadsheet saves 0603 as 603.
        let written =
            if written.len() == 3 && written.parse::<u16>().is_ok() { format!("0{written}") } else { written };
        let words: Vec<_> = footprint_name(part).split('_').map(letters).collect();
        written.is_empty()
            || (0..words.len()).any(|from| (from..words.len()).any(|to| words[from..=to].concat() == written))
    }
}
