mod calculation;
mod file;
mod plan;

use pipeline::requirements::Requirement;
use serde_json::{Value, json};

/// Requirements with the ids Q1, Q2 and so on.
pub fn requiring(checks: impl IntoIterator<Item = Value>) -> Vec<Requirement> {
    let requirement = |(at, check)| json!({"id": format!("Q{}", at + 1), "text": "It works", "check": check});
    checks.into_iter().enumerate().map(|each| serde_json::from_value(requirement(each)).unwrap()).collect()
}
