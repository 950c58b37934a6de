//! Each tool, as a call of the function behind the command of that name.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Server;
use super::tools::{Answer, Call, Change, Check, Doctor, Init, Run, SearchParts, SyncDocs};
use crate::catalog::{self, Kind};
use crate::doctor;
use crate::model::handoff;
use crate::outcome::Outcome;
use crate::project::Checker;
use crate::project::commands::{self, InitOptions};
use crate::session::Services;
use crate::{Error, Result, change, files, run};

const MAX_REQUEST_BYTES: u64 = 64 << 20;
const DEFAULT_RESULTS: usize = 10;

impl Server {
    pub(super) async fn carry_out(&self, call: Call) -> Result<Outcome> {
        let Services { settings, progress, .. } = &self.services;
        // It starts only if it is used, and ends when the call is over or dropped.
        let sandbox = settings.sandbox(progress);
        let checker = || Checker::new(settings, &sandbox);
        match call {
            Call::Run(arguments) => self.run(arguments).await,
            Call::Do(Change { request, project, dry_run }) => {
                let (project, folder) = self.folder.project(project)?;
                let options = change::Options { project, model: self.model.clone(), dry_run, ..Default::default() };
                in_folder(&folder, change::run(&self.services, &request, &options).await)
            }
            Call::Answer(Answer { folder, answer }) => {
                let folder = self.folder.workplace(&folder)?;
                let answer = answer.map(|answer| answer.as_str().map_or_else(|| answer.to_string(), str::to_owned));
                in_folder(&folder, change::resume(&self.services, &folder, answer, &self.options(None)).await)
            }
            Call::Check(Check { project, all }) => {
                Ok(commands::check(&checker()?, &self.folder.project(project)?.0).await?.outcome(all))
            }
            Call::Init(Init { project }) => {
                commands::init(&checker()?, &self.folder.project(project)?.0, InitOptions::default()).await
            }
            Call::Sync(SyncDocs { project, dry_run }) => {
                commands::sync(&checker()?, &self.folder.project(project)?.0, dry_run).await
            }
            Call::Doctor(Doctor { build }) => Ok(doctor::examine(settings, progress, build).await),
            Call::SearchParts(SearchParts { query, footprints, limit }) => {
                let kind = if footprints { Kind::Footprint } else { Kind::Symbol };
                let limit = limit.map_or(DEFAULT_RESULTS, |limit| limit.get().into());
                catalog::commands::search(settings, &sandbox, progress, kind, &query, limit).await
            }
        }
    }

    fn options(&self, out: Option<PathBuf>) -> run::Options {
        run::Options { out, model: self.model.clone(), ..Default::default() }
    }

    async fn run(&self, arguments: Run) -> Result<Outcome> {
        let scratch;
        let (brief, out) = match arguments {
            Run { brief: None, brief_path: Some(path), out } => {
                let brief = self.folder.resolve(&path)?;
                self.folder.workplace(brief.parent().unwrap_or(&brief))?;
                let out = out.unwrap_or_else(|| Path::new("out").join(run::project_name(&brief)));
                (brief, self.folder.workplace(&out)?)
            }
            Run { brief: Some(text), brief_path: None, out: Some(out) } => {
                let out = self.folder.workplace(&out)?;
                // The record keeps the text. The project is named after the folder of a `brief.md`.
                scratch = tempfile::tempdir().map_err(|cause| Error::writing(&std::env::temp_dir(), cause))?;
                let brief = scratch.path().join(out.file_name().unwrap_or_default()).join("brief.md");
                files::write_atomic(&brief, text.as_bytes())?;
                (brief, out)
            }
            _ => return Err(Error::Input("give either `brief_path`, or `brief` and `out`".into())),
        };
        in_folder(&out, run::run(&self.services, &brief, &self.options(Some(out.clone()))).await)
    }
}

/// Names the folder in which the work goes on, and puts a waiting request into the result: a host may read no files.
fn in_folder(folder: &Path, result: Result<Outcome>) -> Result<Outcome> {
    let outcome = result.unwrap_or_else(Outcome::from).with("folder", folder.to_string_lossy());
    let request = outcome.details.get("request").and_then(Value::as_str).filter(|_| outcome.status() == "waiting");
    let Some(request) = request else { return Ok(outcome) };
    let request = files::read_text(Path::new(request), MAX_REQUEST_BYTES)?;
    let text = "Do what `request_text` asks, then call `answer` with this `folder` and one object that follows the \
                request's schema. Every property is required; write null only where the schema allows it.";
    Ok(Outcome { text: text.into(), ..outcome }.with("request_text", handoff::without_directions(&request)))
}
