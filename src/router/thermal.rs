//! Pads that a filled pour reaches by fewer spokes than the rules ask for, and the tracks that make up for it.

use itertools::Itertools;

use super::copper::{Piece, Source};
use super::obstacle::{Gauge, Obstacles, Wire};
use super::scene::Scene;
use crate::geometry::{Nm, Point};
use crate::kicad::board::{Layers, Pad, Zone};

const STEP: Nm = Nm::from_mm(0.05);
/// How far past the thermal gap a track looks for the pour.
const REACH: Nm = Nm::from_mm(1.5);

/// A pad and the islands of one zone on one layer.
pub struct Relief<'a> {
    pub pad: &'a Pad,
    zone: &'a Zone,
    layer: Layers,
    islands: Vec<&'a Piece<'a>>,
    spokes: usize,
    /// Spokes to islands that lead nowhere, which count only once a track ends there too.
    idle: usize,
    /// Tracks from the pad that end in the pour.
    tracks: usize,
}

/// The pads with too few spokes and tracks, counted as KiCad counts, or among those that it has `reported`.
pub fn starved<'a>(scene: &'a Scene<'a>, reported: &[Point]) -> Vec<Relief<'a>> {
    let least = scene.rules.min_spokes;
    let starved = |relief: &Relief| {
        relief.spokes + relief.tracks < least || reported.iter().any(|at| at.distance(relief.pad.at) < STEP)
    };
    reliefs(scene).into_iter().filter(starved).collect()
}

/// The pads that would be starved without their tracks.
pub fn weak<'a>(scene: &'a Scene<'a>) -> Vec<(&'a Pad, Layers)> {
    let weak = reliefs(scene).into_iter().filter(|relief| relief.spokes < scene.rules.min_spokes);
    weak.map(|relief| (relief.pad, relief.layer)).collect()
}

fn reliefs<'a>(scene: &'a Scene<'a>) -> Vec<Relief<'a>> {
    let mut reliefs = Vec::new();
    for zone in scene.board.pours() {
        let pieces: Vec<&Piece> = scene.net(scene.id(&zone.net)).terminals.iter().flatten().collect();
        for layer in scene.layers.iter().copied().filter(|layer| layer.meets(zone.layers)) {
            let of_zone = |piece: &&Piece| {
                piece.layers == layer && matches!(piece.source, Source::Fill(own) if std::ptr::eq(own, zone))
            };
            let islands: Vec<&Piece> = pieces.iter().copied().filter(of_zone).collect();
            for (_, pad) in scene
                .board
                .pads()
                .filter(|(_, pad)| pad.net == zone.net && pad.layers.meets(layer) && zone.relieves(pad))
            {
                let mut relief = Relief { pad, zone, layer, islands: islands.clone(), spokes: 0, idle: 0, tracks: 0 };
                relief.count(scene, &pieces);
                reliefs.extend((relief.spokes + relief.idle > 0).then_some(relief));
            }
        }
    }
    reliefs
}

impl Relief<'_> {
    fn beyond_pad(&self, point: Point) -> Nm {
        self.pad.shapes.iter().map(|shape| shape.distance(point)).min().unwrap_or_default()
    }

    fn poured(&self, point: Point) -> bool {
        self.islands.iter().any(|island| island.contains(point))
    }

    fn count(&mut self, scene: &Scene, pieces: &[&Piece]) {
        let middle = self.zone.gap_at(self.pad) / 2;
        let (mut spokes, mut idle) = (0, 0);
        for island in &self.islands {
            let crosses = |&(a, b): &(Point, Point)| (self.beyond_pad(a) < middle) != (self.beyond_pad(b) < middle);
            let count = island.edges_in(self.pad.bounds().grown(middle)).filter(crosses).count() / 2;
            let other = |piece: &&Piece| {
                !piece.is_poured() && !matches!(piece.source, Source::Pad(_, pad) if std::ptr::eq(pad, self.pad))
            };

            if count > 0 && !pieces.iter().copied().filter(other).any(|piece| island.touches(piece)) {
                idle += count;
            } else {
                spokes += count;
            }
        }
        let tracks = scene.board.tracks.iter().filter(|track| track.net == self.pad.net && track.layer == self.layer);
        let leads_out = |(start, end): (Point, Point)| {
            if self.beyond_pad(start) < middle {
                self.poured(end) && self.beyond_pad(start).0 < 0
            } else {
                self.beyond_pad(end).0 < 0 && self.poured(start)
            }
        };
        let tracks = tracks.flat_map(|track| track.lines()).filter(|&line| leads_out(line)).count();
        (self.spokes, self.idle, self.tracks) = (spokes, idle, tracks);
    }

    /// Tracks from the pad into the pour, where possible in directions that have no spoke.
    pub fn mend(&self, scene: &Scene, obstacles: &mut Obstacles) -> Vec<Wire> {
        let (net, start) = (scene.id(&self.pad.net), self.pad.bounds().centre());
        let (track, neck) = (scene.net(net).track, scene.net(net).neck);
        let gap = self.zone.gap_at(self.pad);
        let ray = |eighth: i32| {
            let degrees = self.pad.degrees + 45.0 * f64::from(eighth);
            let at = |steps| start + Point::new(STEP * steps, Nm(0)).rotated(degrees);
            let first = (1..2000).find(|&steps| self.beyond_pad(at(steps)) > gap / 2)?;
            let last = (first..first + (gap + REACH).0 / STEP.0).find(|&steps| {
                self.beyond_pad(at(steps)) > gap && (steps - 1..=steps + 1).all(|steps| self.poured(at(steps)))
            })?;
            let wire = Wire { net, layers: self.layer, start, end: at(last), gauge: track };
            let width = obstacles.room(wire);
            (width >= neck.width)
                .then(|| (self.poured(at(first)), last, Wire { gauge: Gauge { width, ..track }, ..wire }))
        };
        let lacking = scene.rules.min_spokes.saturating_sub(self.spokes + self.idle + self.tracks).max(1);
        let laid = |wire: &Wire| {
            scene.board.tracks.iter().any(|track| track.layer == wire.layers && track.path == [wire.start, wire.end])
        };
        let wires: Vec<_> = (0..8)
            .filter_map(ray)
            .filter(|(_, _, wire)| !laid(wire))
            .sorted()
            .take(lacking)
            .map(|(_, _, wire)| wire)
            .collect();
        wires.iter().for_each(|wire| obstacles.add(wire));
        wires
    }
}
