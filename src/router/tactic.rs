//! The ways of going about a board, from the quickest to the most thorough.

use super::cost::BLOCKED;
use super::{Effort, Options};

#[derive(Debug, Clone, Copy)]
pub struct Tactic {
    /// Pitches from one ordinary track to the next.
    pub divisions: i64,
    /// Plans with the narrowest tracks and the smallest vias that the rules allow, and widens them afterwards.
    pub slim: bool,
    /// Lets a track narrow to the rules' minimum, even far below the classes' widths.
    pub finest: bool,
    pub vias_in_pads: bool,
    /// The price of a via, in lanes.
    pub via: f32,
    /// The same for a net with a pour.
    pub poured_via: f32,
    /// The extra price of a step across a layer's favoured orientation.
    pub grain: f32,
    /// The price of a step on a plane.
    pub on_planes: f32,
    pub on_back: f32,
    pub first_crowding: f32,
    /// Of the price of crowding, each round.
    pub growth: f32,
    pub rounds: usize,
    /// Rounds without a better board before it gives up.
    pub patience: usize,
    /// Of shortening.
    pub passes: usize,
    /// It is tried only if those before it left no more connections open than this.
    pub worth_trying: usize,
}

impl Tactic {
    /// Whether a finer lattice would hardly find a way that this one misses.
    pub fn is_fine(&self) -> bool {
        self.divisions > 5
    }
}

pub fn tactics(options: &Options) -> Vec<Tactic> {
    let first = Tactic {
        divisions: 4,
        slim: false,
        finest: false,
        vias_in_pads: false,
        // Where ground is to be stitched, a short return path counts for more than the number of vias.
        via: if options.stitch { 16.0 } else { 28.0 },
        poured_via: if options.stitch { 4.0 } else { 28.0 },
        grain: 0.0,
        on_planes: BLOCKED,
        // Tracks on the back cut the ground under the parts, which stitching is meant to keep whole.
        on_back: if options.stitch { 1.3 } else { 1.0 },
        // A gentler start takes half as long again, and gives slightly shorter tracks to cut the stitched ground.
        first_crowding: if options.stitch { 2.5 } else { 6.0 },
        growth: if options.stitch { 1.3 } else { 1.4 },
        rounds: 150,
        patience: 10,
        passes: 2,
        worth_trying: usize::MAX,
    };
    if options.effort == Effort::Rank {
        return vec![Tactic { first_crowding: 4.0, growth: 1.6, rounds: 12, patience: 3, passes: 0, ..first }];
    }
    let second = Tactic { slim: true, grain: 0.3, on_planes: 3.0, growth: 1.3, rounds: 300, patience: 25, ..first };
    let poured_via = first.poured_via.min(10.0);
    let third = Tactic {
        divisions: 7,
        finest: true,
        via: 10.0,
        poured_via,
        grain: 0.6,
        growth: 1.2,
        worth_trying: 30,
        ..second
    };
    // Each pitch meets the pads differently, so a board that is nearly done is worth a few more.
    let last = [(6, 0.0), (9, 0.3), (8, 0.0), (11, 0.2)];
    let last = last.map(|(divisions, grain)| Tactic { divisions, grain, worth_trying: 4, ..third });
    let all = [first, second, third].into_iter().chain(last);
    if !options.vias_in_pads {
        return all.collect();
    }
    let drilling = all.clone().skip(1).map(|tactic| Tactic { vias_in_pads: true, ..tactic });
    all.take(4).chain(drilling).collect()
}
