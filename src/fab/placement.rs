//! Where the assembler puts each part, in JLCPCB's columns and the Gerbers' coordinates.

use std::collections::BTreeMap;

use super::Bom;
use super::supplier::{inert, to_csv};
use crate::circuit::{Finding, Role};
use crate::geometry::{Point, Rect};
use crate::kicad::board::{Board, Footprint, PadKind};
use crate::kicad::sexpr::Node;

/// The position file for the parts of `bom`, with an error for each that the board lacks.
pub(super) fn positions(bom: &Bom, board: &Board, root: &Node) -> (Vec<u8>, Vec<Finding>) {
    let placed: BTreeMap<_, _> =
        board.footprints.iter().map(|footprint| (footprint.reference.as_str(), footprint)).collect();
    let is_left_out = |footprint: &Footprint| {
        root.args()[footprint.item].child("attr").is_some_and(|attributes| attributes.flag("exclude_from_pos_files"))
    };
    let footprints = bom
        .lines
        .iter()
        .flat_map(|line| line.references.iter().map(|reference| (reference.as_str(), line.footprint.as_str())));
    let footprints: BTreeMap<_, _> = footprints.collect();
    let (mut rows, mut findings) = (Vec::new(), Vec::new());
    for reference in bom.references(|line| !line.footprint.is_empty()) {
        let Some(&footprint) = placed.get(reference) else {
            let message = format!("{reference} is in the schematic but not on the board");
            findings.push(
                Finding::error("part-not-on-board", message)
                    .refs([reference])
                    .fix("Update the board from the schematic."),
            );
            continue;
        };
        let (listed, used) = (footprints[reference], footprint.id.rsplit(':').next().unwrap_or_default());
        if listed != used {
            let message = format!("{reference} is {listed} in the schematic and {used} on the board");
            findings.push(
                Finding::error("footprint-differs", message)
                    .refs([reference])
                    .fix("Update the board from the schematic."),
            );
        }
        // The assembler turns a part on the back as seen from the back.
        let (side, degrees) =
            if footprint.back { ("Bottom", 180.0 - footprint.degrees) } else { ("Top", footprint.degrees) };
        let Point { x, y } = centre(footprint);
        let degrees = (degrees.rem_euclid(360.0) * 100.0).round() / 100.0 + 0.0;
        let row = vec![
            inert(reference),
            format!("{:.4}mm", x.mm()),
            format!("{:.4}mm", (-y).mm()),
            side.into(),
            degrees.to_string(),
        ];
        rows.extend((!is_left_out(footprint)).then_some(row));
    }
    (to_csv(&["Designator", "Mid X", "Mid Y", "Layer", "Rotation"], rows), findings)
}

/// A surface-mount footprint's origin is its centre; a through-hole one's is usually pin 1.
fn centre(footprint: &Footprint) -> Point {
    if footprint.pads.iter().any(|pad| pad.kind == PadKind::Surface) {
        return footprint.at;
    }
    let pins = footprint.pads.iter().filter(|pad| pad.kind == PadKind::Plated).map(|pad| pad.at);
    Rect::around(pins).map_or(footprint.at, Rect::centre)
}

/// KiCad and the assembler's library may disagree on a package's zero angle.
pub(super) fn rotations_to_confirm(bom: &Bom) -> Option<Finding> {
    let is_keyed = |role| matches!(role, Role::Connector | Role::Crystal | Role::Transformer | Role::Sounder);
    let references = bom.references(|line| line.role.is_polarised() || is_keyed(line.role));
    let message = format!(
        "confirm the rotation of these polarised or keyed parts in the assembler's preview: {}",
        references.join(", ")
    );
    (!references.is_empty()).then(|| Finding::note("rotation-unconfirmed", message).refs(references))
}
