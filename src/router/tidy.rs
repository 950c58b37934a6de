//! From the lattice to finished tracks: ends in the middle of pads, few bends, necks no narrower than they must be.

use itertools::Itertools;

use super::grid::Grid;
use super::lattice::knees;
use super::obstacle::{Gauge, NetId, Obstacles, Wire};
use super::scene::Scene;
use super::tree::{Branch, End, Tree};
use crate::geometry::{Nm, Point};
use crate::kicad::board::{Layers, Shape};

/// The pieces in which a track is tried at its full width.
const PIECE: Nm = Nm::from_mm(0.15);
/// A bend is worth this much length.
const BEND: Nm = Nm::from_mm(0.05);
/// A straight piece shorter than this looks like a slip.
const SLIP: Nm = Nm::from_mm(0.08);
/// Straightening more than this of a pair would part its halves.
const PAIR_REACH: Nm = Nm::from_mm(1.2);

/// A track on one layer between two points that must stay.
struct Run {
    /// Its net, its layer and its full width.
    model: Wire,
    points: Vec<Point>,
    /// For each end, the middle of the pad that it should reach.
    middles: [Option<Point>; 2],
    wires: Vec<Wire>,
}

/// The finished copper of `trees`, which is also added to `obstacles`.
pub fn tidy(scene: &Scene, grid: &Grid, trees: &[Tree], obstacles: &mut Obstacles) -> Vec<Wire> {
    let mut vias: Vec<Wire> =
        trees.iter().flat_map(Tree::wires).filter(|wire| wire.is_via()).copied().sorted().dedup().collect();
    let mut runs: Vec<Run> = (0..).zip(trees).flat_map(|(net, tree)| runs(scene, grid, net, tree)).collect();
    vias.iter().chain(runs.iter().flat_map(|run| &run.wires)).for_each(|wire| obstacles.add(wire));
    for _ in 0..2 {
        for run in &mut runs {
            let net = scene.net(run.model.net);
            let reach = if net.partner.is_some() { PAIR_REACH } else { Nm(i64::MAX) };
            let fitter = Fitter { obstacles, model: run.model, neck: net.neck.width };
            fitter.centre(run);
            run.points = fitter.straightened(std::mem::take(&mut run.points), reach);
            let wires: Vec<_> =
                run.points.iter().tuple_windows().flat_map(|(&start, &end)| fitter.wires(start, end)).collect();
            if wires != run.wires {
                run.wires.iter().for_each(|wire| obstacles.remove(wire));
                wires.iter().for_each(|wire| obstacles.add(wire));
                run.wires = wires;
            }
        }
    }
    for via in &mut vias {
        let full = Wire { gauge: scene.net(via.net).via, ..*via };
        obstacles.remove(via);
        *via = if obstacles.allow(full) { full } else { *via };
        obstacles.add(via);
    }
    runs.into_iter().flat_map(|run| run.wires).chain(vias).sorted().dedup().collect()
}

fn runs(scene: &Scene, grid: &Grid, net: NetId, tree: &Tree) -> Vec<Run> {
    let junction = |branch: &Branch, side: usize| {
        let stop = [branch.stops.first(), branch.stops.last()][side]
            .filter(|_| matches!(branch.ends[side], End::Branch(..)))?;
        Some((grid.lattice.point(stop.node), grid.layers[grid.lattice.split(stop.node).2 as usize]))
    };
    let junctions: Vec<(Point, Layers)> =
        tree.branches.iter().flat_map(|branch| [0, 1].map(|side| junction(branch, side))).flatten().collect();
    let mut all = Vec::new();
    for branch in &tree.branches {
        let mut runs: Vec<Run> = Vec::new();
        for wire in branch.wires.iter().filter(|wire| !wire.is_via()) {
            let line = Shape::line(wire.start, wire.end, Nm(20));
            let on_wire =
                junctions.iter().filter(|&&(at, layer)| layer == wire.layers && line.contains(at)).map(|&(at, _)| at);
            let stops =
                [wire.start].into_iter().chain(on_wire.sorted_by_key(|at| at.distance(wire.start))).chain([wire.end]);
            for (start, end) in stops.dedup().tuple_windows() {
                let piece = Wire { start, end, ..*wire };
                match runs
                    .last_mut()
                    .filter(|run| run.model.layers == wire.layers && !junctions.contains(&(start, wire.layers)))
                {
                    Some(run) => {
                        run.points.push(end);
                        run.wires.push(piece);
                    }
                    None => {
                        let model = Wire { gauge: scene.net(net).track, ..piece };
                        runs.push(Run { model, points: vec![start, end], middles: [None; 2], wires: vec![piece] });
                    }
                }
            }
        }
        for (side, wire) in [branch.wires.first(), branch.wires.last()].into_iter().enumerate() {
            let run = if side == 0 { runs.first_mut() } else { runs.last_mut() };
            if let Some((run, wire)) = run.zip(wire).filter(|(_, wire)| !wire.is_via())
                && !junctions.contains(&([wire.start, wire.end][side], wire.layers))
            {
                run.middles[side] = branch.ends[side].access().and_then(|access| access.middle);
            }
        }
        all.extend(runs);
    }
    all
}

struct Fitter<'a> {
    obstacles: &'a Obstacles,
    model: Wire,
    neck: Nm,
}

