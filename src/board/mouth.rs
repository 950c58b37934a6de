//! Which side of a footprint has to look off the board, and where the board's edge then runs.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Edge;
use super::piece::Piece;
use super::place::plane::{Area, Mm2};
use crate::circuit::Role;
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::board::{Footprint, Graphic};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mouth {
    pub facing: Edge,
    /// From the footprint's origin to the board's edge.
    pub reach: f32,
}

/// For a side-entry connector, an antenna or a module with a socket. `piece` must be about the origin.
pub fn mouth(piece: &Piece, edge_clearance: Nm) -> Option<Mouth> {
    let pads = piece.pad_bounds()?;
    if let Some(cut) = cut_out(piece, pads) {
        return Some(cut);
    }
    let mouth = match piece.takes_cable() {
        true => marked(piece, pads).or_else(|| side_entry(piece, pads)),
        false => socket_of_module(piece, pads).or_else(|| antenna(piece, pads)),
    }?;
    let least = pads.reach(mouth.facing) + edge_clearance.mm() as f32 + 0.02;
    Some(Mouth { reach: mouth.reach.max(least), ..mouth })
}

/// The two loose ends of the piece of outline that a footprint draws.
pub fn loose_ends(land: &Footprint) -> Option<[Point; 2]> {
    let cuts = land.graphics.iter().filter(|graphic| graphic.layer == "Edge.Cuts");
    let ends = cuts.filter_map(|cut| Some([*cut.path.first()?, *cut.path.last()?])).flatten().collect_vec();
    let is_loose = |end: &&Point| ends.iter().filter(|other| other.distance(**end) < Nm::from_mm(0.01)).count() == 1;
    ends.iter().filter(is_loose).copied().collect_array()
}

/// A notch for a jack's barrel, or the tongue of a card edge.
fn cut_out(piece: &Piece, pads: Area) -> Option<Mouth> {
    let [first, second] = loose_ends(&piece.land)?.map(Mm2::from);
    let across = Edge::towards((second - first).oriented(1, false)).outward();
    let away_from_pads = Edge::towards(across * (first - pads.centre()).dot(across));
    let tongue = piece.land.bounds_on("Edge.Cuts")?.contains(pads.centre().point());
    let facing = if tongue { away_from_pads.opposite() } else { away_from_pads };
    Some(Mouth { facing, reach: first.dot(facing.outward()) })
}

fn text_at(land: &Footprint, says: impl Fn(&str) -> bool) -> Option<Mm2> {
    let fits = |graphic: &&Graphic| graphic.text.as_ref().is_some_and(|text| says(&text.to_lowercase()));
    Some(land.graphics.iter().find(fits)?.shapes.first()?.bounds().centre().into())
}

/// The centre of the contacts, without the shield and the mounting pads.
fn contacts(piece: &Piece) -> Option<Mm2> {
    let signal = piece.copper().filter(|pad| !["", "MP", "SH", "S1"].contains(&&*pad.number));
    Some(Rect::around(signal.map(|pad| pad.at))?.centre().into())
}

/// Many footprints draw the board's edge and write "PCB Edge" beside it.
fn marked(piece: &Piece, pads: Area) -> Option<Mouth> {
    let note = text_at(&piece.land, |text| text.contains("pcb edge") || text.contains("board edge"))?;
    let facing = Edge::towards(piece.drawn("Fab").unwrap_or(pads).centre() + note - contacts(piece)? * 2.0);
    let lines =
        piece.land.graphics.iter().filter(|graphic| graphic.layer.ends_with(".User") || graphic.layer == "F.Fab");
    let lines =
        lines.filter_map(|line| Some((line.layer == "F.Fab", Area::from(Rect::around(line.path.iter().copied())?))));
    let across =
        lines.filter(|(_, line)| line.size().dot(facing.outward()).abs() < 0.01 && line.size().track_length() > 2.0);
    let miss = |(on_fab, line): &(bool, Area)| {
        (line.reach(facing) - note.dot(facing.outward())).abs() + 2.0 * f32::from(*on_fab)
    };
    let (_, line) = across.min_by(|a, b| miss(a).total_cmp(&miss(b)))?;
    Some(Mouth { facing, reach: line.reach(facing) })
}

