//! `docs`: what the code generator and the rules must know about each chosen part, each fact with its source.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stage::{Context, Stage, unless};
use super::tools;
use super::values::{Brief, Choice, PartSheet, Parts, Plan};
use crate::Result;
use crate::agent::{Role, Slot, Verdict};
use crate::circuit::facts::{Origin, PartFacts, Source};
use crate::knowledge::datasheet::{self, Datasheet};

const REFERENCES: usize = 5;
const PAGE_BYTES_PER_PART: usize = 24_000;

pub struct Docs;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    brief: Brief,
    plan: Plan,
    chosen: Vec<Choice>,
    #[serde(default)]
    datasheets: Vec<Datasheet>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    parts: Parts,
}

#[derive(Serialize, JsonSchema)]
pub struct Given {
    brief: Brief,
    blocks: String,
    parts: String,
    references: Vec<String>,
    pages: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Answer {
    guidance: Vec<Guidance>,
    facts: Vec<PartFacts>,
}

#[derive(Deserialize, JsonSchema)]
struct Guidance {
    /// `Library:Name`.
    symbol: String,
    /// How to wire it in this design: each pin that needs a part or a level, with values; pins to leave open; traps.
    wiring: String,
}

impl Role for Docs {
    const AGENT: &str = "doc_agent";
    const TOOLS: &[&str] = tools::LOOK_UP;
    type Given = Given;
    type Answer = Answer;
}

impl Stage for Docs {
    type Input = Input;
    type Output = Output;

    fn agents() -> Vec<Slot> {
        vec![Slot::of::<Self>()]
    }

    async fn run(context: &Context<'_>, Input { brief, plan, chosen, datasheets }: Input) -> Result<Output> {
        Ok(Output { parts: document(context, &brief, &plan, chosen, &datasheets).await? })
    }
}

pub async fn document(
    context: &Context<'_>,
    brief: &Brief,
    plan: &Plan,
    chosen: Vec<Choice>,
    datasheets: &[Datasheet],
) -> Result<Parts> {
    let (catalog, knowledge) = (context.session.catalog().await?, context.session.knowledge().await?);
    let symbols = chosen.iter().map(|choice| &choice.symbol).unique().collect_vec();
    let sheet = |symbol: &&String| -> Result<PartSheet> {
        let (description, pins) = (catalog.symbol_sheet(symbol)?.description, catalog.pin_table(symbol)?);
        Ok(PartSheet { symbol: (*symbol).clone(), description, pins, guidance: String::new() })
    };
    let sheets = symbols.iter().map(sheet).try_collect()?;
    let blocks = plan.blocks.iter().map(|block| format!("{}: {}", block.name, block.design)).collect_vec();
    let references = knowledge
        .references_for(&symbols, &blocks, REFERENCES)
        .iter()
        .map(|reference| reference.subcircuit().to_owned())
        .collect();
    let names =
        chosen.iter().flat_map(|choice| [choice.symbol.rsplit(':').next().unwrap_or_default(), &choice.value]).unique();
    let pages = names.flat_map(|name| datasheet::pages_for(datasheets, name, PAGE_BYTES_PER_PART));
    let pages = pages.unique_by(|page| (page.file.clone(), page.number)).join("\n\n");
    let mut parts = Parts { chosen, sheets, facts: Vec::new(), references };
    let given = Given {
        brief: brief.clone(),
        blocks: blocks.join("\n"),
        parts: parts.to_string(),
        references: parts.references.clone(),
        pages,
    };
    let answer =
        context.ask::<Docs, _>(&given, tools::look_up(context), |answer| judge(answer, &parts, datasheets)).await?;
    for sheet in &mut parts.sheets {
        sheet.guidance =
            answer.guidance.iter().filter(|each| each.symbol == sheet.symbol).map(|each| &each.wiring).join("\n");
    }
    parts.facts =
        answer.facts.into_iter().filter(|known| !(known.facts.is_empty() && known.needs.is_empty())).collect();
    for known in &mut parts.facts {
        let description =
            parts.sheets.iter().find(|sheet| sheet.symbol == known.part).map_or("", |sheet| &sheet.description);
        let facts = known.facts.iter_mut().map(|fact| (Some(fact.value), &mut fact.source));
        for (value, source) in facts.chain(known.needs.iter_mut().map(|need| (need.at_least, &mut need.source))) {
            let text = match source.origin {
                Origin::User => &brief.0,
                Origin::Library => description,
                Origin::Datasheet | Origin::Model => continue,
            };
            // Rules raise errors on the user's and the library's word, so a model may not just claim either.
            if !value.is_some_and(|value| states(text, value)) {
                *source = Origin::Model.into();
            }
        }
    }
    Ok(parts)
}

/// Whether `text` has this number, with or without an SI prefix.
fn states(text: &str, value: f64) -> bool {
    let numbers = text
        .split(|letter: char| !letter.is_ascii_digit() && letter != '.')
        .filter_map(|word| word.trim_matches('.').parse::<f64>().ok());
    numbers
        .cartesian_product(-4..=3)
        .any(|(number, power)| (number * 1000f64.powi(power) - value.abs()).abs() <= value.abs() * 1e-6)
}

fn judge(answer: Answer, parts: &Parts, datasheets: &[Datasheet]) -> Verdict<Answer> {
    let is_chosen = |name: &str| {
        let names = parts
            .chosen
            .iter()
            .flat_map(|choice| [&choice.symbol, choice.symbol.rsplit(':').next().unwrap_or_default(), &choice.value]);
        names.into_iter().any(|known| known.eq_ignore_ascii_case(name.trim()))
    };
    let named = answer.guidance.iter().map(|each| &each.symbol).chain(answer.facts.iter().map(|known| &known.part));
    let mut complaints = named
        .filter(|name| !is_chosen(name))
        .map(|name| format!("{name:?} is not the symbol or value of a part in the list."))
        .collect_vec();
    for known in &answer.facts {
        for Source { origin, citation } in
            known.facts.iter().map(|fact| &fact.source).chain(known.needs.iter().map(|need| &need.source))
        {
            match (origin, citation) {
                (Origin::Datasheet, Some(citation)) if !datasheet::quote_is_on_page(datasheets, citation) => complaints.push(format!(
                    "Page {} of {} does not say {:?}. Quote a supplied page exactly, or give the origin `model` and no citation.",
                    citation.page, citation.file, citation.quote
                )),
                (Origin::Datasheet, None) | (Origin::User | Origin::Library | Origin::Model, Some(_)) => {
                    complaints.push(format!("{}: a fact has a citation if and only if its origin is `datasheet`. What you recall has the origin `model`.", known.part));
                }
                _ => {}
            }
        }
    }
    unless(complaints.into_iter().unique().collect(), answer)
}
