//! Routes the open connections of a KiCad board under the board's own rules.

mod access;
mod attempt;
mod clock;
mod contour;
mod copper;
mod cost;
mod drawn;
mod finish;
mod fixed;
mod forecast;
mod grid;
mod guide;
mod input;
mod judge;
mod lattice;
mod lessons;
mod negotiate;
mod obstacle;
mod prune;
mod queue;
mod scene;
mod search;
mod settle;
mod stale;
mod stitch;
mod tactic;
mod thermal;
mod tidy;
mod tree;
mod write;

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::progress::Progress;
use attempt::Job;
use clock::Clock;
pub use finish::finish;
pub use judge::Finished;
pub use stale::drop_stale;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Effort {
    /// A few rounds on a coarse grid and no tidying: enough to compare placements.
    Rank,
    #[default]
    Full,
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub seed: u64,
    /// When it runs out, the best board so far is returned.
    pub time_limit: Option<Duration>,
    /// Stops where an earlier run's time ran out ([`Routed::stopped_at`]), and so repeats its result.
    pub stop_at_step: Option<u64>,
    pub effort: Effort,
    /// Ties a net's pours on different layers together with vias.
    pub stitch: bool,
    /// Lets a via sit in a surface pad on a board that cannot be finished otherwise.
    pub vias_in_pads: bool,
}

/// Two things on one net that no copper joins.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Open {
    pub net: String,
    /// A pad, such as `U1.7`, or a piece of copper and its position.
    pub from: String,
    pub to: String,
}

/// A net of a wide class with track of under half that width, away from its pads.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Narrowed {
    pub net: String,
    pub length_mm: f64,
    /// The narrowest.
    pub width_mm: f64,
    pub class_width_mm: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Routed {
    /// The board's text with the new tracks and vias.
    pub text: String,
    pub open: Vec<Open>,
    /// Of the new tracks.
    pub length_mm: f64,
    /// New vias.
    pub vias: usize,
    /// The step at which time ran out, if it did.
    pub stopped_at: Option<u64>,
    /// Custom rules that the router could not follow; KiCad's check still applies them.
    pub unread_rules: Vec<String>,
    pub narrowed: Vec<Narrowed>,
}

/// Routes `board`, given the texts of its `.kicad_pro` and `.kicad_dru`, which may be empty.
///
/// Pours are not filled, and only planes are relied on; [`finish`] has KiCad fill and check the result. If the board
/// already has tracks, its saved fills count as copper.
pub fn route(board: &str, project: &str, custom_rules: &str, options: &Options, progress: &Progress) -> Result<Routed> {
    Job { project, custom_rules, options, progress }.route(board, None, &mut Clock::new(options))
}
