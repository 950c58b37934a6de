use pipeline::circuit::Severity::{Error, Warning};

use super::catalog;
use crate::support;

const SOT_23: &str = "Package_TO_SOT_SMD:SOT-23";
const R_0603: &str = "Resistor_SMD:R_0603_1608Metric";

#[tokio::test]
async fn a_wrong_choice_is_named_with_a_way_out() {
    let catalog = catalog().await;
    for (symbol, footprint, severity, code, fix) in [
        ("Device:Resistor", R_0603, Error, "symbol-unknown", "mean Device:R "),
        ("Connector:Conn_01x02", R_0603, Error, "symbol-unknown", "mean Connector_Generic:Conn_01x02 "),
        ("Device:R", "Resistors_SMD:R_0805", Error, "footprint-unknown", "mean Resistor_SMD:R_0805_2012Metric "),
        ("Device:R", "", Error, "footprint-missing", R_0603),
        ("Device:Q_NPN", SOT_23, Error, "pin-without-pad", "Transistor_BJT:Q_NPN_BEC"),
        ("Regulator_Linear:AP2112K-3.3", SOT_23, Error, "pin-without-pad", "SOT-23-5"),
        ("Device:Crystal", "Crystal:Crystal_SMD_3225-4Pin_3.2x2.5mm", Error, "pad-without-pin", "Crystal_GND24"),
        ("Device:D", SOT_23, Warning, "pad-without-pin", "D_SOD-123"),
        ("Regulator_Linear:AMS1117-3.3", SOT_23, Warning, "package-mismatch", "SOT-223"),
    ] {
        let findings = catalog.check_choice(symbol, footprint);
        let [finding] = findings.as_slice() else { panic!("{symbol}: {findings:?}") };
        assert!(
            finding.severity == severity && finding.code == code && finding.fix.as_ref().unwrap().contains(fix),
            "{finding}"
        );
    }
    assert_eq!(catalog.check_choice("Device:R", R_0603), []);
    assert_eq!(catalog.check_choice("Mechanical:MountingHole", "MountingHole:MountingHole_3.2mm_M3"), []);
}

#[tokio::test]
async fn a_circuit_is_checked_part_by_part_and_gets_its_library() {
    let (catalog, mut circuit) = (catalog().await, support::circuit("good/buck.py").await);
    assert_eq!(catalog.check_circuit(&circuit), []);
    let library = catalog.library_for(&circuit).unwrap();
    for part in &circuit.parts {
        assert!(
            !library.symbols[&part.symbol].contains("(extends") && library.footprints[&part.footprint].contains("(pad")
        );
    }

    let diode = circuit.parts.iter_mut().find(|part| part.value == "SS54").unwrap();
    diode.footprint = "Diode_SMD:SMC".into();
    let (reference, line) = (diode.reference.clone(), diode.line);
    let findings = catalog.check_circuit(&circuit);
    assert_eq!((findings.len(), &findings[0].refs, findings[0].line), (1, &vec![reference], line));
    assert!(catalog.library_for(&circuit).unwrap_err().to_string().contains("did you mean Diode_SMD:D_SMC "));
}
