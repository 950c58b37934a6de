//! A placement in the making: poses, and the boxes and airwires that follow from them.

use std::ops::Range;

use super::plane::{Area, Mm2, mm2};
use super::problem::{Anchor, Net, Pose, Problem, Pull};
use crate::board::Edge;

/// Bodies stand on this grid.
pub const GRID: f32 = 0.25;
pub const HEADER_PITCH: f32 = 2.54;
/// Bodies this close are seen together, so it shows whether they line up.
pub const NEIGHBOURLY: f32 = 2.5;

/// What never changes during a search, by body.
#[derive(Debug)]
pub struct Index {
    pub movable: Vec<usize>,
    /// The movable bodies that decide the floor plan: those that follow no other.
    pub leaders: Vec<usize>,
    pub pads: Vec<Range<usize>>,
    pub ties: Vec<Vec<usize>>,
    pub apart: Vec<Vec<usize>>,
    /// Its followers, and theirs.
    pub followers: Vec<Vec<usize>>,
    /// The movable bodies of its kind.
    pub alike: Vec<Vec<usize>>,
}

impl Index {
    pub fn new(problem: &Problem) -> Self {
        let (bodies, all) = (&problem.bodies, 0..problem.bodies.len());
        let movable: Vec<_> = all.clone().filter(|&body| !bodies[body].is_fixed()).collect();
        let first_pad = |body| problem.pads.partition_point(|pad| pad.body < body);
        let [mut ties, mut apart, mut followers] = [(); 3].map(|()| vec![Vec::new(); bodies.len()]);
        for (index, tie) in problem.ties.iter().enumerate() {
            tie.pads.iter().for_each(|&pad| ties[problem.pads[pad].body].push(index));
        }
        for (index, pair) in problem.apart.iter().enumerate() {
            pair.bodies.iter().for_each(|&body| apart[body].push(index));
        }
        for &body in movable.iter().filter(|&&body| bodies[body].anchor == Anchor::Free) {
            let leaders = std::iter::successors(bodies[body].leader, |&leader| bodies[leader].leader);
            for leader in leaders.take(3).take_while(|&leader| leader != body) {
                if !followers[leader].contains(&body) {
                    followers[leader].push(body);
                }
            }
        }
        let alike =
            |body: usize| movable.iter().copied().filter(|&other| bodies[other].kind == bodies[body].kind).collect();
        let alike = all.clone().map(alike).collect();
        Self {
            pads: all.map(|body| first_pad(body)..first_pad(body + 1)).collect(),
            leaders: movable.iter().copied().filter(|&body| bodies[body].leader.is_none()).collect(),
            movable,
            ties,
            apart,
            followers,
            alike,
        }
    }
}

/// A body's boxes on the board.
#[derive(Debug, Clone, Copy, Default)]
pub struct Placed {
    pub courtyard: Area,
    pub escape: Area,
    pub fan_out: Area,
    pub label: Option<Area>,
    pub barrier: Option<Area>,
    pub through: Option<Area>,
    pub keep_out: Option<Area>,
}

/// One branch of a net's shortest tree.
#[derive(Debug, Clone, Copy)]
pub struct Wire {
    pub pads: [usize; 2],
    pub bodies: [usize; 2],
    pub net: usize,
    pub pull: Pull,
}

#[derive(Debug, Clone)]
pub struct State<'a> {
    pub problem: &'a Problem,
    pub index: &'a Index,
    pub size: Mm2,
    pub poses: Vec<Pose>,
    pub placed: Vec<Placed>,
    /// Bodies whose influence does not meet have no cost between them.
    pub influence: Vec<Area>,
    pub exits: Vec<Mm2>,
    /// The wires whose crossings count come first; `spans` has their bounds.
    pub wires: Vec<Wire>,
    pub spans: Vec<Area>,
    pub wires_of: Vec<Vec<usize>>,
    pub block_centres: Vec<Mm2>,
}

