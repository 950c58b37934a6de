//! `kind = "agent"`: a stage that a user makes from an agent file, a prompt and a JSON schema.

use futures::future::BoxFuture;
use serde_json::{Value, json};

use super::stage::{Context, Kind, agents, into_ports};
use super::tools;
use crate::agent::Slot;
use crate::assets::Assets;
use crate::files::Files;
use crate::graph::{FILES, Port, Ports, Signature, StageSpec};
use crate::{Error, Result};

pub struct UserAgent;

impl Kind for UserAgent {
    fn signature(&self, assets: &Assets, spec: &StageSpec) -> Result<Signature> {
        if spec.agent.is_none() || spec.command.is_some() {
            return Err(Error::Input("it needs `agent`, the name of a file in agents/, and has no `command`".into()));
        }
        agents(assets, spec, &self.slots(spec))?;
        Ok(Signature {
            inputs: spec.bound_ports().map(|port| (port.to_owned(), Port::new(Port::ANY))).collect(),
            outputs: [("answer".to_owned(), Port::new("Answer")), (FILES.to_owned(), Port::new("Files"))].into(),
            needs_model: true,
        })
    }

    fn slots(&self, spec: &StageSpec) -> Vec<Slot> {
        vec![Slot {
            agent: "",
            tools: tools::LOOK_UP,
            variables: spec.bound_ports().map(str::to_owned).collect(),
            answer: None,
        }]
    }

    fn run<'a>(&'a self, context: &'a Context<'a>, inputs: Ports) -> BoxFuture<'a, Result<Ports>> {
        Box::pin(async move {
            let answer: Value =
                context.agents[0].1.ask(&context.exchanges, &inputs, tools::look_up(context), Ok).await?;
            let mut files = Files::default();
            match answer["markdown"].as_str() {
                Some(text) => files.insert(format!("docs/{}.md", context.node.name), text),
                None => files.insert(format!("docs/{}.json", context.node.name), format!("{answer:#}\n")),
            }
            Ok(into_ports(json!({"answer": answer, "files": files})))
        })
    }

    fn edited(&self, outputs: Value) -> Result<Ports, String> {
        serde_json::from_value::<Files>(outputs[FILES].clone()).map_err(|cause| format!("at /files: {cause}"))?;
        Ok(into_ports(outputs))
    }
}
