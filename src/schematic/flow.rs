//! Which way power and signals run between parts of a drawing, and so the order in which they are read.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::design::{Class, Design, NetId, NodeId, Port};
use crate::circuit::PinKind;

/// A rail counts for this many signals.
const RAIL: i64 = 4;

/// `items` in their own order, except that each comes after those that feed it.
pub fn downstream<T>(design: &Design, items: Vec<T>, nodes: impl Fn(&T) -> Vec<NodeId>) -> Vec<T> {
    let mut on_net = BTreeMap::<NetId, Vec<(usize, i8)>>::new();
    for (index, item) in items.iter().enumerate() {
        for id in nodes(item) {
            for port in &design.nodes[id].ports {
                on_net.entry(port.net).or_default().push((index, drive(design, id, port)));
            }
        }
    }
    // By the item that is fed, how much more it takes from each other item than it gives back.
    let mut takes = vec![BTreeMap::<usize, i64>::new(); items.len()];
    for (net, ports) in on_net.into_iter().filter(|(net, _)| !design.nets[*net].is_ground()) {
        let weight = if design.nets[net].is_signal() { 1 } else { RAIL };
        let strongest = |a: (usize, i8), b: (usize, i8)| match () {
            () if a.0 != b.0 => Err((a, b)),
            () => Ok((a.0, if a.1.max(b.1) > 0 { a.1.max(b.1) } else { a.1.min(b.1) })),
        };
        let drives = ports.into_iter().coalesce(strongest).collect_vec();
        let Some(&(source, most)) = drives.iter().min_by_key(|(_, drive)| -drive) else { continue };
        for &(sink, _) in drives.iter().filter(|(_, drive)| *drive < most) {
            *takes[sink].entry(source).or_default() += weight;
            *takes[source].entry(sink).or_default() -= weight;
        }
    }
    let mut waits: Vec<i64> = takes.iter().map(|from| from.values().filter(|&&weight| weight > 0).sum()).collect();
    let mut left: Vec<Option<T>> = items.into_iter().map(Some).collect();
    let next = || {
        let first = (0..left.len()).filter(|&index| left[index].is_some()).min_by_key(|&index| waits[index])?;
        takes[first].iter().for_each(|(&other, &weight)| waits[other] += weight.min(0));
        left[first].take()
    };
    std::iter::from_fn(next).collect()
}

/// Above zero for a port that gives to its net, below for one that takes.
fn drive(design: &Design, id: NodeId, port: &Port) -> i8 {
    let node = &design.nodes[id];
    match port.kind {
        PinKind::PowerOut | PinKind::Output => 2,
        _ if design.nets[port.net].flag == Some(id) || node.is_inlet() && !design.nets[port.net].has_output => 1,
        _ if node.is_outlet() => -1,
        // The inputs of a large chip say little: a reset button is not read before its processor.
        PinKind::Input if node.class == Class::Minor => -1,
        _ => 0,
    }
}
