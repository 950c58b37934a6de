//! Turns pieces, nets and intent into the search's problem, and its answer into positions.

use itertools::Itertools;

use super::body::{self, Shaped};
use super::classes::Classes;
use super::legend::Legend;
use super::nets::Nets;
use super::piece::{Design, Piece};
use super::place::Placement;
use super::place::plane::{Area, Mm2, mm2};
use super::place::problem::{Anchor, Apart, Problem, Sides, Site};
use super::stamp::Spot;
use super::ties::Wiring;
use super::units::{Parts, Seat};
use super::{Edge, holes};
use crate::circuit::{Finding, Role, names};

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
    /// For laying out what repeats.
    pub seed: u64,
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
        let parts = Parts { wiring: &wiring, bonds: &bonds, shapes: &shapes, seed: cast.seed };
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

    /// The pieces that the search chose to put on the back.
    pub fn turned_over(&self, placement: &Placement) -> Vec<usize> {
        let is_turned = |body: usize| placement.poses[body].back && self.problem.bodies[body].sides == Sides::Either;
        self.seats.iter().positions(|(body, _)| is_turned(*body)).collect()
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
            || matches!(piece.role, Role::Led | Role::Switch | Role::Potentiometer | Role::Jumper | Role::Sounder);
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
                *preferred = if says(&["OUT", "OUTPUT", "VOUT", "LOAD", "MOTOR", "SPEAKER"]) {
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
                    && !matches!(piece.role, Role::Crystal | Role::Microcontroller)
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
}
