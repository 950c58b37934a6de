//! pipeline.toml: what loading refuses, and that rewiring it changes the run.

use std::time::Duration;

use serde_json::json;

use super::script::*;

#[tokio::test]
async fn a_bad_graph_is_refused_with_its_file_and_line() {
    let faults = [
        ("[stage.plan]\n", "[stage.plan]\ncolour = 1\n", "unknown field `colour`"),
        ("[stage.plan]\n", "[stage.plan\n", "`]`"),
        (
            "[stage.find_parts]\ninputs = { plan = \"plan_edit.plan\" }",
            "[stage.find_parts]",
            "`plan` (Plan) is not bound",
        ),
        ("found = \"find_parts.found\"", "found = \"plan.plan\"", "is a Plan, but a [Found] is needed"),
        ("found = \"find_parts.found\"", "found = \"find_parts.fond\"", "no output `fond`"),
        ("plan = \"plan.plan\"", "plan = \"find_parts.found\"", "cycle"),
        ("max_repairs = 8\n", "", "needs `max_repairs`"),
        ("[stage.firmware]\npublish = true", "[stage.firmware]", "nothing reads its outputs"),
        ("[stage.firmware]\n", "[stage.firmware]\nkind = \"bake\"\n", "no kind `bake`"),
        (
            "inputs = { circuit = \"verify.circuit\" }",
            "inputs = { circuit = \"runtime.circuit\" }",
            "no stage `runtime` can be read here",
        ),
        (
            "project = [\"schematic.files\", \"layout.files\"]",
            "project = \"run.previous\"",
            "a Verified<Files> is needed",
        ),
        ("inner = \"erc_loop\"", "inner = \"nowhere\"", "no stage `nowhere`"),
        ("agent = \"fix_code\"", "agent = \"nobody\"", "agents/nobody.toml does not exist"),
    ];
    for (old, new, reason) in faults {
        let desk = Desk::new().await;
        desk.override_with("pipeline.toml", old, new);
        let document = desk.verify(2);
        let line = message(&document)
            .strip_prefix("pipeline.toml:")
            .and_then(|rest| rest.split(':').next()?.parse::<u32>().ok());
        assert!(line.is_some_and(|line| line > 1) && message(&document).contains(reason), "{reason}: {document}");
        assert!(!desk.path("out").exists());
    }
}

#[tokio::test]
async fn a_bad_prompt_or_agent_is_refused() {
    for (file, old, new, reason) in [
        (
            "prompts/planner.md",
            "{{ brief }}",
            "{{ breif }}",
            "prompts/planner.md:13: the variable `breif` is undefined",
        ),
        ("prompts/shared/findings.md", "{{ plan }}", "{{ plot }}", "prompts/shared/findings.md:7: the variable `plot`"),
        ("agents/reviewer.toml", "show_part", "request_parts", "no tool `request_parts`"),
    ] {
        let desk = Desk::new().await;
        desk.override_with(file, old, new);
        let document = desk.expect(2, "graph");
        assert!(message(&document).contains(reason), "{document}");
    }
}

#[tokio::test]
async fn the_graph_is_drawn_with_its_nested_loops() {
    let desk = Desk::new().await;
    let dot = desk.expect(0, "graph");
    assert!(message(&dot).contains("subgraph cluster_erc_loop") && message(&dot).contains("\"layout\" -> \"fab\""));
    assert!(message(&desk.expect(0, "graph --format mermaid")).contains("fix_erc -.->|check again| verify"));
}

fn add_agent(desk: &Desk, name: &str, schema: serde_json::Value) {
    desk.write(
        &format!("agents/{name}.toml"),
        format!("role = \"design\"\nprompt = \"prompts/note.md\"\nschema = \"agents/{name}.json\"\n"),
    );
    desk.write(&format!("agents/{name}.json"), schema.to_string());
    desk.write("prompts/note.md", "Describe {{ plan.title }}.");
    let stage = format!(
        "[stage.{name}]\nkind = \"agent\"\nagent = \"{name}\"\npublish = true\ninputs = {{ plan = \"plan.plan\" }}\n\n[stage.plan]"
    );
    desk.override_with("pipeline.toml", "[stage.plan]", &stage);
}

#[tokio::test]
async fn a_schema_that_strict_mode_would_refuse_is_refused() {
    let desk = Desk::new().await;
    add_agent(&desk, "note", json!({"type": "object", "additionalProperties": {"type": "string"}}));
    assert!(message(&desk.expect(2, "graph")).contains("agents/note.json"));
}

#[tokio::test]
async fn added_agents_run_together_and_publish() {
    let desk = Desk::new().await;
    desk.write("pipeline.toml", "[stage.plan]\ninputs = { brief = \"run.brief\" }\n");
    let wait = Duration::from_secs(3);
    for name in ["blurb", "manual"] {
        add_agent(&desk, name, json!({"type": "object", "properties": {"markdown": {"type": "string"}}}));
        desk.provider.script(name, [crate::model::fake::Step::answer(json!({"markdown": name})).after(wait)]);
    }
    desk.expect(0, "run --brief light.md --out out");
    assert_eq!(
        (desk.read("out/docs/blurb.md"), desk.inputs_of("manual")),
        ("blurb".into(), vec!["Describe Power light.".to_owned()])
    );
    let requests = desk.provider.requests();
    assert!(requests[2].at - requests[1].at < wait, "the second was asked before the first had answered");
}

#[tokio::test]
async fn a_rewired_gate_and_an_overridden_prompt_change_the_run() {
    let desk = Desk::new().await;
    desk.override_with("prompts/planner.md", "You plan", "House rule 7. You plan");
    desk.override_with(
        "pipeline.toml",
        r#"check = ["erc", "electrical"]"#,
        r#"check = ["erc", "electrical", "house"]"#,
    );
    let house = r#"[stage.house]
kind = "command"
command = ["sh", "-c", "if grep -q '\"1k\"' inputs/circuit.json; then echo 'we stock no 1k' >&2; exit 1; fi"]
inputs = { circuit = "runtime.circuit" }

[stage.plan]"#;
    desk.override_with("pipeline.toml", "[stage.plan]", house);
    desk.provider.script("fix_erc", [patch("1k", "1.2k")]);
    desk.verify(0);
    assert!(desk.provider.requests()[0].body.to_string().contains("House rule 7."));
    assert!(desk.inputs_of("fix_erc")[0].contains("we stock no 1k"));
    assert!(desk.read("out/design.py").contains("1.2k"));

    // The record holds the user's files, so it replays without them.
    std::fs::remove_file(desk.path("pipeline.toml")).unwrap();
    assert!(message(&desk.expect(0, "replay out")).contains("verify/house #2"));
}
