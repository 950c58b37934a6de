//! Turns the graph file into petgraph DAGs, refusing one that could not run.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;
use petgraph::Direction::Incoming;
use toml::Spanned;

use super::spec::{Bindings, GraphSpec, Sources, StageSpec};
use super::{Binding, FILES, FINDINGS, Gate, Graph, Loop, Node, Port, RUN, Signature, Source};
use crate::{Error, Result};

const MAX_STAGES: usize = 200;
const MAX_REPAIRS: u32 = 100;

/// What the loader must know of the stages that exist.
pub trait Kinds {
    fn signature(&self, name: &str, spec: &StageSpec) -> Result<Signature, String>;
    /// The ports of `run`.
    fn run_ports(&self) -> BTreeMap<String, Port>;
}

/// The outputs that a binding may name, by stage.
type Visible = BTreeMap<String, BTreeMap<String, Port>>;

pub fn load(file: &str, text: &str, kinds: &dyn Kinds) -> Result<Graph> {
    let source = File { name: file, text };
    let spec: GraphSpec =
        toml::from_str(text).map_err(|error| source.fault(error.span().unwrap_or_default(), error.message()))?;
    if spec.stage.is_empty() || spec.stage.len() > MAX_STAGES {
        return Err(source.fault(0..0, format!("a graph has from 1 to {MAX_STAGES} stages")));
    }
    let loader = Loader { source, stages: &spec.stage, kinds };
    let top = loader.top_level()?;
    let graph = loader.level(&top, None, &mut Visible::from([(RUN.to_owned(), kinds.run_ports())]))?;
    loader.reject_dead(&graph)?;
    Ok(graph)
}

struct File<'a> {
    name: &'a str,
    text: &'a str,
}

impl File<'_> {
    fn fault(&self, span: Range<usize>, message: impl std::fmt::Display) -> Error {
        let line = self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1;
        Error::Input(format!("{}:{line}: {message}", self.name))
    }
}

struct Loader<'a> {
    source: File<'a>,
    stages: &'a BTreeMap<Spanned<String>, StageSpec>,
    kinds: &'a dyn Kinds,
}

impl<'a> Loader<'a> {
    fn stage(&self, name: &str) -> (&'a Spanned<String>, &'a StageSpec) {
        self.stages.get_key_value(name).expect("membership is checked first")
    }

    fn fault(&self, name: &str, message: impl std::fmt::Display) -> Error {
        self.source.fault(self.stage(name).0.span(), format!("stage `{name}`: {message}"))
    }

    /// The stages that no loop holds.
    fn top_level(&self) -> Result<Vec<Spanned<String>>> {
        let mut held = BTreeSet::new();
        for (name, spec) in self.stages {
            let plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
            if name.get_ref() == RUN || name.get_ref().is_empty() || !name.get_ref().chars().all(plain) {
                return Err(self.fault(name.get_ref(), "a name is made of letters, digits and `_`, and is not `run`"));
            }
            for member in spec.members() {
                if !self.stages.contains_key(member) {
                    return Err(self.source.fault(member.span(), format!("there is no stage `{member}`")));
                }
                if !held.insert(member) {
                    return Err(self.source.fault(member.span(), format!("`{member}` is listed in a loop twice")));
                }
            }
        }
        Ok(self
            .stages
            .keys()
            .filter(|name| !held.contains(name))
            .sorted_by_key(|name| name.span().start)
            .cloned()
            .collect())
    }

