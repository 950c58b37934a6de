//! Voltages, currents, facts and waivers.

use pipeline::circuit::facts::{Fact, FactKind, Origin, PartFacts};
use pipeline::circuit::quantity::{Amps, Volts};
use pipeline::circuit::{Circuit, Severity, has_errors};
use pipeline::rules::{self, Analysis, Basis, RailHint, Waiver};

const SUPPLY: &str = "# supply
J1 12V IN | VIN GND; D1 Device:D_Schottky | A=VIN K=RAW; C1 1u | RAW GND; C2 1u | OUT GND
U1 Regulator_Linear:LM317_TO-220 | VI=RAW VO=OUT ADJ=ADJ; R1 240 | OUT ADJ; R2 720 | ADJ GND
R3 10k | OUT KEY; SW1 | KEY GND; R4 300 | OUT A; LED1 red | A=A K=GND; R5 30k | OUT TAP; R6 20k | TAP GND
U2 Sensor_Temperature:MCP9700Ax-ETT | 1=OUT 2=T 3=GND; J2 | T TAP GND; C3 100n | OUT GND";

async fn supply() -> Circuit {
    super::boards(SUPPLY).await.remove(0).circuit
}

fn supply_max(part: &str, value: f64, origin: Origin) -> [PartFacts; 1] {
    let facts = vec![Fact { kind: FactKind::SupplyMax, value, pin: None, source: origin.into() }];
    [PartFacts { part: part.into(), facts, needs: Vec::new() }]
}

#[tokio::test]
async fn voltages_and_loads_follow_from_the_parts() {
    let circuit = supply().await;
    let analysis = Analysis::new(&circuit, &[], &[]);
    let rails: Vec<_> =
        analysis.rails().map(|(net, voltage)| (net, voltage.nominal.to_string(), voltage.basis)).collect();
    assert_eq!(
        rails,
        [
            ("OUT", "5 V".into(), Basis::Regulator),
            ("RAW", "11.7 V".into(), Basis::Name),
            ("VIN", "12 V".into(), Basis::Name)
        ]
    );
    assert_eq!(analysis.voltage("OUT").unwrap().how, "U1 regulates to 1.25 V × (1 + 720 Ω / 240 Ω) = 5 V");

    let loads = analysis.loads("VIN");
    let draw = |reference| {
        let load = loads.iter().find(|load| load.reference == reference).unwrap();
        [load.sleep, load.active].map(|amps| amps.map(|amps| (amps.0 * 1e6).round()))
    };
    assert_eq!(draw("R3"), [Some(0.0), Some(500.0)]);
    assert_eq!(draw("R5"), [Some(100.0); 2]);
    assert_eq!(draw("R4"), [Some(10321.0); 2]);
    assert_eq!(draw("U2"), [None; 2]);
}

#[tokio::test]
async fn the_plan_is_held_against_the_parts() {
    let circuit = supply().await;
    let codes = |volts, amps| {
        let hint = RailHint { net: "OUT".into(), volts: Volts(volts), amps: Some(Amps(amps)), supply: None };
        let findings = rules::check(&Analysis::new(&circuit, &[], &[hint]));
        findings.into_iter().filter(|finding| finding.is_error()).map(|finding| finding.code).collect::<Vec<_>>()
    };
    assert_eq!(codes(5.0, 0.1), [""; 0]);
    assert_eq!(codes(3.3, 0.1), ["regulator-output"]);
    assert_eq!(codes(5.0, 1.0), ["regulator-load"]);
}

#[tokio::test]
async fn a_recollection_neither_raises_nor_hides_an_error() {
    let mut circuit = supply().await;
    let severity = |circuit: &Circuit, facts: &[PartFacts]| {
        let findings = rules::check(&Analysis::new(circuit, facts, &[]));
        findings.iter().find(|finding| finding.code == "supply-range").map(|finding| finding.severity)
    };
    let sensor = "Sensor_Temperature:MCP9700Ax-ETT";
    assert_eq!(severity(&circuit, &[]), None);
    assert_eq!(severity(&circuit, &supply_max(sensor, 3.6, Origin::Datasheet)), Some(Severity::Error));
    assert_eq!(severity(&circuit, &supply_max(sensor, 3.6, Origin::Model)), Some(Severity::Warning));

    circuit.parts.iter_mut().find(|part| part.reference == "U2").unwrap().value = "TMP102".into();
    assert_eq!(severity(&circuit, &supply_max("TMP102", 5.5, Origin::Model)), Some(Severity::Error));
    assert_eq!(severity(&circuit, &supply_max("TMP102", 5.5, Origin::User)), None);
}

#[tokio::test]
async fn a_declared_rail_still_needs_a_source() {
    let mut circuit = supply().await;
    circuit.parts.retain(|part| part.reference != "D1");
    circuit.declared_rails.insert("RAW".into());
    assert!(
        super::check(&circuit)
            .iter()
            .any(|finding| finding.is_error() && finding.code == "supply-undriven" && finding.nets == ["RAW"])
    );
}

#[tokio::test]
async fn a_waiver_needs_a_reason_and_a_finding() {
    let findings = super::check(&crate::support::circuit("faulty/breadboard_3v3.py").await);
    let waive = |identity: &str, reason: &str| {
        rules::waive(findings.clone(), &[Waiver { identity: identity.into(), reason: reason.into() }])
    };
    let waived = waive("led-reversed:D1:GND", "it shows a reversed supply");
    assert!(!has_errors(&waived) && waived[0].message.ends_with("(waived: it shows a reversed supply)"));
    for (waived, code) in [
        (waive("led-reversed:D1:GND", " "), "waiver-without-reason"),
        (waive("led-reversed:D2", "gone"), "waiver-stale"),
    ] {
        assert!(has_errors(&waived) && waived.last().unwrap().code == code);
    }
}
