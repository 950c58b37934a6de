//! One file per kind of stage, and the registry through which the graph finds them.

mod agent;
pub mod change;
mod command;
mod docs;
mod electrical;
mod erc;
mod fab;
mod find_parts;
mod firmware;
mod fix;
mod generate;
mod layout;
mod plan;
mod plan_edit;
mod report;
mod review;
mod runtime;
mod schematic;
mod select_parts;
mod stage;
mod tools;
mod validate;
pub mod values;

use std::collections::BTreeMap;

use itertools::Itertools;

pub use stage::{Context, Kind, Stage, into_object, into_ports};

use crate::Result;
use crate::assets::{Assets, CHANGE_FILE};
use crate::graph::{self, Graph, Kinds, Node, Port, Signature, StageSpec};

const KINDS: &[(&str, &dyn Kind)] = &[
    ("agent", &agent::UserAgent),
    ("apply", &change::apply::Apply),
    ("command", &command::Command),
    ("docs", &docs::Docs),
    ("edit", &change::edit::Editing),
    ("electrical", &electrical::Electrical),
    ("erc", &erc::Erc),
    ("fab", &fab::Fab),
    ("find_parts", &find_parts::FindParts),
    ("firmware", &firmware::Firmware),
    ("fix", &fix::Fix),
    ("generate", &generate::Generate),
    ("layout", &layout::Layout),
    ("plan", &plan::Planning),
    ("plan_edit", &plan_edit::PlanEdit),
    ("propose", &change::propose::Propose),
    ("report", &report::Report),
    ("review", &review::Review),
    ("runtime", &runtime::Runtime),
    ("schematic", &schematic::Schematic),
    ("select_parts", &select_parts::SelectParts),
    ("survey", &change::survey::Survey),
    ("validate", &validate::Validate),
    ("vet", &change::vet::Vet),
];

fn kind_named(name: &str, spec: &StageSpec) -> Result<&'static dyn Kind, String> {
    let wanted = spec.kind.as_deref().unwrap_or(name);
    KINDS.iter().find(|(kind, _)| *kind == wanted).map(|(_, kind)| *kind).ok_or_else(|| {
        format!("there is no kind `{wanted}`; set `kind` to loop, {}", KINDS.iter().map(|(kind, _)| kind).join(", "))
    })
}

/// `None` for a loop.
pub fn kind_of(node: &Node) -> Option<&'static dyn Kind> {
    kind_named(&node.name, &node.spec).ok()
}

/// The agents that a stage asks.
pub fn agents_of(assets: &Assets, node: &Node) -> Result<Vec<crate::agent::Agent>> {
    kind_of(node).map_or(Ok(Vec::new()), |kind| stage::agents(assets, &node.spec, &kind.slots(&node.spec)))
}

/// With the schema of what the command is given.
struct Registry<'a>(&'a Assets, schemars::Schema);

impl Kinds for Registry<'_> {
    fn signature(&self, name: &str, spec: &StageSpec) -> Result<Signature, String> {
        kind_named(name, spec)?.signature(self.0, spec).map_err(|error| error.to_string())
    }

    fn run_ports(&self) -> BTreeMap<String, Port> {
        graph::ports_of(self.1.as_value())
    }
}

/// Reads a graph file with its agents and prompts, and checks them all.
pub fn load_graph(assets: &Assets, file: &str) -> Result<Graph> {
    let given = match file {
        CHANGE_FILE => schemars::schema_for!(change::values::Given),
        _ => schemars::schema_for!(values::Given),
    };
    graph::load(file, &assets.text(file)?, &Registry(assets, given))
}