    /// The names of the stages that `name`, or anything inside it, reads.
    fn reads(&self, name: &str) -> BTreeSet<&'a str> {
        let spec = self.stage(name).1;
        let accepted = spec.gates.iter().flat_map(|gate| &gate.accepted);
        let bindings = spec.inputs.values().chain(spec.carry.values()).chain(spec.outputs.values()).chain(accepted);
        let own = bindings.flat_map(|sources| sources.get_ref().all()).filter_map(|source| source.split('.').next());
        let inside = spec.members().flat_map(|member| self.reads(member.get_ref()));
        own.chain(inside).filter(|&read| !spec.is_loop() || read != name).collect()
    }

    /// Builds one DAG from `names`, and adds their outputs to `visible`.
    fn level(&self, names: &[Spanned<String>], within: Option<&str>, visible: &mut Visible) -> Result<Graph> {
        let mut dag = petgraph::graph::DiGraph::<&str, ()>::new();
        let indices: Vec<_> = names.iter().map(|name| dag.add_node(name.get_ref())).collect();
        for &reader in &indices {
            let reads = self.reads(dag[reader]);
            for &read in &indices {
                if reads.contains(dag[read]) {
                    dag.add_edge(read, reader, ());
                }
            }
        }
        let is_cycle = |group: &Vec<_>| group.len() > 1 || dag.contains_edge(group[0], group[0]);
        if let Some(cycle) = petgraph::algo::tarjan_scc(&dag).into_iter().find(is_cycle) {
            let names = cycle.iter().sorted().map(|&index| dag[index]).collect_vec();
            let message = format!("its bindings form a cycle ({}); repeat work with a loop", names.join(", "));
            return Err(self.fault(names[0], message));
        }
        let (mut order, mut nodes) = (Vec::new(), BTreeMap::new());
        while let Some(&next) = indices.iter().find(|&&index| {
            !order.contains(&index) && dag.neighbors_directed(index, Incoming).all(|read| order.contains(&read))
        }) {
            let name = dag[next];
            let node = self.node(name, within, visible)?;
            if node.body.is_some() && within.is_some() {
                return Err(self.fault(name, "a loop holds another through `inner`, not in a gate"));
            }
            let is_late = |&read: &_| self.stage(dag[read]).1.always;
            if let Some(late) = dag.neighbors_directed(next, Incoming).find(is_late).filter(|_| !node.spec.always) {
                return Err(self.fault(name, format!("it reads `{}`, which runs last", dag[late])));
            }
            let verified = within.is_none() && (node.is_check() || node.body.is_some());
            let outputs =
                node.signature.outputs.iter().map(|(name, port)| (name.clone(), Port { verified, ..port.clone() }));
            visible.insert(name.to_owned(), outputs.collect());
            nodes.insert(next, node);
            order.push(next);
        }
        Ok(Graph { dag: dag.map(|index, _| nodes.remove(&index).expect("every node is built"), |_, _| ()), order })
    }

    fn node(&self, name: &str, within: Option<&str>, visible: &mut Visible) -> Result<Node> {
        let spec = self.stage(name).1;
        let path = within.map_or(name.to_owned(), |top| format!("{top}/{name}"));
        let (signature, inputs, body) = if spec.is_loop() {
            // What happens inside an outermost loop is seen only through its outputs.
            let mut private = visible.clone();
            self.repair_loop(name, within, if within.is_some() { visible } else { &mut private })?
        } else {
            let loop_keys = [spec.carry.len(), spec.outputs.len(), spec.members().count()];
            if loop_keys != [0; 3] || spec.max_repairs.or(spec.patience).is_some() {
                return Err(self.fault(name, "only a stage with `kind = \"loop\"` has gates, carry, outputs or limits"));
            }
            let signature = self.kinds.signature(name, spec).map_err(|reason| self.fault(name, reason))?;
            let inputs = self.inputs(name, &spec.inputs, &signature, visible)?;
            (signature, inputs, None)
        };
        if within.is_some() && (spec.publish || spec.always) {
            return Err(self.fault(name, "only a top-level stage has `publish` or `always`"));
        }
        if spec.publish && signature.outputs.get(FILES).is_none_or(|port| port.type_name != "Files") {
            return Err(self.fault(name, "it has no output `files` to publish"));
        }
        if spec.always && (body.is_some() || signature.inputs.values().any(|port| port.verified)) {
            return Err(self.fault(name, "it needs verified inputs, so it cannot run `always`"));
        }
        Ok(Node { name: name.to_owned(), path, spec: spec.clone(), signature, inputs, body })
    }

    fn inputs(
        &self,
        name: &str,
        bindings: &Bindings,
        signature: &Signature,
        visible: &Visible,
    ) -> Result<BTreeMap<String, Binding>> {
        let mut inputs = BTreeMap::new();
        for (port, sources) in bindings {
            let wanted = signature.inputs.get(port).ok_or_else(|| {
                let known = signature.inputs.keys().join(", ");
                self.source.fault(sources.span(), format!("`{name}` has no input `{port}`; it has {known}"))
            })?;
            inputs.insert(port.clone(), self.bind(sources, Some(wanted), visible)?.0);
        }
        match signature.inputs.iter().find(|(port, wanted)| !wanted.optional && !inputs.contains_key(*port)) {
            Some((port, wanted)) => Err(self.fault(name, format!("its input `{port}` ({wanted}) is not bound"))),
            None => Ok(inputs),
        }
    }

    /// Resolves a binding. With no type asked for, the first source sets it.
    fn bind(
        &self,
        sources: &Spanned<Sources>,
        wanted: Option<&Port>,
        visible: &Visible,
    ) -> Result<(Binding, Option<Port>)> {
        let fault = |message: String| self.source.fault(sources.span(), message);
        let (mut binding, mut wanted) = (Binding::default(), wanted.cloned());
        for text in sources.get_ref().all() {
            let (stage, port) = text.split_once('.').ok_or_else(|| fault(format!("write `{text}` as STAGE.PORT")))?;
            let outputs = visible.get(stage).ok_or_else(|| {
                fault(format!("no stage `{stage}` can be read here; there are {}", visible.keys().join(", ")))
            })?;
            let given = outputs.get(port).ok_or_else(|| {
                fault(format!("`{stage}` has no output `{port}`; it has {}", outputs.keys().join(", ")))
            })?;
            let wanted = wanted.get_or_insert_with(|| Port::new(&given.type_name));
            if !wanted.accepts(given) {
                return Err(fault(format!("`{text}` is a {given}, but a {wanted} is needed here")));
            }
            binding.joined = given.is_joined();
            binding.sources.push(Source { stage: stage.to_owned(), port: port.to_owned() });
        }
        Ok((binding, wanted))
    }

    fn repair_loop(
        &self,
        name: &str,
        within: Option<&str>,
        visible: &mut Visible,
    ) -> Result<(Signature, BTreeMap<String, Binding>, Option<Loop>)> {
        let spec = self.stage(name).1;
        let top = within.unwrap_or(name);
        let max_repairs = spec.max_repairs.filter(|&limit| limit <= MAX_REPAIRS);
        let max_repairs = max_repairs
            .ok_or_else(|| self.fault(name, format!("a loop needs `max_repairs`, at most {MAX_REPAIRS}")))?;
        if spec.gates.is_empty() || !spec.inputs.is_empty() || spec.agent.is_some() || spec.command.is_some() {
            return Err(self.fault(name, "a loop has `gates`, and no `inputs`, `agent` or `command`"));
        }
        if within.is_some() && spec.carry.len() + spec.outputs.len() > 0 {
            return Err(self.fault(name, format!("an inner loop shares the `carry` and `outputs` of `{top}`")));
        }
        let mut inputs = BTreeMap::new();
        if within.is_none() {
            let mut carried = BTreeMap::from([
                ("open".to_owned(), Port::new("[Finding]")),
                ("attempts".to_owned(), Port::new("[Attempt]")),
            ]);
            for (port, sources) in &spec.carry {
                let (binding, given) = self.bind(sources, None, visible)?;
                let given = given.map(Ok).or_else(|| self.repaired_type(name, port)).transpose()?;
                let given =
                    given.ok_or_else(|| self.source.fault(sources.span(), format!("nothing ever sets `{port}`")))?;
                inputs.insert(port.clone(), binding);
                carried.insert(port.clone(), given);
            }
            visible.insert(name.to_owned(), carried);
        }
        let gates = spec.gates.iter().map(|gate| self.gate(name, top, gate, visible)).try_collect()?;
        let inner = spec.inner.as_ref().map(|inner| match self.stage(inner.get_ref()).1.is_loop() {
            true => self.node(inner.get_ref(), Some(top), visible).map(Box::new),
            false => Err(self.source.fault(inner.span(), format!("`{inner}` is not a loop"))),
        });
        let inner = inner.transpose()?;
        let (mut signature, mut outputs) = (Signature::default(), BTreeMap::new());
        if within.is_none() {
            signature.outputs.insert(FINDINGS.to_owned(), Port::new("[Finding]"));
        }
        for (port, sources) in &spec.outputs {
            let (binding, given) = self.bind(sources, None, visible)?;
            signature.outputs.extend(given.map(|given| (port.clone(), given)));
            outputs.insert(port.clone(), binding);
        }
        Ok((signature, inputs, Some(Loop { max_repairs, patience: spec.patience.unwrap_or(1), gates, inner, outputs })))
    }

    /// The type of a carried port that starts empty: that of the stage inside the loop that sets it.
    fn repaired_type(&self, name: &str, port: &str) -> Option<Result<Port>> {
        let spec = self.stage(name).1;
        if spec.is_loop() {
            return spec.members().find_map(|member| self.repaired_type(member.get_ref(), port));
        }
        let signature = self.kinds.signature(name, spec).map_err(|reason| self.fault(name, reason));
        signature.map(|signature| signature.outputs.get(port).map(|given| Port::new(&given.type_name))).transpose()
    }

    fn gate(&self, name: &str, top: &str, spec: &super::spec::GateSpec, visible: &mut Visible) -> Result<Gate> {
        let check = self.level(&spec.check, Some(top), visible)?;
        if !check.nodes().any(Node::is_check) {
            return Err(self.fault(name, "each gate needs a check with the output `findings`"));
        }
        let list = Port::new("[Accepted]");
        let accepted = spec.accepted.as_ref().map(|sources| self.bind(sources, Some(&list), visible)).transpose()?;
        let repair = self.level(&spec.repair, Some(top), &mut visible.clone())?;
        let carry = &self.stage(top).1.carry;
        let changed = repair
            .nodes()
            .flat_map(|node| &node.signature.outputs)
            .filter(|(port, _)| carry.contains_key(*port))
            .collect_vec();
        if let Some((port, given)) = changed.iter().find(|(port, given)| !visible[top][*port].accepts(given)) {
            return Err(
                self.fault(name, format!("a repair sets `{port}` to a {given}, but it is a {}", visible[top][*port]))
            );
        }
        if changed.is_empty() && !spec.repair.is_empty() {
            return Err(self.fault(name, "a repair has no output that the loop carries, so it could change nothing"));
        }
        Ok(Gate { check, repair, accepted: accepted.map(|(binding, _)| binding) })
    }

    fn reject_dead(&self, graph: &Graph) -> Result<()> {
        let nodes = graph.all_nodes();
        if let Some(name) = self.stages.keys().find(|name| nodes.iter().all(|node| node.name != *name.get_ref())) {
            return Err(self.fault(name.get_ref(), "it is in a cycle of loops that hold each other"));
        }
        let read: BTreeSet<_> = graph.nodes().flat_map(Node::sources).map(|source| &source.stage).collect();
        let repairs =
            |node: &Node| node.signature.outputs.keys().any(|port| self.stage(node.top()).1.carry.contains_key(port));
        let matters = |node: &Node| {
            read.contains(&node.name) || node.spec.publish || node.is_check() || node.body.is_some() || repairs(node)
        };
        match nodes.into_iter().find(|node| !matters(node)) {
            Some(dead) => {
                Err(self.fault(&dead.name, "nothing reads its outputs; bind one, set `publish`, or remove it"))
            }
            None => Ok(()),
        }
    }
}
