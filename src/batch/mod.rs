//! Many briefs at once, here or on a Temporal queue's workers. `docs/batch.md` describes it.

mod briefs;
mod effort;
mod live;
mod row;
mod summary;
mod task;
pub mod temporal;

use std::fs::File;
use std::num::{NonZero, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use itertools::Itertools;
use tokio::sync::Semaphore;

pub use effort::Effort;
pub use row::Row;
pub use summary::Summary;

use crate::assets::GRAPH_FILE;
use crate::model::{Limits, Spec, Usage};
use crate::run::Launch;
use crate::sandbox::Engine;
use crate::session::Services;
use crate::settings::Batch as Settings;
use crate::{Error, Result, files};
use live::Live;
use task::Task;

/// Marks a folder as a batch's, and is locked while one works there.
const LOCK: &str = ".pipeline-batch";
/// How often the summary is rewritten while briefs finish.
const SUMMARY_INTERVAL: Duration = Duration::from_secs(2);
/// What a design's container takes at its usual peak; its cap, `sandbox.memory_mb`, is for the rare large board.
const CONTAINER_BYTES: u64 = 1 << 30;
/// A design keeps its container while it waits for a model, so a processor can serve several.
const CONTAINERS_PER_PROCESSOR: u64 = 4;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Gets a project folder for each brief, and the summary.
    pub out: PathBuf,
    /// `batch.jobs` unless given.
    pub jobs: Option<NonZero<u16>>,
    pub model: Option<Spec>,
    pub until: Option<String>,
    /// For all briefs together, with what their records have cost already.
    pub max_cost: Option<f64>,
    /// Give the briefs that failed or were refused another try.
    pub retry_failed: bool,
    /// The address of a Temporal server whose workers do the work.
    pub temporal: Option<String>,
}

enum Venue {
    Here(Box<Services>),
    Workers(temporal::Queue),
}

/// Runs the briefs among `sources`, which are files and folders, but for those that are finished and unchanged.
/// What goes wrong with a brief is in its row: an error here means that the batch as a whole could not run.
pub async fn run(services: &Services, sources: &[PathBuf], options: &Options) -> Result<Summary> {
    let (settings, out) = (&services.settings, &options.out);
    let briefs = briefs::find(sources, out, &services.progress)?;
    let (limits, assets) = (Limits::new(&settings.model, options.max_cost)?, settings.assets());
    let launch = Launch::new(services, assets.clone(), GRAPH_FILE, options.until.clone())?;
    let mut tasks = Task::for_briefs(briefs, options, settings, &assets)?;
    let mut rows = tasks.iter().map(Task::survey).collect_vec();
    let unfinished = rows.iter().positions(|row| !row.reused).collect_vec();
    rows.iter().for_each(|row| limits.budget().charge(Usage { input: row.tokens, ..Usage::default() }, row.dollars));

    let venue = match &options.temporal {
        Some(address) => {
            task::share_out(options.max_cost, &mut tasks, &rows);
            let (queue, name) = (temporal::Queue::connect(address, &settings.batch).await?, &settings.batch.queue);
            services.progress.notice(format!("Designs wait in the queue `{name}` until a `pipeline worker` has room."));
            Venue::Workers(queue)
        }
        None if unfinished.is_empty() => Venue::Here(Box::new(services.clone())),
        None => {
            launch.with_model(options.model.clone(), None)?.prepare().await?;
            let mut shared = share(services).await?;
            shared.limits = limits.clone();
            Venue::Here(Box::new(shared))
        }
    };
    let _lock = claim(out)?;

    let live = Live::new(services.progress.clone(), limits.clone(), rows.len(), rows.len() - unfinished.len());
    let jobs = options.jobs.unwrap_or(settings.batch.jobs).get().into();
    let (mut waiting, mut running) = (unfinished.into_iter(), FuturesUnordered::new());
    let (mut is_stopped, mut written) = (false, Instant::now());
    loop {
        while running.len() < jobs && !is_stopped {
            let Some(index) = waiting.next() else { break };
            let (task, progress) = (tasks[index].clone(), live.start(index));
            let work = match &venue {
                Venue::Here(services) => task.perform(services, progress).boxed(),
                Venue::Workers(queue) => queue.perform(task).boxed(),
            };
            running.push(work.map(move |row| (index, row)));
        }
        let Some((index, row)) = running.next().await else { break };
        is_stopped |= row.quota || limits.stopped().is_some();
        live.finish(index, &row);
        rows[index] = row;
        if written.elapsed() > SUMMARY_INTERVAL {
            // Should the disk be full, the write at the end says so.
            let _ = Summary::new(rows.clone(), out).write(&assets);
            written = Instant::now();
        }
    }
    let summary = Summary::new(rows, out);
    summary.write(&assets)?;
    Ok(summary)
}

/// `services` with this machine's limits on containers and layouts.
async fn share(services: &Services) -> Result<Services> {
    let Settings { containers, layouts, .. } = services.settings.batch;
    let containers = match containers {
        Some(containers) => containers.get().into(),
        None => containers_for(&Engine::describe().await?),
    };
    let processors = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let layouts = layouts.map_or((processors / 2).max(2), |layouts| layouts.get().into());
    let mut shared = services.clone();
    shared.containers = Arc::new(Semaphore::new(containers));
    shared.processors = Arc::new(Semaphore::new(layouts));
    // An early container would pass the limit, and nobody is there to answer questions.
    (shared.warm_early, shared.user) = (false, None);
    Ok(shared)
}

/// Leaves a quarter of the engine's memory to everything else.
pub fn containers_for(engine: &Engine) -> usize {
    (engine.memory_bytes / 4 * 3 / CONTAINER_BYTES).min(engine.cpus * CONTAINERS_PER_PROCESSOR).max(1) as usize
}

/// Takes the folder for this process, for as long as the file is open.
fn claim(out: &Path) -> Result<File> {
    let in_the_way = summary::FILES.into_iter().find(|name| out.join(name).exists());
    if let Some(name) = in_the_way.filter(|_| !out.join(LOCK).exists()) {
        return Err(Error::Input(format!(
            "{} holds a {name} that no batch made; choose another folder with --out",
            out.display()
        )));
    }
    files::try_lock(&out.join(LOCK))?
        .ok_or_else(|| Error::Environment(format!("another batch is working in {}", out.display())))
}
