use pipeline::Error;
use pipeline::requirements::{Calculation, Refusal, evaluate};
use proptest::prelude::*;

fn step(name: &str, expression: &str, at_most: Option<f64>) -> Calculation {
    Calculation { name: name.into(), expression: expression.into(), unit: "W".into(), at_least: None, at_most }
}

fn value(expression: &str) -> Result<f64, String> {
    Ok(evaluate(&[step("max_load", "4", None), step("e", "2", None), step("x", expression, None)])?[2].value)
}

#[test]
fn expressions_are_read_as_people_write_them() {
    for (expression, expected) in [
        ("1 / (2 * pi * 1e3 * 1e-6)", 159.154_943),
        ("max_load * e", 8.0),
        ("max(max_load, 7) + min(1, e)", 8.0),
        ("max(min(1, 5), min(3, 4))", 3.0),
        ("max_load ** 2 - 10 - 2", 4.0),
        ("24 / max_load / e", 3.0),
        ("3 × sqrt(max_load)", 6.0),
        ("20 * log10(1 / 10)", -20.0),
        ("1 - e ^ 2", -3.0),
        ("exp(-e ^ 2)", 0.018_315_6),
    ] {
        assert!((value(expression).unwrap() - expected).abs() < 1e-5, "{expression} = {:?}", value(expression));
    }
}

#[test]
fn an_expression_without_a_value_says_why() {
    for (expression, cause) in [
        ("later + 1", "`later` is not defined"),
        ("10k * 2", "write `10k` as a plain number"),
        ("1 / 0", "no finite value"),
        ("2 *", "not a complete expression"),
        ("1 < 2", "`<` is not arithmetic"),
        (&"(".repeat(9999), "longer than"),
    ] {
        assert!(value(expression).unwrap_err().contains(cause), "{:?}", value(expression));
    }
}

const BRIEF: &str = "Deliver 12 V at 2 A from a 5 V, 500 mA USB port.";

fn refusal(calculations: Vec<Calculation>) -> Refusal {
    Refusal { reason: "Too little power.".into(), calculations, counter_proposal: "12 V at 180 mA.".into() }
}

#[test]
fn a_proven_refusal_exits_4_with_our_arithmetic() {
    let proof = refusal(vec![step("out", "12 * 2", None), step("input", "out / 1.0", Some(2.5))]).recompute(BRIEF);
    let error = Error::from(proof.unwrap());
    assert_eq!((error.exit_code() as u8, error.findings().len()), (4, 1));
    assert!(error.to_string().contains("input = out / 1.0 = 24 W, but it must be at most 2.5 W"), "{error}");
    assert!(error.to_string().contains("12 V at 180 mA"));
}

#[test]
fn a_refusal_that_the_arithmetic_does_not_show_is_sent_back() {
    let complaint = |calculations| refusal(calculations).recompute(BRIEF).unwrap_err();
    assert!(complaint(vec![step("out", "12 * 0.2", Some(2.5))]).contains("no calculation breaks its bound"));
    assert!(complaint(vec![]).contains("no calculation breaks its bound"));
    assert!(complaint(vec![step("out", "7 * 7", Some(3.0))]).contains("number that was asked for"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_expression_panics(expression in r"(max|min|sqrt|pi|e|µ|[0-9]|1e999|[-+*/^(),. ]){0,12}") {
        prop_assert!(value(&expression).is_ok_and(f64::is_finite) || value(&expression).is_err());
    }
}
