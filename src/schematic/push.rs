//! Makes room in a finished drawing: moves one part, and with it whatever it is tied to or would run into.
//!
//! Wires along the push stretch or shrink, and all else is rigid. Nothing overtakes anything in its own row, so the
//! drawing joins the same pins as before.

use petgraph::unionfind::UnionFind;

use super::canvas::{Canvas, Wire};
use super::design::NodeId;
use super::pose::{Dir, Mirror, Pose, cells, span, touches};
use crate::geometry::{Nm, Point, Rect};

/// What is left between a moving thing and one that it does not push.
const AHEAD: Nm = cells(2);
const BESIDE: Nm = Nm::from_mm(0.25);

/// The rigid pieces of a canvas, seen so that the push goes to the right.
pub struct Pieces<'a> {
    canvas: &'a Canvas,
    dir: Dir,
    view: Pose,
    /// What takes room, with its piece.
    shapes: Vec<(Rect, usize)>,
    /// Where things join: wires across the push, and the points at which others end.
    joints: Vec<(Rect, usize)>,
    /// The piece of each part, and then of each tag.
    own: Vec<usize>,
}

impl<'a> Pieces<'a> {
    pub fn of(canvas: &'a Canvas, dir: Dir) -> Self {
        let view = Pose::turned((360 - dir.angle()) % 360, Mirror::None);
        let (mut shapes, mut joints) = (Vec::new(), Vec::new());
        let mut count = canvas.placed.len() + canvas.tags.len();
        let mut free = || (count, count += 1).0;
        let mut solid = |rect: Rect, piece: usize| shapes.push((view.rect(rect), piece));
        canvas.solids.iter().for_each(|&(node, rect)| solid(rect, canvas.index_of(node)));
        for (piece, placed) in canvas.placed.iter().enumerate() {
            placed.field_solids.into_iter().for_each(|rect| solid(rect, piece));
        }
        for (tag, piece) in canvas.tags.iter().zip(canvas.placed.len()..) {
            tag.solids.into_iter().chain(tag.wires().map(|wire| wire.line)).for_each(|rect| solid(rect, piece));
            joints.push((span(tag.path[0], tag.path[0]), piece));
        }
        for end in &canvas.ends {
            if end.out.is_horizontal() == dir.is_horizontal() && canvas.islands[end.island].ports > 1 {
                // The part stops just short of the joint, so that it can draw back from it.
                let short = end.at - end.out.by(Nm(1));
                solid(span(short, short - end.out.by(end.pin.distance(end.at))), canvas.index_of(end.node));
                joints.push((span(end.at, end.at), free()));
            } else {
                joints.push((span(end.pin, end.at), canvas.index_of(end.node)));
            }
        }
        for &Wire { line, .. } in canvas.wires.iter().filter(|wire| canvas.stub_owner(wire.line).is_none()) {
            match view.rect(line).width() {
                Nm(0) => joints.push((line, free())),
                _ => joints.extend([line.min, line.max].map(|point| (span(point, point), free()))),
            }
        }
        joints.iter_mut().for_each(|(rect, _)| *rect = view.rect(*rect));
        joints.sort_unstable_by_key(|(rect, _)| rect.min);
        let mut tied = UnionFind::new(count);
        for (index, &(rect, piece)) in joints.iter().enumerate() {
            for &(_, other) in joints[index + 1..].iter().take_while(|(other, _)| touches(rect, *other)) {
                tied.union(piece, other);
            }
        }
        shapes.extend(&joints);
        shapes.iter_mut().chain(&mut joints).for_each(|(_, piece)| *piece = tied.find(*piece));
        let own = (0..canvas.placed.len() + canvas.tags.len()).map(|piece| tied.find(piece)).collect();
        Self { canvas, dir, view, shapes, joints, own }
    }

    /// The canvas with `node` moved by `length`, unless that would move all of `fixed` too.
    pub fn pushed(&self, node: NodeId, length: Nm, fixed: &[NodeId]) -> Option<Canvas> {
        let piece = |node: NodeId| self.own[self.canvas.index_of(node)];
        let mut moves = vec![false; self.shapes.iter().map(|(_, piece)| piece + 1).max()?];
        let (mut stack, mut still) = (vec![piece(node)], self.shapes.clone());
        moves[piece(node)] = true;
        while let Some(next) = stack.pop() {
            for (rect, _) in still.extract_if(.., |(_, piece)| *piece == next).collect::<Vec<_>>() {
                let swept = Rect {
                    min: rect.min - Point::new(Nm(0), BESIDE),
                    max: rect.max + Point::new(length + AHEAD, BESIDE),
                };
                for &(other, piece) in &still {
                    if touches(swept, other) && !std::mem::replace(&mut moves[piece], true) {
                        stack.push(piece);
                    }
                }
            }
        }
        (!fixed.iter().all(|&node| moves[piece(node)])).then(|| self.moved(&moves, length))
    }

    fn moved(&self, moves: &[bool], length: Nm) -> Canvas {
        let (old, mut canvas) = (self.canvas, self.canvas.clone());
        let shift = |piece: usize| self.dir.by(if moves[piece] { length } else { Nm(0) });
        let of_node = |node: NodeId| shift(self.own[old.index_of(node)]);
        let joint = |point: Point| {
            let seen = self.view.point(point);
            self.joints.iter().find(|(rect, _)| rect.contains(seen)).map_or(point, |&(_, piece)| point + shift(piece))
        };
        canvas.solids.iter_mut().for_each(|(node, rect)| *rect = rect.moved(of_node(*node)));
        canvas.placed.iter_mut().for_each(|placed| *placed = placed.moved(of_node(placed.node)));
        for (tag, &piece) in canvas.tags.iter_mut().zip(&self.own[old.placed.len()..]) {
            *tag = tag.moved(shift(piece));
        }
        for Wire { line, .. } in &mut canvas.wires {
            let stub = old.stub_owner(*line).map(|node| line.moved(of_node(node)));
            *line = stub.unwrap_or_else(|| span(joint(line.min), joint(line.max)));
        }
        for (index, end) in old.ends.iter().enumerate() {
            canvas.ends[index] = end.moved(of_node(end.node));
            canvas.add_wire(canvas.ends[index].at, joint(end.at), end.island);
        }
        canvas
    }
}
