//! Requirements that look met and are not, each beside its twin that is.

use pipeline::circuit::facts::Origin;
use serde_json::{Value, json};

use super::{Case, supply};

fn budget(net: &str, max: &str, conditions: Value) -> Value {
    json!({"kind": "current_budget", "net": net, "mode": "active", "max": max, "conditions": conditions})
}

fn running(net: &str, max: &str) -> Value {
    budget(net, max, json!([]))
}

fn current(net: &str, current: &str) -> Value {
    json!({"kind": "rail_current", "net": net, "current": current})
}

fn simulated(kind: &str, net: &str, expect: &str, conditions: Value) -> Value {
    json!({"kind": "simulated", "measure": {"kind": kind, "net": net}, "expect": expect, "conditions": conditions})
}

#[tokio::test]
async fn a_declared_supply_is_solved_whatever_its_name_and_a_dead_one_proves_nothing() {
    let parts = "J1 | PANEL GND; R1 1k | PANEL A; LED1 red | A=A K=GND";
    let checks = [supply("panel", "12 V"), running("PANEL", "11 mA"), running("PANEL", "9 mA")];
    Case::noted(parts, checks).await.gives("vvf").await;
    let dead = budget("PANEL", "1 mA", json!([{"kind": "hold", "net": "PANEL", "voltage": "0 V"}]));
    let verification = Case::noted(parts, [supply("PANEL", "12 V"), dead]).await.gives("vb").await;
    assert!(verification.verdicts[1].evidence.contains("not found to be a live rail"));
}

#[tokio::test]
async fn a_rail_that_is_named_after_a_voltage_still_follows_its_supply() {
    let input = json!({"name": "v", "reads": "voltage", "net": "+12V", "other_net": "GND"});
    let halved = json!({"kind": "formula", "expression": "v / 2", "inputs": [input], "expect": "<= 7 V"});
    for link in ["D1 Device:D_Schottky | A=VIN K=+12V", "F1 | VIN +12V"] {
        let parts = format!("J1 | VIN GND; {link}; C1 10uF 16V | +12V GND; R1 10k | +12V A; LED1 red | A=A K=GND");
        let checks = |range| [supply("VIN", range), running("VIN", "1.3 mA"), halved.clone()];
        Case::noted(&parts, checks("9 V to 14 V")).await.gives("vvv").await;
        Case::noted(&parts, checks("6 V to 18 V")).await.gives("fff").await;
    }
}

#[tokio::test]
async fn a_supply_comes_in_by_an_input_and_not_against_a_diode() {
    for (parts, status) in [
        ("J1 | RAW GND; D1 | A=RAW K=VIN", "v"),
        ("J1 | RAW GND; D1 | K=RAW A=VIN", "f"),
        ("J1 OUT | VIN GND; C1 1u | VIN GND", "f"),
    ] {
        Case::noted(parts, [supply("VIN", "12 V")]).await.gives(status).await;
    }
}

#[tokio::test]
async fn a_budget_adds_its_load_and_takes_the_higher_of_two_untrusted_figures() {
    let parts = "J1 | +5V GND; U1 Timer:NE555D | VCC=+5V GND=GND";
    let loaded = |max| budget("+5V", max, json!([{"kind": "load", "net": "+5V", "value": "10 mA"}]));
    let mut case = Case::noted(parts, [running("+5V", "4 mA"), loaded("14 mA"), loaded("12 mA")]).await;
    case.gives("vvf").await;
    case = case.with_facts("NE555D", &[("active_current", 6e-3)]);
    case.facts[0].facts[0].source = Origin::Model.into();
    case.gives("fff").await;
    case.facts[0].facts[0].value = 1e-3;
    case.gives("vvf").await;
    case.facts[0].facts[0].source = Origin::User.into();
    case.gives("vvv").await;
}

#[tokio::test]
async fn a_budget_leaves_out_nothing_that_a_chip_feeds() {
    let follower =
        "J1 | +5V IN GND; U1 Amplifier_Operational:MCP6001-OT | 1=OUT 2=GND 3=IN 4=OUT 5=+5V; R1 10k | OUT GND";
    let case = Case::noted(follower, [running("+5V", "1 mA")]).await;
    case.gives("v").await;
    case.with_value("10k", "100").gives("b").await;

    let bridge =
        "J1 | +5V GND; U1 Interface_USB:FT232RL | VCC=+5V GND=GND 3V3OUT=+3V3; R1 10k | +3V3 A; LED1 red | A=A K=GND";
    let case = Case::noted(bridge, [running("+5V", "16 mA")]).await;
    case.gives("v").await;
    case.with_value("10k", "100").gives("f").await;

    let display =
        "J1 | +5V GND; R1 10k | +5V GND; U1 Display_Character:KCSA02-105 | 3=+5V 7=SEGMENT; R2 220 | SEGMENT GND";
    Case::noted(display, [running("+5V", "1 mA")]).await.gives("b").await;
}

