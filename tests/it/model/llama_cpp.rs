//! Against a real server; `docs/models.md` says how to run it.

use pipeline::model::{Budget, Request, parse_answer};

use super::schemas::{Turn, turn_schema};
use super::{models, request, settings};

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
