//! How each requirement stands, and on what evidence.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::circuit::Finding;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Verified,
    /// Broken, or its check could not run.
    Failed,
    /// Left to a bench test.
    Bench,
    /// Waits for the board.
    Pending,
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Verified => "verified",
            Self::Failed => "failed",
            Self::Bench => "bench test",
            Self::Pending => "awaits the board",
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    /// The requirement's id and sentence.
    pub id: String,
    pub text: String,
    pub status: Status,
    /// What was measured against what, and which models stood in for real parts.
    pub evidence: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    /// One for each requirement, in their order.
    pub verdicts: Vec<Verdict>,
    /// An error for each failed requirement, and a note for each that lacked the data.
    pub findings: Vec<Finding>,
    pub plots: Vec<Plot>,
}

/// A simulated curve.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plot {
    /// The id of the requirement that it is evidence for.
    pub requirement: String,
    pub title: String,
    /// With the unit: `Frequency (Hz)`.
    pub x_label: String,
    pub y_label: String,
    pub log_x: bool,
    /// The nominal curve first, then the extreme corners.
    pub series: Vec<Series>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Series {
    pub name: String,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
}
