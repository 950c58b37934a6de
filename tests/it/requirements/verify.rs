use pipeline::kicad::board::Board;
use pipeline::kicad::cli;
use pipeline::requirements::{derive, intent};
use pipeline::rules::Analysis;
use serde_json::{Value, json};

use super::{Case, requiring, supply};
use crate::support;

fn sleep_budget(conditions: Value) -> Value {
    json!({"kind": "current_budget", "net": "VBAT", "mode": "sleep", "max": "20 uA", "conditions": conditions})
}

async fn sleeper(extra: &str, budget: Value) -> Case {
    let script = format!(
        "vbat, rail, key, sda = Net('VBAT'), Net('+3V3'), Net('KEY'), Net('SDA')\nport(vbat)\n\
         ldo = part('Regulator_Linear', 'MCP1700x-330xxTT')\nvbat += ldo['VI']\nrail += ldo['VO']\n\
         mcu = part('MCU_Microchip_ATtiny', 'ATtiny85-20S')\nrail += mcu['VCC']\ngnd += ldo['GND'], mcu['GND']\n\
         key & mcu[6] & part('Switch', 'SW_Push') & gnd\nrail & R('4k7') & sda & mcu[5]\nrail & R('47k') & mcu[1]\n\
         mcu[7] & R('330') & part('Device', 'LED', 'red')['A,K'] & gnd\n{extra}"
    );
    let case = Case::scripted(&script, [supply("VBAT", "3.7 V"), budget]).await;
    case.with_facts("ATtiny85-20S", &[("sleep_current", 5e-6), ("active_current", 3e-3)])
        .with_facts("MCP1700x-330xxTT", &[("active_current", 2e-6)])
}

#[tokio::test]
async fn a_pull_up_breaks_a_sleep_budget() {
    let met = sleeper("", sleep_budget(json!([]))).await.gives("vv").await;
    assert!(met.verdicts[1].evidence.contains("draws 7 µA"));
    let broken = sleeper("rail & R('10k') & key", sleep_budget(json!([]))).await.gives("vf").await;
    assert_eq!(broken.findings[0].identity(), "requirement-failed:R4:VBAT:Q2");
    assert!(broken.findings[0].message.contains("R4 330 µA (3.3 V / 10 kΩ while KEY is low)"));
    let released = sleep_budget(json!([{"kind": "hold", "net": "KEY", "voltage": "3.3 V"}]));
    sleeper("rail & R('10k') & key", released).await.gives("vv").await;
    sleeper("vbat & R('100k') & Net('SENSE') & R('47k') & gnd", sleep_budget(json!([]))).await.gives("vf").await;
}

#[tokio::test]
async fn a_budget_counts_driven_leds_and_is_not_verified_without_figures() {
    let running = |max| json!({"kind": "current_budget", "net": "VBAT", "mode": "active", "max": max});
    sleeper("", running("10 mA")).await.gives("vv").await;
    sleeper("", running("6 mA")).await.gives("vf").await;
    let unknown = sleeper(
        "chip = part('Sensor_Temperature', 'MCP9808_MSOP')\nrail += chip['V_{DD}']\ngnd += chip['GND']",
        sleep_budget(json!([])),
    )
    .await;
    assert_eq!(unknown.gives("vb").await.findings[0].code, "requirement-not-computed");
}

#[tokio::test]
async fn a_rail_needs_its_regulator_its_headroom_and_its_ratings() {
    let checks = |input| {
        [
            supply("+12V", input),
            json!({"kind": "rail_voltage", "net": "+5V", "expect": "5 V +-5%"}),
            json!({"kind": "rail_current", "net": "+5V", "current": "2.5 A"}),
        ]
    };
    let buck = Case::new(support::circuit("good/buck.py").await, checks("9 V to 16 V"));
    buck.gives("vvv").await;
    assert_eq!(buck.with_value("33uH 4A", "33uH 1A").gives("vvf").await.findings[0].refs, ["L1"]);
    buck.with_value("33uH 4A", "33uH").gives("vvb").await;
    assert!(
        Case { checks: checks("12 V to 38 V").into(), ..buck.clone() }.gives("fvv").await.findings[0]
            .refs
            .contains(&"C1".into())
    );
    let starved = Case { checks: checks("4.5 V to 12 V").into(), ..buck.clone() }.verify().await;
    assert!(starved.findings.iter().any(|finding| finding.subject.as_deref() == Some("Q2")));
    let mut held_off = buck.clone();
    held_off.circuit.parts.last_mut().unwrap().pins.iter_mut().find(|pin| pin.name.contains("OFF")).unwrap().net =
        Some("+12V".into());
    assert!(held_off.gives("vbv").await.verdicts[1].evidence.contains("regulator-disabled"));
    let mut bare = buck;
    bare.circuit.parts.retain(|part| part.reference != "U1");
    bare.gives("vff").await;
}

#[tokio::test]
async fn an_adjustable_rail_follows_its_divider_and_not_its_name() {
    let script = "vin, out = Net('VIN'), Net('+5V')\nport(vin)\nu = part('Regulator_Linear', 'LM317_TO-220')\n\
                  vin += u['VI']\nu['VO'] & out & R('240') & u['ADJ'] & R('715') & gnd";
    let case = Case::scripted(
        script,
        [supply("VIN", "12 V"), json!({"kind": "rail_voltage", "net": "+5V", "expect": "5 V +-7%"})],
    )
    .await;
    case.gives("vv").await;
    case.with_value("715", "1k").gives("vf").await;
}

