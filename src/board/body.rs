//! A footprint as the search sees it: the room that it takes, and the room that its tracks need.

use itertools::Itertools;

use super::legend::Legend;
use super::mouth::{self, Mouth};
use super::piece::Piece;
use super::place::plane::{Area, Mm2};
use super::place::problem::{Anchor, Body, Pad, Sides};
use super::profile::Profile;
use super::{Edge, pours};
use crate::circuit::Role;
use crate::kicad::board::Layers;

/// From a courtyard to the board's edge.
const EDGE_MARGIN: f32 = 0.5;
const FINE_PITCH: f32 = 0.7;

/// A body with its pads, about `centre` in the coordinates of the piece's own geometry.
#[derive(Debug, Clone)]
pub struct Shaped {
    pub body: Body,
    pub centre: Mm2,
    /// One for each of the piece's copper pads.
    pub pads: Vec<Pad>,
}

/// The courtyard without an antenna's keep-out, and that keep-out.
fn room_taken(piece: &Piece) -> (Area, Option<Area>) {
    let pads = piece.pad_bounds().map(|pads| pads.grown(0.15));
    let body = Area::around([piece.drawn("Fab"), piece.drawn("Cu"), pads].into_iter().flatten());
    let keep_out = mouth::keep_out(piece).filter(|_| !piece.takes_cable());
    let lines = piece.land.graphics.iter().filter(|graphic| graphic.layer.ends_with(".CrtYd"));
    let corners = lines.flat_map(|line| &line.path).map(|&corner| Area::between(corner.into(), corner.into()));
    let (kept_out, own): (Vec<_>, Vec<_>) =
        corners.partition(|corner| keep_out.is_some_and(|area| area.gap(corner) < 0.6));
    let drawn = Area::around(own.into_iter().chain(body.filter(|_| keep_out.is_some())));
    let silk = piece.drawn("SilkS").map(|silk| silk.grown(0.06));
    let courtyard = drawn.or(body.map(|body| body.grown(0.25))).or(silk).unwrap_or(Area::default().grown(0.5));
    // Marks for pin 1 and polarity often lie just outside the courtyard.
    let printed = piece.land.graphics.iter().filter(|graphic| graphic.layer.ends_with(".SilkS"));
    let marks = printed.filter(|graphic| graphic.text.as_ref().is_none_or(|text| text.chars().count() == 1));
    let marks = marks.flat_map(|graphic| &graphic.shapes).map(|shape| Area::from(shape.bounds()));
    let courtyard =
        marks.filter(|mark| mark.excess(&courtyard.grown(1.5)) == 0.0).chain(pads).fold(courtyard, Area::union);
    (courtyard.grown(0.02), keep_out.map(|area| kept_out.into_iter().fold(area, Area::union).grown(0.02)))
}

/// The footing of a radio module whose antenna, with all its keep-out, lies beyond the board's edge.
pub fn overhanging(piece: &Piece, body: &Body) -> Option<Area> {
    let (Anchor::Edge { facing: Some(facing), .. }, Some(keep_out)) = (body.anchor, body.keep_out) else { return None };
    let is_module = piece.land.id.starts_with("RF") && piece.role != Role::Antenna;
    let reach = (-keep_out.reach(facing.opposite())).max(body.copper.reach(facing) + 0.02);
    (is_module && keep_out.centre().dot(facing.outward()) > 0.0 && reach < body.footing.reach(facing))
        .then(|| body.footing.with_reach(facing, reach))
}

