//! `pipeline change`.

use super::App;
use crate::outcome::Outcome;
use crate::{Error, Result};

#[derive(Debug, clap::Args)]
pub struct Args {}

pub async fn run(_args: Args, _app: &App) -> Result<Outcome> {
    Err(Error::Input("`pipeline change` is not built yet".into()))
}
