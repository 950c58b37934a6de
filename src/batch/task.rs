//! One brief's turn: whether it is due, and running it. A worker on another machine is sent just this.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Once;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;
use walkdir::WalkDir;

use super::briefs::Brief;
use super::{Options, Row};
use crate::assets::Assets;
use crate::graph::RUN;
use crate::model::{Recording, Spec};
use crate::outcome::Outcome;
use crate::progress::{Event, Progress};
use crate::record::{FOLDER, Trace};
use crate::session::Services;
use crate::settings::Settings;
use crate::{Error, Exit, Result, fab, files, requirements, run};

/// In the record's folder: the fingerprint of the task that started its latest run.
const STAMP: &str = "batch";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    pub name: String,
    /// The brief's path as the user gave it, and in full.
    pub source: String,
    pub brief: PathBuf,
    pub project: PathBuf,
    model: Option<Spec>,
    until: Option<String>,
    retry_failed: bool,
    /// Where no cap can be shared, this run's own.
    max_cost: Option<f64>,
    /// Changes with anything that could change the design.
    pub fingerprint: String,
}

impl Task {
    pub fn for_briefs(
        briefs: Vec<Brief>,
        options: &Options,
        settings: &Settings,
        assets: &Assets,
    ) -> Result<Vec<Self>> {
        let Settings { model, layout, .. } = settings;
        let chosen = options.model.as_ref().or(model.default.as_ref());
        let board = (&layout.fab_profile, layout.seed);
        let common = json!([env!("CARGO_PKG_VERSION"), chosen, model.roles, model.agents, board, assets.overrides()]);
        let absolute = |path: &Path| std::path::absolute(path).map_err(|cause| Error::reading(path, cause));
        let (mut folders, mut tasks) = (HashMap::new(), Vec::new());
        for Brief { path, name } in briefs {
            let brief = absolute(&path)?;
            let beside = folders.entry(brief.parent().map(Path::to_owned)).or_insert_with(|| hash_beside(&brief));
            let text = run::read_brief(&brief).ok();
            tasks.push(Self {
                fingerprint: files::hash(json!([common, options.until, text, beside]).to_string()),
                source: path.display().to_string(),
                project: absolute(&options.out.join(&name))?,
                name,
                brief,
                model: options.model.clone(),
                until: options.until.clone(),
                retry_failed: options.retry_failed,
                max_cost: None,
            });
        }
        Ok(tasks)
    }

    fn stamp(&self) -> PathBuf {
        self.project.join(FOLDER).join(STAMP)
    }

    /// Whether the record's latest run is of this very task, or a `build` with which the user has carried it on.
    fn began(&self, trace: &Trace) -> bool {
        let recorded = trace.output::<String>(RUN, "brief").ok().flatten();
        std::fs::read(self.stamp()).is_ok_and(|stamp| stamp == self.fingerprint.as_bytes())
            && (recorded.is_none() || recorded == run::read_brief(&self.brief).ok())
    }

    fn tries_again(&self, after: Exit) -> bool {
        self.retry_failed && after.gave_up()
    }

    /// How the brief stands before any work: finished, or still to do.
    pub fn survey(&self) -> Row {
        let trace = Trace::read(&self.project).ok();
        let end = trace.as_ref().filter(|trace| self.began(trace)).and_then(|trace| trace.end.clone());
        match end.filter(|end| end.exit_code.is_verdict() && !self.tries_again(end.exit_code)) {
            Some(end) => Row { reused: true, ..Row::new(self, &end.into(), trace.as_ref()) },
            None => Row::unfinished(self, trace.as_ref()),
        }
    }

    /// Runs the brief on a task of its own, so that not even a panic reaches the others.
    pub async fn perform(self, services: &Services, progress: Progress) -> Row {
        let (task, mut services) = (self.clone(), services.clone());
        services.progress = progress;
        let ended = AbortOnDropHandle::new(tokio::spawn(async move { task.advance(services).await })).await;
        let outcome = ended.unwrap_or_else(|cause| Err(Error::Environment(format!("pipeline has a bug: {cause}"))));
        Row::new(&self, &outcome.unwrap_or_else(Outcome::from), Trace::read(&self.project).ok().as_ref())
    }

    async fn advance(&self, mut services: Services) -> Result<Outcome> {
        let options = run::Options {
            out: Some(self.project.clone()),
            model: self.model.clone(),
            until: self.until.clone(),
            max_cost: Some(self.max_cost.unwrap_or(f64::MAX).min(services.settings.model.max_cost)),
            ..run::Options::default()
        };
        let earlier = Trace::read(&self.project).ok().filter(|trace| self.began(trace));
        // Resuming a run that has ended changes nothing and pays for nothing, as when a worker died just before it could say so.
        if earlier.is_some_and(|trace| !trace.exit().is_some_and(|exit| self.tries_again(exit))) {
            return run::resume(&services, &self.project, None, &options).await;
        }
        // The stamp must not precede the run's start in the record, or a crash between them would pass off the old run as this one.
        let (stamp, fingerprint, once, shown) =
            (self.stamp(), self.fingerprint.clone(), Once::new(), services.progress);
        services.progress = Progress::new(move |event| {
            if matches!(event, Event::Started { .. }) {
                // Without a stamp the brief is only run again, and finds its answers in the record.
                once.call_once(|| drop(files::write_atomic(&stamp, fingerprint.as_bytes())));
            }
            shown.send(event);
        });
        run::run(&services, &self.brief, &options).await
    }
}

/// The files beside a brief that a run reads.
fn hash_beside(brief: &Path) -> String {
    let below = [brief.with_file_name("datasheets"), Recording::folder_beside(brief)];
    let below = below.into_iter().flat_map(|folder| WalkDir::new(folder).sort_by_file_name()).flatten();
    let own = WalkDir::new(brief.parent().unwrap_or(brief)).max_depth(1).sort_by_file_name().into_iter().flatten();
    let own = own.filter(|file| {
        [fab::PARTS_LIST, requirements::FILE_NAME].iter().any(|name| file.file_name() == *name)
            || file.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pdf"))
    });
    let hash = |path: &Path| files::read_bytes(path, 256 << 20).map(files::hash).unwrap_or_default();
    files::hash(own.chain(below).map(|file| format!("{} {}", file.file_name().display(), hash(file.path()))).join("\n"))
}

/// Workers on several machines cannot share one account, so each unfinished brief gets an equal part of what is left.
pub fn share_out(max_cost: Option<f64>, tasks: &mut [Task], rows: &[Row]) {
    let Some(max_cost) = max_cost else { return };
    let spent: f64 = rows.iter().filter_map(|row| row.dollars).sum();
    let part = (max_cost - spent).max(0.0) / rows.iter().filter(|row| !row.reused).count().max(1) as f64;
    for task in tasks {
        // A resumed run counts its earlier calls against its cap.
        let resumed = Trace::read(&task.project).ok().filter(|trace| task.began(trace) && !task.retry_failed);
        task.max_cost = Some(part + resumed.and_then(|trace| trace.spending().dollars).unwrap_or_default());
    }
}
