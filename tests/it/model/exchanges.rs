//! One exchange over HTTP: what is sent, and what becomes of each kind of reply.

use std::time::{Duration, SystemTime};

use pipeline::model::{Budget, Ending, Request, ResponseFormat, Settings, Usage};
use serde_json::json;
use wiremock::ResponseTemplate;

use super::fake::{DOLLARS_PER_CALL, KEY, MODEL, Provider, Step};
use super::{ask, fails, models, request, settings};

const ANSWER: &str = r#"{"part":"AMS1117"}"#;

async fn provider(steps: impl IntoIterator<Item = Step>) -> Provider {
    let provider = Provider::start().await;
    provider.script("planner", steps);
    provider
}

#[tokio::test]
async fn openai_gets_a_strict_unstored_request_and_the_reply_is_priced() {
    let provider = provider([Step::answer(ANSWER)]).await;
    let reply = ask(&Settings { reasoning_effort: Some("low".into()), ..provider.settings() }, MODEL).await.unwrap();
    assert_eq!((reply.text.as_str(), reply.ending, reply.model.as_str()), (ANSWER, Ending::Complete, MODEL));
    assert_eq!(reply.usage, Usage { input: 1000, cached: 400, output: 200, estimated: false });
    assert!((reply.dollars.unwrap() - DOLLARS_PER_CALL).abs() < 1e-12);
    let sent = &provider.requests()[0];
    assert_eq!(sent.path, "/v1/responses");
    assert_eq!(sent.input, request().input);
    assert_eq!(sent.agent, "planner");
    assert_eq!(sent.headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(
        sent.body,
        json!({
            "model": MODEL, "instructions": "You plan circuits.", "input": "A 3.3 V supply.",
            "text": {"format": {"type": "json_schema", "name": "planner", "strict": true, "schema": request().schema}},
            "max_output_tokens": 1000, "prompt_cache_key": "planner", "store": false, "reasoning": {"effort": "low"},
        })
    );
}

#[tokio::test]
async fn a_compatible_server_sees_the_schema_and_nothing_of_openais() {
    let provider = provider([Step::answer(ANSWER)]).await;
    let text = format!("compat.base_url = '{}/chat/completions/'", provider.url());
    let settings = settings(&text, &[("OPENAI_API_KEY", KEY), ("OPENAI_ORG_ID", "org-1")]);
    let reply = ask(&settings, &format!("compat:{MODEL}")).await.unwrap();
    assert_eq!((reply.text.as_str(), reply.dollars), (ANSWER, None));
    let sent = &provider.requests()[0];
    assert_eq!(sent.path, "/v1/chat/completions");
    assert!(!sent.headers.contains_key("authorization") && !sent.headers.contains_key("openai-organization"));
    assert_eq!(sent.body["response_format"]["json_schema"]["schema"], request().schema);
    let system = sent.body["messages"][0]["content"].as_str().unwrap();
    assert!(system.starts_with("You plan circuits.") && system.ends_with(&request().schema.to_string()));
}

#[tokio::test]
async fn a_named_endpoint_has_its_own_key_model_and_format() {
    let provider = Provider::start().await;
    provider.always("", Step::answer(ANSWER));
    let text = format!(
        "[endpoints.lab]\nbase_url = '{}'\nkey_variable = 'LAB'\nmodel = 'qwen3:8b'\nmax_output_tokens = 64",
        provider.url()
    );
    let mut settings = settings(&text, &[("LAB", "lab-secret\n")]);
    settings.endpoints.get_mut("lab").unwrap().response_format = ResponseFormat::JsonObject;
    ask(&settings, "compat:lab").await.unwrap();
    let sent = &provider.requests()[0];
    assert_eq!(sent.headers["authorization"], "Bearer lab-secret");
    assert_eq!(sent.body["model"], "qwen3:8b");
    assert_eq!(sent.body["max_tokens"], 64);
    assert_eq!(sent.body["response_format"], json!({"type": "json_object"}));
}

#[tokio::test]
async fn refusals_and_cut_off_answers_are_replies_that_cost_tokens() {
    for spec in [MODEL, "compat:m"] {
        let provider = provider([Step::CutOff("{\"pa".into()), Step::Refusal("No.".into())]).await;
        for (text, ending) in [("{\"pa", Ending::CutOff), ("No.", Ending::Refused)] {
            let reply = ask(&provider.settings(), spec).await.unwrap();
            assert_eq!((reply.text.as_str(), reply.ending, reply.usage.total()), (text, ending, 1200));
        }
    }
}

#[tokio::test]
async fn a_bare_reply_is_read_and_its_tokens_are_estimated() {
    let bare = json!({"choices": [{"finish_reason": "eos", "message": {"content": [{"text": ANSWER}]}}]});
    let provider = provider([Step::body(200, bare)]).await;
    let reply = ask(&provider.settings(), "compat:m").await.unwrap();
    assert_eq!((reply.text.as_str(), reply.usage.output, reply.usage.estimated), (ANSWER, 6, true));
}

#[tokio::test]
async fn passing_faults_are_retried() {
    let provider = provider([
        Step::raw(ResponseTemplate::new(502).set_body_string("<html>Bad gateway</html>")),
        Step::body(429, json!([{"error": {"code": 429, "message": "slow down"}}])),
        Step::body(200, json!({"choices": [{"finish_reason": "error", "error": {"code": 502}}]})),
        Step::raw(ResponseTemplate::new(200).set_body_string("{\"choi")),
        Step::answer(ANSWER),
    ])
    .await;
    assert_eq!(ask(&provider.settings(), "compat:m").await.unwrap().text, ANSWER);
    assert_eq!(provider.requests().len(), 5);
}

#[tokio::test]
async fn retries_end() {
    let provider = provider([]).await;
    provider.always("planner", Step::error(500, "server_error", "it broke"));
    fails(ask(&Settings { retries: 2, ..provider.settings() }, MODEL).await, 3, "it broke (gave up after try 3)");
    assert_eq!(provider.requests().len(), 3);
}

#[tokio::test]
async fn retry_after_is_obeyed_unless_it_is_too_long() {
    let tomorrow = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(86_400));
    let provider = provider([Step::rate_limit("0.3"), Step::rate_limit(&tomorrow)]).await;
    fails(ask(&provider.settings(), MODEL).await, 3, "asks for a wait of 86");
    let sent = provider.requests();
    assert!(sent[1].at - sent[0].at >= Duration::from_millis(300));
}

