//! The strict form of schemars' and users' schemas.

use std::collections::BTreeMap;

use pipeline::model::{Reply, parse_answer, strict_schema};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use schemars::{JsonSchema, schema_for};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
pub struct Turn {
    /// What to do next.
    action: Action,
    /// Which way up.
    side: Option<Side>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Action {
    /// Look for a part.
    Search(Query),
    Choose {
        #[schemars(length(max = 2))]
        pins: Vec<u8>,
    },
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Query {
    #[schemars(length(max = 20))]
    description: String,
    volts: Option<f64>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
enum Side {
    /// The component side.
    Top,
    /// The solder side.
    Bottom,
}

pub fn turn_schema() -> Value {
    strict_schema(schema_for!(Turn).to_value()).unwrap()
}

fn holding(property: Value) -> Value {
    json!({"type": "object", "properties": {"it": property}})
}

#[track_caller]
fn assert_refused(schema: Value, words: &str) {
    let reason = strict_schema(schema).unwrap_err();
    assert!(reason.contains(words), "{reason}");
}

#[test]
fn a_derived_schema_becomes_strict_and_keeps_its_order_and_meaning() {
    let schema = turn_schema();
    let text = schema.to_string();
    assert!(["$ref", "$defs", "$schema", "oneOf", "format", "title"].iter().all(|word| !text.contains(word)), "{text}");
    assert_eq!(schema["required"], json!(["action", "side"]));
    let search = &schema["properties"]["action"]["anyOf"][0];
    assert_eq!(search["required"], json!(["kind", "description", "volts"]));
    assert_eq!(search["additionalProperties"], false);
    assert_eq!(search["description"], "Look for a part.");
    assert_eq!(
        schema["properties"]["side"]["anyOf"][0],
        json!({"description": "\"Top\": The component side.\n\"Bottom\": The solder side.", "type": "string", "enum": ["Top", "Bottom"]})
    );
    let answer = r#"{"action": {"kind": "search", "description": "LDO", "volts": null}, "side": "Top"}"#;
    let turn: Turn = serde_json::from_value(parse_answer(&Reply::given(answer, ""), &schema).unwrap()).unwrap();
    let action = Action::Search(Query { description: "LDO".into(), volts: None });
    assert_eq!(turn, Turn { action, side: Some(Side::Top) });
}

#[test]
fn a_type_may_be_used_twice_but_not_inside_itself() {
    let part = json!({"$ref": "#/definitions/part"});
    let schema = |inner: &Value| json!({"properties": {"a": part, "b": part}, "definitions": {"part": inner}});
    assert_eq!(strict_schema(schema(&json!({"enum": ["R"]}))).unwrap()["properties"]["b"]["type"], "string");
    assert_refused(schema(&holding(part.clone())), "`a.it` is recursive");
    assert_refused(holding(json!({"$ref": "#"})), "`it` is recursive");
}

#[test]
fn what_strict_mode_cannot_say_is_refused_with_its_place() {
    assert_refused(holding(schema_for!(BTreeMap<String, u8>).to_value()), "`it` is a map");
    assert_refused(holding(schema_for!(Vec<(u8, u8)>).to_value()), "`it[]` is a tuple");
    assert_refused(holding(json!(true)), "`it` may be anything");
    assert_refused(holding(json!({"$ref": "other.json"})), "not in this schema");
    assert_refused(holding(json!({"type": "string", "not": {}})), "uses `not`");
    assert_refused(holding(json!({"type": "string", "pattern": "R"})), "does not start with ^");
    assert_refused(holding(json!({"type": "text"})), "not a valid JSON Schema");
    assert_refused(schema_for!(Action).to_value(), "top level must be one object");
}

#[test]
fn the_providers_limits_are_checked() {
    let nested = |levels| (0..levels).fold(json!({"type": "string"}), |inner, _| holding(inner));
    assert!(strict_schema(nested(10)).is_ok());
    assert_refused(nested(11), "deeper than 10");
    assert_refused(holding(json!({"enum": (0..1001).collect::<Vec<_>>()})), "1001 enum values");
    let properties: BTreeMap<_, _> = (0..5001).map(|index| (index.to_string(), json!({"type": "null"}))).collect();
    assert_refused(json!({"properties": properties}), "5001 properties");
}

#[test]
fn references_that_multiply_are_refused() {
    let reference = |index: usize| json!({"$ref": format!("#/$defs/{index}")});
    let mut definitions: Vec<_> = (1..20).map(|next| json!({"anyOf": vec![reference(next); 4]})).collect();
    definitions.push(json!({"type": "null"}));
    assert_refused(json!({"properties": {"it": reference(0)}, "$defs": definitions}), "too large");
}

fn any_schema() -> impl Strategy<Value = Value> {
    let leaves = vec![
        json!({"type": ["string", "null"]}),
        json!({"const": "a", "description": "The first."}),
        json!({"type": "integer", "format": "uint8", "minimum": 0}),
        json!({"$ref": "#/properties/it"}),
        json!(7),
    ];
    prop::sample::select(leaves).prop_recursive(4, 12, 2, |inner| {
        (inner.clone(), inner, 0..4).prop_map(|(first, second, shape)| match shape {
            0 => json!({"properties": {"type": first, "$ref": second}}),
            1 => json!({"type": "array", "items": first}),
            2 => json!({"oneOf": [first, second]}),
            _ => json!({"allOf": [first], "description": "Wrapped."}),
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_strict_schema_is_its_own_strict_form(schema in any_schema()) {
        if let Ok(strict) = strict_schema(holding(schema)) {
            prop_assert_eq!(strict_schema(strict.clone()), Ok(strict));
        }
    }
}
