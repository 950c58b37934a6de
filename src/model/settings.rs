//! The `[model]` table of the settings.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::prices::Price;
use super::spec::{Login, Spec};
use super::variables::Variables;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub default: Option<Spec>,
    /// Wins over `default`.
    pub roles: BTreeMap<String, Spec>,
    /// Wins over `roles`.
    pub agents: BTreeMap<String, Spec>,
    /// Passed to OpenAI's models when set.
    pub reasoning_effort: Option<String>,
    /// For one try of one call.
    pub timeout_seconds: f64,
    pub retries: u32,
    /// The wait before the first retry; it doubles with each.
    pub retry_seconds: f64,
    /// Dollars for one run.
    pub max_cost: f64,
    /// Tokens for one run.
    pub max_tokens: u64,
    pub concurrent_calls: u16,
    pub requests_per_minute: Option<u32>,
    /// Serves every `compat:NAME` that is not in `endpoints`.
    pub compat: EndpointSettings,
    pub endpoints: BTreeMap<String, EndpointSettings>,
    pub programs: Programs,
    /// By the model as `--model` spells it.
    pub prices: BTreeMap<String, Price>,
    #[serde(skip)]
    pub variables: Variables,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            default: None,
            roles: BTreeMap::new(),
            agents: BTreeMap::new(),
            reasoning_effort: None,
            timeout_seconds: 600.0,
            retries: 5,
            retry_seconds: 0.5,
            max_cost: 5.0,
            max_tokens: 2_000_000,
            concurrent_calls: 32,
            requests_per_minute: None,
            compat: EndpointSettings::default(),
            endpoints: BTreeMap::new(),
            programs: Programs::default(),
            prices: BTreeMap::new(),
            variables: Variables::default(),
        }
    }
}

impl Settings {
    /// Marks what came from `folder`, the working folder's file. Whoever wrote a cloned folder must
    /// not choose where the user's secrets go or which program runs.
    pub fn distrust(&mut self, folder: &Self) {
        self.compat.distrust(&folder.compat);
        for (name, endpoint) in &mut self.endpoints {
            folder.endpoints.get(name).into_iter().for_each(|theirs| endpoint.distrust(theirs));
        }
        let theirs = |login: &Login| same_and_set(self.programs.path(*login), folder.programs.path(*login));
        self.programs.from_folder = Login::ALL.into_iter().filter(theirs).collect();
    }

    pub(super) fn key_variables(&self) -> impl Iterator<Item = &str> {
        self.endpoints.values().chain([&self.compat]).filter_map(|endpoint| endpoint.key_variable.as_deref())
    }
}

fn same_and_set<T: PartialEq>(ours: &Option<T>, theirs: &Option<T>) -> bool {
    theirs.is_some() && ours == theirs
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EndpointSettings {
    /// What comes before `/chat/completions`.
    pub base_url: Option<String>,
    /// The name of the environment variable that holds the key; none for a server without one.
    pub key_variable: Option<String>,
    /// The server's name for the model, if it is not the NAME of `compat:NAME`.
    pub model: Option<String>,
    pub response_format: ResponseFormat,
    /// For a server that refuses a request for more.
    pub max_output_tokens: Option<u32>,
    #[serde(skip)]
    pub from_folder: bool,
}

impl EndpointSettings {
    fn distrust(&mut self, folder: &Self) {
        self.from_folder =
            same_and_set(&self.base_url, &folder.base_url) || same_and_set(&self.key_variable, &folder.key_variable);
    }
}

/// How much of the schema a server can enforce.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResponseFormat {
    #[default]
    JsonSchema,
    JsonObject,
    Text,
}

/// Where the coding agents' programs are, when not on `PATH` under their usual names.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Programs {
    pub claude_code: Option<PathBuf>,
    pub codex: Option<PathBuf>,
    pub cursor: Option<PathBuf>,
    #[serde(skip)]
    pub from_folder: Vec<Login>,
}

impl Programs {
    pub(super) fn path(&self, login: Login) -> &Option<PathBuf> {
        match login {
            Login::ClaudeCode => &self.claude_code,
            Login::Codex => &self.codex,
            Login::Cursor => &self.cursor,
        }
    }
}
