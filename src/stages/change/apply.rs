//! `apply`: the edits are made to a copy of the project, whose netlist must then differ exactly as proposed and in which
//! `check` must find nothing new but cosmetic warnings and those that were answered.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::novelty::{is_cosmetic, newly};
use super::values::{Applied, Approved, Snapshot, State};
use super::{decisions, one_line};
use crate::circuit::{Finding, Severity};
use crate::graph::Accepted;
use crate::kicad::cli;
use crate::project::{Checker, Project, edit, updated_pages};
use crate::session::Session;
use crate::stages::{Context, Stage};
use crate::{Error, Result, documents, script};

pub struct Apply;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    project: Snapshot,
    state: State,
    approved: Approved,
    #[serde(default)]
    accepted: Vec<Accepted>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    findings: Vec<Finding>,
    applied: Option<Applied>,
}

impl Stage for Apply {
    type Input = Input;
    type Output = Output;

    async fn run(context: &Context<'_>, input: Input) -> Result<Output> {
        match apply(context.session, input).await {
            Err(Error::Failed { findings, .. }) if findings.iter().any(Finding::is_error) => {
                Ok(Output { findings, applied: None })
            }
            result => result,
        }
    }
}

fn gate(findings: Vec<Finding>) -> Result<()> {
    let findings = findings.into_iter().filter(Finding::is_error).collect_vec();
    if findings.is_empty() { Ok(()) } else { Err(Error::Failed { message: "the change has errors".into(), findings }) }
}

async fn apply(session: &Session, Input { project, state, approved, accepted }: Input) -> Result<Output> {
    let (Approved { proposal, target, library }, before) = (&approved, &state.circuit);
    let (project, renamed) = (&project.open(&session.record), &target.renamed);
    let (sandbox, services, root) = (session.sandbox().await?, &session.services, project.schematic());
    let mut copy = project.clone();
    copy.files.extend(edit::redraw(project, before, target, library)?);
    edit::stock_libraries(&mut copy, library)?;
    let (erc, netlist) =
        tokio::try_join!(cli::erc(sandbox, &copy.files, &root), cli::netlist(sandbox, &copy.files, &root))?;
    let flagged = edit::settle_flags(&copy, library, &newly(&state.known, renamed, erc.findings()).0)?;
    let has_new_flags = flagged.iter().any(|(path, text)| copy.files.get(path) != Some(text));
    copy.files.extend(flagged);
    let netlist = if has_new_flags { cli::netlist(sandbox, &copy.files, &root).await? } else { netlist };
    gate(target.unmet_by(before, &netlist.circuit))?;

    let turn = services.processors.acquire().await;
    let tools = (&services.settings.layout, &session.assets, &services.progress);
    let layout = edit::update_board(sandbox, &copy, (before, target, &netlist), library, tools).await?;
    drop(turn);
    copy.files.extend(layout.files);
    // What the board's design rules check finds is found again below, and held against what it found before.
    gate(layout.findings.into_iter().filter(|finding| finding.code.starts_with("layout-")).collect())?;

    if let Some(text) = edit::rescripted(project, before, target, &one_line(&proposal.title)) {
        copy.files.insert(script::FILE_NAME, text);
    }
    let sentence = |Accepted { finding, reason }: &Accepted| {
        one_line(&format!("Accepted warning {} ({}): {reason}", finding.code, finding.message))
    };
    let answered = accepted.iter().map(sentence).collect_vec();
    if let Some(text) = decisions::extended(&copy.files, proposal, &answered) {
        copy.files.insert(documents::DECISIONS, text);
    }
    let checker = Checker::new(&services.settings, sandbox)?;
    update_pages(&checker, &mut copy).await?;
    let checked = checker.check(&copy).await?;
    let found = checked.findings().cloned().collect_vec();
    let mut findings = newly(&state.known, renamed, found.clone()).0;
    // A requirement that could be worked out before, and cannot now, has not been shown to hold.
    let unproven = findings.iter_mut().filter(|finding| finding.code == "requirement-not-computed");
    unproven.for_each(|finding| finding.severity = Severity::Warning);
    findings.retain(|finding| finding.severity != Severity::Note && !is_cosmetic(finding));
    // A warning that was answered before the change was drawn had the proposal's names for the nets.
    let findings = newly(&accepted.into_iter().map(|each| each.finding).collect_vec(), renamed, findings).0;

    copy.files.0.retain(|path, new| project.files.get(path) != Some(new));
    let (difference, renamed) = (target.difference(before), renamed.clone());
    let applied = Applied { files: copy.files, difference, found, anchors: checked.anchors, renamed, answered };
    Ok(Output { findings, applied: Some(applied) })
}

/// Only the generated pages and pin files that the project has already.
async fn update_pages(checker: &Checker, project: &mut Project) -> Result<()> {
    let (mut pages, _) = updated_pages(checker, project).await?;
    pages.0.retain(|path, _| {
        project.files.text(path).is_some_and(|old| !path.ends_with(".md") || documents::has_regions(old))
    });
    project.files.extend(pages);
    Ok(())
}
