//! The graph, agents, prompts, Docker files and data that ship inside the binary.
//! A file of the same relative path in the overrides folder takes the built-in one's place.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use parking_lot::Mutex;

use crate::{Error, Result, files};

pub const GRAPH_FILE: &str = "pipeline.toml";
pub const CHANGE_FILE: &str = "change.toml";
pub const SETTINGS_FILE: &str = "pipeline.settings.toml";
const CHANGE_GRAPH: &str = include_str!("../change.toml");
const GRAPH: &str = include_str!("../pipeline.toml");
const MAX_BYTES: u64 = 1 << 20;
static FOLDERS: [(&str, Dir); 4] = [
    ("agents", include_dir!("$CARGO_MANIFEST_DIR/agents")),
    ("prompts", include_dir!("$CARGO_MANIFEST_DIR/prompts")),
    ("docker", include_dir!("$CARGO_MANIFEST_DIR/docker")),
    ("data", include_dir!("$CARGO_MANIFEST_DIR/data")),
];

/// The user's graph, agent and prompt files that differ from ours, by path.
pub type Overrides = BTreeMap<String, String>;

#[derive(Debug, Clone, Default)]
pub struct Assets {
    /// Overrides the graph, agents and prompts.
    graph_folder: Option<PathBuf>,
    /// Overrides `docker/` and `data/`.
    tool_folder: Option<PathBuf>,
    /// Those read so far, over those that a record brought.
    overrides: Arc<Mutex<Overrides>>,
}

impl Assets {
    pub fn new(overrides: Option<PathBuf>) -> Self {
        Self { graph_folder: overrides.clone(), tool_folder: overrides, ..Self::default() }
    }

    /// Many folders have a `docker/` or `data/` of their own, so those count only where they are asked for.
    pub fn in_working_folder(folder: PathBuf) -> Self {
        Self { graph_folder: Some(folder), ..Self::default() }
    }

    /// With a record's graph, agents and prompts; the folder's win only if `editable`.
    pub fn with_recorded(&self, overrides: Overrides, editable: bool) -> Self {
        let graph_folder = self.graph_folder.clone().filter(|_| editable);
        Self { graph_folder, tool_folder: self.tool_folder.clone(), overrides: Arc::new(Mutex::new(overrides)) }
    }

    /// What a record must keep to run the same graph from any folder. Load the graph first.
    pub fn overrides(&self) -> Overrides {
        self.overrides.lock().clone()
    }

    fn folder_for(&self, path: &str) -> Option<&PathBuf> {
        if is_for_tools(path) { self.tool_folder.as_ref() } else { self.graph_folder.as_ref() }
    }

    /// The user's file for `path`, if there is one.
    pub fn overridden(&self, path: &str) -> Option<PathBuf> {
        Some(self.folder_for(path)?.join(path)).filter(|file| files::stays_inside(path) && file.is_file())
    }

    /// The text of `path`, such as `prompts/planner.md`.
    pub fn text(&self, path: &str) -> Result<String> {
        let ours = built_in(path).map(|text| text.replace("\r\n", "\n"));
        let theirs = self.overridden(path).map(|file| files::read_text(&file, MAX_BYTES)).transpose()?;
        let mut overrides = self.overrides.lock();
        match &theirs {
            Some(_) if theirs == ours => drop(overrides.remove(path)),
            Some(text) if !is_for_tools(path) => drop(overrides.insert(path.to_owned(), text.clone())),
            _ => {}
        }
        let recorded = overrides.get(path).filter(|_| !is_for_tools(path)).cloned();
        theirs.or(recorded).or(ours).ok_or_else(|| Error::Input(format!("{path} does not exist")))
    }

    /// The paths of the files directly in `folder`, such as `data/reference`, built in or the user's.
    pub fn list(&self, folder: &str) -> BTreeSet<String> {
        let (top, rest) = folder.split_once('/').unwrap_or((folder, ""));
        let ours = top_folder(top).and_then(|dir| if rest.is_empty() { Some(dir) } else { dir.get_dir(rest) });
        let ours = ours.into_iter().flat_map(Dir::files).map(|file| file.path().to_owned());
        let theirs =
            self.folder_for(folder).and_then(|root| root.join(folder).read_dir().ok()).into_iter().flatten().flatten();
        ours.chain(theirs.map(|entry| entry.path()).filter(|path| path.is_file()))
            .filter_map(|path| Some(format!("{folder}/{}", path.file_name()?.to_str()?)))
            .collect()
    }
}

fn is_for_tools(path: &str) -> bool {
    matches!(path.split('/').next(), Some("docker" | "data"))
}

fn top_folder(name: &str) -> Option<&'static Dir<'static>> {
    FOLDERS.iter().find(|(top, _)| *top == name).map(|(_, dir)| dir)
}

fn built_in(path: &str) -> Option<&'static str> {
    match path.split_once('/') {
        Some((top, rest)) => top_folder(top)?.get_file(rest)?.contents_utf8(),
        None if path == CHANGE_FILE => Some(CHANGE_GRAPH),
        None => (path == GRAPH_FILE).then_some(GRAPH),
    }
}
