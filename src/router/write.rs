//! Changes to a board's text, in the board's own format version.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::input::Input;
use super::obstacle::Wire;
use super::scene::Scene;
use crate::kicad::board::{Board, Layers, Shape, Zone};
use crate::kicad::ids;
use crate::kicad::sexpr::{self, Node, Patch, Quoted};
use crate::{Error, Result};

/// The first format versions that give tracks a UUID, and that call it so.
const TSTAMP: u32 = 20200000;
const UUID: u32 = 20231231;

/// The text with `wires` added and without the root's items numbered in `removed`.
pub fn rewired(Input { text, root, .. }: &Input, scene: &Scene, wires: &[Wire], removed: &BTreeSet<usize>) -> String {
    let mut patch = Patch::new(text);
    removed.iter().for_each(|&item| patch.remove(&root.args()[item]));
    let before_zones = |(item, node): &(usize, &Node)| {
        !removed.contains(item)
            && !["zone", "group", "generated", "embedded_fonts", "embedded_files"].contains(&node.head())
    };
    if let Some((_, last)) = root.args().iter().enumerate().rfind(before_zones) {
        patch.insert_after(last, &wires.iter().map(|wire| expression(scene, wire)).join("\n"));
    }
    patch.apply()
}

fn expression(scene: &Scene, wire: &Wire) -> String {
    let (board, name) = (scene.board, scene.net(wire.net).name);
    let layer = |layer: Layers| {
        let copper = board.copper.iter().find(|copper| copper.layer == layer);
        Quoted(copper.map_or("", |copper| &copper.name))
    };
    let Wire { start, end, gauge, .. } = *wire;
    let body = match gauge.drill {
        Some(drill) => {
            let (first, last) = (layer(scene.layers[0]), layer(scene.layers[scene.layers.len() - 1]));
            format!("via (at {} {}) (size {}) (drill {drill}) (layers {first} {last})", start.x, start.y, gauge.width)
        }
        None => {
            let (width, layer) = (gauge.width, layer(wire.layers));
            format!("segment (start {} {}) (end {} {}) (width {width}) (layer {layer})", start.x, start.y, end.x, end.y)
        }
    };
    let net = board.net_numbers.get(name).map_or_else(|| Quoted(name).to_string(), u32::to_string);
    let id = ids::derive(&["route", name, &body]);
    match board.version {
        ..TSTAMP => format!("({body} (net {net}))"),
        TSTAMP..UUID => format!("({body} (net {net}) (tstamp {id}))"),
        UUID.. => {
            let line = format!("({body} (net {net}) (uuid \"{id}\"))");
            sexpr::parse(&line).map(|node| sexpr::pretty(&node, 0)).unwrap_or_else(|_| line.clone())
        }
    }
}

/// `text` with the fills of `filled`, which is the same board as KiCad saved it after filling its zones.
pub fn with_fills(text: &str, filled: &str) -> Result<String> {
    let (root, saved) = (Board::root(text)?, Board::parse(filled)?);
    let board = Board::read(&root)?;
    let (mut patch, line_end) = (Patch::new(text), if text.contains("\r\n") { "\r\n" } else { "\n" });
    for zone in board.zones.iter().filter(|zone| zone.keepout.is_none() && zone.layers != Layers::NONE) {
        let node = &root.args()[zone.item];
        let twin = match refilled(zone, &saved) {
            Some(twin) => twin,
            None if zone.teardrop => {
                patch.remove(node);
                continue;
            }
            None => return Err(Error::Environment(format!("KiCad lost a zone of net {} while filling it", zone.net))),
        };
        if zone.teardrop && (&twin.outline, &twin.fills) == (&zone.outline, &zone.fills) {
            continue;
        }
        // The pours were filled around the teardrop's new shape.
        if let Some(old) = node.child("polygon").filter(|_| zone.teardrop) {
            patch.replace(
                old,
                format!("(polygon{}\n)", points(&twin.outline)).replace('\n', &format!("{line_end}\t\t")),
            );
        }
        let is_fill = |child: &&Node| ["filled_polygon", "fill_segments"].contains(&child.head());
        node.args().iter().filter(is_fill).for_each(|child| patch.remove(child));
        let island = |(layer, shape): &(Layers, Shape)| {
            let copper = board.copper.iter().find(|copper| copper.layer == *layer && board.version >= TSTAMP);
            let layer = copper.map(|copper| format!("\n\t(layer {})", Quoted(&copper.name))).unwrap_or_default();
            format!("(filled_polygon{layer}{}\n)", points(shape))
        };
        if let Some(last) = node.args().iter().rfind(|child| !is_fill(child)) {
            // Older versions stroke a fill's outline unless told that it is exact.
            let exact = board.version < 20250210 && node.child("filled_areas_thickness").is_none();
            let exact = exact.then(|| "(filled_areas_thickness no)".to_owned());
            patch.insert_after(last, &exact.into_iter().chain(twin.fills.iter().map(island)).join("\n"));
        }
        if let Some(fill) = node.child("fill").filter(|fill| !fill.flag("yes")) {
            patch.replace(&fill.items()[0], "fill yes");
        }
    }
    Ok(patch.apply())
}

/// What `zone` has become in `saved`. A teardrop whose pad or track is gone has become nothing.
fn refilled<'a>(zone: &Zone, saved: &'a Board) -> Option<&'a Zone> {
    let by_uuid = saved.zones.iter().find(|other| !zone.uuid.is_empty() && other.uuid == zone.uuid);
    // Old formats and KiCad 10's teardrops have no UUIDs, and KiCad reorders zones when it saves.
    let bounds = zone.outline.bounds();
    let shift = |other: &&Zone| other.outline.bounds().centre().distance(bounds.centre());
    let is_alike = |other: &&Zone| {
        let is_near = if zone.teardrop { other.outline.bounds().overlaps(bounds) } else { shift(other).mm() < 0.01 };
        other.net == zone.net && other.teardrop == zone.teardrop && other.layers.meets(zone.layers) && is_near
    };
    by_uuid.or_else(|| saved.zones.iter().filter(is_alike).min_by_key(shift))
}

fn points(shape: &Shape) -> String {
    let mut rows =
        shape.core.chunks(4).map(|row| row.iter().map(|point| format!("(xy {} {})", point.x, point.y)).join(" "));
    format!("\n\t(pts\n\t\t{}\n\t)", rows.join("\n\t\t"))
}
