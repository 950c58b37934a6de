//! The graph, agents, prompts, Docker files and data that ship inside the binary.
//! A file of the same relative path in the overrides folder takes the built-in one's place.

use std::collections::BTreeSet;
use std::path::PathBuf;

use include_dir::{Dir, include_dir};

use crate::{Error, Result, files};

const GRAPH: &str = include_str!("../pipeline.toml");
const MAX_BYTES: u64 = 1 << 20;
static FOLDERS: [(&str, Dir); 4] = [
    ("agents", include_dir!("$CARGO_MANIFEST_DIR/agents")),
    ("prompts", include_dir!("$CARGO_MANIFEST_DIR/prompts")),
    ("docker", include_dir!("$CARGO_MANIFEST_DIR/docker")),
    ("data", include_dir!("$CARGO_MANIFEST_DIR/data")),
];

#[derive(Debug, Clone, Default)]
pub struct Assets {
    overrides: Option<PathBuf>,
}

impl Assets {
    pub fn new(overrides: Option<PathBuf>) -> Self {
        Self { overrides }
    }

    /// The user's file for `path`, if there is one.
    pub fn overridden(&self, path: &str) -> Option<PathBuf> {
        Some(self.overrides.as_ref()?.join(path)).filter(|file| files::stays_inside(path) && file.is_file())
    }

    /// The text of `path`, such as `prompts/planner.md`.
    pub fn text(&self, path: &str) -> Result<String> {
        match self.overridden(path) {
            Some(file) => files::read_text(&file, MAX_BYTES),
            None => built_in(path)
                .map(|text| text.replace("\r\n", "\n"))
                .ok_or_else(|| Error::Input(format!("{path} does not exist"))),
        }
    }

    /// The paths of the files directly in `folder`, such as `data/reference`, built in or the user's.
    pub fn list(&self, folder: &str) -> BTreeSet<String> {
        let (top, rest) = folder.split_once('/').unwrap_or((folder, ""));
        let ours = top_folder(top).and_then(|dir| if rest.is_empty() { Some(dir) } else { dir.get_dir(rest) });
        let ours = ours.into_iter().flat_map(Dir::files).map(|file| file.path().to_owned());
        let theirs = self.overrides.iter().filter_map(|root| root.join(folder).read_dir().ok()).flatten().flatten();
        ours.chain(theirs.map(|entry| entry.path()).filter(|path| path.is_file()))
            .filter_map(|path| Some(format!("{folder}/{}", path.file_name()?.to_str()?)))
            .collect()
    }
}

fn top_folder(name: &str) -> Option<&'static Dir<'static>> {
    FOLDERS.iter().find(|(top, _)| *top == name).map(|(_, dir)| dir)
}

fn built_in(path: &str) -> Option<&'static str> {
    match path.split_once('/') {
        Some((top, rest)) => top_folder(top)?.get_file(rest)?.contents_utf8(),
        None => (path == "pipeline.toml").then_some(GRAPH),
    }
}