#[tokio::test]
async fn a_current_is_followed_through_resistors_switches_and_rectifiers() {
    let checks = |net| [supply("+5V", "5 V"), current(net, "400 mA")];
    let dropper = Case::noted("J1 | +5V GND; R1 0.1 @0603 | +5V VOUT; J2 OUT | VOUT GND", checks("VOUT")).await;
    dropper.gives("vv").await;
    dropper.with_value("0.1", "10").gives("vf").await;

    let parts = "J1 | +5V GND; F1 1A | +5V VF; U1 Power_Management:TPS22917DBV | VIN=VF GND=GND ON=VF VOUT=VOUT; J2 OUT | VOUT GND";
    let switched = Case::noted(parts, checks("VOUT")).await.with_facts("TPS22917DBV", &[("max_current", 2.0)]);
    switched.gives("vv").await;
    switched.with_value("1A", "100mA").gives("vf").await;

    let mut buck =
        Case::new(crate::support::circuit("good/buck.py").await, [supply("+12V", "12 V"), current("+5V", "2.5 A")]);
    let catch = buck
        .circuit
        .parts
        .iter_mut()
        .find(|part| part.symbol.contains("Schottky") || part.symbol.starts_with("Diode:"));
    catch.unwrap().value = "SS14".into();
    assert!(buck.gives("vf").await.verdicts[1].evidence.contains("rated for 1 A"));
}

#[tokio::test]
async fn nothing_passes_for_lying_idle() {
    let off = simulated("voltage", "GATE", "<= 0.5 V", json!([]));
    let pressed = simulated("voltage", "GATE", "<= 0.5 V", json!([{"kind": "press", "net": "GATE"}]));
    let square = json!([{"kind": "square", "net": "PWM", "low": "0 V", "high": "5 V", "frequency": "1 kHz"}]);
    let parts = "J1 | GATE LOAD PWM GND; Q1 Transistor_FET:AO3400A | G=GATE D=LOAD S=GND; R1 100k | GATE GND";
    let case = Case::noted(parts, [off, pressed, simulated("ripple", "GATE", "<= 1 mV", square)]).await;
    case.gives("vfb").await;
    assert!(case.with_value("100k", "100k DNP").gives("ffb").await.verdicts[0].evidence.contains("floats"));

    let rail = json!({"kind": "rail_voltage", "net": "+3V3", "expect": "3.3 V"});
    let fed_from =
        |net| format!("J1 | VIN GND; U1 Regulator_Linear:AMS1117-3.3 | VI={net} VO=+3V3 GND=GND; C1 22u | +3V3 GND");
    Case::noted(&fed_from("VIN"), [supply("VIN", "5 V"), rail.clone()]).await.gives("vv").await;
    Case::noted(&fed_from("RAW"), [supply("VIN", "5 V"), rail]).await.gives("vb").await;
}

#[tokio::test]
async fn a_mismatch_is_taken_at_its_worst_corner() {
    let input = |name, net| json!({"name": name, "reads": "resistance", "net": net, "other_net": "GND"});
    let inputs = [input("a", "A"), input("b", "B")];
    let within = |expect| json!({"kind": "formula", "expression": "abs(a - b)", "inputs": inputs, "expect": expect});
    let checks = [within("<= 201 Ohm"), within("<= 150 Ohm"), within("<= 1e308 cm")];
    Case::noted("R1 10k | A GND; R2 10k | B GND", checks).await.gives("vff").await;
}

#[tokio::test]
async fn a_part_is_fitted_and_of_the_very_kind() {
    let part = |role, name| json!({"kind": "part", "part": {"role": role, "name": name}, "count": 1});
    let parts = "J1 Connector:USB_B_Micro USB connector | VBUS=+5V GND=GND; R1 10k DNP | +5V GND";
    let checks = [
        part("connector", "USB micro B"),
        part("connector", "USB-C"),
        part("connector", "USB C"),
        part("resistor", "10k"),
    ];
    Case::noted(parts, checks).await.gives("vfff").await;
}
