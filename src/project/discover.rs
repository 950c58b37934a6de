//! Which projects a path stands for, and which sheet is the root of each.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use super::Baseline;
use super::load::sheets_below;
use crate::{Error, Result};

const EXTENSIONS: [&str; 3] = ["kicad_pro", "kicad_sch", "kicad_pcb"];
const SEARCH_DEPTH: usize = 4;

pub struct Found {
    pub folder: PathBuf,
    /// The projects that were asked for, the main one first.
    pub names: Vec<String>,
    /// The project that the folder's docs, requirements and script describe.
    pub main: String,
}

/// `path` is one of a project's files, its folder, or a folder with one project somewhere below.
pub fn find(path: &Path) -> Result<Found> {
    if path.metadata().map_err(|cause| Error::reading(path, cause))?.is_dir() {
        let folder = project_folder(path)?;
        let names = ranked(&folder)?;
        return Ok(Found { main: names[0].clone(), folder, names });
    }
    let Some((stem, _)) = kicad_file(path) else {
        return Err(Error::Input(format!("{} is no KiCad project, schematic or board", path.display())));
    };
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new(".")).to_owned();
    let names = ranked(&folder)?;
    let places_it =
        |name: &&String| sheets_below(&folder, &format!("{name}.kicad_sch")).contains(&format!("{stem}.kicad_sch"));
    let name = if names.contains(&stem) { stem } else { names.iter().find(places_it).cloned().unwrap_or(stem) };
    let main = if Baseline::read(&folder)?.is_some() { names[0].clone() } else { name.clone() };
    Ok(Found { folder, names: vec![name], main })
}

/// The stem and extension of a file that KiCad made for the user, and not as a backup or lock.
fn kicad_file(path: &Path) -> Option<(String, &str)> {
    let (stem, extension) = (path.file_stem()?.to_str()?, path.extension()?.to_str()?);
    let transient = ["_autosave-", "~", "."].iter().any(|start| stem.starts_with(start));
    (EXTENSIONS.contains(&extension) && !transient).then(|| (stem.to_owned(), extension))
}

fn project_folder(top: &Path) -> Result<PathBuf> {
    let wanted = |name: &str| {
        !name.starts_with('.') && !name.ends_with("-backups") && !["target", "node_modules"].contains(&name)
    };
    let folders_with_files = |depth| {
        let walk = WalkDir::new(top).max_depth(depth).into_iter();
        let files =
            walk.filter_entry(|entry| entry.depth() == 0 || entry.file_name().to_str().is_some_and(wanted)).flatten();
        files
            .filter(|file| kicad_file(file.path()).is_some())
            .filter_map(|file| Some(file.path().parent()?.to_owned()))
            .collect()
    };
    let mut folders: BTreeSet<PathBuf> = folders_with_files(1);
    if folders.is_empty() {
        folders = folders_with_files(SEARCH_DEPTH);
    }
    let outermost: Vec<_> =
        folders.iter().filter(|folder| !folder.ancestors().skip(1).any(|above| folders.contains(above))).collect();
    match outermost[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::Input(format!(
            "{} holds no KiCad project: no .kicad_pro, .kicad_sch or .kicad_pcb file. Save a KiCad 5 project with a newer KiCad first",
            top.display()
        ))),
        _ => {
            let some = outermost.iter().take(12).map(|folder| folder.display()).join(", ");
            Err(Error::Input(format!("{} holds {} KiCad projects; name one: {some}", top.display(), outermost.len())))
        }
    }
}

/// The projects in a folder that has KiCad files. Neither a file's name nor a `.kicad_pro` beside it
/// makes a sheet a root, but only that no other sheet places it.
fn ranked(folder: &Path) -> Result<Vec<String>> {
    let entries = folder.read_dir().map_err(|cause| Error::reading(folder, cause))?;
    let stems: BTreeSet<_> = entries.flatten().filter_map(|entry| Some(kicad_file(&entry.path())?.0)).collect();
    let has = |stem: &str, extension: &str| folder.join(format!("{stem}.{extension}")).is_file();
    let recorded = Baseline::read(folder)?.map(|baseline| baseline.project);
    let own_name = folder.canonicalize().ok().and_then(|folder| Some(folder.file_name()?.to_str()?.to_owned()));
    let mut ranked: Vec<_> = stems.into_iter().collect();
    ranked.sort_by_cached_key(|stem| {
        let lacks = EXTENSIONS.map(|extension| !has(stem, extension));
        (recorded.as_ref() != Some(stem), lacks[0] || lacks[1], lacks, own_name.as_ref() != Some(stem), stem.len())
    });

    // A spare board or a stray sheet is no project while the folder has a proper one.
    let proper = |stem: &String| has(stem, "kicad_pro") && (has(stem, "kicad_sch") || has(stem, "kicad_pcb"));
    if ranked.iter().any(proper) {
        let is_drawn = ranked.iter().any(|stem| proper(stem) && has(stem, "kicad_sch"));
        let unsaved = |stem: &String| has(stem, "kicad_sch") && has(stem, "kicad_pcb");
        ranked.retain(|stem| {
            recorded.as_ref() == Some(stem) || unsaved(stem) || proper(stem) && (!is_drawn || has(stem, "kicad_sch"))
        });
    } else if let Some(project) = ranked.iter().find(|stem| has(stem, "kicad_pro")) {
        return Ok(vec![project.clone()]);
    }
    if ranked.len() > 1 {
        let below = |stem: &String| sheets_below(folder, &format!("{stem}.kicad_sch"));
        let placed: BTreeSet<_> = ranked.iter().flat_map(below).collect();
        let is_root = |stem: &String| !placed.contains(&format!("{stem}.kicad_sch"));
        if ranked.iter().any(is_root) {
            ranked.retain(is_root);
        }
    }
    if ranked.is_empty() {
        Err(Error::Input(format!("{} holds no KiCad project", folder.display())))
    } else {
        Ok(ranked)
    }
}
