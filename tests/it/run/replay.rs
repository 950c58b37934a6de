//! `replay` and `show`.

use serde_json::{Value, json};

use super::script::*;

fn different(document: &Value) -> Vec<&str> {
    let comparisons = document["comparisons"].as_array().unwrap().iter();
    comparisons.filter(|each| each["same"] == false).map(|each| each["stage"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn a_moved_record_replays_with_no_key_and_tampering_is_reported() {
    let desk = Desk::generating("@subcircuit", "@subcircut").await;
    desk.provider.script("fix_code", [patch("@subcircut", "@subcircuit")]);
    desk.expect(0, "run --brief light.md --out out --until schematic");
    std::fs::rename(desk.path("out"), desk.path("moved")).unwrap();
    let mut stepping = desk.command("replay moved --out again --step");
    let shown = stepping
        .env_remove("OPENAI_API_KEY")
        .write_stdin("\n".repeat(20))
        .assert()
        .success()
        .get_output()
        .stderr
        .clone();
    assert!(String::from_utf8(shown).unwrap().contains("same      verify/fix_code #1\nPress Enter"));
    assert_eq!(snapshot(&desk.path("moved")), snapshot(&desk.path("again")));
    assert_eq!(desk.agents_asked().len(), 6);

    let attempt = desk.expect(0, "show moved validate --attempt 1");
    assert!(attempt["steps"][0]["outputs"]["findings"][0]["message"].as_str().unwrap().contains("subcircut"));
    assert!(message(&desk.expect(0, "show moved fix_code")).contains("---- answer 1 from"));
    assert!(message(&desk.expect(0, "show moved")).contains("attempt 1 failed at verify"));

    let blob = format!("moved/.pipeline/blobs/{}.json", pipeline::files::hash(json!(SCRIPT).to_string()));
    desk.edit(&blob, "1k", "2k");
    assert!(message(&desk.expect(2, "replay moved")).contains("altered"));
    desk.edit("moved/.pipeline/journal.jsonl", "Power light", "Tower light");
    assert!(message(&desk.expect(2, "replay moved")).contains("altered"));
}

#[tokio::test]
async fn a_tool_that_gives_another_result_is_reported() {
    let desk = Desk::new().await;
    let command = r#"["sh", "-c", "mkdir out; date +%s%N > out/stamp.txt"]"#;
    desk.write("pipeline.toml", format!("[stage.stamp]\nkind = \"command\"\npublish = true\ncommand = {command}\n"));
    desk.expect(0, "build light.md --out out");
    let document = desk.expect(1, "replay out");
    assert_eq!(different(&document), ["stamp"]);
    assert!(message(&document).contains(&format!("-{}", desk.read("out/stamp.txt").trim())));
}

#[tokio::test]
async fn only_what_depends_on_a_change_runs_again() {
    let desk = Desk::new().await;
    desk.verify(0);
    let original = snapshot(&desk.path("out/.pipeline/blobs"));

    desk.provider.script("code_generator", [answer(json!({"script": format!("{SCRIPT}# Reworded.\n")}))]);
    let other_model = desk.expect(0, "replay out --from generate --model compat:other");
    assert_eq!(desk.agents_asked()[5..], ["code_generator"], "the circuit is the same, so its review stands");
    assert_eq!(different(&other_model), ["generate", "verify/validate", "verify"]);
    assert!(desk.read("out-replay/design.py").contains("Reworded"));

    desk.override_with("prompts/doc_agent.md", "You document", "Briefly, you document");
    assert!(different(&desk.expect(0, "replay out --only docs --out prompt")).iter().all(|stage| *stage == "report"));
    assert_eq!(desk.agents_asked()[6..], ["doc_agent"]);
    std::fs::remove_dir_all(desk.path("prompts")).unwrap();

    desk.write("edited.json", json!({"script": 5}).to_string());
    assert!(message(&desk.expect(2, "replay out --from generate --edited edited.json")).contains("/script"));
    desk.write("edited.json", desk.expect(0, "show out generate --output")["output"].to_string().replace("1k", "2k2"));
    assert!(message(&desk.expect(2, "replay out --from electrical --edited edited.json")).contains("cannot be edited"));
    desk.expect(0, "replay out --from generate --edited edited.json --out edited");
    assert_eq!(desk.agents_asked()[7..], ["reviewer"]);
    assert!(desk.read("edited/docs/BOM.md").contains("2k2"));
    assert_eq!(original, snapshot(&desk.path("out/.pipeline/blobs")));
}

/// What users have stored must open in every later release, so these records are never made again.
#[tokio::test]
async fn a_record_of_format_1_opens_and_replays() {
    let (desk, stored) = (Desk::new().await, concat!(env!("CARGO_MANIFEST_DIR"), "/tests/records/format-1"));
    let shown = expect(0, desk.command("show").args([stored, "plan"]));
    assert!(message(&shown).contains("CR2032"));
    assert_eq!(expect(4, desk.command("replay").arg(stored))["comparisons"][0]["stage"], "plan");
}