/// `room` scales the space left for tracks. `carries` tells whether a net needs a track, and `gap` how far it must be from others.
pub fn shape(
    piece: &Piece,
    legend: &Legend,
    profile: &Profile,
    room: f32,
    carries: impl Fn(&str) -> bool,
    gap: f32,
) -> Shaped {
    let (taken, keep_out) = room_taken(piece);
    let pad_bounds = piece.pad_bounds().unwrap_or(taken);
    let taken = if gap > 0.3 { taken.union(pad_bounds.grown(gap - 0.15)) } else { taken };
    let middle = piece.drawn("CrtYd").filter(|_| keep_out.is_none()).unwrap_or(taken).centre();
    let centre = if (pad_bounds.centre() - middle).track_length() < 1.0 { pad_bounds.centre() } else { middle };
    let back = piece.land.back && !piece.is_new();
    let local = |area: Area| area.moved(centre * -1.0).oriented(0, back);
    let (courtyard, pad_bounds) = (local(taken), local(pad_bounds));

    let coppers = piece.copper().map(|pad| local(pad.bounds().into())).collect_vec();
    let many = piece.pin_count() > 4 && !piece.is_through_hole();
    let side_of = |pad: &Area| {
        let size = pad.size();
        let outer = |side: &Edge| pad_bounds.reach(*side) - pad.reach(*side) < 1.0;
        let along = |side: &Edge| if side.is_upright() { size.x >= size.y } else { size.y >= size.x };
        Edge::ALL.into_iter().filter(outer).filter(along).min_by(|a, b| {
            let depth = |side: &Edge| pad_bounds.reach(*side) - pad.reach(*side);
            depth(a).total_cmp(&depth(b))
        })
    };
    let sides = coppers.iter().map(|pad| side_of(pad).filter(|_| many)).collect_vec();
    let exit = |pad: &Area, side: Option<Edge>| {
        side.map_or(pad.centre(), |side| pad.centre() + side.outward() * (pad.size().dot(side.outward()).abs() / 2.0))
    };
    let pads =
        coppers.iter().zip(&sides).map(|(pad, side)| Pad { body: 0, copper: *pad, exit: exit(pad, *side) }).collect();

    let elbow = match piece.role {
        Role::Switch | Role::Potentiometer => 0.9,
        _ if piece.takes_cable() => 0.8,
        _ if piece.pin_count() > 2 || piece.is_through_hole() => 0.5,
        _ => 0.25,
    };
    let (mut escape, mut fan_out) = (courtyard.grown(elbow * room), courtyard);
    for side in Edge::ALL {
        let row = piece.copper().zip(&sides).filter(|(_, own)| **own == Some(side)).map(|(pad, _)| pad).collect_vec();
        let pitches = row.iter().array_combinations().map(|[a, b]| a.at.distance(b.at).mm() as f32);
        let fine = pitches.filter(|pitch| *pitch > 0.1).fold(f32::MAX, f32::min) < FINE_PITCH;
        let tracks = row.iter().filter(|pad| carries(&pad.net)).count() as f32;
        let (wide, near) = if fine { (0.8 + 0.16 * tracks, 0.3 + 0.07 * tracks) } else { (0.4 + 0.12 * tracks, 0.0) };
        escape = escape.with_reach(side, escape.reach(side).max(courtyard.reach(side) + wide.min(3.2) * room));
        fan_out = fan_out.with_reach(side, courtyard.reach(side) + (near * room).min(1.3));
    }

    for tab in pours::tabs(&piece.land).filter(|_| piece.role == Role::LinearRegulator) {
        escape = escape.union(local(tab.bounds().grown(pours::TAB_POUR).into()));
    }

    let (other_side, other_courtyard) = if back { (Layers::FRONT, "F.CrtYd") } else { (Layers::BACK, "B.CrtYd") };
    let leads = piece.land.pads.iter().filter(|pad| pad.hole.is_some() || pad.layers.meets(other_side));
    let leads = leads.map(|pad| local(pad.bounds().into()).grown(0.3));
    let through =
        Area::around(leads.chain(piece.land.bounds_on(other_courtyard).map(|area| local(area.into()).grown(0.02))));
    let margin = EDGE_MARGIN.max(profile.min_edge_clearance.mm() as f32 + 0.1);
    let mut body = Body {
        courtyard,
        footing: courtyard.grown(margin),
        copper: courtyard.grown(margin),
        escape,
        fan_out,
        barrier: (!piece.is_through_hole()).then(|| pad_bounds.grown(-0.1)),
        through,
        keep_out: keep_out.map(local),
        label: legend.size(profile),
        ..Body::default()
    };
    if !piece.is_new() {
        (body.anchor, body.label) = (Anchor::Fixed(centre), None);
        body.sides = if back { Sides::Back } else { Sides::Front };
    } else if let Some(Mouth { facing, reach }) = mouth::mouth(piece, profile.min_edge_clearance) {
        body.anchor = Anchor::Edge { facing: Some(facing), required: None, preferred: None };
        body.footing = body.footing.with_reach(facing, reach - centre.dot(facing.outward()));
        body.copper = pad_bounds.grown(profile.min_edge_clearance.mm() as f32);
    } else if piece.takes_cable() {
        body.anchor = Anchor::Edge { facing: None, required: None, preferred: None };
    }
    Shaped { body, centre, pads }
}
