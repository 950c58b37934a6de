//! Holds a manufacturer's part number against a symbol's name.

use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::words;

/// Makers' letters before a 74 or 4000 series number, which KiCad's names mostly leave out.
const LOGIC_MAKERS: [&str; 6] = ["SN74", "MC74", "CD74", "MM74", "CD4", "HEF4"];
/// These start the names of standards, sizes and materials, which look like part numbers.
const NOT_MAKERS: [&str; 17] =
    ["rs", "rj", "usb", "cr", "lr", "ip", "cat", "awg", "db", "de", "pt", "ieee", "cortex", "hdmi", "ddr", "iec", "qc"];

/// How a result relates to the part number in the query, worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Match {
    /// Another part than the one asked for.
    Nearest,
    /// The query names no part number; the description fits.
    Description,
    /// A generic symbol for a footprint that is named after the number, as connectors and switches are.
    Footprint,
    /// The name goes on after the number asked for, with a package or a voltage: LM2596S-5 for LM2596.
    Family,
    /// The order code adds package or packing letters to the name: LM358 for LM358DR.
    OrderCode,
    Exact,
}

/// Whether a word of a query looks like a maker's number: `SS14` and `74HC595`, but not `RS-485` or `X7R`.
pub fn is_part_number(word: &str) -> bool {
    let plain: String = word.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase();
    let runs: Vec<&str> = words::pieces(&plain).collect();
    let digits = plain.bytes().filter(u8::is_ascii_digit).count();
    let shaped = match runs.as_slice() {
        [first, ..] if words::is_number(first) => runs.len() >= 3 && digits >= 3,
        [first, number, ..] => {
            let standard = NOT_MAKERS.contains(first) && (number.len() < 4 || ["cr", "pt"].contains(first));
            // JST's numbers have a single digit: B2B-PH-K.
            !standard
                && (digits >= 3
                    || digits == 2 && first.len() >= 2
                    || first.len() == 1 && word.matches('-').count() >= 2)
        }
        _ => false,
    };
    shaped && plain.len() >= 4
}

/// A part number in capitals, without separators.
pub struct PartNumber {
    code: Vec<u8>,
    /// The length of what stands before the first separator.
    stem: usize,
    /// The stem from its first digit on, which other makers of the part share: 24C256 of AT24C256C.
    core: String,
}

impl PartNumber {
    pub fn new(word: &str) -> Self {
        let segments = segments(&word.to_ascii_uppercase());
        let stem = segments.first().map(|stem| String::from_utf8_lossy(stem)).unwrap_or_default();
        let core = stem.trim_matches(|letter: char| !letter.is_ascii_digit()).to_owned();
        Self { code: segments.concat(), stem: stem.len(), core }
    }

    /// How a symbol's name matches, and how closely on a scale up to 1.
    pub fn against(&self, name: &str) -> Option<(Match, f32)> {
        let wanted = self.code.as_slice();
        if !without_maker(name).as_bytes().get(..2)?.eq_ignore_ascii_case(wanted.get(..2)?) {
            return (self.core.len() >= 4 && name.contains(&self.core)).then_some((Match::Nearest, 0.55));
        }
        let segments = segments(name);
        let name = segments.concat();
        let shared = wanted.iter().zip(&name).take_while(|(wanted, own)| same(**own, **wanted)).count();
        let share = |of: &[u8]| shared as f32 / of.len() as f32;
        // LM1117-3.3 leaves out the package letters of LM1117MP-3.3.
        let (stem, variant) = wanted.split_at(self.stem);
        let package =
            name.strip_prefix(stem).and_then(|rest| rest.strip_suffix(variant)).filter(|_| !variant.is_empty());
        let packaged = package.is_some_and(|letters| letters.len() <= 3 && letters.iter().all(u8::is_ascii_alphabetic));
        if shared == wanted.len() && shared == name.len() {
            Some((Match::Exact, 1.0))
        } else if packaged
            || shared == wanted.len() && (starts_segment(&segments, shared) || !splits_number(&name, shared))
        {
            Some((Match::Family, 0.88 + 0.02 * share(&name)))
        } else if name.iter().any(u8::is_ascii_digit) && spells(&segments, wanted) {
            Some((Match::OrderCode, 0.9 + 0.08 * (name.len() as f32 / wanted.len() as f32).min(1.0)))
        } else {
            let alike = shared >= 3 || wanted.len() == name.len() && shared * 2 >= name.len();
            alike.then(|| (Match::Nearest, 0.7 * share(wanted) + 0.05 * share(&name)))
        }
    }
}

fn without_maker(name: &str) -> &str {
    let maker = LOGIC_MAKERS.iter().find(|maker| name.starts_with(**maker));
    maker.map_or(name, |_| name.trim_start_matches(|letter: char| letter.is_ascii_alphabetic()))
}

/// What lies between the separators. A small `x` is KiCad's mark for "any character" and stays small.
fn segments(name: &str) -> Vec<Vec<u8>> {
    let capital = |letter: u8| if letter == b'x' { letter } else { letter.to_ascii_uppercase() };
    let segments = without_maker(name).split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.');
    // The 5 V part is `-5` in one place and `-5.0` in another.
    let plain =
        |segment: &str| segment.replace(".0", "").bytes().filter(|&letter| letter != b'.').map(capital).collect();
    segments.filter(|segment| !segment.is_empty()).map(plain).collect()
}

fn same(own: u8, wanted: u8) -> bool {
    own == wanted || own == b'x'
}

/// LM35 is not the start of LM358.
fn splits_number(name: &[u8], at: usize) -> bool {
    name[at - 1].is_ascii_digit() && name[at].is_ascii_digit()
}

fn starts_segment(segments: &[Vec<u8>], at: usize) -> bool {
    (1..segments.len()).any(|count| segments[..count].iter().map(Vec::len).sum::<usize>() == at)
}

/// Whether `code` is the segments in order, with only packing or grade letters between them and a suffix after.
fn spells(segments: &[Vec<u8>], code: &[u8]) -> bool {
    let Some((first, later)) = segments.split_first() else { return is_order_suffix(code) };
    // An `x` may also stand for nothing, but only at a segment's end.
    let shortest = first.len() - usize::from(first.ends_with(b"x"));
    (shortest..=first.len()).any(|length| {
        let Some((head, rest)) = code.split_at_checked(length) else { return false };
        // Letters straight after the part's own number make another part (328P, 328PB), unless they mean tape and reel.
        let own_number = first.len() > 3;
        let gap = |letters: &[u8]| match own_number {
            true => matches!(letters, [] | [b'T' | b'X' | b'R']),
            false => letters.iter().all(u8::is_ascii_alphabetic),
        };
        let longest_gap = if later.is_empty() { 0 } else { rest.len().min(3) };
        first.iter().zip(head).all(|(own, wanted)| same(*own, *wanted))
            && (0..=longest_gap).any(|skip| gap(&rest[..skip]) && spells(later, &rest[skip..]))
    })
}

/// Package and grade letters, then a maker's code for the reel, the plating or a module's memory.
fn is_order_suffix(rest: &[u8]) -> bool {
    static SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[A-Z]{0,7}(G[1-4]|E[34]|[RT][1-7]G?|[NHR][0-9]{1,2}(R[0-9]{1,2})?V?|L7|E3[0-9]{2}T?|(7|13)F?|[12][0-9][258])?$")
            .expect("a valid pattern")
    });
    str::from_utf8(rest).is_ok_and(|rest| SUFFIX.is_match(rest))
}
