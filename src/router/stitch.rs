//! Vias that tie a net's pours together: in exposed pads, beside surface pads, and spread over the board.

use itertools::Itertools;

use super::fixed::is_exposed;
use super::obstacle::{Gauge, Kind, NetId, Obstacle, Obstacles, Wire};
use super::scene::Scene;
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::board::shape::encloses;
use crate::kicad::board::{Footprint, Layers, Pad, PadKind, Shape, Zone};

const SPREAD: Nm = Nm::from_mm(5.0);
const IN_EXPOSED_PAD: Nm = Nm::from_mm(1.1);
/// A pad with a via of its net this close to its edge needs no other.
const NEAR_PAD: Nm = Nm::from_mm(1.3);
/// Added to the least gap between a via and a pad of its net, for a dam of solder mask.
const ELBOW_ROOM: Nm = Nm::from_mm(0.15);

struct Stitcher<'a> {
    scene: &'a Scene<'a>,
    obstacles: &'a mut Obstacles,
    net: NetId,
    zones: Vec<&'a Zone>,
    outline: &'a [(Point, Point)],
    /// The small surface parts, under which a via could lift the part or bridge its pads.
    chips: &'a [Rect],
    /// Printed text, which a hole would make illegible.
    print: &'a [&'a Shape],
    /// All of the net's vias.
    vias: Vec<Point>,
    added: Vec<Wire>,
}

/// The new vias and the tracks to them, which are also added to `obstacles`.
pub fn stitch(scene: &Scene, wires: &[Wire], obstacles: &mut Obstacles) -> Vec<Wire> {
    let (board, mut added) = (scene.board, Vec::new());
    let outline: Vec<_> = board.edges().collect();
    let is_chip = |footprint: &&Footprint| {
        footprint.pads.len() <= 3 && footprint.pads.iter().all(|pad| pad.kind == PadKind::Surface)
    };
    let chips = board
        .footprints
        .iter()
        .filter(is_chip)
        .filter_map(|chip| chip.pads.iter().map(Pad::bounds).reduce(Rect::union));
    let chips: Vec<_> = chips.collect();
    let texts = board.all_graphics().filter(|graphic| graphic.text.is_some() && graphic.layer.ends_with(".SilkS"));
    let print: Vec<_> = texts.flat_map(|text| &text.shapes).collect();
    for name in board.pours().map(|zone| zone.net.as_str()).unique() {
        let net = scene.id(name);
        let old = board.vias.iter().filter(|via| via.net == name).map(|via| via.at);
        let vias =
            old.chain(wires.iter().filter(|wire| wire.net == net && wire.is_via()).map(|via| via.start)).collect();
        let zones = board.pours().filter(|zone| zone.net == name).collect();
        let mut stitcher = Stitcher {
            scene,
            obstacles,
            net,
            zones,
            outline: &outline,
            chips: &chips,
            print: &print,
            vias,
            added: Vec::new(),
        };
        for (footprint, pad) in board.pads().filter(|(_, pad)| pad.net == name && pad.kind == PadKind::Surface) {
            if is_exposed(footprint, pad) { stitcher.drill(pad) } else { stitcher.fan_out(pad) }
        }
        stitcher.spread();
        added.extend(stitcher.added);
    }
    added
}

