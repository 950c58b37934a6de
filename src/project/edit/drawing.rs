//! A project's sheets while they are being edited. Each step reads its sheet afresh, and so sees the steps before it.

use std::collections::BTreeMap;

use super::cannot;
use super::dialect::KICAD_8;
use super::sheet::{Placing, Sheet, parse};
use crate::Result;
use crate::files::Files;
use crate::kicad::cli::hierarchy::{Hierarchy, project_settings, resolve, top_level};
use crate::kicad::library::Library;
use crate::kicad::sexpr::Patch;
use crate::project::Project;

#[derive(Clone)]
pub struct Drawing<'a> {
    pub project: &'a str,
    pub library: &'a Library,
    /// Both by the file's path.
    pub placings: BTreeMap<String, Vec<Placing>>,
    texts: BTreeMap<String, String>,
}

impl<'a> Drawing<'a> {
    pub fn of(project: &'a Project, library: &'a Library) -> Result<Self> {
        let root = project.schematic();
        // Refuses a sheet that is missing or holds itself.
        Hierarchy::read(&project.files, &root)?;
        let mut drawing = Self { project: &project.name, library, placings: BTreeMap::new(), texts: BTreeMap::new() };
        for top in top_level(&project_settings(&project.files, &root)?, &root) {
            drawing.visit(&project.files, &top, None)?;
        }
        Ok(drawing)
    }

    fn visit(&mut self, files: &Files, file: &str, placing: Option<Placing>) -> Result<()> {
        let text = files.text(file).ok_or_else(|| cannot(format!("{file} is not UTF-8 text")))?;
        let root = parse(text)?;
        let own = || Placing { uuids: format!("/{}", root.value("uuid").unwrap_or_default()), names: "/".into() };
        let placing = placing.unwrap_or_else(own);
        self.texts.entry(file.into()).or_insert_with(|| text.into());
        self.placings.entry(file.into()).or_default().push(placing.clone());
        for sheet in root.children("sheet") {
            let field = |new, old| sheet.property(new).or_else(|| sheet.property(old)).unwrap_or_default();
            let below = Placing {
                uuids: format!("{}/{}", placing.uuids, sheet.value("uuid").unwrap_or_default()),
                names: format!("{}{}/", placing.names, field("Sheetname", "Sheet name")),
            };
            self.visit(files, &resolve(file, &field("Sheetfile", "Sheet file")), Some(below))?;
        }
        Ok(())
    }

    pub fn files(&self) -> Vec<String> {
        self.texts.keys().cloned().collect()
    }

    /// The files in whose text `words` stand, which spares reading the others.
    pub fn files_with(&self, words: &str) -> Vec<String> {
        self.texts.iter().filter(|(_, text)| text.contains(words)).map(|(file, _)| file.clone()).collect()
    }

    pub fn is_repeated(&self, file: &str) -> bool {
        self.placings[file].len() > 1
    }

    pub fn sheet(&self, file: &str) -> Result<Sheet<'_>> {
        Sheet::read(&self.texts[file], &self.placings[file])
    }

    pub fn change<T>(&mut self, file: &str, step: impl FnOnce(&Self, &Sheet, &mut Patch) -> Result<T>) -> Result<T> {
        let (sheet, mut patch) = (self.sheet(file)?, Patch::new(&self.texts[file]));
        let result = step(self, &sheet, &mut patch)?;
        let text = patch.apply();
        if sheet.version < KICAD_8 && text != self.texts[file] {
            return Err(cannot(format!("{file} is older than KiCad 8; open and save it with KiCad 8 or later")));
        }
        self.texts.insert(file.into(), text);
        Ok(result)
    }

    /// A reference that starts with `prefix` and that no symbol has, for each placing of `file`.
    pub fn unused_references(&self, file: &str, prefix: &str) -> Vec<String> {
        let number = |rest: &str| rest.split('"').next()?.parse::<u32>().ok();
        let highest = self.texts.values().flat_map(|text| text.split(prefix).filter_map(number)).max().unwrap_or(0);
        (u64::from(highest) + 1..).take(self.placings[file].len()).map(|number| format!("{prefix}0{number}")).collect()
    }

    pub fn into_files(self) -> Files {
        Files(self.texts.into_iter().map(|(file, text)| (file, text.into_bytes())).collect())
    }
}

/// The groups of parts that are one symbol on a sheet that is used more than once.
pub fn twins(project: &Project) -> Result<Vec<Vec<String>>> {
    let library = Library::default();
    let (drawing, mut groups) = (Drawing::of(project, &library)?, Vec::new());
    for file in drawing.files().iter().filter(|file| drawing.is_repeated(file)) {
        groups.extend(drawing.sheet(file)?.placed.into_iter().map(|placed| placed.references));
    }
    groups.retain(|group| !group[0].starts_with('#'));
    groups.sort_by(|a, b| natord::compare(&a[0], &b[0]));
    groups.dedup();
    Ok(groups)
}
