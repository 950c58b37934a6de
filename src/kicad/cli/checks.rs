//! ERC, DRC and the netlist, each with the proof that KiCad saw the whole design.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde_json::json;

use super::hierarchy::{Hierarchy, Placed, project_settings};
use super::{OUT, Report, needed, run, sibling, tables, unchecked, without_timestamps, written};
use crate::circuit::{Circuit, Finding};
use crate::files::Files;
use crate::kicad::{netlist, sexpr};
use crate::sandbox::Sandbox;
use crate::{Error, Result};

const REPORT: &str = "report.json";

#[derive(Debug, Clone, Copy, Default)]
pub struct DrcOptions {
    /// Compare the board with the schematic of the same name.
    pub parity: bool,
    /// Fill the zones first, and return the filled board in the report.
    pub refill: bool,
    /// Load no footprint library, which can halve the time. The report then wrongly calls each one missing.
    pub without_libraries: bool,
}

#[derive(Debug, Clone)]
pub struct Netlist {
    /// KiCad's `.net` file, free of dates and absolute paths.
    pub text: String,
    pub circuit: Circuit,
}

/// The electrical rules check of the schematic whose root sheet is `root`.
pub async fn erc(sandbox: &Sandbox, files: &Files, root: &str) -> Result<Report> {
    let hierarchy = Hierarchy::read(files, root)?;
    let mut files = needed(files, root);
    tables::trim(&mut files, root, &hierarchy.sheets.keys().map(String::as_str).collect::<Vec<_>>());
    let arguments = ["sch", "erc", "--format", "json", "--severity-all", "-o", &format!("{OUT}/{REPORT}")];
    let output = run(sandbox, files, &arguments, root, &[]).await?;
    Report::parse("erc", root, written(&output, REPORT, root)?)
}

/// The parts and nets that KiCad reads from the schematic.
pub async fn netlist(sandbox: &Sandbox, files: &Files, root: &str) -> Result<Netlist> {
    let hierarchy = Hierarchy::read(files, root)?;
    let mut files = needed(files, root);
    tables::trim(&mut files, root, &[]);
    let output = run(sandbox, files, &["sch", "export", "netlist", "-o", &format!("{OUT}/net")], root, &[]).await?;
    let text = String::from_utf8_lossy(&without_timestamps(written(&output, "net", root)?)).into_owned();
    let export = sexpr::parse(&text)
        .map_err(|cause| Error::Environment(format!("KiCad's netlist of {root} is broken: {cause}")))?;

    let mut circuit = netlist::circuit(&export);
    let components = export.children("components").flat_map(|list| list.children("comp"));
    let units = components.flat_map(|part| {
        let uuids = part.children("tstamps").flat_map(|uuids| uuids.args());
        uuids.filter_map(|uuid| Some((uuid.as_text()?.into_owned(), part.value("ref")?.into_owned())))
    });
    let listed = units.into_group_map();
    let mut faults = lost_symbols(&hierarchy, &listed);
    if [&output.stdout, &output.stderr].iter().any(|said| said.contains("annotation errors")) {
        faults.extend(repeated_references(&hierarchy, root));
    }
    if !faults.is_empty() {
        return Err(unchecked(faults));
    }

    // The netlist names no library for a symbol that was changed in the schematic; its sheet does.
    let placed = hierarchy.sheets.values().flat_map(|sheet| &sheet.symbols);
    let origins =
        placed.flat_map(|unit| listed.get(&unit.uuid).into_iter().flatten().map(|reference| (reference, &unit.symbol)));
    let origins: HashMap<_, _> = origins.collect();
    for part in circuit.parts.iter_mut().filter(|part| part.library().is_empty()) {
        origins.get(&part.reference).inspect(|id| part.symbol.clone_from(id));
    }
    Ok(Netlist { text, circuit })
}

/// A word that KiCad does not know ends its reading of a sub-sheet, and only the loss shows it.
/// `listed` has the netlist's references by UUID.
fn lost_symbols(hierarchy: &Hierarchy, listed: &HashMap<String, Vec<String>>) -> Vec<Finding> {
    // KiCad lists no UUID for a part's units on further sheets, and replaces those that repeat.
    let references: HashSet<_> = listed.values().flatten().collect();
    let is_listed =
        |unit: &Placed| listed.contains_key(&unit.uuid) || unit.references.iter().any(|name| references.contains(name));
    let lost = hierarchy.on_board.iter().filter_map(|path| {
        let symbols = &hierarchy.sheets[path].symbols;
        let (lost, all) = (symbols.iter().filter(|unit| !is_listed(unit)).count(), symbols.len());
        let message =
            format!("KiCad cannot read {path} to its end: its netlist lacks {lost} of the sheet's {all} symbols");
        (lost > 0).then(|| {
            Finding::error("sheet-unreadable", message).file(path).subject(path).fix("open the sheet in KiCad")
        })
    });
    lost.collect()
}

