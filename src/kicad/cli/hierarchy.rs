//! The sheets of a schematic, and the faults for which KiCad would skip one without a word.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{sibling, unchecked};
use crate::Result;
use crate::circuit::Finding;
use crate::files::Files;
use crate::kicad::sexpr::{self, Node};

/// The schematic format of KiCad 10.
const NEWEST_FORMAT: f64 = 20_260_306.0;
const MAX_INSTANCES: usize = 10_000;
const MAX_DEPTH: usize = 64;

/// One unit of a part, on a sheet.
#[derive(Debug, Clone)]
pub struct Placed {
    /// `Library:Name`.
    pub symbol: String,
    pub uuid: String,
    pub unit: String,
    /// One for each placing of the sheet, here and in other projects; the last is the one on show.
    pub references: Vec<String>,
}

impl Placed {
    fn parse(symbol: &Node) -> Option<Self> {
        let projects = symbol.children("instances").flat_map(|instances| instances.children("project"));
        let placings = projects.flat_map(|project| project.children("path")).filter_map(|path| path.value("reference"));
        let references = placings.chain(symbol.property("Reference")).map(String::from).collect();
        let unit = symbol.value("unit").unwrap_or_default().into();
        Some(Self { symbol: symbol.value("lib_id")?.into(), uuid: symbol.value("uuid")?.into(), unit, references })
    }
}

/// What one `.kicad_sch` file holds.
#[derive(Debug, Clone, Default)]
pub struct Sheet {
    /// The paths of the files that it places, once for each placing.
    pub children: Vec<String>,
    /// The symbols that a netlist must list.
    pub symbols: Vec<Placed>,
    /// The children that are kept off the board, and so out of the netlist.
    pub off_board: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Hierarchy {
    pub sheets: BTreeMap<String, Sheet>,
    /// A file that is placed twice counts twice.
    pub instances: usize,
    /// The files whose symbols reach the netlist.
    pub on_board: Vec<String>,
}

impl Hierarchy {
    /// Reads every sheet below `root`, and fails if KiCad would not.
    pub fn read(files: &Files, root: &str) -> Result<Self> {
        let (mut hierarchy, mut faults) = (Self::default(), Vec::new());
        for top in top_level(&project_settings(files, root)?, root) {
            hierarchy.visit(files, &top, &mut Vec::new(), true, &mut faults);
        }
        faults.sort();
        faults.dedup();
        if faults.is_empty() { Ok(hierarchy) } else { Err(unchecked(faults)) }
    }

    fn visit(&mut self, files: &Files, path: &str, above: &mut Vec<String>, on_board: bool, faults: &mut Vec<Finding>) {
        let mut refuse = |code: &str, why: String| {
            let placed = above.last().map(|parent| format!(", which {parent} places,")).unwrap_or_default();
            let message = format!("the sheet {path}{placed} {why}, so KiCad would leave it unchecked");
            faults.push(Finding::error(code, message).file(path).subject(path));
        };
        self.instances += 1;
        if above.iter().any(|parent| parent == path) {
            return refuse("sheet-recursive", "contains itself".into());
        }
        if self.instances > MAX_INSTANCES || above.len() > MAX_DEPTH {
            let why = format!("lies past the limit of {MAX_INSTANCES} sheets or {MAX_DEPTH} levels");
            return refuse("sheet-unreadable", why);
        }
        if !self.sheets.contains_key(path) {
            match files.get(path).map(|content| Sheet::parse(path, content)) {
                None => return refuse("sheet-missing", "is missing".into()),
                Some(Err(why)) => return refuse("sheet-unreadable", why),
                Some(Ok(sheet)) => self.sheets.insert(path.into(), sheet),
            };
        }
        if on_board && !self.on_board.iter().any(|known| known == path) {
            self.on_board.push(path.into());
        }
        let Sheet { children, off_board, .. } = self.sheets[path].clone();
        above.push(path.into());
        for child in &children {
            if self.instances <= MAX_INSTANCES {
                self.visit(files, child, above, on_board && !off_board.contains(child), faults);
            }
        }
        above.pop();
    }
}

impl Sheet {
    /// The error completes the sentence "the sheet ...".
    pub fn parse(path: &str, content: &[u8]) -> Result<Self, String> {
        if content.trim_ascii().is_empty() {
            return Err("is empty".into());
        }
        if content.starts_with("\u{feff}".as_bytes()) {
            return Err("starts with a byte-order mark".into());
        }
        let text = String::from_utf8_lossy(content);
        let root = sexpr::parse(&text).map_err(|cause| format!("cannot be read ({cause})"))?;
        if root.head() != "kicad_sch" {
            return Err("is not a KiCad schematic".into());
        }
        if let Some(version) = root.child("version").and_then(|node| node.number(0)).filter(|&at| at > NEWEST_FORMAT) {
            return Err(format!("has format {version}, which is newer than KiCad 10"));
        }
        let on_board = |node: &Node| node.value("on_board").is_none_or(|word| word != "no");
        let file_of = |sheet: &Node| {
            let file = sheet.property("Sheetfile").or_else(|| sheet.property("Sheet file")).unwrap_or_default();
            resolve(path, &file)
        };
        let is_part = |symbol: &&Node| {
            on_board(symbol) && symbol.property("Reference").is_some_and(|name| !name.starts_with('#'))
        };
        Ok(Self {
            children: root.children("sheet").map(file_of).collect(),
            off_board: root.children("sheet").filter(|sheet| !on_board(sheet)).map(file_of).collect(),
            symbols: root.children("symbol").filter(is_part).filter_map(Placed::parse).collect(),
        })
    }
}

/// The path of what `file` calls `name`, relative to the same folder as `file` is.
pub fn resolve(file: &str, name: &str) -> String {
    let name = name.replace('\\', "/");
    if name.starts_with('/') || name.get(1..3) == Some(":/") {
        return name;
    }
    let mut parts: Vec<_> = file.split('/').collect();
    parts.pop();
    for part in name.split('/') {
        match part {
            "" | "." | "${KIPRJMOD}" | "$(KIPRJMOD)" => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The `.kicad_pro` beside `path`, or null. KiCad takes its default rules for one that it cannot read.
pub fn project_settings(files: &Files, path: &str) -> Result<Value> {
    let project = sibling(path, "kicad_pro");
    let Some(content) = files.get(&project) else { return Ok(Value::Null) };
    let settings = serde_json::from_str::<serde_json::Map<_, _>>(&encoding_rs::UTF_8.decode(content).0);
    settings.map(Value::Object).map_err(|cause| {
        let message = format!("{project} cannot be read ({cause}), so KiCad would check under its default rules");
        unchecked(vec![Finding::error("project-unreadable", message).file(&project)])
    })
}

/// KiCad 10 lets a project have further top-level sheets beside its root.
pub fn top_level(settings: &Value, root: &str) -> Vec<String> {
    let listed = settings["schematic"]["top_level_sheets"].as_array().into_iter().flatten();
    let listed: Vec<_> = listed.filter_map(|sheet| Some(resolve(root, sheet["filename"].as_str()?))).collect();
    if listed.iter().any(|path| path == root) { listed } else { vec![root.to_owned()] }
}
