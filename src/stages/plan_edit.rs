//! `plan_edit`: with `--interactive`, the user answers the plan's questions and asks for changes until content.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::plan::{Answer, judge};
use super::stage::{Context, Stage};
use super::tools;
use super::values::{Brief, Plan};
use crate::Result;
use crate::agent::{Role, Slot};

const INVITATION: &str = "Answer the open questions or ask for a change, on one line. An empty line accepts the plan.";

pub struct PlanEdit;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    brief: Brief,
    plan: Plan,
    #[serde(default)]
    interactive: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    /// With all that the user added.
    brief: Brief,
    plan: Plan,
}

#[derive(Serialize, JsonSchema)]
pub struct Given {
    brief: Brief,
    plan: Plan,
    request: String,
}

impl Role for PlanEdit {
    const AGENT: &str = "plan_editor";
    const TOOLS: &[&str] = tools::LOOK_UP;
    type Given = Given;
    type Answer = Answer;
}

impl Stage for PlanEdit {
    type Input = Input;
    type Output = Output;

    fn agents() -> Vec<Slot> {
        vec![Slot::of::<Self>()]
    }

    async fn run(context: &Context<'_>, Input { mut brief, mut plan, interactive }: Input) -> Result<Output> {
        let mut refused = String::new();
        if !interactive {
            return Ok(Output { brief, plan });
        }
        loop {
            let request = context.exchanges.ask_user(format!("\n{plan}\n{refused}{INVITATION}")).await?;
            if request.is_empty() || ["ok", "y", "yes"].contains(&request.to_lowercase().as_str()) {
                break;
            }
            let amended = format!("{}\n\nThe user added, overruling what is above: {request}", brief.0.trim_end());
            let given = Given { brief: brief.clone(), plan: plan.clone(), request };
            refused.clear();
            match context.ask::<Self, _>(&given, tools::look_up(context), |answer| judge(answer, &amended)).await? {
                Ok(changed) => (brief, plan) = (Brief(amended), changed),
                Err(refusal) => {
                    let reasons: String = refusal.findings().iter().map(|finding| format!("{finding}\n")).collect();
                    refused = format!("{refusal}\n{reasons}The plan is unchanged.\n");
                }
            }
        }
        Ok(Output { brief, plan })
    }
}
