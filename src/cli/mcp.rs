//! `pipeline mcp`.

use std::path::PathBuf;

use super::App;
use crate::mcp::Server;
use crate::outcome::Outcome;
use crate::settings::Settings;
use crate::{Error, Result};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The folder to serve; no call reaches outside it
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub async fn run(args: Args, _app: &App) -> Result<Outcome> {
    // A host starts us anywhere, and the settings and the paths in them are the served folder's.
    std::env::set_current_dir(&args.dir).map_err(|cause| Error::reading(&args.dir, cause))?;
    Server::new(Settings::load(".".as_ref())?)?.serve_stdio().await?;
    Ok(Outcome::default())
}
