use pipeline::model::strict_schema;
use pipeline::requirements::{Calculation, Refusal, Requirement, check_plan, rail_hints};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::requiring;

const BRIEF: &str = "# Rev 2 supply\n\n1. Input 9–16 V on a 5.08 mm screw terminal.\n\
    2. Output 3V3 ±3% at 1.5A, from an LM2596S-3V3 (see https://example.org/5V-note).\n\
    3. Sleep below 20 µA.\n4. At most 50 x 30 mm, 0603 parts or larger.\n";

fn plan() -> Vec<Requirement> {
    let mut plan = requiring([
        json!({"kind": "supply", "net": "VIN", "voltage": "9 V to 16 V"}),
        json!({"kind": "rail_voltage", "net": "+3V3", "expect": "3.3 V +-3%"}),
        json!({"kind": "rail_current", "net": "+3V3", "current": "1500 mA"}),
        json!({"kind": "current_budget", "net": "VIN", "mode": "sleep", "max": "20 uA"}),
        json!({"kind": "board_size", "width": "5 cm", "height": "30 mm"}),
        json!({"kind": "connection", "net": "VIN", "part": {"role": "connector", "name": "screw"}}),
    ]);
    plan[1].quote = "Output 3V3 ±3% at 1.5A".into();
    plan[3].quote = "sleep below 20 uA".into();
    plan[5].quote = "a 5.08 mm screw terminal".into();
    plan
}

fn complaints_with(at: usize, check: Value) -> String {
    let mut plan = plan();
    plan[at].check = serde_json::from_value(check).unwrap();
    check_plan(BRIEF, &plan, &[]).join("\n")
}

#[test]
fn a_whole_plan_passes_and_names_its_rails() {
    assert_eq!(check_plan(BRIEF, &plan(), &[]), [""; 0]);
    let hints: Vec<_> =
        rail_hints(&plan()).iter().map(|hint| format!("{} {} {:?}", hint.net, hint.volts, hint.amps)).collect();
    assert_eq!(hints, ["VIN 12.5 V None", "+3V3 3.3 V Some(Amps(1.5))"]);
}

#[test]
fn a_number_that_is_dropped_or_loosened_is_named() {
    let layers = json!({"kind": "layers", "count": 2});
    assert!(complaints_with(2, layers.clone()).contains("the brief's 1.5 A is in no requirement"));
    assert!(complaints_with(4, layers).contains("the brief's 50 mm"));
    assert!(
        complaints_with(0, json!({"kind": "supply", "net": "VIN", "voltage": "12 V"})).contains("the brief's 16 V")
    );
    let loose = json!({"kind": "rail_voltage", "net": "+3V3", "expect": "3.3 V +-10%"});
    assert!(complaints_with(1, loose).contains("the brief's 3 %"));
    let loose = json!({"kind": "current_budget", "net": "VIN", "mode": "sleep", "max": "200 uA"});
    assert!(complaints_with(3, loose).contains("the brief's 20 µA"));
    assert_eq!(complaints_with(1, json!({"kind": "rail_voltage", "net": "+3V3", "expect": "3.201 to 3.399 V"})), "");
}

#[test]
fn checks_that_could_prove_nothing_are_refused() {
    let voltage = json!({"kind": "voltage", "net": "OUT"});
    for (check, complaint) in [
        (json!({"kind": "rail_voltage", "net": "+5V", "expect": "about five"}), "is not like 3.3 V"),
        (json!({"kind": "rail_current", "net": "+5V", "current": "5 V"}), "must be in A"),
        (json!({"kind": "rail_voltage", "net": "VIN", "expect": "12 V"}), "would prove nothing"),
        (json!({"kind": "part", "part": {}, "count": 1}), "matches every part"),
        (
            json!({"kind": "formula", "expression": "1000 / 2000", "inputs": [], "expect": "0.5 A"}),
            "no value from the circuit",
        ),
        (
            json!({"kind": "simulated", "measure": {"kind": "rise_time", "output": "OUT"}, "expect": "<= 1 ms"}),
            "one `step`",
        ),
        (
            json!({"kind": "simulated", "measure": voltage, "expect": "1 V", "conditions": [{"kind": "hold", "net": "OUT", "voltage": "1 V"}]}),
            "would prove nothing",
        ),
    ] {
        assert!(complaints_with(5, check.clone()).contains(complaint), "{}", complaints_with(5, check));
    }
}

#[test]
fn ids_quotes_bench_tests_and_calculations_are_checked() {
    let mut plan = plan();
    plan[1].id = "q1".into();
    plan[2].quote = "must be cheap".into();
    plan.extend(requiring([
        json!({"kind": "bench", "procedure": "Scope it", "at": "+3V3", "expected": "under 50 mV"}),
    ]));
    (plan[6].id, plan[6].text) = ("B1".into(), "Low output ripple".into());
    let heat = Calculation {
        name: "heat".into(),
        expression: "9 * 1.5".into(),
        unit: "W".into(),
        at_least: None,
        at_most: Some(1.0),
    };
    let complaints = check_plan(BRIEF, &plan, &[heat]);
    let expected = [
        "q1: the id is used twice",
        "Q3: the brief does not say",
        "B1: this can be computed",
        "heat = 9 * 1.5 = 13.5 W, but",
    ];
    assert_eq!(complaints.len(), expected.len(), "{complaints:#?}");
    assert!(complaints.iter().zip(expected).all(|(complaint, start)| complaint.starts_with(start)), "{complaints:#?}");
}

#[test]
fn limits_are_read_in_every_usual_spelling() {
    for (text, volts) in [
        ("5V", 5.0),
        ("3V3", 3.3),
        ("5 V ± 250 mV", 5.0),
        ("5 +/- 0.5 V", 5.0),
        ("−12 V ±5 %", -12.0),
        ("-13 V to -11 V", -12.0),
        ("3.0-4.2V", 3.6),
        ("9..15 VDC", 12.0),
        ("800 to 1000 mV", 0.9),
    ] {
        let hints = rail_hints(&requiring([json!({"kind": "supply", "net": "V", "voltage": text})]));
        assert_eq!(hints.first().map(|hint| hint.volts.0), Some(volts), "{text}");
    }
}

#[test]
fn the_schemas_suit_strict_mode() {
    strict_schema(schemars::schema_for!(Requirement).into()).unwrap();
    strict_schema(schemars::schema_for!(Refusal).into()).unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_a_limit_or_a_complaint(text in r"([0-9]|1e400|[-+±.,%x –µ]|to|<=|V|mA|k|dB|°C|Ω){0,9}") {
        let plan = requiring([json!({"kind": "supply", "net": "V", "voltage": text})]);
        let is_refused = check_plan(&text, &plan, &[]).iter().any(|complaint| complaint.starts_with("Q1: "));
        prop_assert_eq!(is_refused, rail_hints(&plan).is_empty());
    }
}

#[test]
fn a_tolerance_may_be_checked_by_its_two_ends_but_not_widened() {
    let complaints = |expect: &str| {
        let mut plan = requiring([json!({"kind": "rail_voltage", "net": "+5V", "expect": expect})]);
        plan[0].quote = "5 V ±0.2 V".into();
        check_plan("Make 5 V ±0.2 V.", &plan, &[]).join("\n")
    };
    assert!(!complaints("4.8 V to 5.2 V").contains("in no requirement"));
    assert!(complaints("4.5 V to 5.5 V").contains("0.2 V is in no requirement"));
}
