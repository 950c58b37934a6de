//! What a step costs one net, in pitches of plain track.

use super::grid::{Cell, Grid, Map};
use super::lattice::{Node, TILE};
use super::obstacle::NetId;
use super::scene::Scene;

pub const BLOCKED: f32 = f32::INFINITY;
const PER_ROUND_OF_HISTORY: f32 = 0.5;
/// The share of the price of crowding that a pair or a crystal's net pays, so that the other net is the one to move.
const RIGHT_OF_WAY: f32 = 0.4;
/// Any dearer, and nets dodge each other by long detours that use up the room of a dense board. The right of way ends
/// here, since the others have had their chance to move.
pub const MAX_CROWDING: f32 = 30.0;

/// The prices that all nets pay at one moment.
#[derive(Debug, Clone)]
pub struct Prices {
    /// For a step that crowds another net. Infinite once the board is legal, and history then counts no more.
    pub crowding: f32,
    /// In lanes.
    pub via: f32,
    /// For a net with a pour.
    pub poured_via: f32,
    /// Lets any track narrow anywhere, not only at fine pads.
    pub necks_anywhere: bool,
    /// For a step on each layer in each of the four orientations; infinite where tracks are barred.
    pub layers: Vec<[f32; 4]>,
}

pub struct Costs<'a> {
    net: NetId,
    track: &'a Map,
    neck: &'a Map,
    vias: &'a Map,
    /// Infinite if the net has no narrower track.
    neck_factor: f32,
    /// Whether it may also narrow to pass between obstacles, far from any fine pad. A rail may not.
    squeezes: bool,
    necks_anywhere: bool,
    history: f32,
    crowding: f32,
    lane: f32,
    pub via: f32,
    pub bend: f32,
    pub layers: &'a [[f32; 4]],
}

impl<'a> Costs<'a> {
    pub fn new(scene: &Scene, grid: &'a Grid, net: NetId, prices: &'a Prices) -> Self {
        let (own, maps) = (scene.net(net), grid.by_net[usize::from(net)]);
        let (track, neck) = (&grid.maps[maps.track], &grid.maps[maps.neck]);
        let favoured = (own.clocks || own.partner.is_some()) && prices.crowding < MAX_CROWDING;
        let ratio = (track.gauge.width.mm() / neck.gauge.width.mm()) as f32;
        Self {
            net,
            track,
            neck,
            vias: &grid.maps[maps.via],
            neck_factor: if maps.neck == maps.track { BLOCKED } else { 1.0 + ratio.min(6.0) },
            squeezes: ratio < 1.8,
            necks_anywhere: prices.necks_anywhere,
            history: if prices.crowding.is_finite() { PER_ROUND_OF_HISTORY } else { 0.0 },
            crowding: prices.crowding * if favoured { RIGHT_OF_WAY } else { 1.0 },
            lane: grid.lane,
            via: grid.lane * if own.poured { prices.poured_via } else { prices.via },
            bend: 0.5 * grid.lane,
            layers: &prices.layers,
        }
    }

    #[inline(always)]
    fn of(&self, cell: Cell, base: f32) -> f32 {
        if !cell.admits(self.net) {
            return BLOCKED;
        }
        let history = self.history * f32::from(cell.history);
        let calm = base + history + 0.1 * f32::from(cell.toll);
        if cell.crowded(self.net) { calm + self.crowding * (1.0 + history) } else { calm }
    }

    #[inline(always)]
    fn wide_or_narrow(&self, cell: Cell, neck: impl FnOnce() -> Cell) -> (f32, bool) {
        let wide = self.of(cell, 1.0);
        let may_narrow = || cell.near_fine_pad || self.necks_anywhere || self.squeezes && !cell.admits(self.net);
        let narrow = if wide > self.neck_factor && may_narrow() { self.of(neck(), self.neck_factor) } else { BLOCKED };
        if narrow < wide { (narrow, true) } else { (wide, false) }
    }

    /// The cost of a pitch of track at `node`, and whether it is narrow there.
    #[inline(always)]
    pub fn track(&self, node: Node) -> (f32, bool) {
        self.wide_or_narrow(self.track.cells[node as usize], || self.neck.cells[node as usize])
    }

    /// The cost of a via at `spot`, a node of the first layer.
    #[inline(always)]
    pub fn via(&self, spot: Node) -> f32 {
        self.via + self.of(self.vias.cells[spot as usize], 0.0) * 2.0 * self.lane
    }

    /// The least that a pitch of track costs in a tile.
    pub fn across_tile(&self, tile: usize) -> f32 {
        least(1.0, |row| self.wide_or_narrow(self.track.tiles[tile][row], || self.neck.tiles[tile][row]).0)
    }

    /// The least that a via costs in a tile of the first layer.
    #[inline(always)]
    pub fn via_in_tile(&self, tile: usize) -> f32 {
        self.via + least(0.0, |row| self.of(self.vias.tiles[tile][row], 0.0)) * 2.0 * self.lane
    }
}

/// The least cost among a tile's rows; none is below `floor`.
#[inline(always)]
fn least(floor: f32, cost: impl Fn(usize) -> f32) -> f32 {
    let mut least = BLOCKED;
    for row in 0..TILE as usize {
        let cost = cost(row);
        least = if cost < least { cost } else { least };
        if least <= floor {
            break;
        }
    }
    least
}
