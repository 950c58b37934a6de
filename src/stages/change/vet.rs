//! `vet`: the proposal is applied to the circuit in memory, and held against the rules, requirements and decisions.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::novelty::newly;
use super::values::{Approved, Snapshot, State};
use super::{Proposal, decisions};
use crate::circuit::{Circuit, Finding, Part, Severity, has_errors};
use crate::kicad::board::Footprint;
use crate::kicad::library::Library;
use crate::project::edit::{self, Target};
use crate::stages::electrical::waive;
use crate::stages::{Context, Stage};
use crate::{Result, requirements, rules};

pub struct Vet;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    project: Snapshot,
    state: State,
    proposal: Proposal,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    findings: Vec<Finding>,
    /// Only if no finding is an error.
    approved: Option<Approved>,
}

impl Stage for Vet {
    type Input = Input;
    type Output = Output;

    async fn run(context: &Context<'_>, Input { project, state, proposal }: Input) -> Result<Output> {
        let (project, before) = (project.open(&context.session.record), &state.circuit);
        let (symbols, footprints) = wanted(&proposal, before);
        let (library, findings) = edit::gather(&project, context.session.catalog().await?, &symbols, &footprints);
        if !findings.is_empty() {
            return Ok(Output { findings, approved: None });
        }
        let invalid = |faults: Vec<String>| {
            faults.into_iter().map(|fault| Finding::error("proposal-invalid", fault)).collect_vec()
        };
        let target = match Target::of(before, &proposal.edits(before), &library) {
            Ok(target) if target.difference(before).is_empty() => Err(vec!["the proposal changes nothing".into()]),
            other => other,
        };
        let target = match target {
            Ok(target) => target,
            Err(faults) => return Ok(Output { findings: invalid(faults), approved: None }),
        };
        let mut findings = decisions::weigh(&project.files, &proposal, before, &target)?;
        findings.extend(invalid(target.uneven(before, &state.twins)));
        let is_refitted = |part: &&Part| {
            before.part(&part.reference).is_none_or(|old| old.symbol != part.symbol || old.footprint != part.footprint)
        };
        findings.extend(target.circuit.parts.iter().filter(is_refitted).filter_map(|part| misfit(part, &library)));

        let file = project.requirements()?;
        let analysis = requirements::analyse(&target.circuit, &file);
        let verification =
            requirements::verify(context.session.sandbox().await?, &file.requirements, &analysis, None).await?;
        let found = waive([rules::check(&analysis), verification.findings].concat(), Some(&file));
        let new = newly(&state.known, &target.renamed, found).0;
        findings.extend(new.into_iter().filter(|finding| finding.severity != Severity::Note));
        let approved = (!has_errors(&findings)).then_some(Approved { proposal, target, library });
        Ok(Output { findings, approved })
    }
}

/// The symbols and footprints that are new to the parts that get them.
fn wanted<'a>(proposal: &'a Proposal, before: &Circuit) -> (Vec<&'a str>, Vec<&'a str>) {
    let (mut symbols, mut footprints): (Vec<&str>, Vec<&str>) =
        proposal.new_parts.iter().map(|part| (&*part.symbol, &*part.footprint)).unzip();
    for (part, old) in proposal.changed_parts.iter().filter_map(|part| Some((part, before.part(&part.reference)?))) {
        symbols.extend(part.symbol.as_deref().filter(|symbol| *symbol != old.symbol));
        footprints.extend(part.footprint.as_deref().filter(|footprint| *footprint != old.footprint));
    }
    (symbols, footprints)
}

/// A pin that is to be connected needs a pad. Where the footprint stays, the board's own check says so.
fn misfit(part: &Part, library: &Library) -> Option<Finding> {
    let pads = Footprint::parse(library.footprints.get(&part.footprint)?).ok()?.pads;
    let padless = part.pins.iter().filter(|pin| pin.net.is_some() && pads.iter().all(|pad| pad.number != pin.number));
    let padless = padless.map(|pin| &pin.number).join(", ");
    let message = format!("{} has no pad for pin {padless} of {}", part.footprint, part.reference);
    (!padless.is_empty()).then(|| Finding::error("pad-missing", message).refs([&part.reference]))
}
