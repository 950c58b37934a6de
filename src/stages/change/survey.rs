//! `survey`: the project's circuit, and what `check` finds before anything changes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::novelty::caps_cosmetic;
use super::values::{Snapshot, State};
use crate::project::{Checker, Step, edit};
use crate::stages::{Context, Stage};
use crate::{Error, Result};

pub struct Survey;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    project: Snapshot,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    state: State,
}

impl Stage for Survey {
    type Input = Input;
    type Output = Output;

    async fn run(context: &Context<'_>, Input { project }: Input) -> Result<Output> {
        let (session, project) = (context.session, project.open(&context.session.record));
        let checker = Checker::new(&session.services.settings, session.sandbox().await?)?;
        let checked = checker.check(&project).await?;
        let mut unchecked = checked.steps[&Step::Files].clone();
        unchecked.retain(|finding| finding.is_error() && !caps_cosmetic(finding, checked.findings()));
        if !unchecked.is_empty() {
            let message = "the project cannot be checked in full, so no change to it could be verified".into();
            return Err(Error::Failed { message, findings: unchecked });
        }
        let (circuit, known) = (checker.circuit(&project).await?, checked.findings().cloned().collect());
        Ok(Output { state: State { circuit, known, anchors: checked.anchors, twins: edit::twins(&project)? } })
    }
}
