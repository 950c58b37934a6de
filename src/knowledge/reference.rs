//! The known-good circuits of `data/reference/`, and which of them a design can learn from.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::ranking::terms;
use super::{Passage, Topic};
use crate::Result;
use crate::assets::Assets;
use crate::catalog::words;

const FOLDER: &str = "data/reference";
/// What follows this line only puts the subcircuit on a board of its own.
const DEMO: &str = "\nif __name__ ==";
const KEYWORDS: &str = "Keywords:";
/// Symbols of these libraries are in every kind of circuit.
const COMMONPLACE: [&str; 4] = ["Device", "Diode", "Switch", "Connector_Generic"];

#[derive(Debug, Clone, PartialEq)]
pub struct Reference {
    /// The file's name without `.py`.
    pub name: String,
    /// The whole file, which builds as a demonstration board.
    pub script: String,
    /// Patterns for the ids of the symbols that it is built round.
    symbols: Vec<String>,
}

impl Reference {
    /// Ours and the user's, by name.
    pub fn all(assets: &Assets) -> Result<Vec<Self>> {
        let read = |path: &String| {
            let name = path.strip_suffix(".py")?.rsplit('/').next()?.to_owned();
            Some(assets.text(path).map(|script| Self::new(name, script)))
        };
        assets.list(FOLDER).iter().filter_map(read).collect()
    }

    fn new(name: String, script: String) -> Self {
        static PART: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"Part\(\s*["']([^"']+)["'],\s*f?["']([^"'{]+)(\{?)"#).expect("a valid pattern")
        });
        let mut reference = Self { name, script, symbols: Vec::new() };
        let parts = PART.captures_iter(reference.subcircuit()).map(|found| found.extract::<3>().1);
        let telling = parts.filter(|[library, ..]| !COMMONPLACE.contains(library));
        let symbols = telling.map(|[library, name, open]| format!("{library}:{name}{}", open.replace('{', "*")));
        reference.symbols = symbols.unique().collect();
        reference
    }

    /// The docstring's first line.
    pub fn title(&self) -> &str {
        self.script.trim_start_matches(['"', '\n']).lines().next().unwrap_or_default().trim_end_matches('"')
    }

    /// What a model is shown: the facts and the subcircuit, without the demonstration board.
    pub fn subcircuit(&self) -> &str {
        self.script.split(DEMO).next().unwrap_or_default().trim_end()
    }

    pub fn passage(&self) -> Passage {
        let title = format!("{}: {}", self.name, self.title());
        Passage { topic: Topic::Reference, title, text: format!("```python\n{}\n```", self.subcircuit()) }
    }

    /// The phrases that ask for this circuit: its name and those of the docstring's `Keywords:` line.
    fn phrases(&self) -> impl Iterator<Item = &str> {
        let line = self.script.lines().find_map(|line| line.strip_prefix(KEYWORDS));
        line.into_iter().flat_map(|line| line.split(',')).chain([self.name.as_str()])
    }
}

/// The references that use a symbol, each with whether it is the only one.
pub fn built_round<'a>(references: &'a [Reference], symbol: &str) -> Vec<(&'a Reference, bool)> {
    let uses = |reference: &&Reference| reference.symbols.iter().any(|pattern| words::fits(pattern, symbol));
    let users = references.iter().filter(uses).collect_vec();
    users.iter().map(|user| (*user, users.len() == 1)).collect()
}

/// The reference whose phrases a block's description says most of, if it says any in full.
pub fn described<'a>(references: &'a [Reference], description: &str) -> Option<&'a Reference> {
    let said = terms(description);
    // "STM32F401" says "stm32".
    let says = |term: &String| said.contains(term) || term.len() > 4 && said.iter().any(|word| word.starts_with(term));
    let score = |reference: &Reference| {
        let phrases = reference.phrases().map(terms).filter(|phrase| phrase.iter().all(says));
        phrases.flatten().unique().count()
    };
    let scored = references.iter().map(|reference| (score(reference), reference)).filter(|(score, _)| *score > 0);
    scored.min_by_key(|(score, _)| std::cmp::Reverse(*score)).map(|(_, reference)| reference)
}
