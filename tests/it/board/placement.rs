//! Parts go where a person would put them.

use itertools::Itertools;
use pipeline::circuit::Severity;
use pipeline::geometry::Point;
use pipeline::kicad::board::{Board, Footprint};
use serde_json::json;

use super::{Design, codes, gap, margins, part};
use crate::support;

/// How far inside the board a point of the footprint's own drawing lies.
fn depth(board: &Board, footprint: &Footprint, x: f64, y: f64) -> f64 {
    let at = Point::from_mm(x, if footprint.back { -y } else { y }).rotated(footprint.degrees) + footprint.at;
    margins(board, pipeline::geometry::Rect { min: at, max: at }).into_iter().fold(f64::MAX, f64::min)
}

fn printed(footprint: &Footprint) -> Vec<&str> {
    footprint
        .graphics
        .iter()
        .filter(|graphic| graphic.layer.ends_with("SilkS"))
        .filter_map(|graphic| graphic.text.as_deref())
        .collect()
}

#[tokio::test]
async fn sockets_open_at_the_edge_on_either_side() {
    let design = Design::of(&support::script("layout/ports.py")).await.with(json!({"on_back": ["CR2032", "USB"]}));
    let (_, board) = design.finished().await;
    assert!(part(&board, "BT1").back && part(&board, "J4").back);
    assert!(depth(&board, part(&board, "J4"), 0.0, 2.6875).abs() < 0.1, "the USB socket's own mark");
    assert!(depth(&board, part(&board, "J3"), -5.54, 2.84 + 9.4).abs() < 0.1, "the D-sub's flange");
    assert!(depth(&board, part(&board, "J2"), 6.0, 0.0) < 0.0, "the SMA's thread");
}

#[tokio::test]
async fn an_antenna_is_at_the_edge_with_no_copper_under_it() {
    let design = Design::of(&support::script("layout/radio.py")).await;
    let (_, board) = design.finished().await;
    let radio = part(&board, "U2");
    assert!((0.0..0.6).contains(&depth(&board, radio, 0.0, -13.1)));
    let under = Point::from_mm(0.0, -10.0).rotated(radio.degrees) + radio.at;
    assert!(board.pours().flat_map(|zone| &zone.fills).all(|(_, fill)| !fill.contains(under)));
    assert!(board.footprints.iter().all(|footprint| printed(footprint).contains(&&*footprint.reference)));
    assert_eq!(printed(part(&board, "SW1")), ["SW1", "RESET"]);

    let tab = part(&board, "U1").pads.iter().max_by_key(|pad| pad.size.x.max(pad.size.y)).unwrap();
    let pour = board.pours().find(|zone| zone.net == "+3V3").expect("the regulator's tab has a pour");
    assert!(pour.fills.iter().any(|(_, fill)| fill.contains(tab.at) && fill.bounds().width() > tab.bounds().width()));
}

#[tokio::test]
async fn an_antenna_clears_the_mounting_holes_and_overhangs_only_if_it_must() {
    let source = r#"from skidl import *
radio = Part("RF_Module", "ESP32-S3-WROOM-1", footprint="RF_Module:ESP32-S3-WROOM-1")
supply = Part("Connector_Generic", "Conn_01x02", footprint="Connector_PinHeader_2.54mm:PinHeader_1x02_P2.54mm_Vertical")
Net("+3V3").connect(radio["3V3"], supply[1])
Net("GND").connect(radio["GND"], supply[2])
"#;
    let mut design = Design::of(source).await;
    // The keep-out and two holes need 59.3 mm.
    for (width, overhangs) in [(65, false), (59, true)] {
        design = design.with(json!({
            "outline": {"width_mm": width, "height_mm": 45, "exact": false},
            "holes": {"count": 4, "diameter_mm": 2.7},
        }));
        let (layout, board) = design.finished().await;
        assert_eq!(depth(&board, part(&board, "U1"), 0.0, -12.75) < 0.0, overhangs);
        assert_eq!(codes(&layout, Severity::Warning).contains(&"layout-antenna-overhang"), overhangs);
    }
}

