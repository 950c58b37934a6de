//! `schematic`: draws the verified circuit, and proves that KiCad reads the same nets from the drawing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stage::{Context, Stage};
use super::values::Plan;
use crate::Result;
use crate::circuit::{Circuit, Finding};
use crate::cpu::compute;
use crate::files::Files;
use crate::graph::Verified;
use crate::kicad::library::Library;
use crate::kicad::{cli, netlist};
use crate::schematic::{self, Drawing};

pub struct Schematic;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    name: String,
    circuit: Verified<Circuit>,
    plan: Option<Plan>,
    /// A project file among these keeps the user's settings.
    #[serde(default)]
    previous: Files,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    findings: Vec<Finding>,
    drawing: Drawing,
    library: Library,
    /// The sheets, the project file, the libraries and the netlist.
    files: Files,
}

impl Stage for Schematic {
    type Input = Input;
    type Output = Output;

    async fn run(context: &Context<'_>, Input { name, circuit, plan, previous }: Input) -> Result<Output> {
        let (library, drawing) = draw(context, &circuit, plan.as_ref(), &name).await?;
        let exported =
            cli::netlist(context.session.sandbox().await?, &drawing.files, &format!("{name}.kicad_sch")).await?;
        let mut files = drawing.files.clone();
        files.insert(format!("{name}.net"), exported.text);
        files.0.extend(previous.0.into_iter().filter(|(path, _)| path.ends_with(".kicad_pro")));
        Ok(Output { findings: netlist::compare(&circuit, &exported.circuit), drawing, library, files })
    }
}

pub async fn draw(
    context: &Context<'_>,
    circuit: &Circuit,
    plan: Option<&Plan>,
    name: &str,
) -> Result<(Library, Drawing)> {
    let library = context.session.catalog().await?.library_for(circuit)?;
    let (circuit, options) = (circuit.clone(), Plan::drawing_options(plan, name));
    compute(move || schematic::draft(&circuit, &library, &options).map(|drawing| (library, drawing))).await
}
