//! KiCad's symbols and footprints and the user's own, indexed once and searched in place. `docs/parts.md` describes it.

mod cache;
mod check;
pub mod commands;
mod describe;
mod entry;
mod everyday;
mod fit;
mod index;
mod part_number;
mod query;
mod search;
mod shelf;
mod skim;
mod store;
pub(crate) mod words;

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use crate::circuit::Circuit;
use crate::files::Files;
use crate::kicad::library::Library;
use crate::kicad::sexpr;
use crate::kicad::symbol::{self, Symbol};
use crate::progress::Progress;
use crate::sandbox::Sandbox;
use crate::{Error, Result, cpu, settings};
use cache::Cache;
pub use describe::{Candidate, FootprintSheet, Shortlist, SymbolSheet, missing_notice};
pub use entry::Kind;
use index::Index;
pub use part_number::Match;
pub use search::{Hit, Results};
use shelf::Shelf;
use store::Reading;

/// KiCad 10's version of the symbol library format.
const SYMBOL_FORMAT: u32 = 20251024;

/// Cheap to clone. Ids are `Library:Name` throughout.
#[derive(Clone)]
pub struct Catalog {
    /// The image's libraries, then the user's if there are any.
    indexes: Arc<[Index]>,
}

impl Catalog {
    /// Starts the container only if its libraries have not been indexed before.
    pub async fn open(settings: &settings::Settings, sandbox: &Sandbox, progress: &Progress) -> Result<Self> {
        Self::open_for(Reading::Everything, settings, sandbox, progress).await
    }

    /// One search, without the time that checking the libraries' texts takes.
    pub async fn search_once(
        settings: &settings::Settings,
        sandbox: &Sandbox,
        progress: &Progress,
        kind: Kind,
        query: &str,
        limit: usize,
    ) -> Result<Results> {
        Ok(search::search(Self::open_for(Reading::Table, settings, sandbox, progress).await?.shelf(kind), query, limit))
    }

    async fn open_for(
        reading: Reading,
        settings: &settings::Settings,
        sandbox: &Sandbox,
        progress: &Progress,
    ) -> Result<Self> {
        let cache = Cache { folder: settings.cache_folder().join("catalog"), reading, progress: progress.clone() };
        let (libraries, sandbox) = (settings.catalog.libraries.clone(), sandbox.clone());
        let runtime = tokio::runtime::Handle::current();
        let open = move || {
            let stock = cache.of_image(&sandbox, &runtime)?;
            let own = (!libraries.is_empty()).then(|| cache.of_user(&libraries, &stock)).transpose()?;
            Ok(Self { indexes: [stock].into_iter().chain(own).collect() })
        };
        cpu::compute(open).await
    }

    fn shelf(&self, kind: Kind) -> Shelf<'_> {
        Shelf { kind, indexes: &self.indexes }
    }

    pub fn search_symbols(&self, query: &str, limit: usize) -> Results {
        search::search(self.shelf(Kind::Symbol), query, limit)
    }

    pub fn search_footprints(&self, query: &str, limit: usize) -> Results {
        search::search(self.shelf(Kind::Footprint), query, limit)
    }

    pub fn has(&self, kind: Kind, id: &str) -> bool {
        self.shelf(kind).number(id).is_some()
    }

    pub fn ids(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.shelf(kind).ids_from("").map(|(_, id)| id)
    }

    /// Fails with a "did you mean".
    fn number(&self, kind: Kind, id: &str) -> Result<usize> {
        self.shelf(kind).number(id).ok_or_else(|| {
            let finding = self.unknown(kind, id, None);
            Error::Input([finding.message].into_iter().chain(finding.fix).join("; "))
        })
    }

    /// The text `(symbol "Name" ...)`, with `extends` resolved.
    pub fn symbol_text(&self, id: &str) -> Result<String> {
        let (symbols, number) = (self.shelf(Kind::Symbol), self.number(Kind::Symbol, id)?);
        let own = symbols.text(number)?;
        match symbols.entry(number).parent {
            Some(parent) => symbol::flatten(&own, &self.symbol_text(&parent)?),
            None => Ok(sexpr::pretty(&sexpr::parse(&own).map_err(|cause| Error::reading(id.as_ref(), cause))?, 0)),
        }
    }

    pub fn symbol(&self, id: &str) -> Result<Symbol> {
        Symbol::from_text(&self.symbol_text(id)?)
    }

    /// The text of the `.kicad_mod` file.
    pub fn footprint_text(&self, id: &str) -> Result<String> {
        self.shelf(Kind::Footprint).text(self.number(Kind::Footprint, id)?)
    }

    /// The symbols and footprints that a circuit's parts use.
    pub fn library_for(&self, circuit: &Circuit) -> Result<Library> {
        let symbols = circuit.parts.iter().map(|part| part.symbol.as_str());
        self.library(symbols, circuit.parts.iter().map(|part| part.footprint.as_str()).filter(|id| !id.is_empty()))
    }

    /// Any symbols and footprints, such as power ports and mounting holes.
    pub fn library<'a>(
        &self,
        symbols: impl IntoIterator<Item = &'a str>,
        footprints: impl IntoIterator<Item = &'a str>,
    ) -> Result<Library> {
        let texts = |ids: Vec<&str>, text: fn(&Self, &str) -> Result<String>| {
            ids.into_iter().unique().map(|id| Ok((id.to_owned(), text(self, id)?))).collect::<Result<_>>()
        };
        Ok(Library {
            symbols: texts(Vec::from_iter(symbols), Self::symbol_text)?,
            footprints: texts(Vec::from_iter(footprints), Self::footprint_text)?,
        })
    }

    /// The user's symbol libraries as `NAME.kicad_sym`, for SKiDL to find beside a script.
    pub fn user_symbol_files(&self) -> Result<Files> {
        let own = Shelf { kind: Kind::Symbol, indexes: &self.indexes[1..] }.ids_from("").map(|(_, id)| id);
        let mut files = Files::default();
        for (library, ids) in &own.chunk_by(|id| id.split(':').next().unwrap_or_default()) {
            let symbols: Vec<String> = ids.map(|id| self.symbol_text(id)).try_collect()?;
            let body = symbols.iter().flat_map(|symbol| symbol.lines()).join("\n\t");
            let header = format!("(version {SYMBOL_FORMAT})\n\t(generator \"pipeline\")");
            files.insert(format!("{library}.kicad_sym"), format!("(kicad_symbol_lib\n\t{header}\n\t{body}\n)\n"));
        }
        Ok(files)
    }

    /// The sources of the SKiDL that is installed in the image, by path.
    pub fn skidl_sources(&self) -> Result<BTreeMap<String, String>> {
        self.indexes[0].python()
    }
}
