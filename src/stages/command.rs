//! `kind = "command"`: a stage that a user makes from a command, which runs in the container.

use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};

use super::stage::{Context, Kind, agents, into_ports};
use crate::agent::Slot;
use crate::assets::Assets;
use crate::circuit::{Finding, has_errors};
use crate::files::Files;
use crate::graph::{FILES, FINDINGS, Port, Ports, Signature, StageSpec};
use crate::sandbox::Job;
use crate::{Error, Result};

const FINDINGS_FILE: &str = "findings.json";
const OUT: &str = "out/";

pub struct Command;

impl Kind for Command {
    fn signature(&self, assets: &Assets, spec: &StageSpec) -> Result<Signature> {
        if spec.command.as_ref().is_none_or(Vec::is_empty) {
            return Err(Error::Input("it needs `command`, a list of the program and its arguments".into()));
        }
        agents(assets, spec, &[])?;
        let port = |name: &str| (name.to_owned(), Port::new(if name == FILES { "Files" } else { Port::ANY }));
        Ok(Signature {
            inputs: spec.bound_ports().map(port).collect(),
            outputs: [port(FILES), (FINDINGS.to_owned(), Port::new("[Finding]"))].into(),
            needs_model: false,
        })
    }

    fn slots(&self, _: &StageSpec) -> Vec<Slot> {
        Vec::new()
    }

    fn run<'a>(&'a self, context: &'a Context<'a>, inputs: Ports) -> BoxFuture<'a, Result<Ports>> {
        Box::pin(async move {
            let name = &context.node.name;
            let mut given = inputs.get(FILES).and_then(|files| Files::deserialize(&**files).ok()).unwrap_or_default();
            for (port, value) in inputs.iter().filter(|(port, _)| *port != FILES) {
                given.insert(format!("inputs/{port}.json"), format!("{value:#}"));
            }
            let job = Job::new(context.node.spec.command.iter().flatten())
                .files(given)
                .collect("out/**/*")
                .collect(FINDINGS_FILE);
            let output = context.session.sandbox().await?.run(job).await?;
            let failed = |why: String| Finding::error("command-failed", format!("`{name}` {why}")).subject(name);
            let mut findings = output
                .files
                .get(FINDINGS_FILE)
                .map_or(Ok(Vec::new()), serde_json::from_slice::<Vec<Finding>>)
                .unwrap_or_else(|cause| vec![failed(format!("wrote a {FINDINGS_FILE} that cannot be read: {cause}"))]);
            if !output.succeeded() && !has_errors(&findings) {
                findings.push(failed(format!("failed: {}", output.complaint())));
            }
            let made = output
                .files
                .0
                .into_iter()
                .filter_map(|(path, content)| Some((path.strip_prefix(OUT)?.to_owned(), content)));
            Ok(into_ports(json!({"files": Files(made.collect()), "findings": findings})))
        })
    }

    fn edited(&self, _: Value) -> Result<Ports, String> {
        Err("it is a check".into())
    }
}
