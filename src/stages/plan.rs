//! `plan`: the brief becomes blocks, rails, requirements and part queries, or is refused.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stage::{Context, Stage, unless};
use super::tools;
use super::values::{Brief, Plan};
use crate::agent::{Role, Slot, Verdict};
use crate::circuit::Finding;
use crate::knowledge::Reference;
use crate::requirements::{self, Refusal};
use crate::{Error, Result};

const MAX_QUERIES: usize = 60;

pub struct Planning;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    brief: Brief,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    pub plan: Plan,
}

#[derive(Serialize, JsonSchema)]
pub struct Given {
    brief: Brief,
    /// The titles of the reference circuits.
    references: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Plan(Box<Plan>),
    /// No circuit can meet the brief, and arithmetic shows it.
    Impossible(Refusal),
    /// The text does not ask for an electronic circuit. Say in a sentence what it is instead.
    NotElectronics(String),
}

impl Role for Planning {
    const AGENT: &str = "planner";
    const TOOLS: &[&str] = tools::LOOK_UP;
    type Given = Given;
    type Answer = Answer;
}

impl Stage for Planning {
    type Input = Input;
    type Output = Output;

    fn agents() -> Vec<Slot> {
        vec![Slot::of::<Self>()]
    }

    async fn run(context: &Context<'_>, Input { brief }: Input) -> Result<Output> {
        let references =
            Reference::all(&context.session.assets)?.iter().map(|reference| reference.title().to_owned()).collect();
        let given = Given { brief, references };
        let plan =
            context.ask::<Self, _>(&given, tools::look_up(context), |answer| judge(answer, &given.brief.0)).await??;
        Ok(Output { plan })
    }
}

/// A sound answer is a plan, or the error with which the brief is refused.
pub fn judge(answer: Answer, brief: &str) -> Verdict<Result<Plan>> {
    match answer {
        Answer::Plan(plan) => unless(complaints(&plan, brief), Ok(*plan)),
        Answer::Impossible(refusal) => {
            refusal.recompute(brief).map(|proof| Err(proof.into())).map_err(|complaint| vec![complaint])
        }
        Answer::NotElectronics(reason) => {
            let finding = Finding::error("not-electronics", reason)
                .fix("Say what the board is to do, what powers it and what connects to it.");
            Ok(Err(Error::Refused {
                message: "Refused: the brief does not ask for an electronic circuit.".into(),
                findings: vec![finding],
            }))
        }
    }
}

fn complaints(plan: &Plan, brief: &str) -> Vec<String> {
    let mut complaints = requirements::check_plan(brief, &plan.requirements, &plan.calculations);
    complaints.extend(plan.layout.check().into_iter().map(|finding| finding.message));
    if plan.blocks.is_empty() || plan.requirements.is_empty() {
        complaints.push("A plan needs at least one block and one requirement.".into());
    }
    if !(1..=MAX_QUERIES).contains(&plan.part_queries.len()) {
        complaints.push(format!("A plan needs from 1 to {MAX_QUERIES} part queries; connectors are parts too."));
    }
    let repeated = plan.part_queries.iter().map(|query| &query.purpose).duplicates();
    complaints.extend(repeated.map(|purpose| format!("Two part queries have the purpose {purpose:?}.")));
    complaints
}
