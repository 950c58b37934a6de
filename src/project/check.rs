//! Every check on a project in memory. No model, and nothing is written but the cache.

use std::fmt::Write;

use rayon::prelude::*;

use super::cache::Cache;
use super::{Anchors, Checked, Project, Step, drift};
use crate::circuit::{Circuit, Finding};
use crate::kicad::cli::{self, DrcOptions, Report, hierarchy};
use crate::requirements::{self, Requirement, Verification};
use crate::rules::{self, Analysis};
use crate::sandbox::Sandbox;
use crate::script::{self, Executed};
use crate::settings::Settings;
use crate::{Result, documents, files};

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
        let drc = cli::drc(&self.sandbox, &digests.0.files, &board, DrcOptions { parity, ..DrcOptions::default() });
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
            let analysis = requirements::analyse(&circuit, &file);
            checked.anchors = Anchors::of(&project.files, &circuit);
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
                checked.add(Step::Docs, documents::uncompared(&project.files));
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
