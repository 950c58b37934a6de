//! OpenAI's Responses API. Replies are read leniently, since gateways leave fields out.

use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::exchange::{Completion, Ending, Request, Usage};
use super::failure::{Failure, Kind};

pub(super) struct Responses {
    pub endpoint: Endpoint,
    pub model: String,
    pub reasoning_effort: Option<String>,
}

impl Responses {
    pub async fn ask(&self, request: &Request) -> Result<Completion, Failure> {
        let name = request.schema_name();
        let mut body = json!({
            "model": self.model,
            "instructions": request.instructions,
            "input": request.input,
            "text": {"format": {"type": "json_schema", "name": name, "strict": true, "schema": request.schema}},
            "max_output_tokens": request.max_output_tokens,
            "prompt_cache_key": name,
            "store": false,
        });
        if let Some(effort) = &self.reasoning_effort {
            body["reasoning"] = json!({"effort": effort});
        }
        let reply = self.endpoint.client().responses().create_byot(body).await;
        read(&reply.map_err(|error| self.endpoint.failure(error))?)
    }
}

fn read(reply: &Value) -> Result<Completion, Failure> {
    if !reply["error"].is_null() || reply["status"] == "failed" {
        return Err(Failure::from_body(&reply["error"]));
    }
    let output = reply["output"].as_array().ok_or_else(|| {
        Failure::new(Kind::Permanent, "the reply is not from the Responses API; use compat:NAME for other servers")
    })?;
    // A model may comment before it answers; the answer is its last message.
    let message = output.iter().rfind(|item| item["type"] == "message");
    let parts = message.and_then(|message| message["content"].as_array()).map_or(&[][..], Vec::as_slice);
    let joined = |key: &str| parts.iter().filter_map(|part| part[key].as_str()).collect::<String>();
    let refusal = joined("refusal");
    let (text, ending) = if !refusal.is_empty() || reply["incomplete_details"]["reason"] == "content_filter" {
        (refusal, Ending::Refused)
    } else if reply["status"] == "incomplete" {
        (joined("text"), Ending::CutOff)
    } else {
        (joined("text"), Ending::Complete)
    };
    let usage = &reply["usage"];
    let cached = &usage["input_tokens_details"]["cached_tokens"];
    let usage = Usage::reported(&usage["input_tokens"], cached, &usage["output_tokens"]);
    Ok(Completion { text, ending, usage, dollars: None })
}
