//! Symbols and footprints for a change: the project's own first, then the catalog's.

use super::dialect::{KICAD_10, symbol_for};
use super::sheet::{parse, version_of};
use crate::Result;
use crate::catalog::Catalog;
use crate::circuit::Finding;
use crate::files::{self, Files};
use crate::kicad::cli::hierarchy::resolve;
use crate::kicad::library::Library;
use crate::kicad::sexpr::{Node, Patch};
use crate::kicad::symbol;
use crate::project::Project;

/// For a project that has no flag of its own to copy.
pub const FLAG: &str = "power:PWR_FLAG";
const MAX_ANCESTORS: usize = 8;

/// Where one of the project's tables has the library of `id`, and the name in it.
fn shelved<'a>(project: &Project, table: &str, id: &'a str) -> Option<(String, &'a str)> {
    let ((nickname, name), root) = (id.split_once(':')?, parse(project.files.text(table)?).ok()?);
    let entry = root.children("lib").find(|entry| entry.value("name").is_some_and(|own| own == nickname))?;
    Some((resolve(table, &entry.value("uri")?), name))
}

fn symbol_in(holder: &Node, name: &str, ancestors: usize) -> Option<String> {
    let found = holder.children("symbol").find(|symbol| symbol.text(0).is_some_and(|own| own == name))?;
    match found.value("extends") {
        Some(parent) => symbol::flatten(found.source(), &symbol_in(holder, &parent, ancestors.checked_sub(1)?)?).ok(),
        None => Some(found.source().to_owned()),
    }
}

fn own_symbol(project: &Project, id: &str) -> Option<String> {
    let mut sheets = project.files.0.keys().filter(|path| path.ends_with(".kicad_sch"));
    let embedded = sheets.find_map(|path| {
        let text = project.files.text(path).filter(|text| text.contains(id))?;
        symbol_in(parse(text).ok()?.child("lib_symbols")?, id, 0)
    });
    embedded.or_else(|| {
        let (path, name) = shelved(project, "sym-lib-table", id)?;
        symbol_in(&parse(project.files.text(&path)?).ok()?, name, MAX_ANCESTORS)
    })
}

/// The folder of the footprint's library, and its file.
fn footprint_path(project: &Project, id: &str) -> Option<(String, String)> {
    shelved(project, "fp-lib-table", id)
        .map(|(folder, name)| (format!("{folder}/"), format!("{folder}/{name}.kicad_mod")))
}

/// The texts of those that exist, and an error with the nearest names for each that does not.
pub fn gather(project: &Project, catalog: &Catalog, symbols: &[&str], footprints: &[&str]) -> (Library, Vec<Finding>) {
    let (mut library, mut findings) = (Library::default(), Vec::new());
    for &id in symbols.iter().chain(&[FLAG]) {
        match own_symbol(project, id).map_or_else(|| catalog.symbol_text(id), Ok) {
            Ok(text) => drop(library.symbols.insert(id.into(), text)),
            Err(unknown) => findings.extend(told(unknown, "symbol-unknown")),
        }
    }
    for &id in footprints {
        let own = footprint_path(project, id).and_then(|(_, path)| project.files.text(&path).map(str::to_owned));
        match own.map_or_else(|| catalog.footprint_text(id), Ok) {
            Ok(text) => drop(library.footprints.insert(id.into(), text)),
            Err(unknown) => findings.extend(told(unknown, "footprint-unknown")),
        }
    }
    (library, findings)
}

fn told(error: crate::Error, code: &str) -> Vec<Finding> {
    if error.findings().is_empty() { vec![Finding::error(code, error.to_string())] } else { error.findings().to_vec() }
}

/// A library of the project's hides KiCad's of the same name, so it gets a copy of whatever the change takes from that.
pub fn stock_libraries(project: &mut Project, library: &Library) -> Result<()> {
    let mut stocked = Files::default();
    for (id, text) in library.symbols.iter().filter(|(id, _)| *id != FLAG) {
        let Some((path, name)) = shelved(project, "sym-lib-table", id) else { continue };
        let Some(old) =
            project.files.text(&path).filter(|_| files::stays_inside(&path) && path.ends_with(".kicad_sym"))
        else {
            continue;
        };
        let (root, mut patch) = (parse(old)?, Patch::new(old));
        if symbol_in(&root, name, MAX_ANCESTORS).is_none() {
            patch.append(&root, &symbol_for(version_of(&root), text, name)?);
            let new = patch.apply();
            project.files.insert(path, new);
        }
    }
    // An older KiCad could no longer open a library that holds one footprint of KiCad 10.
    let is_readable = version_of(&parse(project.files.text(&project.schematic()).unwrap_or_default())?) >= KICAD_10;
    for (id, text) in &library.footprints {
        let Some((folder, path)) = footprint_path(project, id) else { continue };
        let is_local = files::stays_inside(&path) && project.files.0.keys().any(|own| own.starts_with(&folder));
        if is_local && is_readable && project.files.get(&path).is_none() {
            stocked.insert(path, text.as_str());
        }
    }
    project.files.extend(stocked);
    Ok(())
}
