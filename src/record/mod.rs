//! The record in `.pipeline/`: an append-only journal, and the values that it names by hash.
//! Resume, replay, batch and `handoff` are all a run that finds its earlier steps here.

mod compare;
mod entry;
mod journal;
mod trace;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use compare::{Comparison, compare, difference};
pub use entry::{Blob, Blobs, Call, End, Entry, FORMAT, Manifest, Pending, Reuse, Step};
use journal::Journal;
pub use trace::{Spending, StageSummary, Trace};

use crate::graph::Ports;
use crate::{Error, Exit, Result, files};

pub const FOLDER: &str = ".pipeline";
const JOURNAL: &str = "journal.jsonl";
const MAX_BLOB_BYTES: u64 = 1 << 30;

/// Values by the hash of their JSON.
#[derive(Debug, Clone)]
pub struct Store(PathBuf);

impl Store {
    fn of(project: &Path) -> Self {
        Self(project.join(FOLDER).join("blobs"))
    }

    fn path(&self, blob: &Blob) -> PathBuf {
        self.0.join(format!("{blob}.json"))
    }

    pub fn put(&self, value: &impl Serialize) -> Result<Blob> {
        let json = serde_json::to_vec(value).map_err(|cause| Error::writing(&self.0, cause))?;
        let blob = Blob::of(&json);
        let path = self.path(&blob);
        if !path.metadata().is_ok_and(|stored| stored.len() == json.len() as u64) {
            files::write_atomic(&path, &json)?;
        }
        Ok(blob)
    }

    fn bytes(&self, blob: &Blob) -> Result<Vec<u8>> {
        let path = self.path(blob);
        let json = files::read_bytes(&path, MAX_BLOB_BYTES)?;
        if Blob::of(&json) != *blob {
            return Err(Error::reading(&path, "the record has been altered: the content does not match its hash"));
        }
        Ok(json)
    }

    pub fn get<T: DeserializeOwned>(&self, blob: &Blob) -> Result<T> {
        serde_json::from_slice(&self.bytes(blob)?).map_err(|cause| Error::reading(&self.path(blob), cause))
    }

    pub fn put_ports(&self, ports: &Ports) -> Result<Blobs> {
        ports.iter().map(|(port, value)| Ok((port.clone(), self.put(value)?))).collect()
    }

    pub fn get_ports(&self, blobs: &Blobs) -> Result<Ports> {
        blobs.iter().map(|(port, blob)| Ok((port.clone(), Arc::new(self.get::<Value>(blob)?)))).collect()
    }
}

/// A record open for writing. Only one process at a time holds it.
pub struct Record {
    project: PathBuf,
    pub store: Store,
    journal: Mutex<Journal>,
    _lock: File,
}

impl Record {
    pub fn exists(project: &Path) -> bool {
        project.join(FOLDER).join(JOURNAL).is_file()
    }

    /// When the record in `project` was last added to, if there is one.
    pub fn written(project: &Path) -> Option<std::time::SystemTime> {
        project.join(FOLDER).join(JOURNAL).metadata().ok()?.modified().ok()
    }

    /// Opens the record in `project`, or starts one.
    pub fn open(project: &Path) -> Result<Self> {
        let folder = project.join(FOLDER);
        let lock = files::try_lock(&folder.join("lock"))?.ok_or_else(|| {
            Error::Environment(format!("another pipeline process is working in {}", project.display()))
        })?;
        // Also keeps the record out of a repository that is not ours.
        files::write_atomic(&folder.join(".gitignore"), b"*\n")?;
        let journal = Mutex::new(Journal::open(&folder.join(JOURNAL))?);
        Ok(Self { project: project.to_owned(), store: Store::of(project), journal, _lock: lock })
    }

    pub fn project(&self) -> &Path {
        &self.project
    }

    /// A file of the record's folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.project.join(FOLDER).join(name)
    }

    /// Returns the entry's position, by which a step names its calls.
    pub fn append(&self, entry: Entry) -> Result<usize> {
        self.journal.lock().append(entry)
    }

    /// The newest entry that `pick` takes. It is given the entry's position, and whether it belongs to
    /// the current run, resumed or not, rather than to one that was started in this folder before it.
    pub fn find<T>(&self, mut pick: impl FnMut(usize, &Entry, bool) -> Option<T>) -> Option<T> {
        let journal = self.journal.lock();
        let start = trace::start_of_run(&journal.entries);
        journal.entries.iter().enumerate().rev().find_map(|(position, entry)| pick(position, entry, position > start))
    }

    pub fn trace(&self) -> Result<Trace> {
        Trace::of(&self.project, &self.journal.lock().entries)
    }

    /// After a run that gave up, the same answers would only fail again.
    pub fn reuse_for_new_run(&self) -> Reuse {
        let gave_up = self.trace().ok().and_then(|earlier| earlier.exit()).is_some_and(Exit::gave_up);
        if gave_up { Reuse::Tools } else { Reuse::Unchanged }
    }

    /// Starts this record as a copy of the one in `project`, checking every byte of that.
    pub fn copy_from(&self, project: &Path) -> Result<()> {
        let source = Store::of(project);
        for entry in journal::read(&project.join(FOLDER).join(JOURNAL))? {
            for blob in entry.blobs() {
                if !self.store.path(blob).exists() {
                    files::write_atomic(&self.store.path(blob), &source.bytes(blob)?)?;
                }
            }
            self.append(entry)?;
        }
        Ok(())
    }
}
