//! A three-part board with an answer for every agent, and a folder to run it in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::model::fake::{MODEL, Provider, Step};
use crate::support;

pub const BRIEF: &str = "A red LED that shows 5 V is present on a two-pin header.\n";

pub const SCRIPT: &str = r#"from skidl import *


@subcircuit
def indicator(supply, gnd):
    header = Part("Connector_Generic", "Conn_01x02", ref="J1", value="5V IN",
                  footprint="Connector_PinHeader_2.54mm:PinHeader_1x02_P2.54mm_Vertical")
    resistor = Part("Device", "R", ref="R1", value="1k", footprint="Resistor_SMD:R_0603_1608Metric")
    led = Part("Device", "LED", ref="D1", value="red", footprint="LED_SMD:LED_0603_1608Metric")
    header[1, 2] += supply, gnd
    supply & resistor & led["A", "K"] & gnd


indicator(Net("+5V"), Net("GND"))
"#;

pub fn plan() -> Value {
    json!({"plan": {
        "title": "Power light", "summary": "An LED and its resistor.",
        "blocks": [{"name": "indicator", "design": "1k in series with a red LED.", "note": "About 3 mA."}],
        "rails": [{"net": "+5V", "volts": 5.0, "source": "the header"}],
        "assumptions": ["The LED is an 0603."], "open_questions": ["Is red right?"],
        "calculations": [{"name": "led_current", "expression": "(5 - 2) / 1000", "unit": "A", "at_least": null, "at_most": 0.02}],
        "requirements": [
            {"id": "REQ-1", "text": "It takes 5 V.", "quote": "5 V", "check": {"kind": "supply", "net": "+5V", "voltage": "5 V"}},
            {"id": "REQ-2", "text": "It has an LED.", "quote": "A red LED",
             "check": {"kind": "part", "part": {"role": "led", "name": null, "nets": []}, "count": 1}},
        ],
        "part_queries": [{"purpose": "header", "query": "1x02 pin header"}, {"purpose": "light", "query": "LED 0603"}],
        "layout": {"outline": null, "layers": 2, "holes": null, "back_side": false, "on_back": [], "edges": [],
                   "header_spacing_mm": null, "keep_apart": [], "currents": []},
    }})
}

pub fn choice(purpose: &str, symbol: &str, footprint: &str, value: &str) -> Value {
    json!({"purpose": purpose, "symbol": symbol, "footprint": footprint, "value": value, "substitution": null})
}

pub fn parts() -> Value {
    json!({"parts": [
        choice("header", "Connector_Generic:Conn_01x02", "Connector_PinHeader_2.54mm:PinHeader_1x02_P2.54mm_Vertical", "5V IN"),
        choice("light", "Device:LED", "LED_SMD:LED_0603_1608Metric", "red"),
    ]})
}

pub fn answer(content: Value) -> Step {
    Step::answer(json!({"answer": content}))
}

pub fn patch(old: &str, new: &str) -> Step {
    answer(json!({"diagnosis": format!("Write {new}."), "edits": [{"old": old, "new": new}], "warnings": []}))
}

/// The answers of a run that needs no repair, by agent, in the order in which they are asked for.
pub fn answers() -> [(&'static str, Value); 5] {
    [
        ("planner", plan()),
        ("part_selector", parts()),
        ("doc_agent", json!({"guidance": [], "facts": []})),
        ("code_generator", json!({"script": SCRIPT})),
        ("reviewer", json!({"concerns": []})),
    ]
}

/// Gives [`answers`] whenever a test has scripted nothing else.
pub async fn provider() -> Provider {
    let provider = Provider::start().await;
    for (agent, content) in answers() {
        provider.always(agent, answer(content));
    }
    provider
}

/// A working folder that holds `light.md`, with a provider behind it.
pub struct Desk {
    pub folder: tempfile::TempDir,
    pub provider: Provider,
}

impl Desk {
    pub async fn new() -> Self {
        let desk = Self { folder: tempfile::tempdir().unwrap(), provider: provider().await };
        desk.write("light.md", BRIEF);
        desk
    }

    /// One whose code generator answers with [`SCRIPT`], changed.
    pub async fn generating(old: &str, new: &str) -> Self {
        assert!(SCRIPT.contains(old));
        let desk = Self::new().await;
        desk.provider.script("code_generator", [answer(json!({"script": SCRIPT.replace(old, new)}))]);
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        pipeline::files::write_atomic(&self.path(name), content.as_ref()).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} lacks {old}");
        self.write(name, text.replacen(old, new, 1));
    }

    /// Puts a changed copy of a built-in file into the working folder.
    pub fn override_with(&self, name: &str, old: &str, new: &str) {
        if !self.path(name).exists() {
            self.write(name, pipeline::assets::Assets::default().text(name).unwrap());
        }
        self.edit(name, old, new);
    }

    /// With no git identity, as on a new machine.
    pub fn command(&self, words: &str) -> assert_cmd::Command {
        let mut command = support::pipeline(self.folder.path());
        command.envs(self.variables()).args(words.split_whitespace()).arg("--json");
        command
    }

    pub fn variables(&self) -> impl Iterator<Item = (&'static str, String)> {
        let unset = self.path("no-gitconfig").display().to_string();
        self.provider
            .variables()
            .into_iter()
            .chain([("GIT_CONFIG_GLOBAL", unset), ("PIPELINE_MODEL__DEFAULT", MODEL.to_owned())])
    }

    #[track_caller]
    pub fn expect(&self, exit_code: i32, words: &str) -> Value {
        expect(exit_code, &mut self.command(words))
    }

    /// Runs the brief as far as a verified circuit, into `out`.
    #[track_caller]
    pub fn verify(&self, exit_code: i32) -> Value {
        self.expect(exit_code, "run --brief light.md --out out --until verify")
    }

    pub fn agents_asked(&self) -> Vec<String> {
        self.provider.requests().into_iter().map(|request| request.agent).collect()
    }

    pub fn inputs_of(&self, agent: &str) -> Vec<String> {
        self.provider
            .requests()
            .into_iter()
            .filter(|request| request.agent == agent)
            .map(|request| request.input)
            .collect()
    }
}

#[track_caller]
pub fn expect(exit_code: i32, command: &mut assert_cmd::Command) -> Value {
    let output = command.output().unwrap();
    let document: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|cause| panic!("{cause}: {output:?}"));
    assert_eq!(output.status.code(), Some(exit_code), "{document:#}\n{}", String::from_utf8_lossy(&output.stderr));
    document
}

pub fn codes(document: &Value) -> Vec<&str> {
    document["findings"].as_array().unwrap().iter().map(|finding| finding["code"].as_str().unwrap()).collect()
}

pub fn message(document: &Value) -> &str {
    document["message"].as_str().unwrap()
}

/// The hash of each of a project's files, but for the record, the repository and the page with its timings.
pub fn snapshot(project: &Path) -> BTreeMap<String, String> {
    let kept =
        |entry: &walkdir::DirEntry| ![".pipeline", ".git", "report.html"].iter().any(|name| entry.file_name() == *name);
    let files = walkdir::WalkDir::new(project)
        .into_iter()
        .filter_entry(kept)
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let hashed = |path: &Path| {
        (path.strip_prefix(project).unwrap().display().to_string(), pipeline::files::hash(std::fs::read(path).unwrap()))
    };
    files.map(|entry| hashed(entry.path())).collect()
}

pub fn git(folder: &Path, words: &str) -> String {
    let output = std::process::Command::new("git").current_dir(folder).args(words.split_whitespace()).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}
