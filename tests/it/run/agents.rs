//! What the stages accept from their agents, and the back ends that answer from files.

use serde_json::json;

use super::script::*;
use crate::model::fake::{KEY, Step};

#[tokio::test]
async fn a_clean_run_takes_five_calls_and_commits_each_stage() {
    let desk = Desk::new().await;
    let document = desk.expect(0, "run --brief light.md --out out");
    assert_eq!((document["model_calls"].as_u64(), document["tokens"].as_u64()), (Some(5), Some(6000)));
    let project = desk.path("out");
    let files = snapshot(&project);
    for path in [
        "design.py",
        "light.kicad_sch",
        "light.kicad_pcb",
        "light.net",
        "requirements.toml",
        "docs/SPEC.md",
        "docs/BRINGUP.md",
    ] {
        assert!(files.contains_key(path), "{path}");
    }
    assert_eq!(git(&project, "log --format=%s").lines().count(), 5, "verify, schematic, layout, fab and report");
    assert_eq!(git(&project, "status --short") + &git(&project, "ls-files .pipeline"), "");
    let here = desk.folder.path().display().to_string();
    for file in walkdir::WalkDir::new(&project).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let content = String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned();
        assert!(!content.contains(KEY) && !content.contains(&here), "{}", file.path().display());
    }
    desk.expect(0, "check out");

    assert_eq!(desk.expect(0, "run --brief light.md --out out")["model_calls"], 0, "nothing has changed");
}

#[tokio::test]
async fn a_brief_about_something_else_is_refused() {
    let desk = Desk::new().await;
    desk.provider.script("planner", [answer(json!({"not_electronics": "It is a recipe."}))]);
    assert_eq!(codes(&desk.verify(4)), ["not-electronics"]);
}

#[tokio::test]
async fn a_refusal_stands_only_if_its_arithmetic_does() {
    let desk = Desk::new().await;
    desk.write("light.md", "An LED at 10 mA for 1000 hours from a 225 mAh cell.");
    let refusal = |expression| {
        let sum = json!({"name": "hours", "expression": expression, "unit": "h", "at_least": 1000, "at_most": null});
        answer(
            json!({"impossible": {"reason": "The cell is too small.", "calculations": [sum], "counter_proposal": "Blink it."}}),
        )
    };
    desk.provider.script("planner", [refusal("225 / 0.01"), refusal("225 / 10")]);
    let document = desk.verify(4).to_string();
    assert!(document.contains("22.5") && document.contains("Blink it."), "{document}");
    assert_eq!(desk.agents_asked().len(), 2);
}

#[tokio::test]
async fn only_real_parts_are_chosen_and_a_substitute_is_declared() {
    let desk = Desk::new().await;
    let (mut plan, mut invented, mut declared) = (plan(), parts(), parts());
    plan["plan"]["part_queries"][1]["query"] = "XQZ9981B LED".into();
    invented["parts"][1]["footprint"] = "LED_SMD:LED_0604".into();
    declared["parts"][1]["substitution"] = "The libraries have no XQZ9981B.".into();
    desk.provider.script("planner", [answer(plan)]).script("part_selector", [invented, parts(), declared].map(answer));
    assert!(codes(&desk.verify(0)).contains(&"part-substituted"));
    let asked = desk.inputs_of("part_selector");
    assert!(asked[1].contains("LED_0604") && asked[2].contains("needs its `substitution`"));
    assert!(desk.read("out/docs/DECISIONS.md").contains("no XQZ9981B"));
}

#[tokio::test]
async fn a_generic_symbol_with_the_very_number_is_no_substitute() {
    let desk = Desk::new().await;
    let (mut plan, mut numbered) = (plan(), parts());
    plan["plan"]["part_queries"][1]["query"] = "XQZ9981B LED".into();
    numbered["parts"][1]["value"] = "XQZ9981B red".into();
    numbered["parts"][1]["substitution"] = "The libraries have no XQZ9981B, so it gets the plain symbol.".into();
    desk.provider.script("planner", [answer(plan)]).script("part_selector", [answer(numbered)]);
    assert!(!codes(&desk.verify(0)).contains(&"part-substituted"));
}

