//! An agent: a file in `agents/`, its prompt, and the conversation that ends in a typed answer.

mod conversation;
mod tool;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use regex::Regex;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use conversation::{Question, Respondent, Verdict};
pub use tool::Tool;

use crate::assets::Assets;
use crate::model::strict_schema;
use crate::{Error, Result};

/// Above this line a prompt is the same for every run, so that providers cache it.
const DIVIDER: &str = "\n--- input ---\n";
static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\{%-?\s*include\s+["']([^"']+)"#).expect("a valid pattern"));
const MAX_TURNS: u32 = 50;

/// A job that a stage gives to an agent.
pub trait Role {
    /// The file in `agents/` that does it, unless the graph names another.
    const AGENT: &str;
    /// The tools that the agent's file may list.
    const TOOLS: &[&str] = &[];
    /// Its fields are the prompt's variables.
    type Given: Serialize + JsonSchema + Send + Sync;
    type Answer: DeserializeOwned + JsonSchema + Send;
}

/// A [`Role`] with its types erased.
#[derive(Debug, Clone)]
pub struct Slot {
    pub agent: &'static str,
    pub tools: &'static [&'static str],
    pub variables: BTreeSet<String>,
    /// `None` takes the schema from the agent's file.
    pub answer: Option<Value>,
}

impl Slot {
    pub fn of<R: Role>() -> Self {
        let variables = crate::graph::ports_of(schemars::schema_for!(R::Given).as_value()).into_keys().collect();
        Self { agent: R::AGENT, tools: R::TOOLS, variables, answer: Some(schemars::schema_for!(R::Answer).to_value()) }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct AgentFile {
    /// The settings choose a model by this, or by the agent's name.
    role: String,
    prompt: String,
    /// A JSON schema file, for an agent that a user adds.
    schema: Option<String>,
    #[serde(default)]
    tools: Vec<String>,
    #[serde(default = "default_output_tokens")]
    max_output_tokens: u32,
    /// Answers that may be tool calls.
    #[serde(default = "default_turns")]
    max_tool_turns: u32,
    /// Answers that may be turned down before the stage fails.
    #[serde(default = "default_turns")]
    max_reasks: u32,
}

fn default_output_tokens() -> u32 {
    16_000
}

fn default_turns() -> u32 {
    3
}

#[derive(Debug)]
pub struct Agent {
    pub name: String,
    file: AgentFile,
    templates: Environment<'static>,
    /// In strict form.
    answer: Value,
}

impl Agent {
    /// Reads `agents/NAME.toml` and its prompt, and checks both against the job.
    pub fn load(assets: &Assets, name: &str, slot: &Slot) -> Result<Self> {
        let path = format!("agents/{name}.toml");
        let fault = |path: &str, why: String| Error::Input(format!("{path}: {why}"));
        let file: AgentFile = toml::from_str(&assets.text(&path)?).map_err(|cause| fault(&path, cause.to_string()))?;
        if let Some(unknown) = file.tools.iter().find(|tool| !slot.tools.contains(&tool.as_str())) {
            return Err(fault(
                &path,
                format!("this stage has no tool `{unknown}`; it has [{}]", slot.tools.join(", ")),
            ));
        }
        if file.max_tool_turns.max(file.max_reasks) > MAX_TURNS {
            return Err(fault(&path, format!("max_tool_turns and max_reasks are at most {MAX_TURNS}")));
        }
        let answer = match (&slot.answer, &file.schema) {
            (Some(schema), None) => schema.clone(),
            (None, Some(schema)) => {
                serde_json::from_str(&assets.text(schema)?).map_err(|cause| fault(schema, cause.to_string()))?
            }
            (Some(_), Some(_)) => return Err(fault(&path, "this stage has its own schema; remove `schema`".into())),
            (None, None) => return Err(fault(&path, "`schema` must name the JSON schema of the answer".into())),
        };
        let answer =
            conversation::strict_answer(answer).map_err(|why| fault(file.schema.as_ref().unwrap_or(&path), why))?;
        let templates = templates(assets, &file.prompt, &slot.variables)?;
        Ok(Self { name: name.to_owned(), file, templates, answer })
    }

    pub fn role(&self) -> &str {
        &self.file.role
    }

    /// The strict schema of the final answer.
    pub fn answer_schema(&self) -> &Value {
        &self.answer
    }

    fn render(&self, half: &str, given: &impl Serialize) -> Result<String> {
        let text = self.templates.get_template(half).and_then(|template| template.render(Serde(given)));
        Ok(text.map_err(|cause| Error::Input(format!("{}: {cause}", self.file.prompt)))?.trim().to_owned())
    }
}

fn templates(assets: &Assets, path: &str, variables: &BTreeSet<String>) -> Result<Environment<'static>> {
    let text = assets.text(path)?;
    let (instructions, input) = text.split_once(DIVIDER).unwrap_or(("", &text));
    // Blank lines stand in for the first half, so that errors have the file's line numbers.
    let above = "\n".repeat(text.lines().count() - input.lines().count());
    let mut sources = vec![
        ("instructions".to_owned(), path.to_owned(), instructions.to_owned()),
        ("input".to_owned(), path.to_owned(), above + input),
    ];
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    templates.add_filter("json", |value: minijinja::Value| serde_json::json!(value).to_string());
    while let Some((name, path, source)) = sources.pop() {
        templates.add_template_owned(name.clone(), source.clone()).map_err(|cause| {
            Error::Input(format!("{path}:{}: {}", cause.line().unwrap_or(1), cause.detail().unwrap_or("bad template")))
        })?;
        let used =
            templates.get_template(&name).map(|template| template.undeclared_variables(false)).unwrap_or_default();
        let is_known =
            |name: &String| variables.contains(name) || templates.globals().any(|(global, _)| global == name);
        if let Some(unknown) = used.into_iter().sorted().find(|name| !is_known(name)) {
            let line = source.lines().position(|line| line.contains('{') && line.contains(&unknown)).unwrap_or(0) + 1;
            let known = variables.iter().join(", ");
            return Err(Error::Input(format!(
                "{path}:{line}: the variable `{unknown}` is undefined; there are {known}"
            )));
        }
        // Read now, so that a missing file is found at loading and the record keeps the user's.
        for included in INCLUDE.captures_iter(&source).map(|include| include[1].to_owned()) {
            if templates.get_template(&included).is_err() {
                let text = assets.text(&included).map_err(|cause| Error::Input(format!("{path}: {cause}")))?;
                sources.push((included.clone(), included, text));
            }
        }
    }
    Ok(templates)
}

/// The strict form of a schema that need not be an object at its root.
fn strict_part(mut schema: Value) -> Result<Value, String> {
    let definitions = schema.as_object_mut().and_then(|root| root.remove("$defs")).unwrap_or(serde_json::json!({}));
    let mut wrapper = object([("part", schema)]);
    wrapper["$defs"] = definitions;
    Ok(strict_schema(wrapper)?["properties"]["part"].take())
}

fn object<'a>(properties: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let properties: serde_json::Map<_, _> =
        properties.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    let required = properties.keys().collect_vec();
    serde_json::json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}
