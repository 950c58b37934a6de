//! `init`: docs, requirements and a baseline for a project that has none.

use std::path::Path;

use futures::future::try_join_all;
use itertools::Itertools;

use super::{counted, wrote};
use crate::circuit::{Finding, Severity};
use crate::files::Files;
use crate::outcome::Outcome;
use crate::project::hook::Hook;
use crate::project::{Baseline, Checker, Project, updated_pages};
use crate::requirements::{self, RequirementsFile, Status};
use crate::rules::Analysis;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, Default)]
pub struct InitOptions {
    /// Record today's findings even though there is a baseline.
    pub rebaseline: bool,
    /// Install the pre-commit hook.
    pub hook: bool,
}

/// Writes what is missing and brings the docs up to date. Requirements and a baseline that exist are kept.
pub async fn init(checker: &Checker, path: &Path, options: InitOptions) -> Result<Outcome> {
    let mut projects = Project::load_all(path)?;
    let (folder, name) = (projects[0].folder.clone(), projects[0].name.clone());
    let hook = Hook::of(&folder);
    if options.hook && hook.is_none() {
        return Err(Error::Input(format!("{} is in no git repository, so it can have no hook", folder.display())));
    }
    let mut baseline = Baseline::read(&folder)?.unwrap_or_else(|| Baseline::new(&name));
    if !folder.join(format!("{}.kicad_sch", baseline.project)).exists() {
        baseline.project = name.clone();
    }
    let mut written = Files::default();
    if baseline.project == name {
        if projects[0].files.get(requirements::FILE_NAME).is_none() {
            written.insert(requirements::FILE_NAME, holding_today(checker, &projects[0]).await?.to_toml());
            projects[0].files.extend(written.clone());
        }
        written.extend(updated_pages(checker, &projects[0]).await?.0);
        projects[0].files.extend(written.clone());
    }

    let (mut recorded, mut remarks) = (None, Vec::new());
    for (project, checked) in
        projects.iter().zip(try_join_all(projects.iter().map(|project| checker.check(project))).await?)
    {
        let (lasting, others): (Vec<_>, Vec<_>) =
            checked.steps.into_iter().partition(|(step, _)| step.can_be_baselined());
        if options.rebaseline || !baseline.covers(&project.name) {
            let findings = lasting.into_iter().flat_map(|(_, findings)| findings).collect_vec();
            *recorded.get_or_insert(0) += baseline.record(&project.name, &findings, &checked.anchors);
        }
        let errors = others.into_iter().flat_map(|(_, findings)| findings).filter(Finding::is_error);
        remarks.extend(errors.map(|error| {
            let message = format!("{}; `pipeline check` fails on this, whatever the baseline", error.message);
            Finding { severity: Severity::Warning, message, ..error }
        }));
    }
    if recorded.is_some() {
        written.insert(Baseline::FILE_NAME, baseline.to_toml());
    }
    if let Some(hook) = hook.as_ref().filter(|_| options.hook) {
        hook.install()?;
    }
    written.write_to(&folder)?;

    let mut lines = vec![
        format!("The root sheet is {}.", folder.join(projects[0].schematic()).display()),
        wrote("Wrote", &written),
    ];
    lines.push(match recorded {
        Some(count) => format!("The baseline holds {}.", counted(count, "finding")),
        None => "The baseline is kept; --rebaseline records today's findings.".into(),
    });
    lines.extend(hook.map(|hook| match hook.is_installed() {
        true => format!("{} checks each commit.", hook.path.display()),
        false => "To check before each commit, run `pipeline init --hook`.".into(),
    }));
    let outcome = Outcome::judged(lines.join("\n"), remarks).with("root", projects[0].schematic());
    Ok(outcome.with("written", written.0.keys().collect_vec()).with("baselined", recorded))
}

/// The requirements that follow from the design, and that it meets.
async fn holding_today(checker: &Checker, project: &Project) -> Result<RequirementsFile> {
    let circuit = checker.circuit(project).await?;
    let derived = requirements::derive(&Analysis::new(&circuit, &[], &[]), project.read_board()?.as_ref());
    let file = RequirementsFile { requirements: derived, ..RequirementsFile::default() };
    let verdicts = checker.verify(project, &requirements::analyse(&circuit, &file), &file.requirements).await?.verdicts;
    let holding = file.requirements.into_iter().zip(verdicts).filter(|(_, verdict)| verdict.status != Status::Failed);
    Ok(RequirementsFile { requirements: holding.map(|(requirement, _)| requirement).collect(), ..file })
}
