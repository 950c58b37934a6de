//! The room that symbols and labels take on a sheet.

use super::pose::{Dir, Pose, span};
use super::text;
use super::write::Shape;
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::symbol::{Symbol, SymbolPin};

/// Pins and labels count from this far off their connection point, which belongs to the wire.
pub const TIP: Nm = Nm::from_mm(0.5);
const PIN_HALF_WIDTH: Nm = Nm::from_mm(0.35);

/// The direction in which a wire leaves the pin.
pub fn outward(pin: &SymbolPin) -> Dir {
    Dir::from_angle(pin.angle).opposite()
}

/// The drawing of a unit: one box, or its single strokes where a box would cover the tip of a pin.
pub fn body(symbol: &Symbol, unit: u32, body_style: u32) -> Vec<Rect> {
    let pins = || symbol.unit_pins(unit, body_style).filter(|pin| !pin.hidden);
    let Some(whole) = symbol.body(unit, body_style) else {
        let inside = |pin: &SymbolPin| {
            let length = symbol.pin_name_offset + text::width(&pin.name, pin.name_size);
            outward(pin).opposite().strip(pin.root(), Nm(0), length, pin.name_size * 3 / 5)
        };
        return pins().map(inside).reduce(Rect::union).into_iter().collect();
    };
    if pins().all(|pin| !whole.contains(pin.at)) {
        return vec![whole];
    }
    let drawn = symbol.shapes.iter().filter(|shape| [0, unit].contains(&shape.unit));
    drawn.filter(|shape| [0, body_style].contains(&shape.body_style)).map(|shape| shape.bounds).collect()
}

/// A pin's line with the text beside it, which KiCad keeps above or to the left however the symbol stands.
pub fn pin(symbol: &Symbol, pin: &SymbolPin, pose: Pose) -> Rect {
    let (at, inward) = (pose.point(pin.at), pose.dir(outward(pin)).opposite());
    let line = inward.strip(at, TIP, pin.length.max(TIP), PIN_HALF_WIDTH);
    let beside = |words: &str, size: Nm, side: Dir| {
        let half = text::width(words, size) / 2;
        let (start, end) = ((pin.length / 2 - half).max(TIP), (pin.length / 2 + half).max(TIP));
        span(at + inward.by(start), at + inward.by(end) + side.by(size + Nm::from_mm(0.35)))
    };
    let above = if inward.is_horizontal() { Dir::Up } else { Dir::Left };
    let named = !symbol.pin_names_hidden && symbol.pin_name_offset == Nm(0) && !pin.name.is_empty();
    let name = named.then(|| beside(&pin.name, pin.name_size, above));
    let number = (!symbol.pin_numbers_hidden)
        .then(|| beside(&pin.number, pin.number_size, if named { above.opposite() } else { above }));
    name.into_iter().chain(number).fold(line, Rect::union)
}

/// A global label whose text is `width` wide. Neighbours at the pitch of pins touch but do not overlap.
pub fn label(at: Point, runs: Dir, width: Nm, size: Nm, shape: Shape) -> Rect {
    let points = match shape {
        Shape::Passive => 0,
        Shape::Input | Shape::Output => 1,
        Shape::Bidirectional => 2,
    };
    runs.strip(at, TIP, width + size * (17 + 14 * points) / 16, size * 7 / 8)
}

pub fn no_connect(at: Point) -> Rect {
    span(at, at).grown(Nm::from_mm(0.65))
}
