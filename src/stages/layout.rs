//! `layout`: places and routes the board, and checks the requirements that need one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stage::{Context, Stage};
use super::values::{Plan, analyse};
use crate::Result;
use crate::board::{self, Figures, Inputs, Intent, Step};
use crate::circuit::{Circuit, Finding};
use crate::files::Files;
use crate::graph::Verified;
use crate::kicad::board::Board;
use crate::kicad::library::Library;
use crate::record::Reuse;
use crate::requirements::{self, Check, RequirementsFile, Verification};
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
    /// The verdicts on the circuit, so that nothing is simulated twice.
    verification: Option<Verification>,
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
        Input { circuit, drawing, library, plan, requirements: file, verification, previous }: Input,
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
        // With no plan to ask, a full front is better met by the back than by failing, unless a requirement forbids it.
        let planned = plan.map_or(Intent { back_side: true, ..Intent::default() }, |plan| plan.layout);
        let intent = requirements::intent(&file.requirements, planned);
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
        let mut open = file.requirements.clone();
        open.retain(|requirement| verification.is_none() || looks_at_board(&requirement.check));
        let judged = requirements::verify(sandbox, &open, &analyse(&circuit, &file), board.as_ref()).await?;
        findings.extend(judged.findings.iter().filter(|finding| finding.is_error()).cloned());
        let verification = match verification {
            Some(earlier) => overruled(earlier, judged),
            None => judged,
        };
        Ok(Output { findings, verification, figures, settings, stopped_at, files })
    }
}

fn looks_at_board(check: &Check) -> bool {
    use Check::{BoardSize, Holes, Layers, OneSided, Packages};
    matches!(check, BoardSize { .. } | Holes { .. } | Layers { .. } | OneSided | Packages { .. })
}

fn overruled(mut earlier: Verification, later: Verification) -> Verification {
    for verdict in &mut earlier.verdicts {
        later.verdicts.iter().find(|own| own.id == verdict.id).inspect(|own| verdict.clone_from(own));
    }
    earlier.findings.extend(later.findings);
    earlier
}
