//! What is done to a routed board once KiCad has filled its pours.

use std::collections::BTreeSet;

use super::attempt::Job;
use super::scene::{Pours, Scene};
use super::{prune, thermal, write};
use crate::Result;
use crate::geometry::Point;
use crate::kicad::board::{Board, Rules, Track, Via};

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
    fn with_filled<T>(&self, text: &str, work: impl FnOnce(&Scene, &crate::kicad::sexpr::Node) -> T) -> Result<T> {
        let root = Board::root(text)?;
        let board = Board::read(&root)?;
        let rules = Rules::read(&board, &root, self.project, self.custom_rules)?;
        Ok(work(&Scene::new(&board, &rules, Pours::Filled)?, &root))
    }

    /// Without the copper added to `original` that the pours replace.
    pub fn pruned(&self, original: &Board, text: &str) -> Result<String> {
        self.with_filled(text, |scene, root| {
            let (tracks, vias) = added(original, scene.board);
            let new = tracks.iter().map(|track| track.item).chain(vias.iter().map(|via| via.item)).collect();
            write::rewired(text, root, scene, &[], &prune::needless(scene, &new, self.options.stitch))
        })
    }

    /// With tracks for the starved thermals, except those that the routed board `original` already had.
    /// KiCad has `reported` some.
    pub fn mended(&self, original: &str, text: &str, reported: &[Point]) -> Result<String> {
        let known: BTreeSet<Point> = self.with_filled(original, |scene, _| {
            let starved = if scene.board.tracks.is_empty() { Vec::new() } else { thermal::starved(scene, &[]) };
            starved.iter().map(|relief| relief.pad.at).collect()
        })?;
        self.with_filled(text, |scene, root| {
            let mut obstacles = scene.obstacles.clone();
            let starved =
                thermal::starved(scene, reported).into_iter().filter(|relief| !known.contains(&relief.pad.at));

            let wires: Vec<_> = starved.flat_map(|relief| relief.mend(scene, &mut obstacles)).collect();
            write::rewired(text, root, scene, &wires, &BTreeSet::new())
        })
    }
}
