//! The datasheets that a user puts beside the brief: their pages, the ones worth showing, and whether a quote is real.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ranking::Ranking;
use crate::circuit::Finding;
use crate::circuit::facts::Citation;
use crate::{Error, Result, files};

pub const MAX_BYTES: u64 = 40 << 20;
pub const MAX_PAGES: usize = 2000;
pub const MAX_FILES: usize = 50;
const MAX_TIME: Duration = Duration::from_secs(60);
const SUBFOLDER: &str = "datasheets";
/// Fewer letters than this are on almost any page.
const SHORTEST_QUOTE: usize = 6;
/// A datasheet names its part within this many pages.
const TITLE_PAGES: usize = 2;
/// The headings and words of the pages that hold part facts.
const FACTS: &str = "absolute maximum ratings, recommended operating conditions, electrical characteristics, supply voltage, \
    quiescent current, pin functions, pin description, enable, reference voltage, typical application, capacitor, min typ max";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Datasheet {
    /// The file's name, as citations give it.
    pub file: String,
    pub pages: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Page {
    pub file: String,
    /// Counted from 1.
    pub number: u32,
    pub text: String,
}

/// The PDFs in a brief's folder and in `datasheets/` there. One that cannot be read is a warning.
pub fn read_folder(folder: &Path) -> (Vec<Datasheet>, Vec<Finding>) {
    let folder = if folder == Path::new("") { Path::new(".") } else { folder };
    let is_pdf =
        |path: &PathBuf| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("pdf")) && path.is_file();
    let listed = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|file| file.path()).sorted();
    let paths = [folder.join(SUBFOLDER), folder.to_owned()].into_iter().flat_map(listed).filter(is_pdf);
    paths.enumerate().partition_map(|(count, path)| {
        let too_many = || Err(Error::reading(&path, format!("only {MAX_FILES} datasheets are read")));
        match if count < MAX_FILES { Datasheet::read(&path) } else { too_many() } {
            Ok(datasheet) => itertools::Either::Left(datasheet),
            Err(cause) => {
                let finding = Finding::warning("datasheet-unreadable", cause.to_string());
                itertools::Either::Right(finding.subject(file_name(&path)))
            }
        }
    })
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Datasheet {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = files::read_bytes(path, MAX_BYTES)?;
        // The PDF reader panics on some fonts and is slow on others, so it gets a thread that can be left behind.
        let (sender, answer) = mpsc::channel();
        let reader = std::thread::Builder::new().name("datasheet".into()).stack_size(64 << 20);
        reader.spawn(move || sender.send(pages(&bytes))).map_err(|cause| Error::Environment(cause.to_string()))?;
        let pages = match answer.recv_timeout(MAX_TIME) {
            Ok(pages) => pages,
            Err(mpsc::RecvTimeoutError::Timeout) => Err(format!("it takes more than {} s", MAX_TIME.as_secs())),
            Err(mpsc::RecvTimeoutError::Disconnected) => Err("it is not a PDF that can be read".into()),
        };
        Ok(Self { file: file_name(path), pages: pages.map_err(|cause| Error::reading(path, cause))? })
    }

    /// Whether the file's name or its first pages name a part, given as a symbol's name or an order code.
    pub fn is_about(&self, part: &str) -> bool {
        let name = crate::catalog::words::name_of(part).to_lowercase();
        // The family is the name up to the end of its first long number: AP2112 of AP2112K-3.3.
        let mut end = 0;
        let number = crate::catalog::words::pieces(&name).find(|piece| {
            end += piece.len();
            piece.len() >= 3 && piece.starts_with(|letter: char| letter.is_ascii_digit())
        });
        let family =
            if number.is_some() { &name[..end] } else { name.split(['-', '_', ' ']).next().unwrap_or_default() };
        let names_it = |text: &String| {
            let text = text.to_lowercase();
            let goes_on = |at: usize| text[at + family.len()..].starts_with(|letter: char| letter.is_ascii_digit());
            text.match_indices(family).any(|(at, _)| !goes_on(at))
        };
        let numbered = family.len() >= 4 && family.contains(|letter: char| letter.is_ascii_digit());
        numbered && self.pages.iter().take(TITLE_PAGES).chain([&self.file]).any(names_it)
    }
}

