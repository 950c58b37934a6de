//! `select_parts`: a real symbol and footprint for each query, and never a silent substitute.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::find_parts::Found;
use super::stage::{Context, Stage, unless};
use super::tools;
use super::values::{Brief, Choice, Plan};
use crate::agent::{Role, Slot, Verdict};
use crate::catalog::Catalog;
use crate::circuit::Finding;
use crate::{Error, Result};

pub struct SelectParts;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    brief: Brief,
    plan: Plan,
    found: Vec<Found>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    chosen: Vec<Choice>,
}

#[derive(Serialize, JsonSchema)]
pub struct Given {
    brief: Brief,
    plan: String,
    candidates: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// At least one for each query.
    Parts(Vec<Choice>),
    /// The brief insists on a part that the libraries lack, and no symbol in them has its pins.
    Unavailable {
        /// The part number, as the brief spells it.
        wanted: String,
        /// The nearest real symbols, as `Library:Name`.
        nearest: Vec<String>,
        /// How they differ from it.
        difference: String,
    },
}

impl Role for SelectParts {
    const AGENT: &str = "part_selector";
    const TOOLS: &[&str] = tools::LOOK_UP;
    type Given = Given;
    type Answer = Answer;
}

impl Stage for SelectParts {
    type Input = Input;
    type Output = Output;

    fn agents() -> Vec<Slot> {
        vec![Slot::of::<Self>()]
    }

    async fn run(context: &Context<'_>, Input { brief, plan, found }: Input) -> Result<Output> {
        Ok(Output { chosen: select(context, &brief, &plan, &found).await? })
    }
}

pub async fn select(context: &Context<'_>, brief: &Brief, plan: &Plan, found: &[Found]) -> Result<Vec<Choice>> {
    let catalog = context.session.catalog().await?;
    let candidates = found
        .iter()
        .map(|Found { purpose, shortlist }| format!("### Purpose: {purpose}\nQuery: {}\n{shortlist}", shortlist.query));
    let given = Given { brief: brief.clone(), plan: plan.to_string(), candidates: candidates.format("\n").to_string() };
    let chosen = context
        .ask::<SelectParts, _>(&given, tools::look_up(context), |answer| judge(answer, catalog, brief, found))
        .await??;
    chosen
        .iter()
        .filter_map(substitution)
        .for_each(|finding| context.session.services.progress.notice(finding.message));
    Ok(chosen)
}

/// The warning that stays with a design whose part is not the one asked for.
pub fn substitution(choice: &Choice) -> Option<Finding> {
    let why = choice.substitution.as_deref().filter(|why| !why.trim().is_empty())?;
    let message = format!("{} ({}) stands in as {}: {why}", choice.value, choice.symbol, choice.purpose);
    Some(Finding::warning("part-substituted", message).subject(&choice.purpose))
}

fn judge(answer: Answer, catalog: &Catalog, brief: &Brief, found: &[Found]) -> Verdict<Result<Vec<Choice>>> {
    let mut chosen = match answer {
        Answer::Parts(chosen) => chosen,
        Answer::Unavailable { wanted, nearest, difference } => {
            let mut complaints = nearest
                .iter()
                .filter_map(|id| catalog.symbol_text(id).err())
                .map(|unknown| unknown.to_string())
                .collect_vec();
            if !brief.0.to_lowercase().contains(&wanted.to_lowercase()) {
                complaints.push(format!(
                    "The brief does not name {wanted}, so choose another part and give the substitution."
                ));
            } else if catalog.search_symbols(&wanted, 1).missing.is_empty() {
                complaints.push(format!(
                    "The libraries may have {wanted}:\n{}",
                    catalog.candidates(&wanted, tools::CANDIDATES)
                ));
            }
            let fix = format!(
                "Add its symbol and footprint to `catalog.libraries` in the settings, or allow one of the nearest: {}. {difference}",
                nearest.join(", ")
            );
            let findings =
                vec![Finding::error("part-unavailable", format!("{wanted} is in none of the libraries")).fix(fix)];
            return unless(
                complaints,
                Err(Error::Refused {
                    message: format!("Refused: the brief needs {wanted}, which is not in the libraries."),
                    findings,
                }),
            );
        }
    };
    let faults = chosen.iter().flat_map(|choice| catalog.check_choice(&choice.symbol, &choice.footprint));
    let mut complaints = faults.filter(Finding::is_error).map(|finding| finding.to_string()).collect_vec();
    for Found { purpose, shortlist } in found {
        let mut answers = chosen.iter_mut().filter(|choice| choice.purpose == *purpose).collect_vec();
        let mut is_settled = shortlist.missing.is_empty();
        for choice in &mut answers {
            if shortlist.missing.iter().any(|number| Catalog::carries_number(&choice.symbol, &choice.value, number)) {
                (choice.substitution, is_settled) = (None, true);
            }
            is_settled |= substitution(choice).is_some();
        }
        if answers.is_empty() {
            complaints.push(format!("No part has the purpose {purpose:?}."));
        } else if !is_settled {
            let missing = shortlist.missing.join(" or ");
            complaints.push(format!(
                "The libraries have no {missing}, so the part for {purpose:?} needs its `substitution`."
            ));
        }
    }
    unless(complaints, Ok(chosen))
}
