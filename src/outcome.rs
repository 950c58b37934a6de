//! How a command ended, in the one shape that the terminal, `--json` and MCP all report.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::circuit::{Finding, has_errors};
use crate::{Error, Exit};

#[derive(Debug, Clone, Default)]
pub struct Outcome {
    pub exit_code: Exit,
    /// For people; `--json` carries it as `message`.
    pub text: String,
    pub findings: Vec<Finding>,
    /// The command's own keys in `--json`.
    pub details: Map<String, Value>,
}

impl Outcome {
    pub fn ok(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Failed if any finding is an error.
    pub fn judged(text: impl Into<String>, findings: Vec<Finding>) -> Self {
        Self { exit_code: Exit::failed_if(has_errors(&findings)), findings, ..Self::ok(text) }
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.details.insert(key.to_owned(), json!(value));
        self
    }

    pub fn status(&self) -> &'static str {
        self.exit_code.status()
    }

    /// The first error in the design itself. That a loop stalled or ran out only follows from it.
    pub fn cause(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.is_error() && !finding.code.starts_with("loop-"))
    }

    pub fn to_json(&self) -> Value {
        let identified = |finding: &Finding| {
            let mut value = json!(finding);
            value["identity"] = finding.identity().into();
            value
        };
        let findings: Vec<_> = self.findings.iter().map(identified).collect();
        let mut document = json!({"status": self.status(), "message": self.text, "findings": findings});
        self.details.iter().for_each(|(key, value)| document[key] = value.clone());
        document
    }
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        let outcome =
            Self { exit_code: error.exit_code(), findings: error.findings().to_vec(), ..Self::ok(error.to_string()) };
        match error {
            Error::Waiting { request } => outcome.with("request", request),
            _ => outcome,
        }
    }
}
