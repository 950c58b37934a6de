//! `check`, `init` and `sync` on a folder, for the command line and for MCP alike.

use std::path::{Path, PathBuf};

use futures::future::try_join_all;
use itertools::Itertools;

use super::hook::Hook;
use super::{Baseline, Checker, Compared, Project, Step, updated_pages};
use crate::circuit::{Finding, Severity};
use crate::files::Files;
use crate::outcome::Outcome;
use crate::requirements::{self, RequirementsFile, Status, Verdict};
use crate::rules::{self, Analysis};
use crate::{Error, Result};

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

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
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
        summary.mended += baseline.compare(&project.name, checked.findings().cloned().collect()).mended;
        summary.verdicts.extend(checked.verdicts);
        for (step, findings) in checked.steps {
            let compared = match step.can_be_baselined() {
                true => baseline.compare(&project.name, findings),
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
        written = describe(checker, &projects[0]).await?;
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
            *recorded.get_or_insert(0) += baseline.record(&project.name, &findings);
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

/// The docs, and if there is no requirements.toml yet, one with what holds for the design today.
async fn describe(checker: &Checker, project: &Project) -> Result<Files> {
    let (circuit, mut file) = (checker.circuit(project).await?, project.requirements()?);
    let mut written = Files::default();
    if project.files.get(requirements::FILE_NAME).is_none() {
        let derived = requirements::derive(&Analysis::new(&circuit, &[], &[]), project.read_board()?.as_ref());
        let analysis = Analysis::new(&circuit, &[], &requirements::rail_hints(&derived));
        let verdicts = checker.verify(project, &analysis, &derived).await?.verdicts;
        let holding = derived.into_iter().zip(verdicts).filter(|(_, verdict)| verdict.status != Status::Failed);
        file = RequirementsFile { requirements: holding.map(|(requirement, _)| requirement).collect(), ..file };
        written.insert(requirements::FILE_NAME, file.to_toml());
    }
    let analysis = Analysis::new(&circuit, &file.facts, &requirements::rail_hints(&file.requirements));
    let verdicts = checker.verify(project, &analysis, &file.requirements).await?.verdicts;
    written.extend(updated_pages(project, &analysis, &file, &verdicts)?);
    Ok(written)
}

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
    let (file, circuit) = (project.requirements()?, checker.circuit(&project).await?);
    let analysis = Analysis::new(&circuit, &file.facts, &requirements::rail_hints(&file.requirements));
    let verification = checker.verify(&project, &analysis, &file.requirements).await?;
    let updated = updated_pages(&project, &analysis, &file, &verification.verdicts)?;

    let difference = |(path, new): (&str, &[u8])| {
        let (old, new) = (project.files.text(path).unwrap_or_default(), String::from_utf8_lossy(new));
        similar::TextDiff::from_lines(old, &*new).unified_diff().header(path, path).to_string()
    };
    let mut text = if dry_run {
        updated.iter().map(difference).join("") + &wrote("Would write", &updated)
    } else {
        updated.write_to(&project.folder)?;
        wrote("Wrote", &updated)
    };
    let broken = rules::waive(verification.findings, &file.waivers).into_iter().filter(Finding::is_error).collect_vec();
    if !broken.is_empty() {
        text += &format!(
            "\n{} broken: change the design or {} yourself.",
            counted(broken.len(), "requirement"),
            requirements::FILE_NAME
        );
    }
    Ok(Outcome::judged(text, broken).with("changed", updated.0.keys().collect_vec()).with("dry_run", dry_run))
}

fn wrote(verb: &str, files: &Files) -> String {
    if files.0.is_empty() {
        "The docs are up to date.".into()
    } else {
        format!("{verb} {}.", files.0.keys().join(", "))
    }
}
