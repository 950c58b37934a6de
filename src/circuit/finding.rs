//! What a check found.

use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub severity: Severity,
    /// Stable, in kebab case: `led-reversed`.
    pub code: String,
    /// What is wrong, with the arithmetic.
    pub message: String,
    pub refs: Vec<String>,
    pub nets: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Tells apart findings that share code, parts and nets: a pin number, a requirement's id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
}

impl Finding {
    pub fn new(severity: Severity, code: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            severity,
            code: code.into(),
            message: message.into(),
            refs: Vec::new(),
            nets: Vec::new(),
            fix: None,
            file: None,
            line: None,
            subject: None,
        }
    }

    pub fn error(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub fn warning(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub fn note(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, message)
    }

    pub fn refs(mut self, refs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.refs = self.refs.into_iter().chain(refs.into_iter().map(Into::into)).unique().collect();
        self
    }

    pub fn nets(mut self, nets: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.nets = self.nets.into_iter().chain(nets.into_iter().map(Into::into)).unique().collect();
        self
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub fn file(self, file: impl Into<String>) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    pub fn line(self, line: impl Into<Option<u32>>) -> Self {
        Self { line: line.into(), ..self }
    }

    pub fn subject(self, subject: impl Into<String>) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// What a waiver or a baseline refers to, such as `led-reversed:D1:GND`. It survives rewording.
    pub fn identity(&self) -> String {
        let (refs, nets) = (self.refs.iter().sorted().join(","), self.nets.iter().sorted().join(","));
        let subject = self.subject.as_deref().unwrap_or_default();
        format!("{}:{refs}:{nets}:{subject}", self.code).trim_end_matches(':').to_owned()
    }
}

pub fn has_errors(findings: &[Finding]) -> bool {
    findings.iter().any(Finding::is_error)
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}[{}]", self.severity, self.code)?;
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(out, " {file}:{line}")?,
            (Some(file), None) => write!(out, " {file}")?,
            (None, Some(line)) => write!(out, " line {line}")?,
            (None, None) => {}
        }
        write!(out, ": {}", self.message)?;
        self.fix.iter().try_for_each(|fix| write!(out, "\n  fix: {fix}"))
    }
}
