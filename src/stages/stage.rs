//! What a stage is, and what it may use while it runs.

use std::sync::Arc;

use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::agent::{Agent, Role, Slot, Tool, Verdict};
use crate::assets::Assets;
use crate::graph::{Node, Ports, Signature, StageSpec, ports_of};
use crate::session::{Exchanges, Session};
use crate::{Error, Result};

/// The fields of `Input` and `Output` are the stage's ports.
pub trait Stage: Sync {
    type Input: DeserializeOwned + JsonSchema + Send;
    type Output: Serialize + DeserializeOwned + JsonSchema;

    /// The agents that it asks. The graph's `agent` key replaces the first.
    fn agents() -> Vec<Slot> {
        Vec::new()
    }

    fn run(context: &Context, input: Self::Input) -> impl Future<Output = Result<Self::Output>> + Send;
}

/// A stage with its types erased.
pub trait Kind: Sync {
    /// Also loads and checks the stage's agents.
    fn signature(&self, assets: &Assets, spec: &StageSpec) -> Result<Signature>;
    fn slots(&self, spec: &StageSpec) -> Vec<Slot>;
    fn run<'a>(&'a self, context: &'a Context<'a>, inputs: Ports) -> BoxFuture<'a, Result<Ports>>;
    /// Outputs that a user wrote, if they are such as the stage could have given.
    fn edited(&self, outputs: Value) -> Result<Ports, String>;
}

impl<S: Stage> Kind for S {
    fn signature(&self, assets: &Assets, spec: &StageSpec) -> Result<Signature> {
        if spec.command.is_some() {
            return Err(Error::Input("only a stage with `kind = \"command\"` has a `command`".into()));
        }
        Ok(Signature {
            inputs: ports_of(schemars::schema_for!(S::Input).as_value()),
            outputs: ports_of(schemars::schema_for!(S::Output).as_value()),
            needs_model: !agents(assets, spec, &S::agents())?.is_empty(),
        })
    }

    fn slots(&self, _: &StageSpec) -> Vec<Slot> {
        S::agents()
    }

    fn run<'a>(&'a self, context: &'a Context<'a>, inputs: Ports) -> BoxFuture<'a, Result<Ports>> {
        Box::pin(async move {
            let input = serde_json::from_value(into_object(inputs));
            let input = input
                .map_err(|cause| Error::Input(format!("`{}` cannot read its input: {cause}", context.node.name)))?;
            Ok(into_ports(S::run(context, input).await?))
        })
    }

    fn edited(&self, outputs: Value) -> Result<Ports, String> {
        let validator = jsonschema::validator_for(schemars::schema_for!(S::Output).as_value())
            .map_err(|cause| cause.to_string())?;
        validator.validate(&outputs).map_err(|cause| format!("at {}: {}", cause.instance_path(), cause.masked()))?;
        serde_json::from_value::<S::Output>(outputs).map(into_ports).map_err(|cause| cause.to_string())
    }
}

pub fn into_ports(value: impl Serialize) -> Ports {
    match serde_json::json!(value) {
        Value::Object(fields) => fields.into_iter().map(|(port, value)| (port, Arc::new(value))).collect(),
        _ => Ports::new(),
    }
}

pub fn into_object(ports: Ports) -> Value {
    ports.into_iter().map(|(port, value)| (port, Arc::unwrap_or_clone(value))).collect()
}

/// The agents that fill a stage's slots.
pub fn agents(assets: &Assets, spec: &StageSpec, slots: &[Slot]) -> Result<Vec<Agent>> {
    if spec.agent.is_some() && slots.is_empty() {
        return Err(Error::Input("it asks no model, so it has no `agent`".into()));
    }
    let name = |index: usize, slot: &Slot| spec.agent.as_deref().filter(|_| index == 0).unwrap_or(slot.agent);
    slots.iter().enumerate().map(|(index, slot)| Agent::load(assets, name(index, slot), slot)).collect()
}

pub struct Context<'a> {
    pub session: &'a Session,
    pub node: &'a Node,
    pub exchanges: Exchanges<'a>,
    /// By the name of the slot's own agent.
    pub(super) agents: Vec<(&'static str, Agent)>,
}

impl<'a> Context<'a> {
    pub fn new(session: &'a Session, node: &'a Node, kind: &dyn Kind) -> Result<Self> {
        let slots = kind.slots(&node.spec);
        let agents = slots.iter().map(|slot| slot.agent).zip(agents(&session.assets, &node.spec, &slots)?).collect();
        Ok(Self { session, node, exchanges: Exchanges::new(session, &node.path), agents })
    }

    /// Asks until `judge` accepts an answer.
    pub async fn ask<R: Role, T>(
        &self,
        given: &R::Given,
        tools: Vec<Tool<'_>>,
        judge: impl FnMut(R::Answer) -> Verdict<T> + Send,
    ) -> Result<T> {
        let (_, agent) =
            self.agents.iter().find(|(slot, _)| *slot == R::AGENT).expect("a stage lists the agents that it asks");
        agent.ask(&self.exchanges, given, tools, judge).await
    }
}

/// `Ok(result)` unless there are complaints.
pub fn unless<T>(complaints: Vec<String>, result: T) -> Verdict<T> {
    if complaints.is_empty() { Ok(result) } else { Err(complaints) }
}
