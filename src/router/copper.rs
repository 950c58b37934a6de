//! The copper that a net already has, and which pieces of it touch.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;
use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};
use rustc_hash::FxHashSet;

use super::obstacle::envelope;
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::board::shape::encloses;
use crate::kicad::board::{Board, Footprint, Layers, Pad, PadKind, Shape, Zone};

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Pad(&'a Footprint, &'a Pad),
    /// A track or a via, by its place in the file.
    Wiring(usize),
    Drawing,
    /// An island of a saved fill.
    Fill(&'a Zone),
    /// A plane's outline, which stands for a fill yet to be made.
    Plane(&'a Zone),
}

type Edges = RTree<GeomWithData<Rectangle<[f64; 2]>, (Point, Point)>>;

pub struct Piece<'a> {
    pub shape: Shape,
    pub layers: Layers,
    pub source: Source<'a>,
    pub bounds: Rect,
    /// A pour has thousands of edges, so they are indexed.
    edges: Option<Edges>,
}

impl<'a> Piece<'a> {
    pub fn new(shape: Shape, layers: Layers, source: Source<'a>) -> Self {
        let indexed = |(a, b)| GeomWithData::new(envelope(Rect::around([a, b]).unwrap_or_default()).into(), (a, b));
        let poured = matches!(source, Source::Fill(_) | Source::Plane(_));
        let edges = poured.then(|| {
            // A fill's holes are joined to its outline by slits of no width, which are no edges.
            let all: FxHashSet<_> = shape.edges().collect();
            RTree::bulk_load(shape.edges().filter(|&(a, b)| !all.contains(&(b, a))).map(indexed).collect())
        });
        Self { bounds: shape.bounds(), shape, layers, source, edges }
    }

    pub fn is_poured(&self) -> bool {
        self.edges.is_some()
    }

    /// The edges of a pour that may reach into `bounds`.
    pub fn edges_in(&self, bounds: Rect) -> impl Iterator<Item = (Point, Point)> {
        self.edges
            .iter()
            .flat_map(move |edges| edges.locate_in_envelope_intersecting(envelope(bounds)))
            .map(|edge| edge.data)
    }

    pub fn contains(&self, point: Point) -> bool {
        let ray = Rect { min: point, max: Point::new(self.bounds.max.x, point.y) };
        self.bounds.contains(point)
            && if self.is_poured() { encloses(self.edges_in(ray), point) } else { self.shape.contains(point) }
    }

    pub fn touches(&self, other: &Piece) -> bool {
        if !self.layers.meets(other.layers) || !self.bounds.overlaps(other.bounds) {
            return false;
        }
        match (self.is_poured(), other.is_poured()) {
            (false, false) => self.shape.gap(&other.shape).0 <= 0,
            (false, true) => other.touches(self),
            (true, false) => {
                self.contains(other.shape.core[0])
                    || self.edges_in(other.bounds).any(|(a, b)| other.shape.gap_to_line(a, b).0 <= 0)
            }
            (true, true) => {
                other.shape.core.iter().any(|&corner| self.contains(corner))
                    || self.shape.core.iter().any(|&corner| other.contains(corner))
            }
        }
    }

    pub fn name(&self) -> String {
        let Point { x, y } = self.shape.core[0];
        let (x, y) = (x.mm(), y.mm());
        match self.source {
            Source::Pad(footprint, pad) => footprint.pad_name(pad),
            Source::Wiring(_) | Source::Drawing => format!("the copper at ({x:.2}, {y:.2})"),
            Source::Fill(_) | Source::Plane(_) => format!("the pour at ({x:.2}, {y:.2})"),
        }
    }
}

/// Each net's pads, tracks, vias and drawn copper, in that order, and then its saved fills if they are wanted.
pub fn by_net(board: &Board, with_fills: bool) -> BTreeMap<&str, Vec<Piece<'_>>> {
    let mut nets: BTreeMap<&str, Vec<Piece>> = BTreeMap::new();
    let stack = board.copper.iter().fold(Layers::NONE, |all, copper| all | copper.layer);
    let mut add = |net, shape, layers: Layers, source| {
        if !str::is_empty(net) && layers.meets(stack) {
            nets.entry(net).or_default().push(Piece::new(shape, layers & stack, source));
        }
    };
    for (footprint, pad) in board.pads() {
        // Without a plated hole, KiCad takes a pad on several layers to be on the first alone.
        let layers =
            if pad.kind == PadKind::Plated { pad.layers } else { pad.layers.each().next().unwrap_or_default() };
        pad.shapes.iter().for_each(|shape| add(&pad.net, shape.clone(), layers, Source::Pad(footprint, pad)));
    }
    for track in &board.tracks {
        track.lines().for_each(|(a, b)| {
            add(&track.net, Shape::line(a, b, track.width), track.layer, Source::Wiring(track.item))
        });
    }
    for via in &board.vias {
        add(&via.net, Shape::disc(via.at, via.diameter / 2), via.layers, Source::Wiring(via.item));
    }
    for graphic in &board.graphics {
        graphic.shapes.iter().for_each(|shape| add(&graphic.net, shape.clone(), graphic.copper, Source::Drawing));
    }
    for zone in board.pours().filter(|_| with_fills) {
        zone.fills.iter().for_each(|(layer, shape)| add(&zone.net, shape.clone(), *layer, Source::Fill(zone)));
    }
    nets
}

/// Every pair of pieces that touch.
pub fn contacts(pieces: &[Piece]) -> Vec<(usize, usize)> {
    let mut order: Vec<usize> = (0..pieces.len()).collect();
    order.sort_by_key(|&index| pieces[index].bounds.min.x);
    let mut contacts = Vec::new();
    for (rank, &first) in order.iter().enumerate() {
        let reach = pieces[first].bounds.max.x + Nm(1);
        let near = order[rank + 1..].iter().take_while(|&&second| pieces[second].bounds.min.x < reach);
        contacts.extend(near.filter(|&&second| pieces[first].touches(&pieces[second])).map(|&second| (first, second)));
    }
    contacts
}

/// The pieces in groups that are joined, without islands of pour that touch nothing.
pub fn groups(pieces: Vec<Piece>) -> Vec<Vec<Piece>> {
    let mut sets = UnionFind::new(pieces.len());
    for (first, second) in contacts(&pieces) {
        sets.union(first, second);
    }
    let mut groups: BTreeMap<usize, Vec<Piece>> = BTreeMap::new();
    pieces.into_iter().enumerate().for_each(|(index, piece)| groups.entry(sets.find(index)).or_default().push(piece));
    let wanted = |group: &Vec<Piece>| group.iter().any(|piece| !matches!(piece.source, Source::Fill(_)));
    groups.into_values().filter(wanted).collect()
}
