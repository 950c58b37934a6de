//! The graph as Graphviz and Mermaid text.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Graph, Node, RUN};

/// How one language spells the pieces of a drawing.
struct Language {
    open: &'static str,
    close: &'static str,
    stage: fn(&Node) -> String,
    open_loop: fn(&Node, &str) -> String,
    close_loop: &'static str,
    edge: fn(&str, &str, &str, bool) -> String,
}

pub fn dot(graph: &Graph) -> String {
    draw(
        graph,
        &Language {
            open: "digraph pipeline {\n  node [shape=box];\n  \"run\" [shape=plaintext];",
            close: "}\n",
            stage: |node| {
                format!("\"{}\"{};", node.name, if node.signature.needs_model { " [style=rounded]" } else { "" })
            },
            open_loop: |node, label| format!("subgraph cluster_{} {{ label=\"{label}\";", node.name),
            close_loop: "}",
            edge: |from, to, label, dashed| {
                format!("\"{from}\" -> \"{to}\" [label=\"{label}\"{}];", if dashed { ", style=dashed" } else { "" })
            },
        },
    )
}

pub fn mermaid(graph: &Graph) -> String {
    draw(
        graph,
        &Language {
            open: "flowchart TD",
            close: "",
            stage: |node| match node.signature.needs_model {
                true => format!("{0}([{0}])", node.name),
                false => format!("{0}[{0}]", node.name),
            },
            open_loop: |node, label| format!("subgraph {}_gates [\"{label}\"]", node.name),
            close_loop: "end",
            edge: |from, to, label, dashed| format!("{from} {}|{label}| {to}", if dashed { "-.->" } else { "-->" }),
        },
    )
}

fn draw(graph: &Graph, language: &Language) -> String {
    let mut lines = vec![language.open.to_owned()];
    graph.nodes().for_each(|node| boxes(node, 1, language, &mut lines));
    for node in graph.all_nodes() {
        let mut ports = BTreeMap::<_, Vec<_>>::new();
        for source in node.inputs.values().flat_map(|binding| &binding.sources) {
            ports.entry(source.stage.as_str()).or_default().push(source.port.as_str());
        }
        for (from, ports) in ports.into_iter().sorted_by_key(|(from, _)| *from != RUN) {
            lines.push(format!("  {}", (language.edge)(from, &node.name, &ports.iter().unique().join(", "), false)));
        }
        for repair in node.body.iter().flat_map(|body| &body.gates).flat_map(|gate| gate.repair.nodes()) {
            lines.push(format!("  {}", (language.edge)(&repair.name, node.top(), "check again", true)));
        }
    }
    lines.push(language.close.to_owned());
    lines.join("\n").trim_end().to_owned()
}

fn boxes(node: &Node, depth: usize, language: &Language, lines: &mut Vec<String>) {
    let indent = "  ".repeat(depth);
    let Some(body) = &node.body else { return lines.push(format!("{indent}{}", (language.stage)(node))) };
    let label = format!("{}: up to {} repairs", node.name, body.max_repairs);
    lines.push(format!("{indent}{}", (language.open_loop)(node, &label)));
    if node.top() == node.name {
        lines.push(format!("{indent}  {}", (language.stage)(node)));
    }
    let stages = body.gates.iter().flat_map(|gate| gate.check.nodes().chain(gate.repair.nodes()));
    stages.chain(body.inner.as_deref()).for_each(|node| boxes(node, depth + 1, language, lines));
    lines.push(format!("{indent}{}", language.close_loop));
}
