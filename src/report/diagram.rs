//! The graph as boxes and arrows: one drawing of the top level, and one of the inside of each loop.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::graph::{Graph, Node};

const BOX: (usize, usize) = (96, 42);
const PITCH: (usize, usize) = (116, 62);

struct Cell<'a> {
    node: &'a Node,
    column: usize,
    row: usize,
    /// Earlier cells, less those that it also follows by way of another.
    after: Vec<usize>,
    ancestors: BTreeSet<usize>,
    is_repair: bool,
}

#[derive(Default)]
struct Drawing<'a>(Vec<Cell<'a>>);

impl<'a> Drawing<'a> {
    /// Adds a level's nodes, each right of those that it reads and of `first`; repairs hang below their gate.
    fn add(&mut self, level: &'a Graph, first: &[usize], is_repair: bool) -> Vec<usize> {
        let start = self.0.len();
        for node in level.nodes() {
            let bindings = node.family().into_iter().flat_map(|member| member.inputs.values());
            let read = bindings.flat_map(|binding| &binding.sources).map(|source| &source.stage).collect_vec();
            let is_read = |index: &usize| self.0[*index].node.family().iter().any(|each| read.contains(&&each.name));
            let mut after = (start..self.0.len()).filter(is_read).chain(first.iter().copied()).collect_vec();
            let mut ancestors: BTreeSet<_> =
                after.iter().flat_map(|index| &self.0[*index].ancestors).copied().collect();
            after.retain(|index| !ancestors.contains(index));
            ancestors.extend(&after);
            let column = after.iter().map(|index| self.0[*index].column + usize::from(!is_repair)).max().unwrap_or(0);
            let row = self.0.iter().filter(|cell| cell.column == column).count();
            self.0.push(Cell { node, column, row, after, ancestors, is_repair });
        }
        (start..self.0.len()).collect()
    }

    fn view(&self, title: String) -> Value {
        let corner = |cell: &Cell| (cell.column * PITCH.0 + 1, cell.row * PITCH.1 + 1);
        let mut edges = Vec::new();
        for cell in &self.0 {
            let (x, y) = corner(cell);
            if cell.is_repair {
                edges.push(json!({"path": format!("M{} {}V{y}", x + BOX.0 / 2, (y + BOX.1).saturating_sub(PITCH.1)), "dashed": true}));
                continue;
            }
            for (from_x, from_y) in cell.after.iter().map(|index| corner(&self.0[*index])) {
                let (start, from_y, y) = (from_x + BOX.0, from_y + BOX.1 / 2, y + BOX.1 / 2);
                let bend = x - (PITCH.0 - BOX.0) / 2 - 3;
                let path = format!("M{start} {from_y}H{bend}V{y}H{x}");
                edges.push(json!({"path": path, "dashed": false}));
            }
        }
        let boxes = self.0.iter().map(|cell| {
            let ((x, y), node) = (corner(cell), cell.node);
            json!({"x": x, "y": y, "name": node.name, "path": node.path, "asks": node.signature.needs_model})
        });
        json!({
            "title": title,
            "width": self.0.iter().map(|cell| corner(cell).0 + BOX.0 + 1).max().unwrap_or(0),
            "height": self.0.iter().map(|cell| corner(cell).1 + BOX.1 + 1).max().unwrap_or(0),
            "boxes": boxes.collect_vec(),
            "edges": edges,
        })
    }
}

pub fn views(graph: &Graph) -> Vec<Value> {
    let mut top = Drawing::default();
    top.add(graph, &[], false);
    let inside = graph.nodes().filter(|node| node.body.is_some()).map(|node| {
        let (mut drawing, mut checks) = (Drawing::default(), Vec::new());
        let loops = std::iter::successors(node.body.as_ref(), |body| body.inner.as_ref()?.body.as_ref());
        for gate in loops.flat_map(|body| &body.gates) {
            checks = drawing.add(&gate.check, &checks, false);
            drawing.add(&gate.repair, &checks, true);
        }
        drawing.view(format!(
            "Inside {}: a gate that fails goes to the repair below it, and then all gates run again",
            node.name
        ))
    });
    [top.view(String::new())].into_iter().chain(inside).collect()
}
