//! What stands beside the sheets: the project file, the library tables and the libraries.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::json;
use uuid::Uuid;

use super::sheet::laid_out;
use crate::Result;
use crate::files::Files;
use crate::kicad::library::Library;
use crate::kicad::sexpr::Quoted;

/// KiCad 10's format of symbol libraries.
const VERSION: u32 = 20251024;

/// `name` as part of a file name that every system accepts.
pub fn file_name(name: &str) -> String {
    let safe = |letter: char| if letter.is_control() || r#"/\:*?"<>|$"#.contains(letter) { '_' } else { letter };
    name.chars().map(safe).collect()
}

fn split(id: &str) -> (&str, &str) {
    id.split_once(':').unwrap_or(("", id))
}

fn table<'a>(head: &str, extension: &str, libraries: impl Iterator<Item = &'a str>) -> String {
    let row = |library| {
        let uri = format!("${{KIPRJMOD}}/libs/{}.{extension}", file_name(library));
        format!(
            "\t(lib (name {}) (type \"KiCad\") (uri {}) (options \"\") (descr \"\"))\n",
            Quoted(library),
            Quoted(uri)
        )
    };
    format!("({head}\n\t(version 7)\n{})\n", libraries.sorted().dedup().map(row).collect::<String>())
}

/// `symbols` are library texts by `Library:Name`, and `sheets` UUIDs and names with the root first.
pub fn files(
    name: &str,
    symbols: &BTreeMap<String, String>,
    library: &Library,
    sheets: &[(Uuid, String)],
) -> Result<Files> {
    let mut files = Files::default();
    for (library, members) in &symbols.iter().chunk_by(|(id, _)| split(id).0) {
        let texts: String = members.map(|(_, text)| text.as_str()).collect();
        let text = laid_out(&format!("(kicad_symbol_lib (version {VERSION}) (generator \"pipeline\") {texts})"))?;
        files.insert(format!("libs/{}.kicad_sym", file_name(library)), text);
    }
    for (id, text) in &library.footprints {
        let (library, footprint) = split(id);
        files.insert(format!("libs/{}.pretty/{}.kicad_mod", file_name(library), file_name(footprint)), text.as_str());
    }
    files.insert("sym-lib-table", table("sym_lib_table", "kicad_sym", symbols.keys().map(|id| split(id).0)));
    files.insert("fp-lib-table", table("fp_lib_table", "pretty", library.footprints.keys().map(|id| split(id).0)));
    let project = json!({
        "meta": { "filename": format!("{name}.kicad_pro"), "version": 3 },
        "libraries": { "pinned_footprint_libs": [], "pinned_symbol_libs": [] },
        "schematic": {
            "top_level_sheets": [{ "filename": format!("{name}.kicad_sch"), "name": name, "uuid": sheets[0].0.to_string() }],
        },
        "sheets": sheets.iter().map(|(uuid, name)| [uuid.to_string(), name.clone()]).collect_vec(),
        "text_variables": {},
    });
    files.insert(format!("{name}.kicad_pro"), format!("{project:#}\n"));
    Ok(files)
}
