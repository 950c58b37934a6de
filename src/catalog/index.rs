//! One set of libraries, indexed: entries by id, and for each term the entries that it finds.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::mpsc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::entry::{self, Draft, Entry, Kind};
use super::store::{self, Blob, Reading, Store, StoreWriter};
use crate::{Error, Result};

/// Part of every index's file name. Raise it when entries, terms or the file's layout change.
pub const FORMAT: u32 = 2;
/// KiCad's own symbols derive three deep at most.
const MAX_DERIVATIONS: usize = 16;
const PYTHON: &str = "p";
/// An entry's number in three bytes, then its weight.
const POSTING_BYTES: usize = 4;

impl Kind {
    fn entry_key(self, id: &str) -> String {
        format!("{}{id}", ["s", "f"][self as usize])
    }

    fn term_key(self, term: &str) -> String {
        format!("{}{term}", ["S", "F"][self as usize])
    }
}

/// Entries of each kind are numbered from 0 in the order of their ids.
pub struct Index {
    store: Store,
    rows: [Range<usize>; 2],
}

impl Index {
    /// `None` if the file is missing or damaged.
    pub fn open(path: &Path, reading: Reading) -> Option<Self> {
        let store = Store::open(path, reading)?;
        Some(Self { rows: [Kind::Symbol, Kind::Footprint].map(|kind| store.rows_from(&kind.entry_key(""))), store })
    }

    pub fn len(&self, kind: Kind) -> usize {
        self.rows[kind as usize].len()
    }

    pub fn id(&self, kind: Kind, number: usize) -> &str {
        &self.store.key(self.rows[kind as usize].start + number)[1..]
    }

    pub fn entry(&self, kind: Kind, number: usize) -> Entry {
        postcard::from_bytes(self.store.value(self.rows[kind as usize].start + number)).expect("checked by its hash")
    }

    pub fn number(&self, kind: Kind, id: &str) -> Option<usize> {
        Some(self.store.row(&kind.entry_key(id))? - self.rows[kind as usize].start)
    }

    /// The entries whose ids start with `prefix`.
    pub fn numbers_from(&self, kind: Kind, prefix: &str) -> Range<usize> {
        let (rows, first) = (self.store.rows_from(&kind.entry_key(prefix)), self.rows[kind as usize].start);
        rows.start - first..rows.end - first
    }

    pub fn terms_from(&self, kind: Kind, prefix: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.store.rows_from(&kind.term_key(prefix)).map(|row| &self.store.key(row)[1..])
    }

    /// The entries that a term finds, each with a weight of at most 1.
    pub fn postings(&self, kind: Kind, term: &str) -> impl Iterator<Item = (usize, f32)> + use<'_> {
        let bytes = self.store.row(&kind.term_key(term)).map_or(&[][..], |row| self.store.value(row));
        let (postings, _) = bytes.as_chunks::<POSTING_BYTES>();
        postings.iter().map(|&[a, b, c, weight]| (u32::from_le_bytes([a, b, c, 0]) as usize, f32::from(weight) / 255.0))
    }

    pub fn text(&self, blob: Blob) -> Result<String> {
        self.store.text(blob).map_err(|cause| Error::Environment(format!("the catalog's index is damaged: {cause}")))
    }

    /// The Python files that came with the libraries, by path.
    pub fn python(&self) -> Result<BTreeMap<String, String>> {
        let file = |row| {
            let blob = postcard::from_bytes(self.store.value(row)).expect("checked by its hash");
            Ok((self.store.key(row)[1..].to_owned(), self.text(blob)?))
        };
        self.store.rows_from(PYTHON).map(file).collect()
    }
}

/// A file to index. Its path, `/`-separated, names its library.
pub struct Source {
    pub path: String,
    pub text: String,
}

/// What a path holds, going by its ending.
pub enum Holds<'a> {
    Symbols { library: &'a str },
    Footprint { library: &'a str, name: &'a str },
    Python,
}

pub fn holds(path: &str) -> Option<Holds<'_>> {
    let mut parts = path.rsplit('/');
    let (file, folder) = (parts.next()?, parts.next().unwrap_or_default());
    match file.rsplit_once('.')? {
        (name, "kicad_sym") => Some(Holds::Symbols { library: folder.strip_suffix(".kicad_symdir").unwrap_or(name) }),
        (name, "kicad_mod") => Some(Holds::Footprint { library: folder.strip_suffix(".pretty")?, name }),
        (_, "py") => Some(Holds::Python),
        _ => None,
    }
}

