//! The findings that a project already had, so that only new ones fail a check.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Anchors;
use crate::circuit::{Finding, Severity};
use crate::{Error, Result, files};

const FORMAT: u32 = 1;
const HEADING: &str = "\
# Findings that `pipeline check` counts but does not fail on. Commit this file.
# `pipeline init --rebaseline` writes it again.
";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    format: u32,
    /// The project that the folder's docs and requirements describe.
    pub project: String,
    /// For each project in the folder, the severity and identity of each finding.
    #[serde(default)]
    findings: BTreeMap<String, Vec<String>>,
    /// And what the parts and nets in them were called.
    #[serde(default)]
    anchors: BTreeMap<String, Anchors>,
}

#[derive(Debug, Clone, Default)]
pub struct Compared {
    pub new: Vec<Finding>,
    pub known: Vec<Finding>,
    /// How many findings of the baseline are gone.
    pub mended: usize,
}

fn entry(finding: &Finding) -> String {
    format!("{} {}", finding.severity, finding.identity())
}

impl Baseline {
    pub const FILE_NAME: &str = "pipeline.baseline.toml";

    pub fn new(project: &str) -> Self {
        Self { format: FORMAT, project: project.into(), findings: BTreeMap::new(), anchors: BTreeMap::new() }
    }

    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(Self::FILE_NAME);
        if !path.exists() {
            return Ok(None);
        }
        let baseline: Self =
            toml::from_str(&files::read_text(&path, 64 << 20)?).map_err(|cause| Error::reading(&path, cause))?;
        if baseline.format != FORMAT {
            return Err(Error::reading(
                &path,
                format!("it has format {}, and this version reads format {FORMAT}", baseline.format),
            ));
        }
        Ok(Some(baseline))
    }

    pub fn to_toml(&self) -> String {
        format!("{HEADING}{}", toml::to_string_pretty(self).expect("TOML holds these types"))
    }

    pub fn covers(&self, project: &str) -> bool {
        self.findings.contains_key(project)
    }

    /// Replaces what is known of `project`, and says how many findings that is.
    pub fn record(&mut self, project: &str, findings: &[Finding], anchors: &Anchors) -> usize {
        let findings = findings.iter().filter(|finding| finding.severity != Severity::Note).collect_vec();
        self.findings.insert(project.into(), findings.iter().copied().map(entry).sorted().collect());
        self.anchors.insert(project.into(), anchors.named_in(&findings));
        findings.len()
    }

    /// An entry accounts for one finding, so a second of the same identity is new. `anchors` are today's.
    pub fn compare(&self, project: &str, findings: Vec<Finding>, anchors: &Anchors) -> Compared {
        let mut left = self.findings.get(project).into_iter().flatten().cloned().counts();
        let mut take = |finding: &Finding| {
            left.get_mut(&entry(finding)).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
        };
        let backdated = anchors.backdating(self.anchors.get(project).unwrap_or(anchors));
        let (mut known, mut new): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|finding| take(&backdated(finding)));
        // A pin that was moved to another net has taken its anchor along, though the net keeps its name.
        known.extend(new.extract_if(.., |finding| take(finding)));
        Compared { new, known, mended: left.values().sum() }
    }
}
