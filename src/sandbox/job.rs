//! What goes into the container and what comes out.

use std::fmt;
use std::time::Duration;

use serde::Deserialize;

use crate::files::Files;

#[derive(Debug, Clone, Default)]
pub struct Job {
    /// The content of the command's working folder.
    pub files: Files,
    /// The program and its arguments; no shell reads them.
    pub command: Vec<String>,
    /// Glob patterns of the files to bring back, such as `out/*` or `**/*.svg`.
    pub collect: Vec<String>,
    /// The settings' `command_seconds` unless given.
    pub timeout: Option<Duration>,
}

impl Job {
    pub fn new(command: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { command: command.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub fn files(mut self, files: Files) -> Self {
        self.files.extend(files);
        self
    }

    pub fn file(mut self, path: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path, content);
        self
    }

    pub fn collect(mut self, pattern: impl Into<String>) -> Self {
        self.collect.push(pattern.into());
        self
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }
}

/// What a job left. All of it is untrusted data.
#[derive(Debug, Clone, Deserialize)]
pub struct Output {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    #[serde(skip)]
    pub files: Files,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    /// How the job ended and its last words, for a message.
    pub fn complaint(&self) -> String {
        let said = if self.stderr.trim().is_empty() { self.stdout.trim() } else { self.stderr.trim() };
        let last = &said[said.ceil_char_boundary(said.len().saturating_sub(600))..];
        if last.is_empty() { format!("it {}", self.ending) } else { format!("it {}: {last}", self.ending) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Exited(i32),
    /// By this signal; 9 usually means that memory ran out.
    Killed(i32),
    TimedOut,
    Flooded,
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(out, "exited with code {code}"),
            Self::Killed(9) => write!(out, "was killed, probably for lack of memory"),
            Self::Killed(signal) => write!(out, "was ended by signal {signal}"),
            Self::TimedOut => write!(out, "ran past its time limit"),
            Self::Flooded => write!(out, "printed more than the limit"),
        }
    }
}
