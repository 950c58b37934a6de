//! The `fab/` folder.

use std::io::{Cursor, Write};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::{Bom, PartsList, Supplier, placement, with_hashes};
use crate::circuit::{Finding, has_errors};
use crate::files::Files;
use crate::kicad::board::{Board, Layers};
use crate::kicad::cli::{self, Side};
use crate::rules::Analysis;
use crate::sandbox::Sandbox;
use crate::{Error, Result};

const OTHER_LAYERS: [&str; 7] = ["F.Paste", "B.Paste", "F.Silkscreen", "B.Silkscreen", "F.Mask", "B.Mask", "Edge.Cuts"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Package {
    /// All under `fab/`.
    pub files: Files,
    /// What to settle before ordering; the notes file says the same.
    pub findings: Vec<Finding>,
}

/// Makes the package of the project `NAME.kicad_pcb` and `NAME.kicad_sch` in `project`. Zones are plotted as saved.
pub async fn package(
    sandbox: &Sandbox,
    project: &Files,
    name: &str,
    analysis: &Analysis<'_>,
    list: &PartsList,
) -> Result<Package> {
    let (board_file, schematic_file) = (format!("{name}.kicad_pcb"), format!("{name}.kicad_sch"));
    let text = project
        .text(&board_file)
        .ok_or_else(|| Error::Input(format!("there is no board {board_file} to make fab files from")))?;
    let root = Board::root(text)?;
    let board = Board::read(&root)?;
    let bom = Bom::new(analysis, list)?;
    let (positions, mut findings) = placement::positions(&bom, &board, &root);
    if board.bounds().is_none() {
        findings.push(Finding::error("outline-missing", "the board has no outline on Edge.Cuts").file(&board_file));
    }
    if has_errors(&findings) {
        return Err(Error::Failed { message: format!("{board_file} cannot be ordered as it is"), findings });
    }
    findings.extend(list.stale_rows(analysis.circuit));
    findings.extend(bom.findings(Supplier::Jlcpcb));
    findings.extend(placement::rotations_to_confirm(&bom));

    let copper: Vec<_> = board.copper.iter().map(|copper| standard_name(copper.layer)).collect();
    let layers: Vec<_> = copper.iter().map(String::as_str).chain(OTHER_LAYERS).collect();
    let (plots, schematic, front, back) = tokio::try_join!(
        cli::gerbers(sandbox, project, &board_file, &layers),
        cli::schematic_pdf(sandbox, project, &schematic_file),
        cli::board_svg(sandbox, project, &board_file, Side::Front),
        cli::board_svg(sandbox, project, &board_file, Side::Back),
    )?;
    let plotted =
        plots.iter().filter(|(_, content)| content.starts_with(b"%TF") || content.starts_with(b"G04")).count();
    if plotted != layers.len() {
        return Err(Error::Environment(format!(
            "KiCad plotted {plotted} of the {} layers of {board_file}",
            layers.len()
        )));
    }

    let name = name.rsplit('/').next().unwrap_or(name);
    let mut files = Files::default();
    files.insert(
        format!("fab/{name}-gerbers.zip"),
        archive(&plots).map_err(|cause| Error::Environment(format!("cannot pack the Gerbers: {cause}")))?,
    );
    files.insert(format!("fab/{name}-bom.csv"), bom.to_csv(Supplier::Jlcpcb, None));
    files.insert(format!("fab/{name}-positions.csv"), positions);
    files.insert(format!("fab/{name}-schematic.pdf"), schematic);
    files.insert(picture_path(name, Side::Front), front);
    files.insert(picture_path(name, Side::Back), back);
    files.insert(format!("fab/{name}-notes.txt"), notes(name, &board, &findings));
    Ok(Package { files: with_hashes(files, &format!("{name}-package")), findings })
}

/// Where the package has its picture of one side of the board.
pub fn picture_path(name: &str, side: Side) -> String {
    format!("fab/{name}-{}.svg", if side == Side::Front { "front" } else { "back" })
}

fn standard_name(layer: Layers) -> String {
    match layer {
        Layers::FRONT => "F.Cu".into(),
        Layers::BACK => "B.Cu".into(),
        inner => format!("In{}.Cu", inner.0.trailing_zeros()),
    }
}

fn archive(files: &Files) -> zip::result::ZipResult<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .last_modified_time(DateTime::default())
        .system(System::Unix)
        .unix_permissions(0o644);
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in files.iter() {
        writer.start_file(path, options)?;
        writer.write_all(content)?;
    }
    Ok(writer.finish()?.into_inner())
}

fn notes(name: &str, board: &Board, findings: &[Finding]) -> String {
    let outline = board.bounds().unwrap_or_default();
    let open = findings.iter().map(|finding| format!("- {}\n", finding.message)).join("");
    format!(
        "{name}: {:.1} x {:.1} mm, {} copper layers\n\n\
         {name}-gerbers.zip: upload it to order bare boards.\n\
         {name}-bom.csv, {name}-positions.csv: add them for assembly. Parts marked DNP are in neither.\n\n\
         Stock and prices were not checked.{}\n{open}",
        outline.width().mm(),
        outline.height().mm(),
        board.copper.len(),
        if open.is_empty() { "" } else { " Before you order:" },
    )
}
