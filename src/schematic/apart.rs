//! Which pins of a chip get only a label, because what hangs on them reads better beside the chip than wired to it.

use itertools::Itertools;

use super::convention::string_ends;
use super::design::{Class, Design, NetId, Node, NodeId, Port};
use super::pose::cells;
use crate::circuit::Role;

/// With more stages than this on one side of a chip, there is no room to wire them all, and none is.
const STAGES: usize = 2;

pub fn mark(design: &mut Design) {
    for id in 0..design.nodes.len() {
        let node = &design.nodes[id];
        if node.is_two_pin() || node.converts_power() || node.role.is_transistor() {
            continue;
        }
        let stages = |port: &Port| if node.class == Class::Major { stages(design, node, port.net) } else { Vec::new() };
        let stages = node.ports.iter().map(stages).collect_vec();
        let sides = node.ports.iter().zip(&stages).flat_map(|(port, stages)| stages.iter().map(|&id| (port.out, id)));
        let counts = sides.unique().counts_by(|(side, _)| side);
        let apart = |(port, stages): (&Port, &Vec<NodeId>)| {
            // A protector has a rail above and below, which would fence in the parts of the other pins.
            let has_passives =
                |other: &Port| design.nets[other.net].is_signal() && passives(design, node, other.net).next().is_some();
            let fences = stages.iter().any(|&id| design.nodes[id].role == Role::Tvs)
                && node.ports.iter().any(|other| other.out == port.out && other.net != port.net && has_passives(other));
            fences || !stages.is_empty() && counts[&port.out] > STAGES || is_small_circuit(design, node, port)
        };
        let apart = node.ports.iter().zip(&stages).map(apart).collect_vec();
        for (port, apart) in design.nodes[id].ports.iter_mut().zip(apart) {
            port.apart = apart;
            design.nets[port.net].is_local &= !apart;
        }
    }
}

fn passives<'a>(design: &'a Design, chip: &Node, net: NetId) -> impl Iterator<Item = &'a (NodeId, usize)> {
    let nodes = design.ports_in(chip.group, net).iter();
    nodes.filter(|&&(id, _)| design.nodes[id].is_two_pin())
}

/// The transistors, connectors and the like on `net`, or one part in series away from it.
pub fn stages(design: &Design, chip: &Node, net: NetId) -> Vec<NodeId> {
    let on = |net: NetId| if design.nets[net].is_wired() { design.ports_in(chip.group, net) } else { &[] };
    let beyond = |&(id, port): &(NodeId, usize)| design.nodes[id].is_two_pin().then(|| on(design.far(id, port)));
    let is_stage = |&id: &NodeId| {
        let node = &design.nodes[id];
        node.class == Class::Minor && node.ports.len() > 1 && node.role != Role::Crystal
    };
    on(net).iter().chain(on(net).iter().filter_map(beyond).flatten()).map(|&(id, _)| id).filter(is_stage).collect()
}

/// Whether the pin has a busy neighbour and its parts make a small circuit of their own between the rails, as a
/// button with its pull-up does. A named net has a label anyway; for another it takes three parts to earn one.
fn is_small_circuit(design: &Design, node: &Node, port: &Port) -> bool {
    if !design.nets[port.net].is_signal() {
        return false;
    }
    let passives = |net| passives(design, node, net);
    let length = |&(id, port): &(NodeId, usize)| {
        let far = design.far(id, port);
        string_ends(design, id, far).map(|_| 1 + usize::from(design.nets[far].is_signal()))
    };
    let parts = passives(port.net).map(length).sum::<Option<usize>>().unwrap_or(0);
    let is_large = parts > 2 && node.ports.len() > 12;
    let pitch = cells(if node.class == Class::Major && !is_large { 2 } else { 4 });
    // A label needs the end of a wire, or a free row beside it.
    let in_line = is_large || passives(port.net).count() == 1;
    let busy = |other: &Port| {
        other.out == port.out
            && other.at.distance(port.at) <= pitch
            && other.net != port.net
            && (in_line || design.nets[other.net].is_signal() && passives(other.net).next().is_some())
    };
    (is_large || parts > 1 && design.nets[port.net].named) && node.ports.iter().any(busy)
}
