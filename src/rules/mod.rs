//! Electrical rules: what is wrong with a circuit that ERC passes. No I/O and no model.

mod analysis;
mod datasheet;
mod electrical;
mod report;
mod waiver;

use std::collections::BTreeSet;

pub use analysis::{Analysis, Basis, Load, RailHint, Regulator, Topology, Voltage};
pub(crate) use analysis::{Branch, Component, Converter, EFFICIENCY, Kind, Lead, NetId};
pub use electrical::RULES;
use itertools::Itertools;
pub use report::Rule;
pub use waiver::{Waiver, waive};

use crate::circuit::facts::{Origin, PartFacts};
use crate::circuit::{Finding, Severity};

/// Runs every rule. Errors come first. One that holds only by a fact that a model recalled is a warning.
pub fn check(analysis: &Analysis) -> Vec<Finding> {
    let mut findings = run(analysis);
    let trusted = analysis.facts.iter().map(without_recollections).collect_vec();
    if trusted != analysis.facts {
        let certain = run(&Analysis::new(analysis.circuit, &trusted, &analysis.hints));
        let errors: BTreeSet<_> = certain.iter().filter(|finding| finding.is_error()).map(Finding::identity).collect();
        for finding in findings.iter_mut().filter(|finding| finding.is_error() && !errors.contains(&finding.identity()))
        {
            finding.severity = Severity::Warning;
            finding.message.push_str(" (this rests on a model's recollection of a datasheet)");
        }
        // Nor can a recollection make an error go away.
        findings.extend(certain.into_iter().filter(Finding::is_error));
    }
    findings.into_iter().sorted_by_key(|finding| finding.severity).unique_by(Finding::identity).collect()
}

fn run(analysis: &Analysis) -> Vec<Finding> {
    RULES.iter().flat_map(|rule| rule.run(analysis)).collect()
}

fn without_recollections(given: &PartFacts) -> PartFacts {
    let mut trusted = given.clone();
    trusted.facts.retain(|fact| fact.source.origin != Origin::Model);
    trusted.needs.retain(|need| need.source.origin != Origin::Model);
    trusted
}
