//! What is wrong with a published project, by KiCad and a task's key. Nothing that the run claimed is trusted.

use std::path::Path;

use super::task::Key;
use super::untouched;
use crate::circuit::Finding;
use crate::project::{Baseline, Checker, Project, Step};
use crate::requirements::{self, Requirement, Status};
use crate::rules::Analysis;
use crate::sandbox::Sandbox;
use crate::settings::Settings;
use crate::{Error, Result, script};

/// KiCad only warns of it, but the board is then not the circuit that the checks read.
const EXTRA_FOOTPRINT: &str = "drc-extra-footprint";

pub struct Grader {
    checker: Checker,
    sandbox: Sandbox,
}

impl Grader {
    pub fn new(settings: &Settings, sandbox: &Sandbox) -> Result<Self> {
        Ok(Self { checker: Checker::new(settings, sandbox)?, sandbox: sandbox.clone() })
    }

    /// A line for each fault of the project in `folder`. An error is the machine's or the suite's, not the design's.
    pub async fn faults(&self, key: &Key, folder: &Path) -> Result<Vec<String>> {
        let original = match &key.change {
            Some(change) => Some(change.original(&self.sandbox).await?),
            None => None,
        };
        match self.examine(key, folder, original.as_ref()).await {
            Err(cause @ (Error::Failed { .. } | Error::Input(_))) => Ok(vec![cause.to_string()]),
            examined => examined,
        }
    }

    async fn examine(&self, key: &Key, folder: &Path, original: Option<&Project>) -> Result<Vec<String>> {
        let mut project = Project::load(folder)?;
        // The run's own waivers and datasheet figures must not speak for it.
        project.files.0.retain(|path, _| ![requirements::FILE_NAME, script::FILE_NAME].contains(&path.as_str()));
        let mut faults = Vec::new();
        if project.board().is_none() {
            faults.push("there is no board".to_owned());
        }

        let mut baseline = Baseline::new(&project.name);
        if let Some(original) = original {
            baseline.record(&project.name, &self.violations(original).await?, &Default::default());
        }
        let violations = baseline.compare(&project.name, self.violations(&project).await?, &Default::default()).new;
        faults.extend(violations.iter().map(|finding| format!("{}: {}", finding.code, finding.message)));

        let circuit = self.checker.circuit(&project).await?;
        let assertions: Vec<_> = (1..)
            .zip(key.checks.iter().cloned())
            .map(|(number, check)| Requirement {
                id: format!("check {number}"),
                text: String::new(),
                quote: String::new(),
                check,
            })
            .collect();
        let analysis = Analysis::new(&circuit, &[], &requirements::rail_hints(&assertions));
        let verdicts = self.checker.verify(&project, &analysis, &assertions).await?.verdicts;
        let unproven = verdicts.iter().filter(|verdict| verdict.status != Status::Verified);
        faults.extend(unproven.map(|verdict| format!("{}: {}", verdict.id, verdict.evidence)));

        if let Some((change, original)) = key.change.as_ref().zip(original) {
            faults.extend(untouched::circuit(change, &self.checker.circuit(original).await?, &circuit));
            if let Some((before, after)) = original.read_board()?.zip(project.read_board()?) {
                faults.extend(untouched::board(change, &before, &after));
            }
        }
        Ok(faults)
    }

    /// What KiCad's ERC and DRC hold against a project.
    async fn violations(&self, project: &Project) -> Result<Vec<Finding>> {
        let steps = self.checker.check(project).await?.steps.into_iter();
        let kicads = steps.filter(|(step, _)| matches!(step, Step::Files | Step::Erc | Step::Drc));
        let counts = |finding: &Finding| finding.is_error() || finding.code == EXTRA_FOOTPRINT;
        Ok(kicads.flat_map(|(_, findings)| findings).filter(counts).collect())
    }
}
