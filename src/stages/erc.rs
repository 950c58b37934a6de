//! `erc`: draws the circuit and has KiCad check the drawing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::schematic::draw;
use super::stage::{Context, Stage};
use super::values::Plan;
use crate::Result;
use crate::circuit::{Circuit, Finding};
use crate::kicad::cli;
use crate::requirements::RequirementsFile;

pub struct Erc;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    name: String,
    circuit: Circuit,
    plan: Option<Plan>,
    #[serde(default)]
    skidl_erc: Vec<Finding>,
    /// For the user's waivers.
    requirements: Option<RequirementsFile>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    findings: Vec<Finding>,
}

impl Stage for Erc {
    type Input = Input;
    type Output = Output;

    async fn run(
        context: &Context<'_>,
        Input { name, circuit, plan, skidl_erc, requirements }: Input,
    ) -> Result<Output> {
        let (_, drawing) = draw(context, &circuit, plan.as_ref(), &name).await?;
        let report = cli::erc(context.session.sandbox().await?, &drawing.files, &format!("{name}.kicad_sch")).await?;
        // Whoever mends these edits the script, so point at its line and not at the drawing.
        let in_script = |finding: Finding| {
            let line = finding.refs.iter().find_map(|reference| circuit.part(reference)?.line);
            finding.file(crate::script::FILE_NAME).line(line)
        };
        let findings = skidl_erc.into_iter().chain(report.findings().into_iter().map(in_script)).collect();
        Ok(Output { findings: super::electrical::waive(findings, requirements.as_ref()) })
    }
}
