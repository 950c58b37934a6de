//! The drawings follow the conventions of datasheets.

use pipeline::geometry::{Nm, Point, Rect};
use pipeline::kicad::sexpr;
use pipeline::schematic::survey::{Kind, Survey};
use pipeline::schematic::{self, Drawing, Options};

use super::{ROOT, assert_readable, circuit, confirm, draw, library, options};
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

#[tokio::test]
async fn blocks_follow_the_power_whatever_order_the_script_has() {
    let terminal = "Connector:Screw_Terminal_01x02";
    let mut circuit = circuit(&[
        ("J1", terminal, "1=+3V3 2=GND"),
        ("U1", "Regulator_Linear:AMS1117-3.3", "1=GND 2=+3V3 3=+5V"),
        ("J2", terminal, "1=+5V 2=GND"),
    ])
    .await;
    for ((part, block), line) in circuit.parts.iter_mut().zip(["drain", "source", "middle"]).zip([1, 3, 2]) {
        (part.block, part.line) = (vec![block.into()], Some(line));
    }
    let survey = survey(&draw(&circuit).await);
    let [a, b, c] = ["Source", "Middle", "Drain"].map(|title| place(&survey, Kind::Text, title).min);
    let before = |a: Point, b: Point| a.y < b.y || a.y == b.y && a.x < b.x;
    assert!(before(a, b) && before(b, c), "{a:?} {b:?} {c:?}");
}

/// Where the middle of each symbol is drawn, once KiCad agrees that the drawing is the circuit.
async fn centres<const N: usize>(rows: &[(&str, &str, &str)], names: [&str; N]) -> [Point; N] {
    let circuit = circuit(rows).await;
    let drawing = draw(&circuit).await;
    assert_readable(names[0], &circuit, &drawing);
    let (_, violations) = confirm(&circuit, &drawing).await;
    assert!(violations.iter().all(|violation| violation.kind.ends_with("not_driven")), "{violations:?}");
    let survey = survey(&drawing);
    let pins = |name| survey.pins.iter().filter(move |pin| pin.reference == name).map(|pin| pin.at);
    names.map(|name| Rect::around(pins(name)).unwrap().centre())
}

#[tokio::test]
async fn load_capacitors_lie_side_by_side_beyond_their_crystal() {
    let rows = [
        ("U1", "MCU_Microchip_ATtiny:ATtiny85-20P", "2=XI 3=XO 4=GND 8=+5V"),
        ("Y1", "Device:Crystal", "1=XI 2=XO"),
        ("C1", "Device:C", "1=XI 2=GND"),
        ("C2", "Device:C", "1=XO 2=GND"),
    ];
    let [chip, crystal, first, second] = centres(&rows, ["U1", "Y1", "C1", "C2"]).await;
    assert_eq!(first.x, second.x);
    assert!(first.y < crystal.y && crystal.y < second.y);
    assert!(chip.x < crystal.x && crystal.x < first.x);
}

#[tokio::test]
async fn an_h_bridge_is_drawn_as_an_h() {
    let (high, low) = ("Transistor_FET:Q_PMOS_GDS", "Transistor_FET:Q_NMOS_GDS");
    let rows = [
        ("Q1", high, "1=A 2=N$1 3=+12V"),
        ("Q2", low, "1=B 2=N$1 3=GND"),
        ("Q3", high, "1=C 2=N$2 3=+12V"),
        ("Q4", low, "1=D 2=N$2 3=GND"),
        ("M1", "Motor:Motor_DC", "1=N$1 2=N$2"),
        ("J1", "Connector_Generic:Conn_01x06", "1=A 2=B 3=C 4=D 5=+12V 6=GND"),
    ];
    let [q1, q2, q3, q4, motor] = centres(&rows, ["Q1", "Q2", "Q3", "Q4", "M1"]).await;
    assert_eq!((q1.x, q1.y, q4.x, q4.y), (q2.x, q3.y, q3.x, q2.y));
    assert!(Rect { min: q1, max: q4 }.contains(motor));
}

#[tokio::test]
async fn a_rectifier_stands_between_its_inlet_and_its_regulator() {
    let rows = [
        ("J1", "Connector:Screw_Terminal_01x02", "1=N$1 2=N$2"),
        ("D1", "Device:D", "1=VRAW 2=N$1"),
        ("D2", "Device:D", "1=VRAW 2=N$2"),
        ("D3", "Device:D", "1=N$1 2=GND"),
        ("D4", "Device:D", "1=N$2 2=GND"),
        ("C1", "Device:C_Polarized", "1=VRAW 2=GND"),
        ("U1", "Regulator_Linear:L7805", "1=VRAW 2=GND 3=+5V"),
        ("C2", "Device:C", "1=+5V 2=GND"),
    ];
    let [d1, d2, d3, d4, inlet, regulator] = centres(&rows, ["D1", "D2", "D3", "D4", "J1", "U1"]).await;
    assert_eq!((d1.x, d1.y, d4.x, d4.y), (d3.x, d2.y, d2.x, d3.y));
    assert!([inlet.x, d1.x, d2.x, regulator.x].is_sorted() && d1.y < d3.y);
}

#[tokio::test]
async fn an_instrumentation_amplifier_has_its_gain_resistor_between_its_inputs() {
    let amplifier = "Amplifier_Operational:MCP6001-OT";
    let rows = [
        ("U1", amplifier, "1=A 2=GND 3=P 4=N$1 5=+5V"),
        ("U2", amplifier, "1=B 2=GND 3=N 4=N$2 5=+5V"),
        ("R1", "Device:R", "1=N$1 2=A"),
        ("R2", "Device:R", "1=N$2 2=B"),
        ("R3", "Device:R", "1=N$1 2=N$2"),
        ("J1", "Connector_Generic:Conn_01x06", "1=A 2=B 3=P 4=N 5=+5V 6=GND"),
    ];
    let stacked = centres(&rows, ["U1", "R1", "R3", "R2", "U2"]).await;
    assert!(stacked.map(|centre| centre.y).is_sorted());
    assert_eq!((stacked[0].x, stacked[1].x), (stacked[4].x, stacked[3].x));
}

#[tokio::test]
async fn a_stage_inside_a_feedback_loop_stands_after_the_amplifier() {
    let rows = [
        ("U1", "Amplifier_Operational:MCP6001-OT", "1=N$1 2=GND 3=SET 4=N$2 5=+5V"),
        ("Q1", "Transistor_FET:Q_NMOS_GDS", "1=N$1 2=LOAD 3=N$2"),
        ("R1", "Device:R", "1=N$2 2=GND"),
        ("J1", "Connector_Generic:Conn_01x04", "1=+5V 2=SET 3=LOAD 4=GND"),
    ];
    let [amplifier, transistor, shunt] = centres(&rows, ["U1", "Q1", "R1"]).await;
    assert!(amplifier.x < transistor.x && transistor.y < shunt.y);
}