#[tokio::test]
async fn a_formula_reads_the_circuits_values() {
    let input = json!({"name": "r", "reads": "resistance", "net": "PROG", "other_net": "GND"});
    let formula = json!({"kind": "formula", "expression": "1000 / r", "inputs": [input], "expect": "500 mA +-2%"});
    let case = Case::scripted("prog = Net('PROG')\nprog & R('3k') & gnd\nprog & R('6k') & gnd", [formula]).await;
    case.gives("v").await;
    case.with_value("3k", "2k").gives("f").await;
    case.with_value("3k", "3k 5%").gives("f").await;
}

#[tokio::test]
async fn parts_connections_and_packages_are_found_by_what_they_are() {
    let part = |role, name, count| json!({"kind": "part", "part": {"role": role, "name": name}, "count": count});
    let connection =
        |net, pin| json!({"kind": "connection", "net": net, "part": {"role": "microcontroller"}, "pin": pin});
    let circuit = support::circuit("good/rp2040.py").await;
    let met = [
        part("connector", "USB-C", 1),
        part("resistor", "5.1 kOhm", 2),
        part("crystal", "12 MHz", 1),
        part("ic", "W25Q16JVSSIQ|AT25", 1),
        part("connector", "2.54mm header", 3),
        part("capacitor", "0.1uF 0402", 10),
        json!({"kind": "no_part", "part": {"role": "resistor", "name": "trimmer|potentiometer"}}),
        connection("GPIO26", "GP26"),
        json!({"kind": "packages", "mounting": "surface_mount", "smallest_chip": "0402", "finest_pitch": "0.4 mm", "forbidden": ["BGA"]}),
    ];
    Case::new(circuit.clone(), met).gives("vvvvvvvvv").await;
    let unmet = [
        part("resistor", "5.1k", 3),
        part("resistor", "100k", 1),
        part("led", "red", 1),
        part("crystal", "2 MHz", 1),
        connection("GPIO26", "GPIO2"),
        connection("3V3", "IOVDD"),
        json!({"kind": "packages", "mounting": "through_hole"}),
        json!({"kind": "packages", "mounting": "any", "smallest_chip": "0603"}),
        json!({"kind": "packages", "mounting": "any", "finest_pitch": "0.5 mm"}),
        json!({"kind": "packages", "mounting": "any", "forbidden": ["qfn"]}),
        json!({"kind": "no_part", "part": {"role": "crystal"}}),
    ];
    let findings = Case::new(circuit, unmet).gives("fffffffffff").await.findings;
    assert!(findings[5].fix.as_ref().unwrap().ends_with("Is it +3V3?"));
    assert_eq!(findings[8].refs, findings[9].refs);
}

#[tokio::test]
async fn the_board_is_measured_once_there_is_one() {
    let files = support::demo("pic_programmer").await;
    let circuit = cli::netlist(&support::sandbox(), &files, "pic_programmer.kicad_sch").await.unwrap().circuit;
    let board = Board::parse(files.text("pic_programmer.kicad_pcb").unwrap()).unwrap();
    let derived = derive(&Analysis::new(&circuit, &[], &[]), Some(&board));
    assert!(derived.len() >= 3, "{derived:#?}");
    let own =
        Case { board: Some(board), ..Case::new(circuit, derived.iter().map(|requirement| json!(requirement.check))) };
    own.gives(&"v".repeat(derived.len())).await;

    let checks = vec![
        json!({"kind": "board_size", "width": "100 mm", "height": "161 mm"}),
        json!({"kind": "board_size", "width": "100 mm", "height": "161 mm", "exact": true}),
        json!({"kind": "board_size", "width": "100 mm", "height": "100 mm"}),
        json!({"kind": "layers", "count": 4}),
        json!({"kind": "holes", "count": 4, "diameter": "M4"}),
        json!({"kind": "holes", "count": 4, "diameter": "M3"}),
        json!({"kind": "holes", "count": 4, "spacing": "58 x 49 mm"}),
        json!({"kind": "one_sided"}),
    ];
    let mut measured = Case { checks, ..own };
    measured.gives("vfffvffv").await;
    measured
        .board
        .as_mut()
        .unwrap()
        .footprints
        .iter_mut()
        .find(|footprint| footprint.reference == "R1")
        .unwrap()
        .back = true;
    measured.gives("vfffvfff").await;
    Case { board: None, ..measured }.gives("pppppppp").await;
}

#[test]
fn layout_is_told_what_the_requirements_fix() {
    let requirements = requiring([
        json!({"kind": "board_size", "width": "65 mm", "height": "56 mm", "exact": true}),
        json!({"kind": "holes", "count": 4, "diameter": "M2.5", "spacing": "58 mm x 49 mm"}),
        json!({"kind": "layers", "count": 4}),
        json!({"kind": "rail_current", "net": "+5V", "current": "3 A"}),
    ]);
    let expected = json!({
        "outline": {"width_mm": 65.0, "height_mm": 56.0, "exact": true},
        "layers": 4,
        "holes": {"count": 4, "diameter_mm": 2.7, "spacing_x_mm": 58.0, "spacing_y_mm": 49.0},
        "currents": [{"net": "+5V", "amps": 3.0}],
    });
    assert_eq!(intent(&requirements, Default::default()), serde_json::from_value(expected).unwrap());
}
