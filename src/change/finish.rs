//! After the graph: publish the change or show it, record the end, and say what happened.

use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::exports;
use crate::circuit::{Finding, Severity};
use crate::graph::{RUN, Scope};
use crate::outcome::Outcome;
use crate::project::edit::publish::{Intent, backup_path};
use crate::project::{Baseline, Project};
use crate::run::Performed;
use crate::stages::change::novelty::{REQUIREMENT_FAILED, capped_code, newly};
use crate::stages::change::values::{Applied, Snapshot, State, folder_of};
use crate::stages::change::{Proposal, one_line};
use crate::{Error, Result};

/// The loop whose outputs are published.
const LOOP: &str = "change";

pub async fn finish(performed: Performed) -> Result<Outcome> {
    let outcome = conclude(&performed).await.unwrap_or_else(Outcome::from);
    let outcome = performed.end(outcome).map(|outcome| outcome.with("out", folder_of(&performed.session.record)));
    performed.session.close().await;
    outcome
}

fn output<T: DeserializeOwned>(scope: &Scope, stage: &str, port: &str) -> Result<T> {
    let value = scope.get(stage, port).and_then(|value| T::deserialize(&**value).ok());
    value.ok_or_else(|| Error::Input(format!("the graph of a change must give `{stage}.{port}`")))
}

fn unfinished(error: &Error, resume: &str) -> Outcome {
    let broken = error.findings().iter().filter(|finding| finding.code == REQUIREMENT_FAILED).cloned().collect_vec();
    let text = match error {
        Error::Waiting { request } => format!("Answer {}, then run `{resume} --answer FILE`.", request.display()),
        Error::Environment(_) | Error::Quota(_) => format!("{error}\nNothing is lost: `{resume}` goes on from here."),
        Error::Failed { .. } if !broken.is_empty() => {
            let message = "Refused: the change would break a requirement.".into();
            return unfinished(&Error::Refused { message, findings: broken }, resume);
        }
        Error::Failed { .. } => format!("Failed: {error}. The project is unchanged."),
        Error::Refused { .. } => format!("{error}\nThe project is unchanged."),
        Error::Input(_) => error.to_string(),
    };
    Outcome { text, ..error.clone().into() }
}

async fn conclude(Performed { session, ending, .. }: &Performed) -> Result<Outcome> {
    if let Some(error) = &ending.stopped {
        return Ok(unfinished(error, &format!("pipeline resume {}", folder_of(&session.record).display())));
    }
    let scope = &ending.scope;
    let project = output::<Snapshot>(scope, RUN, "project")?.open(&session.record);
    let (request, dry_run): (String, bool) = (output(scope, RUN, "request")?, output(scope, RUN, "dry_run")?);
    let proposal: Proposal = output(scope, LOOP, "proposal")?;
    let (state, applied): (State, Applied) = (output(scope, "survey", "state")?, output(scope, LOOP, "applied")?);
    let mut findings = newly(&state.known, &applied.renamed, applied.found.clone()).0;
    // Past its cap KiCad lists other findings of a kind each time, so none of those is known to be new.
    let capped = applied.found.iter().filter_map(capped_code).collect_vec();
    findings.retain(|finding| finding.severity == Severity::Warning && !capped.contains(&finding.code));
    let cut_short = applied.found.iter().filter(|finding| capped_code(finding).is_some());
    findings.extend(cut_short.map(|finding| Finding { severity: Severity::Warning, ..finding.clone() }));
    let baseline = followed_baseline(&project, state, &applied)?;
    let Applied { mut files, difference, answered, .. } = applied;
    let texts = files.iter().filter(|(path, _)| !path.ends_with(".kicad_pcb"));
    let diff = dry_run.then(|| texts.map(|(path, new)| project.diff(path, new)).join(""));

    let mut changed = project.clone();
    changed.files.extend(files.clone());
    let (renewed, outdated) = exports::renew(session, &changed).await?;
    files.extend(renewed);
    findings.extend(outdated);
    baseline.into_iter().for_each(|text| files.insert(Baseline::FILE_NAME, text));

    let paragraphs =
        [one_line(&proposal.title), proposal.why.trim().into(), difference.join("\n"), answered.join("\n")];
    let account = paragraphs.iter().filter(|text| !text.is_empty()).join("\n\n");
    let paths = files.0.keys().cloned().collect_vec();
    let mut commit = None;
    let last = if dry_run {
        format!("This would change {}. Nothing was written.", paths.join(", "))
    } else {
        let message = format!("{account}\n\nRequest: {}", one_line(&request)).replace('\0', "");
        // A kill after the last file leaves nothing but the end of the record to write.
        if files.iter().any(|(path, new)| std::fs::read(project.folder.join(path)).ok().as_deref() != Some(new)) {
            commit = Intent::new(&project, files, message)?.carry_out(&project.folder)?;
        }
        match &commit {
            Some(commit) => format!("Changed {}, in commit {commit}.", paths.join(", ")),
            None => format!(
                "Changed {}. The old files are in {}.",
                paths.join(", "),
                backup_path(&project.folder).display()
            ),
        }
    };
    let outcome = Outcome::judged(format!("{account}\n\n{last}"), findings).with("answered", answered);
    let outcome = outcome.with("proposal", &proposal).with("difference", difference).with("changed", paths);
    Ok(outcome.with("dry_run", dry_run).with("diff", diff).with("commit", commit))
}

/// The project's baseline, if findings that it covers now have other nets' names in their identities.
fn followed_baseline(project: &Project, state: State, applied: &Applied) -> Result<Option<String>> {
    let Some(mut baseline) = Baseline::read(&project.folder)? else { return Ok(None) };
    let covered = baseline.compare(&project.name, state.known, &state.anchors).known;
    let (_, carried) = newly(&covered, &applied.renamed, applied.found.clone());
    if baseline.compare(&project.name, carried.clone(), &applied.anchors).new.is_empty() {
        return Ok(None);
    }
    baseline.record(&project.name, &carried, &applied.anchors);
    Ok(Some(baseline.to_toml()))
}
