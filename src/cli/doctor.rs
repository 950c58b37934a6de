//! `pipeline doctor`.

use super::App;
use crate::outcome::Outcome;
use crate::{Result, doctor};

#[derive(Debug, Default, clap::Args)]
pub struct Args {
    /// Build the image now if it is missing
    #[arg(long)]
    pub build: bool,
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    Ok(doctor::examine(&app.settings, &app.progress, args.build).await)
}
