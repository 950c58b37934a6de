//! Mounting holes: the footprints that the brief asks for, and which corner each takes.

use itertools::Itertools;

use super::Intent;
use super::piece::Piece;
use super::place::plane::{Mm2, mm2};
use super::place::problem::{Anchor, Pattern};
use crate::Result;
use crate::circuit::Role;
use crate::geometry::{Nm, Point};
use crate::kicad::board::Footprint;

/// The drill of a mounting hole.
pub fn drill(piece: &Piece) -> Option<Nm> {
    let holes = piece.land.pads.iter().filter_map(|pad| pad.hole.as_ref());
    holes.map(|hole| hole.bounds().width()).max().filter(|_| piece.land.id.contains("MountingHole"))
}

/// Adds the holes that the brief asks for and `pieces` lack.
pub fn add_missing(pieces: &mut Vec<Piece>, intent: &Intent) -> Result<()> {
    let Some(holes) = intent.holes else { return Ok(()) };
    let missing = usize::from(holes.count).saturating_sub(pieces.iter().filter_map(drill).count());
    let free = (1..).map(|number| format!("H{number}"));
    let references =
        free.filter(|name| pieces.iter().all(|piece| piece.land.reference != *name)).take(missing).collect_vec();
    let source = footprint(Nm::from_mm(holes.diameter_mm));
    for reference in references {
        let land = Footprint { reference, ..Footprint::parse(&source)? };
        pieces.push(Piece { part: None, role: Role::Mechanical, land, source: Some(source.clone().into()) });
    }
    Ok(())
}

/// An unplated hole, with no copper under the screw's head. It belongs to no library.
fn footprint(drill: Nm) -> String {
    let head = drill * 7 / 8;
    let courtyard = head + Nm::from_mm(0.25);
    let corners = (0..24).map(|step| Point::new(head, Nm(0)).rotated(f64::from(step) * 15.0));
    let corners = corners.map(|corner| format!("(xy {} {})", corner.x, corner.y)).join(" ");
    format!(
        r#"(footprint "MountingHole_{drill}mm" (layer "F.Cu")
        (property "Reference" "H" (at 0 0 0) (layer "F.SilkS") (hide yes) (effects (font (size 1 1) (thickness 0.15))))
        (property "Value" "MountingHole_{drill}mm" (at 0 0 0) (layer "F.Fab") (hide yes) (effects (font (size 1 1) (thickness 0.15))))
        (attr board_only exclude_from_pos_files exclude_from_bom)
        (fp_circle (center 0 0) (end {head} 0) (stroke (width 0.1) (type solid)) (fill no) (layer "F.Fab"))
        (fp_circle (center 0 0) (end {courtyard} 0) (stroke (width 0.05) (type solid)) (fill no) (layer "F.CrtYd"))
        (pad "" np_thru_hole circle (at 0 0) (size {drill} {drill}) (drill {drill}) (layers "*.Cu" "*.Mask"))
        (zone (layers "F.Cu" "B.Cu") (name "Screw head") (hatch edge 0.5) (connect_pads (clearance 0)) (min_thickness 0.25)
        (keepout (tracks not_allowed) (vias not_allowed) (pads allowed) (copperpour not_allowed) (footprints allowed))
        (fill (thermal_gap 0.5) (thermal_bridge_width 0.5)) (polygon (pts {corners}))))"#
    )
}

/// Where the new holes go, by piece, and the smallest board that holds their pattern.
/// Holes beyond four, and holes added beside ones already on the board, go wherever there is room.
pub fn anchors(pieces: &[Piece], intent: &Intent) -> (Vec<(usize, Anchor)>, Mm2) {
    let holes = pieces.iter().positions(|piece| drill(piece).is_some()).take(4).collect_vec();
    let Some(first) = holes.first().filter(|_| holes.iter().all(|&hole| pieces[hole].is_new())) else {
        return Default::default();
    };
    let radius = pieces[*first].drawn("CrtYd").map_or(3.0, |courtyard| courtyard.size().x / 2.0);
    let stated = intent.holes.map_or([None; 3], |holes| [holes.spacing_x_mm, holes.spacing_y_mm, holes.inset_mm]);
    let [x, y, stated_inset] = stated.map(|mm| mm.map(|mm| mm as f32));
    let mut inset = stated_inset.unwrap_or((radius * 2.0 + 0.2).ceil() / 2.0);
    let disc = intent.outline.filter(|outline| outline.round).map(|outline| outline.width_mm as f32 / 2.0);
    let corners: &[(f32, f32)] = match (holes.len(), x, y) {
        (1, ..) if disc.is_some() => &[(0.0, -1.0)],
        (2, Some(_), None) => &[(-1.0, 0.0), (1.0, 0.0)],
        (2, None, Some(_)) => &[(0.0, -1.0), (0.0, 1.0)],
        (2, None, None) if disc.is_some() => &[(-1.0, 0.0), (1.0, 0.0)],
        _ => {
            inset = disc.map_or(inset, |radius| radius - (radius - inset) * std::f32::consts::FRAC_1_SQRT_2);
            &[(-1.0, -1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, 1.0)]
        }
    };
    let pattern = Pattern { spacing: [x, y], inset, from_corner: stated_inset.is_some() && disc.is_none() };
    let anchors = holes.iter().zip(corners).map(|(&hole, &(x, y))| (hole, Anchor::Hole { corner: mm2(x, y), pattern }));
    (anchors.collect(), mm2(x.unwrap_or(0.0) + 2.0 * inset, y.unwrap_or(0.0) + 2.0 * inset))
}
