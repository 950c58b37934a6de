//! Reading a project from disk: what KiCad would open, and nothing else that lies in the folder.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;
use walkdir::WalkDir;

use super::edit::publish;
use super::{Project, discover};
use crate::files::{self, Files};
use crate::kicad::cli::hierarchy::{project_settings, resolve, top_level};
use crate::kicad::cli::tables::local_libraries;
use crate::kicad::sexpr;
use crate::{Error, Result, documents, firmware, requirements, script};

const MAX_FILE: u64 = 512 << 20;
const MAX_SHEET_FILES: usize = 2000;
const LIBRARY_FILES: [&str; 4] = ["kicad_sym", "kicad_mod", "lib", "dcm"];

/// Found by pattern and not by parsing, so that an unchanged project costs little more than its reading.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)\(property\s+"(Sheetfile|Sheet file|Sim\.Library)"\s+("(?:[^"\\]|\\.)*")"#)
        .expect("a valid pattern")
});

impl Project {
    /// The project at `path`, which is its folder or one of its files; of several, the main one.
    pub fn load(path: &Path) -> Result<Self> {
        let found = discover::find(path)?;
        publish::recover(&found.folder)?;
        Self::read(&found.folder, &found.names[0], found.names[0] == found.main)
    }

    /// Every project at `path`, the main one first. Only that has the folder's docs, requirements and script.
    pub fn load_all(path: &Path) -> Result<Vec<Self>> {
        let found = discover::find(path)?;
        publish::recover(&found.folder)?;
        found.names.iter().map(|name| Self::read(&found.folder, name, *name == found.main)).collect()
    }

    fn read(folder: &Path, name: &str, is_main: bool) -> Result<Self> {
        let mut project = Self { folder: folder.to_owned(), name: name.to_owned(), files: Files::default() };
        for extension in ["kicad_pro", "kicad_pcb", "kicad_dru"] {
            project.add(&format!("{name}.{extension}"))?;
        }
        let root = project.schematic();
        let settings = project_settings(&project.files, &root).unwrap_or_default();
        for top in top_level(&settings, &root) {
            read_sheets(folder, &top, &mut project.files)?;
        }
        for frame in
            ["schematic", "pcbnew"].iter().filter_map(|editor| settings[editor]["page_layout_descr_file"].as_str())
        {
            project.add_if(&resolve(&root, frame), |path| path.ends_with(".kicad_wks"))?;
        }
        for table in ["sym-lib-table", "fp-lib-table"] {
            project.add(table)?;
            for library in local_libraries(table, project.files.text(table).unwrap_or_default()) {
                project
                    .add_if(&library, |path| path.rsplit('.').next().is_some_and(|end| LIBRARY_FILES.contains(&end)))?;
            }
        }
        if is_main {
            for path in documents::PAGES.into_iter().chain([requirements::FILE_NAME, script::FILE_NAME]) {
                project.add(path)?;
            }
            for path in below(folder, "firmware", 3).filter(|path| firmware::follows_netlist(path)) {
                project.add(&path)?;
            }
        }
        Ok(project)
    }

    fn add(&mut self, path: &str) -> Result<()> {
        self.files.0.extend(read(&self.folder, path)?.map(|content| (path.to_owned(), content)));
        Ok(())
    }

    /// Adds a file, or the files in a folder, as far as they are `wanted`.
    fn add_if(&mut self, path: &str, wanted: impl Fn(&str) -> bool) -> Result<()> {
        let paths: Vec<_> = below(&self.folder, path, 1).filter(|path| wanted(path)).collect();
        paths.iter().try_for_each(|path| self.add(path))
    }
}

/// The paths from `folder` of `path` and of what lies up to `depth` levels below it.
fn below(folder: &Path, path: &str, depth: usize) -> impl Iterator<Item = String> + use<> {
    let (top, path) = (folder.join(path), path.to_owned());
    let entries = WalkDir::new(&top).max_depth(depth).into_iter().flatten();
    entries.filter_map(move |entry| {
        let parts = entry.path().strip_prefix(&top).ok()?.iter().map(|part| part.to_str());
        Some(
            [Some(path.as_str())]
                .into_iter()
                .chain(parts)
                .collect::<Option<Vec<_>>>()?
                .join("/")
                .trim_start_matches('/')
                .to_owned(),
        )
    })
}

/// Nothing for a file that is absent, which is for the checks to judge, or that the container could not be given.
fn read(folder: &Path, path: &str) -> Result<Option<Vec<u8>>> {
    let file = folder.join(path);
    let portable = files::stays_inside(path.trim_start_matches("../"));
    (portable && file.is_file()).then(|| files::read_bytes(&file, MAX_FILE)).transpose()
}

fn read_sheets(folder: &Path, root: &str, files: &mut Files) -> Result<()> {
    let mut waiting = vec![root.to_owned()];
    while let Some(path) = waiting.pop() {
        if files.0.len() > MAX_SHEET_FILES {
            return Err(Error::reading(&folder.join(root), format!("it has more than {MAX_SHEET_FILES} sheet files")));
        }
        let Some(content) = files.get(&path).is_none().then(|| read(folder, &path)).transpose()?.flatten() else {
            continue;
        };
        for link in LINK.captures_iter(&content) {
            let quoted = String::from_utf8_lossy(&link[2]);
            let name = sexpr::parse_all(&quoted).ok().and_then(|nodes| nodes.first()?.as_text()).unwrap_or_default();
            waiting.push(resolve(if &link[1] == b"Sim.Library" { root } else { &path }, &name));
        }
        files.insert(path, content);
    }
    Ok(())
}

/// The files that the sheet `root` places, directly or not.
pub(super) fn sheets_below(folder: &Path, root: &str) -> BTreeSet<String> {
    let mut files = Files::default();
    // Whatever cannot be read is reported when the project is loaded.
    read_sheets(folder, root, &mut files).ok();
    files.0.into_keys().filter(|path| path != root).collect()
}
