//! `check`: every project in a folder, held against the baseline.

use std::path::{Path, PathBuf};

use futures::future::try_join_all;
use itertools::Itertools;

use super::counted;
use crate::Result;
use crate::circuit::{Finding, Severity};
use crate::outcome::Outcome;
use crate::project::{Baseline, Checker, Compared, Project, Step};
use crate::requirements::Verdict;

/// A check of every project in a folder, held against the baseline.
#[derive(Debug, Clone, Default)]
pub struct Summary {
    pub folder: PathBuf,
    /// By project and step.
    pub steps: Vec<(String, Step, Compared)>,
    pub verdicts: Vec<Verdict>,
    pub incomplete: bool,
    pub has_baseline: bool,
    pub mended: usize,
}

pub async fn check(checker: &Checker, path: &Path) -> Result<Summary> {
    let projects = Project::load_all(path)?;
    let folder = projects[0].folder.clone();
    let stored = Baseline::read(&folder)?;
    let mut summary = Summary { folder, has_baseline: stored.is_some(), ..Summary::default() };
    let baseline = stored.unwrap_or_else(|| Baseline::new(""));
    for (project, checked) in
        projects.iter().zip(try_join_all(projects.iter().map(|project| checker.check(project))).await?)
    {
        summary.incomplete |= checked.is_incomplete();
        summary.mended +=
            baseline.compare(&project.name, checked.findings().cloned().collect(), &checked.anchors).mended;
        summary.verdicts.extend(checked.verdicts);
        for (step, findings) in checked.steps {
            let compared = match step.can_be_baselined() {
                true => baseline.compare(&project.name, findings, &checked.anchors),
                false => Compared { new: findings, ..Compared::default() },
            };
            summary.steps.push((project.name.clone(), step, compared));
        }
    }
    Ok(summary)
}

impl Summary {
    pub fn new_findings(&self) -> impl Iterator<Item = &Finding> {
        self.steps.iter().flat_map(|(_, _, compared)| &compared.new)
    }

    /// With `all`, the baseline's findings are listed too, as notes.
    pub fn outcome(&self, all: bool) -> Outcome {
        let known: Vec<_> = self.steps.iter().flat_map(|(_, _, compared)| &compared.known).collect();
        let as_note = |finding: &&Finding| {
            let message = format!("{} (baselined {})", finding.message, finding.severity);
            Finding { severity: Severity::Note, message, ..(*finding).clone() }
        };
        let listed = self.new_findings().cloned().chain(known.iter().filter(|_| all).map(as_note));
        let findings: Vec<_> = listed.sorted_by_key(|finding| finding.severity).collect();
        let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
        let (errors, new) = (count(Severity::Error), if self.has_baseline { "new " } else { "" });

        let projects = self.steps.iter().chunk_by(|(project, ..)| project);
        let ran = projects
            .into_iter()
            .map(|(project, steps)| (project, steps.map(|(_, step, _)| *step).collect_vec()))
            .collect_vec();
        let mut lines =
            ran.iter().map(|(project, steps)| format!("Checked {project}: {}.", steps.iter().join(", "))).collect_vec();
        if !self.verdicts.is_empty() {
            let tally = self.verdicts.iter().map(|verdict| verdict.status).sorted().dedup_with_count();
            lines.push(format!(
                "Requirements: {}.",
                tally.map(|(count, status)| format!("{count} {status}")).join(", ")
            ));
        }
        let verdict = if self.incomplete {
            "Failed, and the check is incomplete"
        } else if errors > 0 {
            "Failed"
        } else {
            "Passed"
        };
        let mut last = format!(
            "{verdict}: {}, {}",
            counted(errors, &format!("{new}error")),
            counted(count(Severity::Warning), &format!("{new}warning"))
        );
        if self.has_baseline {
            last += &format!(", {} in the baseline", known.len());
        }
        if self.mended > 0 && !self.incomplete {
            last += &format!(", {} mended since", self.mended);
        }
        lines.push(last + ".");
        if errors > 0 && !self.has_baseline && !self.incomplete {
            lines.push("`pipeline init` records today's findings, after which only new errors fail.".into());
        }
        let checks: serde_json::Map<_, _> =
            ran.iter().map(|(project, steps)| (project.to_string(), serde_json::json!(steps))).collect();
        Outcome::judged(lines.join("\n"), findings)
            .with("checks", checks)
            .with("incomplete", self.incomplete)
            .with("baselined", known.len())
            .with("requirements", &self.verdicts)
    }
}
