//! Replaces several files of a project as one step. What is about to be written is noted first, so that after a kill
//! the next command that loads the project completes it.

use std::fs::File;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::files::{self, Files, PARTIAL_PREFIX};
use crate::git::Repository;
use crate::project::Project;
use crate::{Error, Result};

/// Below the project's folder. It holds the record of changes, which keeps itself out of git.
pub const CHANGES: &str = ".pipeline/changes";
const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 2 << 30;

/// A change to the files of one folder.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Intent {
    format: u32,
    /// Lacks the files that are new.
    old: Files,
    new: Files,
    /// The commit's; `None` where git does not hold the project.
    message: Option<String>,
    /// The files that the commit holds: those that git tracks, and new ones.
    committed: Vec<String>,
}

fn note_path(folder: &Path) -> PathBuf {
    folder.join(CHANGES).join(".pipeline/intent.json")
}

/// Where the files are as they were before the last change.
pub fn backup_path(folder: &Path) -> PathBuf {
    note_path(folder).with_file_name("before")
}

fn lock(folder: &Path) -> Result<File> {
    files::lock(&note_path(folder).with_extension("lock"))
}

/// Whether `path` is a file below `folder`, reached through no link. Only the fab package has a hidden one.
pub fn is_inside(folder: &Path, path: &str) -> bool {
    let is_link = |part: &Path| part != Path::new("") && folder.join(part).is_symlink();
    files::stays_inside(path)
        && !path.strip_prefix("fab/.").unwrap_or(path).split(['/', '\\']).any(|part| part.starts_with('.'))
        && !Path::new(path).ancestors().any(is_link)
}

/// Fails if KiCad has any of the project's files open.
pub fn ensure_closed(project: &Project) -> Result<()> {
    let lock_of = |path: &String| {
        let file = project.folder.join(path);
        Some(file.with_file_name(format!("~{}.lck", file.file_name()?.to_str()?))).filter(|lock| lock.exists())
    };
    project.files.0.keys().find_map(lock_of).map_or(Ok(()), |lock| {
        Err(Error::Input(format!(
            "the project is open in KiCad; close it, or delete {} if a crash left that",
            lock.display()
        )))
    })
}

impl Intent {
    /// Fails unless the folder still holds `project`, KiCad has it closed, and git has all that would be replaced.
    pub fn new(project: &Project, new: Files, message: String) -> Result<Self> {
        let folder = &project.folder;
        ensure_closed(project)?;
        let read = |path: &String| Some((path.clone(), std::fs::read(folder.join(path)).ok()?));
        let edited = project
            .files
            .0
            .keys()
            .filter(|path| read(path).map(|(_, now)| now).as_deref() != project.files.get(path))
            .join(", ");
        if !edited.is_empty() {
            return Err(Error::Input(format!(
                "{edited} changed while the request was being worked on; make the request again"
            )));
        }
        if let Some(path) = new.0.keys().find(|path| !is_inside(folder, path)) {
            return Err(Error::Input(format!(
                "{path} is a link or lies outside {}, so other projects may share it",
                folder.display()
            )));
        }
        let old = Files(new.0.keys().filter_map(read).collect());
        let mut committed = Vec::new();
        if Repository::encloses(folder)? {
            let repository = Repository::at(folder);
            let unsaved = repository.uncommitted(&new)?.join(", ");
            if !unsaved.is_empty() {
                return Err(Error::Input(format!(
                    "uncommitted work is in {unsaved}; commit it and make the request again"
                )));
            }
            committed = repository.tracked(&new)?;
            if !committed.is_empty() {
                committed.extend(new.0.keys().filter(|path| old.get(path).is_none()).cloned());
            }
        }
        Ok(Self { format: FORMAT, old, new, message: Some(message).filter(|_| !committed.is_empty()), committed })
    }

    /// From here on the change will be made, whatever happens to this process.
    pub fn note(&self, folder: &Path) -> Result<()> {
        let path = note_path(folder);
        files::write_atomic(&path, &serde_json::to_vec(self).map_err(|cause| Error::writing(&path, cause))?)?;
        File::options()
            .append(true)
            .open(&path)
            .and_then(|file| file.sync_all())
            .map_err(|cause| Error::writing(&path, cause))
    }

