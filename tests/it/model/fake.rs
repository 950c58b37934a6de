//! A provider on loopback that speaks both the Responses API and chat completions, answers from a
//! script by agent, and keeps the requests.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use pipeline::model::Settings;
use serde_json::{Value, json};
use wiremock::{Mock, MockServer, ResponseTemplate};

pub const KEY: &str = "sk-fake-0123456789abcdef";
/// Priced in `data/prices.toml`.
pub const MODEL: &str = "gpt-6.1-sol";
/// What each scripted answer costs on [`MODEL`]: 1000 tokens in, 400 of them cached, and 200 out.
pub const DOLLARS_PER_CALL: f64 = 0.00324;

#[derive(Clone)]
pub enum Step {
    Answer(String),
    CutOff(String),
    Refusal(String),
    Raw(Box<ResponseTemplate>),
    After(Duration, Box<Step>),
}

impl Step {
    /// Takes a `serde_json::Value` or text.
    pub fn answer(answer: impl ToString) -> Self {
        Self::Answer(answer.to_string())
    }

    pub fn raw(response: ResponseTemplate) -> Self {
        Self::Raw(Box::new(response))
    }

    pub fn body(status: u16, body: Value) -> Self {
        Self::raw(ResponseTemplate::new(status).set_body_json(body))
    }

    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::body(status, json!({"error": {"message": message, "type": code, "code": code}}))
    }

    pub fn rate_limit(retry_after: &str) -> Self {
        Self::raw(ResponseTemplate::new(429).insert_header("retry-after", retry_after))
    }

    pub fn after(self, delay: Duration) -> Self {
        Self::After(delay, Box::new(self))
    }

    fn response(self, path: &str) -> ResponseTemplate {
        let (text, refusal, cut) = match self {
            Self::Raw(response) => return *response,
            Self::After(delay, step) => return step.response(path).set_delay(delay),
            Self::Answer(text) => (Some(text), None, false),
            Self::CutOff(text) => (Some(text), None, true),
            Self::Refusal(words) => (None, Some(words), false),
        };
        ResponseTemplate::new(200).set_body_json(if path.ends_with("/responses") {
            let part = match refusal {
                Some(refusal) => json!({"type": "refusal", "refusal": refusal}),
                None => json!({"type": "output_text", "text": text}),
            };
            json!({
                "status": if cut { "incomplete" } else { "completed" },
                "output": [{"type": "reasoning"}, {"type": "message", "content": [part]}],
                "usage": {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 400}, "output_tokens": 200},
            })
        } else {
            let finish_reason = if cut { "length" } else { "stop" };
            json!({
                "choices": [{"finish_reason": finish_reason, "message": {"content": text, "refusal": refusal}}],
                "usage": {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 400}, "completion_tokens": 200},
            })
        })
    }
}

#[derive(Debug, Clone)]
pub struct Received {
    /// The schema's name, which is the agent's; empty when the request has no schema.
    pub agent: String,
    pub input: String,
    pub path: String,
    pub headers: http::HeaderMap,
    pub body: Value,
    pub at: Instant,
}

#[derive(Default)]
struct State {
    scripts: HashMap<String, VecDeque<Step>>,
    standing: HashMap<String, Step>,
    received: Vec<Received>,
}

impl State {
    fn respond(&mut self, request: &wiremock::Request) -> ResponseTemplate {
        let body: Value = request.body_json().unwrap_or_default();
        let either = |pointers: [&str; 2]| {
            pointers.iter().find_map(|pointer| body.pointer(pointer)?.as_str()).unwrap_or_default().to_owned()
        };
        let agent = either(["/text/format/name", "/response_format/json_schema/name"]);
        let input = either(["/input", "/messages/1/content"]);
        let step = self.scripts.get_mut(&agent).and_then(VecDeque::pop_front).or(self.standing.get(&agent).cloned());
        let step = step.unwrap_or_else(|| Step::error(400, "unscripted", &format!("no answer is left for {agent}")));
        let (path, headers) = (request.url.path().to_owned(), request.headers.clone());
        self.received.push(Received { agent, input, path, headers, body, at: Instant::now() });
        step.response(request.url.path())
    }
}

/// The server has its own thread, so a test may block on the binary while it runs.
pub struct Provider {
    server: MockServer,
    state: Arc<Mutex<State>>,
}

impl Provider {
    pub async fn start() -> Self {
        let server = MockServer::builder().disable_request_recording().start().await;
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        Mock::given(wiremock::matchers::any())
            .respond_with(move |request: &wiremock::Request| shared.lock().unwrap().respond(request))
            .mount(&server)
            .await;
        Self { server, state }
    }

    /// Adds to what `agent` is told, one step a request.
    pub fn script(&self, agent: &str, steps: impl IntoIterator<Item = Step>) -> &Self {
        self.state.lock().unwrap().scripts.entry(agent.to_owned()).or_default().extend(steps);
        self
    }

    /// What `agent` is told once its script has run out, in place of an error.
    pub fn always(&self, agent: &str, step: Step) -> &Self {
        self.state.lock().unwrap().standing.insert(agent.to_owned(), step);
        self
    }

    pub fn requests(&self) -> Vec<Received> {
        self.state.lock().unwrap().received.clone()
    }

    pub fn url(&self) -> String {
        format!("{}/v1", self.server.uri())
    }

    /// The environment that points the binary here, both as OpenAI and as `compat:NAME`.
    pub fn variables(&self) -> [(&'static str, String); 4] {
        [
            ("OPENAI_API_KEY", KEY.to_owned()),
            ("OPENAI_BASE_URL", self.url()),
            ("PIPELINE_MODEL__COMPAT__BASE_URL", self.url()),
            ("PIPELINE_MODEL__RETRY_SECONDS", "0.01".to_owned()),
        ]
    }

    /// The same for the library.
    pub fn settings(&self) -> Settings {
        let variables = self.variables().into_iter().collect();
        let mut settings = Settings { retry_seconds: 0.01, variables, ..Settings::default() };
        settings.compat.base_url = Some(self.url());
        settings
    }
}
