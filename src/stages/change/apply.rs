//! `apply`: the edits are made to a copy of the project, whose netlist must then differ exactly as proposed and in which
//! `check` must find no new error.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::change::values::{Applied, Approved, Snapshot, State, newly};
use crate::change::{decisions, one_line};
use crate::circuit::{Finding, Severity};
use crate::kicad::cli;
use crate::project::{Checker, Project, edit, updated_pages};
use crate::session::Session;
use crate::stages::values::analyse;
use crate::stages::{Context, Stage};
use crate::{Error, Result, documents, script};

pub struct Apply;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    project: Snapshot,
    state: State,
    approved: Approved,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    findings: Vec<Finding>,
    applied: Option<Applied>,
}

impl Stage for Apply {
    type Input = Input;
    type Output = Output;

    async fn run(context: &Context<'_>, Input { project, state, approved }: Input) -> Result<Output> {
        match apply(context.session, &project.open(&context.session.record), &state, &approved).await {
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

async fn apply(session: &Session, project: &Project, state: &State, approved: &Approved) -> Result<Output> {
    let (Approved { proposal, target, library }, before) = (approved, &state.circuit);
    let (sandbox, services, root) = (session.sandbox().await?, &session.services, project.schematic());
    let mut copy = project.clone();
    copy.files.extend(edit::redraw(project, before, target, library)?);
    edit::stock_libraries(&mut copy, library)?;
    let (erc, netlist) =
        tokio::try_join!(cli::erc(sandbox, &copy.files, &root), cli::netlist(sandbox, &copy.files, &root))?;
    let flagged = edit::settle_flags(&copy, library, &newly(&state.known, erc.findings()).0)?;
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
    if let Some(text) = decisions::extended(&copy.files, proposal) {
        copy.files.insert(documents::DECISIONS, text);
    }
    let checker = Checker::new(&services.settings, sandbox)?;
    update_pages(&checker, &mut copy).await?;
    let found = checker.check(&copy).await?.findings().cloned().collect_vec();
    let mut findings = newly(&state.known, found.clone()).0;
    // A requirement that could be worked out before, and cannot now, has not been shown to hold.
    let unproven = findings.iter_mut().filter(|finding| finding.code == "requirement-not-computed");
    unproven.for_each(|finding| finding.severity = Severity::Warning);
    findings.retain(|finding| finding.severity != Severity::Note);
    copy.files.0.retain(|path, new| project.files.get(path) != Some(new));
    Ok(Output { findings, applied: Some(Applied { files: copy.files, difference: target.difference(before), found }) })
}

/// Only the generated pages and pin files that the project has already.
async fn update_pages(checker: &Checker, project: &mut Project) -> Result<()> {
    let (file, circuit) = (project.requirements()?, checker.circuit(project).await?);
    let analysis = analyse(&circuit, &file);
    let verdicts = checker.verify(project, &analysis, &file.requirements).await?.verdicts;
    let mut pages = updated_pages(project, &analysis, &file, &verdicts)?;
    pages.0.retain(|path, _| {
        project.files.text(path).is_some_and(|old| !path.ends_with(".md") || documents::has_regions(old))
    });
    project.files.extend(pages);
    Ok(())
}
