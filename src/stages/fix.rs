//! `kind = "fix"`: a corrector patches the script, asks for other parts, or answers warnings.
//! It has no way to change a requirement or a fact, or to accept an error.

use std::fmt::Write;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::docs::{Docs, document};
use super::select_parts::{SelectParts, select};
use super::stage::{Context, Stage, unless};
use super::values::{Brief, PartQuery, Parts, Plan, Script, netlist_text};
use super::{find_parts, review, tools};
use crate::agent::{Role, Slot, Tool, Verdict};
use crate::circuit::{Circuit, Finding};
use crate::graph::{Accepted, Attempt};
use crate::knowledge::datasheet::Datasheet;
use crate::script::{Edit, apply_patches};
use crate::{Error, Result, record};

/// More than this are mostly one fault over and over; the rest come back in the next pass.
const MAX_FINDINGS: usize = 40;

pub struct Fix;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    brief: Brief,
    plan: Plan,
    script: Script,
    parts: Parts,
    findings: Vec<Finding>,
    #[serde(default)]
    attempts: Vec<Attempt>,
    #[serde(default)]
    accepted: Vec<Accepted>,
    circuit: Option<Circuit>,
    #[serde(default)]
    datasheets: Vec<Datasheet>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    script: Script,
    parts: Parts,
    accepted: Vec<Accepted>,
    /// The diagnosis and the difference that it led to.
    change: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Given {
    brief: Brief,
    plan: String,
    parts: String,
    script: Script,
    netlist: String,
    attempts: String,
    findings: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Answer {
    /// The cause of the findings and what you do about it, in a few sentences.
    diagnosis: String,
    /// Applied in order.
    edits: Vec<Edit>,
    /// One for each warning; none for errors.
    warnings: Vec<Response>,
}

#[derive(Deserialize, JsonSchema)]
struct Response {
    /// Its number in the list of findings.
    finding: usize,
    /// True if your edits mend it, false if it is harmless here and stays.
    mended: bool,
    /// What you changed, or why it is harmless, with the numbers. The user reads this.
    reason: String,
}

/// Has other or further parts selected and documented. You get their symbols, footprints and pins, and can then use them.
#[derive(Deserialize, JsonSchema)]
struct RequestParts {
    parts: Vec<PartQuery>,
}

impl Role for Fix {
    const AGENT: &str = "fix_erc";
    const TOOLS: &[&str] = &["request_parts", "search_parts", "search_footprints", "show_part", "search_docs"];
    type Given = Given;
    type Answer = Answer;
}

impl Stage for Fix {
    type Input = Input;
    type Output = Output;

    fn agents() -> Vec<Slot> {
        vec![Slot::of::<Self>(), Slot::of::<SelectParts>(), Slot::of::<Docs>()]
    }

    async fn run(context: &Context<'_>, input: Input) -> Result<Output> {
        let Input { brief, plan, script, parts, findings, attempts, mut accepted, circuit, datasheets } = input;
        let shown = &findings[..findings.len().min(MAX_FINDINGS)];
        let mut listed = (1..).zip(shown).map(|(number, finding)| format!("{number}. {finding}")).join("\n");
        if findings.len() > shown.len() {
            let _ = write!(listed, "\n{} more are not shown.", findings.len() - shown.len());
        }
        let earlier = (1..).zip(&attempts).map(|(number, Attempt { findings, change })| {
            format!(
                "### Attempt {number}\nFindings:\n{}\nRepair:\n{change}",
                findings.iter().take(MAX_FINDINGS).join("\n")
            )
        });
        let given = Given {
            brief: brief.clone(),
            plan: plan.to_string(),
            parts: parts.to_string(),
            script: script.clone(),
            netlist: circuit.as_ref().map(netlist_text).unwrap_or_default(),
            attempts: earlier.format("\n").to_string(),
            findings: listed,
        };
        let parts = Mutex::new(parts);
        let request_parts = async |RequestParts { parts: queries }| {
            let catalog = context.session.catalog().await?;
            let found = queries.iter().map(|query| find_parts::find(catalog, query)).collect_vec();
            let more = match select(context, &brief, &plan, &found).await {
                Err(Error::Refused { message, .. }) => return Ok(message),
                chosen => document(context, &brief, &plan, chosen?, &datasheets).await?,
            };
            let text = more.to_string();
            parts.lock().await.add(more);
            Ok(text)
        };
        let mut tools = tools::look_up(context);
        tools.push(Tool::new("request_parts", request_parts));
        let (patched, diagnosis, answered) =
            context.ask::<Self, _>(&given, tools, |answer| judge(answer, &script.0, shown)).await?;
        accepted.extend(answered);
        let change = format!("{diagnosis}\n{}", record::difference(&script.0, &patched));
        Ok(Output { script: Script(patched), parts: parts.into_inner(), accepted, change })
    }
}

fn judge(
    Answer { diagnosis, edits, warnings }: Answer,
    script: &str,
    findings: &[Finding],
) -> Verdict<(String, String, Vec<Accepted>)> {
    let patched = if edits.is_empty() { Ok(script.to_owned()) } else { apply_patches(script, &edits) };
    let patched = patched.map_err(|complaint| vec![complaint])?;
    let (mut complaints, mut accepted) = (Vec::new(), Vec::new());
    for (number, finding) in (1..).zip(findings) {
        let response =
            warnings.iter().find(|response| response.finding == number && !response.reason.trim().is_empty());
        match response {
            Some(Response { mended: false, .. }) if finding.is_error() => {
                complaints
                    .push(format!("Finding {number} is an error, which cannot be accepted. Mend it with an edit."));
            }
            _ if finding.is_error() => {}
            None => complaints.push(format!(
                "Finding {number} is a warning with no entry in `warnings`. Mend it or accept it, with a reason."
            )),
            Some(Response { mended: true, .. }) if patched == script => {
                complaints.push(format!("You call finding {number} mended, but the script is unchanged."))
            }
            // A check sees for itself whether its warning is gone. The review is not asked again.
            Some(Response { mended: true, .. }) if finding.code != review::CODE => {}
            Some(Response { mended, reason, .. }) => {
                let reason = if *mended { format!("Mended: {reason}") } else { reason.clone() };
                accepted.push(Accepted { finding: finding.clone(), reason });
            }
        }
    }
    unless(complaints, (patched, diagnosis, accepted))
}