    /// Makes the change, or on any failure none of it. Returns the commit, if there is one.
    pub fn carry_out(&self, folder: &Path) -> Result<Option<String>> {
        let _lock = lock(folder)?;
        std::fs::remove_dir_all(backup_path(folder)).ok();
        self.old.write_to(&backup_path(folder))?;
        self.note(folder)?;
        let made = self.new.write_to(folder).and_then(|()| self.commit(folder));
        if made.is_err() {
            self.roll_back(folder)?;
        }
        forget(folder)?;
        made
    }

    fn commit(&self, folder: &Path) -> Result<Option<String>> {
        let Some(message) = &self.message else { return Ok(None) };
        let repository = Repository::at(folder);
        repository.commit(&self.committed, message)?;
        Ok(repository.git(&["rev-parse", "--short", "HEAD"]).ok().map(|commit| commit.trim().to_owned()))
    }

    /// Restores each file that is as this change wrote it.
    fn roll_back(&self, folder: &Path) -> Result<()> {
        let written = self.paths_as(&self.new, folder);
        for path in &written {
            let file = folder.join(path);
            match self.old.get(path) {
                Some(old) => files::write_atomic(&file, old)?,
                None => std::fs::remove_file(&file).map_err(|cause| Error::writing(&file, cause))?,
            }
        }
        let staged = written.into_iter().filter(|path| self.committed.iter().any(|own| own == path));
        // Git may be what failed, and then it has staged nothing.
        if self.message.is_some() {
            Repository::at(folder)
                .git(&["update-index", "--add", "--remove", "--"].into_iter().chain(staged).collect_vec())
                .ok();
        }
        Ok(())
    }

    /// The changed paths that are on disk as `state` has them.
    fn paths_as(&self, state: &Files, folder: &Path) -> Vec<&str> {
        self.new
            .iter()
            .map(|(path, _)| path)
            .filter(|path| std::fs::read(folder.join(path)).ok().as_deref() == state.get(path))
            .collect()
    }
}

fn forget(folder: &Path) -> Result<()> {
    std::fs::remove_file(note_path(folder)).map_err(|cause| Error::writing(&note_path(folder), cause))
}

/// Completes a change that was cut short. If one of its files was edited since, that edit stays and the rest is undone.
pub fn recover(folder: &Path) -> Result<()> {
    let path = note_path(folder);
    // Whoever holds the lock is still at work, and removes the note before letting go.
    let Some(_lock) = path.exists().then(|| lock(folder)).transpose()?.filter(|_| path.exists()) else { return Ok(()) };
    let intent: Intent =
        serde_json::from_slice(&files::read_bytes(&path, MAX_BYTES)?).map_err(|cause| Error::reading(&path, cause))?;
    let is_ours =
        |path: &String| is_inside(folder, path) && (intent.old.get(path).is_some() || path.ends_with(".kicad_mod"));
    if intent.format != FORMAT || !intent.new.0.keys().all(is_ours) {
        return Err(Error::reading(&path, "this version of pipeline did not write it"));
    }
    let folders = intent.new.0.keys().filter_map(|path| Some(folder.join(path).parent()?.to_owned())).unique();
    for entry in folders.flat_map(|folder| folder.read_dir().into_iter().flatten().flatten()) {
        if entry.file_name().to_string_lossy().starts_with(PARTIAL_PREFIX) {
            std::fs::remove_file(entry.path()).ok();
        }
    }
    let (waiting, written) = (intent.paths_as(&intent.old, folder).len(), intent.paths_as(&intent.new, folder).len());
    if waiting + written == intent.new.0.len() {
        intent.new.write_to(folder)?;
        match intent.commit(folder) {
            Ok(_) => tracing::warn!("completed a change to {} that was cut short", folder.display()),
            Err(cause) => tracing::warn!(
                "completed a change to {} that was cut short, but could not commit it: {cause}",
                folder.display()
            ),
        }
    } else if waiting > 0 {
        intent.roll_back(folder)?;
        tracing::warn!("undid a change to {} that was cut short, as its files were edited since", folder.display());
    }
    forget(folder)
}
