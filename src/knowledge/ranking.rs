//! BM25 over a few hundred texts, on the catalog's terms.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::catalog::words;

/// BM25's usual constants: how soon repeats stop counting, and how much length does.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;
/// A word of the title counts as this many of the text.
const TITLE_WEIGHT: f32 = 4.0;

pub struct Ranking {
    counts: Vec<BTreeMap<String, f32>>,
    lengths: Vec<f32>,
}

pub fn terms(text: &str) -> BTreeSet<String> {
    let mut terms = BTreeSet::new();
    words::index_terms(text, |term, _| terms.extend([term.to_owned()]));
    terms
}

impl Ranking {
    /// Takes titles with their texts.
    pub fn new<'a>(documents: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let count = |(title, text)| {
            let mut counts = BTreeMap::<String, f32>::new();
            for (part, weight) in [(title, TITLE_WEIGHT), (text, 1.0)] {
                words::index_terms(part, |term, _| *counts.entry(term.to_owned()).or_default() += weight);
            }
            counts
        };
        let counts = documents.map(count).collect_vec();
        Self { lengths: counts.iter().map(|counts| counts.values().sum()).collect(), counts }
    }

    /// One score for each document; 0 if it shares no term with the query.
    pub fn scores(&self, query: &str) -> Vec<f32> {
        let total = self.counts.len() as f32;
        let usual_length = self.lengths.iter().sum::<f32>() / total;
        let mut scores = vec![0.0; self.counts.len()];
        for term in terms(query) {
            let holders =
                self.counts.iter().enumerate().filter_map(|(at, counts)| Some((at, counts.get(&term)?))).collect_vec();
            let rarity = ((total + 1.0) / (holders.len() as f32 + 0.5)).ln();
            for (at, count) in holders {
                let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * self.lengths[at] / usual_length);
                scores[at] += rarity * count / (count + damping);
            }
        }
        scores
    }

    /// The documents that share a term with the query, best first.
    pub fn best(&self, query: &str) -> impl Iterator<Item = usize> + use<> {
        let scored = self.scores(query).into_iter().enumerate().filter(|(_, score)| *score > 0.0);
        scored.sorted_by(|a, b| b.1.total_cmp(&a.1)).map(|(at, _)| at)
    }
}
