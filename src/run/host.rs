//! Runs each stage for the graph, or finds its result in the record, and writes the step down.

use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use serde_json::json;

use crate::circuit::{Finding, Severity};
use crate::graph::{FINDINGS, GateResult, Host, Node, Ports};
use crate::progress::Event;
use crate::record::{Blobs, Comparison, Entry, Reuse, Step};
use crate::session::Session;
use crate::stages::{Context, kind_of};
use crate::{Error, Result, files};

pub struct Recorder<'a> {
    session: &'a Session,
    /// Everything beside its inputs that a tool's result depends on.
    fingerprint: String,
    /// In a replay: wait for the user after each stage.
    pause: Option<tokio::sync::Mutex<()>>,
}

impl<'a> Recorder<'a> {
    pub fn new(session: &'a Session, pause: bool) -> Result<Self> {
        let settings = &session.services.settings;
        // The size tells apart two builds of one version.
        let program = std::env::current_exe().and_then(|program| program.metadata()).map(|file| file.len()).ok();
        let data = settings.overrides.iter().map(|folder| folder.join("data"));
        let read = settings
            .catalog
            .libraries
            .iter()
            .cloned()
            .chain(data)
            .flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name());
        let changed: Vec<_> = read.flatten().filter_map(|file| file.metadata().ok()?.modified().ok()).collect();
        let tools = format!("{program:?} {changed:?} {:?} {:?}", settings.sandbox, settings.layout);
        let fingerprint = files::hash([env!("CARGO_PKG_VERSION"), &session.image_id()?, &tools].join("\n"));
        Ok(Self { session, fingerprint, pause: pause.then(Default::default) })
    }

    fn earlier(&self, node: &Node, key: &str) -> Option<Step> {
        let may_reuse = match &self.session.manifest.reuse {
            Reuse::Unchanged | Reuse::Tools => true,
            Reuse::Except { run_again, .. } => !run_again.contains(&node.path),
            Reuse::Answers => false,
        };
        self.session.record.find(|_, entry, this_run| match entry {
            Entry::Step(step)
                if step.key.as_deref() == Some(key) && step.error.is_none() && (this_run || may_reuse) =>
            {
                Some(step.clone())
            }
            _ => None,
        })
    }

    async fn step(&self, node: &Node, attempt: u32, inputs: Ports) -> Result<Ports> {
        let Session { record, manifest, services, .. } = self.session;
        let started = Instant::now();
        services.progress.send(Event::Started { step: node.path.clone(), attempt });
        let stored = record.store.put_ports(&inputs)?;
        let identity = json!([self.fingerprint, node.path, node.spec.kind, node.spec.command, stored]);
        let edited = manifest.edited.get(&node.path);
        let key = (!node.signature.needs_model && edited.is_none()).then(|| files::hash(identity.to_string()));
        let earlier = key.as_ref().and_then(|key| self.earlier(node, key));
        let mut step = Step {
            stage: node.path.clone(),
            attempt,
            key,
            inputs: stored,
            outputs: Blobs::new(),
            calls: Vec::new(),
            millis: 0,
            error: None,
        };
        let known = edited.or(earlier.as_ref().map(|earlier| &earlier.outputs));
        let result = match known {
            Some(outputs) => {
                step.millis = earlier.as_ref().map_or(0, |earlier| earlier.millis);
                record.store.get_ports(outputs)
            }
            None => {
                let kind = kind_of(node).expect("the graph runs its loops itself");
                let context = Context::new(self.session, node, kind)?;
                let result = kind.run(&context, inputs).await;
                (step.calls, step.millis) = context.exchanges.finish();
                step.millis += started.elapsed().as_millis() as u64;
                result
            }
        };
        match &result {
            Ok(outputs) => step.outputs = record.store.put_ports(outputs)?,
            Err(Error::Waiting { .. }) => step.error = Some("waiting for an answer".into()),
            Err(error) => step.error = Some(error.to_string()),
        }
        let (elapsed, outcome) = (Duration::from_millis(step.millis), outcome(&result, known.is_some()));
        record.append(Entry::Step(step))?;
        services.progress.send(Event::Finished { step: node.path.clone(), attempt, elapsed, outcome });
        self.pause_after(node, attempt).await?;
        result
    }

    async fn pause_after(&self, node: &Node, attempt: u32) -> Result<()> {
        let (Some(turn), Some(original), Some(user)) =
            (&self.pause, &self.session.original, self.session.services.user.clone())
        else {
            return Ok(());
        };
        let _turn = turn.lock().await;
        let comparison = Comparison::of(original, &self.session.record.trace()?, &node.path, attempt)?;
        let _ =
            tokio::task::spawn_blocking(move || user(&format!("{comparison}\nPress Enter for the next stage."))).await;
        Ok(())
    }
}

fn outcome(result: &Result<Ports>, known: bool) -> String {
    let outputs = match result {
        Ok(outputs) => outputs,
        Err(Error::Waiting { .. }) => return "waiting".into(),
        Err(Error::Refused { .. }) => return "refused".into(),
        Err(_) => return "failed".into(),
    };
    let findings: Vec<Finding> =
        outputs.get(FINDINGS).and_then(|list| serde::Deserialize::deserialize(&**list).ok()).unwrap_or_default();
    let count = |severity| match findings.iter().filter(|finding| finding.severity == severity).count() {
        0 => None,
        1 => Some(format!("1 {severity}")),
        many => Some(format!("{many} {severity}s")),
    };
    let counts: Vec<_> = [Severity::Error, Severity::Warning].into_iter().filter_map(count).collect();
    let said = if counts.is_empty() { "ok".to_owned() } else { counts.join(", ") };
    if known { format!("{said} (from the record)") } else { said }
}

impl Host for Recorder<'_> {
    fn run<'a>(&'a self, node: &'a Node, attempt: u32, inputs: Ports) -> BoxFuture<'a, Result<Ports>> {
        Box::pin(self.step(node, attempt, inputs))
    }

    fn has_model(&self) -> bool {
        self.session.manifest.uses_model
    }

    fn judged(&self, gate: GateResult) -> Result<()> {
        self.session.record.append(Entry::Gate(gate)).map(drop)
    }

    fn looped(&self, node: &Node, outputs: &Ports) -> Result<()> {
        let outputs = self.session.record.store.put_ports(outputs)?;
        let step = Step {
            stage: node.path.clone(),
            attempt: 1,
            key: None,
            inputs: Blobs::new(),
            outputs,
            calls: Vec::new(),
            millis: 0,
            error: None,
        };
        self.session.record.append(Entry::Step(step)).map(drop)
    }
}
