use futures::future::join_all;
use pipeline::assets::Assets;
use pipeline::circuit::Severity;
use pipeline::files::Files;
use pipeline::knowledge::Reference;
use pipeline::{rules, script};

use super::knowledge;
use crate::catalog::catalog;
use crate::support;

/// Every error and warning that a script earns on its way to a verified circuit.
pub async fn complaints(source: &str) -> Vec<String> {
    let executed = script::execute(&support::sandbox(), source, &Files::default()).await.unwrap();
    let mut findings = [script::validate(source, None), executed.findings, executed.erc].concat();
    if let Some(circuit) = &executed.circuit {
        findings.extend(catalog().await.check_circuit(circuit));
        findings.extend(rules::check(&rules::Analysis::new(circuit, &[], &[])));
    }
    findings.iter().filter(|finding| finding.severity != Severity::Note).map(ToString::to_string).collect()
}

#[tokio::test]
async fn every_reference_circuit_passes_every_check() {
    let references = Reference::all(&Assets::default()).unwrap();
    assert!(references.len() >= 20);
    let all = join_all(references.iter().map(|reference| complaints(&reference.script))).await;
    let named = references
        .iter()
        .zip(all)
        .flat_map(|(reference, found)| found.into_iter().map(|text| format!("{}: {text}", reference.name)));
    let named: Vec<String> = named.collect();
    assert!(named.is_empty(), "{}", named.join("\n"));
}

#[tokio::test]
async fn other_parameters_give_the_values_of_the_formulas() {
    let references = Reference::all(&Assets::default()).unwrap();
    for (name, changes, value) in [
        ("buck", [("buck(v12, v5, gnd)", "buck(v12, v5, gnd, volts=3.3)"), ("+5V", "+3V3")].as_slice(), "22.1k"),
        ("boost", &[("boost(v5, v12, gnd)", "boost(v5, v12, gnd, volts=9)"), ("+12V", "+9V")], "140k"),
        ("lipo_charger", &[("lipo_charger(v5, vbat, gnd)", "lipo_charger(v5, vbat, gnd, milliamps=100)")], "10k"),
        ("sallen_key_low_pass", &[("(v5, gnd, signal, out)", "(v5, gnd, signal, out, hertz=500)")], "22.6k"),
    ] {
        let script = &references.iter().find(|reference| reference.name == name).unwrap().script;
        let script = changes.iter().fold(script.clone(), |script, (old, new)| script.replace(old, new));
        assert!(support::circuit_of(&script).await.parts.iter().any(|part| part.value == value), "{name}");
    }
}

#[tokio::test]
async fn references_follow_the_chosen_parts_and_the_blocks() {
    let knowledge = knowledge().await;
    let names = |symbols: &[&str], blocks: &[&str]| -> Vec<String> {
        knowledge.references_for(symbols, blocks, 8).iter().map(|reference| reference.name.clone()).collect()
    };
    assert_eq!(names(&["Device:R", "Regulator_Linear:AP2112K-1.8", "MCU_RaspberryPi:RP2040"], &[]), ["ldo", "rp2040"]);
    assert_eq!(names(&["Amplifier_Operational:MCP6001-OT"], &["1 kHz low-pass filter"]), ["sallen_key_low_pass"]);
    for (block, name) in [
        ("Steps 24 V down to 5 V with a step-down converter", "buck"),
        ("Type-C connector that supplies the board", "usb_c_sink"),
        ("STM32G031 with SWD header", "stm32f103"),
        ("Drives the 12 V relay coil from a GPIO", "low_side_switch"),
        ("RS-485 interface", "rs485_transceiver"),
        ("Non-inverting amplifier with a gain of 5", "non_inverting_amplifier"),
        ("Inverting amplifier", "inverting_amplifier"),
        ("Charges the Li-ion cell: charger at 300 mA", "lipo_charger"),
    ] {
        assert_eq!(names(&[], &[block]), [name], "{block}");
    }
    assert_eq!(names(&["Device:LED"], &["A light that can show when power is on"]), [""; 0]);
    assert!(!knowledge.references()[0].passage().text.contains("__main__"));
}

#[test]
fn a_users_reference_joins_ours() {
    let mut files = Files::default();
    files.insert("data/reference/our_sensor.py", "\"\"\"Our sensor.\"\"\"\n");
    let folder = support::folder_with(&files);
    let all = Reference::all(&Assets::new(Some(folder.path().into()))).unwrap();
    assert_eq!(all.iter().find(|reference| reference.name == "our_sensor").unwrap().title(), "Our sensor.");
    assert!(all.iter().any(|reference| reference.name == "buck"));
}
