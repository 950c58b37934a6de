//! `review`: a model reads the verified netlist against the brief. It can only warn.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stage::{Context, Stage, unless};
use super::tools;
use super::values::{Brief, Parts, Plan, netlist_text};
use crate::Result;
use crate::agent::{Role, Slot, Verdict};
use crate::circuit::{Circuit, Finding};
use crate::requirements::Verification;

pub const CODE: &str = "review";

pub struct Review;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    brief: Brief,
    plan: Plan,
    parts: Parts,
    circuit: Circuit,
    verification: Option<Verification>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Output {
    findings: Vec<Finding>,
}

#[derive(Serialize, JsonSchema)]
pub struct Given {
    brief: Brief,
    assumptions: Vec<String>,
    guidance: String,
    netlist: String,
    verdicts: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Answer {
    /// Empty if the circuit is right.
    concerns: Vec<Concern>,
}

#[derive(Deserialize, JsonSchema)]
struct Concern {
    /// What goes wrong on the real board, with the numbers.
    problem: String,
    /// References of the parts involved, from the netlist.
    refs: Vec<String>,
    /// Names of the nets involved, from the netlist.
    nets: Vec<String>,
    fix: String,
}

impl Role for Review {
    const AGENT: &str = "reviewer";
    const TOOLS: &[&str] = tools::LOOK_UP;
    type Given = Given;
    type Answer = Answer;
}

impl Stage for Review {
    type Input = Input;
    type Output = Output;

    fn agents() -> Vec<Slot> {
        vec![Slot::of::<Self>()]
    }

    async fn run(context: &Context<'_>, Input { brief, plan, parts, circuit, verification }: Input) -> Result<Output> {
        let verdicts = verification.iter().flat_map(|verification| &verification.verdicts);
        let guided = parts.sheets.iter().filter(|sheet| !sheet.guidance.is_empty());
        let given = Given {
            brief,
            assumptions: plan.assumptions,
            guidance: guided
                .map(|sheet| format!("{} ({}): {}", sheet.symbol, sheet.description, sheet.guidance))
                .join("\n"),
            netlist: netlist_text(&circuit),
            verdicts: verdicts
                .map(|verdict| format!("{} ({:?}): {} {}", verdict.id, verdict.status, verdict.text, verdict.evidence))
                .join("\n"),
        };
        let findings =
            context.ask::<Self, _>(&given, tools::look_up(context), |answer| judge(answer, &circuit)).await?;
        Ok(Output { findings })
    }
}

fn judge(Answer { concerns }: Answer, circuit: &Circuit) -> Verdict<Vec<Finding>> {
    let nets = circuit.nets();
    let mut complaints = Vec::new();
    for concern in &concerns {
        if concern.refs.is_empty() && concern.nets.is_empty() {
            complaints.push(format!("Name a part or a net for: {}", concern.problem));
        }
        let parts = concern.refs.iter().filter(|reference| circuit.part(reference).is_none());
        let unknown = parts.chain(concern.nets.iter().filter(|net| !nets.contains_key(net.as_str())));
        complaints.extend(unknown.map(|name| format!("The netlist has no {name}.")));
    }
    let warning = |(number, Concern { problem, refs, nets, fix }): (u32, Concern)| {
        Finding::warning(CODE, problem).refs(refs).nets(nets).fix(fix).subject(number.to_string())
    };
    unless(complaints, (1..).zip(concerns).map(warning).collect())
}
