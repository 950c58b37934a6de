//! Library tables cut down to the libraries that a design uses. KiCad loads every library that a
//! table names, which with its default tables is nine tenths of the time that a check takes.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::Regex;

use super::hierarchy::resolve;
use crate::files::Files;
use crate::kicad::sexpr::{self, Patch, Quoted};

/// Shell that writes the global tables into their folder: the stock entries that [`trim`] listed.
pub(super) const INSTALL: &str = r#"for kind in sym fp; do
  { echo "(${kind}_lib_table (version 7)"
    [ -s .pipeline-$kind ] && grep -Ff .pipeline-$kind /usr/share/kicad/template/$kind-lib-table
    echo ")"; } > "$KICAD_CONFIG_HOME/10.0/$kind-lib-table"
done"#;

static SYMBOL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\(lib_id (?-u:"([^":]+)):"#).expect("a valid pattern"));
static FOOTPRINT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?:\(footprint|"Footprint") (?-u:"([^":]+)):"#).expect("a valid pattern"));

/// Keeps the libraries that the files at `users` name, in the project's tables and in the stock ones.
pub(super) fn trim(files: &mut Files, project: &str, users: &[&str]) {
    for (kind, pattern) in [("sym", &SYMBOL), ("fp", &FOOTPRINT)] {
        let names = users.iter().filter_map(|path| files.get(path)).flat_map(|content| pattern.captures_iter(content));
        let used: BTreeSet<_> = names.map(|found| String::from_utf8_lossy(&found[1]).into_owned()).collect();
        let table = resolve(project, &format!("{kind}-lib-table"));
        let mut stock = used.clone();
        if let Some(text) = files.text(&table)
            && let Ok(root) = sexpr::parse(text)
        {
            let mut patch = Patch::new(text);
            for library in
                root.children("lib").filter(|library| library.value("type").is_none_or(|kind| kind != "Table"))
            {
                let name = library.value("name").unwrap_or_default();
                if !used.contains(&*name) {
                    patch.remove(library);
                } else if !library.flag("disabled") {
                    stock.remove(&*name);
                }
            }
            let trimmed = patch.apply();
            files.insert(table, trimmed);
        }
        files.insert(
            format!(".pipeline-{kind}"),
            stock.iter().map(|name| format!("(name {})\n", Quoted(name))).join(""),
        );
    }
}

/// The files and folders that a library table names below or beside its project.
pub fn local_libraries(table_path: &str, table: &str) -> Vec<String> {
    let Ok(root) = sexpr::parse(table) else { return Vec::new() };
    let paths = root.children("lib").filter_map(|library| Some(resolve(table_path, &library.value("uri")?)));
    paths.filter(|path| !path.contains('$') && !path.starts_with('/') && !path.contains(':')).collect()
}
