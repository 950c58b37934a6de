//! Changes to existing projects.

use std::path::PathBuf;

use crate::model::Spec;
use crate::outcome::Outcome;
use crate::session::Services;
use crate::{Error, Result};

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The project's folder, or one of its KiCad files.
    pub project: PathBuf,
    pub model: Option<Spec>,
    /// Show the proposal and the difference, and change nothing.
    pub dry_run: bool,
    pub max_cost: Option<f64>,
}

/// Takes a request in plain words through the change graph.
pub async fn run(_services: &Services, _request: &str, _options: &Options) -> Result<Outcome> {
    Err(Error::Input("`pipeline do` is not built yet".into()))
}
