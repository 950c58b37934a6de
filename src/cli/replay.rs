//! `pipeline replay`.

use std::path::PathBuf;

use clap::ArgGroup;

use super::App;
use super::run::ModelArgs;
use crate::outcome::Outcome;
use crate::run::{ReplayOptions, replay};
use crate::{Error, Result};

#[derive(Debug, clap::Args)]
#[command(group = ArgGroup::new("stage"))]
pub struct Args {
    /// The run's folder, which is left as it is
    dir: PathBuf,
    /// Where the new run goes [default: DIR-replay with --from or --only, else nowhere]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run this stage again, and all that its result changes
    #[arg(long, value_name = "STAGE", group = "stage")]
    from: Option<String>,
    /// Run this stage again, and stop
    #[arg(long, value_name = "STAGE", group = "stage")]
    only: Option<String>,
    /// Take the stage's output from this file, as `show DIR STAGE --output` prints it
    #[arg(long, value_name = "FILE", requires = "stage")]
    edited: Option<PathBuf>,
    /// Wait for Enter after each stage
    #[arg(long)]
    step: bool,
    #[command(flatten)]
    model: ModelArgs,
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    let Args { dir, out, from, only, edited, step, model: ModelArgs { model, max_cost } } = args;
    let options = ReplayOptions { out, only: only.is_some(), from: from.or(only), edited, step, model, max_cost };
    if options.model.is_some() && options.from.is_none() {
        return Err(Error::Input(
            "a plain replay calls no model; with --model, name a stage by --from or --only".into(),
        ));
    }
    replay(&app.services()?, &dir, &options).await
}
