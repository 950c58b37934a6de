//! `electrical`: our own rules, and the requirements worked out or simulated.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stage::{Context, Stage};
use super::values::{Parts, Plan, analyse};
use crate::circuit::facts::Origin;
use crate::circuit::{Circuit, Finding};
use crate::files::Files;
use crate::requirements::{self, RequirementsFile, Verification};
use crate::{Result, rules};

pub struct Electrical;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    circuit: Circuit,
    plan: Option<Plan>,
    parts: Option<Parts>,
    /// The user's file. A plan replaces its requirements; the waivers and the user's own facts stay.
    requirements: Option<RequirementsFile>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    findings: Vec<Finding>,
    requirements: RequirementsFile,
    verification: Verification,
    /// requirements.toml.
    files: Files,
}

impl Stage for Electrical {
    type Input = Input;
    type Output = Output;

    async fn run(context: &Context<'_>, Input { circuit, plan, parts, requirements }: Input) -> Result<Output> {
        let mut file = requirements.unwrap_or_default();
        if let Some(plan) = plan {
            file.requirements = plan.requirements;
        }
        if let Some(parts) = parts {
            for known in &mut file.facts {
                known.facts.retain(|fact| fact.source.origin == Origin::User);
                known.needs.retain(|need| need.source.origin == Origin::User);
            }
            file.facts
                .retain(|known| !(known.facts.is_empty() && known.needs.is_empty() || parts.facts.contains(known)));
            file.facts.extend(parts.facts);
        }
        let analysis = analyse(&circuit, &file);
        let verification =
            requirements::verify(context.session.sandbox().await?, &file.requirements, &analysis, None).await?;
        let mut findings = waive(rules::check(&analysis), Some(&file));
        findings.extend(verification.findings.iter().cloned());
        let mut files = Files::default();
        files.insert(requirements::FILE_NAME, file.to_toml());
        Ok(Output { findings, requirements: file, verification, files })
    }
}

/// Applies the user's waivers. Those that match nothing here may belong to another check, so they are passed over.
pub fn waive(findings: Vec<Finding>, file: Option<&RequirementsFile>) -> Vec<Finding> {
    let applies = |waiver: &&rules::Waiver| findings.iter().any(|finding| finding.identity() == waiver.identity.trim());
    let waivers: Vec<_> = file.iter().flat_map(|file| &file.waivers).filter(applies).cloned().collect();
    rules::waive(findings, &waivers)
}
