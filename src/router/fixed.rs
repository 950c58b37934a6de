//! Everything on a board that new copper must keep away from.

use itertools::Itertools;

use super::obstacle::{Kind, NetId, Obstacle, TOLERANCE};
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::board::{Board, Footprint, Graphic, Layers, Pad, PadKind, Rules, Shape};

/// Makes a margin of zero mean "does not touch".
pub const HAIR: Nm = Nm(2_000);
/// How deep in a pad a track should be able to end.
const LANDING: Nm = Nm::from_mm(0.1);

/// The large pad under a package, which is meant to be drilled.
pub fn is_exposed(footprint: &Footprint, pad: &Pad) -> bool {
    let central = || {
        let all = Rect::around(footprint.pads.iter().map(|pad| pad.at)).unwrap_or_default();
        pad.at.distance(all.centre()) < all.width().max(all.height()) * 3 / 10
    };
    let larger = || {
        footprint.pads.iter().filter(|other| other.size.x.min(other.size.y) * 2 < pad.size.x.min(pad.size.y)).count()
            >= 4
    };
    pad.kind == PadKind::Surface && pad.size.x.min(pad.size.y) >= Nm::from_mm(0.9) && central() && larger()
}

/// Whether a via in `pad` would draw its solder away.
pub fn is_harmed_by_via(footprint: &Footprint, pad: &Pad) -> bool {
    pad.kind == PadKind::Surface && pad.layers != Layers::NONE && !is_exposed(footprint, pad)
}

pub fn obstacles(board: &Board, rules: &Rules, vias_in_pads: bool) -> Vec<Obstacle> {
    let ids: rustc_hash::FxHashMap<&str, NetId> = rules.nets.keys().map(String::as_str).zip(0..).collect();
    let mut all = Vec::new();
    let mut add = |shape: &Shape, layers: Layers, net: &str, kind| {
        if layers != Layers::NONE {
            all.push(Obstacle { shape: shape.clone(), layers, net: ids.get(net).copied().unwrap_or_default(), kind });
        }
    };
    let copper = |net: &str| Kind::Copper { clearance: rules.net(net).clearance };
    let hole =
        |clearance: Nm| Kind::Hole { clearance: clearance.max(rules.hole_clearance), to_hole: rules.hole_to_hole };
    // KiCad forgives no rounding at the solder mask, but a track that fits exactly must still pass.
    let opening =
        |margin: Nm| Kind::Area { margin: margin + rules.mask_to_copper + TOLERANCE, tracks: true, vias: true };
    for (footprint, pad) in board.pads() {
        let clearance = pad.clearance.map_or(rules.net(&pad.net).clearance, |own| own.max(rules.min_clearance));
        let takes_vias = is_exposed(footprint, pad) || vias_in_pads && pad.kind == PadKind::Surface;
        let kind = Kind::Pad { clearance, overrides: pad.clearance.is_some(), takes_vias };
        // The corners of a slanted pad are rounded off differently here and in KiCad.
        let slack = if pad.degrees % 90.0 == 0.0 { Nm(0) } else { HAIR };
        let margin = pad.mask_margin.unwrap_or(rules.mask_margin).max(Nm(0)) + slack;
        // KiCad checks a plated pad on every layer, even those that it does not name.
        let layers = if pad.kind == PadKind::Plated && pad.layers != Layers::NONE { Layers::ALL } else { pad.layers };
        for shape in &pad.shapes {
            add(shape, layers, &pad.net, kind);
            if pad.layers == Layers::NONE && pad.hole.is_none() {
                add(shape, pad.mask, exposed_net(board, shape, pad.mask).unwrap_or_default(), opening(margin));
            } else if margin + rules.mask_to_copper + HAIR > clearance || !pad.layers.meets(pad.mask) {
                add(shape, pad.mask, &pad.net, opening(margin));
            }
        }
        if let Some(bore) = &pad.hole {
            let milled = pad.kind == PadKind::Bare && bore.core.len() > 1;
            add(
                bore,
                Layers::ALL,
                &pad.net,
                hole(if milled { clearance.max(rules.edge_clearance) } else { clearance }),
            );
        }
    }
    for track in &board.tracks {
        track
            .lines()
            .for_each(|(a, b)| add(&Shape::line(a, b, track.width), track.layer, &track.net, copper(&track.net)));
    }
    for via in &board.vias {
        add(&Shape::disc(via.at, via.diameter / 2), via.layers, &via.net, copper(&via.net));
        add(&Shape::disc(via.at, via.drill / 2), via.layers, &via.net, hole(Nm(0)));
    }
    let smothered = smothered(board, rules);
    for graphic in board.all_graphics() {
        if ["Edge.Cuts", "Margin"].contains(&graphic.layer.as_str()) {
            let edge = Kind::Edge { clearance: rules.edge_clearance + HAIR };
            graphic
                .path
                .iter()
                .tuple_windows()
                .for_each(|(&a, &b)| add(&Shape::line(a, b, Nm(0)), Layers::ALL, "", edge));
        }
        for shape in graphic.shapes.iter().filter(|_| (graphic.copper | graphic.mask) != Layers::NONE) {
            // KiCad may fault even a pad's own track for coming near what is drawn over the pad, so that is risked
            // only where the pad could not be reached otherwise.
            let under = smothered.iter().find(|pad| lies_under(pad, shape, graphic.copper | graphic.mask));
            let net = under.filter(|_| graphic.net.is_empty()).map_or(&graphic.net, |pad| &pad.net);
            add(&Shape { radius: shape.radius + HAIR, ..shape.clone() }, graphic.copper, net, copper(net));
            if let Some(net) =
                if under.is_some() { exposed_net(board, shape, graphic.mask) } else { Some(&*graphic.net) }
            {
                add(shape, graphic.mask, net, opening(rules.mask_margin.max(Nm(0))));
            }
        }
    }
    for zone in board.all_zones() {
        if let Some(bars) = zone.keepout {
            add(&zone.outline, zone.layers, "", Kind::Area { margin: HAIR, tracks: bars.tracks, vias: bars.vias });
        }
    }
    all
}

