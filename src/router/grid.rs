//! For each gauge of track and via, a map of where its centre may go and who else wants the place.

use itertools::Itertools;
use rayon::prelude::*;

use super::copper::{Piece, Source};
use super::fixed::is_harmed_by_via;
use super::lattice::{Lattice, Node, Span, TILE, merged};
use super::obstacle::{Gauge, NetId, TOLERANCE, VIA_TO_OWN_PAD, Wire};
use super::scene::{Net, Scene};
use super::tactic::Tactic;
use crate::geometry::{Nm, Point};
use crate::kicad::board::{Layers, Pad, PadKind};

/// The maps stay within this many bytes; a board that needs more gets a wider pitch.
const MEMORY: f64 = 320e6;
const MAX_PITCH: Nm = Nm::from_mm(0.15);
/// How far from a fine pad a track may stay narrow.
pub const NECK_REACH: Nm = Nm::from_mm(1.2);
const NOBODY: NetId = NetId::MAX;
/// For each row of a tile, the column that stands for it. All differ, so a straight channel one node wide is seen.
const SAMPLES: [u32; TILE as usize] = [1, 3, 0, 2];
const SPOKE_TOLL: u8 = 3;
const POUR_TOLL: u8 = 10;
const VIA_IN_PAD_TOLL: u8 = u8::MAX;

#[derive(Debug, Clone, Copy, Default)]
pub struct Cell {
    /// The only net that fixed obstacles let in: 0 for any.
    owner: NetId,
    /// The exclusive or of the nets that crowd it, which names the net when there is one.
    crowd: NetId,
    count: u8,
    /// Tenths of a step's cost, for copper that a track here would cut: a thermal spoke, a rail's pour.
    pub toll: u8,
    pub near_fine_pad: bool,
    /// How many rounds it has been fought over.
    pub history: u8,
}

impl Cell {
    #[inline(always)]
    pub fn admits(self, net: NetId) -> bool {
        self.owner == 0 || self.owner == net
    }

    /// Whether another net's new copper is too close.
    #[inline(always)]
    pub fn crowded(self, net: NetId) -> bool {
        self.count > 1 || self.count == 1 && self.crowd != net
    }
}

/// A via's map has one layer, since it passes through them all.
pub struct Map {
    pub gauge: Gauge,
    pub cells: Vec<Cell>,
    /// Copies of each tile's [`SAMPLES`], side by side, since the coarse search is bound by memory.
    pub tiles: Vec<[Cell; TILE as usize]>,
}

impl Map {
    fn change(&mut self, columns: u32, span: &Span, change: impl Fn(&mut Cell)) {
        self.cells[span.start as usize..span.end as usize].iter_mut().for_each(change);
        let line = span.start / columns;
        let (row, start) = ((line % TILE) as usize, line * columns);
        let first = line / TILE * (columns / TILE);
        for tile in (span.start - start) / TILE..(span.end - start).div_ceil(TILE).min(columns / TILE) {
            self.tiles[(first + tile) as usize][row] = self.cells[(start + tile * TILE + SAMPLES[row]) as usize];
        }
    }
}

/// The maps that a net uses.
#[derive(Debug, Clone, Copy, Default)]
pub struct Maps {
    pub track: usize,
    pub neck: usize,
    pub via: usize,
}

/// For each map, the cells that one net's new copper crowds.
pub type Stamp = Vec<Vec<Span>>;

pub struct Grid {
    pub lattice: Lattice,
    pub layers: Vec<Layers>,
    pub maps: Vec<Map>,
    pub by_net: Vec<Maps>,
    /// Pitches from one ordinary track to the next.
    pub lane: f32,
}

