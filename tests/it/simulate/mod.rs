//! Each measure, against a figure worked out by formula, and with a planted fault.

use serde_json::{Value, json};

use crate::requirements::{Case, supply};
use crate::support;

fn simulated(measure: Value, expect: &str, conditions: Value) -> Value {
    json!({"kind": "simulated", "measure": measure, "expect": expect, "conditions": conditions})
}

fn response(kind: &str, frequency: &str, expect: &str) -> Value {
    simulated(json!({"kind": kind, "input": "IN", "output": "OUT", "frequency": frequency}), expect, json!([]))
}

fn corner(filter: &str, expect: &str) -> Value {
    simulated(json!({"kind": "corner_frequency", "input": "IN", "output": "OUT", "filter": filter}), expect, json!([]))
}

fn voltage(net: &str, expect: &str, conditions: Value) -> Value {
    simulated(json!({"kind": "voltage", "net": net}), expect, conditions)
}

fn hold(net: &str, voltage: &str) -> Value {
    json!([{"kind": "hold", "net": net, "voltage": voltage}])
}

#[tokio::test]
async fn a_wrong_capacitor_fails_the_filter() {
    let checks = [
        corner("low_pass", "1 kHz +-10%"),
        response("attenuation", "10 kHz", ">= 70 dB"),
        response("gain", "100 Hz", "0 dB +-0.1 dB"),
    ];
    let filter = Case::new(support::circuit("good/filter.py").await, checks);
    let met = filter.gives("vvv").await;
    assert!(met.verdicts[0].evidence.contains("generic op-amp"));
    assert_eq!((met.plots.len(), met.plots[0].series.len(), met.plots[0].log_x), (3, 3, true));
    assert_eq!(filter.verify().await, met);
    let broken = filter.with_value("68n", "6.8n").gives("ffv").await;
    assert!(broken.findings[0].refs.iter().any(|reference| reference.starts_with('C')));

    let mut unpowered = filter;
    unpowered
        .circuit
        .parts
        .iter_mut()
        .flat_map(|part| &mut part.pins)
        .filter(|pin| pin.name == "V+")
        .for_each(|pin| pin.net = None);
    assert!(unpowered.verify().await.findings.iter().any(|finding| finding.is_error()));
}

#[tokio::test]
async fn corners_are_the_worst_case_of_the_tolerances() {
    // 1 / (2π · 10 kΩ · 10 nF) is 1591.5 Hz, and the corners are that over 1.01 · 1.05 and over 0.99 · 0.95.
    let checks = [
        corner("high_pass", "1500 Hz to 1693 Hz"),
        corner("high_pass", "1502 Hz to 1693 Hz"),
        corner("high_pass", "1500 Hz to 1691 Hz"),
        corner("low_pass", "1.6 kHz"),
    ];
    let case = Case::scripted("Net('IN') & C('10n') & Net('OUT') & R('10k') & gnd", checks).await;
    assert!(case.gives("vfff").await.findings[0].fix.as_ref().unwrap().starts_with("Only a corner misses"));
    case.with_value("10n", "10n 1%").gives("vvvf").await;
}

#[tokio::test]
async fn an_amplifier_has_its_gain_and_stays_within_its_supply() {
    let script = "rail, signal, out = Net('+5V'), Net('IN'), Net('OUT')\nport(rail)\nport(signal, out)\n\
                  u = part('Amplifier_Operational', 'MCP6001-OT')\nrail += u['V+']\ngnd += u['V-']\n\
                  signal += u[3]\nu[1] & out & R('90k') & u[4] & R('10k') & gnd";
    let checks = [
        response("gain", "1 kHz", "10 V/V +-2%"),
        voltage("OUT", "2 V +-2%", hold("IN", "0.2 V")),
        voltage("OUT", "10 V", hold("IN", "1 V")),
        response("gain", "1 MHz", "20 dB"),
    ];
    let case = Case::scripted(script, checks).await;
    case.gives("vvff").await;
    case.with_value("90k", "100k").gives("ffff").await;
}

#[tokio::test]
async fn led_currents_are_taken_in_the_on_state() {
    let script = "rail, drive = Net('+5V'), Net('DRIVE')\nport(rail)\nport(drive)\n\
                  mcu = part('MCU_Microchip_ATtiny', 'ATtiny85-20S')\nrail += mcu['VCC']\ngnd += mcu['GND']\n\
                  rail & R('620') & part('Device', 'LED', 'red')['A,K'] & mcu[6]\n\
                  q = part('Transistor_BJT', 'BC847')\ndrive & R('4k7') & q['B']\ngnd += q['E']\n\
                  rail & R('100') & part('Device', 'LED', 'blue')['A,K'] & q['C']";
    let current = |name, expect, conditions| {
        simulated(json!({"kind": "current", "part": {"role": "led", "name": name}}), expect, conditions)
    };
    let checks = [
        current("red", "5 mA +-10%", json!([])),
        current("blue", "18 mA +-15%", hold("DRIVE", "3.3 V")),
        current("blue", "<= 1 uA", hold("DRIVE", "0 V")),
        current("green", "5 mA", json!([])),
    ];
    let case = Case::scripted(script, checks).await;
    case.gives("vvvf").await;
    assert_eq!(case.with_value("620", "62").gives("fvvf").await.findings[0].refs[0], "R1");
    case.with_value("4k7", "470k").gives("vfvf").await;
}

