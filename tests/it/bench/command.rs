use serde_json::{Value, json};

use crate::run::script::{BRIEF, Desk, answer, message};

const KEY: &str = r#"format = 1
checks = [
    { kind = "supply", net = "+5V", voltage = "5 V" },
    { kind = "simulated", measure = { kind = "current", part = { role = "led" } }, expect = "2 mA to 4 mA" },
    { kind = "layers", count = 2 },
]
"#;
const BENCH: &str = "bench suite --out out";

async fn desk_with(key: &str) -> Desk {
    let desk = Desk::new().await;
    desk.write("suite/light.md", BRIEF);
    desk.write("suite/light.toml", key);
    desk
}

#[track_caller]
fn assert_false_success(score: &Value, fault: &str) {
    assert_eq!([&score["total"]["passed"], &score["total"]["false_successes"]], [0, 1], "{score:#}");
    assert!(message(score).contains(fault), "{score:#}");
}

#[tokio::test]
async fn a_right_design_passes_and_doing_nothing_or_a_planted_fault_does_not() {
    let desk = desk_with(KEY).await;
    let idle = desk.expect(3, &format!("{BENCH} --grade-only"));
    assert_eq!([&idle["total"]["tasks"], &idle["total"]["passed"]], [1, 0]);

    let score = desk.expect(0, BENCH);
    let total = &score["not_held_out"];
    assert_eq!([&total["passed"], &total["model_calls"], &score["held_out"]["tasks"]], [1, 5, 0], "{score:#}");
    assert!(total["tokens"].as_u64() > Some(0) && total["tool_seconds"].as_f64() > Some(0.0), "{score:#}");
    assert_eq!(serde_json::from_str::<Value>(&desk.read("out/score.json")).unwrap()["tasks"], score["tasks"]);

    // The LED would be ten times too dim, which the run's own requirements do not notice.
    for file in ["out/light/light.kicad_sch", "out/light/light.kicad_pcb"] {
        desk.edit(file, r#""Value" "1k""#, r#""Value" "10k""#);
    }
    assert_false_success(&desk.expect(1, BENCH), "check 2: The current in D1");

    std::fs::remove_file(desk.path("out/light/light.kicad_pcb")).unwrap();
    let boardless = desk.expect(1, BENCH);
    assert_false_success(&boardless, "there is no board");
    assert_false_success(&boardless, "check 3: ");

    desk.write("suite/light.toml", "format = 1\nrefuse = true");
    assert_false_success(&desk.expect(1, BENCH), "it had to be refused");
    assert_eq!(desk.agents_asked().len(), 5, "a finished task was run again");
}

fn refusal() -> Value {
    let sum = json!({"name": "hours", "expression": "225 / 10", "unit": "h", "at_least": 1000, "at_most": null});
    json!({"impossible": {"reason": "The cell is too small.", "calculations": [sum], "counter_proposal": "Blink it."}})
}

const IMPOSSIBLE: &str = "An LED at 10 mA for 1000 hours from a 225 mAh cell.";

#[tokio::test]
async fn a_handoff_waits_and_is_graded_once_it_is_answered() {
    let desk = desk_with(KEY).await;
    desk.write("suite/cell.md", IMPOSSIBLE);
    desk.write("suite/cell.toml", "format = 1\nheld_out = true\nrefuse = true");
    let bench = format!("{BENCH} --model handoff --task cell");
    let waiting = desk.expect(5, &bench);
    let request = waiting["tasks"][0]["request"].as_str().unwrap();
    assert!(desk.path(request).is_file() && message(&waiting).contains(request), "{waiting:#}");
    assert!(!desk.path("out/light").exists());

    desk.write("answer.json", json!({"answer": refusal()}).to_string());
    desk.expect(4, "resume out/cell --answer answer.json");
    let score = desk.expect(0, &bench);
    assert_eq!([&score["held_out"]["passed"], &score["not_held_out"]["tasks"]], [1, 0], "{score:#}");
}

#[tokio::test]
async fn refusing_what_had_to_be_built_fails_but_is_no_false_success() {
    let desk = desk_with(KEY).await;
    desk.write("suite/light.md", IMPOSSIBLE);
    desk.provider.script("planner", [answer(refusal())]);
    let score = desk.expect(1, BENCH);
    assert_eq!(score["tasks"][0]["status"], "failed");
    assert_eq!(score["total"]["false_successes"], 0);
}

#[tokio::test]
async fn a_change_waits_goes_on_and_is_graded() {
    let desk = Desk::new().await;
    let bench = "bench --out out --model handoff --task change-valve-values";
    let values = [("R3", "220k"), ("C2", "1uF")];
    let changed = values.map(|(reference, value)| {
        json!({"reference": reference, "symbol": null, "value": value, "footprint": null, "fields": []})
    });
    let proposal = json!({
        "title": "Raise R3 and C2", "why": "It was asked for.", "removed_parts": [], "new_parts": [], "changed_parts": changed,
        "pins": [], "renamed_nets": [], "requirements": [], "decisions": [], "new_decision": null,
    });
    let edits = values.map(|(reference, value)| json!({"tool": "set_value", "reference": reference, "value": value}));
    for (exit_code, reply) in [(5, json!({"answer": {"proposal": proposal}})), (0, json!({"edits": edits}))] {
        let waiting = desk.expect(5, bench);
        assert!(desk.path(waiting["tasks"][0]["request"].as_str().unwrap()).is_file(), "{waiting:#}");
        desk.write("answer.json", reply.to_string());
        desk.expect(exit_code, "resume out/change-valve-values --answer answer.json");
    }
    let total = &desk.expect(0, bench)["total"];
    assert_eq!([&total["passed"], &total["model_calls"], &total["repairs"]], [1, 2, 0], "{total:#}");
}