/// The body of a side-entry connector lies in front of its contacts.
fn side_entry(piece: &Piece, pads: Area) -> Option<Mouth> {
    static FLANGE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"edgepinoffset(\d+\.?\d*)mm").expect("a valid pattern"));
    let id = piece.land.id.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| id.contains(word));
    if has(&["vertical", "tag-connect", "connector_wire", "u.fl"]) {
        return None;
    }
    let courtyard = piece.drawn("CrtYd")?;
    let body = piece.drawn("Fab").unwrap_or(courtyard);
    let ahead = body.centre() - contacts(piece)?;
    let card = Edge::ALL.into_iter().find(|&side| body.reach(side) > courtyard.reach(side) + 1.0);
    let facing = match card {
        Some(side) => side,
        // Screw terminals are all but symmetrical; the libraries draw the wires' side downward.
        None if id.starts_with("terminalblock") => Edge::Bottom,
        None if has(&["horizontal", "edgemount"]) || ahead.track_length() > 1.0 => Edge::towards(ahead),
        None => return None,
    };
    let flange = FLANGE.captures(&id).and_then(|found| found[1].parse::<f32>().ok());
    let last_row = piece.copper().filter(|pad| !["0", "SH"].contains(&&*pad.number));
    let last_row = last_row.map(|pad| Mm2::from(pad.at).dot(facing.outward())).fold(f32::MIN, f32::max);
    let reach = match flange {
        Some(offset) => last_row + offset,
        None if has(&["edgemount"]) => pads.reach(facing),
        // A plug's overmould is thicker than its socket, so the socket must reach the edge.
        None if has(&["usb", "jack", "hdmi", "coaxial"]) => body.reach(facing),
        None if card.is_some() => courtyard.reach(facing),
        None => piece.drawn("SilkS").map_or(courtyard, |silk| silk.grown(0.15).union(courtyard)).reach(facing),
    };
    Some(Mouth { facing, reach })
}

fn socket_of_module(piece: &Piece, pads: Area) -> Option<Mouth> {
    let socket = text_at(&piece.land, |text| text.starts_with("usb")).filter(|_| piece.land.id.contains("Module:"))?;
    let facing = Edge::towards(socket - pads.centre());
    Some(Mouth { facing, reach: piece.drawn("Fab")?.reach(facing) })
}

/// The largest area that a footprint wants free of copper, if that reaches beyond its pads.
pub fn keep_out(piece: &Piece) -> Option<Area> {
    let pads = piece.pad_bounds()?;
    let barred = piece
        .land
        .zones
        .iter()
        .filter(|zone| zone.keepout.is_some_and(|rule| rule.pads || rule.footprints || rule.pours));
    let beyond = barred.map(|zone| Area::from(zone.outline.bounds())).filter(|area| area.excess(&pads) > 2.0);
    beyond.max_by(|a, b| a.surface().total_cmp(&b.surface()))
}

fn antenna(piece: &Piece, pads: Area) -> Option<Mouth> {
    if piece.role != Role::Antenna && !piece.land.id.starts_with("RF") {
        return None;
    }
    let body = piece.drawn("Fab").or(piece.drawn("CrtYd"))?;
    let marked = keep_out(piece).map(Area::centre).or_else(|| text_at(&piece.land, |text| text.contains("antenna")));
    let radiator = marked.or((piece.role == Role::Antenna).then(|| body.centre()))?;
    let size = body.size();
    // A printed or chip antenna lies along the edge; a module points at it.
    let ahead = match radiator - pads.centre() {
        ahead if piece.role != Role::Antenna => ahead,
        ahead if size.x > size.y => Mm2 { x: 0.0, ..ahead },
        ahead => Mm2 { y: 0.0, ..ahead },
    };
    let facing = Edge::towards(ahead);
    let printed = piece.drawn("Cu").map_or(f32::MIN, |copper| copper.reach(facing) + 0.6);
    Some(Mouth { facing, reach: (body.reach(facing) + 0.3).max(printed) })
}
