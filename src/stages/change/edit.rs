//! `edit`: the one stage whose model has edit tools. It cannot start without a proposal that has passed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::values::{Approved, State};
use crate::Result;
use crate::agent::{Role, Slot, Verdict};
use crate::circuit::Circuit;
use crate::project::edit::{Edit, Target};
use crate::stages::stage::unless;
use crate::stages::{Context, Stage};

pub struct Editing;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    state: State,
    approved: Approved,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    /// With the circuit that the edits gave.
    approved: Approved,
    edits: Vec<Edit>,
}

#[derive(Serialize, JsonSchema)]
pub struct Given {
    proposal: String,
    difference: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Answer {
    /// Calls of the edit tools, in order.
    edits: Vec<Edit>,
}

impl Role for Editing {
    const AGENT: &str = "editor";
    type Given = Given;
    type Answer = Answer;
}

impl Stage for Editing {
    type Input = Input;
    type Output = Output;

    fn agents() -> Vec<Slot> {
        vec![Slot::of::<Self>()]
    }

    async fn run(context: &Context<'_>, Input { state, approved }: Input) -> Result<Output> {
        let difference = approved.target.difference(&state.circuit).join("\n");
        let given = Given { proposal: json!(approved.proposal).to_string(), difference };
        let (target, edits) =
            context.ask::<Self, _>(&given, Vec::new(), |answer| judge(answer, &state.circuit, &approved)).await?;
        Ok(Output { approved: Approved { target, ..approved }, edits })
    }
}

fn judge(Answer { edits }: Answer, before: &Circuit, approved: &Approved) -> Verdict<(Target, Vec<Edit>)> {
    let target = Target { beside: approved.target.beside.clone(), ..Target::of(before, &edits, &approved.library)? };
    let (wanted, made) = (approved.target.difference(before), target.difference(before));
    let beyond =
        made.iter().filter(|line| !wanted.contains(line)).map(|line| format!("This goes beyond the proposal: {line}"));
    let missing = wanted.iter().filter(|line| !made.contains(line)).map(|line| format!("This is missing: {line}"));
    unless(beyond.chain(missing).collect(), (target, edits))
}
