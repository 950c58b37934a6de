//! `pipeline batch`.

use std::num::NonZero;
use std::path::PathBuf;

use super::App;
use super::run::ModelArgs;
use crate::Result;
use crate::batch::{self, Options};
use crate::outcome::Outcome;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Briefs, and folders that hold briefs or a NAME/brief.md for each
    #[arg(required = true, value_name = "BRIEF_OR_FOLDER")]
    briefs: Vec<PathBuf>,
    /// Gets a project for each brief, and the summary
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Briefs under way at once [default: 32]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<u16>>,
    #[command(flatten)]
    model: ModelArgs,
    /// Stop each brief after this top-level stage, such as plan, verify, schematic, layout or fab
    #[arg(long, value_name = "STAGE")]
    until: Option<String>,
    /// Give the briefs that failed or were refused another try, though they have not changed
    #[arg(long)]
    retry_failed: bool,
    /// Have the workers of this Temporal server do the work
    #[arg(long, value_name = "ADDRESS")]
    temporal: Option<String>,
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    let Args { briefs, out, jobs, model: ModelArgs { model, max_cost }, until, retry_failed, temporal } = args;
    let options = Options { out, jobs, model, until, max_cost, retry_failed, temporal };
    Ok(batch::run(&app.services()?, &briefs, &options).await?.outcome())
}