impl Grid {
    pub fn new(scene: &Scene, tactic: &Tactic) -> Self {
        let fine: Vec<(NetId, &Piece)> = scene
            .unrouted()
            .flat_map(|(id, net)| net.terminals.iter().flatten().map(move |piece| (id, piece)))
            .filter(|&(id, piece)| is_fine(scene, id, piece, scene.net(id).track))
            .collect();
        let usual =
            scene.unrouted().map(|(_, net)| net.track).sorted().dedup_with_count().max_by_key(|&(count, _)| count);
        let usual = usual.map_or(scene.nets[0].track, |(_, gauge)| gauge);
        let chosen = |net: &Net| match tactic.slim {
            true if net.track.width <= usual.width => [net.neck, net.neck, net.least_via],
            true => [net.track, net.neck, net.least_via],
            false => [net.track, net.neck, net.via],
        };
        let gauges: Vec<Gauge> = scene.unrouted().flat_map(|(_, net)| chosen(net)).sorted().dedup().collect();
        let maps_of = |net| {
            let [track, neck, via] = chosen(net).map(|gauge| gauges.binary_search(&gauge).unwrap_or_default());
            Maps { track, neck, via }
        };
        let ordinary =
            scene.unrouted().map(|(_, net)| net).find(|net| net.track == usual).map_or(usual, |net| chosen(net)[0]);
        let spacing = ordinary.spacing(ordinary);
        let finest = fine.iter().map(|&(id, _)| scene.net(id).neck).map(|neck| neck.spacing(neck) / 3).min();
        let widest = finest.unwrap_or(MAX_PITCH).min(MAX_PITCH) * 4 / tactic.divisions;
        let sheets: usize = gauges.iter().map(|gauge| if gauge.drill.is_some() { 1 } else { scene.layers.len() }).sum();
        let bytes = (sheets.max(2 * scene.layers.len()) * size_of::<Cell>()) as f64;
        let least = Nm::from_mm((scene.bounds.width().mm() * scene.bounds.height().mm() * bytes / MEMORY).sqrt());
        let wanted = tactic.divisions.max((spacing.0 - 1) / widest.0.max(1) + 1);
        // At five, a diagonal can pass too close to a track one lane away, so that neighbours would need six.
        let wanted = if wanted == 5 { 6 } else { wanted };
        let divisions = wanted.min(spacing.0 / least.0.max(1)).max(1);
        let pitch = Nm((spacing.0 - 1) / divisions + 1).max(least).max(Nm::from_mm(0.01));
        let lattice = Lattice::new(scene.bounds, pitch, alignment(scene, &fine, pitch), scene.layers.len());
        let mut grid = Self {
            lattice,
            layers: scene.layers.clone(),
            maps: Vec::new(),
            by_net: scene.nets.iter().map(maps_of).collect(),
            lane: lattice.steps(spacing) as f32,
        };
        grid.maps = gauges.par_iter().map(|&gauge| grid.map(scene, gauge, &fine)).collect();
        grid
    }

    /// The numbers of the layers in `layers`.
    pub fn indices(&self, layers: Layers) -> impl Iterator<Item = u32> {
        (0..).zip(&self.layers).filter(move |(_, layer)| layer.meets(layers)).map(|(index, _)| index)
    }

    /// Which sheets of a map for `gauge` copper on `layers` affects.
    fn sheets(&self, gauge: Gauge, layers: Layers) -> Vec<u32> {
        let sheets = self.indices(layers);
        if gauge.drill.is_some() { sheets.take(1).map(|_| 0).collect() } else { sheets.collect() }
    }

    fn map(&self, scene: &Scene, gauge: Gauge, fine: &[(NetId, &Piece)]) -> Map {
        let lattice = &self.lattice;
        let mut cells = vec![Cell::default(); lattice.area() as usize * self.sheets(gauge, Layers::ALL).len()];
        let mut paint = |sheets: &[u32], span: Span, change: &dyn Fn(&mut [Cell])| {
            for span in sheets.iter().map(|&sheet| lattice.lift(span.clone(), sheet)) {
                change(&mut cells[span.start as usize..span.end as usize]);
            }
        };
        let everywhere = self.sheets(gauge, Layers::ALL);
        for row in 0..lattice.rows {
            let (start, end) = (row * lattice.columns, (row + 1) * lattice.columns);
            let border = if row < TILE || row >= lattice.rows - TILE { lattice.columns } else { TILE };
            for span in [start..start + border, end - border..end] {
                paint(&everywhere, span, &|cells| cells.iter_mut().for_each(|cell| cell.owner = NOBODY));
            }
        }
        for obstacle in scene.obstacles.iter() {
            let sheets = self.sheets(gauge, obstacle.layers);
            for own in [false, true].into_iter().filter(|&own| !own || obstacle.net != 0) {
                let Some(gap) = obstacle.gap(gauge, own) else { continue };
                let reach = lattice.steps(obstacle.shape.radius + gap + gauge.radius() - TOLERANCE / 2).max(0.0);
                // A diagonal step passes closer to a corner than either of its ends.
                let reach = if gauge.drill.is_some() { reach } else { (reach * reach + 0.5).sqrt() };
                let net = if own || obstacle.net == 0 { NOBODY } else { obstacle.net };
                let claim = |cell: &mut Cell| cell.owner = if cell.admits(net) { net } else { NOBODY };
                lattice.near(&obstacle.shape, reach, |span| {
                    paint(&sheets, span, &|cells| cells.iter_mut().for_each(claim))
                });
            }
        }
        for (_, piece) in fine.iter().filter(|_| gauge.drill.is_none()) {
            let sheets = self.sheets(gauge, piece.layers);
            for span in lattice.covered(&piece.shape, NECK_REACH) {
                paint(&sheets, span, &|cells| cells.iter_mut().for_each(|cell| cell.near_fine_pad = true));
            }
        }
        for zone in scene.board.pours() {
            let relieved = |pad: &&Pad| {
                pad.net == zone.net
                    && pad.kind == PadKind::Plated
                    && zone.relieves(pad)
                    && zone.outline.contains(pad.at)
            };
            for pad in scene.board.pads().map(|(_, pad)| pad).filter(relieved) {
                let sheets = self.sheets(gauge, zone.layers & pad.layers);
                let reach =
                    lattice.steps(zone.min_thickness / 2 + zone.clearance.max(gauge.clearance) + gauge.radius());
                for [_, tip] in zone.spokes(pad) {
                    let spare = |cells: &mut [Cell]| cells.iter_mut().for_each(|cell| cell.toll = SPOKE_TOLL);
                    lattice.near_line(tip, tip, reach, |span| paint(&sheets, span, &spare));
                }
            }
        }
        for (shape, layers) in scene.spared().filter(|_| gauge.drill.is_none()) {
            let sheets = self.sheets(gauge, layers);
            for span in lattice.covered(shape, gauge.radius()) {
                paint(&sheets, span, &|cells| cells.iter_mut().for_each(|cell| cell.toll = POUR_TOLL));
            }
        }
        if scene.vias_in_pads && gauge.drill.is_some() {
            let pads = scene.board.pads().filter(|(footprint, pad)| is_harmed_by_via(footprint, pad));
            for span in pads
                .flat_map(|(_, pad)| &pad.shapes)
                .flat_map(|shape| lattice.covered(shape, gauge.radius() + VIA_TO_OWN_PAD))
            {
                paint(&everywhere, span, &|cells| cells.iter_mut().for_each(|cell| cell.toll = VIA_IN_PAD_TOLL));
            }
        }
        let mut map = Map { gauge, tiles: vec![Default::default(); cells.len() / (TILE * TILE) as usize], cells };
        for start in (0..map.cells.len() as u32).step_by(lattice.columns as usize) {
            map.change(lattice.columns, &(start..start + lattice.columns), |_| {});
        }
        map
    }

