//! The tools and their arguments. What is not here, such as a model, `force` or a new baseline, a host cannot ask for.

use std::num::NonZeroU8;
use std::path::PathBuf;

use rmcp::handler::server::common::schema_for_input;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Error, Result};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    Run(Run),
    Do(Change),
    Answer(Answer),
    Check(Check),
    Init(Init),
    Sync(SyncDocs),
    Doctor(Doctor),
    SearchParts(SearchParts),
}

impl Call {
    pub fn parse(name: &str, arguments: JsonObject) -> Result<Self> {
        serde_json::from_value(json!({ name: arguments }))
            .map_err(|cause| Error::Input(format!("the arguments of `{name}` are wrong: {cause}")))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// What the board must do, in plain words. Give this or `brief_path`.
    pub brief: Option<String>,
    /// A file that holds the brief. Datasheets, parts.csv and requirements.toml beside it are read too.
    pub brief_path: Option<PathBuf>,
    /// The project's folder: new, empty or an earlier run's. Needed with `brief`; with `brief_path` it is out/NAME.
    pub out: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Change {
    /// The change in plain words, such as "add reverse-polarity protection on VIN".
    pub request: String,
    /// The project's folder or one of its KiCad files; the served folder if left out.
    pub project: Option<PathBuf>,
    /// Show the proposal and the difference, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// The `folder` of the waiting result.
    pub folder: PathBuf,
    /// The object that follows the schema in `request_text`. Leave it out to go on after a cancelled call.
    // Some hosts send an object as its text, so that is taken too.
    #[schemars(with = "Option<JsonObject>")]
    pub answer: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// The project's folder or one of its KiCad files; the served folder if left out.
    pub project: Option<PathBuf>,
    /// Also list the findings that the baseline holds.
    #[serde(default)]
    pub all: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Init {
    /// The project's folder or one of its KiCad files; the served folder if left out.
    pub project: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SyncDocs {
    /// The project's folder or one of its KiCad files; the served folder if left out.
    pub project: Option<PathBuf>,
    /// Show the difference and write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Doctor {
    /// Build the container's image if it is missing, which takes minutes.
    #[serde(default)]
    pub build: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchParts {
    /// A description or a part number, such as "3.3V LDO SOT-23-5".
    pub query: String,
    /// Find footprints instead of symbols.
    #[serde(default)]
    pub footprints: bool,
    /// How many results to give; 10 if left out.
    pub limit: Option<NonZeroU8>,
}

fn tool<Arguments: JsonSchema + 'static>(name: &'static str, hints: &ToolAnnotations, purpose: &'static str) -> Tool {
    let schema = schema_for_input::<Arguments>().expect("arguments are an object");
    Tool::new(name, purpose, schema).annotate(hints.clone())
}

pub fn all() -> Vec<Tool> {
    let reads = ToolAnnotations::new().read_only(true).open_world(false);
    let adds = ToolAnnotations::new().read_only(false).destructive(false).idempotent(true);
    let designs = ToolAnnotations::new().read_only(false);
    vec![
        tool::<Run>(
            "run",
            &designs,
            "Turn a written brief into a new KiCad project that is proven to meet it: schematic, routed board and fab \
             files. May return `waiting`; go on with `answer`.",
        ),
        tool::<Change>(
            "do",
            &designs,
            "Change an existing KiCad project as a request says. The change is written only if the netlist changed \
             exactly as proposed and `check` finds nothing new. May return `waiting`; go on with `answer`.",
        ),
        tool::<Answer>(
            "answer",
            &designs,
            "Answer the request of a waiting `run` or `do`, which then goes on to its next request or its end. An \
             answer that does not fit the schema is turned down with the reason, and the request still waits.",
        ),
        tool::<Check>(
            "check",
            &reads,
            "Check a KiCad project: ERC, DRC, electrical rules, requirements, and drift between docs and design.",
        ),
        tool::<Init>(
            "init",
            &adds,
            "Write docs, requirements.toml and a baseline of today's findings for an existing KiCad project. \
             Requirements, a baseline and prose that exist are kept.",
        ),
        tool::<SyncDocs>("sync", &adds, "Bring the generated parts of a project's docs in line with its KiCad files."),
        tool::<Doctor>("doctor", &adds, "Name what is missing on this machine and how to fix it."),
        tool::<SearchParts>("search_parts", &reads, "Search KiCad's symbols or footprints."),
    ]
}
