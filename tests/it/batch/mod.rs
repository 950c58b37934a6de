//! Batches of the binary, against a scripted provider. Most stop after `plan`, which needs no container.

mod briefs;
mod temporal;

use std::time::Duration;

use pipeline::batch::containers_for;
use pipeline::sandbox::Engine;
use serde_json::{Value, json};

use crate::model::fake::{DOLLARS_PER_CALL, Step};
use crate::report::{MARKUP, browser};
use crate::run::script::{BRIEF, Desk, answer, expect, message, plan};

const PLAN: &str = "batch briefs --out out --until plan";

/// With `briefs/b1.md` and so on.
async fn desk_with(count: usize) -> Desk {
    let desk = Desk::new().await;
    (1..=count).for_each(|number| desk.write(&format!("briefs/b{number}.md"), format!("{BRIEF}Board {number}.")));
    desk
}

fn column<'a>(document: &'a Value, key: &str) -> Vec<&'a str> {
    document["briefs"].as_array().unwrap().iter().map(|row| row[key].as_str().unwrap()).collect()
}

#[tokio::test]
async fn model_waits_overlap_up_to_the_number_of_jobs() {
    let (desk, wait) = (desk_with(5).await, Duration::from_secs(3));
    desk.provider.script("planner", vec![answer(plan()).after(wait); 4]);
    desk.expect(0, &format!("{PLAN} --jobs 4"));
    let requests = desk.provider.requests();
    assert!(requests[3].at - requests[0].at < wait && requests[4].at - requests[0].at >= wait);
}

#[tokio::test]
async fn a_failure_stays_its_own_and_designs_take_turns_at_the_containers() {
    let desk = desk_with(3).await;
    desk.write("briefs/b0.md", " \n");
    desk.provider.script("code_generator", [Step::error(400, "broken", "It is broken.")]);
    desk.write("pipeline.settings.toml", "[batch]\ncontainers = 1\n");
    let wait = Duration::from_secs(2);
    desk.provider.always("reviewer", answer(json!({"concerns": []})).after(wait));
    let document = desk.expect(3, "batch briefs --out out --until verify");
    let mut statuses = column(&document, "status");
    statuses.sort();
    assert_eq!(statuses, ["passed", "passed", "stopped", "unreadable"]);
    let reviews: Vec<_> = desk.provider.requests().into_iter().filter(|request| request.agent == "reviewer").collect();
    assert!(reviews[1].at - reviews[0].at >= wait);

    let before = desk.agents_asked().len();
    let document = desk.expect(2, "batch briefs --out out --until verify");
    assert_eq!(column(&document, "status"), ["unreadable", "passed", "passed", "passed"]);
    assert_eq!(desk.agents_asked()[before..], ["code_generator", "reviewer"]);

    // What the user has made of a design since is its result.
    desk.edit("out/b1/design.py", "1k", "2k2");
    desk.expect(0, "build out/b1/design.py --until verify");
    desk.expect(2, "batch briefs --out out --until verify");
    assert!(desk.read("out/b1/design.py").contains("2k2"));
}

