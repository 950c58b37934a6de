//! Runs a DAG: each stage as soon as those that it reads are done, independent ones together.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;
use petgraph::visit::{Dfs, Reversed, Walker};
use serde::Deserialize;
use serde_json::Value;

use super::repair_loop::{self, GateResult};
use super::{Binding, FINDINGS, Graph, Node, Ports, RUN};
use crate::circuit::{Finding, has_errors};
use crate::{Error, Result};

/// What runs the stages and keeps the record.
pub trait Host: Sync {
    /// `attempt` is the pass of the loop around the stage, from 1.
    fn run<'a>(&'a self, node: &'a Node, attempt: u32, inputs: Ports) -> BoxFuture<'a, Result<Ports>>;
    /// Without a model, the stages that need one are left out.
    fn has_model(&self) -> bool;
    fn judged(&self, gate: GateResult) -> Result<()>;
    /// A loop has ended with these outputs.
    fn looped(&self, node: &Node, outputs: &Ports) -> Result<()>;
}

/// The outputs so far, by stage.
#[derive(Debug, Clone, Default)]
pub struct Scope(pub BTreeMap<String, Ports>);

impl Scope {
    pub fn get(&self, stage: &str, port: &str) -> Option<&Arc<Value>> {
        self.0.get(stage)?.get(port).filter(|value| !value.is_null())
    }

    pub(super) fn resolve(&self, binding: &Binding) -> Option<Arc<Value>> {
        let values = binding.sources.iter().filter_map(|source| self.get(&source.stage, &source.port)).cloned();
        values.reduce(|mut all, next| {
            if binding.joined {
                match (Arc::make_mut(&mut all), Arc::unwrap_or_clone(next)) {
                    (Value::Array(all), Value::Array(next)) => all.extend(next),
                    (Value::Object(all), Value::Object(next)) => all.extend(next),
                    _ => {}
                }
            }
            all
        })
    }

    pub(super) fn resolve_all(&self, bindings: &BTreeMap<String, Binding>) -> Ports {
        bindings.iter().filter_map(|(port, binding)| Some((port.clone(), self.resolve(binding)?))).collect()
    }

    pub fn findings(&self, stage: &str) -> Result<Vec<Finding>> {
        let Some(findings) = self.get(stage, FINDINGS) else { return Ok(Vec::new()) };
        Vec::deserialize(&**findings)
            .map_err(|cause| Error::Input(format!("`{stage}` gave unreadable findings: {cause}")))
    }
}

/// Everything that ran, with the best attempt of a loop that failed, and why the run stopped if it did.
#[derive(Debug)]
pub struct Ending {
    pub scope: Scope,
    pub stopped: Option<Error>,
}

/// Runs the top-level stage `until` and all that it depends on, or else the whole graph.
pub async fn execute(graph: &Graph, inputs: Ports, until: Option<&str>, host: &dyn Host) -> Ending {
    let mut scope = Scope(BTreeMap::from([(RUN.to_owned(), inputs)]));
    let (late, mut wanted): (BTreeSet<_>, BTreeSet<_>) =
        graph.order.iter().partition(|&&index| graph.dag[index].spec.always);
    if let Some(&last) = graph.order.iter().find(|&&index| Some(graph.dag[index].name.as_str()) == until) {
        let reversed = Reversed(&graph.dag);
        wanted = Dfs::new(reversed, last).iter(reversed).filter(|index| !late.contains(index)).collect();
    }
    let mut stopped = run_level(graph, wanted, &mut scope, None, host).await.err();
    if matches!(stopped, None | Some(Error::Failed { .. })) {
        let last = run_level(graph, late, &mut scope, None, host).await.err();
        stopped = stopped.or(last);
    }
    Ending { scope, stopped }
}

/// `pass` is given inside a loop, where the gate judges the findings; at the top level each check does.
/// A stage already in `scope` is not run again. After a failure, the stages under way finish, so that no
/// paid answer is lost.
pub(super) async fn run_level(
    graph: &Graph,
    mut waiting: BTreeSet<NodeIndex>,
    scope: &mut Scope,
    pass: Option<u32>,
    host: &dyn Host,
) -> Result<()> {
    let mut unfinished = waiting.clone();
    let mut running = FuturesUnordered::new();
    let mut failures = BTreeMap::new();
    loop {
        for &index in &graph.order {
            let ready = graph.dag.neighbors_directed(index, Incoming).all(|read| !unfinished.contains(&read));
            if !ready || !waiting.remove(&index) {
                continue;
            }
            match start(&graph.dag[index], scope, pass, host) {
                Some(work) => running.push(async move { (index, work.await) }),
                None => drop(unfinished.remove(&index)),
            }
        }
        let Some((index, (outputs, failure))) = running.next().await else { break };
        let node = &graph.dag[index];
        scope.0.extend(outputs.map(|outputs| (node.name.clone(), outputs)));
        let findings = scope.findings(&node.name)?;
        let gated = (pass.is_none() && has_errors(&findings))
            .then(|| Error::Failed { message: format!("`{}` found errors", node.name), findings });
        match failure.or(gated) {
            // It stays unfinished, which holds back all that depends on it.
            Some(failure) => drop(failures.insert(index, failure)),
            None => drop(unfinished.remove(&index)),
        }
    }
    failures.into_values().next().map_or(Ok(()), Err)
}

type Work<'a> = BoxFuture<'a, (Option<Ports>, Option<Error>)>;

/// `None` when the stage has nothing to work on, as with the planner when there is no brief.
fn start<'a>(node: &'a Node, scope: &Scope, pass: Option<u32>, host: &'a dyn Host) -> Option<Work<'a>> {
    if let Some(body) = &node.body {
        return Some(Box::pin(repair_loop::run(node, body, scope.clone(), host)));
    }
    let inputs = scope.resolve_all(&node.inputs);
    let starved = node.signature.inputs.iter().any(|(name, port)| !port.optional && !inputs.contains_key(name));
    if starved || scope.0.contains_key(&node.name) || node.signature.needs_model && !host.has_model() {
        return None;
    }
    Some(Box::pin(async move {
        match host.run(node, pass.unwrap_or(1), inputs).await {
            Ok(outputs) => (Some(outputs), None),
            Err(failure) => (None, Some(failure)),
        }
    }))
}
