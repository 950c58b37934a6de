//! The fab package of an existing project.

use super::Project;
use crate::circuit::{Finding, Severity};
use crate::fab::{self, Package, PartsList};
use crate::kicad::cli::{self, DrcOptions};
use crate::rules::Analysis;
use crate::sandbox::Sandbox;
use crate::{Error, Result};

/// With one of these the board is not the circuit, whatever the fab can make.
const FATAL: [&str; 6] =
    ["unconnected_items", "shorting_items", "tracks_crossing", "invalid_outline", "net_conflict", "missing_footprint"];

/// Plots the board with its zones filled afresh, since a stale fill can short what was moved after it.
pub async fn package(
    sandbox: &Sandbox,
    project: &Project,
    analysis: &Analysis<'_>,
    list: &PartsList,
) -> Result<Package> {
    let board = project
        .board()
        .ok_or_else(|| Error::Input(format!("there is no board {}.kicad_pcb to make fab files from", project.name)))?;
    let mut report =
        cli::drc(sandbox, &project.files, &board, DrcOptions { parity: true, refill: true, ..DrcOptions::default() })
            .await?;
    let mut filled = project.files.clone();
    filled.insert(
        &board,
        report
            .board
            .take()
            .ok_or_else(|| Error::Environment(format!("KiCad did not return {board} with its zones filled")))?,
    );
    let errors = report.violations.iter().filter(|violation| violation.severity == Severity::Error).count();
    let is_fatal =
        |violation: &cli::Violation| FATAL.contains(&violation.kind.as_str()) && violation.severity == Severity::Error;
    report.violations.retain(is_fatal);
    if !report.violations.is_empty() {
        return Err(Error::Failed {
            message: format!("Nothing was exported: {board} has opens, shorts or no sound outline."),
            findings: report.findings(),
        });
    }
    let mut made = fab::package(sandbox, &filled, &project.name, analysis, list).await?;
    if errors > 0 {
        let message = format!("KiCad's design rule check finds {errors} errors on this board");
        made.findings
            .push(Finding::warning("drc-errors", message).file(board).fix("See them with `pipeline check --all`."));
    }
    Ok(made)
}
