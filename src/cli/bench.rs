//! `pipeline bench`.

use std::num::NonZero;
use std::path::PathBuf;

use super::App;
use super::run::ModelArgs;
use crate::Result;
use crate::bench::{self, Options};
use crate::outcome::Outcome;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A folder with NAME.md and NAME.toml for each task [default: the built-in suite]
    suite: Option<PathBuf>,
    /// Gets a project for each task, and score.json
    #[arg(long, value_name = "DIR", default_value = "out/bench")]
    out: PathBuf,
    /// Only this task; may be repeated
    #[arg(long = "task", value_name = "NAME")]
    tasks: Vec<String>,
    #[command(flatten)]
    model: ModelArgs,
    /// Briefs under way at once [default: 32]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<u16>>,
    /// Grade the projects that are in the folder, and run nothing
    #[arg(long)]
    grade_only: bool,
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    let Args { suite, out, tasks, model: ModelArgs { model, max_cost }, jobs, grade_only } = args;
    bench::run(&app.services()?, &Options { suite, tasks, out, model, max_cost, jobs, grade_only }).await
}
