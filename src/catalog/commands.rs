//! Searching for parts and showing one, for the command line and for MCP alike.

use itertools::Itertools;

use super::{Catalog, Kind, Match, missing_notice};
use crate::circuit::Finding;
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::sandbox::Sandbox;
use crate::settings::Settings;
use crate::{Error, Result};

const MAX_QUERY_BYTES: usize = 500;

fn checked(query: &str) -> Result<&str> {
    match query.trim() {
        "" => Err(Error::Input("say which part you are looking for".into())),
        long if long.len() > MAX_QUERY_BYTES => {
            Err(Error::Input(format!("a query may have {MAX_QUERY_BYTES} bytes at most")))
        }
        query => Ok(query),
    }
}

pub async fn search(
    settings: &Settings,
    sandbox: &Sandbox,
    progress: &Progress,
    kind: Kind,
    query: &str,
    limit: usize,
) -> Result<Outcome> {
    let results = Catalog::search_once(settings, sandbox, progress, kind, checked(query)?, limit).await?;
    let width = results.hits.iter().map(|hit| hit.id.chars().count()).max().unwrap_or_default();
    let mut lines = results.hits.iter().map(|hit| {
        let other = if hit.matched == Match::Nearest { "(other part) " } else { "" };
        format!("{:width$}  {:>3} {}  {other}{}", hit.id, hit.pins, kind.terminals(), hit.description)
    });
    let text = if results.hits.is_empty() { format!("No {} found.", kind.noun()) } else { lines.join("\n") };
    let advice = "to use that very part, add its library to catalog.libraries in the settings";
    let notice = missing_notice(&results.missing).map(|notice| Finding::warning("part-not-found", notice).fix(advice));
    Ok(Outcome::judged(text, Vec::from_iter(notice)).with("results", results.hits).with("missing", results.missing))
}

pub async fn show(settings: &Settings, sandbox: &Sandbox, progress: &Progress, id: &str) -> Result<Outcome> {
    let id = checked(id)?;
    let catalog = Catalog::open(settings, sandbox, progress).await?;
    // Modules have a symbol and a footprint under one id; the symbol's sheet names the footprint.
    let library = id.split_inclusive(':').next().unwrap_or_default();
    let in_library = |kind| library.ends_with(':') && catalog.ids(kind).any(|known| known.starts_with(library));
    let has_footprint = catalog.has(Kind::Footprint, id) || !in_library(Kind::Symbol) && in_library(Kind::Footprint);
    if has_footprint && !catalog.has(Kind::Symbol, id) {
        let sheet = catalog.footprint_sheet(id)?;
        return Ok(Outcome::ok(sheet.to_string()).with("footprint", sheet));
    }
    let sheet = catalog.symbol_sheet(id)?;
    Ok(Outcome::ok(sheet.to_string()).with("symbol", sheet))
}
