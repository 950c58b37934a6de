//! The stage graph: its file, its type check and its executor. It knows nothing of circuits.

mod draw;
mod execute;
mod load;
mod ports;
mod repair_loop;
mod spec;

use std::collections::BTreeMap;

use petgraph::graph::{DiGraph, NodeIndex};

pub use draw::{dot, mermaid};
pub use execute::{Ending, Host, Scope, execute};
pub use load::{Kinds, load};
pub use ports::{Port, Ports, Signature, Verified, ports_of};
pub use repair_loop::{Accepted, Attempt, GateResult};
pub use spec::StageSpec;

/// The name under which bindings find what the command was given, as in `run.brief`.
pub const RUN: &str = "run";
/// A stage with an output of this name is a check: an error among them stops what depends on it.
pub const FINDINGS: &str = "findings";
/// The output that `publish = true` writes into the project folder.
pub const FILES: &str = "files";

/// One level of the graph. An edge runs from a stage to one that reads its output.
#[derive(Debug, Default)]
pub struct Graph {
    dag: DiGraph<Node, ()>,
    /// Dependencies first, and otherwise as in the file.
    order: Vec<NodeIndex>,
}

#[derive(Debug)]
pub struct Node {
    pub name: String,
    /// The name, after that of the outermost loop around it: `verify/fix_erc`.
    pub path: String,
    pub spec: StageSpec,
    pub signature: Signature,
    /// A stage's input ports, or the first value of each port that a loop carries.
    pub inputs: BTreeMap<String, Binding>,
    pub body: Option<Loop>,
}

#[derive(Debug)]
pub struct Loop {
    pub max_repairs: u32,
    pub patience: u32,
    pub gates: Vec<Gate>,
    /// Runs once the gates have passed.
    pub inner: Option<Box<Node>>,
    pub outputs: BTreeMap<String, Binding>,
}

#[derive(Debug)]
pub struct Gate {
    pub check: Graph,
    pub repair: Graph,
    /// Where given, a warning of this gate or an earlier one fails it until it is in this list.
    pub accepted: Option<Binding>,
}

/// Lists and sets of files from several sources are joined; of anything else the first that exists counts.
#[derive(Debug, Clone, Default)]
pub struct Binding {
    pub sources: Vec<Source>,
    pub joined: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub stage: String,
    pub port: String,
}

impl Graph {
    /// The nodes of this level, each after those that it reads.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.order.iter().map(|&index| &self.dag[index])
    }

    /// The nodes of every level.
    pub fn all_nodes(&self) -> Vec<&Node> {
        self.nodes().flat_map(Node::family).collect()
    }

    /// The node with this name or path, at any level.
    pub fn find(&self, name: &str) -> crate::Result<&Node> {
        let nodes = self.all_nodes();
        nodes.iter().find(|node| node.name == name || node.path == name).copied().ok_or_else(|| {
            let names: Vec<_> = nodes.iter().map(|node| node.name.as_str()).collect();
            crate::Error::Input(format!("there is no stage `{name}`; the stages are {}", names.join(", ")))
        })
    }
}

impl Node {
    /// The node and everything inside it.
    pub fn family(&self) -> Vec<&Node> {
        let Some(body) = &self.body else { return vec![self] };
        let gates = body.gates.iter().flat_map(|gate| [&gate.check, &gate.repair]).flat_map(Graph::all_nodes);
        [self].into_iter().chain(gates).chain(body.inner.iter().flat_map(|inner| inner.family())).collect()
    }

    /// The name of the top-level node that is, or holds, this one.
    pub fn top(&self) -> &str {
        self.path.split('/').next().unwrap_or_default()
    }

    pub fn is_check(&self) -> bool {
        self.signature.outputs.contains_key(FINDINGS)
    }

    /// Every binding of the node and of what it holds.
    fn sources(&self) -> Vec<&Source> {
        let mut bindings = Vec::new();
        for node in self.family() {
            bindings.extend(node.inputs.values());
            if let Some(body) = &node.body {
                bindings.extend(body.outputs.values().chain(body.gates.iter().flat_map(|gate| &gate.accepted)));
            }
        }
        bindings.into_iter().flat_map(|binding| &binding.sources).collect()
    }
}
