//! What is done to a routed board once KiCad has filled its pours.

use std::collections::BTreeSet;

use super::attempt::Job;
use super::input::Input;
use super::scene::Pours;
use super::{prune, thermal, write};
use crate::Result;
use crate::geometry::Point;
use crate::kicad::board::{Board, Track, Via};

/// The tracks and vias of `board` that `original` lacks.
pub fn added<'a>(original: &Board, board: &'a Board) -> (Vec<&'a Track>, Vec<&'a Via>) {
    let tracks: BTreeSet<_> = original.tracks.iter().map(|track| (&track.path, track.layer, track.width)).collect();
    let vias: BTreeSet<_> = original.vias.iter().map(|via| via.at).collect();
    (
        board.tracks.iter().filter(|track| !tracks.contains(&(&track.path, track.layer, track.width))).collect(),
        board.vias.iter().filter(|via| !vias.contains(&via.at)).collect(),
    )
}

impl Job<'_> {
    /// Without the copper added to `original` that the pours replace.
    pub fn pruned(&self, original: &Board, text: &str) -> Result<String> {
        let input = Input::read(text, self.project, self.custom_rules)?;
        let scene = input.scene(Pours::Filled)?;
        let (tracks, vias) = added(original, scene.board);
        let new = tracks.iter().map(|track| track.item).chain(vias.iter().map(|via| via.item)).collect();
        Ok(write::rewired(&input, &scene, &[], &prune::needless(&scene, &new, self.options.stitch)))
    }

    /// With tracks for the starved thermals, except those that the routed board `original` already had.
    /// KiCad has `reported` some.
    pub fn mended(&self, original: &str, text: &str, reported: &[Point]) -> Result<String> {
        let original = Input::read(original, self.project, self.custom_rules)?;
        let mut known = BTreeSet::new();
        if !original.board.tracks.is_empty() {
            known.extend(thermal::starved(&original.scene(Pours::Filled)?, &[]).iter().map(|relief| relief.pad.at));
        }
        let input = Input::read(text, self.project, self.custom_rules)?;
        let scene = input.scene(Pours::Filled)?;
        let mut obstacles = scene.obstacles.clone();
        let starved = thermal::starved(&scene, reported).into_iter().filter(|relief| !known.contains(&relief.pad.at));
        let wires: Vec<_> = starved.flat_map(|relief| relief.mend(&scene, &mut obstacles)).collect();
        Ok(write::rewired(&input, &scene, &wires, &BTreeSet::new()))
    }
}
