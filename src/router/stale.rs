//! Tracks and vias that a change to a board has made wrong.

use std::collections::BTreeSet;

use super::copper::{self, Piece, Source};
use super::input::Input;
use super::obstacle::{Gauge, Kind, Wire};
use super::scene::{Pours, Scene, via_gauge};
use super::write;
use crate::Result;
use crate::geometry::{Nm, Point};
use crate::kicad::board::{Board, Layers};

/// Curves are held as chords here, so what KiCad finds just legal can seem this much too close.
const FORGIVEN: Nm = Nm::from_mm(0.008);

/// `board` without the tracks and vias that are on a net with no pad, that break a clearance or a minimum size, or
/// that lead nowhere once those are gone. Everything else stays byte for byte.
pub fn drop_stale(board: &str, project: &str, custom_rules: &str) -> Result<String> {
    let input = Input::read(board, project, custom_rules)?;
    let (board, scene) = (&input.board, input.scene(Pours::Unfilled)?);
    let mut stale = illegal(&scene);
    for (name, mut pieces) in copper::by_net(board, false) {
        let pours = board.pours().filter(|zone| zone.net == name);
        pieces.extend(pours.map(|zone| Piece::new(zone.outline.clone(), zone.layers, Source::Plane(zone))));
        add_dangling(board, name, &pieces, &mut stale);
    }
    Ok(write::rewired(&input, &scene, &[], &stale))
}

fn illegal(scene: &Scene) -> BTreeSet<usize> {
    let (board, rules) = (scene.board, scene.rules);
    let live: BTreeSet<&str> = board.pads().map(|(_, pad)| pad.net.as_str()).filter(|net| !net.is_empty()).collect();
    let collides = |wire: Wire| {
        scene.obstacles.hits(wire).any(|(other, missing)| {
            let orphan = matches!(other.kind, Kind::Copper { .. })
                && other.net != 0
                && !live.contains(scene.net(other.net).name);
            other.net != wire.net && missing > FORGIVEN && !orphan
        })
    };
    let tracks = board.tracks.iter().filter(|track| {
        let (net, own) = (scene.id(&track.net), rules.net(&track.net));
        let gauge = Gauge { width: track.width, clearance: own.clearance, drill: None };
        !live.contains(track.net.as_str())
            || track.width < own.min_track_width
            || !scene.layers.contains(&track.layer)
            || track.lines().any(|(start, end)| collides(Wire { net, layers: track.layer, start, end, gauge }))
    });
    let vias = board.vias.iter().filter(|via| {
        let gauge = via_gauge(via.diameter, via.drill, rules.net(&via.net), rules);
        !live.contains(via.net.as_str())
            || collides(Wire { layers: via.layers, ..Wire::via(scene.id(&via.net), via.at, gauge) })
    });
    tracks.map(|track| track.item).chain(vias.map(|via| via.item)).collect()
}

fn add_dangling(board: &Board, net: &str, pieces: &[Piece], stale: &mut BTreeSet<usize>) {
    let item = |piece: &Piece| if let Source::Wiring(item) = piece.source { Some(item) } else { None };
    let near = |own: usize, at: Point, radius: Nm, layers: Layers| -> Vec<&Piece> {
        let reaches = |piece: &&Piece| {
            item(piece) != Some(own)
                && piece.layers.meets(layers)
                && piece.bounds.grown(radius).contains(at)
                && piece.shape.distance(at) <= radius
        };
        pieces.iter().filter(reaches).collect()
    };
    let tracks = board.tracks.iter().filter(|track| track.net == net).map(|track| {
        (
            track.item,
            [track.path[0], track.path[track.path.len() - 1]]
                .map(|end| near(track.item, end, track.width / 2, track.layer)),
        )
    });
    let vias = board
        .vias
        .iter()
        .filter(|via| via.net == net)
        .map(|via| (via.item, near(via.item, via.at, via.diameter / 2, via.layers)));
    let (tracks, vias): (Vec<_>, Vec<_>) = (tracks.collect(), vias.collect());
    loop {
        let stays = |piece: &&&Piece| item(piece).is_none_or(|item| !stale.contains(&item));
        // Both ends of a short track can lie on the one track before it.
        let bridges = |[first, second]: &[Vec<&Piece>; 2]| {
            first
                .iter()
                .filter(stays)
                .any(|a| second.iter().filter(stays).any(|b| item(a).is_none() || item(a) != item(b)))
        };
        let layers =
            |touched: &[&Piece]| touched.iter().filter(stays).fold(Layers::NONE, |all, piece| all | piece.layers);
        let loose = tracks.iter().filter(|(_, ends)| !bridges(ends)).map(|&(item, _)| item);
        let loose =
            loose.chain(vias.iter().filter(|(_, touched)| layers(touched).each().count() < 2).map(|&(item, _)| item));
        let loose: Vec<usize> = loose.filter(|item| !stale.contains(item)).collect();
        if loose.is_empty() {
            return;
        }
        stale.extend(loose);
    }
}
