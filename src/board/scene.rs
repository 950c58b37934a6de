//! Turns pieces, nets and intent into the search's problem, and its answer into positions.

use itertools::Itertools;

use super::body::{self, Shaped};
use super::classes::Classes;
use super::legend::Legend;
use super::nets::Nets;
use super::piece::{Design, Piece, named};
use super::place::plane::{Area, Mm2, mm2};
use super::place::problem::{Anchor, Apart, Body, Problem, Sides, Site};
use super::place::{HEADER_PITCH, Placement};
use super::stamp::Spot;
use super::ties::Wiring;
use super::units::{Parts, Seat};
use super::{Edge, holes, unmatched};
use crate::circuit::{Finding, Role, names};

const LEAST_IN_RING: usize = 8;

/// What the layout loop varies from one attempt to the next.
#[derive(Debug, Clone, Copy)]
pub struct Style {
    /// Scales the room left for tracks.
    pub room: f32,
    /// Whether like parts form rows, and two long headers a pair. That looks best but needs more board.
    pub formal: bool,
    pub both_sides: bool,
    /// Whether radio modules hold their antennas out over the edge, which frees the board of their keep-outs.
    pub overhang: bool,
}

pub struct Scene {
    pub problem: Problem,
    /// By piece: its body and its place in that.
    seats: Vec<(usize, Seat)>,
    /// By piece: the point of its footprint that its seat is about.
    centres: Vec<Mm2>,
    /// Names in the intent that fit no part, and antennas that overhang.
    pub findings: Vec<Finding>,
}

pub struct Cast<'a> {
    pub design: Design<'a>,
    pub pieces: &'a [Piece<'a>],
    pub nets: &'a Nets,
    pub classes: &'a Classes,
}

impl Scene {
    /// `origin` is where the site's corner lies among the pieces that are already placed.
    pub fn new(cast: &Cast, mut site: Site, origin: Mm2, style: Style) -> Self {
        let Cast { design, pieces, .. } = *cast;
        let wiring = Wiring::new(pieces, cast.nets);
        let bonds = wiring.bonds(design.circuit);
        let mut findings = Vec::new();
        let mut shapes = pieces.iter().map(|piece| cast.shape(piece, &wiring, origin, style)).collect_vec();
        for (piece, Shaped { body, .. }) in pieces.iter().zip(&mut shapes).filter(|_| style.overhang) {
            if let Some(footing) = body::overhanging(piece, body) {
                body.footing = footing;
                let reference = &piece.land.reference;
                let message = format!(
                    "the antenna of {reference} reaches beyond the outline, which has no room for its keep-out"
                );
                let finding = Finding::warning("layout-antenna-overhang", message).refs([reference]);
                findings.push(finding.fix("leave room for it in the enclosure, or allow a larger board"));
            }
        }
        cast.follow_intent(&mut shapes, &mut findings);
        let (hole_anchors, least) = holes::anchors(pieces, design.intent);
        for (hole, anchor) in hole_anchors {
            let drill = holes::drill(&pieces[hole]).unwrap_or_default().mm() as f32;
            let (body, wall) = (&mut shapes[hole].body, Area::centred(Mm2::default(), mm2(drill, drill)).grown(0.5));
            (body.anchor, body.footing, body.copper) = (anchor, wall, wall);
        }
        let least = cast
            .pair_headers(&mut shapes, &site, style)
            .map_or(least, |pair| mm2(least.x.max(pair.x), least.y.max(pair.y)));
        site.least = mm2(least.x.clamp(site.least.x, site.most.x), least.y.clamp(site.least.y, site.most.y));

        if style.formal && design.intent.outline.is_some_and(|outline| outline.round) && site.least == site.most {
            cast.ring_of_lights(&mut shapes, site.most.x / 2.0);
        }
        let parts = Parts { wiring: &wiring, bonds: &bonds, shapes: &shapes };
        let units = parts.units(&site, style.formal);
        let mut problem = parts.problem(&units, site);
        let seats = units.iter().enumerate().flat_map(|(body, unit)| unit.seats.iter().map(move |seat| (body, *seat)));
        let seats = seats.sorted_by_key(|(_, seat)| seat.piece).collect_vec();
        let apart = cast
            .distances(&mut findings)
            .into_iter()
            .map(|pair| Apart { bodies: pair.bodies.map(|piece| seats[piece].0), ..pair });
        problem.apart = apart.filter(|pair| pair.bodies[0] != pair.bodies[1]).collect();
        Self { problem, seats, centres: shapes.iter().map(|shaped| shaped.centre).collect(), findings }
    }

