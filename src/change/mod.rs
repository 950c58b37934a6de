//! `pipeline do`: a request in plain words becomes a verified change to an existing project.

mod exports;
mod finish;

use std::path::{Path, PathBuf};

use crate::assets::CHANGE_FILE;
use crate::model::Spec;
use crate::outcome::Outcome;
use crate::project::Project;
use crate::project::edit::publish::{self, CHANGES};
use crate::record::{Record, Trace};
use crate::run::{self, Launch};
use crate::session::Services;
use crate::stages::change::values::{Given, Snapshot};
use crate::stages::into_ports;
use crate::{Error, Exit, Result};

const MAX_REQUEST_BYTES: usize = 16 << 10;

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
pub async fn run(services: &Services, request: &str, options: &Options) -> Result<Outcome> {
    let request = request.trim().to_owned();
    if request.is_empty() || request.len() > MAX_REQUEST_BYTES {
        return Err(Error::Input(format!("say what is to change, in at most {} KiB", MAX_REQUEST_BYTES / 1024)));
    }
    let project = Project::load(&options.project)?;
    if !options.dry_run {
        publish::ensure_closed(&project)?;
    }
    let launch = Launch::new(services, services.settings.assets(), CHANGE_FILE, None)?;
    let launch = launch.with_model(options.model.clone(), options.max_cost)?;
    if launch.is_recorded() {
        return Err(Error::Input("recordings hold the answers to briefs; a change needs another model".into()));
    }
    launch.prepare().await?;
    let record = Record::open(&project.folder.join(CHANGES))?;
    // The same request on the same files gets the same answers, so a change is the one that its dry run showed.
    let given =
        Given { request, project: Snapshot { name: project.name, files: project.files }, dry_run: options.dry_run };
    let manifest = launch.manifest(&record, &into_ports(given), record.reuse_for_new_run())?;
    finish::finish(launch.perform(record, manifest, false).await?).await
}

/// Goes on with the change or the run that was last at work in `folder`. `answer` is for a waiting `handoff` request.
pub async fn resume(
    services: &Services,
    folder: &Path,
    answer: Option<String>,
    options: &run::Options,
) -> Result<Outcome> {
    let record = folder.join(CHANGES);
    if Record::written(&record) <= Record::written(folder) {
        return run::resume(services, folder, answer, options).await;
    }
    publish::recover(folder)?;
    if Trace::read(&record)?.exit().is_some_and(Exit::is_verdict) {
        return Err(Error::Input(format!(
            "the last change to {} has ended; `pipeline do` starts another",
            folder.display()
        )));
    }
    let options = run::Options { until: None, ..options.clone() };
    finish::finish(run::take_up(services, &record, answer, &options).await?).await
}
