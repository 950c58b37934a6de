//! `fab`: the files with which to order the board.

use schemars::JsonSchema;
use serde::Deserialize;

use super::stage::{Context, Stage};
use super::values::analyse;
use crate::Result;
use crate::circuit::Circuit;
use crate::fab::{self, Package, PartsList};
use crate::files::Files;
use crate::graph::Verified;
use crate::requirements::RequirementsFile;

pub struct Fab;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    name: String,
    circuit: Verified<Circuit>,
    /// The schematic's files and the board's.
    project: Verified<Files>,
    #[serde(default)]
    requirements: RequirementsFile,
    #[serde(default)]
    parts_list: PartsList,
}

impl Stage for Fab {
    type Input = Input;
    type Output = Package;

    async fn run(
        context: &Context<'_>,
        Input { name, circuit, project, requirements, parts_list }: Input,
    ) -> Result<Package> {
        fab::package(context.session.sandbox().await?, &project, &name, &analyse(&circuit, &requirements), &parts_list)
            .await
    }
}
