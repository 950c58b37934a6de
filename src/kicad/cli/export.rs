//! Fab files and pictures, the same bytes whenever they are made.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::hierarchy::{Hierarchy, project_settings};
use super::{OUT, needed, run, tables};
use crate::files::Files;
use crate::sandbox::{Job, Sandbox};
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Front,
    Back,
}

/// Runs `kicad-cli ARGUMENTS -o OUTPUT INPUT` and returns what it wrote. `output` is a file's name,
/// or empty where the command takes a folder.
pub async fn export(sandbox: &Sandbox, files: &Files, arguments: &[&str], output: &str, input: &str) -> Result<Files> {
    if input.ends_with(".kicad_sch") {
        Hierarchy::read(files, input)?;
    } else {
        project_settings(files, input)?;
    }
    let mut files = needed(files, input);
    tables::trim(&mut files, input, &[]);
    let output = run(sandbox, files, &[arguments, &["-o", &format!("{OUT}/{output}")]].concat(), input, &[]).await?;
    if output.files.0.is_empty() {
        return Err(Error::Environment(format!("KiCad exported nothing from {input}: {}", output.complaint())));
    }
    Ok(Files(
        output
            .files
            .iter()
            .map(|(path, content)| (path[OUT.len() + 1..].to_owned(), without_timestamps(content)))
            .collect(),
    ))
}

async fn export_one(
    sandbox: &Sandbox,
    files: &Files,
    arguments: &[&str],
    output: &str,
    input: &str,
) -> Result<Vec<u8>> {
    let mut written = export(sandbox, files, arguments, output, input).await?;
    written.0.remove(output).ok_or_else(|| Error::Environment(format!("KiCad wrote no {output} for {input}")))
}

/// The Gerber files of `layers`, such as `F.Cu`, and the Excellon files of plated and unplated holes.
pub async fn gerbers(sandbox: &Sandbox, files: &Files, board: &str, layers: &[&str]) -> Result<Files> {
    let plot = ["pcb", "export", "gerbers", "--subtract-soldermask", "--layers", &layers.join(",")];
    let drill = ["pcb", "export", "drill", "--excellon-separate-th"];
    let (mut plots, drills) =
        tokio::try_join!(export(sandbox, files, &plot, "", board), export(sandbox, files, &drill, "", board))?;
    plots.extend(drills);
    Ok(plots)
}

/// The positions of the fitted parts on both sides, as CSV in millimetres.
pub async fn positions(sandbox: &Sandbox, files: &Files, board: &str) -> Result<String> {
    let arguments = ["pcb", "export", "pos", "--format", "csv", "--units", "mm", "--side", "both", "--exclude-dnp"];
    Ok(String::from_utf8_lossy(&export_one(sandbox, files, &arguments, "positions.csv", board).await?).into_owned())
}

pub async fn schematic_pdf(sandbox: &Sandbox, files: &Files, root: &str) -> Result<Vec<u8>> {
    export_one(sandbox, files, &["sch", "export", "pdf"], "schematic.pdf", root).await
}

/// One picture for each sheet.
pub async fn schematic_svg(sandbox: &Sandbox, files: &Files, root: &str) -> Result<Files> {
    export(sandbox, files, &["sch", "export", "svg"], "", root).await
}

/// The copper, silkscreen and outline of one side, as seen from that side and cropped to the board.
pub async fn board_svg(sandbox: &Sandbox, files: &Files, board: &str, side: Side) -> Result<String> {
    let view: &[&str] = match side {
        Side::Front => &["--layers", "F.Cu,F.Silkscreen,Edge.Cuts"],
        Side::Back => &["--layers", "B.Cu,B.Silkscreen,Edge.Cuts", "--mirror"],
    };
    let arguments =
        [&["pcb", "export", "svg", "--mode-single", "--page-size-mode", "2", "--exclude-drawing-sheet"], view].concat();
    Ok(String::from_utf8_lossy(&export_one(sandbox, files, &arguments, "board.svg", board).await?).into_owned())
}

/// An SVG picture as a PNG that is `width` pixels wide.
pub async fn png(sandbox: &Sandbox, svg: &str, width: u32) -> Result<Vec<u8>> {
    let job = Job::new(["rsvg-convert", "-b", "white", "-w", &width.to_string(), "-o", "out.png", "in.svg"]);
    let mut output = sandbox.run(job.file("in.svg", svg).collect("out.png")).await?;
    let picture = output.files.0.remove("out.png").filter(|_| output.succeeded());
    picture.ok_or_else(|| Error::Environment(format!("rsvg-convert made no picture: {}", output.complaint())))
}

/// Sets KiCad's creation dates to the start of 2000, in as many bytes, so that a PDF's offsets hold.
/// In text, the job's temporary folder is dropped from paths too.
pub fn without_timestamps(content: &[u8]) -> Vec<u8> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let date = r"(?-u)((?:[Dd]ate|created on)[^\n\d]{1,6})\d{4}([-:])\d\d[-:]\d\d([T :])\d\d:\d\d:\d\d";
        [date, r"(?-u)/tmp/tmp\w+/job/(?:\./)?"].map(|text| Regex::new(text).expect("a valid pattern"))
    });
    let [date, folder] = &*PATTERNS;
    let content = date.replace_all(content, |found: &Captures| {
        [&found[1], b"2000", &found[2], b"01", &found[2], b"01", &found[3], b"00:00:00"].concat()
    });
    if content.starts_with(b"%PDF") { content.into_owned() } else { folder.replace_all(&content, b"").into_owned() }
}
