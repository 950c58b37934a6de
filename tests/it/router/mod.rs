mod finish;
mod read;
mod route;
mod rules;
mod shape;

use pipeline::kicad::board::Board;
use pipeline::progress::Progress;
use pipeline::router::{self, Options, Routed};
use serde_json::{Value, json};

/// A board in the format that names its nets, with an outline from the origin to `width` by `height`.
fn board(width: f64, height: f64, items: &[String]) -> String {
    format!(
        "(kicad_pcb\n\t(version 20260206)\n\t(generator \"pcbnew\")\n\t(layers (0 \"F.Cu\" signal) (2 \"B.Cu\" signal) \
         (1 \"F.Mask\" user) (3 \"B.Mask\" user) (25 \"Edge.Cuts\" user))\n\t(setup (pad_to_mask_clearance 0))\n\t\
         (gr_rect (start 0 0) (end {width} {height}) (stroke (width 0.05) (type solid)) (fill no) (layer \"Edge.Cuts\"))\
         \n\t{}\n)\n",
        items.join("\n\t")
    )
}

fn four_layers(board: String) -> String {
    board.replacen("(2 \"B.Cu\"", "(4 \"In1.Cu\" signal) (6 \"In2.Cu\" signal) (2 \"B.Cu\"", 1)
}

fn part(reference: &str, x: f64, y: f64, pads: &[String]) -> String {
    format!(
        "(footprint \"Test:Part\" (layer \"F.Cu\") (at {x} {y}) \
         (property \"Reference\" \"{reference}\" (at 0 0) (layer \"F.Fab\") (hide yes) (effects (font (size 1 1)))) {})",
        pads.join(" ")
    )
}

fn surface_pad(number: usize, x: f64, y: f64, (width, height): (f64, f64), net: &str) -> String {
    format!(
        "(pad \"{number}\" smd rect (at {x} {y}) (size {width} {height}) (layers \"F.Cu\" \"F.Mask\") (net \"{net}\"))"
    )
}

/// A part with one surface pad.
fn land(reference: &str, x: f64, y: f64, net: &str) -> String {
    part(reference, x, y, &[surface_pad(1, 0.0, 0.0, (1.0, 1.0), net)])
}

/// A part with one plated hole.
fn pin(reference: &str, x: f64, y: f64, net: &str) -> String {
    let pad = format!(
        "(pad \"1\" thru_hole circle (at 0 0) (size 1.6 1.6) (drill 0.8) (layers \"*.Cu\" \"*.Mask\") (net \"{net}\"))"
    );
    part(reference, x, y, &[pad])
}

fn track(net: &str, (x1, y1): (f64, f64), (x2, y2): (f64, f64)) -> String {
    format!("(segment (start {x1} {y1}) (end {x2} {y2}) (width 0.25) (layer \"F.Cu\") (net \"{net}\"))")
}

fn rectangle([left, top, right, bottom]: [f64; 4]) -> String {
    format!("(polygon (pts (xy {left} {top}) (xy {right} {top}) (xy {right} {bottom}) (xy {left} {bottom})))")
}

fn pour(net: &str, layer: &str, area: [f64; 4]) -> String {
    format!(
        "(zone (net \"{net}\") (layer \"{layer}\") (hatch edge 0.5) (connect_pads (clearance 0.2)) (min_thickness 0.2) \
         (fill (thermal_gap 0.3) (thermal_bridge_width 0.3)) {})",
        rectangle(area)
    )
}

fn keepout(area: [f64; 4]) -> String {
    format!(
        "(zone (layers \"F.Cu\" \"B.Cu\") (hatch edge 0.5) (keepout (tracks not_allowed) (vias not_allowed)) {})",
        rectangle(area)
    )
}

/// Ordinary tracks of 0.2 mm, and 0.8 mm for the nets whose names start with `+`.
fn project() -> Value {
    let class = |name, width| json!({"name": name, "clearance": 0.15, "track_width": width, "via_diameter": 0.6, "via_drill": 0.3, "diff_pair_gap": 0.15});
    json!({
        "board": {"design_settings": {"rules": {"min_track_width": 0.15, "min_copper_edge_clearance": 0.3}}},
        "net_settings": {
            "meta": {"version": 4},
            "classes": [class("Default", 0.2), class("Power", 0.8)],
            "netclass_patterns": [{"netclass": "Power", "pattern": "+*"}],
        },
    })
}

fn route(text: &str, options: &Options) -> (Routed, Board) {
    let routed = router::route(text, &project().to_string(), "", options, &Progress::default()).unwrap();
    let board = Board::parse(&routed.text).unwrap();
    (routed, board)
}

/// Surface pads in two columns, joined in reverse order, so that every net must cross every other.
fn crossing(nets: u32) -> String {
    let ends = (0..nets).flat_map(|index| {
        let (net, y) = (format!("N{index}"), |row: u32| 2.0 + 1.5 * f64::from(row));
        [land(&format!("A{index}"), 2.0, y(index), &net), land(&format!("B{index}"), 10.0, y(nets - 1 - index), &net)]
    });
    board(12.0, 2.5 + 1.5 * f64::from(nets), &ends.collect::<Vec<_>>())
}
