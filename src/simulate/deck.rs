//! A SPICE deck under construction. Only numbers and names that we make up go into it, never the user's text.

use std::fmt::Write;

use itertools::Itertools;

/// A value with a tolerance.
#[derive(Debug, Clone)]
pub(super) struct Varied {
    /// The part's reference, or empty for a supply.
    pub owner: String,
    pub nominal: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Deck {
    body: String,
    names: usize,
    pub varied: Vec<Varied>,
    /// Each assumption with the parts that it is made about.
    assumed: Vec<(String, Vec<String>)>,
}

impl Deck {
    /// A name for an element, a model or an inner node that starts with `kind`.
    pub fn name(&mut self, kind: char) -> String {
        self.names += 1;
        format!("{kind}_{}", self.names)
    }

    /// Adds an element whose kind is SPICE's letter, and returns its name.
    pub fn add(&mut self, kind: char, rest: impl std::fmt::Display) -> String {
        let name = self.name(kind);
        let _ = writeln!(self.body, "{name} {rest}");
        name
    }

    pub fn model(&mut self, definition: impl std::fmt::Display) -> String {
        let name = self.name('x');
        let _ = writeln!(self.body, ".model {name} {definition}");
        name
    }

    /// The name of a parameter that goes from `low` to `high` at the corners.
    pub fn between(&mut self, owner: &str, nominal: f64, low: f64, high: f64) -> String {
        if low == high {
            return format!("({nominal:e})");
        }
        self.varied.push(Varied { owner: owner.to_owned(), nominal, low, high });
        format!("p{}", self.varied.len() - 1)
    }

    pub fn within(&mut self, owner: &str, nominal: f64, tolerance: f64) -> String {
        self.between(owner, nominal, nominal * (1.0 - tolerance), nominal * (1.0 + tolerance))
    }

    pub fn assume(&mut self, about: &str, assumption: impl Into<String>) {
        let assumption = assumption.into();
        match self.assumed.iter_mut().find(|(known, _)| *known == assumption) {
            Some((_, subjects)) => subjects.push(about.to_owned()),
            None => self.assumed.push((assumption, vec![about.to_owned()])),
        }
    }

    pub fn assumptions(&self) -> Vec<String> {
        self.assumed
            .iter()
            .map(|(assumption, subjects)| format!("{} {assumption}", subjects.iter().unique().join(", ")))
            .collect()
    }

    /// The deck with one value for each of `varied`.
    pub fn text(&self, values: &[f64]) -> String {
        let parameters =
            values.iter().enumerate().map(|(index, value)| format!(".param p{index}={value:e}\n")).join("");
        // The shunts give every node a path to ground, which a floating one needs to be solved at all.
        format!("* test\n.options rshunt=1e13 reltol=1e-5 method=gear\n{parameters}{}.end\n", self.body)
    }
}
