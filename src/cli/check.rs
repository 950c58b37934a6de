//! `pipeline check`.

use std::path::PathBuf;

use super::App;
use crate::outcome::Outcome;
use crate::project::{Checker, commands, formats};
use crate::{Result, files};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The project's folder, or one of its KiCad files
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Also list the findings that the baseline holds
    #[arg(long)]
    all: bool,
    /// Check again even if nothing has changed
    #[arg(long)]
    no_cache: bool,
    /// Write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the result as SARIF
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    let checker = checker(app)?;
    let summary = commands::check(&if args.no_cache { checker.without_cache() } else { checker }, &args.dir).await?;
    if let Some(path) = args.junit {
        files::write_atomic(&path, formats::junit(&summary).as_bytes())?;
    }
    if let Some(path) = args.sarif {
        files::write_atomic(&path, format!("{:#}\n", formats::sarif(&summary)).as_bytes())?;
    }
    Ok(summary.outcome(args.all))
}

pub(super) fn checker(app: &App) -> Result<Checker> {
    Checker::new(&app.settings, &app.settings.sandbox(&app.progress))
}