impl<'a> State<'a> {
    pub fn new(problem: &'a Problem, index: &'a Index, size: Mm2, poses: &[Pose]) -> Self {
        let count = problem.bodies.len();
        let blocks = problem.bodies.iter().filter_map(|body| body.block).max().map_or(0, |last| last + 1);
        let mut state = Self {
            problem,
            index,
            size,
            poses: poses.to_vec(),
            placed: vec![Placed::default(); count],
            influence: vec![Area::default(); count],
            exits: vec![Mm2::default(); problem.pads.len()],
            wires: Vec::new(),
            spans: Vec::new(),
            wires_of: vec![Vec::new(); count],
            block_centres: vec![Mm2::default(); blocks],
        };
        for (body, &pose) in poses.iter().enumerate() {
            state.set(body, state.anchored(body, pose));
        }
        state.rewire();
        state
    }

    pub fn board(&self) -> Area {
        Area::between(Mm2::default(), self.size)
    }

    /// The nearest pose that the body's anchor allows.
    pub fn anchored(&self, body: usize, mut pose: Pose) -> Pose {
        let shape = &self.problem.bodies[body];
        match shape.anchor {
            Anchor::Free => pose.at = pose.at.snapped(GRID),
            Anchor::Pinned(at) => pose.at = at,
            Anchor::Fixed(at) => (pose.at, pose.turn) = (at, 0),
            Anchor::Hole { corner, pattern } => (pose.at, pose.turn) = (pattern.position(corner, self.size), 0),
            Anchor::Header { edge, spacing, shift } => {
                let size = shape.courtyard.oriented(pose.turn, pose.back).size();
                pose.turn = (pose.turn + u8::from((size.y > size.x) != edge.is_upright())) % 4;
                let room = self.size.dot(edge.outward()).abs()
                    - 2.0 * pose.area(shape.footing).moved(pose.at * -1.0).reach(edge);
                let spacing = spacing.unwrap_or((room / HEADER_PITCH + 1e-3).floor() * HEADER_PITCH);
                let along = if edge.is_upright() { mm2(0.0, shift) } else { mm2(shift, 0.0) };
                (pose.at, pose.edge) = (self.size * 0.5 + edge.outward() * (spacing / 2.0) + along, edge);
            }
            Anchor::Edge { facing, required, .. } => {
                pose.edge = required.unwrap_or(pose.edge);
                let outward = pose.edge.outward();
                if shape.label_inward {
                    pose.label = (pose.edge.opposite(), pose.edge.is_upright());
                }
                if let Some(facing) = facing {
                    pose.turn = (0..4).find(|&turn| facing.outward().oriented(turn, pose.back) == outward).unwrap_or(0);
                }
                pose.at = pose.at.snapped(GRID);
                pose.at =
                    pose.at + outward * (self.board().reach(pose.edge) - pose.area(shape.footing).reach(pose.edge));
                if let Some(terrain) = &self.problem.site.terrain {
                    let (barred, copper) = (&terrain.barred[usize::from(pose.back)], pose.area(shape.copper));
                    let steps = (self.size.dot(outward).abs() / 3.0 / GRID) as u32;
                    let mut inward = (0..steps).map(|step| outward * (-GRID * step as f32));
                    pose.at = pose.at + inward.find(|&by| barred.within(copper.moved(by)) == 0.0).unwrap_or_default();
                }
            }
        }
        pose
    }

