//! `sync`: the docs, brought in line with the KiCad files.

use std::path::Path;

use itertools::Itertools;

use super::{counted, wrote};
use crate::circuit::Finding;
use crate::outcome::Outcome;
use crate::project::{Baseline, Checker, Project, updated_pages};
use crate::{Error, Result, requirements, rules};

/// Rewrites the generated parts of the docs. A broken requirement stays as it is, and fails the command.
pub async fn sync(checker: &Checker, path: &Path, dry_run: bool) -> Result<Outcome> {
    let project = Project::load(path)?;
    if let Some(baseline) = Baseline::read(&project.folder)?.filter(|baseline| baseline.project != project.name) {
        return Err(Error::Input(format!(
            "the docs in {} describe {}, not {}",
            project.folder.display(),
            baseline.project,
            project.name
        )));
    }
    let (updated, verification) = updated_pages(checker, &project).await?;
    let mut text = if dry_run {
        updated.iter().map(|(path, new)| project.diff(path, new)).join("") + &wrote("Would write", &updated)
    } else {
        updated.write_to(&project.folder)?;
        wrote("Wrote", &updated)
    };
    let broken = rules::waive(verification.findings, &project.requirements()?.waivers)
        .into_iter()
        .filter(Finding::is_error)
        .collect_vec();
    if !broken.is_empty() {
        text += &format!(
            "\n{} broken: change the design or {} yourself.",
            counted(broken.len(), "requirement"),
            requirements::FILE_NAME
        );
    }
    Ok(Outcome::judged(text, broken).with("changed", updated.0.keys().collect_vec()).with("dry_run", dry_run))
}
