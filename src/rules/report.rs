//! A rule, and the findings that it collects.

use super::analysis::{Analysis, Component, Lead, NetId};
use crate::circuit::{Finding, Severity, names};

pub struct Rule {
    /// Stable: waivers and baselines refer to it.
    pub code: &'static str,
    /// Why it matters.
    pub reason: &'static str,
    /// What is tested, with the arithmetic.
    pub test: &'static str,
    pub fix: &'static str,
    pub(super) check: fn(&Analysis, &mut Report),
}

pub(super) struct Report<'s> {
    rule: &'s Rule,
    analysis: &'s Analysis<'s>,
    findings: Vec<Finding>,
}

/// The finding that was just added.
pub(super) struct Added<'s>(&'s mut Finding);

impl Rule {
    pub(super) fn run(&self, analysis: &Analysis) -> Vec<Finding> {
        let mut report = Report { rule: self, analysis, findings: Vec::new() };
        (self.check)(analysis, &mut report);
        report.findings
    }
}

impl Report<'_> {
    /// Made-up net names are left out: they change from run to run, and a finding's identity must not.
    pub fn add<'p>(
        &mut self,
        severity: Severity,
        parts: impl IntoIterator<Item = &'p Component<'p>>,
        nets: impl IntoIterator<Item = NetId>,
        message: String,
    ) -> Added<'_> {
        let mut parts = parts.into_iter().map(|component| component.part).peekable();
        let nets = nets.into_iter().map(|net| self.analysis.nets[net].name);
        let finding = Finding::new(severity, self.rule.code, message)
            .line(parts.peek().and_then(|part| part.line))
            .refs(parts.map(|part| &part.reference))
            .nets(nets.filter(|name| !name.is_empty() && !names::is_anonymous(name)))
            .fix(self.rule.fix);
        Added(self.findings.push_mut(finding))
    }

    pub fn error<'p>(
        &mut self,
        parts: impl IntoIterator<Item = &'p Component<'p>>,
        nets: impl IntoIterator<Item = NetId>,
        message: String,
    ) -> Added<'_> {
        self.add(Severity::Error, parts, nets, message)
    }

    pub fn warning<'p>(
        &mut self,
        parts: impl IntoIterator<Item = &'p Component<'p>>,
        nets: impl IntoIterator<Item = NetId>,
        message: String,
    ) -> Added<'_> {
        self.add(Severity::Warning, parts, nets, message)
    }
}

impl Added<'_> {
    /// Tells it apart from the same finding on another pin.
    pub fn at(self, lead: &Lead) {
        self.0.subject = Some(lead.pin.number.clone());
    }

    pub fn fix(self, fix: &str) {
        self.0.fix = Some(fix.into());
    }
}

impl Severity {
    pub(super) fn error_if(certain: bool) -> Self {
        if certain { Self::Error } else { Self::Warning }
    }
}
