//! `validate`: what can be known of a script without running it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stage::{Context, Stage};
use super::values::{Parts, Script};
use crate::circuit::Finding;
use crate::files::Files;
use crate::{Result, script};

pub struct Validate;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    script: Script,
    /// Without it, any part of the libraries may be used.
    parts: Option<Parts>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    findings: Vec<Finding>,
    /// design.py.
    files: Files,
}

impl Stage for Validate {
    type Input = Input;
    type Output = Output;

    async fn run(_: &Context<'_>, Input { script: Script(source), parts }: Input) -> Result<Output> {
        let findings = script::validate(&source, parts.as_ref().map(Parts::selection).as_deref());
        let mut files = Files::default();
        files.insert(script::FILE_NAME, source);
        Ok(Output { findings, files })
    }
}
