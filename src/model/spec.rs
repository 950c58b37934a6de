//! The value of `--model`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

pub(super) const CHOICES: &str = "  an OpenAI model's name       needs OPENAI_API_KEY
  compat:NAME                  any OpenAI-compatible endpoint, with its base URL in the settings
  claude-code, codex, cursor   that program's saved login
  handoff                      your own coding agent answers each request from a file; no key
  recorded                     the recording beside the brief; no key";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Spec {
    OpenAi(String),
    Compat(String),
    /// With the model to ask the program for, as in `claude-code:opus`.
    Login(Login, Option<String>),
    Handoff,
    Recorded,
}

/// A coding agent's program, used with the login that it has saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Login {
    ClaudeCode,
    Codex,
    Cursor,
}

impl Login {
    pub const ALL: [Self; 3] = [Self::ClaudeCode, Self::Codex, Self::Cursor];

    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
        }
    }
}

impl FromStr for Spec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let wrong = |hint: &str| Error::Input(format!("{text:?} is not a model.{hint} The choices are:\n{CHOICES}"));
        let (kind, name) = text.split_once(':').map_or((text, None), |(kind, name)| (kind, Some(name.trim())));
        if !is_name(kind) || name.is_some_and(|name| !is_name(name)) {
            return Err(wrong(""));
        }
        let kind = kind.to_ascii_lowercase();
        if let Some(login) = Login::ALL.into_iter().find(|login| login.name() == kind) {
            return Ok(Self::Login(login, name.map(str::to_owned)));
        }
        match (kind.as_str(), name, misspelling_of(&kind)) {
            ("compat", Some(name), _) => Ok(Self::Compat(name.to_owned())),
            ("handoff", None, _) => Ok(Self::Handoff),
            ("recorded", None, _) => Ok(Self::Recorded),
            (_, _, Some(meant)) => Err(wrong(&format!(" Did you mean {meant}?"))),
            // The names of OpenAI's fine-tuned models start with `ft:`.
            ("ft", Some(_), None) | (_, None, None) => Ok(Self::OpenAi(text.to_owned())),
            (_, Some(_), None) => Err(wrong(&format!(" Did you mean compat:{text}?"))),
        }
    }
}

/// A name may become a program's argument, so it cannot look like an option.
fn is_name(text: &str) -> bool {
    text.len() <= 200
        && text.starts_with(|first: char| first.is_ascii_alphanumeric() || "@/".contains(first))
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-/:@+".contains(letter))
}

fn misspelling_of(word: &str) -> Option<&'static str> {
    let words = [("claude", "claude-code"), ("compat", "compat:NAME")];
    let keywords = Login::ALL.map(Login::name).into_iter().chain(["handoff", "recorded"]).map(|name| (name, name));
    keywords.chain(words).find(|(near, _)| strsim::damerau_levenshtein(near, word) <= 1).map(|(_, meant)| meant)
}

impl fmt::Display for Spec {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OpenAi(name) => out.write_str(name),
            Self::Compat(name) => write!(out, "compat:{name}"),
            Self::Login(login, None) => out.write_str(login.name()),
            Self::Login(login, Some(name)) => write!(out, "{}:{name}", login.name()),
            Self::Handoff => out.write_str("handoff"),
            Self::Recorded => out.write_str("recorded"),
        }
    }
}

impl From<Spec> for String {
    fn from(spec: Spec) -> Self {
        spec.to_string()
    }
}

impl TryFrom<String> for Spec {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}
