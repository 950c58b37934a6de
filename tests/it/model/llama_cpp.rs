//! Against a real server; `docs/models.md` says how to run it.

use pipeline::agent::Question;
use pipeline::model::{Budget, Request, parse_answer};
use pipeline::record::Trace;

use super::schemas::{Turn, turn_schema};
use super::{models, request, settings};
use crate::run::script::{Desk, answer, expect, patch, plan};

#[tokio::test]
#[ignore = "needs a llama.cpp server at LLAMA_CPP_URL"]
async fn llama_cpp_enforces_a_strict_schema() {
    let settings = settings(&format!("compat.base_url = '{}'", std::env::var("LLAMA_CPP_URL").unwrap()), &[]);
    let request = Request { schema: turn_schema(), max_output_tokens: 200, ..request() };
    let budget = Budget::new(&settings, None).unwrap();
    let reply = models(&settings, Some("compat:any")).unwrap().complete(&request, &budget).await.unwrap();
    println!("{reply:?}");
    serde_json::from_value::<Turn>(parse_answer(&reply, &request.schema).unwrap()).unwrap();
    assert!(!reply.usage.estimated);
}

/// The schemas are those of real requests, tools included, from a run that meets every agent.
#[tokio::test]
#[ignore = "needs a llama.cpp server at LLAMA_CPP_URL"]
async fn llama_cpp_takes_every_agents_schema_and_its_nonsense_fails_a_run() {
    let desk = Desk::generating("@subcircuit", "@subcircut").await;
    desk.provider.script("plan_editor", [answer(plan())]).script("fix_code", [patch("@subcircut", "@subcircuit")]);
    expect(0, desk.command("run --brief light.md --out out --until verify --interactive").write_stdin("Keep it.\n\n"));
    let url = std::env::var("LLAMA_CPP_URL").unwrap();
    let settings = settings(&format!("compat.base_url = '{url}'"), &[]);
    let (models, budget) = (models(&settings, Some("compat:any")).unwrap(), Budget::new(&settings, None).unwrap());
    let trace = Trace::read(&desk.path("out")).unwrap();
    assert_eq!(trace.answers().count(), 7, "the four correctors share one schema");
    for call in trace.answers() {
        let Question { schema, .. } = trace.store.get(&call.request).unwrap();
        let reply = models.complete(&Request { schema, max_output_tokens: 12, ..request() }, &budget).await.unwrap();
        assert!(reply.text.trim_start().starts_with('{'), "{}: {reply:?}", call.agent);
    }

    // With the list of reference circuits, a second try would not fit a small model's 8,192 tokens.
    desk.override_with("prompts/planner.md", "in references", "in []");
    let mut run = desk.command("run --brief light.md --out nonsense --model compat:any");
    run.env("PIPELINE_MODEL__COMPAT__BASE_URL", url).env("PIPELINE_MODEL__COMPAT__MAX_OUTPUT_TOKENS", "60");
    let output = run.output().unwrap();
    println!("{}", String::from_utf8_lossy(&output.stdout));
    assert!(matches!(output.status.code(), Some(1 | 4)), "{output:?}");
}
