//! What the intent asks of named parts: their edge, their side and their distances.

use itertools::Itertools;

use super::body::Shaped;
use super::piece::{Piece, named};
use super::place::problem::{Anchor, Apart, Sides};
use super::scene::Cast;
use super::unmatched;
use crate::circuit::{Finding, Part, Role};

impl Cast<'_> {
    /// Among the pieces that `likely` accepts if any fits, else among all.
    fn find(&self, name: &str, likely: impl Fn(usize) -> bool) -> Vec<usize> {
        let found = named(self.pieces.iter().enumerate().filter(|(piece, _)| likely(*piece)), name);
        if found.is_empty() { named(self.pieces.iter().enumerate(), name) } else { found }
    }

    pub fn follow_intent(&self, shapes: &mut [Shaped], findings: &mut Vec<Finding>) {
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

    /// By piece: what the intent keeps apart, the two sides of an isolation barrier, and what warms a thermometer or disturbs a radio.
    pub fn distances(&self, findings: &mut Vec<Finding>) -> Vec<Apart> {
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
        let wholly = |isolated: bool| {
            all(&|piece| {
                piece.copper().filter_map(|pad| self.nets.get(&pad.net)).map(|net| net.isolated).dedup().eq([isolated])
            })
        };
        between(&wholly(true), &wholly(false), 3.0, 4.0);
        let thermometers = all(&|piece| piece.part.is_some_and(senses_warmth));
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

fn senses_warmth(part: &Part) -> bool {
    let says = part.description.to_lowercase();
    ["Sensor_Temperature", "Sensor_Humidity"].contains(&part.library())
        || part.library() == "Sensor" && (says.contains("temperature") || says.contains("humidity"))
}

/// The chips that `name` stands for, or any parts if it fits no chip.
pub fn kept_apart(pieces: &[Piece], name: &str) -> Vec<usize> {
    let found = named(pieces.iter().enumerate(), name);
    let chips = found.iter().copied().filter(|&piece| pieces[piece].role.is_ic()).collect_vec();
    if chips.is_empty() { found } else { chips }
}
