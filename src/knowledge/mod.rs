//! What the agents are told beyond the brief: our SKiDL guide, SKiDL's real interface, reference circuits and datasheets.

mod api;
pub mod datasheet;
mod ranking;
mod reference;

use std::fmt;
use std::sync::OnceLock;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::assets::Assets;
use crate::catalog::{Catalog, Kind, Match};
use ranking::Ranking;
pub use reference::Reference;

const GUIDE: &str = "data/skidl-guide.md";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Guide,
    Api,
    Reference,
    Symbol,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Passage {
    pub topic: Topic,
    pub title: String,
    pub text: String,
}

pub struct Knowledge {
    catalog: Catalog,
    guide: String,
    references: Vec<Reference>,
    /// Made for the first search, since most runs make none.
    searchable: OnceLock<Result<(Vec<Passage>, Ranking)>>,
}

impl Knowledge {
    pub fn new(catalog: &Catalog, assets: &Assets) -> Result<Self> {
        let (guide, references) = (assets.text(GUIDE)?, Reference::all(assets)?);
        Ok(Self { catalog: catalog.clone(), guide, references, searchable: OnceLock::new() })
    }

    /// The whole guide, short enough for every prompt that writes or repairs a script.
    pub fn guide(&self) -> &str {
        &self.guide
    }

    pub fn references(&self) -> &[Reference] {
        &self.references
    }

    /// The reference circuits built round any of `symbols`, then the best one for each block that is described.
    pub fn references_for(
        &self,
        symbols: &[impl AsRef<str>],
        blocks: &[impl AsRef<str>],
        limit: usize,
    ) -> Vec<&Reference> {
        let chosen = symbols.iter().flat_map(|symbol| reference::built_round(&self.references, symbol.as_ref()));
        let described = blocks.iter().filter_map(|block| reference::described(&self.references, block.as_ref()));
        let (described, chosen) = (described.collect_vec(), chosen.collect_vec());
        // A transistor serves in several circuits, and only the block's description tells which is meant.
        let agreed = chosen.iter().filter(|(reference, alone)| *alone || described.contains(reference));
        agreed
            .map(|(reference, _)| *reference)
            .chain(described.iter().copied())
            .unique_by(|found| &found.name)
            .take(limit)
            .collect()
    }

    /// A symbol's description, footprints and pins.
    pub fn symbol(&self, id: &str) -> Result<Passage> {
        let sheet = self.catalog.symbol_sheet(id)?.to_string();
        let text = sheet.split_once('\n').map_or("", |(_, below_id)| below_id).to_owned();
        Ok(Passage { topic: Topic::Symbol, title: id.to_owned(), text })
    }

    /// The symbol that the query names, if it names one, and then the passages that answer it best.
    pub fn search(&self, query: &str, limit: usize) -> Result<Vec<Passage>> {
        let (passages, ranking) = self.searchable.get_or_init(|| self.index()).as_ref().map_err(Clone::clone)?;
        let by_id = query.split_whitespace().filter(|word| self.catalog.has(Kind::Symbol, word)).map(str::to_owned);
        let by_number =
            self.catalog.search_symbols(query, 1).hits.into_iter().filter(|hit| hit.matched > Match::Description);
        let symbols = by_id.chain(by_number.map(|hit| hit.id)).unique().map(|id| self.symbol(&id));
        symbols.chain(ranking.best(query).map(|at| Ok(passages[at].clone()))).take(limit).collect()
    }

    fn index(&self) -> Result<(Vec<Passage>, Ranking)> {
        let sections = self.guide.split("\n## ").skip(1).filter_map(|section| section.split_once('\n'));
        let guide = sections.map(|(title, text)| Passage {
            topic: Topic::Guide,
            title: title.into(),
            text: text.trim().into(),
        });
        let references = self.references.iter().map(Reference::passage);
        let passages = guide.chain(references).chain(api::passages(&self.catalog.skidl_sources()?)).collect_vec();
        let ranking = Ranking::new(passages.iter().map(|passage| (passage.title.as_str(), passage.text.as_str())));
        Ok((passages, ranking))
    }
}

impl fmt::Display for Passage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "### {}\n{}", self.title, self.text)
    }
}
