//! The worker's side: a workflow of one activity, which heartbeats while it takes a design as far as it goes.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use temporalio_common::RetryPolicy;
use temporalio_macros::{activities, workflow, workflow_methods};
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{ActivityOptions, Runtime, Worker, WorkerOptions, WorkflowContext, WorkflowResult};

use super::queue::client;
use crate::assets::GRAPH_FILE;
use crate::batch::task::Task;
use crate::batch::{Row, share};
use crate::error::innermost;
use crate::model::Limits;
use crate::progress::{Event, Progress};
use crate::run::Launch;
use crate::session::Services;
use crate::{Error, Exit, Result};

const LONGEST_DESIGN: Duration = Duration::from_hours(24);
/// A design that has killed this many workers is given up.
const MOST_ATTEMPTS: u32 = 6;
/// Up to this attempt, a failure of the environment is taken for this machine's, and another may try.
const LAST_RETRIED: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub task: Task,
    pub heartbeat_seconds: u16,
}

#[workflow]
#[derive(Default)]
pub struct Design;

#[workflow_methods]
impl Design {
    #[run]
    pub async fn run(context: &mut WorkflowContext<Self>, order: Order) -> WorkflowResult<Row> {
        let options = ActivityOptions::with_start_to_close_timeout(LONGEST_DESIGN)
            .heartbeat_timeout(Duration::from_secs(order.heartbeat_seconds.into()))
            .retry_policy(RetryPolicy::builder().maximum_attempts(MOST_ATTEMPTS).build())
            .build();
        Ok(context.execute_activity(Bench::design, order.task, options).await?)
    }
}

/// What all of a worker's designs share.
pub struct Bench(Mutex<Services>);

#[activities]
impl Bench {
    #[activity]
    pub async fn design(self: Arc<Self>, context: ActivityContext, task: Task) -> Result<Row, ActivityError> {
        let services = self.services()?;
        let (name, shown) = (task.name.clone(), services.progress.clone());
        if !task.brief.exists() {
            return Err(Error::reading(&task.brief, "a worker cannot see it; share the storage under one path").into());
        }
        shown.notice(format!("{name}: started, attempt {}", context.info().attempt));
        let stage = Arc::new(Mutex::new(String::new()));
        let reached = stage.clone();
        let progress = Progress::new(move |event| {
            if let Event::Started { step, .. } = event {
                *reached.lock() = step;
            }
        });
        let mut work = std::pin::pin!(task.perform(&services, progress));
        let mut beat = tokio::time::interval(context.info().heartbeat_timeout.unwrap_or(LONGEST_DESIGN) / 8);
        let row = loop {
            tokio::select! {
                row = &mut work => break row,
                // Also when the server has given the design to another worker, which needs the record's lock.
                () = context.cancelled() => return Err(ActivityError::cancelled()),
                _ = beat.tick() => {
                    let stage = stage.lock().clone();
                    context.record_heartbeat(stage).await?;
                }
            }
        };
        shown.notice(format!("{name}: {}  {}", row.status, row.message).trim_end());
        if row.exit_code == Exit::Environment && !row.quota && context.info().attempt <= LAST_RETRIED {
            return Err(Error::Environment(row.message).into());
        }
        Ok(row)
    }
}

impl Bench {
    /// An exhausted quota stops the designs under way, but a worker outlives it.
    fn services(&self) -> Result<Services> {
        let mut services = self.0.lock();
        if services.limits.stopped().is_some() {
            services.limits = Limits::new(&services.settings.model, None)?;
        }
        Ok(services.clone())
    }
}

/// Serves the settings' queue until the process ends.
pub async fn serve(services: &Services, address: Option<&str>) -> Result<()> {
    let settings = &services.settings;
    let client = client(address).await?;
    Launch::new(services, settings.assets(), GRAPH_FILE, None)?.prepare().await?;
    let failed =
        |cause: &dyn std::error::Error| Error::Environment(format!("the worker stopped: {}", innermost(cause)));
    let (queue, jobs) = (&settings.batch.queue, settings.batch.jobs.get());
    let tuner = TunerHolder::builder()
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(jobs.into()))
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(16))
        .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .build();
    let options = WorkerOptions::new(queue)
        .tuner(tuner)
        // The workflows are two steps long, and a cached one would wait for its dead worker.
        .max_cached_workflows(0)
        .max_heartbeat_throttle_interval(Duration::from_secs(1))
        .register_workflow::<Design>()
        .map_err(|cause| failed(&cause))?
        .register_activities(Bench(Mutex::new(share(services).await?)))
        .build();
    let runtime = Runtime::from_current_tokio(Default::default()).map_err(|cause| failed(&cause))?;
    let mut worker = Worker::new(&runtime, client, options).map_err(|cause| failed(&cause))?;
    services.progress.notice(format!("Serving the queue `{queue}`, up to {jobs} at once."));
    worker.run().await.map_err(|cause| failed(&cause))
}
