//! A cautious forecast of how KiCad will fill the pours, so that a board is usually right at its first check.
//!
//! It only decides which tracks to keep. The fills that are saved, and the verdict, are KiCad's.

use i_overlay::mesh::float::outline::offset::OutlineOffset;
use i_overlay::mesh::float::style::OutlineStyle;
use rayon::prelude::*;

use super::contour::{self, Contour, capsule, grown};
use super::copper::{Piece, Source};
use super::obstacle::{Gauge, Kind, Obstacle, Wire};
use super::scene::Scene;
use crate::geometry::{Nm, Point};
use crate::kicad::board::{Joint, Layers, Pad, Shape, Zone};

/// Added to every gap, so that a neck which KiCad may drop is not counted on.
const CAUTION: Nm = Nm::from_mm(0.01);

/// The islands of each of the board's own zones, with their layers.
pub fn fills(scene: &Scene) -> Vec<Vec<(Layers, Shape)>> {
    let of_zone = |zone: &Zone| {
        let layers = scene.layers.par_iter().filter(|layer| zone.is_pour() && layer.meets(zone.layers));
        layers.flat_map_iter(|&layer| fill(scene, zone, layer).into_iter().map(move |island| (layer, island))).collect()
    };
    scene.board.zones.par_iter().map(of_zone).collect()
}

fn fill(scene: &Scene, zone: &Zone, layer: Layers) -> Vec<Shape> {
    let net = scene.id(&zone.net);
    let clearance = zone.clearance.max(scene.net(net).track.clearance);
    let thinnest = Gauge { width: zone.min_thickness, clearance, drill: None };
    let pads = scene.board.pads().map(|(_, pad)| pad).filter(|pad| pad.net == zone.net && pad.layers.meets(layer));
    let pads: Vec<&Pad> = pads.collect();

    let from_obstacle = |obstacle: &Obstacle| match obstacle.kind {
        Kind::Area { .. } => None,
        Kind::Edge { clearance } => Some(clearance),
        _ => obstacle.gap(thinnest, obstacle.net == net).map(|gap| gap.max(clearance)),
    };
    let from_pad = |pad: &Pad| match pad.joint.unwrap_or(zone.joint) {
        Joint::None => Some(clearance),
        _ => zone.relieves(pad).then(|| zone.gap_at(pad)),
    };
    let obstacles = scene.obstacles.iter().filter(|obstacle| obstacle.layers.meets(layer));
    let gaps = obstacles
        .filter_map(|obstacle| Some((&obstacle.shape, from_obstacle(obstacle)?)))
        .chain(pads.iter().flat_map(|pad| pad.shapes.iter().filter_map(|shape| Some((shape, from_pad(pad)?)))))
        .chain(scene.above(zone, layer).map(|other| (&other.outline, clearance.max(other.clearance))));

    // The middle of the thinnest strip of copper stays half its width further from everything.
    let (half, bounds) = (thinnest.radius() + CAUTION, zone.outline.bounds());
    let barred: Vec<Contour> = gaps
        .filter(|(shape, gap)| shape.bounds().grown(*gap).overlaps(bounds))
        .flat_map(|(shape, gap)| grown(shape, gap + half))
        .chain(zone.outline.edges().map(|edge| capsule(edge, half)))
        .collect();
    let middle = contour::without(&[contour::core(&zone.outline)], &barred);
    let open = middle.outline(&OutlineStyle::new(thinnest.radius().mm()));

    let islands: Vec<_> =
        open.iter().map(|island| Piece::new(contour::shape(island), layer, Source::Fill(zone))).collect();
    let holds = |&(_, [start, end]): &(&Pad, [Point; 2])| {
        islands.iter().any(|island| island.contains(end))
            && scene.obstacles.allow(Wire { net, layers: layer, start, end, gauge: thinnest })
    };
    let relieved = pads.into_iter().filter(|pad| zone.relieves(pad));
    let spokes = relieved.flat_map(|pad| zone.spokes(pad).map(|spoke| (pad, spoke))).filter(holds);
    let spokes: Vec<Contour> = spokes.map(|(pad, [_, end])| capsule((pad.at, end), half / 4)).collect();
    contour::with(&open, &spokes).iter().map(contour::shape).collect()
}
