//! Environment variables, and keeping the keys among them out of what we store or print.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;

use itertools::Itertools;

pub(super) const OPENAI_KEY: &str = "OPENAI_API_KEY";
pub(super) const OPENAI_KEYS: [&str; 2] = [OPENAI_KEY, "OPENAI_ADMIN_KEY"];

/// Shorter values are placeholders such as `ollama`, and replacing them would spoil answers.
const SHORTEST_KEY: usize = 8;

/// The process's environment by default; collect pairs to supply another.
#[derive(Clone)]
pub struct Variables(BTreeMap<OsString, OsString>);

impl Variables {
    /// An empty variable counts as unset, and the line end of a pasted key is dropped.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        // Windows spells it `Path`.
        let is_wanted = |known: &OsStr| if cfg!(windows) { known.eq_ignore_ascii_case(name) } else { known == name };
        let (_, value) = self.iter().find(|(known, _)| is_wanted(known))?;
        Some(value.to_str()?.trim()).filter(|value| !value.is_empty())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// Separates providers' keys, and the variables in `named`, from the rest.
    pub(super) fn split_keys(&self, named: &[&str]) -> (Keys, Self) {
        let is_key = |name: &str| {
            name.ends_with("_API_KEY")
                || name == "ANTHROPIC_AUTH_TOKEN"
                || OPENAI_KEYS.contains(&name)
                || named.contains(&name)
        };
        let (keys, rest): (Vec<_>, Vec<_>) = self.iter().partition(|(name, _)| name.to_str().is_some_and(is_key));
        let keys = keys.into_iter().filter_map(|(_, value)| value.to_str()).map(|value| value.trim().to_owned());
        // Longest first, since one key may contain another.
        let keys = keys.filter(|key| key.len() >= SHORTEST_KEY).sorted_by_key(String::len).rev();
        (Keys(keys.collect()), rest.into_iter().collect())
    }
}

impl Default for Variables {
    fn default() -> Self {
        std::env::vars_os().collect()
    }
}

impl<Name: Into<OsString>, Value: Into<OsString>> FromIterator<(Name, Value)> for Variables {
    fn from_iter<Pairs: IntoIterator<Item = (Name, Value)>>(pairs: Pairs) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Variables").finish_non_exhaustive()
    }
}

pub(super) struct Keys(Vec<String>);

impl Keys {
    pub fn scrub(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, key| text.replace(key, "[key]"))
    }

    /// A provider's words, fit for one line of a terminal.
    pub fn quote(&self, text: &str) -> String {
        let text = self.scrub(text);
        let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
        shorten(&words.filter(|word| !word.is_empty()).join(" "), 700)
    }
}

pub(super) fn shorten(text: &str, letters: usize) -> String {
    text.char_indices().nth(letters).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