#[tokio::test]
async fn a_call_that_times_out_is_repeated_once() {
    let provider = provider([]).await;
    provider.always("planner", Step::answer(ANSWER).after(Duration::from_secs(60)));
    let settings = Settings { timeout_seconds: 0.1, ..provider.settings() };
    fails(ask(&settings, MODEL).await, 3, "no answer within 0.1 s (model.timeout_seconds) (gave up after try 2)");
}

#[tokio::test]
async fn a_wrong_key_is_one_message_and_one_request() {
    let provider = provider([Step::error(401, "invalid_api_key", "Incorrect API key: sk-fake-***cdef")]).await;
    let message = fails(ask(&provider.settings(), MODEL).await, 3, "rejected the key in OPENAI_API_KEY");
    assert!(!message.contains("sk-") && provider.requests().len() == 1);
}

#[tokio::test]
async fn an_echoed_key_is_scrubbed_from_errors_and_answers() {
    let echo = format!("\u{1b}[2Jbad request from {KEY}");
    let provider = provider([Step::error(400, "invalid_request_error", &echo), Step::answer(KEY)]).await;
    let message = fails(ask(&provider.settings(), MODEL).await, 3, "bad request from [key]");
    assert!(!message.contains('\u{1b}'));
    assert_eq!(ask(&provider.settings(), MODEL).await.unwrap().text, "[key]");
    assert!(!format!("{:?}", provider.settings()).contains(KEY));
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = provider([Step::answer(ANSWER)]).await;
    let moved = ResponseTemplate::new(307).insert_header("location", format!("{}/responses", elsewhere.url()));
    let provider = provider([Step::raw(moved)]).await;
    fails(ask(&provider.settings(), MODEL).await, 3, "307");
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn an_oversized_reply_is_refused() {
    let provider = provider([Step::raw(ResponseTemplate::new(200).set_body_bytes(vec![b' '; 9 << 20]))]).await;
    fails(ask(&provider.settings(), MODEL).await, 3, "more than 8 MiB");
}

#[tokio::test]
async fn a_silently_cut_prompt_is_an_error_and_is_still_charged() {
    let counted = |tokens: u64| {
        let usage = json!({"prompt_tokens": tokens, "completion_tokens": 10});
        Step::body(200, json!({"choices": [{"message": {"content": ANSWER}}], "usage": usage}))
    };
    let provider = provider([counted(4096), counted(7000)]).await;
    let settings = provider.settings();
    let (models, budget) = (models(&settings, Some("compat:m")).unwrap(), Budget::new(&settings, None).unwrap());
    let long = Request { input: "pin ".repeat(7000), ..request() };
    fails(models.complete(&long, &budget).await, 3, "read only 4096 tokens");
    assert_eq!(budget.spent().tokens, 4106);
    assert_eq!(models.complete(&long, &budget).await.unwrap().text, ANSWER);
}
