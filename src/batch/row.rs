//! How one brief stands, as every form of the summary gives it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Effort;
use super::task::Task;
use crate::Exit;
use crate::circuit::Severity;
use crate::outcome::Outcome;
use crate::record::Trace;
use crate::report::{self, Design, Paths};

/// The status of a brief that the batch has not come to, or not seen to its end.
pub(super) const UNFINISHED: &str = "unfinished";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Row {
    /// Of the project's folder, inside the batch's.
    pub name: String,
    /// The brief's path as it was given.
    pub brief: String,
    pub title: String,
    /// `passed`, `failed`, `refused`, `waiting`, `unreadable`, `stopped` or `unfinished`.
    pub status: String,
    pub exit_code: Exit,
    /// Why it did not pass, in a line.
    pub message: String,
    /// An earlier batch finished it, and nothing has changed since.
    pub reused: bool,
    pub recorded: bool,
    /// It met an exhausted quota or the batch's cost cap.
    pub quota: bool,
    pub errors: usize,
    pub warnings: usize,
    pub verified: usize,
    pub requirements: usize,
    pub repairs: usize,
    pub model_calls: usize,
    pub tokens: u64,
    /// `None` when a price is unknown.
    pub dollars: Option<f64>,
    /// Added up over its stages.
    pub seconds: f64,
    /// Its page, relative to the batch's folder.
    pub report: Option<String>,
    /// The `handoff` request that it waits on.
    pub request: Option<PathBuf>,
}

impl Row {
    pub(super) fn new(task: &Task, outcome: &Outcome, trace: Option<&Trace>) -> Self {
        let count = |severity| outcome.findings.iter().filter(|finding| finding.severity == severity).count();
        let request: Option<PathBuf> = outcome.details.get("request").and_then(|path| path.as_str()).map(Into::into);
        let message = match (outcome.exit_code, &request, outcome.cause()) {
            (Exit::Done, ..) => String::new(),
            (_, Some(request), _) => {
                let file = request.strip_prefix(&task.project).unwrap_or(request);
                format!("answer {}", Path::new(&task.name).join(file).display())
            }
            (Exit::Failed, _, Some(cause)) => cause.message.clone(),
            _ => Paths::of(&task.project).hide_all(&outcome.text),
        };
        let has_page = report::has_page(outcome.exit_code) && task.project.join(report::FILE_NAME).exists();
        let row = Self {
            name: task.name.clone(),
            brief: task.source.clone(),
            title: task.name.clone(),
            status: report::status(outcome.exit_code).to_owned(),
            exit_code: outcome.exit_code,
            message: message.lines().next().unwrap_or_default().to_owned(),
            quota: outcome.details.get("quota").is_some_and(|quota| *quota == true),
            errors: count(Severity::Error),
            warnings: count(Severity::Warning),
            dollars: Some(0.0),
            report: has_page.then(|| format!("{}/{}", task.name, report::FILE_NAME)),
            request,
            ..Self::default()
        };
        let Some(trace) = trace else { return row };
        let design = Design::of(trace);
        let (verified, requirements) = design.tally();
        let Effort { repairs, model_calls, tokens, dollars, .. } = Effort::of(trace);
        Self {
            title: design.title().to_owned(),
            recorded: trace.is_recorded(),
            verified,
            requirements,
            repairs,
            model_calls,
            tokens,
            dollars,
            seconds: trace.steps.iter().map(|step| step.millis).sum::<u64>() as f64 / 1000.0,
            ..row
        }
    }

    /// With what its record has cost so far, but none of the results, which may be an older brief's.
    pub(super) fn unfinished(task: &Task, trace: Option<&Trace>) -> Self {
        let row = Self::new(task, &Outcome { exit_code: Exit::Environment, ..Outcome::default() }, trace);
        Self { status: UNFINISHED.to_owned(), verified: 0, requirements: 0, report: None, ..row }
    }

    /// Empty where no tokens were counted, as with a recording.
    pub(super) fn cost(&self) -> String {
        report::cost(self.tokens, self.dollars)
    }
}
