//! What a check of one project found, by step.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Anchors, drift};
use crate::circuit::Finding;
use crate::kicad::cli::{self, Report};
use crate::requirements::{self, RequirementsFile, Verdict};
use crate::{Error, Result, rules};

/// With one of these switched off, a pass says next to nothing.
const VITAL_TESTS: [&str; 5] =
    ["clearance", "shorting_items", "tracks_crossing", "unconnected_items", "pin_not_connected"];

/// The part of a check that a finding comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Whether KiCad could read and check everything. No baseline or waiver covers its errors.
    Files,
    Erc,
    Drc,
    Rules,
    Requirements,
    Script,
    Docs,
}

impl Step {
    /// A broken requirement and stale docs are to be mended, not lived with.
    pub fn can_be_baselined(self) -> bool {
        matches!(self, Self::Erc | Self::Drc | Self::Rules | Self::Script)
    }
}

impl std::fmt::Display for Step {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Checked {
    /// The findings of each step that ran, with the project's waivers applied and before any baseline.
    pub steps: BTreeMap<Step, Vec<Finding>>,
    pub verdicts: Vec<Verdict>,
    pub anchors: Anchors,
}

impl Checked {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.steps.values().flatten()
    }

    /// Whether a part of the design went unchecked.
    pub fn is_incomplete(&self) -> bool {
        self.steps.get(&Step::Files).is_some_and(|findings| findings.iter().any(Finding::is_error))
    }

    pub(super) fn add(&mut self, step: Step, findings: impl IntoIterator<Item = Finding>) {
        self.steps.entry(step).or_default().extend(findings);
    }

    /// A failed check is a finding, and the other checks go on; a failed machine is an error.
    pub(super) fn accept<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(Error::Failed { findings, .. }) => {
                let told = self.steps.entry(Step::Files).or_default();
                *told = told.drain(..).chain(findings).unique().collect();
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    pub(super) fn add_report(&mut self, step: Step, mut report: Report) {
        let drifted = drift::take_from_parity(&mut report);
        let (cut_short, found): (Vec<_>, Vec<_>) =
            report.findings().into_iter().partition(|finding| finding.code == "check-incomplete");
        let settings = cli::sibling(&report.file, "kicad_pro");
        let switched_off = report.ignored.iter().filter(|test| VITAL_TESTS.contains(&test.as_str())).map(|test| {
            let finding = Finding::error("test-switched-off", format!("{settings} switches KiCad's test {test} off"));
            finding.subject(test).file(&settings).fix("give it a severity in KiCad's Board Setup or Schematic Setup")
        });
        self.add(step, switched_off.chain(drifted).chain(found));
        self.add(Step::Files, cut_short);
    }

    /// A waiver keeps its finding in place and adds remarks on itself at the end.
    pub(super) fn waive(&mut self, file: &RequirementsFile) {
        let steps = || self.steps.iter().filter(|(step, _)| **step != Step::Files);
        let mut waived =
            rules::waive(steps().flat_map(|(_, findings)| findings.clone()).collect(), &file.waivers).into_iter();
        let findings =
            self.steps.iter_mut().filter(|(step, _)| **step != Step::Files).flat_map(|(_, findings)| findings);
        findings.zip(waived.by_ref()).for_each(|(finding, waived)| *finding = waived);
        if waived.len() > 0 {
            self.add(Step::Requirements, waived.map(|remark| remark.file(requirements::FILE_NAME)));
        }
    }
}
