//! `layout`: places and routes the board, and checks the requirements that need one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stage::{Context, Stage};
use super::values::{Plan, analyse};
use crate::Result;
use crate::board::{self, Figures, Inputs, Step};
use crate::circuit::{Circuit, Finding};
use crate::files::Files;
use crate::graph::Verified;
use crate::kicad::board::Board;
use crate::kicad::library::Library;
use crate::record::Reuse;
use crate::requirements::{self, RequirementsFile, Verification};
use crate::schematic::Drawing;
use crate::session::Session;

pub struct Layout;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    circuit: Verified<Circuit>,
    drawing: Verified<Drawing>,
    library: Library,
    plan: Option<Plan>,
    #[serde(default)]
    requirements: RequirementsFile,
    #[serde(default)]
    previous: Files,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    findings: Vec<Finding>,
    verification: Verification,
    figures: Figures,
    /// With these two a replay makes the same board on any machine.
    settings: board::Settings,
    stopped_at: Option<Step>,
    files: Files,
}

impl Stage for Layout {
    type Input = Input;
    type Output = Output;

    async fn run(
        context: &Context<'_>,
        Input { circuit, drawing, library, plan, requirements: file, previous }: Input,
    ) -> Result<Output> {
        let Session { services, assets, manifest, original, .. } = context.session;
        let sandbox = context.session.sandbox().await?;
        let _turn = services.processors.acquire().await;
        let (mut settings, mut stop_at) = (services.settings.layout.clone(), None);
        let mut limited = settings.clone();
        if let Some(original) = original.as_ref().filter(|_| manifest.reuse == Reuse::Answers) {
            settings = original.output(&context.node.path, "settings")?.unwrap_or(settings);
            stop_at = original.output(&context.node.path, "stopped_at")?;
            limited = board::Settings { time_limit: 24 * 3600, ..settings.clone() };
        }
        let intent = requirements::intent(&file.requirements, plan.map(|plan| plan.layout).unwrap_or_default());
        let inputs = Inputs {
            name: &drawing.name,
            circuit: &circuit,
            library: &library,
            drawing: &drawing,
            intent: &intent,
            previous: &previous,
            stop_at,
        };
        let board::Layout { files, mut findings, stopped_at, figures } =
            board::layout(sandbox, inputs, &limited, assets, &services.progress).await?;
        let board = files.text(&format!("{}.kicad_pcb", drawing.name)).map(Board::parse).transpose()?;
        let verification =
            requirements::verify(sandbox, &file.requirements, &analyse(&circuit, &file), board.as_ref()).await?;
        findings.extend(verification.findings.iter().filter(|finding| finding.is_error()).cloned());
        Ok(Output { findings, verification, figures, settings, stopped_at, files })
    }
}
