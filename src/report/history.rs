//! How the run went: each stage's attempts with their prompts and answers, and each repair.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::{Paths, design, diagram, wording};
use crate::agent::Question;
use crate::circuit::{Finding, has_errors};
use crate::graph::{FINDINGS, Graph};
use crate::record::{Blobs, Call, Spending, Step, Trace};

/// The output in which a repair says what it did.
pub const CHANGE: &str = "change";

pub fn view(trace: &Trace, graph: &Graph, paths: &Paths) -> Value {
    let summaries = trace.summary();
    let longest = summaries.iter().map(|summary| summary.seconds).fold(0.001, f64::max);
    let (mut stages, mut states) = (Vec::new(), Map::new());
    for node in graph.all_nodes() {
        let Some(summary) = summaries.iter().find(|summary| summary.stage == node.path) else { continue };
        let steps = trace.steps.iter().filter(|step| step.stage == node.path).collect_vec();
        let failed =
            steps.last().is_some_and(|step| step.error.is_some() || has_errors(&findings(trace, &step.outputs)));
        let state = json!({
            "state": if failed { "failed" } else { "passed" },
            "seconds": summary.seconds,
            "attempts": summary.attempts,
            "anchor": format!("stage-{}", stages.len()),
        });
        stages.push(json!({
            "name": node.name,
            "inside": node.name != node.path,
            "state": state,
            "share": (summary.seconds / longest * 100.0).round(),
            "spending": wording::spending(summary.spending),
            "steps": steps.iter().map(|step| attempt(trace, step, paths)).collect_vec(),
        }));
        states.insert(node.path.clone(), state);
    }
    json!({
        "diagrams": diagram::views(graph),
        "states": states,
        "stages": stages,
        "repairs": trace.steps.iter().filter_map(|step| repair(trace, step)).collect_vec(),
    })
}

fn findings(trace: &Trace, ports: &Blobs) -> Vec<Finding> {
    ports.get(FINDINGS).and_then(|blob| trace.store.get(blob).ok()).unwrap_or_default()
}

fn attempt(trace: &Trace, step: &Step, paths: &Paths) -> Value {
    json!({
        "attempt": step.attempt,
        "error": step.error.as_deref().map(|error| paths.hide_all(error)),
        "outputs": step.outputs.keys().collect_vec(),
        "findings": findings(trace, &step.outputs).iter().map(design::finding).collect_vec(),
        "calls": trace.calls_of(step).map(|call| exchange(trace, call)).collect_vec(),
    })
}

fn exchange(trace: &Trace, call: &Call) -> Value {
    let question = trace.store.get::<Question>(&call.request).ok();
    let indented = serde_json::from_str::<Value>(&call.reply.text).map(|answer| format!("{answer:#}"));
    json!({
        "agent": call.agent,
        "model": call.reply.model,
        "seconds": call.millis as f64 / 1000.0,
        "spending": wording::spending(Spending::of([call])),
        "instructions": question.as_ref().map_or("", |question| &question.instructions),
        "input": question.as_ref().map_or("", |question| &question.input),
        "answer": indented.as_ref().unwrap_or(&call.reply.text),
    })
}

fn repair(trace: &Trace, step: &Step) -> Option<Value> {
    let change: String = trace.store.get(step.outputs.get(CHANGE)?).ok()?;
    let (words, difference) = change.split_at(change.find("@@ -").unwrap_or(change.len()));
    let line = |text: &str| {
        let kind = match text.chars().next() {
            Some('+') => "added",
            Some('-') => "removed",
            Some('@') => "hunk",
            _ => "kept",
        };
        json!({"kind": kind, "text": text})
    };
    Some(json!({
        "stage": step.stage,
        "findings": findings(trace, &step.inputs).iter().map(design::finding).collect_vec(),
        "diagnosis": words.trim(),
        "lines": difference.lines().map(line).collect_vec(),
    }))
}