#[tokio::test]
async fn running_again_does_only_what_has_changed() {
    let desk = desk_with(3).await;
    desk.provider.script("planner", [answer(json!({"not_electronics": "It is a recipe."}))]);
    let ran = |exit_code, words: &str| -> Vec<String> {
        let document = desk.expect(exit_code, &format!("{PLAN} --jobs 1 {words}"));
        let rows = document["briefs"].as_array().unwrap().iter().filter(|row| row["reused"] == false);
        rows.map(|row| row["name"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(ran(4, ""), ["b1", "b2", "b3"]);
    assert_eq!(ran(4, ""), [""; 0]);
    desk.edit("briefs/b2.md", "Board 2", "Board two");
    desk.write("briefs/b4.md", BRIEF);
    assert_eq!(ran(4, ""), ["b2", "b4"]);
    assert_eq!(ran(0, "--retry-failed"), ["b1"]);
    assert_eq!(desk.agents_asked().len(), 6);

    // The runs look at a new parts list, but it changes no question to a model.
    desk.write("briefs/parts.csv", "Value,MPN\n1k,RC0603FR-071KL\n");
    assert_eq!((ran(0, "").len(), desk.agents_asked().len()), (4, 6));
    assert_eq!((ran(0, "--model compat:other").len(), desk.agents_asked().len()), (4, 10));
}

#[tokio::test]
async fn an_exhausted_quota_stops_all_and_the_next_batch_goes_on() {
    let desk = desk_with(4).await;
    desk.provider.script("planner", [answer(plan()), Step::error(429, "insufficient_quota", "Top up.")]);
    let document = desk.expect(3, &format!("{PLAN} --jobs 1"));
    assert_eq!(column(&document, "status"), ["passed", "stopped", "unfinished", "unfinished"]);
    assert!(message(&document).contains("The batch stopped") && desk.agents_asked().len() == 2);
    desk.expect(0, PLAN);
    assert_eq!(desk.agents_asked().len(), 5);
}

#[tokio::test]
async fn the_cost_cap_covers_all_briefs_and_what_they_cost_before() {
    let desk = desk_with(30).await;
    let capped = format!("{PLAN} --max-cost 0.04");
    let spent = desk.expect(3, &capped)["dollars"].as_f64().unwrap();
    assert!(spent > 0.0 && spent <= 0.04 + DOLLARS_PER_CALL, "{spent}");
    let calls = desk.agents_asked().len();
    desk.expect(3, &capped);
    assert_eq!(desk.agents_asked().len(), calls);
}

#[tokio::test]
async fn each_brief_waits_on_its_own_request() {
    let desk = desk_with(2).await;
    let words = format!("{PLAN} --model handoff");
    let document = desk.expect(5, &words);
    for (request, number) in column(&document, "request").into_iter().zip(1..) {
        assert!(desk.read(request).contains(&format!("Board {number}.")));
    }
    desk.write("answer.json", json!({"answer": plan()}).to_string());
    desk.expect(0, "resume out/b2 --answer answer.json");
    assert_eq!(column(&desk.expect(5, &words), "status"), ["waiting", "passed"]);
}

#[tokio::test]
async fn each_brief_is_answered_by_the_recording_beside_it() {
    let desk = Desk::new().await;
    desk.write("briefs/lamp/brief.md", BRIEF);
    desk.write("briefs/other/brief.md", BRIEF);
    desk.expect(0, "run --brief briefs/lamp/brief.md --out first --until plan");
    desk.expect(0, "record first --brief briefs/lamp/brief.md");
    let document = desk.expect(2, &format!("{PLAN} --model recorded"));
    assert_eq!(column(&document, "status"), ["passed", "unreadable"]);
    assert!(message(&document).contains("no model was called") && desk.agents_asked().len() == 1);
}

#[tokio::test]
async fn the_summary_comes_in_four_forms_in_which_text_stays_text() {
    let desk = desk_with(2).await;
    let titled = |title: &str| {
        let mut plan = plan();
        plan["plan"]["title"] = title.into();
        answer(plan)
    };
    desk.provider.script("planner", [titled("=1+1,\"x\""), titled(MARKUP)]);
    let document = desk.expect(0, &format!("{PLAN} --jobs 1"));
    assert!(message(&document).lines().any(|line| line.starts_with("b2 ") && line.contains("passed")));
    let saved: Value = serde_json::from_str(&desk.read("out/summary.json")).unwrap();
    assert_eq!((&saved["briefs"], &saved["model_calls"]), (&document["briefs"], &json!(2)));
    let mut csv = csv::Reader::from_path(desk.path("out/summary.csv")).unwrap();
    let first = csv.records().next().unwrap().unwrap();
    assert_eq!([&first[0], &first[2], &first[3]], ["b1", "'=1+1,\"x\"", "passed"]);
    let probe =
        "[window.ran ?? null, all('td small')[1].textContent, all('td a').map((link) => link.getAttribute('href'))]";
    let seen = browser::evaluate(&desk.path("out/index.html"), probe);
    assert_eq!(seen, json!([null, MARKUP, ["./b1/report.html", "./b2/report.html"]]));
    assert!(desk.path("out/b2/report.html").exists());
}

#[tokio::test]
async fn what_no_brief_could_get_past_is_refused_before_anything_is_written() {
    let desk = desk_with(1).await;
    for words in ["--jobs 0", "--until nothing", "--max-cost NaN", "missing.md"] {
        desk.expect(2, &format!("batch briefs {words} --out out"));
    }
    expect(3, desk.command(PLAN).env_remove("OPENAI_API_KEY").env_remove("PIPELINE_MODEL__DEFAULT"));
    assert!(!desk.path("out").exists());
    desk.write("out/index.html", "mine");
    assert!(message(&desk.expect(2, PLAN)).contains("index.html"));
    let lock = std::fs::File::create(desk.path("out/.pipeline-batch")).unwrap();
    lock.lock().unwrap();
    assert!(message(&desk.expect(3, PLAN)).contains("another batch"));
    assert_eq!((desk.read("out/index.html").as_str(), desk.agents_asked().len()), ("mine", 0));
}

#[test]
fn containers_are_sized_to_the_engine() {
    let engine = |gigabytes: u64, cpus| Engine {
        version: "".into(),
        architecture: "".into(),
        memory_bytes: gigabytes << 30,
        cpus,
    };
    assert_eq!([engine(1, 8), engine(8, 8), engine(64, 2)].map(|engine| containers_for(&engine)), [1, 6, 8]);
}
