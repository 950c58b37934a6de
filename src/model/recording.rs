//! Saved answers for one brief, served by stage and sequence so that rewording a prompt keeps them.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::exchange::{MAX_REPLY_BYTES, Reply};
use crate::files::{self, Files};
use crate::{Error, Result};

const FORMAT: u32 = 1;
const MANIFEST: &str = "recording.toml";

#[derive(Debug, Clone)]
pub struct Recording {
    folder: PathBuf,
    answered_by: String,
}

#[derive(Debug, Clone)]
pub struct Answer {
    pub stage: String,
    pub sequence: u32,
    pub reply: Reply,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    #[serde(default)]
    brief: String,
    #[serde(default)]
    answered_by: String,
}

impl Recording {
    pub fn folder_beside(brief_path: &Path) -> PathBuf {
        brief_path.with_file_name("recording")
    }

    pub fn open(brief_path: &Path, brief_text: &str) -> Result<Self> {
        let folder = Self::folder_beside(brief_path);
        let (path, brief) = (folder.join(MANIFEST), brief_path.display());
        if !path.exists() {
            return Err(Error::Input(format!(
                "there is no recording beside {brief} ({} is missing); choose another --model, such as handoff",
                path.display()
            )));
        }
        let manifest: Manifest =
            toml::from_str(&files::read_text(&path, 1 << 16)?).map_err(|cause| Error::reading(&path, cause))?;
        if manifest.format != FORMAT {
            return Err(Error::reading(
                &path,
                format!("it has format {}, and this version reads {FORMAT}", manifest.format),
            ));
        }
        if manifest.brief != brief_hash(brief_text) {
            return Err(Error::Input(format!(
                "{} was recorded for a different brief than {brief}; choose another --model, such as handoff",
                folder.display()
            )));
        }
        Ok(Self { folder, answered_by: manifest.answered_by })
    }

    pub fn answered_by(&self) -> &str {
        &self.answered_by
    }

    pub fn reply(&self, stage: &str, sequence: u32) -> Result<Reply> {
        let path = self.folder.join(file_name(stage, sequence)?);
        if !path.exists() {
            return Err(Error::Environment(format!(
                "the recording has no answer {sequence} for stage {stage} ({} is missing); choose another --model",
                path.display()
            )));
        }
        let text = String::from_utf8(files::read_bytes(&path, MAX_REPLY_BYTES as u64)?);
        Ok(Reply::given(
            text.map_err(|cause| Error::reading(&path, cause))?,
            format!("recorded ({})", self.answered_by),
        ))
    }

    /// Replaces the recording in `folder`, which is usually [`Self::folder_beside`] the brief.
    pub fn write(folder: &Path, brief_text: &str, answers: &[Answer]) -> Result<()> {
        let answered_by = answers.iter().map(|answer| &answer.reply.model).unique().join(", ");
        let manifest = Manifest { format: FORMAT, brief: brief_hash(brief_text), answered_by };
        let manifest = toml::to_string(&manifest).map_err(|cause| Error::writing(folder, cause))?;
        let mut fresh = Files::default();
        for Answer { stage, sequence, reply } in answers {
            fresh.insert(file_name(stage, *sequence)?, reply.text.as_str());
        }
        let mut stale = answer_files(folder);
        if !stale.is_empty() && !folder.join(MANIFEST).exists() {
            return Err(Error::Input(format!("{} holds files that are not a recording", folder.display())));
        }
        stale.retain(|old| !fresh.iter().any(|(name, _)| folder.join(name) == *old));
        fresh.insert(MANIFEST, manifest);
        fresh.write_to(folder)?;
        stale.iter().try_for_each(|old| std::fs::remove_file(old).map_err(|cause| Error::writing(old, cause)))
    }
}

/// Such as `verify/fix_erc.2.json`.
fn file_name(stage: &str, sequence: u32) -> Result<String> {
    let name = format!("{stage}.{sequence}.json");
    if files::stays_inside(&name) { Ok(name) } else { Err(Error::Input(format!("{stage:?} is not a stage's path"))) }
}

fn answer_files(folder: &Path) -> Vec<PathBuf> {
    let sequence = |path: &Path| path.to_str()?.strip_suffix(".json")?.rsplit_once('.')?.1.parse::<u32>().ok();
    let paths = WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| sequence(path).is_some()).collect()
}

/// Line ends, wrapping and a byte-order mark do not make another brief.
fn brief_hash(text: &str) -> String {
    files::hash(text.trim_start_matches('\u{feff}').split_whitespace().join(" "))
}