impl Stitcher<'_> {
    /// The layers on which the net is poured at `point`.
    fn poured(&self, point: Point) -> Layers {
        let over = self.zones.iter().filter(|zone| zone.outline.distance(point) < -zone.min_thickness);
        let layers = over.flat_map(|zone| {
            let on_top = move |layer: &Layers| {
                !self.scene.above(zone, *layer).any(|other| other.outline.distance(point) < zone.clearance)
            };
            zone.layers.each().filter(|layer| self.scene.layers.contains(layer)).filter(on_top)
        });
        layers.fold(Layers::NONE, |all, layer| all | layer)
    }

    /// Adds a via, and the track to it, if they fit and the via reaches a pour on a layer other than `from`.
    fn add(&mut self, at: Point, from: Layers, track: Option<Wire>) -> bool {
        let via = Wire::via(self.net, at, self.scene.net(self.net).via);
        let roomy = Wire { gauge: Gauge { width: via.gauge.width + ELBOW_ROOM * 2, ..via.gauge }, ..via };
        let on_pad = |(other, _): (&Obstacle, Nm)| other.net == self.net && matches!(other.kind, Kind::Pad { .. });
        let fits = self.obstacles.allow(via)
            && !self.obstacles.hits(roomy).any(on_pad)
            && !self.chips.iter().any(|chip| chip.contains(at))
            && track.is_none_or(|track| self.obstacles.allow(track))
            && (self.poured(at) | from).each().count() > 1
            && encloses(self.outline.iter().copied(), at);
        if fits {
            for wire in track.into_iter().chain([via]) {
                self.obstacles.add(&wire);
                self.added.push(wire);
            }
            self.vias.push(at);
        }
        fits
    }

    fn spoils_print(&self, at: Point) -> bool {
        self.print.iter().any(|text| text.distance(at) < self.scene.net(self.net).via.radius())
    }

    fn drill(&mut self, pad: &Pad) {
        let via = self.scene.net(self.net).via.width;
        let offsets = |side: Nm| {
            let count = ((side - via - via / 3).0 / IN_EXPOSED_PAD.0 + 1).clamp(1, 5);
            (0..count).map(move |index| IN_EXPOSED_PAD * (2 * index + 1 - count) / 2)
        };
        for (x, y) in offsets(pad.size.x).cartesian_product(offsets(pad.size.y)) {
            self.add(pad.at + Point::new(x, y).rotated(pad.degrees), pad.layers, None);
        }
    }

    fn fan_out(&mut self, pad: &Pad) {
        if self.vias.iter().any(|&via| pad.shapes[0].distance(via) < NEAR_PAD) || !pad.shapes[0].contains(pad.at) {
            return;
        }
        let (net, layers) = (self.scene.net(self.net), pad.layers.each().next().unwrap_or_default());
        let gauge = Gauge { width: net.track.width.min(pad.size.x).min(pad.size.y).max(net.neck.width), ..net.track };
        let step = Nm::from_mm(0.1);
        let spots =
            (1..=(pad.size.x.max(pad.size.y) / 2 + NEAR_PAD).0 / step.0).cartesian_product([0, 2, 4, 6, 1, 3, 5, 7]);
        for at in
            spots.map(|(steps, eighth)| pad.at + Point::new(step * steps, Nm(0)).rotated(45.0 * f64::from(eighth)))
        {
            let track = Wire { net: self.net, layers, start: pad.at, end: at, gauge };
            if pad.shapes[0].distance(at) < NEAR_PAD && !self.spoils_print(at) && self.add(at, layers, Some(track)) {
                return;
            }
        }
    }

    fn spread(&mut self) {
        let bounds = self.scene.board.bounds().unwrap_or_default().grown(-Nm::from_mm(1.5));
        let places = |min: Nm, length: Nm| {
            let count = (length.0 / SPREAD.0).max(0) + 1;
            (0..=count).map(move |index| Nm((min + length * index / count).0 / 10_000 * 10_000))
        };
        let Rect { min, .. } = bounds;
        for (x, y) in places(min.x, bounds.width()).cartesian_product(places(min.y, bounds.height())) {
            let nudges = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1)];
            for at in nudges.map(|(right, down)| Point::new(x + SPREAD * right / 5, y + SPREAD * down / 5)) {
                if self.vias.iter().all(|via| via.distance(at) > SPREAD * 2 / 3)
                    && !self.spoils_print(at)
                    && self.add(at, Layers::NONE, None)
                {
                    break;
                }
            }
        }
    }
}
