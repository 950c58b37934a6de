//! What a step costs one net, in pitches of plain track.

use super::grid::{Cell, Grid};
use super::lattice::Node;
use super::obstacle::NetId;

pub const BLOCKED: f32 = f32::INFINITY;
const PER_ROUND_OF_HISTORY: f32 = 0.35;
const CUTTING_A_SPOKE: f32 = 0.3;

/// The prices that all nets pay at one moment.
#[derive(Debug, Clone)]
pub struct Prices {
    /// For a step that crowds another net. Infinite once the board is legal, and history then counts no more.
    pub crowding: f32,
    /// In lanes.
    pub via: f32,
    /// For a step on each layer in each of the four orientations; infinite where tracks are barred.
    pub layers: Vec<[f32; 4]>,
}

pub struct Costs<'a> {
    net: NetId,
    track: &'a [Cell],
    neck: &'a [Cell],
    vias: &'a [Cell],
    /// `None` if the net has no narrower track.
    neck_factor: Option<f32>,
    /// Whether it may also narrow to pass between obstacles, far from any fine pad. A rail may not.
    squeezes: bool,
    history: f32,
    crowding: f32,
    lane: f32,
    pub via: f32,
    pub bend: f32,
    pub layers: &'a [[f32; 4]],
}

impl<'a> Costs<'a> {
    pub fn new(grid: &'a Grid, net: NetId, prices: &'a Prices) -> Self {
        let maps = grid.by_net[usize::from(net)];
        let (track, neck) = (&grid.maps[maps.track], &grid.maps[maps.neck]);
        let ratio = (track.gauge.width.mm() / neck.gauge.width.mm()) as f32;
        Self {
            net,
            track: &track.cells,
            neck: &neck.cells,
            vias: &grid.maps[maps.via].cells,
            neck_factor: (maps.neck != maps.track).then_some(1.0 + ratio.min(4.0)),
            squeezes: ratio < 2.2,
            history: if prices.crowding.is_finite() { PER_ROUND_OF_HISTORY } else { 0.0 },
            crowding: prices.crowding,
            lane: grid.lane,
            via: prices.via * grid.lane,
            bend: 0.5 * grid.lane,
            layers: &prices.layers,
        }
    }

    fn of(&self, cell: Cell, base: f32) -> f32 {
        if !cell.admits(self.net) {
            return BLOCKED;
        }
        let history = self.history * f32::from(cell.history);
        let calm = base + history + if cell.spares_pour { CUTTING_A_SPOKE } else { 0.0 };
        if cell.crowded(self.net) { calm + self.crowding * (1.0 + history) } else { calm }
    }

    /// The cost of a pitch of track at `node`, and whether it is narrow there.
    #[inline]
    pub fn track(&self, node: Node) -> (f32, bool) {
        let cell = self.track[node as usize];
        let wide = self.of(cell, 1.0);
        match self.neck_factor {
            Some(factor) if wide > factor && (cell.near_fine_pad || self.squeezes && !cell.admits(self.net)) => {
                let narrow = self.of(self.neck[node as usize], factor);
                if narrow < wide { (narrow, true) } else { (wide, false) }
            }
            _ => (wide, false),
        }
    }

    /// The cost of a via at `spot`, a node of the first layer.
    #[inline]
    pub fn via(&self, spot: Node) -> f32 {
        self.via + self.of(self.vias[spot as usize], 0.0) * 2.0 * self.lane
    }
}
