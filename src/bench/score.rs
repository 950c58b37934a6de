//! How each task stands, and the totals.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;

use crate::Exit;
use crate::batch::Effort;
use crate::outcome::Outcome;
use crate::report;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Passed,
    /// The run said that it had failed, or refused what can be built.
    Failed,
    /// The run exited with 0, and is wrong.
    FalseSuccess,
    Waiting,
    Unfinished,
}

#[derive(Debug, Clone, Serialize)]
pub struct Mark {
    pub name: String,
    pub held_out: bool,
    pub status: Standing,
    /// Why it has not passed.
    pub faults: Vec<String>,
    /// The `handoff` request that it waits on.
    pub request: Option<PathBuf>,
    #[serde(flatten)]
    pub effort: Effort,
}

#[derive(Serialize)]
struct Total {
    tasks: usize,
    passed: usize,
    /// Of all the tasks, finished or not; `None` if there are none.
    pass_rate: Option<f64>,
    false_successes: usize,
    #[serde(flatten)]
    effort: Effort,
}

impl Total {
    fn of<'a>(marks: impl Iterator<Item = &'a Mark>) -> Self {
        let marks = marks.collect_vec();
        let count = |status| marks.iter().filter(|mark| mark.status == status).count();
        let (tasks, passed) = (marks.len(), count(Standing::Passed));
        Self {
            tasks,
            passed,
            pass_rate: (tasks > 0).then(|| passed as f64 / tasks as f64),
            false_successes: count(Standing::FalseSuccess),
            effort: marks.iter().map(|mark| mark.effort).sum(),
        }
    }

    fn line(&self, name: &str) -> Option<String> {
        let Self { tasks, passed, false_successes, .. } = self;
        let result = format!("{passed}/{tasks} ({:.0}%), {false_successes} false", self.pass_rate? * 100.0);
        Some(line(name, &result, figures(self.effort)))
    }
}

impl Mark {
    fn line(&self) -> String {
        let status = match self.status {
            Standing::Passed => "passed",
            Standing::Failed => "failed",
            Standing::FalseSuccess => "FALSE SUCCESS",
            Standing::Waiting => "waiting",
            Standing::Unfinished => "unfinished",
        };
        line(&format!("{}{}", self.name, if self.held_out { " *" } else { "" }), status, figures(self.effort))
    }

    fn remarks(&self) -> impl Iterator<Item = String> {
        let request = self.request.iter().map(|request| format!("answer {}", request.display()));
        self.faults.iter().cloned().chain(request).map(|remark| format!("{}: {remark}", self.name))
    }
}

fn figures(Effort { repairs, model_calls, tokens, dollars, tool_seconds }: Effort) -> [String; 5] {
    let (cost, time) = (report::cost(tokens, dollars), report::duration(tool_seconds));
    [repairs.to_string(), model_calls.to_string(), tokens.to_string(), cost, time]
}

fn line(name: &str, result: &str, [repairs, calls, tokens, cost, time]: [String; 5]) -> String {
    format!("{name:28} {result:22} {repairs:>7} {calls:>5} {tokens:>9} {cost:>9} {time:>12}")
}

/// What running again can mend decides the exit code before what it cannot.
pub fn outcome(marks: &[Mark], out: &Path) -> Outcome {
    let any = |status| marks.iter().any(|mark| mark.status == status);
    let (exit_code, advice) = match () {
        () if any(Standing::Unfinished) => {
            (Exit::Environment, "Run `pipeline bench` again to go on with what is unfinished.")
        }
        () if any(Standing::Waiting) => (
            Exit::Waiting,
            "Answer each request with `pipeline resume FOLDER --answer FILE`, then run `pipeline bench` again.",
        ),
        () => (Exit::failed_if(any(Standing::Failed) || any(Standing::FalseSuccess)), ""),
    };
    let [held_out, others] = [true, false].map(|held| Total::of(marks.iter().filter(|mark| mark.held_out == held)));
    let total = Total::of(marks.iter());
    let head = line("task", "result", ["repairs", "calls", "tokens", "cost", "tool time"].map(String::from));
    let paragraphs = [
        [head].into_iter().chain(marks.iter().map(Mark::line)).join("\n"),
        [others.line("not held out"), held_out.line("held out (*)"), total.line("all")].iter().flatten().join("\n"),
        marks.iter().flat_map(Mark::remarks).join("\n"),
        advice.to_owned(),
    ];
    Outcome { exit_code, ..Outcome::ok(paragraphs.iter().filter(|text| !text.is_empty()).join("\n\n")) }
        .with("format", FORMAT)
        .with("out", out)
        .with("total", total)
        .with("held_out", held_out)
        .with("not_held_out", others)
        .with("tasks", marks)
}
