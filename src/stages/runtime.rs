//! `runtime`: runs the script strictly in the container, and checks its parts against the catalog.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stage::{Context, Stage};
use super::values::{Parts, Script};
use crate::circuit::{Circuit, Finding, has_errors};
use crate::files::Files;
use crate::script::{self, Executed};
use crate::{Result, fab};

pub struct Runtime;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    script: Script,
    /// Given when a model wrote the script.
    parts: Option<Parts>,
    #[serde(default)]
    beside: Files,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    findings: Vec<Finding>,
    circuit: Option<Circuit>,
    /// What SKiDL's ERC says, for the next gate to judge.
    skidl_erc: Vec<Finding>,
}

impl Stage for Runtime {
    type Input = Input;
    type Output = Output;

    async fn run(context: &Context<'_>, Input { script: Script(source), parts, beside }: Input) -> Result<Output> {
        let (sandbox, catalog) = (context.session.sandbox().await?, context.session.catalog().await?);
        let mut extra = catalog.user_symbol_files()?;
        extra.extend(beside);
        let Executed { mut circuit, mut findings, erc } = script::execute(sandbox, &source, &extra).await?;
        if let Some(circuit) = &mut circuit {
            findings.extend(catalog.check_circuit(circuit));
            if let Some(parts) = &parts {
                findings.extend(script::check_selection(circuit, &parts.selection()));
                fab::mark_codes_unverified(circuit);
            }
        } else if !has_errors(&findings) {
            findings.push(Finding::error("check-not-run", "the script gave no circuit"));
        }
        Ok(Output { findings, circuit, skidl_erc: erc })
    }
}
