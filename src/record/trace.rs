//! The latest run in a record, for reading. A resumed run goes through all its steps again, so the
//! entries after the last `Start` tell the whole of it.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Call, End, Entry, FOLDER, JOURNAL, Manifest, Record, Step, Store, journal};
use crate::graph::{GateResult, RUN};
use crate::model::{Spec, Usage};
use crate::{Error, Exit, Result};

#[derive(Debug, Clone)]
pub struct Trace {
    pub store: Store,
    pub manifest: Manifest,
    /// In the order in which they finished. A loop's own step follows those inside it.
    pub steps: Vec<Step>,
    pub gates: Vec<GateResult>,
    /// `None` while it runs, and after it was killed.
    pub end: Option<End>,
    /// By position in the journal.
    calls: BTreeMap<usize, Call>,
    start: usize,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Spending {
    pub calls: usize,
    pub usage: Usage,
    /// `None` when a price is unknown.
    pub dollars: Option<f64>,
}

/// A loop's figures include those of the stages inside it.
#[derive(Debug, Clone, Serialize)]
pub struct StageSummary {
    pub stage: String,
    pub attempts: usize,
    pub seconds: f64,
    #[serde(flatten)]
    pub spending: Spending,
    pub error: Option<String>,
}

impl Spending {
    pub fn of<'a>(calls: impl IntoIterator<Item = &'a Call>) -> Self {
        let none = Self { calls: 0, usage: Usage::default(), dollars: Some(0.0) };
        calls.into_iter().fold(none, |sum, Call { reply, .. }| Self {
            calls: sum.calls + 1,
            usage: Usage {
                input: sum.usage.input + reply.usage.input,
                cached: sum.usage.cached + reply.usage.cached,
                output: sum.usage.output + reply.usage.output,
                estimated: sum.usage.estimated || reply.usage.estimated,
            },
            dollars: sum.dollars.zip(reply.dollars).map(|(sum, more)| sum + more),
        })
    }
}

impl std::fmt::Display for Spending {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} model call{}", self.calls, if self.calls == 1 { "" } else { "s" })?;
        match (self.usage.total(), self.dollars) {
            (0, _) => Ok(()),
            (tokens, Some(dollars)) => write!(out, ", {tokens} tokens, ${dollars:.4}"),
            (tokens, None) => write!(out, ", {tokens} tokens, cost unknown"),
        }
    }
}

pub(super) fn start_of_run(entries: &[Entry]) -> usize {
    entries.iter().rposition(|entry| matches!(entry, Entry::Start { resumed: false, .. })).unwrap_or_default()
}

fn no_run(project: &Path) -> Error {
    Error::Input(format!("{} holds no run of pipeline", project.display()))
}

impl Trace {
    /// Takes no lock, so it also shows a run that is under way.
    pub fn read(project: &Path) -> Result<Self> {
        if !Record::exists(project) {
            return Err(no_run(project));
        }
        Self::of(project, &journal::read(&project.join(FOLDER).join(JOURNAL))?)
    }

    pub(super) fn of(project: &Path, entries: &[Entry]) -> Result<Self> {
        let (mut manifest, mut end) = (None, None);
        let (mut steps, mut gates, mut calls) = (Vec::new(), Vec::new(), BTreeMap::new());
        for (position, entry) in entries.iter().enumerate() {
            match entry {
                Entry::Start { manifest: started, .. } => {
                    (manifest, end, steps, gates) = (Some(started), None, Vec::new(), Vec::new())
                }
                Entry::Call(call) => drop(calls.insert(position, call.clone())),
                Entry::Step(step) => steps.push(step.clone()),
                Entry::Gate(gate) => gates.push(gate.clone()),
                Entry::End(ended) => end = Some(ended.clone()),
            }
        }
        let manifest = manifest.ok_or_else(|| no_run(project))?.clone();
        Ok(Self { store: Store::of(project), manifest, steps, gates, end, calls, start: start_of_run(entries) })
    }

    /// `None` while it runs, and after it was killed.
    pub fn exit(&self) -> Option<Exit> {
        self.end.as_ref().map(|end| end.exit_code)
    }

    pub fn calls_of<'a>(&'a self, step: &'a Step) -> impl Iterator<Item = &'a Call> {
        step.calls.iter().filter_map(|position| self.calls.get(position))
    }

    /// The model's answers that the run rests on, wherever they were first paid for.
    pub fn answers(&self) -> impl Iterator<Item = &Call> {
        self.steps.iter().flat_map(|step| self.calls_of(step)).filter(|call| !call.is_from_user())
    }

    /// The calls that this run made, over all its resumes.
    pub fn calls_made(&self) -> impl Iterator<Item = &Call> {
        self.calls.range(self.start..).map(|(_, call)| call).filter(|call| !call.is_from_user())
    }

    pub fn spending(&self) -> Spending {
        Spending::of(self.calls_made())
    }

    /// Whether its answers came from a recording.
    pub fn is_recorded(&self) -> bool {
        self.answers().any(|call| call.back_end == Spec::Recorded.to_string())
    }

    /// Each stage once, with all its attempts added up.
    pub fn summary(&self) -> Vec<StageSummary> {
        let summarise = |stage: &String| {
            let steps = || self.steps.iter().filter(|step| step.stage == *stage);
            let inside =
                self.steps.iter().filter(|step| step.stage == *stage || step.stage.split('/').next() == Some(stage));
            StageSummary {
                stage: stage.clone(),
                attempts: steps().count(),
                seconds: inside.clone().map(|step| step.millis).sum::<u64>() as f64 / 1000.0,
                spending: Spending::of(inside.flat_map(|step| self.calls_of(step)).filter(|call| !call.is_from_user())),
                error: steps().next_back().and_then(|step| step.error.clone()),
            }
        };
        self.steps.iter().map(|step| &step.stage).unique().map(summarise).collect()
    }

    /// The attempts of the stage with this name or path.
    pub fn steps_of<'a>(&'a self, stage: &'a str) -> impl DoubleEndedIterator<Item = &'a Step> {
        self.steps.iter().filter(move |step| step.stage == stage || step.stage.rsplit('/').next() == Some(stage))
    }

    /// An output of a stage's last attempt, or with the stage `run` an input of the command.
    pub fn output<T: DeserializeOwned>(&self, stage: &str, port: &str) -> Result<Option<T>> {
        let blobs = if stage == RUN {
            Some(&self.manifest.inputs)
        } else {
            self.steps_of(stage).next_back().map(|step| &step.outputs)
        };
        Ok(blobs.and_then(|blobs| blobs.get(port)).map(|blob| self.store.get::<Option<T>>(blob)).transpose()?.flatten())
    }
}

impl Call {
    /// The `agent` and `back_end` of what the user typed.
    pub const USER: &str = "user";

    pub fn is_from_user(&self) -> bool {
        self.back_end == Self::USER
    }
}
