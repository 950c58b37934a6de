//! The examples from their recordings to fab files, judged by kicad-cli and nothing of ours.

use std::collections::BTreeSet;
use std::path::Path;

use pipeline::circuit::Circuit;
use pipeline::files::Files;
use pipeline::record::Trace;
use pipeline::sandbox::Job;
use pipeline::schematic::quality;
use serde_json::Value;

use super::script::*;
use crate::support;

#[track_caller]
fn recorded(desk: &Desk, name: &str, exit_code: i32) -> Value {
    let brief = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name).join("brief.md");
    expect(exit_code, desk.command("run --model recorded --out out").arg("--brief").arg(brief))
}

fn joined_pins(circuit: &Circuit) -> BTreeSet<BTreeSet<String>> {
    let nets = circuit.nets().into_values().filter(|pins| pins.len() > 1);
    nets.map(|pins| pins.iter().map(ToString::to_string).collect()).collect()
}

async fn ends_with_a_clean_board_and_replays(name: &str) {
    let desk = Desk::new().await;
    recorded(&desk, name, 0);
    let made = snapshot(&desk.path("out"));
    let files =
        Files(made.keys().map(|path| (path.clone(), std::fs::read(desk.path("out").join(path)).unwrap())).collect());
    let judge = r#"set -e
        kicad-cli sch erc --severity-error --exit-code-violations -o erc.txt "$1.kicad_sch"
        kicad-cli pcb drc --severity-error --exit-code-violations --schematic-parity -o drc.txt "$1.kicad_pcb"
        kicad-cli sch export netlist -o nets.txt "$1.kicad_sch""#;
    let output = support::sandbox()
        .run(Job::new(["sh", "-c", judge, "sh", name]).files(files.clone()).collect("*.txt"))
        .await
        .unwrap();
    assert!(output.succeeded(), "{:?} {:?}", output.files.text("erc.txt"), output.files.text("drc.txt"));

    let circuit: Circuit = Trace::read(&desk.path("out")).unwrap().output("verify", "circuit").unwrap().unwrap();
    let exported = pipeline::kicad::netlist::parse(output.files.text("nets.txt").unwrap()).unwrap();
    assert_eq!(joined_pins(&exported), joined_pins(&circuit));
    let drawn = quality::measure(&files, &circuit).unwrap();
    assert!(drawn.faults.is_empty() && drawn.wired_share() >= 0.8, "{drawn:?}");
    assert!(made.keys().any(|path| path.starts_with("fab/") && path.ends_with(".zip")));

    desk.expect(0, "replay out --out again");
    assert_eq!(snapshot(&desk.path("again")), made);
    assert!(desk.agents_asked().is_empty());
}

#[tokio::test]
async fn usb_c_power() {
    ends_with_a_clean_board_and_replays("usb-c-power").await;
}

#[tokio::test]
async fn buck_converter() {
    ends_with_a_clean_board_and_replays("buck-converter").await;
}

#[tokio::test]
async fn audio_filter() {
    ends_with_a_clean_board_and_replays("audio-filter").await;
}

#[tokio::test]
async fn temperature_logger() {
    ends_with_a_clean_board_and_replays("temperature-logger").await;
}

#[tokio::test]
async fn impossible_battery() {
    assert_eq!(recorded(&Desk::new().await, "impossible-battery", 4)["status"], "refused");
}
