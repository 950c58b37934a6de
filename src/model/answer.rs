//! From a reply's text to a value that is known to follow the schema.

use itertools::Itertools;
use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use serde_json::Value;

use super::exchange::{Ending, Reply};
use super::variables::shorten;

const MOST_COMPLAINTS: usize = 12;

/// The error is worded for the model, to be sent back with the request.
pub fn parse_answer(reply: &Reply, schema: &Value) -> Result<Value, String> {
    match reply.ending {
        Ending::Complete => {}
        Ending::CutOff => {
            return Err("The answer was cut off at the output limit. Give a complete answer that is shorter.".into());
        }
        Ending::Refused => {
            return Err(format!(
                "The request was refused: {:?}. Answer in the schema's form.",
                shorten(&reply.text, 300)
            ));
        }
    }
    let answer = serde_json::from_str(unwrapped(&reply.text))
        .map_err(|cause| format!("The answer is not valid JSON: {cause}. Give one JSON object and nothing else."))?;
    let validator = jsonschema::validator_for(schema).map_err(|cause| format!("The schema is not valid: {cause}"))?;
    let mut complaints = validator.iter_errors(&answer).flat_map(|error| explain(&error)).unique();
    let listed = complaints.by_ref().take(MOST_COMPLAINTS).map(|complaint| format!("\n- {complaint}")).join("");
    let more = if complaints.next().is_some() { "\n- and more of the kind" } else { "" };
    drop(complaints);
    if listed.is_empty() { Ok(answer) } else { Err(format!("The answer does not follow the schema:{listed}{more}")) }
}

/// Without the byte-order mark, the thoughts of a local reasoning model, or a code fence.
fn unwrapped(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim();
    let thought = text.strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    let text = thought.map_or(text, |(_, answer)| answer.trim());
    if text.starts_with('{') {
        return text;
    }
    let fenced = text.split_once("```").and_then(|(_, rest)| rest.rsplit_once("```"));
    fenced.map_or(text, |(inside, _)| {
        inside.trim_end_matches('`').trim_start_matches('`').trim_start_matches(char::is_alphabetic)
    })
}

/// "Matches no alternative" helps nobody, so this reports on the alternative that was meant.
fn explain(error: &ValidationError) -> Vec<String> {
    let place = error.instance_path().to_string();
    if let ValidationErrorKind::AnyOf { context } = error.kind() {
        let objections =
            context.iter().map(|errors| errors.iter().filter(|inner| rules_out(inner, &place)).collect_vec());
        let meant = context.iter().filter(|errors| !errors.iter().any(|inner| rules_out(inner, &place)));
        return match meant.min_by_key(|errors| errors.len()) {
            Some(errors) => errors.iter().flat_map(explain).collect(),
            None => vec![shorten(&objections.flatten().flat_map(explain).unique().join("; or "), 800)],
        };
    }
    let value = shorten(&error.instance().to_string(), 60);
    let place = if place.is_empty() { "the top level" } else { &place };
    match error.kind() {
        ValidationErrorKind::Enum { options } => {
            vec![format!("at {place}: {value} is not one of {}", shorten(&options.to_string(), 400))]
        }
        _ => vec![shorten(&format!("at {place}: {}", error.masked_with(value)), 400)],
    }
}

/// Whether `error` shows another alternative to be meant: the value has another type, or another tag.
fn rules_out(error: &ValidationError, alternative: &str) -> bool {
    let place = error.instance_path().as_str();
    let is_member = place.rsplit_once('/').is_some_and(|(parent, _)| parent == alternative);
    match error.kind() {
        ValidationErrorKind::Type { .. } => place == alternative,
        ValidationErrorKind::Enum { options } => is_member && options.as_array().is_some_and(|tags| tags.len() == 1),
        _ => false,
    }
}
