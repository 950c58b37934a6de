//! `pipeline init`.

use std::path::PathBuf;

use super::App;
use super::check::checker;
use crate::Result;
use crate::outcome::Outcome;
use crate::project::commands::{self, InitOptions};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The project's folder, or one of its KiCad files
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Record today's findings in place of the baseline that exists
    #[arg(long)]
    rebaseline: bool,
    /// Install a git pre-commit hook that runs `pipeline check`
    #[arg(long)]
    hook: bool,
}

pub async fn run(Args { dir, rebaseline, hook }: Args, app: &App) -> Result<Outcome> {
    commands::init(&checker(app)?, &dir, InitOptions { rebaseline, hook }).await
}
