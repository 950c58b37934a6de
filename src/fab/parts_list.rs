//! The user's own list of order codes, which takes precedence over every other source.

use std::path::Path;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Codes;
use super::bom::{footprint_name, letters};
use crate::circuit::quantity::{Farads, Henries, Ohms, Volts, Watts, tolerance};
use crate::circuit::{Circuit, Finding, Part, Role};
use crate::{Error, Result, files};

/// Beside the brief or the script, or in the project's folder.
pub const FILE_NAME: &str = "parts.csv";
const MAX_BYTES: u64 = 4 << 20;
/// How far down a title may push the header.
const MAX_TITLE_ROWS: usize = 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PartsList {
    file: String,
    rows: Vec<Row>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Row {
    line: u32,
    references: Vec<String>,
    value: String,
    footprint: String,
    codes: Codes,
}

const REFERENCE: [&str; 7] = ["reference", "references", "ref", "refs", "refdes", "designator", "designators"];
const VALUE: [&str; 3] = ["value", "val", "comment"];
const FOOTPRINT: [&str; 3] = ["footprint", "package", "case"];

fn is_header(record: &csv::StringRecord) -> bool {
    let mut codes = Codes::default();
    record.iter().for_each(|title| codes.set(title, "x"));
    let is_key = |title: &str| REFERENCE.contains(&&*letters(title)) || VALUE.contains(&&*letters(title));
    !codes.is_empty() && (record.iter().any(is_key) || !codes.mpn.is_empty() && record.len() > 1)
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
        let records = |separator: u8| {
            let mut builder = csv::ReaderBuilder::new();
            builder.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(separator);
            builder.from_reader(text.as_bytes()).into_records()
        };
        let with_header = |separator: u8| {
            let mut records = records(separator);
            let header = records.by_ref().take(MAX_TITLE_ROWS).flatten().find(is_header)?;
            Some((header, records))
        };
        let (header, records) = b",;\t|".iter().copied().find_map(with_header).ok_or_else(|| {
            Error::reading(
                path,
                "it has no header with a Reference or Value column and an MPN, LCSC, DigiKey or Mouser column",
            )
        })?;
        let mut rows = Vec::new();
        for record in records {
            let record = record.map_err(|cause| Error::reading(path, cause))?;
            let start = record.position().map_or(0, |position| position.byte() as usize);
            let skipped = text[start..].bytes().take_while(|byte| *byte == b'\n').count() as u64;
            let line = (record.position().map_or(0, csv::Position::line) + skipped) as u32;
            if record.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
                let cause = format!(
                    "line {line} has more cells than the header; put a cell that holds the separator in quotes"
                );
                return Err(Error::reading(path, cause));
            }
            let cell = |titles: &[&str]| {
                let column = titles.iter().find_map(|wanted| header.iter().position(|title| letters(title) == *wanted));
                column.and_then(|column| record.get(column)).unwrap_or_default().trim_start_matches('\'').to_owned()
            };
            let mut row = Row {
                line,
                references: references(&cell(&REFERENCE)),
                value: cell(&VALUE),
                footprint: cell(&FOOTPRINT),
                codes: Codes::default(),
            };
            header.iter().zip(&record).for_each(|(title, text)| row.codes.set(title, text));
            row.codes.lcsc.make_ascii_uppercase();
            rows.extend((!row.codes.is_empty() && !is_header(&record)).then_some(row));
        }
        Ok(Self { file: path.file_name().unwrap_or_default().to_string_lossy().into_owned(), rows })
    }

    /// The codes of the row that fits `part` most closely: by reference, else by value and footprint, else by part number.
    pub(super) fn codes_for(&self, part: &Part) -> Result<Option<&Codes>> {
        let (role, own) = (part.role(), Codes::of(part));
        let fits = self.rows.iter().filter_map(|row| Some((row.closeness(part, role, &own)?, row)));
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

    /// A warning for each row that names a part by reference and no longer describes it.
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
        named.filter_map(stale).collect()
    }
}

/// `R1, R4-R6` is four references.
fn references(cell: &str) -> Vec<String> {
    let numbered = |reference: &str| {
        let prefix = reference.trim_end_matches(|letter: char| letter.is_ascii_digit());
        Some((prefix.to_owned(), reference[prefix.len()..].parse::<u16>().ok()?))
    };
    let expand = |word: &str| match word.split_once(['-', '–']).and_then(|(from, to)| numbered(from).zip(numbered(to)))
    {
        Some(((prefix, from), (other, to)))
            if (other.is_empty() || other == prefix) && (from..from.saturating_add(500)).contains(&to) =>
        {
            (from..=to).map(|number| format!("{prefix}{number}")).collect()
        }
        _ => vec![word.to_owned()],
    };
    cell.to_uppercase().split([',', ';', ' ', '\n']).filter(|word| !word.is_empty()).flat_map(expand).collect()
}

impl Row {
    fn closeness(&self, part: &Part, role: Role, own: &Codes) -> Option<u8> {
        let same = |mpn: &str| !self.codes.mpn.is_empty() && self.codes.mpn.eq_ignore_ascii_case(mpn);
        let is_passive = matches!(role, Role::Resistor | Role::Inductor) || role.is_capacitor();
        let closeness = match () {
            () if self.references.contains(&part.reference.to_uppercase()) => 5,
            () if same(&own.mpn) || same(&part.value) => 4,
            // A passive's value alone does not say that it fits the pads.
            () if !self.references.is_empty() || self.value.is_empty() || is_passive && self.footprint.is_empty() => {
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
