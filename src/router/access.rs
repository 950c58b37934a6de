//! The nodes at which a track may join a terminal.

use super::copper::{Piece, Source};
use super::grid::{Grid, is_fine};
use super::lattice::{Node, Span, knees, merged, without};
use super::obstacle::{NetId, Wire};
use super::scene::Scene;
use crate::geometry::{Nm, Point};

/// A large pad offers an even sample of its nodes.
const MAX_NODES: usize = 50;
/// The points between a pad's middle and a stub's bend at which the stub may start.
const STUB_STARTS: i64 = 32;

#[derive(Debug, Clone, Copy)]
pub struct Access {
    pub node: Node,
    /// Where a track should end, if the way from the node is clear: the middle of a pad.
    pub middle: Option<Point>,
    /// For a node outside the copper: a point on the copper and the bend on the way from there.
    pub stub: Option<[Point; 2]>,
    /// In pitches.
    pub cost: f32,
}

#[derive(Debug, Default)]
pub struct Terminal {
    pub accesses: Vec<Access>,
    /// The nodes in its pours, in order.
    pub poured: Vec<Span>,
}

impl Terminal {
    pub fn new(scene: &Scene, grid: &Grid, net: NetId, pieces: &[Piece]) -> Self {
        let mut terminal = Self::default();
        for piece in pieces {
            for layer in grid.indices(piece.layers) {
                if piece.is_poured() {
                    terminal
                        .poured
                        .extend(poured(scene, grid, piece).into_iter().map(|span| grid.lattice.lift(span, layer)));
                } else {
                    terminal.accesses.extend(accesses(scene, grid, net, piece, layer));
                }
            }
        }
        terminal.poured = merged(terminal.poured);
        terminal
    }
}

fn poured(scene: &Scene, grid: &Grid, piece: &Piece) -> Vec<Span> {
    let lattice = &grid.lattice;
    let (mut margin, mut holes) = (lattice.pitch, Vec::new());
    if let Source::Plane(zone) = piece.source {
        margin = zone.clearance + zone.min_thickness;
        holes.extend(
            scene.above(zone, piece.layers).flat_map(|other| lattice.covered(&other.outline, margin + other.clearance)),
        );
    }
    piece.shape.edges().for_each(|(a, b)| lattice.near_line(a, b, lattice.steps(margin), |span| holes.push(span)));
    without(&lattice.inside(piece.shape.edges()), &merged(holes))
}

fn accesses(scene: &Scene, grid: &Grid, net: NetId, piece: &Piece, layer: u32) -> Vec<Access> {
    let lattice = &grid.lattice;
    let neck = &grid.maps[grid.by_net[usize::from(net)].neck];
    let free = |margin| {
        let nodes = lattice.covered(&piece.shape, margin).into_iter().flat_map(|span| lattice.lift(span, layer));
        let nodes = nodes.filter(|&node| neck.cells[node as usize].admits(net));
        nodes.map(|node| (node, -piece.shape.distance(lattice.point(node)))).collect::<Vec<_>>()
    };
    let middle = match piece.source {
        Source::Pad(..) => Some(piece.bounds.centre()).filter(|&middle| piece.shape.contains(middle)),
        _ => Some(piece.shape.core[0]).filter(|_| piece.shape.core.len() == 1),
    };
    let mut inside = free(Nm(0));
    let deepest = inside.iter().map(|&(_, depth)| depth).max().unwrap_or_default();
    inside.retain(|&(_, depth)| depth >= (deepest / 2).min(Nm::from_mm(0.5)).max(Nm::from_mm(0.02)));
    let stride = (inside.len() as f64 / MAX_NODES as f64).sqrt().ceil().max(1.0) as u32;
    let sampled = |&(node, _): &(Node, Nm)| {
        (node % lattice.columns).is_multiple_of(stride) && (node / lattice.columns).is_multiple_of(stride)
    };
    if inside.iter().any(sampled) {
        inside.retain(sampled);
    }
    let to = |node, point: Point| lattice.steps(lattice.point(node).distance(point)) as f32;
    let on_copper = |&(node, _): &(Node, Nm)| Access {
        node,
        middle,
        stub: None,
        cost: middle.map_or(0.0, |middle| 0.5 * to(node, middle)),
    };
    let mut accesses: Vec<_> = inside.iter().map(on_copper).collect();
    if accesses.is_empty() || is_fine(scene, net, piece, neck.gauge) {
        let from = middle.unwrap_or(piece.shape.core[0]);
        let layers = grid.layers[layer as usize];
        let clear = |start, end| scene.obstacles.allow(Wire { net, layers, start, end, gauge: neck.gauge });
        for (node, _) in free(neck.gauge.spacing(neck.gauge)).into_iter().filter(|&(_, depth)| depth.0 < 0) {
            let at = lattice.point(node);
            let Some(knee) = stub_knee(piece, from, at, lattice.pitch).filter(|&knee| clear(knee, at)) else {
                continue;
            };
            // Between pads that are closer together than the clearance, a track can only meet the tip.
            let along = (0..STUB_STARTS).map(|step| {
                from + Point::new((knee.x - from.x) * step / STUB_STARTS, (knee.y - from.y) * step / STUB_STARTS)
            });
            if let Some(start) = along
                .take_while(|&start| piece.shape.distance(start) <= neck.gauge.radius() / 4)
                .find(|&start| clear(start, knee))
            {
                accesses.push(Access {
                    node,
                    middle: None,
                    stub: Some([start, knee]),
                    cost: 2.0 * to(node, from) + 3.0 * grid.lane,
                });
            }
        }
    }
    accesses
}

/// The bend of a stub that leaves along one of the pad's own axes and then steps aside by less than a pitch.
fn stub_knee(piece: &Piece, from: Point, to: Point, pitch: Nm) -> Option<Point> {
    let degrees = if let Source::Pad(_, pad) = piece.source { pad.degrees } else { 0.0 };
    let local = (to - from).rotated(-degrees);
    (local.x.abs().min(local.y.abs()) < pitch).then(|| from + knees(Point::default(), local)[0].rotated(degrees))
}
