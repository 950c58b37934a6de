//! Reading an answer, and the complaints that go back to the model.

use pipeline::model::{Ending, Reply, parse_answer};
use serde_json::{Value, json};

use super::request;
use super::schemas::turn_schema;

fn complaint(answer: Value) -> String {
    parse_answer(&Reply::given(answer.to_string(), ""), &turn_schema()).unwrap_err()
}

#[test]
fn wrappings_do_not_change_the_answer() {
    let clean = r#"{"part": "```R```"}"#;
    for wrapping in
        ["@", "\u{feff}@\r\n", "```json\r\n@\r\n```", "Here:\n````\n@\n````\nDone.", "<think>{?}</think>\n@"]
    {
        let answer = parse_answer(&Reply::given(wrapping.replace('@', clean), ""), &request().schema);
        assert_eq!(answer, Ok(json!({"part": "```R```"})), "{wrapping}");
    }
}

#[test]
fn an_unfinished_refused_or_malformed_answer_is_not_used() {
    let deep = "[".repeat(100_000);
    for (text, ending, words) in [
        (r#"{"part": "R"}"#, Ending::CutOff, "cut off"),
        (r#"{"part": "R"}"#, Ending::Refused, "refused"),
        (r#"{"part": "R"} {"part": "C"}"#, Ending::Complete, "not valid JSON"),
        ("", Ending::Complete, "not valid JSON"),
        (&deep, Ending::Complete, "not valid JSON"),
        ("{}", Ending::Complete, "\"part\" is a required property"),
    ] {
        let complaint = parse_answer(&Reply { ending, ..Reply::given(text, "") }, &request().schema).unwrap_err();
        assert!(complaint.contains(words), "{complaint}");
    }
}

#[test]
fn a_complaint_is_about_the_alternative_that_was_meant() {
    assert_eq!(
        complaint(json!({"action": {"kind": "choose", "pins": [1, 300]}, "side": "Left"})),
        "The answer does not follow the schema:\n\
         - at /action/pins/1: 300 is greater than the maximum of 255\n\
         - at /side: \"Left\" is not one of [\"Top\",\"Bottom\"]"
    );
    let unknown = complaint(json!({"action": {"kind": "guess", "pins": []}, "side": null}));
    assert!(unknown.contains("search") && unknown.contains("choose"), "{unknown}");
}

#[test]
fn a_complaint_stays_short() {
    let pins = vec!["x".repeat(1000); 500];
    assert!(complaint(json!({"action": {"kind": "choose", "pins": pins}, "side": null})).len() < 2000);
}
