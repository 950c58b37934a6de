//! What one process's turn at a run holds: its record, its container and its models.

mod answers;

use std::sync::Arc;

use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};

pub use answers::{Answers, BRIEF_FILE, Exchanges};

use crate::assets::Assets;
use crate::catalog::Catalog;
use crate::knowledge::Knowledge;
use crate::model::Limits;
use crate::progress::Progress;
use crate::record::{Manifest, Record, Trace};
use crate::sandbox::Sandbox;
use crate::settings::Settings;
use crate::{Error, Result};

/// Shows the user a text and waits for a line; `None` when there is no more input.
pub type User = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// What all the runs of a process share. Clones share the limits.
#[derive(Clone)]
pub struct Services {
    pub settings: Arc<Settings>,
    pub progress: Progress,
    pub limits: Limits,
    /// A run holds one from its first use of the container to its end.
    pub containers: Arc<Semaphore>,
    /// Held while a board is laid out.
    pub processors: Arc<Semaphore>,
    /// Whether to start the container while the first model calls are under way.
    pub warm_early: bool,
    pub user: Option<User>,
    catalog: Arc<OnceCell<Catalog>>,
    knowledge: Arc<OnceCell<Knowledge>>,
}

impl Services {
    /// With no limit on containers or processors.
    pub fn new(settings: Settings, progress: Progress) -> Result<Self> {
        let unlimited = || Arc::new(Semaphore::new(Semaphore::MAX_PERMITS));
        Ok(Self {
            limits: Limits::new(&settings.model, None)?,
            settings: Arc::new(settings),
            progress,
            containers: unlimited(),
            processors: unlimited(),
            warm_early: true,
            user: None,
            catalog: Arc::default(),
            knowledge: Arc::default(),
        })
    }
}

pub struct Session {
    pub services: Services,
    pub assets: Assets,
    pub record: Record,
    pub manifest: Manifest,
    /// `None` in a run without a model.
    pub answers: Option<Answers>,
    /// The run that this one replays.
    pub original: Option<Trace>,
    sandbox: Sandbox,
    container: OnceCell<OwnedSemaphorePermit>,
}

impl Session {
    pub fn new(services: Services, assets: Assets, sandbox: Sandbox, record: Record, manifest: Manifest) -> Self {
        Self { services, assets, record, manifest, answers: None, original: None, sandbox, container: OnceCell::new() }
    }

    /// Waits for a turn where containers are limited.
    pub async fn sandbox(&self) -> Result<&Sandbox> {
        let turn = self.container.get_or_try_init(|| self.services.containers.clone().acquire_owned()).await;
        turn.map(|_| &self.sandbox).map_err(|_| Error::Environment("the batch was stopped".into()))
    }

    pub async fn catalog(&self) -> Result<&Catalog> {
        let Services { settings, progress, catalog, .. } = &self.services;
        catalog.get_or_try_init(|| Catalog::open(settings, &self.sandbox, progress)).await
    }

    pub async fn knowledge(&self) -> Result<&Knowledge> {
        self.services.knowledge.get_or_try_init(async || Knowledge::new(self.catalog().await?, &self.assets)).await
    }

    pub fn image_id(&self) -> Result<String> {
        self.sandbox.image_id()
    }

    /// Removes the container, and then gives up the record.
    pub async fn close(self) {
        self.sandbox.shutdown().await;
    }
}
