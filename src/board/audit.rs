//! Measures a placed board against what was asked of it.

use itertools::Itertools;

use super::piece::{Design, Piece};
use super::place::plane::Area;
use super::ties::Wiring;
use super::wishes::kept_apart;
use super::{Figures, holes, nets};
use crate::circuit::{Finding, Role};
use crate::geometry::Nm;
use crate::kicad::board::{Board, Footprint};

/// From a decoupling capacitor's pad to its pin, edge to edge.
const DECOUPLING_LIMIT: Nm = Nm::from_mm(3.0);
const START_AGAIN: &str = "change the board in KiCad, or delete its file to have it laid out afresh";
const TOLERANCE_MM: f64 = 0.05;

/// The footprints of `board` as pieces that stay where they are.
pub fn standing<'a>(board: &Board, design: &Design<'a>) -> Vec<Piece<'a>> {
    let piece = |land: &Footprint| {
        let part = design.circuit.part(&land.reference);
        Piece { part, role: part.map_or(Role::Mechanical, |part| part.role()), land: land.clone(), source: None }
    };
    board.footprints.iter().map(piece).collect()
}

/// `is_new` tells which references this run placed; where the user put the others is their affair.
pub fn audit(board: &Board, design: &Design, is_new: impl Fn(&str) -> bool, findings: &mut Vec<Finding>) -> Figures {
    let (intent, pieces, bounds) = (design.intent, standing(board, design), board.bounds().unwrap_or_default());
    let rounded = |length: Nm| (length.mm() * 100.0).round() / 100.0;
    let (width, height) = (rounded(bounds.width()), rounded(bounds.height()));
    if let Some(outline) = intent.outline {
        let wanted = (outline.width_mm, if outline.round { outline.width_mm } else { outline.height_mm });
        let misses =
            |side: f64, wanted: f64| side > wanted + TOLERANCE_MM || outline.exact && side < wanted - TOLERANCE_MM;
        if misses(width, wanted.0) || misses(height, wanted.1) {
            let bound = if outline.exact { "exactly" } else { "at most" };
            let message =
                format!("the board is {width} x {height} mm, but must be {bound} {} x {} mm", wanted.0, wanted.1);
            findings.push(Finding::error("layout-size", message).fix(
                if pieces.iter().all(|piece| is_new(&piece.land.reference)) {
                    "choose smaller parts, allow parts on the back, or allow a larger board"
                } else {
                    START_AGAIN
                },
            ));
        }
    }
    if let Some(wanted) = intent.layers.filter(|&wanted| usize::from(wanted) != board.copper.len()) {
        let message = format!("the board has {} copper layers, but must have {wanted}", board.copper.len());
        findings.push(Finding::error("layout-layers", message).fix(START_AGAIN));
    }
    if let Some(wanted) = intent.holes {
        let fitting = pieces
            .iter()
            .filter_map(holes::drill)
            .filter(|drill| (drill.mm() - wanted.diameter_mm).abs() <= 0.25)
            .count();
        if fitting < wanted.count.into() {
            let message = format!(
                "the board has {fitting} mounting holes of {} mm, but needs {}",
                wanted.diameter_mm, wanted.count
            );
            findings.push(Finding::error("layout-holes", message));
        }
    }
    for pair in &intent.keep_apart {
        let room =
            |piece: usize| pieces[piece].drawn("CrtYd").or(pieces[piece].pad_bounds()).unwrap_or(Area::default());
        let all = kept_apart(&pieces, &pair.first).into_iter().cartesian_product(kept_apart(&pieces, &pair.second));
        let gaps = all
            .filter(|(a, b)| a != b)
            .map(|(a, b)| (f64::from(room(a).gap(&room(b))), [a, b].map(|piece| &pieces[piece].land.reference)));
        if let Some((gap, [a, b])) =
            gaps.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|(gap, _)| *gap < pair.distance_mm - TOLERANCE_MM)
        {
            let message = format!("{a} and {b} are {gap:.1} mm apart, but should be {} mm", pair.distance_mm);
            findings.push(Finding::warning("layout-too-close", message).refs([a, b]));
        }
    }

    let nets = nets::survey(design, &mut Vec::new());
    let wiring = Wiring::new(&pieces, &nets);
    let mut widest = None;
    for bond in wiring.bonds(design.circuit).iter().filter(|bond| bond.decouples) {
        let [(capacitor, end), (chip, pin)] =
            bond.pads.map(|(piece, pad)| (&pieces[piece].land.reference, wiring.pads[piece][pad]));
        let pins = wiring.pads[bond.pads[1].0].iter().filter(|pad| pad.number == pin.number);
        let gap = pins.flat_map(|pad| &pad.shapes).cartesian_product(&end.shapes).map(|(a, b)| a.gap(b)).min();
        widest = widest.max(gap);
        if let Some(gap) = gap.filter(|gap| *gap > DECOUPLING_LIMIT && is_new(capacitor)) {
            let message = format!(
                "{capacitor} is {:.1} mm from {chip}.{}, the pin that it decouples; over {DECOUPLING_LIMIT} mm it does little",
                gap.mm(),
                pin.number
            );
            findings.push(Finding::warning("layout-decoupling-far", message).refs([capacitor, chip]));
        }
    }
    let placed = board.footprints.iter().filter(|footprint| is_new(&footprint.reference)).count();
    Figures {
        width_mm: width,
        height_mm: height,
        layers: board.copper.len(),
        placed,
        kept: board.footprints.len() - placed,
        parts_on_back: board.footprints.iter().filter(|footprint| footprint.back).count(),
        decoupling_mm: widest.map(rounded),
        ..Figures::default()
    }
}