#[tokio::test]
async fn edges_are_timed() {
    // With τ = 1 ms, 10% to 90% takes 2.197 ms and 63.2% is reached after 1 ms.
    let step = json!([{"kind": "step", "net": "IN", "from": "0 V", "to": "5 V"}]);
    let checks = [
        simulated(json!({"kind": "rise_time", "output": "OUT"}), "2.197 ms +-2.2%", step.clone()),
        simulated(json!({"kind": "delay", "output": "OUT", "threshold": "3.16 V"}), "1 ms +-2.2%", step.clone()),
        simulated(json!({"kind": "rise_time", "output": "OUT"}), "<= 3 ms", step),
    ];
    let case = Case::scripted("Net('IN') & R('10k') & Net('OUT') & C('100n 1%') & gnd", checks).await;
    case.gives("vvv").await;
    case.with_value("10k", "1k").gives("ffv").await;
    case.with_value("10k", "10M").gives("fff").await;
}

#[tokio::test]
async fn ripple_follows_the_inductor_and_the_capacitor() {
    // ΔI = 5.4 V · (1 − 5.4 / 12.4) / (33 µH · 150 kHz) = 0.616 A, or 30.8 mV in 50 mΩ; 20% more or less inductance gives 25.7 to 38.5.
    let load = json!([{"kind": "load", "net": "+5V", "value": "3 A"}]);
    let checks = [supply("+12V", "12 V"), simulated(json!({"kind": "ripple", "net": "+5V"}), "25 mV to 39.5 mV", load)];
    let buck = Case::new(support::circuit("good/buck.py").await, checks).with_value("330uF 25V", "330uF 25V 50mOhm");
    let buck = buck.with_facts("LM2596S-5", &[("switching_frequency", 150e3)]);
    buck.gives("vv").await;
    buck.with_value("33uH 4A", "10uH 4A").gives("vf").await;
    buck.with_value("330uF 25V 50mOhm", "3.3uF 25V 50mOhm").gives("vf").await;

    // A square wave through τ = 10 ms at 1 kHz: 5 V / (4 · f · τ) = 125 mV.
    let square = json!([{"kind": "square", "net": "IN", "low": "0 V", "high": "5 V", "frequency": "1 kHz"}]);
    let checks = [
        simulated(json!({"kind": "ripple", "net": "OUT"}), "125 mV +-3%", square.clone()),
        voltage("OUT", "2.5 V +-0.1%", square),
    ];
    let smoothed = Case::scripted("Net('IN') & R('10k') & Net('OUT') & C('1u 1%') & gnd", checks).await;
    smoothed.gives("vv").await;
    smoothed.with_value("10k", "1k").gives("fv").await;
}

#[tokio::test]
async fn a_rail_behind_a_diode_or_a_zener_is_simulated() {
    let script = "vin, safe = Net('VIN'), Net('+12V')\nport(vin)\nport(safe)\n\
                  vin & part('Device', 'D_Schottky', 'SS34')['A,K'] & safe & R('1k') & Net('VREF') & part('Device', 'D_Zener', '5.1V')['K,A'] & gnd";
    let load = json!([{"kind": "load", "net": "+12V", "value": "1 A"}]);
    let case = Case::scripted(
        script,
        [supply("VIN", "12 V"), voltage("+12V", "11.4 V to 11.8 V", load), voltage("VREF", "5.1 V +-6%", json!([]))],
    )
    .await;
    case.gives("vvv").await;
    let mut reversed = case.clone();
    let pins = &mut reversed.circuit.parts.iter_mut().find(|part| part.value == "SS34").unwrap().pins;
    (pins[0].net, pins[1].net) = (pins[1].net.clone(), pins[0].net.clone());
    reversed.gives("vff").await;
}

