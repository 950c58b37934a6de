//! Chat completions, as compatible servers speak them.

use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::exchange::{Completion, Ending, Request, Usage};
use super::failure::{Failure, Kind};
use super::settings::ResponseFormat;

pub(super) struct Chat {
    pub endpoint: Endpoint,
    pub model: String,
    pub response_format: ResponseFormat,
    pub max_output_tokens: Option<u32>,
}

impl Chat {
    pub async fn ask(&self, request: &Request) -> Result<Completion, Failure> {
        let mut body = json!({
            "model": self.model,
            "messages": [
                {"role": "system", "content": request.instructions_with_schema()},
                {"role": "user", "content": request.input},
            ],
            "max_tokens": request.max_output_tokens.min(self.max_output_tokens.unwrap_or(u32::MAX)),
        });
        match self.response_format {
            ResponseFormat::JsonSchema => {
                let schema = json!({"name": request.schema_name(), "strict": true, "schema": request.schema});
                body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
            }
            ResponseFormat::JsonObject => body["response_format"] = json!({"type": "json_object"}),
            ResponseFormat::Text => {}
        }
        let reply = self.endpoint.client().chat().create_byot(body).await;
        read(&reply.map_err(|error| self.endpoint.failure(error))?)
    }
}

fn read(reply: &Value) -> Result<Completion, Failure> {
    let choice = &reply["choices"][0];
    if !reply["error"].is_null() {
        return Err(Failure::from_body(&reply["error"]));
    }
    if choice["finish_reason"] == "error" {
        return Err(Failure::from_body(&choice["error"]));
    }
    let message = choice
        .get("message")
        .ok_or_else(|| Failure::new(Kind::Transient, format!("the reply holds no message: {reply}")))?;
    let content = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().unwrap_or_default().to_owned(),
    };
    let refusal = message["refusal"].as_str().filter(|refusal| !refusal.is_empty());
    let (text, ending) = match (refusal, choice["finish_reason"].as_str()) {
        (Some(refusal), _) => (refusal.to_owned(), Ending::Refused),
        (None, Some("content_filter")) => (content, Ending::Refused),
        (None, Some("length")) => (content, Ending::CutOff),
        (None, _) => (content, Ending::Complete),
    };
    let usage = &reply["usage"];
    let cached = &usage["prompt_tokens_details"]["cached_tokens"];
    let dollars = usage["cost"].as_f64().filter(|dollars| *dollars >= 0.0);
    let usage = Usage::reported(&usage["prompt_tokens"], cached, &usage["completion_tokens"]);
    Ok(Completion { text, ending, usage, dollars })
}

/// Whether the server counted too few tokens to have read the whole prompt, as Ollama does when its
/// context is short. Prompts have under five bytes to a token; where the count is not at a context's
/// usual size, only a far higher figure is proof.
pub(super) fn prompt_was_cut(prompt_bytes: usize, tokens_read: u64) -> bool {
    let at_a_context_size = tokens_read.saturating_add(8) % 1024 <= 16;
    let most_bytes_per_token = if at_a_context_size { 5 } else { 12 };
    tokens_read > 1000 && prompt_bytes as u64 > tokens_read.saturating_mul(most_bytes_per_token)
}
