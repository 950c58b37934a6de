//! Existing KiCad projects: reading one into memory, checking it, and keeping its docs true.

mod baseline;
mod cache;
mod check;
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

pub use baseline::{Baseline, Compared};
pub use check::{Checked, Checker, Step};
pub use package::package;
pub use pages::updated_pages;

use crate::Result;
use crate::files::Files;
use crate::requirements::{self, RequirementsFile};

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

    /// The content of requirements.toml, which is empty if there is no such file.
    pub fn requirements(&self) -> Result<RequirementsFile> {
        let path = self.folder.join(requirements::FILE_NAME);
        self.text(requirements::FILE_NAME)
            .map_or_else(|| Ok(RequirementsFile::default()), |text| RequirementsFile::parse(&text, &path))
    }

    /// One of the files that people type, without its byte-order mark.
    fn text(&self, path: &str) -> Option<Cow<'_, str>> {
        Some(encoding_rs::UTF_8.decode(self.files.get(path)?).0)
    }
}
