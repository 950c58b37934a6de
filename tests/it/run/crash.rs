//! Whatever stops a run, `resume` finishes it and no answer is paid for twice.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use pipeline::record::{Record, Trace};

use super::script::*;
use crate::model::fake::Step;
use crate::support;

fn start(desk: &Desk, out: &str) -> Child {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_pipeline"));
    command.current_dir(desk.folder.path()).envs(desk.variables()).env("PIPELINE_CACHE", support::cache_folder());
    command
        .args(["run", "--brief", "light.md", "--out", out])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

fn journal_lines(desk: &Desk, out: &str) -> usize {
    std::fs::read_to_string(desk.path(out).join(".pipeline/journal.jsonl")).unwrap_or_default().matches('\n').count()
}

fn wait_for(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(300));
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Each kill comes a random moment after a random line of the journal, the last of which precede publishing.
async fn killed_at_seeded_points(seed: u64) {
    let desk = Desk::new().await;
    desk.expect(0, "run --brief light.md --out whole");
    let (expected, lines) = (snapshot(&desk.path("whole")), journal_lines(&desk, "whole"));
    let mut random = fastrand::Rng::with_seed(seed);
    for point in 0..10 {
        let (desk, line) = (Desk::new().await, if point == 0 { lines - 1 } else { random.usize(1..lines) });
        let mut child = start(&desk, "out");
        wait_for(|| journal_lines(&desk, "out") >= line);
        std::thread::sleep(Duration::from_millis(random.u64(0..40)));
        child.kill().unwrap();
        child.wait().unwrap();
        let answered: Vec<_> =
            Trace::read(&desk.path("out")).unwrap().calls_made().map(|call| call.agent.clone()).collect();
        assert_eq!(desk.expect(0, "resume out")["model_calls"], 5, "killed after line {line}");
        assert!(answered.iter().all(|agent| desk.inputs_of(agent).len() == 1), "killed after line {line}");
        assert_eq!(snapshot(&desk.path("out")), expected, "killed after line {line}");
    }
}

#[tokio::test]
async fn killed_at_ten_points() {
    killed_at_seeded_points(1).await;
}

#[tokio::test]
async fn killed_at_ten_other_points() {
    killed_at_seeded_points(2).await;
}

#[tokio::test]
async fn an_outage_the_cost_cap_and_a_torn_journal_lose_nothing() {
    let desk = Desk::new().await;
    desk.write("pipeline.settings.toml", "[model]\nretries = 0\n");
    desk.provider.script("part_selector", [Step::error(503, "overloaded", "Try later")]);
    assert!(message(&desk.expect(3, "run --brief light.md --out out --until generate")).contains("pipeline resume"));
    assert!(message(&desk.expect(3, "resume out --max-cost 0.004")).contains("cost cap"));
    // As a full disk leaves it.
    desk.write("out/.pipeline/journal.jsonl", desk.read("out/.pipeline/journal.jsonl") + "{\"check\":\"12");
    assert_eq!(desk.expect(0, "resume out --max-cost 1")["model_calls"], 4);
    assert_eq!(desk.agents_asked(), ["planner", "part_selector", "part_selector", "doc_agent", "code_generator"]);
}

#[tokio::test]
async fn two_processes_cannot_write_one_run() {
    let desk = Desk::new().await;
    let _held = Record::open(&desk.path("out")).unwrap();
    assert!(message(&desk.verify(3)).contains("another pipeline process"));
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_stops_a_run_that_then_resumes() {
    let desk = Desk::new().await;
    desk.provider.script("part_selector", [answer(parts()).after(Duration::from_secs(120))]);
    let mut child = start(&desk, "out");
    wait_for(|| desk.agents_asked().len() == 2);
    std::process::Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    desk.expect(0, "resume out --until docs");
    assert_eq!(desk.inputs_of("planner").len(), 1);
}
