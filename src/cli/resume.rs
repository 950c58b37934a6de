//! `pipeline resume`.

use std::path::PathBuf;

use super::App;
use super::run::{ModelArgs, ReachArgs};
use crate::Result;
use crate::outcome::Outcome;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The run's folder
    dir: PathBuf,
    /// The JSON that answers the waiting request
    #[arg(long, value_name = "FILE")]
    answer: Option<PathBuf>,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    reach: ReachArgs,
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    let (services, options) = args.reach.with(args.model, app)?;
    crate::run::resume(&services, &args.dir, args.answer.as_deref(), &options).await
}
