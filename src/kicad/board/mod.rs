//! Boards and footprints of KiCad 5 to 10 as geometry, and the design rules that go with them.
//!
//! Everything is in board coordinates. A lone `.kicad_mod` lies at the origin, so there they are its own.
//! Nets are names, empty for none, however the file stores them.

mod custom_rules;
mod graphic;
mod layers;
mod pad;
mod read;
mod rules;
pub mod shape;

use std::collections::BTreeMap;

pub use graphic::text_width;
use itertools::Itertools;
pub use layers::{CopperLayer, Layers};
pub use pad::{Pad, PadKind};
pub use rules::{NetRules, Rules};
pub use shape::Shape;

use crate::geometry::{Nm, Point, Rect};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Board {
    pub version: u32,
    /// Front to back.
    pub copper: Vec<CopperLayer>,
    /// Empty in the formats that name nets directly.
    pub net_numbers: BTreeMap<String, u32>,
    pub footprints: Vec<Footprint>,
    pub tracks: Vec<Track>,
    pub vias: Vec<Via>,
    /// The board's own, without those of its footprints.
    pub zones: Vec<Zone>,
    /// The board's own, without those of its footprints.
    pub graphics: Vec<Graphic>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Footprint {
    /// `Library:Name`, or the bare name in a `.kicad_mod`.
    pub id: String,
    pub reference: String,
    pub value: String,
    pub uuid: String,
    /// The UUID path of its symbol.
    pub path: String,
    pub at: Point,
    pub degrees: f64,
    pub back: bool,
    pub pads: Vec<Pad>,
    pub zones: Vec<Zone>,
    pub graphics: Vec<Graphic>,
    /// Its place among the `args()` of the file's root.
    pub item: usize,
}

/// A drawn figure or a visible text, on any layer.
#[derive(Debug, Clone, PartialEq)]
pub struct Graphic {
    /// As the file spells it: `F.CrtYd`, `Edge.Cuts`.
    pub layer: String,
    /// The copper layer that it is on, if any.
    pub copper: Layers,
    /// The side whose solder mask it opens, if any.
    pub mask: Layers,
    pub net: String,
    /// The centre line of a figure; a closed one ends where it starts. Empty for text.
    pub path: Vec<Point>,
    /// What it covers. For text, a box round each line.
    pub shapes: Vec<Shape>,
    pub text: Option<String>,
}

/// A segment or an arc.
#[derive(Debug, Clone, PartialEq)]
pub struct Track {
    pub net: String,
    pub layer: Layers,
    pub width: Nm,
    /// Two points, or many along an arc.
    pub path: Vec<Point>,
    /// Its place among the `args()` of the file's root.
    pub item: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Via {
    pub net: String,
    pub at: Point,
    pub diameter: Nm,
    pub drill: Nm,
    pub layers: Layers,
    /// Its place among the `args()` of the file's root.
    pub item: usize,
}

/// A copper pour or a rule area.
#[derive(Debug, Clone, PartialEq)]
pub struct Zone {
    pub net: String,
    pub uuid: String,
    pub layers: Layers,
    pub outline: Shape,
    pub priority: u32,
    pub clearance: Nm,
    pub min_thickness: Nm,
    pub joint: Joint,
    pub thermal_gap: Nm,
    /// KiCad makes these anew whenever it fills the zones.
    pub teardrop: bool,
    /// `Some` for a rule area.
    pub keepout: Option<Keepout>,
    /// The islands of copper saved in the file, each with its layer.
    pub fills: Vec<(Layers, Shape)>,
    /// Its place among the `args()` of the file's root, or of its footprint.
    pub item: usize,
}

/// How a pour meets the pads of its net.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Joint {
    None,
    Spokes,
    Solid,
    /// Spokes at plated holes, solid elsewhere.
    SpokesAtHoles,
}

/// What a rule area forbids.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Keepout {
    pub tracks: bool,
    pub vias: bool,
    pub pads: bool,
    pub pours: bool,
    pub footprints: bool,
}

