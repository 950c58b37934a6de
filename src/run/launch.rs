//! From a graph file to its execution. All that can be refused is refused before the record is touched.

use itertools::Itertools;
use tokio_util::task::AbortOnDropHandle;

use super::host::Recorder;
use crate::assets::Assets;
use crate::graph::{self, Ending, Graph, Ports};
use crate::model::{Budget, Models, Spec};
use crate::outcome::Outcome;
use crate::record::{End, Entry, FORMAT, Manifest, Record, Reuse, Trace};
use crate::sandbox::Sandbox;
use crate::session::{Answers, Services, Session};
use crate::stages::{agents_of, load_graph};
use crate::{Error, Result};

pub struct Launch {
    pub graph: Graph,
    services: Services,
    assets: Assets,
    sandbox: Sandbox,
    file: String,
    until: Option<String>,
    model: Option<Spec>,
    max_cost: Option<f64>,
    models: Option<Models>,
    /// The back ends that the graph's agents use.
    back_ends: Vec<Spec>,
    replay: Option<(Trace, bool)>,
}

/// A graph that has run, with its session still open.
pub struct Performed {
    pub session: Session,
    pub graph: Graph,
    pub ending: Ending,
}

impl Launch {
    pub fn new(services: &Services, assets: Assets, file: &str, until: Option<String>) -> Result<Self> {
        let graph = load_graph(&assets, file)?;
        if let Some(until) = until.as_ref().filter(|until| graph.nodes().all(|node| node.name != **until)) {
            let stages = graph.nodes().map(|node| &node.name).join(", ");
            return Err(Error::Input(format!("there is no top-level stage `{until}`; --until takes {stages}")));
        }
        let sandbox = Sandbox::new(&services.settings.sandbox, assets.clone(), services.progress.clone());
        let (services, file) = (services.clone(), file.to_owned());
        Ok(Self {
            graph,
            services,
            assets,
            sandbox,
            file,
            until,
            model: None,
            max_cost: None,
            models: None,
            back_ends: Vec::new(),
            replay: None,
        })
    }

    pub fn with_model(mut self, model: Option<Spec>, max_cost: Option<f64>) -> Result<Self> {
        let Services { settings, limits, progress, .. } = &self.services;
        Budget::new(&settings.model, max_cost)?;
        let models =
            Models::new(&settings.model, &self.assets, model.clone(), limits.clone())?.with_progress(progress.clone());
        for node in self.graph.all_nodes() {
            self.back_ends
                .extend(agents_of(&self.assets, node)?.iter().map(|agent| models.spec_for(&agent.name, agent.role())));
        }
        Ok(Self { model, max_cost, models: Some(models), ..self })
    }

    /// `pause` waits for the user after each stage.
    pub fn replaying(self, original: Trace, pause: bool) -> Self {
        Self { replay: Some((original, pause)), ..self }
    }

    pub fn is_recorded(&self) -> bool {
        self.back_ends.contains(&Spec::Recorded)
    }

    /// Reaches Docker and builds the image, so that neither fails after a model has been paid.
    pub async fn prepare(&self) -> Result<()> {
        let overrides = self.assets.overrides();
        if !overrides.is_empty() {
            self.services.progress.notice(format!("Using your own {}.", overrides.keys().join(", ")));
        }
        self.sandbox.build_image().await
    }

    pub fn manifest(&self, record: &Record, inputs: &Ports, reuse: Reuse) -> Result<Manifest> {
        Ok(Manifest {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            graph: self.file.clone(),
            inputs: record.store.put_ports(inputs)?,
            overrides: record.store.put(&self.assets.overrides())?,
            uses_model: self.models.is_some(),
            model: self.model.clone(),
            max_cost: self.max_cost,
            until: self.until.clone(),
            reuse,
            edited: Default::default(),
        })
    }

    pub async fn perform(self, record: Record, manifest: Manifest, resumed: bool) -> Result<Performed> {
        if self.is_recorded() {
            self.services.progress.notice("The answers come from a recording: no model is called.");
        }
        let inputs = record.store.get_ports(&manifest.inputs)?;
        record.append(Entry::Start { format: FORMAT, resumed, manifest: manifest.clone() })?;
        let budget = Budget::new(&self.services.settings.model, manifest.max_cost)?;
        record.trace()?.calls_made().for_each(|call| budget.charge(call.reply.usage, call.reply.dollars));
        // With `handoff` the process mostly ends at its next request, before it needs a container.
        let warm = self.services.warm_early && !resumed && !self.back_ends.contains(&Spec::Handoff);
        let mut session = Session::new(self.services, self.assets, self.sandbox.clone(), record, manifest);
        session.answers = session.manifest.uses_model.then(|| Answers::new(self.models, budget));
        let pause = self.replay.as_ref().is_some_and(|(_, pause)| *pause);
        session.original = self.replay.map(|(original, _)| original);
        let host = Recorder::new(&session, pause)?;
        // Should warming fail, so does the first stage that needs the container, with the same reason.
        let warming = warm.then(|| AbortOnDropHandle::new(tokio::spawn(async move { self.sandbox.warm_up().await })));
        let ending = graph::execute(&self.graph, inputs, session.manifest.until.as_deref(), &host).await;
        drop(warming);
        Ok(Performed { session, graph: self.graph, ending })
    }
}

impl Performed {
    /// Writes how the run ended into the record, and adds what every run reports.
    pub fn end(&self, outcome: Outcome) -> Result<Outcome> {
        let Session { record, answers, .. } = &self.session;
        let pending = match (&self.ending.stopped, answers) {
            (Some(Error::Waiting { request }), Some(answers)) => {
                answers.pending().into_iter().find(|pending| request.ends_with(&pending.file))
            }
            _ => None,
        };
        let (message, findings) = (outcome.text.clone(), outcome.findings.clone());
        record.append(Entry::End(End { exit_code: outcome.exit_code, message, findings, pending }))?;
        let trace = record.trace()?;
        let spending = trace.spending();
        Ok(outcome
            .with("model_calls", spending.calls)
            .with("recorded", trace.is_recorded())
            .with("tokens", spending.usage.total())
            .with("dollars", spending.dollars)
            .with("stages", trace.summary()))
    }
}
