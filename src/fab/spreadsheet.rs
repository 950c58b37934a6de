//! The rows of a parts list, as people type them and spreadsheets save them.

use std::sync::LazyLock;

use csv::StringRecord;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Codes;
use super::bom::{VAGUE_TITLES, letters};

/// How far down a title may push the header.
const MAX_TITLE_ROWS: usize = 20;
const REFERENCE: [&str; 7] = ["reference", "references", "ref", "refs", "refdes", "designator", "designators"];
const VALUE: [&str; 3] = ["value", "val", "comment"];
const FOOTPRINT: [&str; 3] = ["footprint", "package", "case"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    pub line: u32,
    pub references: Vec<String>,
    pub value: String,
    pub footprint: String,
    pub codes: Codes,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// The codes in `cells` under their `titles`.
fn codes<'a>(titles: &StringRecord, cells: impl IntoIterator<Item = &'a str>) -> Codes {
    let mut codes = Codes::default();
    titles.iter().zip(cells).for_each(|(title, cell)| codes.set(title, plain(cell)));
    codes
}

fn codes_offered(header: &StringRecord) -> Codes {
    codes(header, std::iter::repeat("x"))
}

fn is_header(record: &StringRecord) -> bool {
    let codes = codes_offered(record);
    let is_key = |title: &str| REFERENCE.contains(&&*letters(title)) || VALUE.contains(&&*letters(title));
    !codes.is_empty() && (record.iter().any(is_key) || !codes.mpn.is_empty() && record.len() > 1)
}

/// Beside the maker's part number, a plain "Part Number" is the user's own.
fn without_stock_numbers(header: StringRecord) -> StringRecord {
    let telling =
        header.iter().map(|title| if VAGUE_TITLES.contains(&&*letters(title)) { "" } else { title }).collect();
    if codes_offered(&telling).mpn.is_empty() { header } else { telling }
}

/// Without the marks that keep a cell from being taken for a number: `'0603` and `="0603"`.
fn plain(cell: &str) -> &str {
    let quoted = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    quoted.unwrap_or(cell.trim_start_matches('\''))
}

/// The rows that have an order code.
pub fn rows(text: &str) -> Result<Vec<Row>, String> {
    let with_header = |separator: u8| {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(separator);
        let mut records = builder.from_reader(text.as_bytes()).into_records();
        let header = records.by_ref().take(MAX_TITLE_ROWS).flatten().find(is_header)?;
        Some((without_stock_numbers(header), records, char::from(separator)))
    };
    let found = b",;\t|".iter().copied().find_map(with_header);
    let (header, records, separator) =
        found.ok_or("it has no header with a Reference or Value column and an MPN, LCSC, DigiKey or Mouser column")?;
    let mut rows = Vec::new();
    for record in records {
        let record = record.map_err(|cause| cause.to_string())?;
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let skipped = text[start..].bytes().take_while(|byte| *byte == b'\n').count() as u64;
        let line = (record.position().map_or(0, csv::Position::line) + skipped) as u32;
        if !is_header(&record) {
            rows.push(row(&header, &record, separator, line).map_err(|fault| format!("line {line} {fault}"))?);
        }
    }
    rows.retain(|row| !row.codes.is_empty());
    Ok(rows)
}

fn row(header: &StringRecord, record: &StringRecord, separator: char, line: u32) -> Result<Row, String> {
    static SPOILT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:\d[.,]\d+[Ee]\+\d+|\dE\+\d+|#[A-Z/0]+[!?]|#+)$"));
    static LCSC: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:C\d+)?$"));
    if record.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
        return Err("has more cells than the header; put a cell that holds the separator in quotes".into());
    }
    let is_row = |text: &str| text.matches(separator).count() + 1 == header.len() && !text.ends_with(separator);
    let ends_early = |cell: &str| record.len() < header.len() && cell.contains('\n');
    if record.iter().next_back().is_some_and(|cell| ends_early(cell) || cell.lines().skip(1).any(is_row)) {
        return Err("opens a quote that takes in the lines after it; close the quote".into());
    }
    let mut codes = codes(header, record);
    codes.lcsc.make_ascii_uppercase();
    if let Some(code) = codes.numbers().into_iter().find(|code| SPOILT.is_match(code)) {
        return Err(format!("has {code} for an order code; format the column as text and enter the code again"));
    }
    if !LCSC.is_match(&codes.lcsc) {
        return Err(format!("has {} for an LCSC number; give one such as C14663, or leave the cell empty", codes.lcsc));
    }
    let cell = |titles: &[&str]| {
        let column = titles.iter().find_map(|wanted| header.iter().position(|title| letters(title) == *wanted));
        plain(column.and_then(|column| record.get(column)).unwrap_or_default()).to_owned()
    };
    Ok(Row { line, references: references(&cell(&REFERENCE)), value: cell(&VALUE), footprint: cell(&FOOTPRINT), codes })
}

/// `R1, R4-R6` is four references.
fn references(cell: &str) -> Vec<String> {
    static TO: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s*(?:[-–—~…]|\.\.+)\s*|\s+TO\s+"));
    let numbered = |reference: &str| {
        let prefix = reference.trim_end_matches(|letter: char| letter.is_ascii_digit());
        Some((prefix.to_owned(), reference[prefix.len()..].parse::<u16>().ok()?))
    };
    let expand = |word: &str| match word.split_once('-').and_then(|(from, to)| numbered(from).zip(numbered(to))) {
        Some(((prefix, from), (other, to)))
            if (other.is_empty() || other == prefix) && (from..from.saturating_add(500)).contains(&to) =>
        {
            (from..=to).map(|number| format!("{prefix}{number}")).collect()
        }
        _ => vec![word.to_owned()],
    };
    let cell = TO.replace_all(&cell.to_uppercase(), "-").into_owned();
    let words = cell.split(|letter: char| letter.is_whitespace() || ",;/".contains(letter));
    words.filter(|word| !["", "-"].contains(word)).flat_map(expand).collect()
}