impl Board {
    pub fn pads(&self) -> impl Iterator<Item = (&Footprint, &Pad)> {
        self.footprints.iter().flat_map(|footprint| footprint.pads.iter().map(move |pad| (footprint, pad)))
    }

    /// The board's and its footprints'.
    pub fn all_graphics(&self) -> impl Iterator<Item = &Graphic> {
        self.graphics.iter().chain(self.footprints.iter().flat_map(|footprint| &footprint.graphics))
    }

    /// The board's and its footprints'.
    pub fn all_zones(&self) -> impl Iterator<Item = &Zone> {
        self.zones.iter().chain(self.footprints.iter().flat_map(|footprint| &footprint.zones))
    }

    /// The zones that pour a net's copper.
    pub fn pours(&self) -> impl Iterator<Item = &Zone> {
        self.all_zones().filter(|zone| zone.is_pour())
    }

    /// The straight pieces of the outline and its cut-outs, in no order; see [`shape::encloses`].
    pub fn edges(&self) -> impl Iterator<Item = (Point, Point)> {
        let cuts = self.all_graphics().filter(|graphic| graphic.layer == "Edge.Cuts");
        cuts.flat_map(|graphic| graphic.path.iter().copied().tuple_windows())
    }

    /// Round the centre line of the outline.
    pub fn bounds(&self) -> Option<Rect> {
        Rect::around(self.edges().flat_map(|(start, end)| [start, end]))
    }

    pub fn track_length(&self) -> Nm {
        self.tracks.iter().flat_map(Track::lines).fold(Nm(0), |sum, (start, end)| sum + start.distance(end))
    }
}

impl Footprint {
    /// Such as `U1.7`.
    pub fn pad_name(&self, pad: &Pad) -> String {
        format!("{}.{}", self.reference, pad.number)
    }

    /// Round the centre lines drawn on `layer`, such as `F.Fab`, without text.
    pub fn bounds_on(&self, layer: &str) -> Option<Rect> {
        let drawn = self.graphics.iter().filter(|graphic| graphic.layer == layer);
        Rect::around(drawn.flat_map(|graphic| graphic.path.iter().copied()))
    }

    /// Round the courtyard on the side that the part is on.
    pub fn courtyard(&self) -> Option<Rect> {
        self.bounds_on(if self.back { "B.CrtYd" } else { "F.CrtYd" })
    }
}

impl Zone {
    /// Whether it pours a net's copper.
    pub fn is_pour(&self) -> bool {
        self.keepout.is_none() && !self.teardrop && !self.net.is_empty() && self.layers != Layers::NONE
    }

    /// The gap that its spokes to `pad` bridge.
    pub fn gap_at(&self, pad: &Pad) -> Nm {
        pad.thermal_gap.unwrap_or(self.thermal_gap)
    }

    /// Where its four spokes leave `pad`, and where each has to meet the fill.
    pub fn spokes(&self, pad: &Pad) -> [[Point; 2]; 4] {
        std::array::from_fn(|quarter| {
            let rim = if pad.round { pad.size.x } else { [pad.size.x, pad.size.y][quarter % 2] } / 2;
            let degrees = pad.degrees + 90.0 * quarter as f64 + if pad.round { 45.0 } else { 0.0 };
            [rim, rim + self.gap_at(pad) + self.min_thickness / 2]
                .map(|length| pad.at + Point::new(length, Nm(0)).rotated(degrees))
        })
    }

    /// Whether it would join `pad` by spokes.
    pub fn relieves(&self, pad: &Pad) -> bool {
        match pad.joint.unwrap_or(self.joint) {
            Joint::Spokes => true,
            Joint::SpokesAtHoles => pad.kind == PadKind::Plated,
            Joint::None | Joint::Solid => false,
        }
    }
}

impl Track {
    pub fn lines(&self) -> impl Iterator<Item = (Point, Point)> + '_ {
        self.path.iter().copied().tuple_windows()
    }
}