#[tokio::test]
async fn what_has_no_model_is_left_to_the_bench_and_text_never_reaches_the_deck() {
    let script = "rail, out = Net('+5V'), Net('OUT')\nport(rail)\nu = part('Amplifier_Current', 'INA180A1')\n\
                  rail += u['V+']\ngnd += u['GND']\nout += u[1]\nNet('IN') & u[3] & R('1k') & u[4] & gnd\n\
                  rail & R('10k\\n.control\\nquit\\n.endc') & Net('a b;\\n.end') & R('10k') & gnd";
    let checks = [
        response("gain", "1 kHz", "20 V/V"),
        voltage("a b;\n.end", "2.5 V +-1.1%", json!([])),
        voltage("+5V", "5 V", json!([])),
    ];
    let verification = Case::scripted(script, checks).await.gives("bvb").await;
    assert!(verification.verdicts[0].evidence.contains("U1 (INA180A1)"));
}

async fn reference(name: &str, checks: impl IntoIterator<Item = Value>) -> Case {
    let script = pipeline::assets::Assets::default().text(&format!("data/reference/{name}.py")).unwrap();
    Case::new(support::circuit_of(&script).await, checks)
}

#[tokio::test]
async fn adjustable_switchers_have_a_ripple() {
    let ripple = |net, load, expect| {
        simulated(json!({"kind": "ripple", "net": net}), expect, json!([{"kind": "load", "net": net, "value": load}]))
    };
    reference("buck", [supply("+12V", "9 V to 16 V"), ripple("+5V", "2 A", "2 mV to 50 mV")]).await.gives("vv").await;
    // A boost's capacitor carries the load alone while the switch is on, so its ripple grows with the load.
    let checks =
        [supply("+5V", "5 V"), ripple("+12V", "200 mA", "2 mV to 30 mV"), ripple("+12V", "1.5 A", "2 mV to 30 mV")];
    reference("boost", checks).await.gives("vvf").await;
}

#[tokio::test]
async fn switches_straps_and_shunt_references_are_understood() {
    let current = |amps| json!({"kind": "rail_current", "net": "LOAD_LOW", "current": amps});
    reference("low_side_switch", [supply("+12V", "12 V"), current("1 A"), current("50 A")]).await.gives("vvf").await;
    let asleep = json!({"kind": "current_budget", "net": "+3V3", "mode": "sleep", "max": "20 uA"});
    reference("esp32_c3", [supply("+3V3", "3.3 V"), asleep]).await.gives("vv").await;

    let script = "rail, out = Net('+12V'), Net('VREF')\nport(rail)\nu = part('Reference_Voltage', 'TL431DBZ')\n\
                  rail & R('1k') & out & u['K']\nout & R('10k') & u['REF'] & R('10.0k') & gnd\ngnd += u['A']";
    let shunt = Case::scripted(
        script,
        [supply("+12V", "12 V"), json!({"kind": "rail_voltage", "net": "VREF", "expect": "5 V +-4%"})],
    )
    .await;
    let shunt = shunt.with_facts("TL431DBZ", &[("reference_voltage", 2.495)]);
    shunt.gives("vv").await;
    shunt.with_value("10k", "15k").gives("vf").await;
}

#[tokio::test]
async fn an_edge_faster_than_the_op_amp_model_holds_is_not_verified() {
    let step = json!([{"kind": "step", "net": "IN", "from": "1 V", "to": "3 V"}]);
    let rise = |expect| simulated(json!({"kind": "rise_time", "output": "OUT"}), expect, step.clone());
    reference("sallen_key_low_pass", [rise("<= 1 ms"), rise("<= 1 us")]).await.gives("vb").await;
}

#[tokio::test]
async fn either_of_two_comparators_pulls_their_shared_output_low() {
    let script = r#"from skidl import *
rail, gnd, level, ok, high, low = (Net(name) for name in ("+5V", "GND", "LEVEL", "OK", "HIGH", "LOW"))
Part("Connector_Generic", "Conn_01x04", footprint="Connector_PinHeader_2.54mm:PinHeader_1x04_P2.54mm_Vertical")[1, 2, 3, 4] += rail, gnd, level, ok
Part("Comparator", "LM393", footprint="Package_SO:SOIC-8_3.9x4.9mm_P1.27mm")[1, 2, 3, 4, 5, 6, 7, 8] += ok, level, high, gnd, level, low, ok, rail
for value, top, bottom in (("20k", rail, high), ("20k", high, low), ("10k", low, gnd), ("10k", rail, ok)):
    top & Part("Device", "R", value=value, footprint="Resistor_SMD:R_0603_1608Metric") & bottom
"#;
    let checks = [
        voltage("OK", "<= 0.5 V", hold("LEVEL", "0.5 V")),
        voltage("OK", ">= 4 V", hold("LEVEL", "2 V")),
        voltage("OK", "<= 0.5 V", hold("LEVEL", "3.5 V")),
        supply("+5V", "5 V"),
    ];
    Case::new(support::circuit_of(script).await, checks).gives("vvvv").await;
}
