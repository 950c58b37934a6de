//! Every check on a project in memory. No model, and nothing is written but the cache.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cache::Cache;
use super::{Project, drift};
use crate::circuit::{Circuit, Finding};
use crate::kicad::board::Board;
use crate::kicad::cli::{self, DrcOptions, Report, hierarchy};
use crate::requirements::{self, Requirement, RequirementsFile, Verdict, Verification};
use crate::rules::{self, Analysis};
use crate::sandbox::Sandbox;
use crate::script::{self, Executed};
use crate::settings::Settings;
use crate::{Error, Result, documents, files};

/// With one of these switched off, a pass says next to nothing.
const VITAL_TESTS: [&str; 5] =
    ["clearance", "shorting_items", "tracks_crossing", "unconnected_items", "pin_not_connected"];

/// The part of a check that a finding comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Whether KiCad could read and check everything. No baseline or waiver covers its errors.
    Files,
    Erc,
    Drc,
    Rules,
    Requirements,
    Script,
    Docs,
}

impl Step {
    /// A broken requirement and stale docs are to be mended, not lived with.
    pub fn can_be_baselined(self) -> bool {
        matches!(self, Self::Erc | Self::Drc | Self::Rules | Self::Script)
    }
}

impl std::fmt::Display for Step {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Checked {
    /// The findings of each step that ran, with the project's waivers applied and before any baseline.
    pub steps: BTreeMap<Step, Vec<Finding>>,
    pub verdicts: Vec<Verdict>,
}

impl Checked {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.steps.values().flatten()
    }

    /// Whether a part of the design went unchecked.
    pub fn is_incomplete(&self) -> bool {
        self.steps.get(&Step::Files).is_some_and(|findings| findings.iter().any(Finding::is_error))
    }

    fn add(&mut self, step: Step, findings: impl IntoIterator<Item = Finding>) {
        self.steps.entry(step).or_default().extend(findings);
    }

