//! Claude Code, Codex and Cursor as models: each runs in an empty folder, with no API key and no
//! leave to change anything.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use super::exchange::{Completion, Ending, MAX_REPLY_BYTES, Request, Usage};
use super::failure::{Failure, Kind};
use super::settings::Settings;
use super::spec::Login;
use super::variables::Variables;
use crate::{Error, Result};

pub(super) struct Program {
    login: Login,
    path: PathBuf,
    model: Option<String>,
    variables: Variables,
}

impl Program {
    /// `variables` is the program's whole environment.
    pub fn find(login: Login, model: Option<String>, settings: &Settings, variables: Variables) -> Result<Self> {
        let setting = format!("model.programs.{}", login.name().replace('-', "_"));
        if settings.programs.from_folder.contains(&login) {
            return Err(Error::Input(format!(
                "a folder's settings cannot choose a program to run; move {setting} to your personal settings"
            )));
        }
        let usual = match login {
            Login::ClaudeCode => "claude",
            Login::Codex => "codex",
            Login::Cursor => "cursor-agent",
        };
        let wanted = settings.programs.path(login).as_deref().unwrap_or(Path::new(usual));
        let found = which::which_in(wanted, variables.get("PATH"), ".").ok();
        let path = found.and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
            Error::Environment(format!(
                "{} needs the program {}, which was not found; install it and log in, or set {setting}",
                login.name(),
                wanted.display()
            ))
        })?;
        Ok(Self { login, path, model, variables })
    }

    pub async fn ask(&self, request: &Request) -> Result<Completion, Failure> {
        let output = self
            .run(request)
            .await
            .map_err(|cause| Failure::new(Kind::Permanent, format!("cannot run {}: {cause}", self.path.display())))?;
        let events: Vec<Value> = match serde_json::from_str(&output.stdout) {
            Ok(Value::Array(events)) => events,
            Ok(event) => vec![event],
            Err(_) => output.stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect(),
        };
        let read = if self.login == Login::Codex { read_codex(&events) } else { read_result(&events) };
        match read {
            Ok(completion) if output.succeeded => Ok(completion),
            other => {
                let printed = [&output.stderr, &output.stdout].into_iter().find(|text| !text.trim().is_empty());
                Err(failure(other.err().flatten().or(printed.map(String::as_str)).unwrap_or("it gave no answer")))
            }
        }
    }

    async fn run(&self, request: &Request) -> std::io::Result<Output> {
        let scratch = tempfile::tempdir()?;
        let (folder, schema_file) = (scratch.path().join("empty"), scratch.path().join("schema.json"));
        tokio::fs::create_dir(&folder).await?;
        let schema = request.schema.to_string();
        let mut command = Command::new(&self.path);
        match self.login {
            Login::ClaudeCode => command
                .args(["-p", "--output-format", "json", "--json-schema", &schema, "--tools", ""])
                .args(["--strict-mcp-config", "--setting-sources", "", "--no-session-persistence"]),
            Login::Codex => {
                tokio::fs::write(&schema_file, &schema).await?;
                command
                    .args(["exec", "--json", "--ephemeral", "--ignore-user-config", "--skip-git-repo-check"])
                    .args(["-s", "read-only", "--disable", "shell_tool", "--disable", "unified_exec"])
                    .args(["-c", "web_search=\"disabled\"", "--output-schema"])
                    .arg(&schema_file)
            }
            // Without `--trust` it stops to ask about the folder, which is ours and empty.
            Login::Cursor => command.args(["-p", "--output-format", "json", "--mode", "ask", "--trust"]),
        };
        let mut child = command
            .args(self.model.iter().flat_map(|model| ["--model", model]))
            .args((self.login == Login::Codex).then_some("-"))
            .current_dir(&folder)
            .env_clear()
            .envs(self.variables.iter())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(std::io::ErrorKind::BrokenPipe.into());
        };
        let prompt = format!("{}\n\n{}", request.instructions_with_schema(), request.input);
        let feed = async move {
            // A program that exits without reading says why on its other streams.
            stdin.write_all(prompt.as_bytes()).await.ok();
            Ok(())
        };
        let ((), stdout, stderr) = tokio::try_join!(feed, read_bounded(stdout), read_bounded(stderr))?;
        Ok(Output { succeeded: child.wait().await?.success(), stdout, stderr })
    }
}

struct Output {
    succeeded: bool,
    stdout: String,
    stderr: String,
}

async fn read_bounded(stream: impl AsyncRead + Unpin) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    if stream.take(MAX_REPLY_BYTES as u64 + 1).read_to_end(&mut bytes).await? > MAX_REPLY_BYTES {
        return Err(std::io::Error::other(format!("it printed more than {} MiB", MAX_REPLY_BYTES >> 20)));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The program's own account of what went wrong, if it gave one.
type Complaint<'a> = Option<&'a str>;

/// Claude Code and Cursor both end with one `result` object.
fn read_result(events: &[Value]) -> Result<Completion, Complaint<'_>> {
    let result = events.iter().rfind(|event| event["type"] == "result").ok_or(None)?;
    if result["is_error"] == true {
        return Err(result["result"].as_str().or(result["subtype"].as_str()));
    }
    let text = match &result["structured_output"] {
        Value::Null => result["result"].as_str().ok_or(result["subtype"].as_str())?.to_owned(),
        structured => structured.to_string(),
    };
    let ending = match result["stop_reason"].as_str() {
        Some("refusal") => Ending::Refused,
        Some("max_tokens") => Ending::CutOff,
        _ => Ending::Complete,
    };
    let usage = &result["usage"];
    // Anthropic counts cached tokens apart from the other input.
    let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    let input = input.iter().filter_map(|key| usage[key].as_u64()).fold(0, u64::saturating_add);
    let usage = Usage::reported(&input.into(), &usage["cache_read_input_tokens"], &usage["output_tokens"]);
    Ok(Completion { text, ending, usage, dollars: result["total_cost_usd"].as_f64().filter(|dollars| *dollars > 0.0) })
}

fn read_codex(events: &[Value]) -> Result<Completion, Complaint<'_>> {
    let complaint =
        events.iter().rev().find_map(|event| event["error"]["message"].as_str().or(event["message"].as_str()));
    let usage = &events.iter().rfind(|event| event["type"] == "turn.completed").ok_or(complaint)?["usage"];
    let message = events.iter().map(|event| &event["item"]).rfind(|item| item["type"] == "agent_message");
    Ok(Completion {
        text: message.and_then(|message| message["text"].as_str()).ok_or(complaint)?.to_owned(),
        ending: Ending::Complete,
        usage: Usage::reported(&usage["input_tokens"], &usage["cached_input_tokens"], &usage["output_tokens"]),
        dollars: None,
    })
}

/// These programs have no error codes, only words.
fn failure(words: &str) -> Failure {
    let lower = words.to_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    if mentions(&["usage limit", "hit your limit", "quota", "credit balance"]) {
        Failure::new(Kind::Quota, words)
    } else if mentions(&["login", "log in", "logged in", "authenticat", "unauthorized"]) {
        Failure::new(Kind::Unauthorized, format!("the program is not logged in; start it and log in. It said: {words}"))
    } else if mentions(&["rate limit", "overloaded", "disconnected", "connection error"]) {
        Failure::new(Kind::Transient, words)
    } else {
        Failure::new(Kind::Permanent, words)
    }
}
