//! A run from end to end: `run`, `build`, `resume` and `replay`, for the terminal, batches and MCP alike.

mod finish;
mod host;
mod inputs;
mod launch;
mod ledger;
mod publish;
mod replay;

use std::path::{Path, PathBuf};

pub use inputs::{MAX_BRIEF_BYTES, project_name, read_brief};
pub use launch::{Launch, Performed};
pub use replay::{ReplayOptions, replay};

use crate::agent::Question;
use crate::assets::GRAPH_FILE;
use crate::model::{Recording, Reply, Spec, parse_answer};
use crate::outcome::Outcome;
use crate::record::{Call, Entry, Record, Reuse, Trace};
use crate::session::{BRIEF_FILE, Services};
use crate::stages::into_ports;
use crate::stages::values::{Brief, Given};
use crate::{Error, Exit, Result};

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// `out/NAME` unless given.
    pub out: Option<PathBuf>,
    pub model: Option<Spec>,
    pub until: Option<String>,
    pub max_cost: Option<f64>,
    pub interactive: bool,
    /// Replace files that are not ours or were edited, keeping a copy of each.
    pub force: bool,
}

/// Takes a brief through the graph.
pub async fn run(services: &Services, brief: &Path, options: &Options) -> Result<Outcome> {
    let text = read_brief(brief)?;
    let project = inputs::project_folder(brief, options)?;
    let given = inputs::for_brief(brief, text, &project, options, &services.progress)?;
    start(services, brief, &project, given, options).await
}

/// Takes a SKiDL script through the graph, with no model.
pub async fn build(services: &Services, script: &Path, options: &Options) -> Result<Outcome> {
    let text = inputs::read_script(script)?;
    let project = inputs::project_folder(script, options)?;
    let given = inputs::for_script(script, text, &project)?;
    start(services, script, &project, given, options).await
}

async fn start(services: &Services, source: &Path, project: &Path, given: Given, options: &Options) -> Result<Outcome> {
    let mut launch = Launch::new(services, services.settings.assets(), GRAPH_FILE, options.until.clone())?;
    if let Some(Brief(text)) = &given.brief {
        launch = launch.with_model(options.model.clone(), options.max_cost)?;
        if launch.is_recorded() {
            Recording::open(source, text)?;
        }
    }
    launch.prepare().await?;
    let record = Record::open(project)?;
    if let Some(Brief(text)) = given.brief.as_ref().filter(|_| launch.is_recorded()) {
        inputs::keep_recording(source, text, &record.path(BRIEF_FILE))?;
    }
    let manifest = launch.manifest(&record, &into_ports(given), record.reuse_for_new_run())?;
    finish::finish(launch.perform(record, manifest, false).await?, options.force).await
}

/// Goes on with the run in `project`. `answer` is for a waiting `handoff` request.
pub async fn resume(services: &Services, project: &Path, answer: Option<String>, options: &Options) -> Result<Outcome> {
    finish::finish(take_up(services, project, answer, options).await?, options.force).await
}

/// Runs the graph of the record in `project` again, whichever graph that is, and publishes nothing.
pub async fn take_up(
    services: &Services,
    project: &Path,
    answer: Option<String>,
    options: &Options,
) -> Result<Performed> {
    Trace::read(project)?;
    let record = Record::open(project)?;
    let trace = record.trace()?;
    if let Some(answer) = answer {
        accept_answer(&record, &trace, answer)?;
    }
    let mut manifest = trace.manifest;
    if manifest.reuse == Reuse::Answers {
        // A replay's folder goes on as an ordinary run.
        manifest.reuse = Reuse::Except { run_again: Vec::new(), ask_again: false };
    }
    manifest.model = options.model.clone().or(manifest.model);
    manifest.max_cost = options.max_cost.or(manifest.max_cost);
    // A run that has reached its `--until` goes on to the end.
    let reached = trace.end.is_some_and(|end| end.exit_code == Exit::Done);
    manifest.until = options.until.clone().or(manifest.until.filter(|_| !reached));
    let assets = services.settings.assets().with_recorded(record.store.get(&manifest.overrides)?, false);
    let mut launch = Launch::new(services, assets, &manifest.graph, manifest.until.clone())?;
    if manifest.uses_model {
        launch = launch.with_model(manifest.model.clone(), manifest.max_cost)?;
    }
    launch.prepare().await?;
    launch.perform(record, manifest, true).await
}

fn accept_answer(record: &Record, trace: &Trace, answer: String) -> Result<()> {
    let pending = trace.end.as_ref().and_then(|end| end.pending.clone());
    let pending =
        pending.ok_or_else(|| Error::Input("this run is not waiting for an answer; resume it without one".into()))?;
    let question: Question = record.store.get(&pending.request)?;
    let reply = Reply::given(answer, Spec::Handoff.to_string());
    parse_answer(&reply, &question.schema).map_err(|complaint| {
        Error::Input(format!(
            "the answer does not fit {}, which is still waiting. {complaint}",
            record.project().join(&pending.file).display()
        ))
    })?;
    let (stage, sequence, agent, request) = (pending.stage, pending.sequence, pending.agent, pending.request);
    record
        .append(Entry::Call(Call { stage, sequence, agent, request, back_end: reply.model.clone(), reply, millis: 0 }))
        .map(drop)
}
