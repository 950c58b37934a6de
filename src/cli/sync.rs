//! `pipeline sync`.

use std::path::PathBuf;

use super::App;
use super::check::checker;
use crate::Result;
use crate::outcome::Outcome;
use crate::project::commands;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The project's folder, or one of its KiCad files
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Show the difference and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    commands::sync(&checker(app)?, &args.dir, args.dry_run).await
}
