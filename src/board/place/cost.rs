//! What makes one placement better than another, in millimetres of signal track.

use super::plane::{Area, cross, mm2};
use super::problem::{Anchor, Sides};
use super::state::{NEIGHBOURLY, State};

const CROSSING: f32 = 2.0;
const DETOUR: f32 = 1.5;
const VIA: f32 = 1.5;
const BEYOND_LIMIT: f32 = 30.0;
const ESCAPE_ROOM: f32 = 0.9;
const FAN_OUT_ROOM: f32 = 6.0;
const LABEL_ROOM: f32 = 3.0;
const OVER_TRACKS: f32 = 6.0;
const BLOCK: f32 = 0.35;
const ON_BACK: f32 = 3.0;
const OTHER_EDGE: f32 = 16.0;
const BACKWARDS: f32 = 8.0;
const IN_ROW: f32 = 1.5;
const IN_LINE: f32 = 0.4;
/// Like parts that miss a line by less than this look careless.
const NEAR_MISS: f32 = 0.8;
/// Less than this is the floats' error.
const TOUCH: f32 = 2e-3;

/// The weights that rise as the search cools.
#[derive(Debug, Clone, Copy)]
pub struct Weights {
    /// Of parts that overlap or leave the board.
    pub clash: f32,
    /// From 0 to 1: the ties' limits, which would weld a chip's parts together before the floor plan is found.
    pub limits: f32,
    /// From 0 to 1: labels and rows, which mean nothing while parts are still flying about.
    pub finish: f32,
}

/// A set of bodies whose cost is wanted. What lies between two of them is counted once.
#[derive(Debug, Clone)]
pub struct Selection {
    bodies: Vec<usize>,
    holds: Vec<bool>,
}

impl Selection {
    pub fn new(count: usize) -> Self {
        Self { bodies: Vec::new(), holds: vec![false; count] }
    }

    pub fn choose(&mut self, bodies: impl IntoIterator<Item = usize>) {
        self.bodies.drain(..).for_each(|body| self.holds[body] = false);
        for body in bodies {
            self.holds[body] = true;
            self.bodies.push(body);
        }
    }

    /// Whether what `body` shares with `other` is booked to `body`.
    fn books(&self, body: usize, other: usize) -> bool {
        !self.holds[other] || body < other
    }

    fn books_pair(&self, body: usize, [a, b]: [usize; 2]) -> bool {
        self.books(body, if a == body { b } else { a })
    }
}

fn clash(a: &Area, b: &Area) -> f32 {
    let depth = a.depth(b);
    if depth > TOUCH { 0.2 + depth + 0.3 * a.shared(b) } else { 0.0 }
}

