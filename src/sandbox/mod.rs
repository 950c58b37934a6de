//! The container in which scripts, kicad-cli and ngspice run. `docs/sandbox.md` describes it.

mod container;
mod diagnose;
mod engine;
mod folder;
mod image;
mod job;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use tokio::sync::{Mutex, Semaphore};

use crate::assets::Assets;
use crate::files::{self, Files};
use crate::progress::Progress;
use crate::{Error, Result};
use container::Container;
pub use engine::Engine;
pub use folder::FolderStream;
use image::Recipe;
pub use job::{Ending, Job, Output};
use wire::{Request, Work};

/// Where the image keeps KiCad's `symbols`, `footprints` and `demos`.
pub const KICAD_FOLDER: &str = "/usr/share/kicad";
/// The module that `kicad-cli` loads to work on a board.
pub const BOARD_EDITOR: &str = "/usr/bin/_pcbnew.kiface";
/// Where the image keeps KiCad's symbols and footprints, with SKiDL's sources, as `.tar.gz`.
pub const CATALOG_FOLDER: &str = "/opt/catalog";
/// The file that the driver runs.
pub const SCRIPT_FILE: &str = "design.py";
const LONGEST_JOB: Duration = Duration::from_hours(24);

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The Debian 13 image to build on. When it is empty or cannot be pulled, mmdebstrap makes one.
    pub base_image: String,
    /// The most that the container may use, files included.
    pub memory_mb: u32,
    /// The most that a script may allocate.
    pub script_memory_mb: u32,
    /// The processor time that a script may take.
    pub script_seconds: u32,
    /// The time that one call of kicad-cli or another command may take.
    pub command_seconds: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            base_image: "debian:trixie-slim".into(),
            memory_mb: 4096,
            script_memory_mb: 768,
            script_seconds: 20,
            command_seconds: 300,
        }
    }
}

/// One container, started on first use. Clones share it, and it ends with the last of them.
/// It runs on a thread of its own, so any runtime may use it.
#[derive(Clone)]
pub struct Sandbox(Arc<Shared>);

struct Shared {
    settings: Settings,
    assets: Assets,
    progress: Progress,
    container: Mutex<Option<Container>>,
    /// Bounds the jobs in flight, which share the container's memory.
    slots: Semaphore,
}

impl Sandbox {
    pub fn new(settings: &Settings, assets: Assets, progress: Progress) -> Self {
        let slots = Semaphore::new(std::thread::available_parallelism().map_or(4, usize::from).clamp(4, 8));
        Self(Arc::new(Shared { settings: settings.clone(), assets, progress, container: Mutex::default(), slots }))
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// A hash of everything under `docker/`, for the keys of records and caches. Needs no Docker.
    pub fn image_id(&self) -> Result<String> {
        Ok(self.recipe()?.id())
    }

    /// The image's name. It changes with KiCad's and SKiDL's versions but not with the driver.
    pub fn image_tag(&self) -> Result<String> {
        Ok(self.recipe()?.tag())
    }

    pub async fn has_image(&self) -> Result<bool> {
        image::exists(&engine::connect().await?, &self.image_tag()?).await
    }

    /// Builds the image unless it exists.
    pub async fn build_image(&self) -> Result<()> {
        self.recipe()?.build(&engine::connect().await?, &self.0.settings, &self.0.progress).await
    }

    /// Starts the container, building the image first if need be.
    pub async fn start(&self) -> Result<()> {
        self.container().await.map(drop)
    }

    /// Starts the container and imports SKiDL, so that the first script waits for neither.
    pub async fn warm_up(&self) -> Result<()> {
        let mut files = Files::default();
        files.insert(SCRIPT_FILE, "");
        self.run_script(files, Vec::new()).await.map(drop)
    }

    /// Runs a command in a fresh folder. A command that fails is no error: see [`Output::ending`].
    pub async fn run(&self, job: Job) -> Result<Output> {
        if job.command.is_empty() {
            return Err(Error::Input("a job for the container has no command".into()));
        }
        let timeout = job.timeout.unwrap_or(Duration::from_secs(self.0.settings.command_seconds.into()));
        let seconds = timeout.min(LONGEST_JOB).as_secs_f64();
        let work = Work::Command { command: job.command, collect: job.collect, seconds };
        self.submit(work, job.files).await
    }

    /// Runs the driver on the script among `files`, alone and under the limits for scripts.
    pub(crate) async fn run_script(&self, files: Files, collect: Vec<String>) -> Result<Output> {
        let Settings { script_seconds, script_memory_mb, .. } = self.0.settings;
        // The limit proper is on processor time, so that a busy machine fails no script.
        let seconds = f64::from(script_seconds) * 4.0 + 10.0;
        let memory = u64::from(script_memory_mb) << 20;
        self.submit(Work::Script { collect, seconds, cpu_seconds: script_seconds.max(1), memory }, files).await
    }

    /// The files below a folder of the image, one at a time, by their paths relative to it.
    pub async fn stream_folder(&self, folder: &str) -> Result<FolderStream> {
        Ok(folder::stream(self.container().await?, folder))
    }

    pub async fn read_folder(&self, folder: &str) -> Result<Files> {
        let (mut stream, mut files) = (self.stream_folder(folder).await?, Files::default());
        while let Some((path, content)) = stream.recv().await.transpose()? {
            files.insert(path, content);
        }
        Ok(files)
    }

    /// The running container's id, if there is one.
    pub async fn container_id(&self) -> Option<String> {
        self.0.container.lock().await.as_ref().map(|container| container.id().to_owned())
    }

    /// Removes the container and waits until it is gone. A later job starts a new one.
    pub async fn shutdown(&self) {
        if let Some(container) = self.0.container.lock().await.take() {
            container.remove().await;
        }
    }

    fn recipe(&self) -> Result<Recipe> {
        Recipe::load(&self.0.assets)
    }

    async fn container(&self) -> Result<Container> {
        let mut slot = self.0.container.lock().await;
        if let Some(container) = slot.as_ref().filter(|container| container.is_alive()) {
            return Ok(container.clone());
        }
        self.build_image().await?;
        Ok(slot.insert(Container::start(self.recipe()?, self.0.settings.clone()).await?).clone())
    }

    async fn submit(&self, work: Work, files: Files) -> Result<Output> {
        if let Some((path, _)) = files.iter().find(|(path, _)| !files::stays_inside(path)) {
            return Err(Error::Input(format!("{path} lies outside the project's folder")));
        }
        let _slot = self.0.slots.acquire().await;
        let request = Arc::new(Request { work, files });
        // A job leaves nothing behind, so one whose container died is simply run again.
        let container = self.container().await?;
        match container.run(request.clone()).await {
            Err(_) if !container.is_alive() && !container.was_removed() => self.container().await?.run(request).await,
            result => result,
        }
    }
}