    pub fn set(&mut self, body: usize, pose: Pose) {
        let shape = &self.problem.bodies[body];
        let courtyard = pose.area(shape.courtyard);
        let placed = Placed {
            courtyard,
            escape: pose.area(shape.escape),
            fan_out: pose.area(shape.fan_out),
            label: shape.label.map(|size| pose.label_area(courtyard, size)),
            barrier: shape.barrier.map(|area| pose.area(area)),
            through: shape.through.map(|area| pose.area(area)),
            keep_out: shape.keep_out.map(|area| pose.area(area)),
        };
        let near = courtyard.grown(NEIGHBOURLY / 2.0).union(placed.escape);
        self.influence[body] = near.union(placed.label.unwrap_or(near)).union(placed.keep_out.unwrap_or(near));
        (self.poses[body], self.placed[body]) = (pose, placed);
        for pad in self.index.pads[body].clone() {
            self.exits[pad] = pose.point(self.problem.pads[pad].exit);
        }
        for &wire in &self.wires_of[body] {
            if let Some(span) = self.spans.get_mut(wire) {
                let [from, to] = self.wires[wire].pads;
                *span = Area::between(self.exits[from], self.exits[to]);
            }
        }
    }

    pub fn ends(&self, wire: usize) -> (Mm2, Mm2) {
        let [from, to] = self.wires[wire].pads;
        (self.exits[from], self.exits[to])
    }

    pub fn pad(&self, pad: usize) -> Area {
        let pad = &self.problem.pads[pad];
        self.poses[pad.body].area(pad.copper)
    }

    /// Finds each net's shortest tree and each block's centre again. Between calls they are held, so
    /// that a move is judged by the few wires that it stretches.
    pub fn rewire(&mut self) {
        self.wires.clear();
        self.wires_of.iter_mut().for_each(Vec::clear);
        (0..self.problem.nets.len()).for_each(|net| self.span_net(net));
        self.wires.sort_by_key(|wire| !wire.pull.crosses);
        for (index, wire) in self.wires.iter().enumerate() {
            wire.bodies.iter().for_each(|&body| self.wires_of[body].push(index));
        }
        let crossing = 0..self.wires.partition_point(|wire| wire.pull.crosses);
        self.spans = crossing.map(|wire| self.ends(wire)).map(|(from, to)| Area::between(from, to)).collect();
        self.centre_blocks();
    }

    pub fn centre_blocks(&mut self) {
        let mut sums = vec![(Mm2::default(), 0.0_f32); self.block_centres.len()];
        for (body, pose) in self.problem.bodies.iter().zip(&self.poses) {
            if let Some(block) = body.block {
                sums[block] = (sums[block].0 + pose.at, sums[block].1 + 1.0);
            }
        }
        self.block_centres = sums.into_iter().map(|(sum, count)| sum * (1.0 / count.max(1.0))).collect();
    }

    /// Prim's algorithm, on the trunk first.
    fn span_net(&mut self, net: usize) {
        let Net { pads, pull, trunk: (in_trunk, heavy) } = &self.problem.nets[net];
        let Some((&first, rest)) = pads.split_first() else { return };
        let mut open: Vec<_> = rest.iter().zip(1..).map(|(&pad, at)| (pad, at >= *in_trunk, first, f32::MAX)).collect();
        let mut joined = first;
        while !open.is_empty() {
            let (mut nearest, mut shortest) = (0, (true, f32::MAX));
            for (slot, (pad, is_tap, from, length)) in open.iter_mut().enumerate() {
                let direct = (self.exits[*pad] - self.exits[joined]).track_length();
                if direct < *length {
                    (*from, *length) = (joined, direct);
                }
                if (*is_tap, *length) < shortest {
                    (nearest, shortest) = (slot, (*is_tap, *length));
                }
            }
            let (pad, is_tap, from, _) = open.swap_remove(nearest);
            joined = pad;
            let bodies = [self.problem.pads[from].body, self.problem.pads[pad].body];
            if bodies[0] != bodies[1] {
                self.wires.push(Wire { pads: [from, pad], bodies, net, pull: if is_tap { *pull } else { *heavy } });
            }
        }
    }
}

impl Default for Pose {
    fn default() -> Self {
        Self { at: Mm2::default(), turn: 0, back: false, edge: Edge::Left, label: (Edge::Top, false) }
    }
}