#[derive(Default)]
struct Parsed {
    symbols: Vec<Draft>,
    footprints: Vec<Draft>,
    python: BTreeMap<String, Vec<u8>>,
}

impl Parsed {
    fn with(mut self, Source { path, text }: Source) -> Result<Self> {
        let fault = |cause| Error::reading(path.as_ref(), cause);
        match holds(&path) {
            Some(Holds::Symbols { library }) => self.symbols.extend(entry::symbols(library, &text).map_err(fault)?),
            Some(Holds::Footprint { library, name }) => {
                self.footprints.push(entry::footprint(format!("{library}:{name}"), &text).map_err(fault)?);
            }
            Some(Holds::Python) => drop(self.python.insert(path, store::compress(&text))),
            None => {}
        }
        Ok(self)
    }

    fn merged(mut self, other: Self) -> Result<Self> {
        self.symbols.extend(other.symbols);
        self.footprints.extend(other.footprints);
        self.python.extend(other.python);
        Ok(self)
    }
}

/// The bytes of an index. `read` hands over files one by one while all cores parse them, so few are in memory at once.
pub fn build(read: impl FnOnce(&dyn Fn(Source)) -> Result<()>) -> Result<Vec<u8>> {
    let (sender, files) = mpsc::sync_channel(8);
    let parsed = std::thread::scope(|scope| {
        let parse = || files.into_iter().par_bridge().try_fold(Parsed::default, Parsed::with);
        let parsing = scope.spawn(|| parse().try_reduce(Parsed::default, Parsed::merged));
        // Sending fails only once parsing has failed, and that error is the one to report.
        let reading = read(&|file| drop(sender.send(file)));
        drop(sender);
        let parsed = parsing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        reading.map(|()| parsed)
    })?;

    let mut writer = StoreWriter::default();
    add(&mut writer, Kind::Symbol, parsed.symbols)?;
    add(&mut writer, Kind::Footprint, parsed.footprints)?;
    for (path, text) in parsed.python {
        let blob = writer.keep(&text);
        writer.insert(format!("{PYTHON}{path}"), encode(&blob));
    }
    Ok(writer.finish())
}

fn add(writer: &mut StoreWriter, kind: Kind, mut drafts: Vec<Draft>) -> Result<()> {
    drafts.par_sort_unstable_by(|a, b| a.entry.id.cmp(&b.entry.id));
    if let Some([twice, _]) = drafts.array_windows().find(|[a, b]| a.entry.id == b.entry.id) {
        return Err(Error::Input(format!("the {} {} is defined twice; rename one", kind.noun(), twice.entry.id)));
    }
    drafts.iter_mut().for_each(|draft| draft.entry.text = writer.keep(&std::mem::take(&mut draft.text)));
    let entries: Vec<Entry> = drafts.par_iter().map(|draft| resolved(&draft.entry, &drafts)).collect::<Result<_>>()?;

    let mut postings = FxHashMap::<String, Vec<u8>>::default();
    let mut numbers = 0u32..;
    for batch in entries.chunks(2048) {
        let terms: Vec<Vec<_>> = batch.par_iter().map(|entry| entry.terms().collect()).collect();
        for (terms, [a, b, c, _]) in terms.into_iter().zip(numbers.by_ref().map(u32::to_le_bytes)) {
            terms.into_iter().for_each(|(term, weight)| postings.entry(term).or_default().extend([a, b, c, weight]));
        }
    }
    entries.iter().for_each(|entry| writer.insert(kind.entry_key(&entry.id), encode(entry)));
    postings.into_iter().for_each(|(term, list)| writer.insert(kind.term_key(&term), list));
    Ok(())
}

/// An entry with all that it inherits.
fn resolved(entry: &Entry, sorted: &[Draft]) -> Result<Entry> {
    let (mut whole, mut parent) = (entry.clone(), &entry.parent);
    for _ in 0..MAX_DERIVATIONS {
        let Some(id) = parent else { return Ok(whole) };
        let at = sorted
            .binary_search_by(|draft| draft.entry.id.cmp(id))
            .map_err(|_| Error::Input(format!("the symbol {} extends {id}, which does not exist", entry.id)))?;
        whole.inherit(&sorted[at].entry);
        parent = &sorted[at].entry.parent;
    }
    Err(Error::Input(format!("the symbol {} extends itself", entry.id)))
}

fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data")
}
