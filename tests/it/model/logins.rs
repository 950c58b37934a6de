//! The saved-login back ends, on shell scripts that stand in for the programs.

use std::os::unix::fs::PermissionsExt;

use pipeline::Error;
use pipeline::model::{Programs, Settings, Usage};
use tempfile::TempDir;

use super::fake::KEY;
use super::{ask, fails, request, settings};

struct StandIn {
    folder: TempDir,
    settings: Settings,
}

impl StandIn {
    /// A program that notes how it was started and then runs `script`.
    fn new(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("program");
        let notes = r#"printf '[%s]' "$@" >"$NOTES/arguments"; env >"$NOTES/environment"; ls -A >"$NOTES/listing"; cat >"$NOTES/prompt""#;
        let source = folder.path().join("source");
        std::fs::write(&source, format!("#!/bin/sh\n{notes}\n{script}\n")).unwrap();
        std::fs::set_permissions(&source, PermissionsExt::from_mode(0o755)).unwrap();
        // A file that this process wrote can be "busy" while another test forks; a child's copy cannot.
        assert!(std::process::Command::new("cp").arg(&source).arg(&path).status().unwrap().success());
        let notes = folder.path().to_str().unwrap();
        let variables = [
            ("PATH", "/usr/bin:/bin"),
            ("NOTES", notes),
            ("OPENAI_API_KEY", KEY),
            ("ANTHROPIC_API_KEY", KEY),
            ("LAB", KEY),
        ];
        let mut settings = settings("retry_seconds = 0.01\ncompat.key_variable = 'LAB'", &variables);
        let path = Some(path);
        settings.programs =
            Programs { claude_code: path.clone(), codex: path.clone(), cursor: path, ..Programs::default() };
        Self { folder, settings }
    }

    fn printing(output: &str) -> Self {
        Self::new(&format!("cat <<'END'\n{output}\nEND"))
    }

    fn note(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    fn assert_confined(&self, arguments: &[&str]) {
        let given = self.note("arguments");
        assert!(arguments.iter().all(|argument| given.contains(argument)), "{given}");
        assert!(!self.note("environment").contains(KEY));
        assert_eq!(self.note("listing"), "");
        let prompt = self.note("prompt");
        assert!(prompt.starts_with(&request().instructions) && prompt.ends_with(&request().input));
        assert!(prompt.contains(&request().schema.to_string()));
    }
}

#[tokio::test]
async fn claude_code_runs_without_tools_or_keys() {
    let program = StandIn::printing(
        r#"{"type":"result","is_error":false,"result":"Done.","structured_output":{"part":"R"},"total_cost_usd":0.02,
            "usage":{"input_tokens":5,"cache_creation_input_tokens":20,"cache_read_input_tokens":75,"output_tokens":9}}"#,
    );
    let reply = ask(&program.settings, "claude-code:opus").await.unwrap();
    assert_eq!((reply.text.as_str(), reply.dollars), (r#"{"part":"R"}"#, Some(0.02)));
    assert_eq!(reply.usage, Usage { input: 100, cached: 75, output: 9, estimated: false });
    let schema = format!("[--json-schema][{}]", request().schema);
    program.assert_confined(&["[--tools][]", "[--setting-sources][]", "[--model][opus]", &schema]);
}

#[tokio::test]
async fn codex_gets_its_schema_in_a_file_and_its_last_message_counts() {
    let program = StandIn::new(
        r#"while [ "$1" != --output-schema ]; do shift; done; cp "$2" "$NOTES/schema"
        echo '{"type":"error","message":"Reconnecting... 1/5"}'
        echo '{"type":"item.completed","item":{"type":"agent_message","text":"Thinking."}}'
        echo '{"type":"item.completed","item":{"type":"agent_message","text":"{}"}}'
        echo '{"type":"turn.completed","usage":{"input_tokens":50,"cached_input_tokens":10,"output_tokens":3}}'"#,
    );
    let reply = ask(&program.settings, "codex").await.unwrap();
    assert_eq!((reply.text.as_str(), reply.usage.total(), reply.dollars), ("{}", 53, None));
    assert_eq!(program.note("schema"), request().schema.to_string());
    program.assert_confined(&["[-s][read-only]", "[--disable][shell_tool]", "[--ignore-user-config]", "[-]"]);
}

#[tokio::test]
async fn cursor_only_answers_and_its_tokens_are_estimated() {
    let program = StandIn::printing(r#"{"type":"result","subtype":"success","is_error":false,"result":"{}"}"#);
    let reply = ask(&program.settings, "cursor").await.unwrap();
    assert!(reply.usage.estimated && reply.usage.total() > 0);
    assert_eq!((reply.text.as_str(), reply.dollars), ("{}", None));
    program.assert_confined(&["[--mode][ask]"]);
}

#[tokio::test]
async fn a_programs_failures_are_told_apart() {
    let logged_out = StandIn::printing(r#"{"type":"result","is_error":true,"result":"Please run /login"}"#);
    fails(ask(&logged_out.settings, "claude-code").await, 3, "not logged in");
    let spent = StandIn::printing(r#"{"type":"turn.failed","error":{"message":"You've hit your usage limit."}}"#);
    assert!(matches!(ask(&spent.settings, "codex").await, Err(Error::Quota(_))));
    fails(ask(&StandIn::new("echo unknown option >&2; exit 2").settings, "cursor").await, 3, "unknown option");
    fails(ask(&StandIn::new("exec yes").settings, "cursor").await, 3, "more than 8 MiB");
    let hung = StandIn::new("exec sleep 60");
    fails(ask(&Settings { timeout_seconds: 0.1, ..hung.settings.clone() }, "cursor").await, 3, "no answer within");
}
