//! Whole boards.

use pipeline::board::Step;
use pipeline::circuit::Severity;
use pipeline::kicad::board::{Board, Layers};

use super::{BOARD, Design, SUPPLY, codes, compact_board, gap, part};
use crate::support;

#[tokio::test]
async fn the_rp2040_is_finished_on_two_layers_with_its_capacitors_at_their_pins() {
    let design = Design::of(&support::script("good/rp2040.py")).await;
    let (layout, board) = design.finished().await;
    assert_eq!(design.violations(&layout).await, [""; 0]);
    assert_eq!(board.copper.len(), 2);
    assert!(board.pours().all(|zone| zone.net == "GND" && !zone.fills.is_empty()));
    assert_eq!(board.pours().map(|zone| zone.layers).collect::<Vec<_>>(), [Layers::FRONT, Layers::BACK]);

    let decoupling = design.circuit.decoupling();
    assert_eq!(decoupling.len(), 15);
    for found in decoupling {
        let mut chip = part(&board, &found.supply.part.reference).clone();
        chip.pads.retain(|pad| pad.number == found.supply.pin.number);
        assert!(
            gap(part(&board, &found.capacitor.reference), &chip, found.net) <= 3.0,
            "{}",
            found.capacitor.reference
        );
    }
    let crystal = part(&board, "Y1");
    assert!(gap(crystal, part(&board, "RP2040"), &crystal.pads[0].net) < 5.0);

    let apart = part(&board, "LEFT").at - part(&board, "RIGHT").at;
    for mm in [apart.x.mm(), apart.y.mm()] {
        assert!(
            (mm / 2.54 - (mm / 2.54).round()).abs() < 0.005,
            "the headers are {mm} mm apart, off a breadboard's grid"
        );
    }
}

#[tokio::test]
async fn a_buck_converter_has_a_tight_hot_loop_and_tracks_for_its_current() {
    let design = Design::of(&support::script("good/buck.py")).await;
    let (_, board) = design.finished().await;
    let chip = part(&board, "U1");
    assert!(gap(part(&board, "1uF 50V"), chip, "+12V") < 3.0);
    assert!(gap(part(&board, "SS54"), chip, "SW") < 4.0);
    let tab = chip.pads.iter().filter(|pad| pad.net == "GND").max_by_key(|pad| pad.size.x).unwrap();
    assert!(board.pours().any(|zone| zone.priority > 0 && zone.outline.contains(tab.at) && !zone.fills.is_empty()));
    for net in ["+12V", "SW", "+5V"] {
        let widest = board.tracks.iter().filter(|track| track.net == net).map(|track| track.width).max().unwrap();
        assert!(widest.mm() >= 1.37, "{net} carries 3 A on {widest} mm");
    }
}

#[tokio::test]
async fn equal_inputs_give_equal_bytes_and_another_seed_another_board() {
    let mut design = Design::of(SUPPLY).await;
    let (first, second) = tokio::join!(compact_board(), design.finished());
    assert_eq!(first.0, second.0);
    assert_eq!(first.0.stopped_at, None);
    design.settings.seed = 1;
    assert_ne!(design.finished().await.0.files, first.0.files);
}

#[tokio::test]
async fn a_run_out_of_time_returns_its_board_and_can_be_repeated() {
    let mut design = Design::of(SUPPLY).await;
    design.settings.time_limit = 0;
    let hurried = design.try_layout().await.unwrap();
    assert!(matches!(hurried.stopped_at, Some(Step { attempt: 1, .. })));
    assert_eq!(Board::parse(hurried.files.text(BOARD).unwrap()).unwrap().footprints.len(), 7);
    (design.settings.time_limit, design.stop_at) = (3600, hurried.stopped_at);
    assert_eq!(design.try_layout().await.unwrap().files, hurried.files);
}

#[tokio::test]
async fn a_board_that_is_not_the_schematics_fails() {
    let mut design = Design::of(SUPPLY).await;
    design.library.footprints.retain(|id, _| !id.starts_with("LED"));
    design.circuit.parts.iter_mut().filter(|part| part.reference == "R1").for_each(|part| part.value = "2k".into());
    let layout = design.try_layout().await.unwrap();
    assert_eq!(
        codes(&layout, Severity::Error),
        ["drc-footprint-symbol-mismatch", "drc-missing-footprint", "layout-no-footprint"]
    );
}

#[tokio::test]
async fn a_rounded_corner_keeps_clear_of_an_edge_connector() {
    Design::of(&support::script("layout/ports.py")).await.finished().await;
}

/// Prints how every sample and reference circuit ends.
#[tokio::test]
#[ignore = "takes minutes"]
async fn every_sample_circuit_is_finished() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = ["tests/circuits/good", "tests/circuits/fixed", "tests/circuits/layout", "data/reference"];
    let mut scripts: Vec<_> = folders
        .iter()
        .flat_map(|folder| root.join(folder).read_dir().unwrap())
        .map(|entry| entry.unwrap().path())
        .collect();
    scripts.sort();
    for script in scripts {
        let design = Design::of(&std::fs::read_to_string(&script).unwrap()).await;
        let started = std::time::Instant::now();
        let (layout, _) = design.finished().await;
        println!("{} {:.1?} {:?}", script.display(), started.elapsed(), layout.figures);
        assert!(!codes(&layout, Severity::Warning).contains(&"layout-decoupling-far"));
        assert_eq!(design.violations(&layout).await, [""; 0]);
    }
}

#[tokio::test]
async fn the_vias_in_an_exposed_pad_join_the_pour_solidly() {
    let source = r#"from skidl import *
package = "Package_SO:HTSSOP-16-1EP_4.4x5mm_P0.65mm_EP3.4x5mm_Mask2.46x2.31mm_ThermalVias"
driver = Part("Driver_Motor", "DRV8833PWP", footprint=package)
supply = Part("Connector_Generic", "Conn_01x02", footprint="Connector_PinHeader_2.54mm:PinHeader_1x02_P2.54mm_Vertical")
Net("+5V").connect(driver["VM"], supply[1])
Net("GND").connect(driver["GND"], supply[2])
"#;
    let (layout, _) = Design::of(source).await.finished().await;
    assert!(layout.findings.iter().all(|finding| finding.code != "drc-starved-thermal"));
}