/// KiCad's netlist merges two parts of one name, with only a line of warning, and its ERC passes them.
fn repeated_references(hierarchy: &Hierarchy, root: &str) -> Vec<Finding> {
    let placed = hierarchy.on_board.iter().flat_map(|path| &hierarchy.sheets[path].symbols);
    let shown = placed.filter_map(|placed| Some((placed.references.last()?, &placed.unit)));
    let repeated = shown.duplicates().map(|(reference, _)| reference).unique().map(|reference| {
        let finding = Finding::error("reference-repeated", format!("{root} has more than one part called {reference}"));
        finding.refs([reference]).file(root).fix("annotate the schematic in KiCad")
    });
    repeated.collect()
}

/// The design rules check of `board`, under the rules of the project of the same name.
pub async fn drc(sandbox: &Sandbox, files: &Files, board: &str, options: DrcOptions) -> Result<Report> {
    project_settings(files, board)?;
    let (schematic, out) = (sibling(board, "kicad_sch"), format!("{OUT}/{REPORT}"));
    let mut arguments = vec!["pcb", "drc", "--format", "json", "--severity-all", "-o", &out];
    if options.parity {
        Hierarchy::read(files, &schematic)?;
        arguments.push("--schematic-parity");
    }
    let saved: &[&str] = if options.refill { &["**/*.kicad_pcb"] } else { &[] };
    if options.refill {
        arguments.extend(["--refill-zones", "--save-board"]);
    }
    let mut job_files = needed(files, board);
    tables::trim(&mut job_files, board, (!options.without_libraries).then_some(board).as_slice());
    let (output, ()) =
        tokio::try_join!(run(sandbox, job_files, &arguments, board, saved), custom_rules_load(sandbox, files, board))?;
    // The report has an empty list whether parity holds or was never tested; only this line differs.
    if options.parity && !output.stdout.contains("schematic parity issues") {
        let message = format!("KiCad did not compare {board} with {schematic}: {}", output.stderr.trim());
        return Err(unchecked(vec![Finding::error("parity-unchecked", message).file(schematic)]));
    }
    let report = Report::parse("drc", board, written(&output, REPORT, board)?)?;
    Ok(Report { board: output.files.text(board).map(str::to_owned), ..report })
}

/// One mistake in a `.kicad_dru` file makes KiCad drop all of it. So the rules are tried on a board
/// of one line, followed by a rule that always fails: if that is not reported, none was loaded.
async fn custom_rules_load(sandbox: &Sandbox, files: &Files, board: &str) -> Result<()> {
    let path = sibling(board, "kicad_dru");
    let rules = String::from_utf8_lossy(files.get(&path).unwrap_or_default());
    let refuse = |why: String| {
        let message = format!("{path} {why}, so KiCad would drop every custom rule");
        let fix = "use the syntax checker under Board Setup, Custom Rules";
        Err(unchecked(vec![Finding::error("rules-unreadable", message).file(&path).fix(fix)]))
    };
    match sexpr::parse_all(&rules) {
        Ok(nodes) if nodes.iter().all(|node| node.head() == "version") => return Ok(()),
        _ => {}
    }
    let content = files.get(board).unwrap_or_default();
    let start = String::from_utf8_lossy(&content[..content.len().min(1 << 16)]);
    // Rules name layers, which come before the board's setup.
    let layers = start.split_once("(setup").map_or("(kicad_pcb (version 20240108)", |(before, _)| before);
    let mut probe = Files::default();
    probe.insert(
        "probe.kicad_pcb",
        format!("{layers} (gr_line (start 0 0) (end 9 0) (layer \"Edge.Cuts\") (width 0.1)))"),
    );
    probe.insert("probe.kicad_dru", format!("{rules}\n(rule pipeline_probe (constraint assertion \"0 == 1\"))\n"));
    let variables = project_settings(files, board)?["text_variables"].as_object().cloned().unwrap_or_default();
    probe.insert("probe.kicad_pro", json!({"text_variables": variables}).to_string());
    let arguments = ["pcb", "drc", "--format", "json", "-o", &format!("{OUT}/{REPORT}")];
    let output = match run(sandbox, probe, &arguments, "probe.kicad_pcb", &[]).await {
        Err(Error::Failed { .. }) => return refuse("cannot be tried on the board's layers".into()),
        output => output?,
    };
    let report = Report::parse("drc", &path, written(&output, REPORT, &path)?)?;
    match sexpr::parse_all(&rules) {
        _ if report.violations.iter().any(|violation| violation.description.contains("pipeline_probe")) => Ok(()),
        Err(cause) => refuse(format!("cannot be read ({cause})")),
        Ok(_) => refuse("has a mistake in a rule".into()),
    }
}
