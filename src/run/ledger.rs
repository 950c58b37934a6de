//! Which files of a project we generated, known by their hashes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::record::FOLDER;
use crate::{Error, Result, files};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Ledger {
    /// The folder holds a design that passed, which no failed run may disturb.
    pub passed: bool,
    /// We made the folder's git repository, and so commit to it.
    pub own_repository: bool,
    pub files: BTreeMap<String, Generated>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Generated {
    pub stage: String,
    /// Two while the file is being replaced, so that it is still ours after a crash.
    pub hashes: Vec<String>,
}

fn path(project: &Path) -> PathBuf {
    project.join(FOLDER).join("generated.json")
}

/// An editor or git that changes only line ends or a byte-order mark has not edited a file.
pub fn fingerprint(content: &[u8]) -> String {
    match str::from_utf8(content) {
        Ok(text) => files::hash(text.trim_start_matches('\u{feff}').replace("\r\n", "\n")),
        Err(_) => files::hash(content),
    }
}

impl Ledger {
    pub fn read(project: &Path) -> Result<Self> {
        let path = path(project);
        if !path.exists() {
            return Ok(Self::default());
        }
        serde_json::from_slice(&files::read_bytes(&path, 16 << 20)?).map_err(|cause| Error::reading(&path, cause))
    }

    pub fn write(&self, project: &Path) -> Result<()> {
        files::write_atomic(&path(project), format!("{:#}\n", serde_json::json!(self)).as_bytes())
    }

    pub fn is_ours(&self, path: &str, content: &[u8]) -> bool {
        self.files.get(path).is_some_and(|generated| generated.hashes.contains(&fingerprint(content)))
    }
}
