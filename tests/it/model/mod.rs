//! Model back ends.

mod answers;
mod choice;
mod exchanges;
pub mod fake;
mod limits;
mod llama_cpp;
#[cfg(unix)]
mod logins;
mod recordings;
mod schemas;

use pipeline::assets::Assets;
use pipeline::model::{Budget, Limits, Models, Reply, Request, Settings, strict_schema};
use pipeline::{Error, Result};
use serde_json::json;

fn request() -> Request {
    let schema = json!({"type": "object", "properties": {"part": {"type": "string"}}});
    Request {
        agent: "planner".into(),
        role: "design".into(),
        stage: "plan".into(),
        sequence: 1,
        instructions: "You plan circuits.".into(),
        input: "A 3.3 V supply.".into(),
        schema: strict_schema(schema).unwrap(),
        max_output_tokens: 1000,
    }
}

/// Settings from TOML, in an environment that holds only `variables`.
fn settings(text: &str, variables: &[(&str, &str)]) -> Settings {
    Settings { variables: variables.iter().copied().collect(), ..toml::from_str(text).unwrap() }
}

fn models(settings: &Settings, chosen: Option<&str>) -> Result<Models> {
    Models::new(settings, &Assets::default(), chosen.map(|spec| spec.parse().unwrap()), Limits::new(settings, None)?)
}

async fn ask(settings: &Settings, spec: &str) -> Result<Reply> {
    models(settings, Some(spec))?.complete(&request(), &Budget::new(settings, None)?).await
}

/// Checks the exit code and the words, and returns the whole message.
#[track_caller]
fn fails<T>(result: Result<T>, exit_code: u8, words: &str) -> String {
    let error: Error = result.err().expect("it should fail");
    let message = error.to_string();
    assert!(message.contains(words), "{message}");
    assert_eq!(error.exit_code() as u8, exit_code, "{message}");
    message
}
