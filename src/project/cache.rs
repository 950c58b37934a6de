//! Results of checks, kept outside the project under a hash of all that went into them.

use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sandbox::Sandbox;
use crate::settings::Settings;
use crate::{Result, files};

const MAX_ENTRIES: usize = 400;

/// It only ever saves time: an entry that cannot be read or written is made again.
pub struct Cache {
    folder: Option<PathBuf>,
    tools: String,
}

impl Cache {
    pub fn new(settings: &Settings, sandbox: &Sandbox) -> Result<Self> {
        // The binary stands for the rules and for the entries' format, so any other build starts afresh.
        let binary = std::env::current_exe().and_then(std::fs::metadata).ok();
        let binary = binary.and_then(|file| Some((file.len(), file.modified().ok()?)));
        let tools = format!("{binary:?} {:?} {}", sandbox.settings(), sandbox.image_id()?);
        Ok(Self { folder: binary.map(|_| settings.cache_folder().join("checks")), tools })
    }

    pub fn disabled(self) -> Self {
        Self { folder: None, ..self }
    }

    /// The entry for `inputs`, or what `make` gives, which is stored if `keep` agrees.
    pub async fn get_or_make<T: Serialize + DeserializeOwned>(
        &self,
        inputs: &str,
        make: impl Future<Output = Result<T>>,
        keep: fn(&T) -> bool,
    ) -> Result<T> {
        let Some(folder) = &self.folder else { return make.await };
        let path = folder.join(format!("{}.json", files::hash([&self.tools, inputs].join("\n"))));
        if let Some(stored) = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(stored);
        }
        let made = make.await?;
        if keep(&made) && serde_json::to_vec(&made).is_ok_and(|bytes| files::write_atomic(&path, &bytes).is_ok()) {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let dated = entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())));
            dated.sorted().rev().skip(MAX_ENTRIES).for_each(|(_, old)| drop(std::fs::remove_file(old)));
        }
        Ok(made)
    }
}