impl State<'_> {
    /// Everything but the tangle of the wires, which costs more to find.
    pub fn cost(&self, selection: &Selection, weights: Weights) -> f32 {
        let mut sum = 0.0;
        for &body in &selection.bodies {
            sum += self.off_board(body) * weights.clash
                + self.standing(body, weights)
                + self.pull(body, selection, weights);
            let influence = self.influence[body];
            for (other, theirs) in self.influence.iter().enumerate() {
                if influence.meets(theirs) && selection.books(body, other) {
                    sum += self.overlap(body, other) * weights.clash + self.company(body, other, weights);
                }
            }
        }
        sum
    }

    /// Crossings of signal wires with each other and with pads in their way.
    pub fn tangle(&self, selection: &Selection) -> f32 {
        let moves = |wire: usize| self.wires[wire].bodies.iter().any(|&body| selection.holds[body]);
        let (mut crossings, mut detours) = (0_u32, 0_u32);
        for &body in &selection.bodies {
            for &wire in self.wires_of[body].iter().take_while(|&&wire| wire < self.spans.len()) {
                if !selection.books_pair(body, self.wires[wire].bodies) {
                    continue;
                }
                let (span, ends) = (self.spans[wire], self.ends(wire));
                for (other, theirs) in self.spans.iter().enumerate() {
                    if span.meets(theirs) && self.wires[other].net != self.wires[wire].net {
                        crossings += u32::from(cross(ends, self.ends(other)) && (wire < other || !moves(other)));
                    }
                }
                for (other, theirs) in self.influence.iter().enumerate() {
                    detours += u32::from(span.meets(theirs) && self.bars(other, wire));
                }
            }
            if let Some(barrier) = &self.placed[body].barrier {
                for (wire, span) in self.spans.iter().enumerate() {
                    detours += u32::from(span.meets(barrier) && !moves(wire) && self.bars(body, wire));
                }
            }
        }
        crossings as f32 * CROSSING + detours as f32 * DETOUR
    }

    fn bars(&self, body: usize, wire: usize) -> bool {
        let Some(barrier) = &self.placed[body].barrier else { return false };
        let (from, to) = self.ends(wire);
        let own_small_part = self.index.pads[body].len() <= 3 && self.wires[wire].bodies.contains(&body);
        !own_small_part && self.spans[wire].meets(barrier) && barrier.straddles(from, to)
    }

    /// Smaller is better, and so is a shape near a card's.
    pub fn outline_cost(&self) -> f32 {
        let (width, height) = (self.size.x, self.size.y);
        if let copies @ 1.. = self.problem.site.abreast {
            return 1.5 * (width * copies.min(6) as f32 + height) + 0.07 * width * height;
        }
        let slender = (width.max(height) - 1.8 * width.min(height)).max(0.0);
        1.5 * (width + height) + 0.07 * width * height + 0.7 * slender + 0.2 * (height - width).max(0.0)
    }

    /// Whether the body overlaps nothing and is on the board.
    pub fn is_clear(&self, body: usize) -> bool {
        let near = |other: &usize| *other != body && self.influence[body].meets(&self.influence[*other]);
        self.off_board(body) == 0.0 && (0..self.poses.len()).filter(near).all(|other| self.overlap(body, other) == 0.0)
    }

    fn off_board(&self, body: usize) -> f32 {
        let (shape, pose) = (&self.problem.bodies[body], &self.poses[body]);
        let footing = pose.area(shape.footing);
        let mut excess = footing.excess(&self.board());
        if let Some(terrain) = &self.problem.site.terrain {
            excess += terrain.barred[usize::from(pose.back)].within(pose.area(shape.copper)).sqrt();
        }
        if excess > TOUCH { 0.2 + excess * (1.0 + 0.15 * (footing.size().x + footing.size().y)) } else { 0.0 }
    }

    fn overlap(&self, first: usize, second: usize) -> f32 {
        let same_side = self.poses[first].back == self.poses[second].back;
        let (a, b) = (&self.placed[first], &self.placed[second]);
        let mut sum = if same_side { clash(&a.courtyard, &b.courtyard) } else { 0.0 };
        // A keep-out holds the part of the footprint's courtyard that lies around it.
        if let (Some(one), Some(other)) = (&a.keep_out, &b.keep_out) {
            sum += clash(one, other);
        }
        for (one, other) in [(a, b), (b, a)] {
            if let Some(keep_out) = &one.keep_out {
                sum += clash(keep_out, &other.courtyard);
            }
            if let (false, Some(leads)) = (same_side, &one.through) {
                sum += clash(leads, &other.courtyard);
            }
        }
        sum
    }

    /// Room for tracks and labels between two neighbours, less a reward if they line up.
    fn company(&self, first: usize, second: usize, weights: Weights) -> f32 {
        if self.poses[first].back != self.poses[second].back {
            return 0.0;
        }
        let bodies = &self.problem.bodies;
        let (a, b) = (&self.placed[first], &self.placed[second]);
        let (mut room, mut hidden) = (0.0, 0.0);
        for (one, other, serves) in
            [(a, b, bodies[second].leader == Some(first)), (b, a, bodies[first].leader == Some(second))]
        {
            room += one.fan_out.shared(&other.courtyard) * FAN_OUT_ROOM * (0.1 + 0.9 * weights.finish);
            room += one.escape.shared(&other.courtyard) * if serves { ESCAPE_ROOM / 2.0 } else { ESCAPE_ROOM };
            hidden += one.label.map_or(0.0, |label| covered(&label, &other.courtyard));
        }
        if weights.finish == 0.0 {
            return room;
        }
        if let (Some(one), Some(other)) = (&a.label, &b.label) {
            hidden += covered(one, other);
        }
        room + weights.finish * (hidden * LABEL_ROOM - self.order(first, second))
    }

    fn order(&self, first: usize, second: usize) -> f32 {
        let (a, b) = (&self.placed[first].courtyard, &self.placed[second].courtyard);
        if !(-NEIGHBOURLY..=TOUCH).contains(&a.depth(b)) {
            return 0.0;
        }
        let (one, other) = (&self.poses[first], &self.poses[second]);
        let offset = one.at - other.at;
        let in_line = offset.x.abs() < 0.02 || offset.y.abs() < 0.02;
        let parallel = (a.size().x > a.size().y) == (b.size().x > b.size().y);
        let alike = self.problem.bodies[first].kind == self.problem.bodies[second].kind;
        match (in_line, parallel, alike) {
            (true, true, true) => {
                let sameness =
                    1.0 + 0.15 * f32::from(one.turn == other.turn) + 0.3 * f32::from(one.label == other.label);
                IN_ROW * sameness * (a.surface().sqrt() / 2.0).max(1.0)
            }
            (true, true, false) => 2.0 * IN_LINE,
            (true, false, _) => IN_LINE,
            (false, _, true) if offset.x.abs().min(offset.y.abs()) < NEAR_MISS => -2.0 * IN_LINE,
            (false, false, true) => -IN_LINE,
            (false, ..) => 0.0,
        }
    }

    /// What a body's place costs whatever the others do.
    fn standing(&self, body: usize, weights: Weights) -> f32 {
        let (shape, pose, placed) = (&self.problem.bodies[body], &self.poses[body], &self.placed[body]);
        let mut sum =
            if pose.back && shape.sides == Sides::Either { ON_BACK + 0.5 * shape.courtyard.surface() } else { 0.0 };
        sum += BACKWARDS * f32::from(shape.reads.oriented(pose.turn, false).dot(mm2(1.0, 1.0)) < 0.0);
        let (spare, offset) = (self.problem.site.spare, pose.at - self.size * 0.5);
        if shape.anchor == Anchor::Free && shape.leader.is_none() {
            sum += 0.3 * spare * offset.track_length();
        }
        sum += shape.block.map_or(0.0, |block| BLOCK * (pose.at - self.block_centres[block]).track_length());
        if let Some(label) = placed.label {
            let outside = label.excess(&self.board().grown(-0.4));
            let (side, upright) = pose.label;
            let awkward = 0.25 * f32::from(upright) + 0.2 * f32::from(upright != side.is_upright());
            sum += weights.finish * (LABEL_ROOM * (2.0 * outside + f32::from(outside > TOUCH)) + awkward);
        }
        if let Some(terrain) = &self.problem.site.terrain {
            sum += OVER_TRACKS * terrain.tracks[usize::from(pose.back)].within(placed.courtyard);
            if let Some(leads) = placed.through {
                sum += OVER_TRACKS * terrain.tracks[usize::from(!pose.back)].within(leads);
            }
        }
        if let Anchor::Edge { facing, preferred, .. } = shape.anchor {
            let size = placed.courtyard.size();
            let (along, length, depth) =
                if pose.edge.is_upright() { (offset.y, size.y, size.x) } else { (offset.x, size.x, size.y) };
            sum += along.abs() * (1.0 + 2.0 * spare) * if facing.is_some() { 0.4 } else { 0.15 }
                + 2.0 * f32::from(along.abs() > 0.13);
            sum += OTHER_EDGE * f32::from(preferred.is_some_and(|edge| edge != pose.edge));
            if facing.is_none() && depth > length {
                sum += 2.0 + 0.4 * (depth - length) * (depth - length);
            }
        }
        sum
    }

    /// What it adds to a wire that its ends lie on different sides.
    fn via(&self, [a, b]: [usize; 2]) -> f32 {
        let is_leaded = |body: usize| self.placed[body].barrier.is_none();
        if self.poses[a].back == self.poses[b].back || is_leaded(a) || is_leaded(b) { 0.0 } else { VIA }
    }

    /// Wires, ties and distances to keep.
    fn pull(&self, body: usize, selection: &Selection, weights: Weights) -> f32 {
        let mut sum = 0.0;
        for &wire in &self.wires_of[body] {
            if selection.books_pair(body, self.wires[wire].bodies) {
                let (from, to) = self.ends(wire);
                sum += self.wires[wire].pull.weight * ((to - from).track_length() + self.via(self.wires[wire].bodies));
            }
        }
        for &tie in &self.index.ties[body] {
            let tie = &self.problem.ties[tie];
            let [from, to] = tie.pads;
            let bodies = tie.pads.map(|pad| self.problem.pads[pad].body);
            if selection.books_pair(body, bodies) {
                let gap = self.pad(from).gap(&self.pad(to));
                // Steep only near the limit, or a distant capacitor would pin its chip down.
                sum += tie.weight * (gap + 2.0 * self.via(bodies))
                    + weights.limits * BEYOND_LIMIT * (gap - tie.limit).clamp(0.0, 1.5);
            }
        }
        for &pair in &self.index.apart[body] {
            let pair = &self.problem.apart[pair];
            if selection.books_pair(body, pair.bodies) {
                let [a, b] = pair.bodies.map(|body| &self.placed[body].courtyard);
                sum += pair.weight * (pair.gap - a.gap(b)).max(0.0);
            }
        }
        sum
    }
}

/// A label is spoilt by the least overlap, so that costs a step.
fn covered(label: &Area, by: &Area) -> f32 {
    let shared = label.shared(by);
    if shared > 0.01 { 1.2 + shared } else { 0.0 }
}
