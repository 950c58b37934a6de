//! Patterns that span the whole board: a ring of lights, and two headers on a breadboard's grid.

use itertools::Itertools;

use super::Edge;
use super::body::Shaped;
use super::legend::Legend;
use super::piece::Piece;
use super::place::HEADER_PITCH;
use super::place::plane::{Mm2, mm2};
use super::place::problem::{Anchor, Body, Sides, Site};
use super::scene::{Cast, Style};
use crate::circuit::Role;

const LEAST_IN_RING: usize = 8;

impl Cast<'_> {
    /// Many equal lights on a disc go round it like a clock's hours, within its sockets and holes. Headers go inside.
    pub fn ring_of_lights(&self, shapes: &mut [Shaped], board_radius: f32) {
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
    pub fn pair_headers(&self, shapes: &mut [Shaped], site: &Site, style: Style) -> Option<Mm2> {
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
}
