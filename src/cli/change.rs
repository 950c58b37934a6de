//! `pipeline do`.

use std::path::PathBuf;

use super::App;
use super::run::ModelArgs;
use crate::outcome::Outcome;
use crate::{Result, change};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// What is to change, in plain words
    request: String,
    /// The project's folder, or one of its KiCad files
    #[arg(long, value_name = "DIR", default_value = ".")]
    project: PathBuf,
    /// Show the proposal and the difference, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    model: ModelArgs,
}

pub async fn run(Args { request, project, dry_run, model }: Args, app: &App) -> Result<Outcome> {
    let options = change::Options { project, dry_run, model: model.model, max_cost: model.max_cost };
    change::run(&app.services()?, &request, &options).await
}