    /// A failed check is a finding, and the other checks go on; a failed machine is an error.
    fn accept<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(Error::Failed { findings, .. }) => {
                let told = self.steps.entry(Step::Files).or_default();
                *told = told.drain(..).chain(findings).unique().collect();
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn add_report(&mut self, step: Step, mut report: Report) {
        let drifted = drift::take_from_parity(&mut report);
        let (cut_short, found): (Vec<_>, Vec<_>) =
            report.findings().into_iter().partition(|finding| finding.code == "check-incomplete");
        let settings = cli::sibling(&report.file, "kicad_pro");
        let switched_off = report.ignored.iter().filter(|test| VITAL_TESTS.contains(&test.as_str())).map(|test| {
            let finding = Finding::error("test-switched-off", format!("{settings} switches KiCad's test {test} off"));
            finding.subject(test).file(&settings).fix("give it a severity in KiCad's Board Setup or Schematic Setup")
        });
        self.add(step, switched_off.chain(drifted).chain(found));
        self.add(Step::Files, cut_short);
    }

    /// A waiver keeps its finding in place and adds remarks on itself at the end.
    fn waive(&mut self, file: &RequirementsFile) {
        let steps = || self.steps.iter().filter(|(step, _)| **step != Step::Files);
        let mut waived =
            rules::waive(steps().flat_map(|(_, findings)| findings.clone()).collect(), &file.waivers).into_iter();
        let findings =
            self.steps.iter_mut().filter(|(step, _)| **step != Step::Files).flat_map(|(_, findings)| findings);
        findings.zip(waived.by_ref()).for_each(|(finding, waived)| *finding = waived);
        if waived.len() > 0 {
            self.add(Step::Requirements, waived.map(|remark| remark.file(requirements::FILE_NAME)));
        }
    }
}

pub struct Checker {
    sandbox: Sandbox,
    cache: Cache,
}

/// The hash of each of a project's files, from which each step's key is made.
struct Digests<'a>(&'a Project, Vec<(&'a String, String)>);

impl<'a> Digests<'a> {
    fn of(project: &'a Project) -> Self {
        Self(project, project.files.0.par_iter().map(|(path, content)| (path, files::hash(content))).collect())
    }

    fn key(&self, step: &str, reads: fn(&str) -> bool) -> String {
        let read = self.1.iter().filter(|(path, _)| reads(path));
        read.fold(format!("{step} {:?}", self.0.name), |mut key, (path, hash)| {
            write!(key, "\n{path:?} {hash}").expect("a string takes any text");
            key
        })
    }
}

fn is_kicads(path: &str) -> bool {
    !(documents::PAGES.contains(&path)
        || path.starts_with("firmware/")
        || path.ends_with(".toml")
        || path.ends_with(".py"))
}

fn is_schematics(path: &str) -> bool {
    is_kicads(path) && !path.ends_with(".kicad_pcb") && !path.ends_with(".kicad_dru")
}

impl Checker {
    /// The container starts only when a result is not in the cache.
    pub fn new(settings: &Settings, sandbox: &Sandbox) -> Result<Self> {
        Ok(Self { sandbox: sandbox.clone(), cache: Cache::new(settings, sandbox)? })
    }

    pub fn without_cache(self) -> Self {
        Self { cache: self.cache.disabled(), ..self }
    }

    /// The parts and nets of the schematic, as KiCad reads them. A sheet can hold several of a
    /// script's subcircuits, so where there is a script it says which block a part is in.
    pub async fn circuit(&self, project: &Project) -> Result<Circuit> {
        let digests = Digests::of(project);
        let (executed, mut circuit) = tokio::try_join!(self.run_script(&digests), self.read_circuit(&digests))?;
        let scripted = executed.and_then(|executed| executed.circuit).unwrap_or_default();
        for part in &mut circuit.parts {
            scripted.part(&part.reference).inspect(|twin| part.block.clone_from(&twin.block));
        }
        Ok(circuit)
    }

    pub async fn check(&self, project: &Project) -> Result<Checked> {
        let digests = Digests::of(project);
        // A time limit depends on the machine's load, so the next run may get further.
        let settled = |checked: &Checked| {
            checked.findings().all(|finding| finding.code != "check-incomplete" || finding.subject.is_some())
        };
        self.cache.get_or_make(&digests.key("check", |_| true), self.run(&digests), settled).await
    }

    /// Evaluates `requirements` on the project's circuit and board.
    pub async fn verify(
        &self,
        project: &Project,
        analysis: &Analysis<'_>,
        requirements: &[Requirement],
    ) -> Result<Verification> {
        let board = if requirements.is_empty() { None } else { project.read_board()? };
        requirements::verify(&self.sandbox, requirements, analysis, board.as_ref()).await
    }

    async fn read_circuit(&self, digests: &Digests<'_>) -> Result<Circuit> {
        let project = digests.0;
        let export = async { Ok(cli::netlist(&self.sandbox, &project.files, &project.schematic()).await?.circuit) };
        self.cache.get_or_make(&digests.key("netlist", is_schematics), export, |_| true).await
    }

    async fn run_script(&self, digests: &Digests<'_>) -> Result<Option<Executed>> {
        let key = digests.key("script", |path| path == script::FILE_NAME || path.ends_with(".kicad_sym"));
        let ended = |executed: &Option<Executed>| executed.as_ref().is_some_and(|executed| executed.circuit.is_some());
        self.cache.get_or_make(&key, drift::run_script(&self.sandbox, digests.0), ended).await
    }

    async fn drc(&self, digests: &Digests<'_>, parity: bool) -> Result<Option<Report>> {
        let Some(board) = digests.0.board() else { return Ok(None) };
        let drc = cli::drc(&self.sandbox, &digests.0.files, &board, DrcOptions { parity, refill: false });
        self.cache.get_or_make(&digests.key(&format!("drc {parity}"), is_kicads), drc, |_| true).await.map(Some)
    }

    async fn run(&self, digests: &Digests<'_>) -> Result<Checked> {
        let (project, sandbox) = (digests.0, &self.sandbox);
        let (file, root) = (project.requirements()?, project.schematic());
        let mut checked = Checked::default();
        checked.add(Step::Files, []);
        let whole = checked.accept(hierarchy::Hierarchy::read(&project.files, &root))?.is_some();

        let erc = cli::erc(sandbox, &project.files, &root);
        let erc_key = digests.key("erc", is_schematics);
        // A script runs alone, so it goes first; then the longest job.
        let (executed, drc, erc, circuit) = tokio::join!(
            self.run_script(digests),
            self.drc(digests, whole),
            self.cache.get_or_make(&erc_key, erc, |_| true),
            self.read_circuit(digests),
        );
        if let Some(report) = checked.accept(erc)? {
            checked.add_report(Step::Erc, report);
        }
        if let Some(report) = checked.accept(drc)?.flatten() {
            checked.add_report(Step::Drc, report);
            checked.add(Step::Drc, missing_settings(project));
        }
        if let Some(circuit) = checked.accept(circuit)? {
            let analysis = Analysis::new(&circuit, &file.facts, &requirements::rail_hints(&file.requirements));
            checked.add(Step::Rules, rules::check(&analysis));
            if !file.requirements.is_empty()
                && let Some(verification) = checked.accept(self.verify(project, &analysis, &file.requirements).await)?
            {
                checked.add(Step::Requirements, verification.findings);
                checked.verdicts = verification.verdicts;
            }
            executed?.into_iter().for_each(|executed| checked.add(Step::Script, drift::of_script(executed, &circuit)));
            if project.files.iter().any(|(path, _)| documents::PAGES.contains(&path) || path.starts_with("firmware/")) {
                checked.add(Step::Docs, documents::drift(&project.files, &circuit));
                checked.add(Step::Docs, drift::of_pin_files(project, &circuit));
            }
        }
        checked.waive(&file);
        Ok(checked)
    }
}

fn missing_settings(project: &Project) -> Option<Finding> {
    let path = format!("{}.kicad_pro", project.name);
    let message = format!("{path} is missing, so the board was checked under KiCad's default rules");
    project.files.get(&path).is_none().then(|| Finding::error("project-missing", message).file(&path))
}

impl Project {
    /// The board's geometry, if there is a board.
    pub fn read_board(&self) -> Result<Option<Board>> {
        let Some(path) = self.board() else { return Ok(None) };
        Board::parse(&String::from_utf8_lossy(self.files.get(&path).unwrap_or_default())).map(Some).map_err(|cause| {
            let message = format!("{path} cannot be read: {cause}");
            Error::Failed { findings: vec![Finding::error("file-unreadable", &message).file(&path)], message }
        })
    }
}