    pub fn stamp(&self, wires: &[Wire]) -> Stamp {
        let on_map = |map: &Map| {
            let mut spans = Vec::new();
            for wire in wires {
                let reach = self.lattice.steps(wire.gauge.spacing(map.gauge) - TOLERANCE / 2);
                // A diagonal step can pass a node at a distance that lies between those of two rings of nodes.
                let midway = 2.0 * ((reach / 2f64.sqrt() - 0.5).floor() + 0.5).powi(2);
                let reach = reach.max((midway + 0.501).sqrt());
                let sheets = self.sheets(map.gauge, wire.layers);
                let lift =
                    |span: Span| spans.extend(sheets.iter().map(|&sheet| self.lattice.lift(span.clone(), sheet)));
                self.lattice.near_line(wire.start, wire.end, reach, lift);
            }
            merged(spans)
        };
        self.maps.iter().map(on_map).collect()
    }

    /// Takes `net`'s old stamp off the maps and puts its new one on.
    pub fn restamp(&mut self, net: NetId, old: &Stamp, new: &Stamp) {
        for (stamp, change) in [(old, -1), (new, 1)] {
            for (map, spans) in self.maps.iter_mut().zip(stamp) {
                for span in spans {
                    map.change(self.lattice.columns, span, |cell| {
                        cell.count = cell.count.wrapping_add_signed(change);
                        cell.crowd ^= net;
                    });
                }
            }
        }
    }

    /// Makes the surroundings of `nodes` dearer for tracks, or for vias.
    pub fn remember(&mut self, nodes: &[Node], vias: bool) {
        let lattice = self.lattice;
        let mut spans = Vec::new();
        for &node in nodes {
            let (at, layer) = (lattice.point(node), if vias { 0 } else { lattice.split(node).2 });
            let reach = f64::from(self.lane) * if vias { 0.75 } else { 0.4 };
            lattice.near_line(at, at, reach, |span| spans.push(lattice.lift(span, layer)));
        }
        let spans = merged(spans);
        for map in self.maps.iter_mut().filter(|map| map.gauge.drill.is_some() == vias) {
            spans.iter().for_each(|span| {
                map.change(lattice.columns, span, |cell| cell.history = cell.history.saturating_add(1))
            });
        }
    }
}

/// Whether `piece` is a pad with so little room round its centre that a track of `gauge` may find no node there.
pub fn is_fine(scene: &Scene, net: NetId, piece: &Piece, gauge: Gauge) -> bool {
    let Source::Pad(_, pad) = piece.source else { return false };
    let gauge = Gauge { width: gauge.width + gauge.spacing(gauge) / 2, ..gauge };
    !scene.obstacles.allow(Wire { net, layers: piece.layers, start: pad.at, end: pad.at, gauge })
}

/// A point such that a lattice through it runs along the middle of as many pads as can be, fine ones first.
fn alignment(scene: &Scene, fine: &[(NetId, &Piece)], pitch: Nm) -> Point {
    let all = scene.unrouted().flat_map(|(_, net)| net.terminals.iter().flatten());
    let pads: Vec<&Piece> =
        if fine.is_empty() { all.collect() } else { fine.iter().map(|&(_, piece)| piece).collect() };
    let commonest = |across: fn(Point) -> Nm| {
        let narrow = |piece: &&&Piece| {
            across(piece.bounds.max - piece.bounds.min) <= piece.bounds.width().min(piece.bounds.height())
        };
        let offsets = pads.iter().filter(narrow).map(|piece| across(piece.bounds.centre()).0.rem_euclid(pitch.0));
        Nm(offsets.sorted().dedup_with_count().max().map_or(0, |(_, offset)| offset))
    };
    Point::new(commonest(|point| point.x), commonest(|point| point.y))
}