#[tokio::test]
async fn equal_channels_stand_in_an_even_row_with_labelled_terminals_and_insulated_contacts() {
    let design = Design::of(&support::script("layout/relays.py")).await;
    let (_, board) = design.finished().await;
    let steps = |references: [&str; 4]| {
        references.iter().map(|name| part(&board, name).at).tuple_windows().map(|(a, b)| b - a).collect_vec()
    };
    let (relays, transistors) = (steps(["K1", "K2", "K3", "K4"]), steps(["Q1", "Q2", "Q3", "Q4"]));
    assert!(relays.iter().chain(&transistors).all_equal(), "{relays:?} {transistors:?}");

    let terminal = part(&board, "LOAD 2");
    assert!(depth(&board, terminal, 5.08, 4.6) < 1.5, "the wires' side");
    assert_eq!(printed(terminal).into_iter().sorted().collect_vec(), ["COM2", "J4", "LOAD 2", "NC2", "NO2"]);
    let contact = &terminal.pads[1].shapes[0];
    assert!(board.pours().flat_map(|zone| &zone.fills).all(|(_, fill)| contact.gap(fill).mm() > 2.0));
}

#[tokio::test]
async fn lights_on_a_disc_form_a_ring_in_order() {
    let design = Design::of(&support::script("layout/ring.py")).await;
    let (_, board) = design
        .with(json!({"outline": {"width_mm": 48, "height_mm": 48, "exact": true, "round": true}}))
        .finished()
        .await;
    let centre = board.bounds().unwrap().centre();
    let first = part(&board, "D1").at - centre;
    for hour in 1..8 {
        let expected = first.rotated(-45.0 * f64::from(hour)) + centre;
        assert!(part(&board, &format!("D{}", hour + 1)).at.distance(expected).mm() < 0.05);
    }
}

#[tokio::test]
async fn the_ground_pour_keeps_away_from_an_isolated_input() {
    let source = pipeline::assets::Assets::default().text("data/reference/isolated_input.py").unwrap();
    let (_, board) = Design::of(&source).await.finished().await;
    let field = board.pads().filter(|(_, pad)| pad.net.starts_with("FIELD")).map(|(_, pad)| pad).collect_vec();
    assert!(field.len() >= 4);
    for ((layer, fill), pad) in board.pours().flat_map(|zone| &zone.fills).cartesian_product(field) {
        let gap = pad.shapes[0].gap(fill).mm();
        assert!(gap > 1.45 || !pad.layers.meets(*layer), "{} at {:?} is {gap} mm from the pour", pad.net, pad.at);
    }
}

#[tokio::test]
async fn power_flows_from_the_inlet_through_its_parts_to_the_outlet() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/buck-converter/recording/generate.1.json");
    let recorded: serde_json::Value = serde_json::from_slice(&std::fs::read(example).unwrap()).unwrap();
    let design = Design::of(recorded["answer"]["script"].as_str().unwrap()).await;
    let (_, board) = design.with(json!({"currents": [{"net": "+5V", "amps": 2}]})).finished().await;
    let along = |name: &str| {
        let [from_inlet, to_outlet] = ["J1", "J2"].map(|end| part(&board, name).at.distance(part(&board, end).at).mm());
        from_inlet / (from_inlet + to_outlet)
    };
    let (diode, reservoir, outputs) = (along("D1"), along("C1"), along("C6").min(along("C7")));
    assert!(diode < 0.5 && outputs > 0.5 && reservoir < outputs, "{diode} {reservoir} {outputs}");
    assert!(gap(part(&board, "L1"), part(&board, "U1"), "SW") < 4.0);
    assert!(gap(part(&board, "C4"), part(&board, "U1"), "VIN_PROT") < 2.0);
}

#[tokio::test]
async fn equal_motor_drivers_are_laid_out_alike_with_their_labels() {
    let design = Design::of(&support::script("layout/motors.py")).await;
    let (layout, board) = design.finished().await;
    let pairs = [["U1", "U2"], ["C1", "C3"], ["C2", "C4"], ["J1", "J2"]];
    let steps = pairs.map(|[first, second]| part(&board, second).at - part(&board, first).at);
    assert!(steps.iter().all_equal(), "{steps:?}");
    assert_eq!(printed(part(&board, "J2")).into_iter().sorted().collect_vec(), ["A", "B", "J2", "RIGHT"]);
    assert!(!codes(&layout, Severity::Note).contains(&"silk-no-room"));
}

#[tokio::test]
async fn a_reservoir_reaches_its_pin_in_a_row_of_lights() {
    let source = pipeline::assets::Assets::default().text("data/reference/addressable_leds.py").unwrap();
    let (layout, _) = Design::of(&source).await.finished().await;
    assert!(layout.figures.decoupling_mm.is_some_and(|gap| gap <= 3.0), "{:?}", layout.figures);
}
