//! `pipeline worker`.

use std::num::NonZero;
use std::sync::Arc;

use super::App;
use crate::Result;
use crate::batch::temporal;
use crate::outcome::Outcome;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The Temporal server [default: TEMPORAL_ADDRESS, or localhost:7233]
    #[arg(long, value_name = "ADDRESS")]
    temporal: Option<String>,
    /// Designs under way at once on this machine [default: 32]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<u16>>,
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    let mut services = app.services()?;
    if let Some(jobs) = args.jobs {
        Arc::make_mut(&mut services.settings).batch.jobs = jobs;
    }
    temporal::serve(&services, args.temporal.as_deref()).await.map(|()| Outcome::ok("The worker has stopped."))
}
