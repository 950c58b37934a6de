//! What the brief asks of the board. It is written before the circuit exists, so it holds no
//! reference and no coordinate of a part; whatever it leaves out is inferred from the circuit.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::circuit::Finding;

/// What the brief says about the physical board. Use null, false or an empty list wherever it is silent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Intent {
    /// Null lets the board be as small as its parts allow.
    pub outline: Option<Outline>,
    /// Copper layers: 2 or 4. Null starts with 2, and goes to 4 only if 2 cannot be routed.
    pub layers: Option<u8>,
    /// Layout adds the mounting holes, so the circuit needs no parts for them.
    pub holes: Option<Holes>,
    /// Whether small surface-mount parts may go on the back when the front is full.
    pub back_side: bool,
    /// Parts that must be on the back, such as a coin cell holder. Name each by its value or a net of its own.
    pub on_back: Vec<String>,
    /// Connectors, antennas or controls whose edge matters. Other connectors get whichever edge suits them.
    pub edges: Vec<AtEdge>,
    /// Distance between two pin headers on opposite edges, centre to centre, as for a breadboard (a multiple of 2.54).
    pub header_spacing_mm: Option<f64>,
    /// Such as a temperature sensor and a regulator.
    pub keep_apart: Vec<Apart>,
    /// Every net that carries more than 0.3 A. It sets the width of the net's tracks.
    pub currents: Vec<Current>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Outline {
    /// Left to right.
    pub width_mm: f64,
    /// Top to bottom.
    pub height_mm: f64,
    /// True: the board has exactly this size. False: this is a limit, and the board may be smaller.
    pub exact: bool,
    /// A disc whose diameter is the width, in place of a rectangle.
    #[serde(default)]
    pub round: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Holes {
    /// 1 to 4. Four go in the corners, two in opposite corners.
    pub count: u8,
    /// The drill: 2.2 for M2, 2.7 for M2.5, 3.2 for M3, 4.3 for M4.
    pub diameter_mm: f64,
    /// Centre to centre from left to right, if the brief fixes the pattern; 0 puts two holes above each other.
    pub spacing_x_mm: Option<f64>,
    /// Centre to centre from top to bottom, if the brief fixes the pattern; 0 puts two holes side by side.
    pub spacing_y_mm: Option<f64>,
    /// From the left and top edges to the first hole's centre, if the brief fixes it. Otherwise a pattern is centred.
    pub inset_mm: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AtEdge {
    /// The value that the part will have in the circuit ("12V IN"), a word of its symbol's name ("USB_C"), or one of its nets.
    pub part: String,
    pub edge: Edge,
}

/// An edge of the board, seen from the front.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Edge {
    Left,
    Right,
    Top,
    Bottom,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Apart {
    /// A part's value or symbol name, or a block's name.
    pub first: String,
    /// A part's value or symbol name, or a block's name.
    pub second: String,
    /// The least gap between them.
    pub distance_mm: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Current {
    /// The net's name in the circuit.
    pub net: String,
    /// The largest continuous current.
    pub amps: f64,
}

/// No pooled service makes a larger board.
pub(super) const MAX_SIDE_MM: f64 = 600.0;
const MAX_AMPS: f64 = 100.0;

impl Intent {
    /// Numbers that no board can have, as errors.
    pub fn check(&self) -> Vec<Finding> {
        let mut ranges = Vec::new();
        if let Some(outline) = self.outline {
            ranges.push(("outline.width_mm", outline.width_mm, 3.0, MAX_SIDE_MM));
            ranges.push(("outline.height_mm", outline.height_mm, 3.0, MAX_SIDE_MM));
        }
        if let Some(holes) = self.holes {
            ranges.push(("holes.count", holes.count.into(), 0.0, 4.0));
            ranges.push(("holes.diameter_mm", holes.diameter_mm, 0.5, 10.0));
            ranges.extend(holes.spacing_x_mm.map(|mm| ("holes.spacing_x_mm", mm, 0.0, MAX_SIDE_MM)));
            ranges.extend(holes.spacing_y_mm.map(|mm| ("holes.spacing_y_mm", mm, 0.0, MAX_SIDE_MM)));
            ranges.extend(holes.inset_mm.map(|mm| ("holes.inset_mm", mm, holes.diameter_mm / 2.0, MAX_SIDE_MM)));
        }
        ranges.extend(self.header_spacing_mm.map(|mm| ("header_spacing_mm", mm, 2.54, MAX_SIDE_MM)));
        ranges
            .extend(self.keep_apart.iter().map(|pair| ("keep_apart.distance_mm", pair.distance_mm, 0.0, MAX_SIDE_MM)));
        ranges.extend(self.currents.iter().map(|current| ("currents.amps", current.amps, 0.0, MAX_AMPS)));
        let outside = ranges.into_iter().filter(|(_, value, least, most)| !(least..=most).contains(&value));
        let outside = outside.map(|(key, value, least, most)| (key, format!("{value}, outside {least} to {most}")));
        let layers = self.layers.filter(|count| ![2, 4].contains(count));
        outside
            .chain(layers.map(|count| ("layers", format!("{count}, but boards have 2 or 4"))))
            .map(|(key, why)| Finding::error("layout-intent", format!("the board's {key} is {why}")).subject(key))
            .collect()
    }
}
