//! `kicad-cli`, run in the container on files in memory.
//!
//! KiCad exits 0 in many cases where it checked only a part of the design, or under other rules
//! than the project's. Each is an [`Error::Failed`] here, with a finding that names the file.

mod checks;
mod export;
pub mod hierarchy;
mod report;
pub mod tables;

pub use checks::{DrcOptions, Netlist, drc, erc, netlist};
pub use export::{Side, board_svg, export, gerbers, png, positions, schematic_pdf, schematic_svg, without_timestamps};
pub use report::{Item, Report, Violation};

use crate::circuit::Finding;
use crate::files::Files;
use crate::sandbox::{BOARD_EDITOR, Ending, Job, Output, Sandbox};
use crate::{Error, Result};

/// Where every command writes, so that no file of the project is taken for a result.
const OUT: &str = ".pipeline-out";
const NEST: &str = ".pipeline-project/";

/// The file of the same project with another extension: `a/x.kicad_pcb` for `a/x.kicad_sch`.
pub fn sibling(path: &str, extension: &str) -> String {
    format!("{}.{extension}", path.rsplit_once('.').map_or(path, |(stem, _)| stem))
}

/// A check could not be made, or was made on less than the whole design.
fn unchecked(findings: Vec<Finding>) -> Error {
    let message = findings.first().map(|finding| finding.message.clone()).unwrap_or_default();
    Error::Failed { message, findings }
}

/// Runs `kicad-cli ARGUMENTS INPUT` and collects what it writes into [`OUT`], and `also`.
async fn run(sandbox: &Sandbox, files: Files, arguments: &[&str], input: &str, also: &[&str]) -> Result<Output> {
    if files.get(input).is_none() {
        return Err(Error::Input(format!("{input} does not exist")));
    }
    // A sheet or library may lie above the project's folder, which then has to lie deep enough.
    let climbs = |path: &str| path.split('/').take_while(|part| *part == "..").count();
    let depth = files.iter().map(|(path, _)| climbs(path)).max().unwrap_or_default();
    let nested = |path: &str| format!("{}{}", NEST.repeat(depth - climbs(path)), path.trim_start_matches("../"));
    let files = Files(files.0.into_iter().map(|(path, content)| (nested(&path), content)).collect());
    let script = [
        &format!(r#"cd ./{} && mkdir -p {OUT} "$KICAD_CONFIG_HOME/10.0""#, nested("")),
        tables::INSTALL,
        // The board editor's module links a third quicker with the program than after it.
        &format!(r#"[ "$2" = drc ] && export LD_PRELOAD={BOARD_EDITOR}"#),
        r#"exec kicad-cli "$@""#,
    ]
    .join("\n");
    let path = format!("./{input}");
    let command = ["sh", "-c", &script, "sh"].into_iter().chain(arguments.iter().copied()).chain([path.as_str()]);
    let job = Job::new(command).files(files).collect(nested(&format!("{OUT}/**/*")));
    let mut output = sandbox.run(also.iter().fold(job, |job, pattern| job.collect(nested(pattern)))).await?;
    let collected = std::mem::take(&mut output.files.0).into_iter();
    output.files.0.extend(collected.map(|(path, content)| (path.trim_start_matches(NEST).to_owned(), content)));
    match output.ending {
        Ending::Exited(0) => Ok(output),
        Ending::TimedOut => {
            let seconds = sandbox.settings().command_seconds;
            let message = format!("the check of {input} is incomplete: KiCad did not finish within {seconds} s");
            let finding = Finding::error("check-incomplete", message).fix("raise sandbox.command_seconds");
            Err(unchecked(vec![finding.file(input)]))
        }
        Ending::Exited(_) => {
            let message = format!("KiCad cannot process {input}: {}", output.complaint());
            Err(unchecked(vec![Finding::error("file-unreadable", message).file(input)]))
        }
        Ending::Killed(_) | Ending::Flooded => {
            Err(Error::Environment(format!("KiCad stopped on {input}: {}", output.complaint())))
        }
    }
}

/// One file that a command must have written.
fn written<'a>(output: &'a Output, name: &str, input: &str) -> Result<&'a [u8]> {
    let missing = || Error::Environment(format!("KiCad wrote no {name} for {input}: {}", output.complaint()));
    output.files.get(&format!("{OUT}/{name}")).ok_or_else(missing)
}

/// A copy of `files` less the boards that `input` is not, which can be most of a project's bytes.
fn needed(files: &Files, input: &str) -> Files {
    let wanted = files.iter().filter(|(path, _)| *path == input || !path.ends_with(".kicad_pcb"));
    Files(wanted.map(|(path, content)| (path.to_owned(), content.to_vec())).collect())
}
