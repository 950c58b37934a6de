//! `report`: the pages under `docs/`, from however far the run got.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::select_parts::substitution;
use super::stage::{Context, Stage};
use super::values::{Parts, Plan, analyse};
use crate::Result;
use crate::circuit::{Circuit, Finding};
use crate::documents::{self, Block, Decision, Notes};
use crate::files::Files;
use crate::graph::Accepted;
use crate::requirements::{self, RequirementsFile, Verification};
use crate::rules::Waiver;

pub struct Report;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    plan: Option<Plan>,
    parts: Option<Parts>,
    circuit: Option<Circuit>,
    requirements: Option<RequirementsFile>,
    verification: Option<Verification>,
    #[serde(default)]
    accepted: Vec<Accepted>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    /// The parts that are not those asked for.
    findings: Vec<Finding>,
    files: Files,
}

impl Stage for Report {
    type Input = Input;
    type Output = Output;

    async fn run(
        _: &Context<'_>,
        Input { plan, parts, circuit, requirements: file, verification, accepted }: Input,
    ) -> Result<Output> {
        let mut file = file.unwrap_or_default();
        let is_used = |symbol: &str| {
            circuit.as_ref().is_none_or(|circuit| circuit.parts.iter().any(|part| part.symbol == symbol))
        };
        let findings: Vec<_> = parts
            .iter()
            .flat_map(|parts| &parts.chosen)
            .filter(|choice| is_used(&choice.symbol))
            .filter_map(substitution)
            .collect();
        let answered = |Accepted { finding, reason }| Waiver {
            identity: finding.identity(),
            reason: format!("{} Answer: {reason}", finding.message),
        };
        let substituted = |finding: &Finding| Decision {
            decision: format!("Substitute the {}", finding.subject.as_deref().unwrap_or("part")),
            reason: finding.message.clone(),
        };
        let mut notes = Notes {
            decisions: findings.iter().map(substituted).collect(),
            accepted: accepted.into_iter().map(answered).collect(),
            waivers: file.waivers.clone(),
            facts: file.facts.clone(),
            ..Notes::default()
        };
        let has_plan = plan.is_some();
        if let Some(plan) = plan {
            notes.blocks =
                plan.blocks.into_iter().map(|block| Block { name: block.name, purpose: block.design }).collect();
            notes.calculations = requirements::evaluate(&plan.calculations).unwrap_or_default();
            (notes.title, notes.summary, notes.assumptions, notes.open_questions) =
                (plan.title, plan.summary, plan.assumptions, plan.open_questions);
            file.requirements = plan.requirements;
        }
        let (empty, verdicts) = (Circuit::default(), verification.unwrap_or_default().verdicts);
        let mut files = documents::generate(
            &analyse(circuit.as_ref().unwrap_or(&empty), &file),
            &file.requirements,
            &verdicts,
            &notes,
        );
        if circuit.is_none() {
            files.0.retain(|path, _| has_plan && path == documents::SPEC);
        }
        Ok(Output { findings, files })
    }
}
