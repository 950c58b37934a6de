//! `find_parts`: runs the plan's queries on the catalog, with no model.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stage::{Context, Stage};
use super::tools::CANDIDATES;
use super::values::{PartQuery, Plan};
use crate::Result;
use crate::catalog::{Catalog, Shortlist};

pub struct FindParts;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    plan: Plan,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    found: Vec<Found>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Found {
    pub purpose: String,
    pub shortlist: Shortlist,
}

impl Stage for FindParts {
    type Input = Input;
    type Output = Output;

    async fn run(context: &Context<'_>, Input { plan }: Input) -> Result<Output> {
        let catalog = context.session.catalog().await?;
        Ok(Output { found: plan.part_queries.iter().map(|query| find(catalog, query)).collect() })
    }
}

pub fn find(catalog: &Catalog, query: &PartQuery) -> Found {
    Found { purpose: query.purpose.clone(), shortlist: catalog.candidates(&query.query, CANDIDATES) }
}
