//! Why one try gave no answer, sorted by what to do about it.

use std::time::{Duration, SystemTime};

use http::{HeaderMap, StatusCode};
use serde_json::Value;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub(super) struct Failure {
    pub kind: Kind,
    /// May quote the provider, so it is scrubbed before anyone sees it.
    pub message: String,
    pub retry_after: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Transient,
    RateLimited,
    TimedOut,
    Unauthorized,
    Quota,
    Permanent,
}

impl Failure {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after: None }
    }

    pub fn from_response(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let parsed: Value = serde_json::from_str(body).unwrap_or_default();
        // Gemini wraps its error in an array.
        let parsed = parsed.get(0).unwrap_or(&parsed);
        let error = parsed.get("error").unwrap_or(parsed);
        let words = words_of(error).unwrap_or(body);
        Self {
            kind: classify(status.as_u16(), error),
            message: format!("HTTP {status}: {words}").trim_end_matches([':', ' ']).to_owned(),
            retry_after: retry_after(headers),
        }
    }

    /// An error that came inside a successful response.
    pub fn from_body(error: &Value) -> Self {
        let status = match &error["code"] {
            Value::Number(code) => code.as_u64().and_then(|code| code.try_into().ok()).unwrap_or(500),
            Value::String(code) if code == "rate_limit_exceeded" => 429,
            Value::String(code) if code.starts_with("invalid") => 400,
            _ => 500,
        };
        Self::new(classify(status, error), words_of(error).unwrap_or("the provider failed while it answered"))
    }
}

fn words_of(error: &Value) -> Option<&str> {
    error.as_str().or(error["message"].as_str())
}

fn classify(status: u16, error: &Value) -> Kind {
    match status {
        _ if error["type"] == "insufficient_quota" || error["code"] == "insufficient_quota" => Kind::Quota,
        401 => Kind::Unauthorized,
        402 => Kind::Quota,
        429 => Kind::RateLimited,
        408 | 409 | 500 | 502.. => Kind::Transient,
        _ => Kind::Permanent,
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let span = |name: &str, unit: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok();
    let date = || httpdate::parse_http_date(header("retry-after")?).ok()?.duration_since(SystemTime::now()).ok();
    span("retry-after-ms", 1e-3).or_else(|| span("retry-after", 1.0)).or_else(date)
}
