//! What one check concluded.

use super::limit::Limit;
use super::{Plot, Requirement, Status, Verdict};
use crate::circuit::Finding;

#[derive(Debug, Clone)]
pub(super) struct Judgement {
    pub status: Status,
    pub evidence: String,
    fix: String,
    refs: Vec<String>,
    pub plots: Vec<Plot>,
}

impl Judgement {
    pub fn new(status: Status, evidence: impl Into<String>) -> Self {
        Self { status, evidence: evidence.into(), fix: String::new(), refs: Vec::new(), plots: Vec::new() }
    }

    pub fn verified(evidence: impl Into<String>) -> Self {
        Self::new(Status::Verified, evidence)
    }

    pub fn failed(evidence: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { fix: fix.into(), ..Self::new(Status::Failed, evidence) }
    }

    pub fn of(holds: bool, evidence: impl Into<String>, fix: impl Into<String>) -> Self {
        if holds { Self::verified(evidence) } else { Self::failed(evidence, fix) }
    }

    /// Nothing speaks against it, but a figure or a model is lacking, so the bench must settle it.
    pub fn unknown(why: impl std::fmt::Display) -> Self {
        Self::new(Status::Bench, format!("Not computed: {why}."))
    }

    /// Compares a result and its extremes with the limit. `what` starts the sentence, and `how` is one of its own.
    pub fn spread(what: &str, [nominal, min, max]: [f64; 3], limit: &Limit, how: &str) -> Self {
        let [middle, low, high] = [nominal, min, max].map(|value| limit.unit.show(value));
        let corners = if low == high { String::new() } else { format!(" ({low} to {high} at the tolerance corners)") };
        let fix = if limit.admits(nominal) {
            "Only a corner misses: centre the nominal value, or state tighter tolerances in the values, as in \"10nF 1%\"."
        } else {
            "Change the values or connections that set it."
        };
        let evidence = format!("{what} is {middle}{corners}; it must be {limit}. {how}");
        Self::of(limit.admits(min) && limit.admits(max), evidence.trim_end(), fix)
    }

    pub fn refs(mut self, refs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.refs.extend(refs.into_iter().map(Into::into));
        self
    }

    /// All must hold. The evidence is that of those which decide.
    pub fn all(mut each: Vec<Self>) -> Option<Self> {
        let status =
            [Status::Failed, Status::Bench].into_iter().find(|status| each.iter().any(|one| one.status == *status));
        each.retain(|one| status.is_none_or(|status| one.status == status));
        each.into_iter().reduce(|mut all, one| {
            all.evidence = format!("{} {}", all.evidence, one.evidence);
            all.plots.extend(one.plots);
            all.refs(one.refs)
        })
    }

    pub fn verdict(&self, requirement: &Requirement) -> Verdict {
        Verdict {
            id: requirement.id.clone(),
            text: requirement.text.clone(),
            status: self.status,
            evidence: self.evidence.clone(),
        }
    }

    pub fn finding(&self, Requirement { id, text, check, .. }: &Requirement) -> Option<Finding> {
        let said = |verb: &str| format!("{id} ({}) {verb}. {}", text.trim_end_matches('.'), self.evidence);
        let finding = match self.status {
            Status::Failed => Finding::error("requirement-failed", said("is not met")).refs(&self.refs).fix(&self.fix),
            Status::Bench if !matches!(check, super::Check::Bench { .. }) => {
                Finding::note("requirement-not-computed", said("is left to the bench"))
            }
            Status::Verified | Status::Bench | Status::Pending => return None,
        };
        Some(finding.nets(check.nets()).subject(id))
    }
}