fn pages(bytes: &[u8]) -> Result<Vec<String>, String> {
    let mut document = pdf_extract::Document::load_mem(bytes).map_err(|cause| format!("it is not a PDF: {cause}"))?;
    // Makers lock their datasheets against editing, with an empty password.
    if document.is_encrypted() {
        document.decrypt("").map_err(|_| "it needs a password")?;
    }
    let numbers = document.get_pages().into_keys();
    if numbers.len() > MAX_PAGES {
        return Err(format!("it has more than {MAX_PAGES} pages"));
    }
    // One page that cannot be read stays empty, and costs no other its text or its number.
    let page = |number| {
        let mut text = String::new();
        let read =
            || pdf_extract::output_doc_page(&document, &mut pdf_extract::PlainTextOutput::new(&mut text), number);
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(read));
        text.lines().map(|line| line.split_whitespace().join(" ")).filter(|line| !line.is_empty()).join("\n")
    };
    let pages = numbers.map(page).collect_vec();
    if pages.iter().all(String::is_empty) {
        return Err("it holds no text; is it a scan?".into());
    }
    Ok(pages)
}

/// The whole pages most likely to hold facts about `part`, in the order of the files, within `budget` bytes of text.
pub fn pages_for(datasheets: &[Datasheet], part: &str, budget: usize) -> Vec<Page> {
    let about = datasheets.iter().filter(|datasheet| datasheet.is_about(part));
    let pages =
        about.flat_map(|sheet| (1..).zip(&sheet.pages).map(|(number, text)| (&sheet.file, number, text))).collect_vec();
    let scores = Ranking::new(pages.iter().map(|(.., text)| ("", text.as_str()))).scores(FACTS);
    // The first page sums the part up.
    let worth = |at: usize| if pages[at].1 == 1 { f32::INFINITY } else { scores[at] };
    let best = (0..pages.len()).filter(|&at| worth(at) > 0.0).sorted_by(|&a, &b| worth(b).total_cmp(&worth(a)));
    let mut left = budget;
    let affordable = best.filter(|&at| left.checked_sub(pages[at].2.len()).inspect(|rest| left = *rest).is_some());
    let page = |at: usize| Page { file: pages[at].0.clone(), number: pages[at].1, text: pages[at].2.clone() };
    affordable.sorted().map(page).collect()
}

/// Whether the cited page has the quoted words, whatever the spacing, case, ligatures and kinds of dash.
pub fn quote_is_on_page(datasheets: &[Datasheet], citation: &Citation) -> bool {
    let quote = plain(&citation.quote);
    let cited = datasheets.iter().filter(|datasheet| datasheet.file.eq_ignore_ascii_case(citation.file.trim()));
    let mut pages = cited.filter_map(|datasheet| datasheet.pages.get((citation.page as usize).checked_sub(1)?));
    quote.len() >= SHORTEST_QUOTE && pages.any(|page| holds(&plain(page), &quote))
}

/// A quote that starts or ends inside a number is another number: "5 V" is not on a page that says "5.5 V".
fn holds(page: &str, quote: &str) -> bool {
    let digit = |letter: char| letter.is_ascii_digit();
    page.match_indices(quote).any(|(at, _)| {
        let (before, after) = (&page[..at], &page[at + quote.len()..]);
        let cuts_start = quote.starts_with(digit) && before.strip_suffix('.').unwrap_or(before).ends_with(digit);
        let cuts_end = quote.ends_with(digit) && after.strip_prefix('.').unwrap_or(after).starts_with(digit);
        !cuts_start && !cuts_end
    })
}

/// Text without what a PDF and a person spell differently. A space stays only between two numbers.
fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut spaced = false;
    for letter in text.chars().flat_map(char::to_lowercase) {
        if spaced && letter.is_ascii_digit() && plain.ends_with(|last: char| last.is_ascii_digit()) {
            plain.push(' ');
        }
        spaced = letter.is_whitespace();
        match letter {
            _ if spaced => {}
            // A hyphen after a letter may only break a line; before a number it is a sign or a range.
            _ if letter.is_alphabetic()
                && plain.strip_suffix('-').is_some_and(|word| word.ends_with(char::is_alphabetic)) =>
            {
                plain.pop();
                push_plain(&mut plain, letter);
            }
            _ => push_plain(&mut plain, letter),
        }
    }
    plain
}

fn push_plain(text: &mut String, letter: char) {
    match letter {
        'ﬀ' => text.push_str("ff"),
        'ﬁ' => text.push_str("fi"),
        'ﬂ' => text.push_str("fl"),
        'ﬃ' => text.push_str("ffi"),
        'ﬄ' => text.push_str("ffl"),
        'µ' | 'μ' => text.push('u'),
        'ω' => text.push_str("ohm"),
        '‐'..='―' | '−' | '\u{ad}' => text.push('-'),
        '‘' | '’' => text.push('\''),
        '“' | '”' => text.push('"'),
        _ => text.push(letter),
    }
}

impl fmt::Display for Page {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "### {}, page {}\n{}", self.file, self.number, self.text)
    }
}
