//! `pipeline mcp`, driven by the official Python client. The scenarios are in `host.py`.

use std::path::Path;
use std::process::Command;

use serde_json::{Map, Value, json};

use crate::run::script::{BRIEF, answers};
use crate::support;

/// The protocol with an `initialize` handshake, and the one without.
const GENERATIONS: [&str; 2] = ["2025-11-25", "2026-07-28"];

fn play(scenario: &str, protocol: &str) {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let answers: Map<String, Value> = answers().into_iter().map(|(agent, answer)| (agent.to_owned(), answer)).collect();
    let folder = tempfile::tempdir().unwrap();
    let setup = json!({
        "binary": env!("CARGO_BIN_EXE_pipeline"), "cache": support::cache_folder(), "folder": folder.path(),
        "protocol": protocol, "brief": BRIEF, "answers": answers,
    });
    let output = Command::new(top.join("target/mcp-client/bin/python"))
        .arg(top.join("tests/it/mcp/host.py"))
        .args([scenario, &setup.to_string()])
        .output()
        .expect("the MCP client is installed by `make tools`");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_host_runs_a_brief_then_checks_and_changes_the_project() {
    play("design", GENERATIONS[1]);
}

#[test]
fn both_generations_get_the_tools_requests_and_progress() {
    GENERATIONS.iter().for_each(|protocol| play("converse", protocol));
}

#[test]
fn cancelling_ends_the_container_and_frees_the_record() {
    GENERATIONS.iter().for_each(|protocol| play("cancel", protocol));
}

#[test]
fn no_argument_forces_or_leaves_the_folder() {
    play("confine", GENERATIONS[0]);
}

#[test]
fn standard_output_holds_nothing_but_the_protocol() {
    let folder = tempfile::tempdir().unwrap();
    for (words, exit_code) in [("mcp", 0), ("mcp --json", 0), ("mcp missing --json", 2), ("mcp /", 2)] {
        let output = support::pipeline(folder.path()).args(words.split(' ')).write_stdin("").output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(exit_code), 0), "{words}: {output:?}");
        assert_eq!(output.stderr.is_empty(), exit_code == 0, "{words}: {output:?}");
    }
}