fn lies_under(pad: &Pad, shape: &Shape, layers: Layers) -> bool {
    pad.layers.meets(layers)
        && pad.bounds().grown(HAIR).overlaps(shape.bounds())
        && pad.shapes.iter().any(|own| shape.gap(own).0 <= 0)
}

/// The pads on which drawn copper and openings in the mask leave no place for the end of a track.
fn smothered<'a>(board: &'a Board, rules: &Rules) -> Vec<&'a Pad> {
    const SAMPLES: i64 = 12;
    let drawn = board.all_graphics().filter(|graphic| (graphic.copper | graphic.mask) != Layers::NONE);
    let drawn: Vec<_> =
        drawn.flat_map(|graphic| graphic.shapes.iter().map(move |shape| (graphic, shape, shape.bounds()))).collect();
    let is_smothered = |pad: &&Pad| {
        let (own, bounds) = (rules.net(&pad.net), pad.bounds());
        let reach = |graphic: &Graphic| {
            let opening = rules.mask_margin.max(Nm(0)) + rules.mask_to_copper;
            own.track_width / 2 + if graphic.mask == Layers::NONE { own.clearance } else { opening }
        };
        let near = drawn.iter().filter(|(graphic, _, around)| {
            pad.layers.meets(graphic.copper | graphic.mask) && around.grown(reach(graphic)).overlaps(bounds)
        });
        let near: Vec<_> = near.collect();
        let sample = |(x, y)| bounds.min + Point::new(bounds.width() * x / SAMPLES, bounds.height() * y / SAMPLES);
        let is_free = |at: Point| {
            let clear = |layer: Layers| {
                near.iter().all(|(graphic, shape, _)| {
                    !layer.meets(graphic.copper | graphic.mask) || shape.distance(at) > reach(graphic)
                })
            };
            pad.shapes.iter().any(|shape| shape.distance(at) < -LANDING) && pad.layers.each().any(clear)
        };
        !near.is_empty() && !(1..SAMPLES).cartesian_product(1..SAMPLES).map(sample).any(is_free)
    };
    board.pads().map(|(_, pad)| pad).filter(|pad| !pad.net.is_empty()).filter(is_smothered).collect()
}

/// The one net whose pads an opening in the mask bares, empty if it bares none. `None` if it lies over several,
/// for then it is meant to, as over an edge connector.
fn exposed_net<'a>(board: &'a Board, opening: &Shape, side: Layers) -> Option<&'a str> {
    let bared: Vec<&Pad> = board.pads().map(|(_, pad)| pad).filter(|pad| lies_under(pad, opening, side)).collect();
    let net = |pad: &&'a Pad| pad.net.as_str();
    let grazed = bared.iter().map(net).unique().exactly_one().ok();
    let covered = bared.iter().filter(|pad| opening.contains(pad.at)).map(net).unique().at_most_one().ok()?;
    Some(covered.or(grazed).unwrap_or_default())
}
