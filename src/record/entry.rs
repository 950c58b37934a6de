//! The lines of the journal. Users keep these, so a change here needs a new [`FORMAT`] and a migration.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::circuit::Finding;
use crate::graph::GateResult;
use crate::model::{Reply, Spec};
use crate::outcome::Outcome;
use crate::{Exit, files};

pub const FORMAT: u32 = 1;

/// The hash under which a value is stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Blob(String);

/// By port.
pub type Blobs = BTreeMap<String, Blob>;

impl Blob {
    pub(super) fn of(content: &[u8]) -> Self {
        Self(files::hash(content))
    }
}

impl TryFrom<String> for Blob {
    type Error = &'static str;

    fn try_from(hash: String) -> Result<Self, Self::Error> {
        if hash.bytes().all(|digit| digit.is_ascii_hexdigit()) { Ok(Self(hash)) } else { Err("not a hash") }
    }
}

impl std::fmt::Display for Blob {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// A process took up the record, for a new run or to go on with the last.
    Start {
        format: u32,
        resumed: bool,
        manifest: Manifest,
    },
    Call(Call),
    Step(Step),
    Gate(GateResult),
    End(End),
}

/// All that it takes to run again.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of `pipeline` that ran.
    pub version: String,
    /// The graph's file.
    pub graph: String,
    /// The ports of `run`.
    pub inputs: Blobs,
    /// The user's graph, agent and prompt files.
    pub overrides: Blob,
    pub uses_model: bool,
    /// `--model`; without it the settings choose.
    pub model: Option<Spec>,
    pub max_cost: Option<f64>,
    pub until: Option<String>,
    pub reuse: Reuse,
    /// Outputs that the user wrote in place of a stage's, by its path.
    pub edited: BTreeMap<String, Blobs>,
}

/// What a run takes from those before it in the same record.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reuse {
    /// Tool results, and answers that the same model gave to the same request.
    Unchanged,
    /// Tool results only: the last run failed, and the user wants another try.
    Tools,
    /// Everything whose inputs are unchanged, but for these stages.
    Except { run_again: Vec<String>, ask_again: bool },
    /// Answers only, even to a request that has changed; no model is called.
    Answers,
}

/// One exchange with a model, or with the user.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    pub stage: String,
    pub sequence: u32,
    pub agent: String,
    /// The instructions, input and schema, whose hash is the call's key.
    pub request: Blob,
    /// The back end, as `--model` spells it.
    pub back_end: String,
    pub reply: Reply,
    pub millis: u64,
}

/// One run of one stage.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    pub stage: String,
    pub attempt: u32,
    /// Hash of the stage, its inputs, the program, its settings and the image. Only a stage that
    /// asks nobody has one; the others run each time and find their answers among the calls.
    pub key: Option<String>,
    pub inputs: Blobs,
    pub outputs: Blobs,
    /// Positions in the journal.
    pub calls: Vec<usize>,
    /// As first measured, with the time of its calls.
    pub millis: u64,
    pub error: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct End {
    pub exit_code: Exit,
    pub message: String,
    pub findings: Vec<Finding>,
    pub pending: Option<Pending>,
}

impl From<End> for Outcome {
    fn from(End { exit_code, message, findings, .. }: End) -> Self {
        Self { exit_code, findings, ..Self::ok(message) }
    }
}

/// A `handoff` request that waits for its answer.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pending {
    pub stage: String,
    pub sequence: u32,
    pub agent: String,
    pub request: Blob,
    /// Relative to the project.
    pub file: String,
}

impl Entry {
    pub(super) fn blobs(&self) -> Vec<&Blob> {
        match self {
            Self::Start { manifest, .. } => {
                let edited = manifest.edited.values().flat_map(Blobs::values);
                manifest.inputs.values().chain(edited).chain([&manifest.overrides]).collect()
            }
            Self::Call(call) => vec![&call.request],
            Self::Step(step) => step.inputs.values().chain(step.outputs.values()).collect(),
            Self::End(end) => end.pending.iter().map(|pending| &pending.request).collect(),
            Self::Gate(_) => Vec::new(),
        }
    }
}
