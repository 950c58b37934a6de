//! Existing KiCad projects: reading one into memory, checking it, and keeping its docs true.

mod anchors;
mod baseline;
mod cache;
mod check;
mod checked;
pub mod commands;
mod discover;
mod drift;
pub mod edit;
pub mod formats;
mod hook;
mod load;
mod package;
mod pages;

use std::borrow::Cow;
use std::path::PathBuf;

pub use anchors::Anchors;
pub use baseline::{Baseline, Compared};
pub use check::Checker;
pub use checked::{Checked, Step};
pub use package::package;
pub use pages::updated_pages;

use crate::circuit::Finding;
use crate::files::{self, Files};
use crate::kicad::board::Board;
use crate::requirements::{self, RequirementsFile};
use crate::{Error, Result};

/// One KiCad project in memory. To check a change before it is made, clone it and change `files`.
#[derive(Debug, Clone)]
pub struct Project {
    pub folder: PathBuf,
    /// What the root sheet, the board and the `.kicad_pro` file are called, less their extension.
    pub name: String,
    /// Everything that a check reads, byte for byte, by its path from `folder`. A sheet or library
    /// that lies outside the folder has a path that starts with `../`.
    pub files: Files,
}

impl Project {
    /// The root sheet's path.
    pub fn schematic(&self) -> String {
        format!("{}.kicad_sch", self.name)
    }

    /// The board's path, if there is a board.
    pub fn board(&self) -> Option<String> {
        Some(format!("{}.kicad_pcb", self.name)).filter(|path| self.files.get(path).is_some())
    }

    /// The board's geometry, if there is a board.
    pub fn read_board(&self) -> Result<Option<Board>> {
        let Some(path) = self.board() else { return Ok(None) };
        Board::parse(&String::from_utf8_lossy(self.files.get(&path).unwrap_or_default())).map(Some).map_err(|cause| {
            let message = format!("{path} cannot be read: {cause}");
            Error::Failed { findings: vec![Finding::error("file-unreadable", &message).file(&path)], message }
        })
    }

    /// The content of requirements.toml, which is empty if there is no such file.
    pub fn requirements(&self) -> Result<RequirementsFile> {
        let path = self.folder.join(requirements::FILE_NAME);
        let Some(bytes) = self.files.get(requirements::FILE_NAME) else { return Ok(RequirementsFile::default()) };
        RequirementsFile::parse(&files::typed_text(&path, bytes)?, &path)
    }

    /// What writing `new` to `path` would change, as a unified diff.
    pub fn diff(&self, path: &str, new: &[u8]) -> String {
        let (old, new) = (self.files.text(path).unwrap_or_default(), String::from_utf8_lossy(new));
        similar::TextDiff::from_lines(old, &*new).unified_diff().header(path, path).to_string()
    }

    /// One of the files that people type, without its byte-order mark.
    fn text(&self, path: &str) -> Option<Cow<'_, str>> {
        Some(encoding_rs::UTF_8.decode(self.files.get(path)?).0)
    }
}
