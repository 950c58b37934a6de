//! `pipeline build`.

use std::path::PathBuf;

use super::App;
use super::run::{ModelArgs, ReachArgs};
use crate::Result;
use crate::outcome::Outcome;
use crate::run::Options;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A SKiDL script
    script: PathBuf,
    /// The project's folder [default: the script's own project, else out/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reach: ReachArgs,
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    let (services, options) = args.reach.with(ModelArgs::default(), app)?;
    crate::run::build(&services, &args.script, &Options { out: args.out, ..options }).await
}