#[tokio::test]
async fn a_fact_cannot_claim_a_source_that_does_not_say_it() {
    let desk = Desk::new().await;
    let facts = |source| {
        answer(
            json!({"guidance": [], "facts": [{"part": "red", "needs": [], "facts": [{"kind": "forward_voltage", "value": 1.9, "pin": null, "source": source}]}]}),
        )
    };
    let cited = json!({"origin": "datasheet", "citation": {"file": "led.pdf", "page": 2, "quote": "VF 1.9 V"}});
    desk.provider.script("doc_agent", [facts(cited), facts(json!({"origin": "user", "citation": null}))]);
    desk.expect(0, "run --brief light.md --out out --until docs");
    assert!(desk.inputs_of("doc_agent")[1].contains("does not say"));
    let output = desk.expect(0, "show out docs --output");
    assert_eq!(output["output"]["parts"]["facts"][0]["facts"][0]["source"]["origin"], "model");
}

#[tokio::test]
async fn tools_are_answered_until_their_turns_run_out_and_then_leave_the_schema() {
    let desk = Desk::new().await;
    let call = || answer(json!({"tool_calls": [{"tool": "show_part", "id": "Timer:NE555P"}]}));
    desk.provider.script("planner", [call(), call(), call()]);
    desk.expect(0, "run --brief light.md --out out --until plan");
    let requests = desk.provider.requests();
    assert!(requests[1].input.contains("8 VCC"));
    let offered: Vec<_> = requests.iter().map(|request| request.body.to_string().contains("search_parts")).collect();
    assert_eq!(offered, [true, true, true, false]);
}

#[tokio::test]
async fn nonsense_ends_in_a_clear_failure_and_running_again_asks_afresh() {
    let desk = Desk::new().await;
    desk.provider.script("planner", ["Sure!", "{}", "[1", r#"{"answer": 3}"#].map(Step::answer));
    assert!(message(&desk.verify(1)).contains("`planner` gave no usable answer in 4 tries"));
    desk.expect(0, "run --brief light.md --out out --until plan");
    assert!(!desk.path("out/FAILED.md").exists());
}

#[tokio::test]
async fn the_user_changes_the_plan_until_content() {
    let desk = Desk::new().await;
    let mut green = plan();
    green["plan"]["title"] = "Green light".into();
    desk.provider.script("plan_editor", [answer(green)]);
    let mut command = desk.command("run --brief light.md --out out --until select_parts --interactive");
    let shown =
        String::from_utf8(command.write_stdin("Make it green\n\n").assert().success().get_output().stderr.clone())
            .unwrap();
    assert!(shown.contains("Is red right?") && shown.contains("Green light"));
    assert!(desk.inputs_of("part_selector")[0].contains("Make it green"));
    desk.expect(0, "replay out");
}

#[tokio::test]
async fn handoff_waits_at_each_call_and_its_answers_become_a_recording() {
    let desk = Desk::new().await;
    let mut document = desk.expect(5, "run --brief light.md --out out --until verify --model handoff");
    desk.write("answer.json", r#"{"answer": {"plan": 1}}"#);
    assert!(message(&desk.expect(2, "resume out --answer answer.json")).contains("still waiting"));
    for (agent, content) in answers() {
        let request = std::fs::read_to_string(document["request"].as_str().unwrap()).unwrap();
        assert!(request.contains(agent) && request.contains(BRIEF.trim()));
        desk.write("answer.json", format!("\u{feff}{:#}\r\n", json!({"answer": content})));
        document = desk.expect(if agent == "reviewer" { 0 } else { 5 }, "resume out --answer answer.json");
    }
    assert_eq!(document["model_calls"], 5);

    desk.expect(0, "record out --brief light.md");
    let again = desk.expect(0, "run --brief light.md --out again --until verify --model recorded");
    assert!(message(&again).contains("no model was called"));
    assert_eq!(snapshot(&desk.path("out")), snapshot(&desk.path("again")));
    desk.write("light.md", "A blue LED.");
    assert!(message(&desk.expect(2, "run --brief light.md --out other --model recorded")).contains("different brief"));
    assert!(desk.agents_asked().is_empty());
}

#[tokio::test]
async fn planning_again_removes_nothing_of_a_verified_design() {
    let desk = Desk::new().await;
    desk.verify(0);
    let before = snapshot(&desk.path("out"));
    desk.expect(0, "run --brief light.md --out out --until plan");
    assert!(snapshot(&desk.path("out")).keys().eq(before.keys()));
}