    /// Where a piece's footprint goes when the site's corner is at `origin`.
    pub fn spot(&self, piece: usize, placement: &Placement, origin: Mm2) -> Spot {
        let (body, seat) = self.seats[piece];
        let pose = placement.poses[body];
        let at = pose.point(seat.pose.point(self.centres[piece] * -1.0)).point() + origin.point();
        Spot { at, degrees: [0.0, 90.0, 180.0, -90.0][usize::from((pose.turn + seat.pose.turn) % 4)], back: pose.back }
    }

    /// The room that the search left for a piece's label.
    pub fn label_room(&self, piece: usize, placement: &Placement, origin: Mm2) -> Option<Area> {
        let (body, seat) = self.seats[piece];
        let (body, pose) = (&self.problem.bodies[body], placement.poses[body]);
        let own = || Some(pose.label_area(pose.area(body.courtyard), body.label?));
        Some(seat.label.map(|label| pose.area(label)).or_else(own)?.moved(origin))
    }

    /// The pieces for which there was no room.
    pub fn crowded(&self, placement: &Placement) -> Vec<usize> {
        self.seats.iter().positions(|(body, _)| placement.crowded.contains(body)).collect()
    }
}

impl Cast<'_> {
    fn shape(&self, piece: &Piece, wiring: &Wiring, origin: Mm2, style: Style) -> Shaped {
        let profile = self.design.profile;
        let carries = |net: &str| wiring.members.get(net).is_some_and(|pads| pads.len() > 1);
        let gap = piece.copper().map(|pad| self.classes.of(&pad.net).clearance).max().unwrap_or_default();
        let legend = Legend::of(piece);
        let mut shaped = body::shape(piece, &legend, profile, style.room, carries, gap.mm() as f32);
        let body = &mut shaped.body;
        // Resistors and capacitors of one size line up as if they were alike.
        fn size<'a>(piece: &'a Piece) -> &'a str {
            piece.land.id.trim_start_matches("Capacitor_SMD:C").trim_start_matches("Resistor_SMD:R")
        }
        body.kind = self.pieces.iter().position(|other| size(other) == size(piece)).unwrap_or(0);
        body.block = self
            .pieces
            .iter()
            .position(|other| !piece.block().is_empty() && other.block() == piece.block() && !piece.takes_cable());
        let handled = piece.is_chained_light()
            || matches!(
                piece.role,
                Role::Led | Role::Switch | Role::Potentiometer | Role::Jumper | Role::TestPoint | Role::Sounder
            );
        let sensor = piece
            .part
            .is_some_and(|part| ["Sensor", "Display", "RF"].iter().any(|kind| part.library().starts_with(kind)));
        match &mut body.anchor {
            Anchor::Fixed(at) => *at = *at - origin,
            Anchor::Edge { preferred, .. } => {
                let words = names::words_of(&piece.land.value);
                let says = |ends: &[&str]| words.iter().any(|word| ends.contains(&word.as_str()));
                let input = says(&["IN", "INPUT", "VIN"])
                    || piece.land.id.contains("USB")
                    || piece.land.id.contains("BarrelJack");
                *preferred = if says(&["OUT", "OUTPUT", "VOUT", "LOAD"]) {
                    Some(Edge::Right)
                } else {
                    input.then_some(Edge::Left)
                };
                let depth = legend.pin_depth(piece, profile);
                if let (Some(label), true) = (body.label, style.formal && depth > 0.0 && piece.is_through_hole()) {
                    let size = body.courtyard.size();
                    let pins = piece.pad_bounds().map_or(size, Area::size);
                    body.label = Some(mm2(label.x.max(pins.x.max(pins.y)), label.y + depth + 0.2));
                    body.label_inward = true;
                }
            }
            Anchor::Free
                if style.both_sides
                    && piece.role != Role::Crystal
                    && !handled
                    && !sensor
                    && body.through.is_none()
                    && body.courtyard.surface() < 150.0 =>
            {
                body.sides = Sides::Either;
            }
            _ => {}
        }
        shaped
    }

    /// Among the pieces that `likely` accepts if any fits, else among all.
    fn find(&self, name: &str, likely: impl Fn(usize) -> bool) -> Vec<usize> {
        let found = named(self.pieces.iter().enumerate().filter(|(piece, _)| likely(*piece)), name);
        if found.is_empty() { named(self.pieces.iter().enumerate(), name) } else { found }
    }

    fn follow_intent(&self, shapes: &mut [Shaped], findings: &mut Vec<Finding>) {
        let intent = self.design.intent;
        for wish in &intent.edges {
            let found = self.find(&wish.part, |piece| {
                matches!(shapes[piece].body.anchor, Anchor::Edge { .. }) || self.pieces[piece].takes_cable()
            });
            findings.extend(found.is_empty().then(|| unmatched("an edge for", &wish.part)));
            // A block's or a net's name fits many parts, of which the largest is meant.
            let largest = found.iter().map(|&piece| shapes[piece].body.courtyard.surface()).fold(0.0, f32::max);
            for piece in found {
                let body = &mut shapes[piece].body;
                body.anchor = match body.anchor {
                    Anchor::Edge { facing, required: None, .. } => {
                        Anchor::Edge { facing, required: Some(wish.edge), preferred: None }
                    }
                    Anchor::Free if body.courtyard.surface() == largest => {
                        Anchor::Edge { facing: None, required: Some(wish.edge), preferred: None }
                    }
                    other => other,
                };
            }
        }
        for name in &intent.on_back {
            let found =
                self.find(name, |piece| self.pieces[piece].role == Role::Battery || self.pieces[piece].takes_cable());
            findings.extend(found.is_empty().then(|| unmatched("the back for", name)));
            found
                .into_iter()
                .filter(|&piece| self.pieces[piece].is_new())
                .for_each(|piece| shapes[piece].body.sides = Sides::Back);
        }
    }

    /// Many equal lights on a disc go round it like a clock's hours, within its sockets and holes. Headers go inside.
    fn ring_of_lights(&self, shapes: &mut [Shaped], board_radius: f32) {
        let is_light = |piece: &Piece| piece.is_new() && (piece.role == Role::Led || piece.is_chained_light());
        let lights = self.pieces.iter().positions(is_light).filter(|&piece| shapes[piece].body.anchor == Anchor::Free);
        let kinds = lights.into_group_map_by(|&piece| shapes[piece].body.kind).into_values();
        let Some(lights) =
            kinds.filter(|lights| lights.len() >= LEAST_IN_RING).max_by_key(|lights| (lights.len(), lights[0]))
        else {
            return;
        };
        let rim = |body: &Body| match body.anchor {
            _ if body.sides == Sides::Back && body.through.is_none() => 0.0,
            Anchor::Edge { facing: Some(facing), .. } => body.footing.size().dot(facing.outward()).abs() + 1.0,
            Anchor::Edge { required: Some(_), .. } | Anchor::Hole { .. } => {
                body.courtyard.size().x.min(body.courtyard.size().y) + 2.0
            }
            _ => 0.0,
        };
        let footing = shapes[lights[0]].body.footing.size();
        let across = footing.dot(footing).sqrt();
        let radius = board_radius - shapes.iter().map(|shaped| rim(&shaped.body)).fold(0.0, f32::max) - across / 2.0;
        if radius * std::f32::consts::TAU < 0.8 * across * lights.len() as f32 {
            return;
        }
        for Shaped { body, .. } in shapes.iter_mut() {
            if let Anchor::Edge { facing: None, required: None, .. } = body.anchor {
                (body.anchor, body.label_inward) = (Anchor::Free, false);
            }
        }
        for (hour, &light) in lights.iter().enumerate() {
            let at = mm2(0.0, -radius).point().rotated(-360.0 * hour as f64 / lights.len() as f64);
            shapes[light].body.anchor = Anchor::Pinned(Mm2::from(at).snapped(0.01) + mm2(board_radius, board_radius));
        }
    }

    /// Two long headers of about one length face each other on a breadboard's grid. Returns the size that they need.
    fn pair_headers(&self, shapes: &mut [Shaped], site: &Site, style: Style) -> Option<Mm2> {
        let spacing = self.design.intent.header_spacing_mm.map(|mm| mm as f32);
        let pins = |piece: usize| self.pieces[piece].pin_count();
        let is_header = |&piece: &usize| {
            let land = &self.pieces[piece].land.id;
            matches!(shapes[piece].body.anchor, Anchor::Edge { facing: None, .. })
                && land.contains("_1x")
                && land.contains("P2.54mm")
        };
        let headers = (0..shapes.len()).filter(is_header).sorted_by_key(|&piece| usize::MAX - pins(piece));
        let [first, second] = headers.take(2).collect_array()?;
        let natural = style.formal && site.terrain.is_none() && pins(second) >= 6 && pins(first) - pins(second) <= 2;
        let required = |piece: usize| match shapes[piece].body.anchor {
            Anchor::Edge { required, .. } => required,
            _ => None,
        };
        let lengthwise = if site.most.y > site.most.x { Edge::Left } else { Edge::Top };
        let edge = required(first).or(required(second).map(Edge::opposite)).unwrap_or(lengthwise);
        if spacing.is_none() && !natural || required(second).is_some_and(|own| own != edge.opposite()) {
            return None;
        }
        let shift = ((pins(first) - pins(second)) % 2) as f32 * HEADER_PITCH / 2.0;
        for (piece, edge, shift) in [(first, edge, 0.0), (second, edge.opposite(), shift)] {
            let body = &mut shapes[piece].body;
            (body.anchor, body.footing) = (Anchor::Header { edge, spacing, shift }, body.courtyard.grown(-0.3));
            (body.label, body.label_inward) = (Legend::of(&self.pieces[piece]).size(self.design.profile), false);
        }
        let size = shapes[first].body.courtyard.size();
        let least = mm2(size.x.max(size.y) + 1.0, spacing.unwrap_or(HEADER_PITCH) + size.x.min(size.y));
        let least = mm2((least.x * 2.0).ceil(), (least.y * 2.0).ceil()) * 0.5;
        Some(if edge.is_upright() { mm2(least.y, least.x) } else { least })
    }

    /// By piece: what the intent keeps apart, the two sides of an isolation barrier, and what warms a thermometer or disturbs a radio.
    fn distances(&self, findings: &mut Vec<Finding>) -> Vec<Apart> {
        let mut pairs = Vec::new();
        let mut between = |first: &[usize], second: &[usize], gap: f32, weight: f32| {
            pairs.extend(first.iter().cartesian_product(second).map(|(&a, &b)| Apart { bodies: [a, b], gap, weight }));
        };
        for pair in &self.design.intent.keep_apart {
            let [first, second] = [&pair.first, &pair.second].map(|name| {
                let found = kept_apart(self.pieces, name);
                findings.extend(found.is_empty().then(|| unmatched("a distance from", name)));
                found
            });
            between(&first, &second, pair.distance_mm as f32, 60.0);
        }
        let all = |test: &dyn Fn(&Piece) -> bool| self.pieces.iter().positions(test).collect_vec();
        let from = |libraries: &'static [&str]| {
            all(&|piece| piece.part.is_some_and(|part| libraries.contains(&part.library())))
        };
        let wholly = |isolated: bool| {
            all(&|piece| {
                piece.copper().filter_map(|pad| self.nets.get(&pad.net)).map(|net| net.isolated).dedup().eq([isolated])
            })
        };
        between(&wholly(true), &wholly(false), 3.0, 4.0);
        let thermometers = from(&["Sensor_Temperature", "Sensor_Humidity"]);
        between(&thermometers, &all(&|piece| piece.role.is_regulator() || piece.role == Role::Charger), 8.0, 3.0);
        between(
            &all(&|piece| piece.role == Role::Antenna),
            &all(&|piece| piece.role == Role::SwitchingRegulator),
            10.0,
            3.0,
        );
        pairs
    }
}

/// The chips that `name` stands for, or any parts if it fits no chip.
pub fn kept_apart(pieces: &[Piece], name: &str) -> Vec<usize> {
    let found = named(pieces.iter().enumerate(), name);
    let chips = found.iter().copied().filter(|&piece| pieces[piece].role.is_ic()).collect_vec();
    if chips.is_empty() { found } else { chips }
}
