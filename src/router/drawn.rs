//! Drawn copper and openings in the solder mask as obstacles, with a way left to the pads that they cover.

use itertools::Itertools;

use super::contour;
use super::obstacle::{HAIR, Kind};
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::board::{Board, Layers, Pad, Rules, Shape};

/// How deep in a pad a track should be able to end.
const LANDING: Nm = Nm::from_mm(0.1);
/// Along each side of a pad, in the search for such a place.
const SAMPLES: i64 = 12;

/// A figure, a text, or a pad on a side where it opens the mask but has no copper.
struct Drawing<'a> {
    shape: &'a Shape,
    bounds: Rect,
    copper: Layers,
    mask: Layers,
    net: &'a str,
    mask_margin: Nm,
}

/// Gives `add` each obstacle's shape, layers, net and kind.
pub fn obstacles(board: &Board, rules: &Rules, mut add: impl FnMut(&Shape, Layers, &str, Kind)) {
    let drawings = drawings(board, rules);
    let pads = board.pads().map(|(_, pad)| pad).filter(|pad| !pad.net.is_empty());
    let smothered: Vec<&Pad> = pads.filter(|pad| is_smothered(pad, &drawings, rules)).collect();
    for &Drawing { shape, copper, mask, net, mask_margin, .. } in &drawings {
        // KiCad may fault even a pad's own track for coming near what is drawn over the pad, so that is risked
        // only where the pad could not be reached otherwise.
        let under: Vec<&Pad> = smothered.iter().copied().filter(|pad| lies_under(pad, shape, copper | mask)).collect();
        let mut add_copper = |shape: &Shape, net: &str| {
            let kind = Kind::Copper { clearance: rules.net(net).clearance };
            add(&Shape { radius: shape.radius + HAIR, ..shape.clone() }, copper, net, kind);
        };
        match under.iter().map(|pad| &pad.net).unique().at_most_one() {
            Ok(Some(own)) if net.is_empty() => add_copper(shape, own),
            Err(nets) if net.is_empty() && copper != Layers::NONE => {
                nets.for_each(|own| share(shape, own, &under, rules).for_each(|part| add_copper(&part, own)));
            }
            _ => add_copper(shape, net),
        }
        if let Some(net) = if under.is_empty() { Some(net) } else { exposed_net(board, shape, mask) } {
            add(shape, mask, net, Kind::opening(mask_margin, rules));
        }
    }
}

fn drawings<'a>(board: &'a Board, rules: &Rules) -> Vec<Drawing<'a>> {
    let graphics =
        board.all_graphics().filter(|graphic| (graphic.copper | graphic.mask) != Layers::NONE).flat_map(|graphic| {
            let (copper, mask, mask_margin) = (graphic.copper, graphic.mask, rules.mask_margin.max(Nm(0)));
            graphic.shapes.iter().map(move |shape| Drawing {
                shape,
                bounds: shape.bounds(),
                copper,
                mask,
                net: &graphic.net,
                mask_margin,
            })
        });
    let windows = board.pads().map(|(_, pad)| (pad, pad.mask & Layers(!pad.layers.0)));
    let windows = windows.filter(|(pad, mask)| pad.hole.is_none() && *mask != Layers::NONE).flat_map(|(pad, mask)| {
        let mask_margin = mask_margin(pad, rules);
        pad.shapes.iter().map(move |shape| {
            let net = if pad.net.is_empty() { exposed_net(board, shape, mask).unwrap_or_default() } else { &pad.net };
            Drawing { shape, bounds: shape.bounds(), copper: Layers::NONE, mask, net, mask_margin }
        })
    });
    graphics.chain(windows).collect()
}

/// How much larger than `pad` its opening in the mask is.
pub fn mask_margin(pad: &Pad, rules: &Rules) -> Nm {
    // The corners of a slanted pad are rounded off differently here and in KiCad.
    let slack = if pad.degrees % 90.0 == 0.0 { Nm(0) } else { HAIR };
    pad.mask_margin.unwrap_or(rules.mask_margin).max(Nm(0)) + slack
}

fn lies_under(pad: &Pad, shape: &Shape, layers: Layers) -> bool {
    pad.layers.meets(layers)
        && pad.bounds().grown(HAIR).overlaps(shape.bounds())
        && pad.shapes.iter().any(|own| shape.gap(own).0 <= 0)
}

/// Whether the drawings leave no place on `pad` for the end of a track.
fn is_smothered(pad: &Pad, drawings: &[Drawing], rules: &Rules) -> bool {
    let (own, bounds) = (rules.net(&pad.net), pad.bounds());
    let reach = |drawing: &Drawing| {
        let opening = drawing.mask_margin + rules.mask_to_copper;
        own.track_width / 2 + if drawing.mask == Layers::NONE { own.clearance } else { opening }
    };
    let near = drawings.iter().filter(|drawing| {
        pad.layers.meets(drawing.copper | drawing.mask) && drawing.bounds.grown(reach(drawing)).overlaps(bounds)
    });
    let near: Vec<_> = near.collect();
    let sample = |(x, y)| bounds.min + Point::new(bounds.width() * x / SAMPLES, bounds.height() * y / SAMPLES);
    let is_free = |at: Point| {
        let clear = |layer: Layers| {
            let mut over = near.iter().filter(|drawing| layer.meets(drawing.copper | drawing.mask));
            over.all(|drawing| drawing.shape.distance(at) > reach(drawing))
        };
        pad.shapes.iter().any(|shape| shape.distance(at) < -LANDING) && pad.layers.each().any(clear)
    };
    !near.is_empty() && !(1..SAMPLES).cartesian_product(1..SAMPLES).map(sample).any(is_free)
}

/// What `net` owns of copper that ties the nets of `pads` together: all but the room for a track at the others' pads.
fn share(copper: &Shape, net: &str, pads: &[&Pad], rules: &Rules) -> impl Iterator<Item = Shape> + use<> {
    let room = pads.iter().filter(|pad| pad.net != net).flat_map(|pad| {
        let (own, other) = (rules.net(net), rules.net(&pad.net));
        let margin = own.clearance.max(other.clearance) + other.min_track_width / 2;
        pad.shapes.iter().flat_map(move |shape| contour::grown(shape, margin))
    });
    let parts = contour::without(&contour::grown(copper, HAIR).collect_vec(), &room.collect_vec());
    parts.into_iter().map(|part| contour::shape(&part))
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
