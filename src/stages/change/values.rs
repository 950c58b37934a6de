//! The values that pass between the stages of a change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Proposal;
use crate::circuit::{Circuit, Finding};
use crate::files::Files;
use crate::kicad::library::Library;
use crate::project::edit::Target;
use crate::project::edit::publish::CHANGES;
use crate::project::{Anchors, Project};
use crate::record::Record;

/// The ports of `run`: what the command was given.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Given {
    pub request: String,
    pub project: Snapshot,
    pub dry_run: bool,
}

/// The project as it was when the request was made.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Snapshot {
    pub name: String,
    pub files: Files,
}

impl Snapshot {
    /// `record` is that of the project's changes.
    pub fn open(self, record: &Record) -> Project {
        Project { folder: folder_of(record), name: self.name, files: self.files }
    }
}

pub fn folder_of(record: &Record) -> PathBuf {
    record.project().ancestors().nth(Path::new(CHANGES).iter().count()).unwrap_or(Path::new(".")).to_owned()
}

/// What is known of the project before the change.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct State {
    pub circuit: Circuit,
    /// All that `check` finds.
    pub known: Vec<Finding>,
    #[serde(default)]
    pub anchors: Anchors,
    /// The groups of parts that are one symbol on a repeated sheet.
    pub twins: Vec<Vec<String>>,
}

/// A proposal that has passed, with the circuit that it gives.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Approved {
    pub proposal: Proposal,
    pub target: Target,
    /// The symbols and footprints that it names.
    pub library: Library,
}

/// A change that has been made to a copy of the project, and checked there.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Applied {
    /// Those that differ.
    pub files: Files,
    pub difference: Vec<String>,
    /// All that `check` finds now.
    pub found: Vec<Finding>,
    #[serde(default)]
    pub anchors: Anchors,
    /// The nets' new names by their old.
    #[serde(default)]
    pub renamed: BTreeMap<String, String>,
    /// A sentence for each warning that was answered in place of being mended.
    #[serde(default)]
    pub answered: Vec<String>,
}
