//! Finishes a cluster: adds the labels that were put off, and pushes parts apart where a tag or a text lacks room.

use std::cell::LazyCell;

use itertools::Itertools;

use super::attach::LABELS;
use super::canvas::{Canvas, Cost, End, IslandId};
use super::design::{Design, NodeId};
use super::pose::{Dir, cells};
use super::push::Pieces;
use super::tags::Style;
use super::{fields, tags};
use crate::geometry::{Nm, Rect};

/// A tag that costs less than this stands plainly.
const PLAIN: Cost = 10;
/// One that costs this much stands askew.
const SQUEEZED: Cost = 14;
/// How many ways of pushing are tried for one tag.
const WAYS: usize = 6;
/// Text nearer than this to another part, along its line, reads as if it were that part's.
const WORD_GAP: Nm = Nm::from_mm(2.0);

/// The cluster with all its tags, unless there is no room for a label that was put off.
pub fn finish(design: &Design, mut canvas: Canvas) -> Option<Canvas> {
    canvas.defers_names = false;
    for island in 0..canvas.islands.len() {
        let Some(style) = tags::needed(design, &canvas, island) else { continue };
        let old = canvas.tags.iter().find(|tag| tag.island == island);
        if old.is_some_and(|tag| tag.cost < SQUEEZED || canvas.placed.len() == 1) {
            continue;
        }
        let tagged = |mut canvas: Canvas, budget: Cost| {
            let is_label = matches!(style, Style::Label(_));
            let toll = |solid| if is_label && canvas.crowds(solid) { PLAIN } else { 0 };
            let tag = tags::best(design, &canvas, island, style, budget, toll)?;
            canvas.tags.push(tag);
            Some(canvas)
        };
        let mut bare = canvas.clone();
        bare.lift_tags(island);
        let within = |budget| tagged(bare.clone(), budget).or_else(|| with_room(&bare, island, |c| tagged(c, budget)));
        canvas = match old {
            Some(_) => within(PLAIN).unwrap_or(canvas),
            None => [PLAIN, 2 * PLAIN, LABELS].into_iter().find_map(within)?,
        };
    }
    if canvas.placed.len() > 1 {
        for (node, dir, others) in crowded(&canvas) {
            canvas = Pieces::of(&canvas, dir).pushed(node, cells(2), &others).unwrap_or(canvas);
        }
        fields::settle(design, &mut canvas, |_| 0);
    }
    Some(canvas)
}

/// What `complete` makes of the canvas after the least push that lets it succeed, to a part on `island`.
pub fn with_room(canvas: &Canvas, island: IslandId, complete: impl Fn(Canvas) -> Option<Canvas>) -> Option<Canvas> {
    let everyone = canvas.nodes().collect_vec();
    let views = Dir::ALL.map(|dir| LazyCell::new(move || Pieces::of(canvas, dir)));
    let ways = |end: &End| {
        let sideways = [Dir::Right, Dir::Left].into_iter().filter(|_| !end.out.is_horizontal());
        sideways.chain([end.out.opposite()]).map(|dir| (end.node, dir)).collect_vec()
    };
    let ways = canvas.ends_of(island).flat_map(ways).sorted_by_key(|(_, dir)| !dir.is_horizontal()).take(WAYS);
    let mut pushes =
        [4, 10].into_iter().cartesian_product(ways).filter(|(length, (_, dir))| dir.is_horizontal() || *length < 10);
    pushes.find_map(|(length, (node, dir))| complete(views[dir as usize].pushed(node, cells(length), &everyone)?))
}

/// The parts whose text is too near something else, each with the way out and the parts that it should get away from.
fn crowded(canvas: &Canvas) -> Vec<(NodeId, Dir, Vec<NodeId>)> {
    let texts =
        canvas.placed.iter().flat_map(|placed| placed.field_solids.map(|rect| (placed.node, rect))).collect_vec();
    let mut found = Vec::new();
    for &(node, text) in &texts {
        let within = |gap: Nm| Rect { min: text.min + Dir::Left.by(gap), max: text.max + Dir::Right.by(gap) };
        let away = |from: Rect| if from.min.x > text.min.x { Dir::Left } else { Dir::Right };
        let (near, grazing) = (within(WORD_GAP), within(WORD_GAP / 2));
        for &(other, rect) in texts.iter().chain(&canvas.solids).filter(|(_, rect)| near.overlaps(*rect)) {
            // Two texts find each other, and one push parts them.
            let (left, right) = if away(rect) == Dir::Left { (node, other) } else { (other, node) };
            found.extend((other != node).then(|| (right, Dir::Right, vec![left])));
        }
        for wire in canvas.wires.iter().filter(|wire| wire.line.width() == Nm(0) && grazing.overlaps(wire.line)) {
            let others = canvas.ends_of(wire.island).map(|end| end.node).filter(|&other| other != node);
            found.push((node, away(wire.line), others.collect()));
        }
    }
    found.into_iter().unique_by(|&(node, dir, _)| (node, dir)).collect()
}
