//! Telling the files that we wrote from those that somebody has edited since.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::files::{self, Files};
use crate::{Error, Result};

const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 512 << 20;

#[derive(Default, Serialize, Deserialize)]
struct Hashes {
    format: u32,
    files: BTreeMap<String, String>,
}

/// Git may change a text's line ends, which is no edit.
fn hash(content: &[u8]) -> String {
    files::hash(content.iter().copied().filter(|byte| *byte != b'\r').collect::<Vec<_>>())
}

/// `files` with a list of their hashes, named after `subject`.
pub fn with_hashes(mut files: Files, subject: &str) -> Files {
    let hashes = Hashes {
        format: FORMAT,
        files: files.iter().map(|(path, content)| (path.to_owned(), hash(content))).collect(),
    };
    files.insert(format!("fab/.{subject}.json"), format!("{:#}\n", serde_json::json!(hashes)));
    files
}

/// Fails if writing `files`, made by [`with_hashes`], into `folder` would replace one that is not as we left it.
pub fn refuse_edited(files: &Files, folder: &Path) -> Result<()> {
    let on_disk = |path: &str| {
        Some(folder.join(path)).filter(|path| path.exists()).map(|path| files::read_bytes(&path, MAX_BYTES)).transpose()
    };
    let is_list = |path: &str| path.starts_with("fab/.");
    let list = files.iter().find(|(path, _)| is_list(path)).map(|(path, _)| on_disk(path)).transpose()?.flatten();
    let earlier = list
        .and_then(|list| serde_json::from_slice::<Hashes>(&list).ok())
        .filter(|list| list.format == FORMAT)
        .unwrap_or_default();
    for (path, content) in files.iter().filter(|(path, _)| !is_list(path)) {
        if let Some(present) = on_disk(path)?.as_deref().map(hash)
            && present != hash(content)
            && earlier.files.get(path) != Some(&present)
        {
            let path = folder.join(path);
            return Err(Error::Input(format!(
                "{} was written or edited by someone else; move it away, or pass --force to replace it",
                path.display()
            )));
        }
    }
    Ok(())
}
