//! `pipeline.toml` as it is written.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

pub type Bindings = BTreeMap<String, Spanned<Sources>>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GraphSpec {
    pub stage: BTreeMap<Spanned<String>, StageSpec>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StageSpec {
    /// The stage's name, unless given.
    pub kind: Option<String>,
    /// Takes the place of the kind's own agent.
    pub agent: Option<String>,
    /// What a stage of the kind `command` runs in the container.
    pub command: Option<Vec<String>>,
    /// Write the output `files` into the project folder.
    pub publish: bool,
    /// Run at the very end with whatever exists, even after a failure or `--until`.
    pub always: bool,
    /// In a loop, the first result stands for every later pass.
    pub once: bool,
    pub(super) inputs: Bindings,
    pub(super) carry: Bindings,
    pub(super) outputs: Bindings,
    pub(super) gates: Vec<GateSpec>,
    pub(super) inner: Option<Spanned<String>>,
    pub(super) max_repairs: Option<u32>,
    pub(super) patience: Option<u32>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GateSpec {
    pub check: Vec<Spanned<String>>,
    #[serde(default)]
    pub repair: Vec<Spanned<String>>,
    pub accepted: Option<Spanned<Sources>>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "a binding such as \"plan.plan\", or a list of them")]
pub enum Sources {
    One(String),
    Many(Vec<String>),
}

impl Sources {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(source) => std::slice::from_ref(source),
            Self::Many(sources) => sources,
        }
    }
}

impl StageSpec {
    pub(super) fn is_loop(&self) -> bool {
        self.kind.as_deref() == Some("loop")
    }

    /// The stages directly inside a loop.
    pub(super) fn members(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.gates.iter().flat_map(|gate| gate.check.iter().chain(&gate.repair)).chain(&self.inner)
    }

    /// The input ports that the file binds.
    pub fn bound_ports(&self) -> impl Iterator<Item = &str> {
        self.inputs.keys().map(String::as_str)
    }
}
