//! Where the board, the script and the pin header no longer say what the schematic says.

use super::Project;
use crate::circuit::{Circuit, Finding, has_errors};
use crate::files::Files;
use crate::kicad::cli::{Report, Violation};
use crate::kicad::netlist;
use crate::sandbox::Sandbox;
use crate::script::{self, Executed};
use crate::{Result, firmware};

/// KiCad only warns when a board has fallen behind its schematic, though it would be built wrong.
pub fn take_from_parity(report: &mut Report) -> Vec<Finding> {
    let mut findings = Vec::new();
    report.violations.retain(|violation| {
        let Some(aspect) = differing_aspect(violation) else { return true };
        let told = violation.finding(&report.check);
        let subject = told.subject.map_or(aspect.to_owned(), |pad| format!("{aspect},{pad}"));
        let finding = Finding::error("board-drift", format!("the board differs from the schematic: {}", told.message));
        let finding = finding.refs(told.refs).nets(told.nets).subject(subject).file(&report.file);
        findings.push(finding.fix("in KiCad, choose Update PCB from Schematic"));
        false
    });
    findings
}

fn differing_aspect(violation: &Violation) -> Option<&'static str> {
    let description = violation.description.as_str();
    match violation.kind.as_str() {
        "missing_footprint" => Some("part"),
        "footprint_symbol_mismatch" if description.starts_with("Value ") => Some("value"),
        "footprint_symbol_mismatch" if description.contains("Do not populate") => Some("fitting"),
        "footprint_symbol_mismatch" => {
            // The same footprint from a library of another name is no change to the board.
            let (ours, theirs) =
                description.strip_suffix(')')?.split_once(" doesn't match footprint given by symbol (")?;
            (ours.rsplit(':').next() != theirs.rsplit(':').next()).then_some("footprint")
        }
        // Nor is a tool's new spelling of a name that it made up.
        "net_conflict" if description.matches("unconnected-(").count() < 2 => Some("net"),
        _ => None,
    }
}

/// What the project's SKiDL script makes, if it has one.
pub async fn run_script(sandbox: &Sandbox, project: &Project) -> Result<Option<Executed>> {
    let Some(source) = project.text(script::FILE_NAME).filter(|source| source.contains("skidl")) else {
        return Ok(None);
    };
    let libraries = project.files.iter().filter(|(path, _)| path.ends_with(".kicad_sym"));
    let libraries = libraries.map(|(path, content)| (path.trim_start_matches("../").to_owned(), content.to_vec()));
    script::execute(sandbox, &source, &Files(libraries.collect())).await.map(Some)
}

pub fn of_script(executed: Executed, schematic: &Circuit) -> Vec<Finding> {
    let Some(circuit) = executed.circuit.filter(|_| !has_errors(&executed.findings)) else {
        return executed.findings.into_iter().filter(Finding::is_error).collect();
    };
    let drifted = netlist::compare(&circuit, schematic).into_iter().map(|difference| {
        let message = format!("the schematic differs from the script: {}", difference.message);
        let line = difference.refs.iter().find_map(|reference| circuit.part(reference)?.line);
        let finding = Finding::error("script-drift", message).refs(difference.refs).nets(difference.nets);
        let fix = "make the same change in both, or delete the script if the schematic now leads";
        finding.subject(difference.code).file(script::FILE_NAME).line(line).fix(fix)
    });
    drifted.collect()
}

/// A pin file without its first line is the user's own.
fn is_generated(project: &Project, path: &str) -> bool {
    firmware::follows_netlist(path) && project.text(path).is_some_and(|text| text.starts_with(firmware::GENERATED))
}

/// The pin files that the project has from us, as the circuit would have them now.
pub fn pin_files<'a>(
    project: &'a Project,
    circuit: &Circuit,
) -> impl Iterator<Item = (String, String, &'a str)> + use<'a> {
    firmware::generate(circuit).0.into_iter().filter_map(|(path, fresh)| {
        let (fresh, old) = (String::from_utf8(fresh).ok()?, project.files.text(&path)?);
        is_generated(project, &path).then_some((path, fresh, old))
    })
}

pub fn of_pin_files(project: &Project, circuit: &Circuit) -> Vec<Finding> {
    let code =
        |text: &str| text.lines().filter(|line| line.starts_with("#define")).map(str::to_owned).collect::<Vec<_>>();
    let drifted = pin_files(project, circuit).filter_map(|(path, fresh, old)| {
        let (fresh, old) = (code(&fresh), code(old));
        let stale = old.iter().find(|line| !fresh.contains(line)).map(|line| format!("has `{line}`"));
        let difference =
            stale.or_else(|| fresh.iter().find(|line| !old.contains(line)).map(|line| format!("lacks `{line}`")))?;
        let finding =
            Finding::error("firmware-drift", format!("the pin header differs from the schematic: it {difference}"));
        Some(finding.file(&path).subject(path).fix("if the schematic is right, run `pipeline sync`"))
    });
    let current = firmware::generate(circuit);
    let is_orphan = |path: &&String| is_generated(project, path) && current.get(path).is_none();
    let orphans = project.files.0.keys().filter(is_orphan).map(|path| {
        let message = "the schematic no longer has the microcontroller that this file was made for, or now has several";
        Finding::warning("firmware-outdated", message)
            .file(path)
            .subject(path)
            .fix("delete it, or take out its first line")
    });
    drifted.chain(orphans).collect()
}
