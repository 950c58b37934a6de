//! The changes that the search tries.

use fastrand::Rng;

use super::plane::{Area, Mm2, mm2};
use super::problem::{Anchor, Pose, Sides};
use super::state::{GRID, State};
use crate::board::Edge;

/// Sizes of the board are whole steps.
pub const SIZE_STEP: f32 = 0.5;

/// New poses, each body at most once.
pub type Change = Vec<(usize, Pose)>;

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> Option<T> {
    (!items.is_empty()).then(|| items[rng.u32(..items.len() as u32) as usize])
}

pub fn any_edge(rng: &mut Rng) -> Edge {
    Edge::ALL[usize::from(rng.u8(..4))]
}

/// A distance up to `range`, mostly a short one, either way.
fn step(rng: &mut Rng, range: f32) -> f32 {
    let share = rng.f32();
    (GRID + share * share * share * range) * if rng.bool() { 1.0 } else { -1.0 }
}

impl State<'_> {
    /// Fills `change` with a random move of about `range` at most, or leaves it empty. While the floor plan `is_open`, the
    /// bodies that decide it get more than their share.
    pub fn propose(&self, rng: &mut Rng, range: f32, is_open: bool, change: &mut Change) {
        change.clear();
        let leader = pick(rng, &self.index.leaders).filter(|_| is_open && rng.u8(..3) == 0);
        let Some(body) = leader.or_else(|| pick(rng, &self.index.movable)) else { return };
        let (shape, mut pose) = (&self.problem.bodies[body], self.poses[body]);
        let carry = rng.u8(..4) > 0;
        match rng.u8(..100) {
            0..30 => {
                pose.at = pose.at
                    + match rng.u8(..3) {
                        0 => mm2(step(rng, range), 0.0),
                        1 => mm2(0.0, step(rng, range)),
                        _ => mm2(step(rng, range), step(rng, range)),
                    }
            }
            30..42 => {
                let turn = rng.u8(1..4);
                // A chip is seldom in the middle of its group, which would swing into its neighbours.
                if carry && shape.anchor == Anchor::Free && !self.index.followers[body].is_empty() && rng.u8(..4) > 0 {
                    let group = self.index.followers[body].iter().map(|&member| self.placed[member].courtyard);
                    let middle = group.fold(self.placed[body].courtyard, Area::union).centre();
                    pose = pose.carried(middle, middle, turn);
                } else {
                    (pose.turn, pose.label.1) = ((pose.turn + turn) % 4, pose.label.1 ^ (turn % 2 == 1));
                }
            }
            42..54 => {
                pose.label = (any_edge(rng), rng.bool());
                return change.extend((shape.label.is_some() && !shape.label_inward).then_some((body, pose)));
            }
            54..66 => return self.swap(rng, body, carry, change),
            _ if matches!(shape.anchor, Anchor::Edge { .. }) && rng.bool() => self.to_edge(rng, &mut pose),
            66..80 => self.to_partner(rng, body, &mut pose),
            _ => self.beside_neighbour(rng, body, &mut pose),
        }
        if shape.sides == Sides::Either && rng.u8(..6) == 0 {
            pose.back = !pose.back;
        }
        self.bring(body, pose, carry, change);
    }

    /// Turns everything within the edges round, which mends a board whose power runs the wrong way.
    pub fn propose_half_turn(&self, change: &mut Change) {
        let free = self.index.movable.iter().filter(|&&body| self.problem.bodies[body].anchor == Anchor::Free);
        let middle = self.size * 0.5;
        change.clear();
        change.extend(free.map(|&body| (body, self.anchored(body, self.poses[body].carried(middle, middle, 2)))));
    }

    /// Moves a body, and its followers with it if `carry`.
    fn bring(&self, body: usize, pose: Pose, carry: bool, change: &mut Change) {
        let (old, new) = (self.poses[body], self.anchored(body, pose));
        if new == old {
            return;
        }
        change.push((body, new));
        let turn = (new.turn + 4 - old.turn) % 4;
        for &follower in self.index.followers[body].iter().filter(|_| carry) {
            change.push((follower, self.anchored(follower, self.poses[follower].carried(old.at, new.at, turn))));
        }
    }

    fn swap(&self, rng: &mut Rng, body: usize, carry: bool, change: &mut Change) {
        let among = if rng.bool() { &self.index.alike[body] } else { &self.index.movable };
        let Some(other) = pick(rng, among).filter(|&other| other != body) else { return };
        let followers = &self.index.followers;
        let related = followers[body].iter().any(|one| *one == other || followers[other].contains(one));
        let carry = carry && !related && !followers[other].contains(&body);
        for (from, to) in [(body, other), (other, body)] {
            let mut pose = Pose { back: self.poses[from].back, ..self.poses[to] };
            pose.turn = (pose.turn + 2 * rng.u8(..2)) % 4;
            self.bring(from, pose, carry, change);
        }
    }

    fn to_edge(&self, rng: &mut Rng, pose: &mut Pose) {
        if rng.u8(..4) > 0 {
            (pose.edge, pose.turn) = (any_edge(rng), rng.u8(..4));
            pose.label = (pose.edge.opposite(), pose.edge.is_upright());
        }
        pose.at =
            if rng.u8(..3) == 0 { self.size * 0.5 } else { mm2(self.size.x * rng.f32(), self.size.y * rng.f32()) };
    }

    /// The two pads of one of the body's ties or wires, its own first.
    fn partner(&self, rng: &mut Rng, body: usize) -> Option<[usize; 2]> {
        let tie = pick(rng, &self.index.ties[body]).filter(|_| rng.u8(..4) > 0).map(|tie| self.problem.ties[tie].pads);
        let [a, b] = tie.or_else(|| pick(rng, &self.wires_of[body]).map(|wire| self.wires[wire].pads))?;
        Some(if self.problem.pads[a].body == body { [a, b] } else { [b, a] })
    }

    /// Just outside a part that it connects to, about level with the pad.
    fn to_partner(&self, rng: &mut Rng, body: usize, pose: &mut Pose) {
        let Some([own, theirs]) = self.partner(rng, body) else { return };
        let host = self.placed[self.problem.pads[theirs].body].fan_out;
        let nearest = Edge::ALL.into_iter().min_by(|a, b| {
            let depth = |edge: &Edge| host.reach(*edge) - self.exits[theirs].dot(edge.outward());
            depth(a).total_cmp(&depth(b))
        });
        let side = nearest.filter(|_| rng.u8(..4) > 0).unwrap_or_else(|| any_edge(rng));
        pose.turn = rng.u8(..4);
        pose.at = pose.at + self.exits[theirs] - pose.point(self.problem.pads[own].exit);
        if rng.bool() {
            pose.at = pose.at + mm2(step(rng, 3.0), step(rng, 3.0));
        }
        let courtyard = pose.area(self.problem.bodies[body].courtyard);
        let clear = host.reach(side) + courtyard.reach(side.opposite()) + step(rng, 3.0).abs() - GRID / 2.0;
        pose.at = pose.at + side.outward() * clear;
        pose.label = (side, !side.is_upright());
    }

    /// In line with another part: where it is, or right beside it.
    fn beside_neighbour(&self, rng: &mut Rng, body: usize, pose: &mut Pose) {
        let among = if rng.bool() { &self.index.alike[body] } else { &self.index.movable };
        let distance = |other: &usize| (self.poses[*other].at - pose.at).track_length();
        let some = (0..1 + among.len().min(24) / 3).filter_map(|_| pick(rng, among)).filter(|&other| other != body);
        let Some(other) = some.min_by(|a, b| distance(a).total_cmp(&distance(b))) else { return };
        let theirs = self.poses[other];
        if rng.u8(..3) == 0 {
            let offset = theirs.at - pose.at;
            pose.at = pose.at + if offset.x.abs() < offset.y.abs() { mm2(offset.x, 0.0) } else { mm2(0.0, offset.y) };
            return;
        }
        let side = any_edge(rng);
        *pose = Pose { turn: (theirs.turn + 2 * rng.u8(..2)) % 4, back: pose.back, ..theirs };
        let courtyard = pose.area(self.problem.bodies[body].courtyard);
        let clear = self.placed[other].courtyard.reach(side) + courtyard.reach(side.opposite());
        pose.at = pose.at + side.outward() * (((clear / GRID).ceil() + f32::from(rng.u8(..3))) * GRID);
    }

    /// The whole board turned, which brings its connectors to other edges and leaves its wires as they are.
    pub fn propose_turned_board(&self, rng: &mut Rng) -> Option<(Mm2, Vec<Pose>)> {
        let (site, turn) = (&self.problem.site, rng.u8(1..4));
        let size = if turn == 2 { self.size } else { mm2(self.size.y, self.size.x) };
        let turned = |pose: &Pose| Pose {
            edge: Edge::towards(pose.edge.outward().oriented(turn, false)),
            ..pose.carried(self.size * 0.5, size * 0.5, turn)
        };
        let is_allowed =
            (site.least.x..=site.most.x).contains(&size.x) && (site.least.y..=site.most.y).contains(&size.y);
        (is_allowed && site.abreast == 0).then(|| (size, self.poses.iter().map(turned).collect()))
    }

    /// Another size for the board, with where every body then goes: a strip is cut out or let in, or all is stretched.
    pub fn propose_size(&self, rng: &mut Rng, range: f32, least_surface: f32) -> Option<(Mm2, Vec<Pose>)> {
        let site = &self.problem.site;
        let axis = if rng.bool() { mm2(1.0, 0.0) } else { mm2(0.0, 1.0) };
        let stretch = rng.u8(..3) == 0;
        let mut size = self.size + axis * (step(rng, range.max(3.0)) * 1.01);
        if stretch {
            size = size + mm2(axis.y, axis.x) * ((self.size - size).dot(axis) * rng.f32() * 1.5);
        }
        let size = size.snapped(SIZE_STEP);
        let size = mm2(size.x.clamp(site.least.x, site.most.x), size.y.clamp(site.least.y, site.most.y));
        if size == self.size || size.x * size.y < least_surface.min(self.size.x * self.size.y) {
            return None;
        }
        let (growth, cut) = (size - self.size, (rng.f32() * 1.4 - 0.2) * self.size.dot(axis));
        let shift = |at: Mm2| match stretch {
            true => mm2(growth.x * at.x / self.size.x, growth.y * at.y / self.size.y).snapped(GRID),
            false => growth * f32::from(at.dot(axis) > cut),
        };
        let with_leaders = stretch || rng.bool();
        let poses = self.poses.iter().zip(&self.problem.bodies).map(|(pose, body)| {
            let guide = body.leader.filter(|_| with_leaders).map_or(pose.at, |leader| self.poses[leader].at);
            Pose { at: pose.at + shift(guide), ..*pose }
        });
        Some((size, poses.collect()))
    }
}
