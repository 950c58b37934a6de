//! Boards that one side or two layers cannot hold.

use pipeline::board::Step;
use pipeline::circuit::Severity;
use pipeline::kicad::board::Board;
use serde_json::json;

use super::{BOARD, Design, SUPPLY, codes};
use crate::support;

/// No track passes between these pins, so those of the outer rows must all go round the headers' ends.
const TANGLE: &str = r#"from skidl import *
land = "Connector_PinHeader_1.27mm:PinHeader_2x16_P1.27mm_Vertical"
first, second = (Part("Connector_Generic", "Conn_02x16_Odd_Even", footprint=land) for _ in range(2))
Net("GND").connect(first[1], second[1])
for pin in range(1, 32):
    first[pin + 1] += second[pin * 15 % 32 + 1]
"#;

async fn tangle() -> Design {
    Design::of(TANGLE).await.with(json!({"outline": {"width_mm": 23.5, "height_mm": 11, "exact": true}}))
}

#[tokio::test]
#[ignore = "takes a minute"]
async fn a_board_that_two_layers_cannot_route_gets_four_and_says_so() {
    let layout = tangle().await.try_layout().await.unwrap();
    assert_eq!((layout.figures.layers, codes(&layout, Severity::Error)), (4, Vec::new()));
    assert!(codes(&layout, Severity::Warning).contains(&"layout-four-layers"));
}

#[tokio::test]
async fn an_unfinished_board_is_returned_with_what_is_open() {
    let design = Design { stop_at: Some(Step { attempt: 1, router_steps: Some(20) }), ..tangle().await };
    let layout = design.try_layout().await.unwrap();
    let errors = codes(&layout, Severity::Error);
    assert!(layout.figures.unconnected > 0 && errors.contains(&"drc-unconnected-items"), "{errors:?}");
    assert_eq!(Board::parse(layout.files.text(BOARD).unwrap()).unwrap().footprints.len(), 2);
}

#[tokio::test]
async fn build_uses_the_back_of_a_full_board_unless_a_requirement_forbids_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("tiny.py"), format!("{SUPPLY}vin.drive = gnd.drive = POWER\n")).unwrap();
    let requirement =
        |id: u8, check: &str| format!("[[requirement]]\nid = 'R{id}'\ntext = 'Small'\ncheck = {{ {check} }}\n");
    let size = requirement(1, "kind = 'board_size', width = '11 mm', height = '9 mm', exact = false");
    for (more, out, exit, code) in [
        (String::new(), "both", 0, "layout-back-side"),
        (requirement(2, "kind = 'one_sided'"), "front", 1, "layout-size"),
    ] {
        std::fs::write(folder.path().join("requirements.toml"), format!("format = 1\n{size}{more}")).unwrap();
        let (status, result) =
            support::pipeline_json(folder.path(), &["build", "tiny.py", "--out", out, "--until", "layout"]);
        let is_found = result["findings"].as_array().unwrap().iter().any(|finding| finding["code"] == code);
        assert!(status == exit && is_found, "{result:#}");
    }
}
