//! `pipeline show`.

use std::fmt::Write;
use std::path::PathBuf;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::agent::Question;
use crate::outcome::Outcome;
use crate::record::{Spending, Step, Trace};
use crate::stages::into_object;
use crate::{Error, Result};

/// Longer values, such as a board's files, are left to `--json`.
const MAX_LINES: usize = 400;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The run's folder
    dir: PathBuf,
    /// A stage's name; without it, a table of all
    stage: Option<String>,
    /// Only this attempt of a stage in a loop
    #[arg(long, value_name = "N", requires = "stage")]
    attempt: Option<u32>,
    /// Print only the stage's output, as JSON that `replay --edited` takes back
    #[arg(long, requires = "stage")]
    output: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    let trace = Trace::read(&args.dir)?;
    let Some(stage) = &args.stage else { return Ok(overview(&trace)) };
    let inside = trace
        .steps
        .iter()
        .filter(|step| !args.output && step.stage.split_once('/').is_some_and(|(top, _)| top == stage));
    let steps = inside
        .chain(trace.steps_of(stage))
        .filter(|step| args.attempt.is_none_or(|attempt| step.attempt == attempt))
        .collect_vec();
    let Some(last) = steps.last() else {
        let known = trace.steps.iter().map(|step| format!("{} #{}", step.stage, step.attempt)).join(", ");
        return Err(Error::Input(format!("the run has no such step; it has {known}")));
    };
    if args.output {
        let output = into_object(trace.store.get_ports(&last.outputs)?);
        return Ok(Outcome::ok(format!("{output:#}")).with("output", output));
    }
    let steps: Vec<_> = steps.into_iter().map(|step| detail(&trace, step)).try_collect()?;
    Ok(Outcome::ok(steps.iter().map(|(text, _)| text).join("\n"))
        .with("steps", steps.iter().map(|(_, value)| value).collect_vec()))
}

fn overview(trace: &Trace) -> Outcome {
    let mut text = format!("{:<26} {:>8} {:>8}  model\n", "stage", "attempts", "seconds");
    let stages = trace.summary();
    for stage in &stages {
        let spending = if stage.spending.calls > 0 { stage.spending.to_string() } else { String::new() };
        let error = stage
            .error
            .as_ref()
            .map(|error| format!("  ({})", error.lines().next().unwrap_or_default()))
            .unwrap_or_default();
        let _ = writeln!(
            text,
            "{}",
            format!("{:<26} {:>8} {:>8.1}  {spending}{error}", stage.stage, stage.attempts, stage.seconds).trim_end()
        );
    }
    for gate in trace.gates.iter().filter(|gate| !gate.open.is_empty()) {
        let codes = gate.open.iter().map(|finding| &finding.code).unique().join(", ");
        let _ = writeln!(text, "attempt {} failed at {}: {codes}", gate.attempt, gate.stage);
    }
    text += trace.end.as_ref().map_or("The run has not ended.", |end| &end.message);
    let end = trace
        .end
        .as_ref()
        .map(|end| json!({"exit_code": end.exit_code, "message": end.message, "findings": end.findings}));
    Outcome::ok(text).with("stages", stages).with("gates", &trace.gates).with("end", end)
}

fn detail(trace: &Trace, step: &Step) -> Result<(String, Value)> {
    let (seconds, spending) = (step.millis as f64 / 1000.0, Spending::of(trace.calls_of(step)));
    let mut text = format!("==== {} #{}: {seconds:.1} s, {spending}\n", step.stage, step.attempt);
    let mut section = |title: String, value: &Value| {
        let body = value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned);
        let _ = match (body.lines().count(), body.len()) {
            (lines, bytes) if lines > MAX_LINES && !value.is_string() || bytes > 200 * MAX_LINES => {
                writeln!(text, "---- {title}: {bytes} bytes, which --json prints")
            }
            _ => writeln!(text, "---- {title}\n{}", body.trim_end()),
        };
    };
    let (inputs, outputs) = (trace.store.get_ports(&step.inputs)?, trace.store.get_ports(&step.outputs)?);
    inputs.iter().for_each(|(port, value)| section(format!("input {port}"), value));
    let mut calls = Vec::new();
    for call in trace.calls_of(step) {
        let question: Question = trace.store.get(&call.request)?;
        let prompt = format!("{}\n\n{}", question.instructions, question.input);
        section(format!("prompt {} for {}", call.sequence, call.agent), &prompt.into());
        section(format!("answer {} from {}", call.sequence, call.reply.model), &call.reply.text.as_str().into());
        calls.push(json!({"agent": call.agent, "sequence": call.sequence, "request": question, "reply": call.reply}));
    }
    outputs.iter().for_each(|(port, value)| section(format!("output {port}"), value));
    step.error.iter().for_each(|error| section("stopped".into(), &error.as_str().into()));
    let value = json!({
        "stage": step.stage, "attempt": step.attempt, "seconds": seconds, "spending": spending,
        "inputs": inputs, "calls": calls, "outputs": outputs, "error": step.error,
    });
    Ok((text, value))
}
