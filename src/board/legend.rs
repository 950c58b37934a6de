//! What the silkscreen says about a part.

use itertools::Itertools;

use super::piece::Piece;
use super::place::plane::{Mm2, mm2};
use super::profile::Profile;
use super::{holes, silk};
use crate::circuit::{Part, Role, names};

const LONGEST_CAPTION: usize = 20;
const LONGEST_PIN_NAME: usize = 12;

#[derive(Debug, Clone, Default)]
pub struct Legend {
    pub reference: Option<String>,
    /// The value of something that people plug into or press, if it says what that is for.
    pub caption: Option<String>,
    /// What each pin of a header or terminal block carries, by pad number.
    pub pins: Vec<(String, String)>,
}

impl Legend {
    pub fn of(piece: &Piece) -> Self {
        let Some(part) = piece.part.filter(|_| holes::drill(piece).is_none()) else { return Self::default() };
        let handled = piece.takes_cable() || matches!(piece.role, Role::Switch | Role::Jumper | Role::TestPoint);
        let telling = !part.symbol_name().starts_with(&part.value) && part.value.chars().count() <= LONGEST_CAPTION;
        let has_standard_plug = part.symbol.contains("USB")
            || ["Jack", "Coaxial", "Connector_Card"].iter().any(|kind| part.footprint.contains(kind));
        let caption = (handled && telling).then(|| part.value.clone());
        let pins =
            if piece.takes_cable() && !has_standard_plug { pin_names(part, caption.as_deref()) } else { Vec::new() };
        Self { reference: Some(part.reference.clone()), caption, pins }
    }

    /// The room that the reference and the caption take on one line.
    pub fn size(&self, profile: &Profile) -> Option<Mm2> {
        let reference = silk::text_size(self.reference.as_ref()?, profile);
        let caption = self.caption.as_ref().map_or(0.0, |caption| silk::text_size(caption, profile).x + silk::WORD_GAP);
        Some(reference + mm2(caption + 0.2, 0.2))
    }

    pub fn longest_pin_name(&self, profile: &Profile) -> f32 {
        self.pins.iter().map(|(_, name)| silk::text_size(name, profile).x).fold(0.0, f32::max)
    }

    /// How far the pins' names reach from the connector: one line if each fits within the pitch.
    pub fn pin_depth(&self, piece: &Piece, profile: &Profile) -> f32 {
        let pitches = piece.copper().array_combinations().map(|[a, b]| a.at.distance(b.at).mm() as f32);
        let longest = self.longest_pin_name(profile);
        if longest + 0.4 < pitches.fold(f32::MAX, f32::min) {
            longest.min(silk::text_size("_", profile).y)
        } else {
            longest
        }
    }
}

/// Under the caption `UART`, the net `UART_TX` is `TX`.
fn pin_names(part: &Part, caption: Option<&str>) -> Vec<(String, String)> {
    let name = |net: &str| {
        // A dollar sign would start one of KiCad's text variables.
        let short = net.rsplit('/').next().unwrap_or(net).replace('$', "");
        let is_said =
            |stem: &str| caption.is_some_and(|caption| caption.replace([' ', '-'], "").eq_ignore_ascii_case(stem));
        let own = short.split_once('_').filter(|(stem, own)| is_said(stem) && !own.is_empty());
        let short = own.map_or(&*short, |(_, own)| own).to_owned();
        (!names::is_anonymous(net) && (1..=LONGEST_PIN_NAME).contains(&short.chars().count())).then_some(short)
    };
    part.pins.iter().filter_map(|pin| Some((pin.number.clone(), name(pin.net.as_ref()?)?))).collect()
}
