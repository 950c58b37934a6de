//! Everything on a board that new copper must keep away from.

use itertools::Itertools;

use super::drawn;
use super::obstacle::{HAIR, Kind, NetId, Obstacle};
use crate::geometry::{Nm, Rect};
use crate::kicad::board::{Board, Footprint, Layers, Pad, PadKind, Rules, Shape};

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
    for (footprint, pad) in board.pads() {
        let clearance = pad.clearance.map_or(rules.net(&pad.net).clearance, |own| own.max(rules.min_clearance));
        let takes_vias = is_exposed(footprint, pad) || vias_in_pads && pad.kind == PadKind::Surface;
        let kind = Kind::Pad { clearance, overrides: pad.clearance.is_some(), takes_vias };
        let margin = drawn::mask_margin(pad, rules);
        // KiCad checks a plated pad on every layer, even those that it does not name.
        let layers = if pad.kind == PadKind::Plated && pad.layers != Layers::NONE { Layers::ALL } else { pad.layers };
        for shape in &pad.shapes {
            add(shape, layers, &pad.net, kind);
            if margin + rules.mask_to_copper + HAIR > clearance || !pad.layers.meets(pad.mask) {
                let sides = if pad.hole.is_some() { pad.mask } else { pad.mask & pad.layers };
                add(shape, sides, &pad.net, Kind::opening(margin, rules));
            }
        }
        if let Some(bore) = &pad.hole {
            let (bare, milled) = (pad.kind == PadKind::Bare, bore.core.len() > 1);
            let kind = hole(if bare && milled { clearance.max(rules.edge_clearance) } else { clearance });
            // A hole without plating cuts the tracks of its own net too.
            add(bore, Layers::ALL, if bare { "" } else { &pad.net }, kind);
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
    for graphic in board.all_graphics().filter(|graphic| ["Edge.Cuts", "Margin"].contains(&graphic.layer.as_str())) {
        // The width of a line counts on the margin layer, but not in the outline.
        let width = graphic.shapes.first().filter(|_| graphic.layer == "Margin").map_or(Nm(0), |line| line.radius * 2);
        let edge = Kind::Edge { clearance: rules.edge_clearance + HAIR };
        graphic.path.iter().tuple_windows().for_each(|(&a, &b)| add(&Shape::line(a, b, width), Layers::ALL, "", edge));
    }
    drawn::obstacles(board, rules, &mut add);
    for zone in board.all_zones() {
        if let Some(bars) = zone.keepout {
            add(&zone.outline, zone.layers, "", Kind::Area { margin: HAIR, tracks: bars.tracks, vias: bars.vias });
        }
    }
    all
}
