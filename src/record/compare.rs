//! Two runs side by side, stage by stage.

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;
use similar::TextDiff;

use super::{Step, Trace};
use crate::Result;

const MAX_DIFFERENCE_LINES: usize = 60;

#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    pub stage: String,
    pub attempt: u32,
    pub same: bool,
    /// Empty when the same.
    pub difference: String,
}

/// Each step of `after`, and then each that only `before` has.
pub fn compare(before: &Trace, after: &Trace) -> Result<Vec<Comparison>> {
    let ids = after.steps.iter().chain(&before.steps).map(|step| (&step.stage, step.attempt)).unique();
    ids.map(|(stage, attempt)| Comparison::of(before, after, stage, attempt)).collect()
}

impl Comparison {
    pub fn of(before: &Trace, after: &Trace, stage: &str, attempt: u32) -> Result<Self> {
        let is_it = |step: &&Step| step.stage == stage && step.attempt == attempt;
        let difference = match (before.steps.iter().find(is_it), after.steps.iter().find(is_it)) {
            (Some(old), Some(new)) => step_difference((before, old), (after, new))?,
            (Some(_), None) => "did not run this time".to_owned(),
            (None, _) => "did not run before".to_owned(),
        };
        Ok(Self { stage: stage.to_owned(), attempt, same: difference.is_empty(), difference })
    }
}

impl std::fmt::Display for Comparison {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:<9} {} #{}", if self.same { "same" } else { "different" }, self.stage, self.attempt)?;
        self.difference.lines().try_for_each(|line| write!(out, "\n    {line}"))
    }
}

fn step_difference(before: (&Trace, &Step), after: (&Trace, &Step)) -> Result<String> {
    if before.1.error != after.1.error {
        let ending = |step: &Step| step.error.clone().unwrap_or("done".into());
        return Ok(format!("before: {}\nnow: {}", ending(before.1), ending(after.1)));
    }
    let mut differences = Vec::new();
    for port in before.1.outputs.keys().chain(after.1.outputs.keys()).unique() {
        if before.1.outputs.get(port) != after.1.outputs.get(port) {
            let load = |(trace, step): (&Trace, &Step)| {
                step.outputs.get(port).map_or(Ok(Value::Null), |blob| trace.store.get(blob))
            };
            value_differences(port, &load(before)?, &load(after)?, &mut differences);
        }
    }
    Ok(differences.join("\n"))
}

/// Goes down through objects, so that a script or a file is compared as its own lines.
fn value_differences(path: &str, before: &Value, after: &Value, out: &mut Vec<String>) {
    match (before, after) {
        _ if before == after => {}
        (Value::Object(old), Value::Object(new)) if !new.contains_key("base64") => {
            for key in old.keys().chain(new.keys()).unique() {
                value_differences(&format!("{path}: {key}"), &before[key], &after[key], out);
            }
        }
        (Value::Object(_), Value::Object(_)) => out.push(format!("{path}: the bytes differ")),
        _ => {
            let text = |value: &Value| value.as_str().map_or_else(|| format!("{value:#}\n"), str::to_owned);
            let changes = difference(&text(before), &text(after));
            let more = changes.lines().count().saturating_sub(MAX_DIFFERENCE_LINES);
            let cut = (more > 0).then(|| format!("... and {more} more lines"));
            out.push(
                [path].into_iter().chain(changes.lines().take(MAX_DIFFERENCE_LINES)).chain(cut.as_deref()).join("\n"),
            );
        }
    }
}

/// A unified diff without its header.
pub fn difference(before: &str, after: &str) -> String {
    let diff = TextDiff::from_lines(before, after);
    diff.unified_diff().context_radius(2).missing_newline_hint(false).to_string()
}
