//! `firmware`: the pin header and a scaffold, if the circuit has a microcontroller.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stage::{Context, Stage};
use crate::circuit::Circuit;
use crate::files::Files;
use crate::graph::Verified;
use crate::{Result, firmware};

pub struct Firmware;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    circuit: Verified<Circuit>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    files: Files,
}

impl Stage for Firmware {
    type Input = Input;
    type Output = Output;

    async fn run(_: &Context<'_>, Input { circuit }: Input) -> Result<Output> {
        Ok(Output { files: firmware::generate(&circuit) })
    }
}
