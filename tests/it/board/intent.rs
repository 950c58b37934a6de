//! What the brief asks for.

use pipeline::Error;
use pipeline::circuit::Severity;
use pipeline::geometry::Point;
use pipeline::kicad::board::Board;
use serde_json::json;

use super::{BOARD, Design, SUPPLY, codes, margins, part};

#[tokio::test]
async fn outline_holes_edges_layers_and_distances_are_as_asked() {
    let design = Design::of(SUPPLY).await.with(json!({
        "outline": {"width_mm": 45, "height_mm": 30.2, "exact": true},
        "layers": 4,
        "holes": {"count": 4, "diameter_mm": 2.7, "spacing_x_mm": 33, "spacing_y_mm": 23, "inset_mm": 3.5},
        "edges": [{"part": "source", "edge": "bottom"}, {"part": "3V3", "edge": "right"}, {"part": "HDMI", "edge": "top"}],
        "keep_apart": [{"first": "MCP1700", "second": "LED", "distance_mm": 12}],
    }));
    let (layout, board) = design.finished().await;
    assert_eq!(design.violations(&layout).await, [""; 0]);
    assert_eq!(codes(&layout, Severity::Warning), ["layout-intent-unmatched"]);
    let bounds = board.bounds().unwrap();
    assert_eq!(bounds.max - bounds.min, Point::from_mm(45.0, 30.2));
    let mut holes = ["H1", "H2", "H3", "H4"].map(|hole| part(&board, hole).at - bounds.min);
    holes.sort();
    assert_eq!(holes, [(3.5, 3.5), (3.5, 26.5), (36.5, 3.5), (36.5, 26.5)].map(|(x, y)| Point::from_mm(x, y)));
    assert!(margins(&board, part(&board, "SOURCE").courtyard().unwrap())[3] < 1.0);
    assert!(margins(&board, part(&board, "SENSOR").courtyard().unwrap())[1] < 1.0);
    assert!(part(&board, "U1").at.distance(part(&board, "D1").at).mm() > 12.0);
    assert_eq!((board.copper.len(), board.pours().filter(|zone| !zone.fills.is_empty()).count()), (4, 4));
}

#[tokio::test]
async fn a_small_disc_takes_parts_on_the_back_only_if_allowed() {
    let outline = json!({"width_mm": 12.5, "height_mm": 12.5, "exact": true, "round": true});
    let design = Design::of(SUPPLY).await.with(json!({"outline": outline, "back_side": true}));
    let (layout, board) = design.finished().await;
    assert!(board.footprints.iter().any(|footprint| footprint.back));
    assert!(codes(&layout, Severity::Note).contains(&"layout-back-side"));
    assert!(!part(&board, "D1").back, "a light is there to be seen");
    assert!(board.edges().all(|(at, _)| (at.distance(board.bounds().unwrap().centre()).mm() - 6.25).abs() < 0.01));

    let layout = design.with(json!({"outline": outline})).try_layout().await.unwrap();
    assert_eq!(codes(&layout, Severity::Error), ["layout-size"]);
    let board = Board::parse(layout.files.text(BOARD).unwrap()).unwrap();
    assert!(board.footprints.iter().all(|footprint| !footprint.back) && layout.figures.unconnected == 0);
}

#[tokio::test]
async fn holes_of_the_wrong_size_in_the_circuit_fail() {
    let hole = "Part(\"Mechanical\", \"MountingHole\", footprint=\"MountingHole:MountingHole_2.2mm_M2\")\n";
    let design = Design::of(&format!("{SUPPLY}{hole}")).await.with(json!({"holes": {"count": 2, "diameter_mm": 3.2}}));
    assert_eq!(codes(&design.try_layout().await.unwrap(), Severity::Error), ["layout-holes"]);
}

#[tokio::test]
async fn impossible_numbers_are_refused_before_any_work() {
    let design = Design::of(SUPPLY).await.with(json!({
        "outline": {"width_mm": -4, "height_mm": 1e9, "exact": false},
        "layers": 3,
        "currents": [{"net": "+5V", "amps": 1e6}],
    }));
    let Err(Error::Failed { findings, .. }) = design.try_layout().await else { panic!("the intent was accepted") };
    let subjects: Vec<_> = findings.iter().filter_map(|finding| finding.subject.as_deref()).collect();
    assert_eq!(subjects, ["outline.width_mm", "outline.height_mm", "currents.amps", "layers"]);
}
