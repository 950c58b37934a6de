//! The findings that a project already had, so that only new ones fail a check.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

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
        Self { format: FORMAT, project: project.into(), findings: BTreeMap::new() }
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
    pub fn record(&mut self, project: &str, findings: &[Finding]) -> usize {
        let entries: Vec<_> =
            findings.iter().filter(|finding| finding.severity != Severity::Note).map(entry).sorted().collect();
        let count = entries.len();
        self.findings.insert(project.into(), entries);
        count
    }

    /// An entry accounts for one finding, so a second of the same identity is new.
    pub fn compare(&self, project: &str, findings: Vec<Finding>) -> Compared {
        let mut left = self.findings.get(project).into_iter().flatten().cloned().counts();
        let (known, new) = findings.into_iter().partition(|finding| {
            left.get_mut(&entry(finding)).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
        });
        Compared { new, known, mended: left.values().sum() }
    }
}
