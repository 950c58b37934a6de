//! The drawings follow the conventions of datasheets.

use pipeline::geometry::{Nm, Rect};
use pipeline::kicad::sexpr;
use pipeline::schematic::survey::{Kind, Survey};
use pipeline::schematic::{self, Drawing, Options};

use super::{ROOT, assert_readable, circuit, draw, library, options};
use crate::support;

fn survey(drawing: &Drawing) -> Survey {
    Survey::of(&sexpr::parse(drawing.files.text(ROOT).unwrap()).unwrap()).unwrap()
}

fn place(survey: &Survey, kind: Kind, name: &str) -> Rect {
    let items = survey.items.iter().filter(|item| item.kind == kind && item.name == name);
    items.map(|item| item.rect).reduce(Rect::union).unwrap_or_else(|| panic!("{name} is not drawn"))
}

#[tokio::test]
async fn a_switcher_runs_from_left_to_right() {
    let survey = survey(&draw(&support::circuit("good/buck.py").await).await);
    let at = |name| place(&survey, Kind::Symbol, name);
    assert!(["J1", "C1", "U1", "D1", "L1", "C3", "J2"].map(|name| at(name).centre().x).is_sorted());
    assert!(at("L1").width() > at("L1").height());
    assert!(["C1", "C2", "C3", "D1"].iter().all(|name| at(name).height() > at(name).width()));
    assert_eq!(at("C1").min.y, at("C2").min.y);
}

#[tokio::test]
async fn a_divider_stands_in_one_line_below_its_supply() {
    let circuit = circuit(&[("R1", "Device:R", "1=TAP 2=GND"), ("R2", "Device:R", "1=TAP 2=+5V")]).await;
    let survey = survey(&draw(&circuit).await);
    let (upper, lower) = (place(&survey, Kind::Symbol, "R2"), place(&survey, Kind::Symbol, "R1"));
    assert_eq!(upper.centre().x, lower.centre().x);
    assert!(upper.max.y < lower.min.y);
}

#[tokio::test]
async fn feedback_lies_across_its_amplifier() {
    let circuit = circuit(&[
        ("U1", "Amplifier_Operational:LM358", "1=OUT 2=N$1 3=GND 4=-12V 8=+12V"),
        ("R1", "Device:R", "1=IN 2=N$1"),
        ("R2", "Device:R", "1=OUT 2=N$1"),
    ])
    .await;
    let drawing = draw(&circuit).await;
    let survey = survey(&drawing);
    let (input, feedback) = (place(&survey, Kind::Symbol, "R1"), place(&survey, Kind::Symbol, "R2"));
    assert!(feedback.width() > feedback.height() && input.max.x < feedback.min.x);
    assert!(feedback.max.x < place(&survey, Kind::Text, "OUT").min.x);
    assert_eq!(drawing.links["R2"].nets["2"], "Net-(U1A--)", "the summing node is wired, with no label");
}

#[tokio::test]
async fn decoupling_capacitors_share_a_rail() {
    let circuit = support::circuit("good/rp2040.py").await;
    let survey = survey(&draw(&circuit).await);
    let on_core = circuit.parts.iter().filter(|part| part.ends() == Some(("+1V1", "GND")));
    let tops: Vec<Nm> = on_core.map(|part| place(&survey, Kind::Symbol, &part.reference).min.y).collect();
    assert_eq!(tops, [tops[0]; 3]);
}

#[tokio::test]
async fn notes_stand_in_their_blocks() {
    let circuit = support::circuit("good/rp2040.py").await;
    let long = "A sentence that is far too long for one line. ".repeat(12);
    let notes = [("USB Port", "Sinks 500 mA."), ("boot-flash", &long), ("thermal", "Keep it cool.")];
    let options = Options { notes: notes.map(|(block, note)| (block.into(), note.into())).into(), ..options() };
    let drawing = schematic::draft(&circuit, &library(&circuit).await, &options).unwrap();
    assert_readable("notes", &circuit, &drawing);
    let survey = survey(&drawing);
    let frame = |text| {
        let inside = place(&survey, Kind::Text, text).centre();
        survey.items.iter().position(|item| item.kind == Kind::Box && item.rect.contains(inside)).unwrap()
    };
    assert_eq!(frame("Sinks 500 mA."), frame("USB port"));
    assert_eq!(frame("Thermal: Keep it cool."), frame("Notes"));
}
