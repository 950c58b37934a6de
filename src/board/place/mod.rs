//! The search for a placement. Many quick anneals find the floor plan; the best are annealed again slowly.

mod anneal;
mod cost;
mod moves;
pub mod plane;
pub mod problem;
mod state;
pub mod terrain;

use rayon::prelude::*;

use anneal::{COLD, COOL, HOT, Search, WARM};
use plane::Mm2;
use problem::{Pose, Problem};
pub use state::HEADER_PITCH;
use state::Index;

const SKETCHES: u64 = 8;
const SKETCH_SWEEPS: u32 = 36;
const FINALISTS: usize = 2;
const FINAL_SWEEPS: u32 = 120;
/// Beyond this many bodies, each gets fewer moves, so that the time stays bearable.
const FULL_EFFORT_BODIES: usize = 150;

#[derive(Debug, Clone)]
pub struct Placement {
    pub size: Mm2,
    /// By body.
    pub poses: Vec<Pose>,
    /// The bodies for which there was no room.
    pub crowded: Vec<usize>,
}

/// The best placement, and after it the others that have room for everything.
pub fn place(problem: &Problem, seed: u64) -> Vec<Placement> {
    let index = Index::new(problem);
    let effort = (FULL_EFFORT_BODIES as f32 / index.movable.len() as f32).min(1.0);
    let cool = |searches: &mut Vec<(f32, Search)>, from: f32, until: f32, sweeps: u32| {
        searches.par_iter_mut().for_each(|(score, search)| {
            search.run(from, until, ((sweeps as f32 * effort) as u32).max(4));
            *score = search.score();
        });
        searches.sort_by(|a, b| a.0.total_cmp(&b.0));
    };
    let start = |sketch| (0.0, Search::new(problem, &index, seed.wrapping_mul(SKETCHES).wrapping_add(sketch)));
    let mut searches: Vec<_> = (0..SKETCHES).map(start).collect();
    cool(&mut searches, HOT, COOL, SKETCH_SWEEPS);
    searches.truncate(FINALISTS);
    cool(&mut searches, WARM, COLD, FINAL_SWEEPS);
    let placement = |(_, Search { state, .. }): &(f32, Search)| {
        let crowded = index.movable.iter().copied().filter(|&body| !state.is_clear(body)).collect();
        Placement { size: state.size, poses: state.poses.clone(), crowded }
    };
    let mut placements: Vec<_> = searches.iter().map(placement).collect();
    placements.sort_by_key(|placement| placement.crowded.len());
    placements.truncate(placements.partition_point(|placement| placement.crowded.is_empty()).max(1));
    placements
}
