//! What is done to a routed board to suit the fill of its pours.

use std::collections::BTreeSet;
use std::iter::zip;

use super::attempt::Job;
use super::input::Input;
use super::scene::Pours;
use super::{forecast, prune, thermal, write};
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
    /// `text` as the forecast of its pours wants it: without the copper added to `original` that they replace, and with
    /// tracks for the thermals that they starve.
    pub fn settled(&self, original: &str, text: &str) -> Result<String> {
        let (original, mut input) = (self.read(original)?, self.read(text)?);
        let fills = forecast::fills(&input.scene(Pours::Unfilled)?);
        let pour =
            |input: &mut Input| zip(&mut input.board.zones, &fills).for_each(|(zone, own)| zone.fills = own.clone());
        pour(&mut input);
        let scene = input.scene(Pours::Filled)?;
        let (tracks, vias) = added(&original.board, scene.board);
        let new = tracks.iter().map(|track| track.item).chain(vias.iter().map(|via| via.item)).collect();
        let pruned = write::rewired(&input, &scene, &[], &prune::needless(&scene, &new, self.options.stitch));
        let mut pruned = self.read(&pruned)?;
        pour(&mut pruned);
        mended(&original, &pruned, &[])
    }

    /// `text`, which KiCad has filled, with tracks for the starved thermals. KiCad has `reported` some.
    pub fn mended(&self, original: &str, text: &str, reported: &[Point]) -> Result<String> {
        mended(&self.read(original)?, &self.read(text)?, reported)
    }
}

/// A thermal that was starved on a routed `original` stays as it is.
fn mended(original: &Input, input: &Input, reported: &[Point]) -> Result<String> {
    let mut known = BTreeSet::new();
    if !original.board.tracks.is_empty() {
        known.extend(thermal::starved(&original.scene(Pours::Filled)?, &[]).iter().map(|relief| relief.pad.at));
    }
    let scene = input.scene(Pours::Filled)?;
    let mut obstacles = scene.obstacles.clone();
    let starved = thermal::starved(&scene, reported).into_iter().filter(|relief| !known.contains(&relief.pad.at));
    let wires: Vec<_> = starved.flat_map(|relief| relief.mend(&scene, &mut obstacles)).collect();
    Ok(write::rewired(input, &scene, &wires, &BTreeSet::new()))
}
