//! A loop: gates from the outermost in, a repair at the first that fails, and then all of them again.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::execute::{Host, Scope, run_level};
use super::{FINDINGS, Gate, Graph, Loop, Node, Ports};
use crate::circuit::{Finding, Severity};
use crate::{Error, Result};

/// A warning that was answered. An error cannot be.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Accepted {
    pub finding: Finding,
    pub reason: String,
}

/// An earlier repair, as later ones are shown it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    pub findings: Vec<Finding>,
    /// The repair's output `change`: what it did.
    pub change: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GateResult {
    /// The loop that lists the gate.
    pub stage: String,
    pub attempt: u32,
    /// The findings that fail the gate; none when it passed.
    pub open: Vec<Finding>,
}

/// One trip through the gates.
struct Pass {
    scope: Scope,
    /// All that the gates reported and nobody has answered.
    findings: Vec<Finding>,
    /// The number of gates passed, and the findings that fail the next.
    passed: usize,
    open: Vec<Finding>,
}

struct Runner<'a> {
    node: &'a Node,
    host: &'a dyn Host,
    /// Each gate with the loops around it, outermost first.
    gates: Vec<(&'a Gate, Vec<(&'a Node, &'a Loop)>)>,
    /// What the loop reads from outside, its carried values, and the outputs of `once` stages.
    base: Scope,
    best: Option<Pass>,
}

/// The loop's outputs, from its best attempt if it failed.
pub(super) async fn run(node: &Node, body: &Loop, mut base: Scope, host: &dyn Host) -> (Option<Ports>, Option<Error>) {
    base.0.insert(node.name.clone(), base.resolve_all(&node.inputs));
    let (mut gates, mut around) = (Vec::new(), Vec::new());
    let mut level = (node, body);
    loop {
        around.push(level);
        gates.extend(level.1.gates.iter().map(|gate| (gate, around.clone())));
        let Some(inner) = level.1.inner.as_deref() else { break };
        level = (inner, inner.body.as_ref().expect("`inner` names a loop"));
    }
    let mut runner = Runner { node, host, gates, base, best: None };
    let failure = runner.repeat().await.err();
    let (Some(best), None | Some(Error::Failed { .. })) = (runner.best, &failure) else { return (None, failure) };
    let mut outputs = best.scope.resolve_all(&body.outputs);
    outputs.insert(FINDINGS.to_owned(), Arc::new(json!(best.findings)));
    let failure = failure.map(|failure| {
        let findings = failure.findings().iter().cloned().chain(best.findings).collect();
        Error::Failed { message: failure.to_string(), findings }
    });
    let recorded = host.looped(node, &outputs).err();
    (Some(outputs), recorded.or(failure))
}

