//! Room that is held for parts still to come.

use super::canvas::Cost;
use super::design::NetId;
use crate::geometry::Rect;

/// The price of standing in front of a pin that still waits for its own parts.
const TOLL: Cost = 12;

/// Keeps the rows in front of waiting pins free where that is cheap.
#[derive(Default)]
pub struct Lanes(pub Vec<(NetId, Rect)>);

impl Lanes {
    pub fn toll(&self, solid: Rect, exempt: Option<NetId>) -> Cost {
        self.0.iter().filter(|&&(net, lane)| lane.overlaps(solid) && exempt != Some(net)).count() as Cost * TOLL
    }
}
