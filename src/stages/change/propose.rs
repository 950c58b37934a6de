//! `propose`: a model that can only read says what should change, or why nothing can.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::novelty::REQUIREMENT_FAILED;
use super::values::{Snapshot, State};
use super::{Proposal, decisions, one_line};
use crate::agent::{Role, Slot, Verdict};
use crate::circuit::{Circuit, Finding};
use crate::graph::{Accepted, Attempt};
use crate::requirements::{Refusal, Requirement};
use crate::stages::stage::unless;
use crate::stages::values::netlist_text;
use crate::stages::{Context, Stage, tools};
use crate::{Error, Result};

pub struct Propose;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    request: String,
    project: Snapshot,
    state: State,
    /// The one that was sent back, with the reasons.
    proposal: Option<Proposal>,
    #[serde(default)]
    findings: Vec<Finding>,
    #[serde(default)]
    attempts: Vec<Attempt>,
    #[serde(default)]
    accepted: Vec<Accepted>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    proposal: Proposal,
    /// The warnings of this proposal that have been answered.
    accepted: Vec<Accepted>,
    change: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Given {
    request: String,
    netlist: String,
    footprints: String,
    sheets: String,
    twins: String,
    requirements: String,
    decisions: String,
    proposal: String,
    findings: String,
    attempts: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Proposal(Box<Proposal>),
    /// No change can meet both the request and the requirements, and arithmetic shows it.
    Impossible(Refusal),
    /// Say in a sentence or two why you propose nothing, and what the user could ask for instead.
    Decline(String),
    /// Keeps your last proposal, if only warnings sent it back and each is harmless here.
    Accept(Vec<Harmless>),
}

#[derive(Deserialize, JsonSchema)]
pub struct Harmless {
    /// The warning's number in the list of findings.
    finding: usize,
    /// Why it is harmless in this design, with the numbers. It is recorded, and the user reads it.
    reason: String,
}

impl Role for Propose {
    const AGENT: &str = "proposer";
    const TOOLS: &[&str] = tools::LOOK_UP;
    type Given = Given;
    type Answer = Answer;
}

impl Stage for Propose {
    type Input = Input;
    type Output = Output;

    fn agents() -> Vec<Slot> {
        vec![Slot::of::<Self>()]
    }

    async fn run(
        context: &Context<'_>,
        Input { request, project, state, proposal, findings, attempts, accepted }: Input,
    ) -> Result<Output> {
        let project = project.open(&context.session.record);
        let (requirements, recorded) = (project.requirements()?.requirements, decisions::recorded(&project.files));
        let requirement = |each: &Requirement| format!("{}: {} Check: {}", each.id, each.text, json!(each.check));
        let attempt = |attempt: &Attempt| {
            format!("{}\nYou answered with: {}", attempt.findings.iter().join("\n"), attempt.change)
        };
        let footprints = state.circuit.parts.iter().map(|part| &part.footprint).filter(|id| !id.is_empty());
        let given = Given {
            request,
            netlist: netlist_text(&state.circuit),
            footprints: footprints.sorted().dedup().join(", "),
            sheets: sheets(&state.circuit),
            twins: state.twins.iter().map(|group| group.join(" = ")).join(", "),
            requirements: requirements.iter().map(requirement).join("\n"),
            decisions: recorded.iter().map(|(id, text)| format!("{id}: {text}")).join("\n"),
            proposal: json!(proposal).to_string(),
            findings: (1..).zip(&findings).map(|(number, finding)| format!("{number}. {finding}")).join("\n"),
            attempts: attempts.iter().map(attempt).join("\n\n"),
        };
        let ids =
            requirements.into_iter().map(|each| each.id).chain(recorded.into_iter().map(|(id, _)| id)).collect_vec();
        let last = proposal.as_ref().map(|proposal| (proposal, &*accepted));
        let judge = |answer| judge(answer, &given, &ids, last, &findings);
        context.ask::<Self, _>(&given, tools::look_up(context), judge).await?
    }
}

/// Empty for a design on one sheet.
fn sheets(circuit: &Circuit) -> String {
    let sheets = circuit.parts.iter().map(|part| (part.block.join("/"), &part.reference)).into_group_map();
    let line = |(sheet, parts): (&String, &Vec<&String>)| format!("/{sheet}: {}", parts.iter().join(", "));
    sheets.iter().filter(|_| sheets.len() > 1).sorted().map(line).join("\n")
}

fn answered(open: &[Finding], reasons: &[Harmless]) -> Verdict<Vec<Accepted>> {
    let answer = |(number, finding): (usize, &Finding)| match reasons
        .iter()
        .find(|given| given.finding == number && !given.reason.trim().is_empty())
    {
        _ if finding.is_error() => Err(format!("Finding {number} is an error, which cannot be accepted.")),
        None => Err(format!("Finding {number} has no reason. Give one, or propose something that mends it.")),
        Some(given) => Ok(Accepted { finding: finding.clone(), reason: given.reason.clone() }),
    };
    let (accepted, complaints) = (1..).zip(open).map(answer).partition_result();
    unless(complaints, accepted)
}

/// A sound answer is a proposal, or the error with which the request is refused.
fn judge(
    answer: Answer,
    given: &Given,
    ids: &[String],
    last: Option<(&Proposal, &[Accepted])>,
    open: &[Finding],
) -> Verdict<Result<Output>> {
    match answer {
        Answer::Accept(reasons) => {
            let (proposal, earlier) = last.ok_or_else(|| vec!["There is no proposal to keep yet.".into()])?;
            let accepted = [earlier, &answered(open, &reasons)?].concat();
            Ok(Ok(Output { proposal: proposal.clone(), accepted, change: "reasons to accept them".into() }))
        }
        Answer::Proposal(proposal) => {
            let named = proposal.requirements.iter().chain(proposal.decisions.iter().map(|bearing| &bearing.id));
            let unknown =
                named.filter(|id| !ids.contains(id)).map(|id| format!("There is no requirement or decision {id}."));
            let is_titled = (1..=100).contains(&one_line(&proposal.title).chars().count());
            let complaints = unknown.chain((!is_titled).then(|| "The title must be one short line.".into())).collect();
            // The reasons that were given for another proposal's warnings need not hold for this one.
            let change = json!(proposal).to_string();
            unless(complaints, Ok(Output { proposal: *proposal, accepted: Vec::new(), change }))
        }
        Answer::Impossible(refusal) => {
            let asked = [&*given.request, &given.requirements, &given.decisions].join("\n");
            refusal.recompute(&asked).map(|proof| Err(proof.into())).map_err(|complaint| vec![complaint])
        }
        Answer::Decline(reason) => {
            let message = format!("Refused: {}", one_line(&reason));
            // Giving up on a fault of the proposal's own says nothing against the request.
            if open.is_empty() || open.iter().any(|finding| finding.code == REQUIREMENT_FAILED) {
                Ok(Err(Error::Refused { message, findings: open.to_vec() }))
            } else {
                Ok(Err(Error::Failed { message: one_line(reason.trim_end_matches('.')), findings: Vec::new() }))
            }
        }
    }
}
