//! Project files in memory, and the ways in which they meet the disk.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Files by their relative, `/`-separated path.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "BTreeMap<String, Stored>", try_from = "BTreeMap<String, Stored>")]
pub struct Files(pub BTreeMap<String, Vec<u8>>);

impl Files {
    pub fn insert(&mut self, path: impl Into<String>, content: impl Into<Vec<u8>>) {
        self.0.insert(path.into(), content.into());
    }

    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.0.get(path).map(Vec::as_slice)
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        str::from_utf8(self.get(path)?).ok()
    }

    /// Adds `other`, whose files win.
    pub fn extend(&mut self, other: Files) {
        self.0.extend(other.0);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(path, content)| (path.as_str(), content.as_slice()))
    }

    /// Writes every file under `folder`, replacing what is there. None is replaced until all are on the disk.
    pub fn write_to(&self, folder: &Path) -> Result<()> {
        let prepare = |(path, content): (&str, &[u8])| match stays_inside(path) {
            true => Pending::new(folder.join(path), content),
            false => Err(Error::Input(format!("{path} would lie outside {}", folder.display()))),
        };
        self.iter().map(prepare).collect::<Result<Vec<_>>>()?.into_iter().try_for_each(Pending::put_in_place)
    }
}

impl schemars::JsonSchema for Files {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Files".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        BTreeMap::<String, Stored>::json_schema(generator)
    }
}

/// Text stays readable in the record, so that replay can show a difference.
#[derive(Serialize, Deserialize, schemars::JsonSchema)]
#[serde(untagged)]
enum Stored {
    Text(String),
    Binary { base64: String },
}

impl From<Files> for BTreeMap<String, Stored> {
    fn from(files: Files) -> Self {
        let store = |content| match String::from_utf8(content) {
            Ok(text) => Stored::Text(text),
            Err(error) => Stored::Binary { base64: STANDARD.encode(error.as_bytes()) },
        };
        files.0.into_iter().map(|(path, content)| (path, store(content))).collect()
    }
}

impl TryFrom<BTreeMap<String, Stored>> for Files {
    type Error = base64::DecodeError;

    fn try_from(stored: BTreeMap<String, Stored>) -> Result<Self, Self::Error> {
        let restore = |(path, content)| match content {
            Stored::Text(text) => Ok((path, text.into_bytes())),
            Stored::Binary { base64 } => Ok((path, STANDARD.decode(base64)?)),
        };
        stored.into_iter().map(restore).collect::<Result<_, _>>().map(Self)
    }
}

/// Whether a relative path names something below the folder that it is joined to.
pub fn stays_inside(path: &str) -> bool {
    !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

pub fn hash(content: impl AsRef<[u8]>) -> String {
    blake3::hash(content.as_ref()).to_hex()[..32].to_owned()
}

/// Reads a user's file of at most `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::reading(path, cause))?;
    if bytes.len() as u64 > limit {
        return Err(Error::reading(path, format!("it is larger than the limit of {} KiB", limit / 1024)));
    }
    Ok(bytes)
}

/// Reads text that a user typed or saved, with `\n` line ends and no byte-order mark.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    typed_text(path, &read_bytes(path, limit)?)
}

/// As [`read_text`], for the file at `path` that has been read already.
pub fn typed_text(path: &Path, bytes: &[u8]) -> Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || text.contains('\0') {
        return Err(Error::reading(path, "it is not UTF-8 text; save it as UTF-8"));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Replaces `path` in one step, so that a crash leaves the old content or the new.
pub fn write_atomic(path: &Path, content: &[u8]) -> Result<()> {
    Pending::new(path.to_owned(), content)?.put_in_place()
}

/// A file's new content, beside it under another name.
struct Pending {
    partial: tempfile::TempPath,
    path: PathBuf,
}

impl Pending {
    fn new(path: PathBuf, content: &[u8]) -> Result<Self> {
        let write = || -> std::io::Result<_> {
            let folder = folder_of(&path);
            std::fs::create_dir_all(folder)?;
            // Opened like any new file, so that the user's umask decides who may read it.
            let mut file =
                tempfile::Builder::new().prefix(PARTIAL_PREFIX).make_in(folder, |name| File::create_new(name))?;
            if let Ok(existing) = path.metadata() {
                file.as_file().set_permissions(existing.permissions())?;
            }
            file.write_all(content).map(|()| file.into_temp_path())
        };
        Ok(Self { partial: write().map_err(|cause| Error::writing(&path, cause))?, path })
    }

    fn put_in_place(self) -> Result<()> {
        self.partial.persist(&self.path).map_err(|failure| Error::writing(&self.path, failure.error))
    }
}

/// Waits for the lock at `path`, and holds it until the file is closed or the process ends, however that happens.
pub fn lock(path: &Path) -> Result<File> {
    let file = lock_file(path)?;
    file.lock().map(|()| file).map_err(|cause| Error::writing(path, cause))
}

/// As [`lock`], but `None` if another holds it.
pub fn try_lock(path: &Path) -> Result<Option<File>> {
    let file = lock_file(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(Error::writing(path, cause)),
    }
}

fn lock_file(path: &Path) -> Result<File> {
    std::fs::create_dir_all(folder_of(path))
        .and_then(|()| File::options().create(true).append(true).open(path))
        .map_err(|cause| Error::writing(path, cause))
}

/// The folder that holds `file`, which is `.` for a bare name.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Starts the name of a file that [`write_atomic`] has not finished; a killed process can leave one.
pub const PARTIAL_PREFIX: &str = ".pipeline-partial-";
