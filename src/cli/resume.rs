//! `pipeline resume`.

use std::path::PathBuf;

use super::App;
use super::run::{ModelArgs, ReachArgs};
use crate::outcome::Outcome;
use crate::{Result, change, files};

const MAX_ANSWER_BYTES: u64 = 4 << 20;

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
    let answer = args.answer.map(|path| files::read_text(&path, MAX_ANSWER_BYTES)).transpose()?;
    change::resume(&services, &args.dir, answer, &options).await
}
