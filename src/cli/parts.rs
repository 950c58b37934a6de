//! `pipeline parts`.

use itertools::Itertools;

use super::App;
use crate::catalog::{Catalog, Kind, Match, missing_notice};
use crate::circuit::Finding;
use crate::outcome::Outcome;
use crate::sandbox::Sandbox;
use crate::{Error, Result};

const MAX_QUERY_BYTES: usize = 500;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Find symbols by description or part number, such as "3.3V LDO SOT-23-5"
    Search {
        #[arg(required = true)]
        query: Vec<String>,
        /// Find footprints instead
        #[arg(long)]
        footprints: bool,
        /// How many results to show
        #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
        limit: u16,
    },
    /// Show a symbol's pins and the footprints that fit it, or a footprint's pads
    Show {
        #[arg(value_name = "LIB:NAME")]
        id: String,
    },
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    let sandbox = Sandbox::new(&app.settings.sandbox, app.settings.assets(), app.progress.clone());
    let outcome = match args.action {
        Action::Search { query, footprints, limit } => {
            let kind = if footprints { Kind::Footprint } else { Kind::Symbol };
            search(app, &sandbox, kind, &query.join(" "), limit.into()).await
        }
        Action::Show { id } => show(app, &sandbox, &id).await,
    };
    sandbox.shutdown().await;
    outcome
}

fn checked(query: &str) -> Result<&str> {
    match query.trim() {
        "" => Err(Error::Input("say which part you are looking for".into())),
        long if long.len() > MAX_QUERY_BYTES => {
            Err(Error::Input(format!("a query may have {MAX_QUERY_BYTES} bytes at most")))
        }
        query => Ok(query),
    }
}

async fn search(app: &App, sandbox: &Sandbox, kind: Kind, query: &str, limit: usize) -> Result<Outcome> {
    let results = Catalog::search_once(&app.settings, sandbox, &app.progress, kind, checked(query)?, limit).await?;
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

async fn show(app: &App, sandbox: &Sandbox, id: &str) -> Result<Outcome> {
    let id = checked(id)?;
    let catalog = Catalog::open(&app.settings, sandbox, &app.progress).await?;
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
