//! The bodies of the search: single footprints, and rows of equal channels that are laid out once and repeated.

use itertools::Itertools;

use super::Edge;
use super::body::Shaped;
use super::channels::{self, Family};
use super::place::plane::{Area, Mm2, mm2};
use super::place::problem::{Anchor, Body, Net, Pad, Pose, Problem, Pull, Sides, Site, Tie};
use super::place::{self, Placement};
use super::ties::{Bond, PadId, Wiring};

const LONGEST_ROW: f32 = 100.0;
/// More than this many that are not at an edge make a keypad or a matrix.
const MOST_IN_ROW: usize = 10;

#[derive(Debug, Clone)]
pub struct Unit {
    pub body: Body,
    pub seats: Vec<Seat>,
}

/// Where a piece is in its unit.
#[derive(Debug, Clone, Copy)]
pub struct Seat {
    pub piece: usize,
    pub pose: Pose,
    /// In a row. A piece that is a unit by itself has the body's label.
    pub label: Option<Area>,
}

pub struct Parts<'a> {
    pub wiring: &'a Wiring<'a>,
    pub bonds: &'a [Bond],
    /// By piece.
    pub shapes: &'a [Shaped],
    pub seed: u64,
}

impl Parts<'_> {
    fn single(&self, piece: usize) -> Unit {
        Unit { body: self.shapes[piece].body.clone(), seats: vec![Seat { piece, pose: Pose::default(), label: None }] }
    }

    /// Every piece in exactly one unit.
    pub fn units(&self, site: &Site, in_rows: bool) -> Vec<Unit> {
        let free = |piece: usize| {
            let body = &self.shapes[piece].body;
            in_rows
                && body.keep_out.is_none()
                && body.sides != Sides::Back
                && matches!(body.anchor, Anchor::Free | Anchor::Edge { .. })
        };
        let families = channels::families(self.wiring, self.bonds, free);
        let mut units = families.iter().flat_map(|family| self.rows(family, site)).collect_vec();
        let seated = units.iter().flat_map(|unit| &unit.seats).map(|seat| seat.piece).collect_vec();
        units.extend((0..self.shapes.len()).filter(|piece| !seated.contains(piece)).map(|piece| self.single(piece)));
        units
    }

    /// The problem of placing `units`, which need not hold every piece.
    pub fn problem(&self, units: &[Unit], site: Site) -> Problem {
        let mut problem =
            Problem { site, bodies: units.iter().map(|unit| unit.body.clone()).collect(), ..Problem::default() };
        let mut homes = vec![None; self.shapes.len()];
        for (body, unit) in units.iter().enumerate() {
            for Seat { piece, pose, .. } in &unit.seats {
                homes[*piece] = Some((body, problem.pads.len()));
                let seated = |pad: &Pad| Pad { body, copper: pose.area(pad.copper), exit: pose.point(pad.exit) };
                problem.pads.extend(self.shapes[*piece].pads.iter().map(seated));
            }
        }
        let leaders = self.wiring.leaders(self.bonds);
        for (body, unit) in problem.bodies.iter_mut().zip(units).filter(|(_, unit)| unit.seats.len() == 1) {
            body.leader = leaders[unit.seats[0].piece].and_then(|leader| Some(homes[leader]?.0));
        }
        let pad = |&(piece, index): &PadId| homes[piece].map(|(_, first)| first + index);
        for bond in self.bonds {
            let pads = pad(&bond.pads[0])
                .zip(pad(&bond.pads[1]))
                .filter(|&(a, b)| problem.pads[a].body != problem.pads[b].body);
            // A row cannot come near all the pins that it serves, and should not try.
            let pads = pads.filter(|&(a, _)| units[problem.pads[a].body].seats.len() == 1);
            problem.ties.extend(pads.map(|pads| Tie { pads: pads.into(), weight: bond.weight, limit: bond.limit }));
        }
        problem.nets.extend(self.wiring.members.keys().filter_map(|name| self.wiring.pull(name, pad)));
        problem
    }

    /// The pads of a channel whose signals come from outside it, each with a pad out there.
    fn entries(&self, channel: &[usize]) -> Vec<(PadId, PadId)> {
        let signals = self.wiring.members.iter().filter(|(net, _)| !self.wiring.is_shared(net));
        let ends = |pads: &[PadId]| {
            [true, false].map(|inside| pads.iter().copied().find(|(piece, _)| channel.contains(piece) == inside))
        };
        signals.filter_map(|(_, pads)| ends(pads)[0].zip(ends(pads)[1])).collect()
    }

    /// Lays out one channel to stand beside `columns` others: its connector at the top, and its signals entering from below.
    fn tile(&self, family: &Family, columns: usize) -> (Problem, Placement) {
        let mut units = family[0].iter().map(|&piece| self.single(piece)).collect_vec();
        for (member, Unit { body, .. }) in units.iter_mut().enumerate() {
            let labels = family.iter().filter_map(|channel| self.shapes[channel[member]].body.label);
            (body.label, body.sides, body.block) =
                (labels.reduce(|a, b| mm2(a.x.max(b.x), a.y.max(b.y))), Sides::Front, None);
            if let Anchor::Edge { facing, .. } = body.anchor {
                body.anchor = Anchor::Edge { facing, required: Some(Edge::Top), preferred: None };
            }
        }
        let site =
            Site { least: mm2(1.0, 1.0), most: mm2(LONGEST_ROW, LONGEST_ROW), abreast: columns, ..Site::default() };
        let mut problem = self.problem(&units, site);
        let door = problem.bodies.len();
        let anchor = Anchor::Edge { facing: Some(Edge::Bottom), required: Some(Edge::Bottom), preferred: None };
        problem.bodies.push(Body { anchor, kind: usize::MAX, ..Body::default() });
        let member = |piece: usize| family.iter().find_map(|channel| channel.iter().position(|&own| own == piece));
        let entries = self.entries(&family[0]).into_iter().map(|(inside, _)| (inside, 0.6));
        // A pin with a capacitor outside the row has to be within its reach.
        let served = self.bonds.iter().filter(|bond| bond.decouples && member(bond.pads[0].0).is_none());
        for ((piece, index), weight) in entries.chain(served.map(|bond| (bond.pads[1], 3.0))) {
            let Some(member) = member(piece) else { continue };
            let first = problem.pads.partition_point(|pad| pad.body < member);
            let pull = Pull { weight, crosses: true };
            problem.nets.push(Net { pads: vec![first + index, problem.pads.len()], pull, trunk: (0, pull) });
            problem.pads.push(Pad { body: door, copper: Area::default(), exit: Mm2::default() });
        }
        let placement = place::place(&problem, self.seed).swap_remove(0);
        (problem, placement)
    }

    /// Whether the channels' tracks would all cross if they stood in order above the chip that drives them.
    fn runs_backwards(&self, row: &[Vec<usize>]) -> bool {
        let sources = row.iter().filter_map(|channel| {
            let outside = self.entries(channel).into_iter().map(|(_, outside)| outside);
            outside.max_by_key(|(piece, _)| self.wiring.pads[*piece].len())
        });
        let turn = |((chip, a), (other, b)): (PadId, PadId)| {
            let [a, b] = [self.shapes[chip].pads[a].exit, self.shapes[other].pads[b].exit];
            if chip == other { (b.dot(a.oriented(1, false)) * 0.5).clamp(-1.0, 1.0) } else { 0.0 }
        };
        sources.tuple_windows().map(turn).sum::<f32>() > 0.5
    }

    /// The family in as few rows as fit the site; none if it will not go into rows.
    fn rows(&self, family: &Family, site: &Site) -> Vec<Unit> {
        let anchors = |channel: &Vec<usize>| {
            channel.iter().map(|&piece| self.shapes[piece].body.anchor).find(|anchor| *anchor != Anchor::Free)
        };
        let required = |anchor: Option<Anchor>| {
            anchor.map(|anchor| if let Anchor::Edge { required, .. } = anchor { required } else { None })
        };
        if !family.iter().map(anchors).map(required).all_equal() {
            return Vec::new();
        }
        let at_edge = required(anchors(&family[0]));
        let wish = |anchor| if let Some(Anchor::Edge { preferred, .. }) = anchor { preferred } else { None };
        let preferred = family.iter().map(anchors).map(wish).all_equal_value().ok().flatten();
        let is_grid = at_edge.is_none() && family.len() > MOST_IN_ROW;
        let (problem, tile) = self.tile(family, if is_grid { 1 } else { family.len() });
        let longest = (0.85 * site.most.x.max(site.most.y)).min(LONGEST_ROW);
        let fitting = (longest / tile.size.x) as usize;
        let columns = if is_grid {
            (family.len() - 1).isqrt() + 1
        } else {
            family.len().div_ceil(family.len().div_ceil(fitting.max(1)))
        };
        let per_unit = if is_grid { family.len() } else { columns };
        let depth = tile.size.y * per_unit.div_ceil(columns) as f32;
        if !tile.crowded.is_empty() || !(2..=fitting).contains(&columns) || depth > 0.85 * site.most.x.min(site.most.y)
        {
            return Vec::new();
        }
        let unit = |channels: &[Vec<usize>]| {
            let size = mm2(tile.size.x * channels.len().min(columns) as f32, depth);
            let backwards = !is_grid && self.runs_backwards(channels);
            let mut seats = Vec::new();
            for (index, channel) in channels.iter().enumerate() {
                let index = if backwards { channels.len() - 1 - index } else { index };
                let corner =
                    mm2(tile.size.x * (index % columns) as f32, tile.size.y * (index / columns) as f32) - size * 0.5;
                for ((&piece, pose), body) in channel.iter().zip(&tile.poses).zip(&problem.bodies) {
                    let pose = Pose { at: pose.at + corner, ..*pose };
                    seats.push(Seat {
                        piece,
                        pose,
                        label: body.label.map(|size| pose.label_area(pose.area(body.courtyard), size)),
                    });
                }
            }
            let all = |area: fn(&Body) -> Option<Area>| {
                Area::around(seats.iter().filter_map(|seat| Some(seat.pose.area(area(&self.shapes[seat.piece].body)?))))
            };
            let footing = Area::centred(Mm2::default(), size);
            let courtyard = all(|body| Some(body.courtyard)).unwrap_or(footing).union(footing.grown(-0.5));
            let body = Body {
                courtyard,
                footing,
                copper: all(|body| Some(body.copper)).unwrap_or(footing),
                escape: courtyard
                    .grown(0.5)
                    .with_reach(Edge::Bottom, courtyard.bottom + 0.5 + 0.15 * channels.len() as f32),
                fan_out: courtyard,
                through: all(|body| body.through),
                anchor: at_edge.map_or(Anchor::Free, |required| Anchor::Edge {
                    facing: Some(Edge::Top),
                    required,
                    preferred,
                }),
                reads: mm2(if backwards { -1.0 } else { 1.0 }, 0.0),
                kind: self.shapes.len() + family[0][0],
                ..Body::default()
            };
            Unit { body, seats }
        };
        family.chunks(per_unit).map(unit).collect()
    }
}
