//! `generate`: the SKiDL script.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stage::{Context, Stage};
use super::tools;
use super::values::{Brief, Parts, Plan, Script};
use crate::Result;
use crate::agent::{Role, Slot};

pub struct Generate;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    brief: Brief,
    plan: Plan,
    parts: Parts,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    /// The whole of design.py.
    script: Script,
}

#[derive(Serialize, JsonSchema)]
pub struct Given {
    brief: Brief,
    plan: String,
    parts: String,
    references: Vec<String>,
}

impl Role for Generate {
    const AGENT: &str = "code_generator";
    const TOOLS: &[&str] = tools::LOOK_UP;
    type Given = Given;
    type Answer = Output;
}

impl Stage for Generate {
    type Input = Input;
    type Output = Output;

    fn agents() -> Vec<Slot> {
        vec![Slot::of::<Self>()]
    }

    async fn run(context: &Context<'_>, Input { brief, plan, parts }: Input) -> Result<Output> {
        let given = Given { brief, plan: plan.to_string(), parts: parts.to_string(), references: parts.references };
        context.ask::<Self, _>(&given, tools::look_up(context), Ok).await
    }
}
