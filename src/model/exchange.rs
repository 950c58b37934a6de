//! What goes to a model and what comes back, whatever the back end.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// No answer comes near this; a provider that sends more is broken.
pub(super) const MAX_REPLY_BYTES: usize = 8 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub agent: String,
    pub role: String,
    /// The node's path, such as `verify/fix_erc`.
    pub stage: String,
    /// Which of the stage's calls in this run, from 1.
    pub sequence: u32,
    /// The same for every call of an agent, so that providers cache it.
    pub instructions: String,
    pub input: String,
    /// A result of [`strict_schema`](super::strict_schema).
    pub schema: Value,
    pub max_output_tokens: u32,
}

impl Request {
    /// For back ends that enforce the schema without showing it to the model, or ignore it.
    pub(super) fn instructions_with_schema(&self) -> String {
        format!(
            "{}\n\nAnswer with one JSON object that follows this JSON Schema, and nothing else.\n{}",
            self.instructions.trim_end(),
            self.schema
        )
    }

    /// The agent's name within the letters and length that providers allow for a schema's.
    pub(super) fn schema_name(&self) -> String {
        let allowed = |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
        self.agent.chars().map(allowed).take(64).collect()
    }

    pub(super) fn prompt_bytes(&self) -> usize {
        self.instructions.len() + self.input.len() + self.schema.to_string().len()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reply {
    pub text: String,
    pub ending: Ending,
    pub usage: Usage,
    /// `None` when the price is unknown.
    pub dollars: Option<f64>,
    /// Who answered.
    pub model: String,
}

impl Reply {
    /// An answer that no call of ours paid for: handed off, or recorded.
    pub fn given(text: impl Into<String>, model: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ending: Ending::Complete,
            usage: Usage::default(),
            dollars: Some(0.0),
            model: model.into(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Complete,
    CutOff,
    Refused,
}

/// Tokens. `input` includes `cached`, and `output` includes reasoning.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    pub input: u64,
    pub cached: u64,
    pub output: u64,
    /// The provider gave no counts, so these come from the length of the text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

impl Usage {
    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output)
    }

    /// Errs high: prose has about four bytes to a token, and code and pin tables about three.
    pub(super) fn estimate(input_bytes: usize, output_bytes: usize) -> Self {
        let tokens = |bytes: usize| bytes.div_ceil(3) as u64;
        Self { input: tokens(input_bytes), cached: 0, output: tokens(output_bytes), estimated: true }
    }

    /// A provider's counts. Some servers fill in zeros when they have none.
    pub(super) fn reported(input: &Value, cached: &Value, output: &Value) -> Option<Self> {
        let input = input.as_u64().filter(|&tokens| tokens > 0)?;
        let cached = cached.as_u64().unwrap_or(0).min(input);
        Some(Self { input, cached, output: output.as_u64()?, estimated: false })
    }
}

/// A back end's answer before it is priced.
pub(super) struct Completion {
    pub text: String,
    pub ending: Ending,
    pub usage: Option<Usage>,
    pub dollars: Option<f64>,
}
