//! Placement and the layout loop.

mod intent;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use intent::{Apart, AtEdge, Current, Edge, Holes, Intent, Outline};

use crate::circuit::Finding;
use crate::files::Files;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A table of `data/fab-profiles.toml`.
    pub fab_profile: String,
    /// Seconds after which the best board so far is returned.
    pub time_limit: u64,
    /// Another seed gives another placement.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { fab_profile: "standard".into(), time_limit: 300, seed: 0 }
    }
}

/// The best board found. It is finished if no finding is an error.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Layout {
    /// `NAME.kicad_pcb`, `NAME.kicad_pro` and any library file that the board adds. They replace the drawing's.
    pub files: Files,
    pub findings: Vec<Finding>,
    /// Where the time limit stopped the search, if it did.
    pub stopped_at: Option<Step>,
    pub figures: Figures,
}

/// A point in the search. Given back as `stop_at`, it makes the same board on a machine of any speed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    /// The last call of the router, counted from 1.
    pub routing: u32,
    /// The steps that it took, if it was cut short.
    pub router_steps: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Figures {
    pub width_mm: f64,
    pub height_mm: f64,
    pub layers: usize,
    pub fab_profile: String,
    /// Parts placed now, and parts left where the previous board had them.
    pub placed: usize,
    pub kept: usize,
    pub parts_on_back: usize,
    pub track_mm: f64,
    pub vias: usize,
    pub unconnected: usize,
    /// The widest gap between a decoupling capacitor's pad and its pin.
    pub decoupling_mm: Option<f64>,
    /// Placements that were routed.
    pub attempts: u32,
}