impl Runner<'_> {
    async fn repeat(&mut self) -> Result<()> {
        let mut attempts: Vec<Attempt> = Vec::new();
        let mut tried = vec![self.carried().clone()];
        let mut repairs = BTreeMap::<&str, u32>::new();
        loop {
            let attempt = attempts.len() as u32 + 1;
            let pass = self.check(attempt).await?;
            let (mut scope, open, passed) = (pass.scope.clone(), pass.open.clone(), pass.passed);
            let errors = |pass: &Pass| pass.open.iter().filter(|finding| finding.is_error()).count();
            let merit = |pass: &Pass| (pass.passed, std::cmp::Reverse((errors(pass), pass.open.len())));
            if self.best.as_ref().is_none_or(|best| merit(&pass) >= merit(best)) {
                self.best = Some(pass);
            }
            let Some((gate, around)) = self.gates.get(passed).cloned() else { return Ok(()) };
            let (owner, limits) = *around.last().expect("a gate is in a loop");
            let ended = |code: &str, why: String| {
                let message = format!("`{}` {why}", owner.name);
                Error::Failed { findings: vec![Finding::error(code, &message)], message }
            };
            if !self.can_repair(gate) {
                return Err(Error::Failed {
                    message: format!("`{}` found errors", self.node.name),
                    findings: Vec::new(),
                });
            }
            let wording = |findings: &[Finding]| {
                findings.iter().map(|each| (each.identity(), each.message.clone())).sorted().collect_vec()
            };
            if attempts.iter().filter(|earlier| wording(&earlier.findings) == wording(&open)).count() as u32
                >= limits.patience.max(1)
            {
                return Err(ended("loop-stalled", "stalled: its repairs keep giving the same findings".into()));
            }
            for (node, limits) in &around {
                let used = repairs.entry(&node.name).or_default();
                if *used == limits.max_repairs {
                    return Err(ended("loop-exhausted", format!("ran out: `{}` allows {used} repairs", node.name)));
                }
                *used += 1;
            }

            let shown = [("open", json!(open)), ("attempts", json!(attempts))];
            scope
                .0
                .entry(self.node.name.clone())
                .or_default()
                .extend(shown.map(|(port, value)| (port.to_owned(), Arc::new(value))));
            self.run_graph(&gate.repair, &mut scope, attempt).await?;
            let outputs = gate.repair.nodes().filter_map(|node| scope.0.get(&node.name)).flatten().collect_vec();
            let change =
                outputs.iter().filter(|(port, _)| *port == "change").filter_map(|(_, text)| text.as_str()).join("\n");
            attempts.push(Attempt { findings: open, change });
            let mut carried = self.carried().clone();
            let changed = outputs.into_iter().filter(|(port, _)| self.node.inputs.contains_key(*port));
            carried.extend(changed.map(|(port, value)| (port.clone(), value.clone())));
            // A list that starts unbound is the same as an empty one.
            carried.retain(|_, value| **value != json!([]));
            if tried.contains(&carried) {
                return Err(ended("loop-stalled", "stalled: a repair gave a design that was already tried".into()));
            }
            tried.push(carried.clone());
            self.base.0.insert(self.node.name.clone(), carried);
        }
    }

    fn carried(&self) -> &Ports {
        &self.base.0[&self.node.name]
    }

    fn can_repair(&self, gate: &Gate) -> bool {
        gate.repair.nodes().any(|node| self.host.has_model() || !node.signature.needs_model)
    }

    async fn run_graph(&self, graph: &Graph, scope: &mut Scope, attempt: u32) -> Result<()> {
        run_level(graph, graph.order.iter().copied().collect(), scope, Some(attempt), self.host).await
    }

    async fn check(&mut self, attempt: u32) -> Result<Pass> {
        let mut pass = Pass { scope: self.base.clone(), findings: Vec::new(), passed: 0, open: Vec::new() };
        for (gate, around) in &self.gates {
            self.run_graph(&gate.check, &mut pass.scope, attempt).await?;
            let mut findings = Vec::new();
            for node in gate.check.nodes() {
                match pass.scope.0.get(&node.name) {
                    Some(outputs) if node.spec.once => drop(self.base.0.insert(node.name.clone(), outputs.clone())),
                    None if self.host.has_model() || !node.signature.needs_model => {
                        findings.push(Finding::error(
                            "check-not-run",
                            format!("`{}` lacks an input, so it did not run", node.name),
                        ));
                    }
                    _ => {}
                }
                findings.extend(pass.scope.findings(&node.name)?);
            }
            let accepted = gate.accepted.as_ref().and_then(|binding| pass.scope.resolve(binding));
            let accepted: Vec<Accepted> = accepted.and_then(|list| Vec::deserialize(&*list).ok()).unwrap_or_default();
            let is_accepted =
                |finding: &Finding| accepted.iter().any(|each| each.finding.identity() == finding.identity());
            pass.findings.extend(findings);
            pass.findings.retain(|finding| finding.is_error() || !is_accepted(finding));
            let mildest =
                if gate.accepted.is_some() && self.can_repair(gate) { Severity::Warning } else { Severity::Error };
            pass.open = pass
                .findings
                .iter()
                .filter(|finding| finding.severity <= mildest)
                .sorted_by_key(|finding| finding.severity)
                .cloned()
                .collect();
            let stage = around.last().expect("a gate is in a loop").0.path.clone();
            self.host.judged(GateResult { stage, attempt, open: pass.open.clone() })?;
            if !pass.open.is_empty() {
                break;
            }
            pass.passed += 1;
        }
        Ok(pass)
    }
}