impl Fitter<'_> {
    fn room(&self, start: Point, end: Point) -> Nm {
        self.obstacles.room(Wire { start, end, ..self.model })
    }

    fn fits(&self, points: &[Point], width: Nm) -> bool {
        let gauge = Gauge { width, ..self.model.gauge };
        points
            .iter()
            .tuple_windows()
            .all(|(&start, &end)| self.obstacles.allow(Wire { start, end, gauge, ..self.model }))
    }

    /// The line in pieces, each as wide as it can be.
    #[expect(clippy::result_large_err, reason = "`coalesce` hands both back")]
    fn wires(&self, start: Point, end: Point) -> Vec<Wire> {
        let full = self.model.gauge.width;
        if self.fits(&[start, end], full) {
            return vec![Wire { start, end, ..self.model }];
        }
        let count = start.distance(end).0 / PIECE.0 + 1;
        let at = |index: i64| start + Point::new((end.x - start.x) * index / count, (end.y - start.y) * index / count);
        let piece = |index| {
            let width = self.room(at(index), at(index + 1));
            let width = if width < full { Nm(width.0 / 10_000 * 10_000).max(self.neck) } else { full };
            Wire { start: at(index), end: at(index + 1), gauge: Gauge { width, ..self.model.gauge }, ..self.model }
        };
        let join = |a: Wire, b: Wire| Wire { end: b.end, gauge: a.gauge.min(b.gauge), ..a };
        let is_full = |wire: &Wire| wire.gauge.width == full;
        let alike = |a: Wire, b: Wire| if is_full(&a) == is_full(&b) { Ok(join(a, b)) } else { Err((a, b)) };
        // A short swelling between two necks helps nothing.
        let lasts = |wire: &Wire| {
            is_full(wire)
                && wire.length() >= if wire.start == start || wire.end == end { PIECE * 2 } else { PIECE * 10 }
        };
        let even = |a: Wire, b: Wire| if lasts(&a) || lasts(&b) { Err((a, b)) } else { Ok(join(a, b)) };
        (0..count).map(piece).coalesce(alike).coalesce(even).collect()
    }

    /// The length of `points` that cannot have the full width.
    fn narrow(&self, points: &[Point]) -> Nm {
        let wires = points.iter().tuple_windows().flat_map(|(&start, &end)| self.wires(start, end));
        wires.filter(|wire| wire.gauge != self.model.gauge).fold(Nm(0), |sum, wire| sum + wire.length())
    }

    fn centre(&self, run: &mut Run) {
        for middle in run.middles.iter_mut().rev() {
            if let Some((middle, &end)) = middle.take().zip(run.points.last())
                && let Some(knee) =
                    knees(end, middle).into_iter().rev().find(|&knee| self.fits(&[end, knee, middle], self.neck))
            {
                run.points.extend([knee, middle]);
            }
            run.points.reverse();
        }
        run.points.dedup();
    }

    /// Replaces as much as it can, up to `reach` at a time, by a line with one bend.
    fn straightened(&self, points: Vec<Point>, reach: Nm) -> Vec<Point> {
        let mut points = plain(points);
        let mut first = 0;
        while first + 2 < points.len() {
            let now = roughness(&points);
            let shortcut = |last: usize| {
                let old = &points[first..=last];
                let with = |knee| plain([&points[..=first], &[knee], &points[last..]].concat());
                let ways = knees(points[first], points[last]).map(|knee| (roughness(&with(knee)), knee));
                let fits = |&(_, knee): &(Nm, Point)| {
                    let new = [points[first], knee, points[last]];
                    self.fits(&new, self.model.gauge.width)
                        || self.fits(&new, self.neck) && self.narrow(&new) <= self.narrow(old) + PIECE
                };
                let better = ways.into_iter().filter(|&(rough, _)| rough < now - Nm(1_000) && length(old) <= reach);
                better.sorted().find(fits).map(|(_, knee)| with(knee))
            };
            match (first + 2..points.len().min(first + 12)).rev().find_map(shortcut) {
                Some(better) => (points, first) = (better, first.saturating_sub(1)),
                None => first += 1,
            }
        }
        points
    }
}

fn length(points: &[Point]) -> Nm {
    points.iter().tuple_windows().fold(Nm(0), |sum, (a, b)| sum + a.distance(*b))
}

/// The cosine of the turn at `b`.
fn turn(a: Point, b: Point, c: Point) -> f64 {
    let ((x1, y1), (x2, y2)) = (((b.x - a.x).mm(), (b.y - a.y).mm()), ((c.x - b.x).mm(), (c.y - b.y).mm()));
    (x1 * x2 + y1 * y2) / ((x1 * x1 + y1 * y1) * (x2 * x2 + y2 * y2)).sqrt()
}

/// Without points that are no bend.
fn plain(points: Vec<Point>) -> Vec<Point> {
    let mut kept: Vec<Point> = Vec::with_capacity(points.len());
    for point in points.into_iter().dedup() {
        if matches!(kept[..], [.., a, b] if turn(a, b, point) > 1.0 - 1e-9) {
            kept.pop();
        }
        kept.push(point);
    }
    kept
}

/// Length, plus a price for each bend, a higher one for a sharp bend, and one for each slip that no pad or via hides.
fn roughness(points: &[Point]) -> Nm {
    let bend = |(&a, &b, &c)| match turn(a, b, c) {
        0.5.. => 1,
        -0.1.. => 8,
        _ => 40,
    };
    let inner = points.get(1..points.len().saturating_sub(1)).unwrap_or_default();
    let slips = inner.iter().tuple_windows().filter(|(a, b)| a.distance(**b) < SLIP).count() as i64;
    length(points) + BEND * (points.iter().tuple_windows().map(bend).sum::<i64>() + 2 * slips)
}
