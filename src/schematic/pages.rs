//! Packs clusters into their blocks and blocks onto paper.

use itertools::Itertools;

use super::blocks::Block;
use super::pose::{cells, snap_down, snap_out, snap_up};
use super::text::{self, SIZE};
use crate::geometry::{Nm, Point, Rect};

pub const TITLE_SIZE: Nm = Nm::from_mm(2.0);
const BETWEEN_CLUSTERS: Nm = cells(6);
const BETWEEN_BLOCKS: Nm = cells(3);
const PADDING: Nm = cells(4);
const LINE: Nm = cells(2);
/// The frame of KiCad's default drawing sheet lies 12 mm inside the paper.
const MARGIN: Nm = cells(12);
const TITLE_BLOCK: Point = Point::from_mm(122.0, 46.0);
/// A longer note is cut short; the project's documents hold the whole text.
const NOTE_LINES: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Paper {
    pub name: &'static str,
    pub size: Point,
}

pub const PAPERS: [Paper; 5] = [
    Paper { name: "A4", size: Point::from_mm(297.0, 210.0) },
    Paper { name: "A3", size: Point::from_mm(420.0, 297.0) },
    Paper { name: "A2", size: Point::from_mm(594.0, 420.0) },
    Paper { name: "A1", size: Point::from_mm(841.0, 594.0) },
    Paper { name: "A0", size: Point::from_mm(1189.0, 841.0) },
];

impl Paper {
    /// The smallest on which something of `size` fits clear of the title block.
    pub fn holding(size: Point) -> Self {
        let fits = |paper: &Self| paper.takes(Rect { min: Point::default(), max: size }.moved(paper.area().min));
        let own = Self { name: "User", size: size + Point::new(MARGIN * 3, MARGIN * 2 + TITLE_BLOCK.y) };
        PAPERS.into_iter().find(fits).unwrap_or(own)
    }

    pub fn area(self) -> Rect {
        Rect {
            min: Point::new(MARGIN, MARGIN),
            max: Point::new(snap_down(self.size.x - MARGIN), snap_down(self.size.y - MARGIN)),
        }
    }

    pub fn title_block(self) -> Rect {
        Rect { min: self.size - TITLE_BLOCK, max: self.size }
    }

    fn takes(self, rect: Rect) -> bool {
        self.area().contains(rect.min) && self.area().contains(rect.max) && !rect.overlaps(self.title_block())
    }
}

/// A block laid out, with its top left corner at the origin.
#[derive(Clone)]
pub struct Frame {
    pub block: usize,
    pub size: Point,
    /// What to add to the points of each cluster.
    pub shifts: Vec<Point>,
    pub title: Point,
    pub notes: Vec<(Point, String)>,
}

pub struct Page {
    pub paper: Paper,
    pub frames: Vec<(Point, Frame)>,
}

/// The highest and then leftmost place for `size` that is below whatever of `taken` shares its columns.
fn next_place(taken: &[Rect], size: Point, area: Rect, gap: Nm, allowed: impl Fn(Rect) -> bool) -> Option<Rect> {
    let lefts = [area.min.x].into_iter().chain(taken.iter().flat_map(|rect| [rect.min.x, rect.max.x + gap]));
    let place = |x: Nm| {
        let above = taken.iter().filter(|rect| rect.min.x < x + size.x + gap && x < rect.max.x + gap);
        let min = Point::new(x, above.map(|rect| rect.max.y + gap).max().unwrap_or(area.min.y));
        Rect { min, max: min + size }
    };
    let places =
        lefts.map(place).filter(|&rect| (rect.max.x <= area.max.x || rect.min.x == area.min.x) && allowed(rect));
    places.min_by_key(|rect| (rect.min.y, rect.min.x))
}

fn frame(index: usize, block: &Block, extents: &[Rect], width: Nm) -> Frame {
    let top = if block.title.is_empty() { PADDING } else { PADDING + cells(4) };
    let area = Rect { min: Point::new(PADDING, top), max: Point::new(PADDING + width, top) };
    let mut taken = Vec::new();
    for extent in extents {
        taken.extend(next_place(&taken, extent.max - extent.min, area, BETWEEN_CLUSTERS, |_| true));
    }
    let drawn = taken
        .iter()
        .copied()
        .reduce(Rect::union)
        .unwrap_or(Rect { min: area.min, max: area.min - Point::new(Nm(0), cells(4)) });
    let least = if block.notes.is_empty() { Nm(0) } else { cells(if extents.is_empty() { 90 } else { 48 }) };
    let inner = snap_up(drawn.width().max(text::width(&block.title, TITLE_SIZE) * 11 / 10).max(least));
    let lines = |note: &String| {
        let mut lines = text::wrap(note, SIZE, inner.min(cells(110)) - cells(2));
        if lines.len() > NOTE_LINES {
            lines.truncate(NOTE_LINES - 1);
            lines.push("...".into());
        }
        lines
    };
    let place = |(row, line)| (Point::new(PADDING, drawn.max.y + cells(4) + LINE * row), line);
    let notes: Vec<_> = (0..).zip(block.notes.iter().flat_map(lines)).map(place).collect();
    let bottom = notes.last().map_or(drawn.max.y + PADDING, |(at, _)| at.y + cells(3));
    let centring = Point::new(snap_down((inner - drawn.width()) / 2), Nm(0));
    Frame {
        block: index,
        size: Point::new(inner + PADDING * 2, bottom),
        shifts: taken.iter().zip(extents).map(|(rect, extent)| rect.min - extent.min + centring).collect(),
        title: Point::new(cells(2), cells(3)),
        notes,
    }
}

/// The ways to lay a block out that are worth trying, the most compact first.
fn frames(index: usize, block: &Block) -> Vec<Frame> {
    let extents: Vec<Rect> = block.clusters.iter().map(|canvas| snap_out(canvas.bounds())).collect();
    let widths = [0, 40, 60, 80, 100, 130, 160, 200, 250, 298].map(cells);
    let widest = extents.iter().map(|extent| extent.width()).max().unwrap_or_default();
    let mut frames: Vec<Frame> =
        widths.into_iter().map(|width| frame(index, block, &extents, width.max(widest))).collect();
    frames.dedup_by_key(|frame| frame.size);
    // Half the perimeter, with height dearer because paper is wide.
    frames.sort_by_key(|frame| frame.size.x * 2 + frame.size.y * 3);
    frames
}

/// Puts as many of `blocks` on the paper as fit, in order, and returns the rest.
fn fill<'a>(paper: Paper, width: Nm, blocks: &[&'a [Frame]]) -> (Page, Vec<&'a [Frame]>) {
    let (mut taken, mut page, mut rest) = (Vec::new(), Page { paper, frames: Vec::new() }, Vec::new());
    let area = Rect { max: Point::new(paper.area().min.x + width, paper.area().max.y), ..paper.area() };
    for &choices in blocks {
        let place = |frame: &Frame| next_place(&taken, frame.size, area, BETWEEN_BLOCKS, |rect| paper.takes(rect));
        match choices.iter().find_map(|frame| Some((place(frame)?, frame))) {
            Some((rect, frame)) => {
                taken.push(rect);
                page.frames.push((rect.min, frame.clone()));
            }
            None => rest.push(choices),
        }
    }
    (page, rest)
}

/// All of `blocks` on one paper, in their order unless tallest first is much more compact.
fn fill_with_all(paper: Paper, blocks: &[&[Frame]]) -> Option<Page> {
    let mut tallest = blocks.to_vec();
    tallest.sort_by_key(|choices| -choices[0].size.y);
    let widths = [10, 9, 8, 7, 6].map(|tenths| paper.area().width() * tenths / 10);
    let tries = [(blocks, 100), (&tallest, 110)].into_iter().cartesian_product(widths);
    let complete = tries
        .map(|((order, price), width)| (fill(paper, width, order), price))
        .filter(|((_, rest), _)| rest.is_empty());
    let price = |((page, _), price): &((Page, _), i64)| {
        let size = Rect::around(page.frames.iter().map(|(at, frame)| *at + frame.size)).unwrap_or_default().max;
        (size.x + size.y * 2) * *price
    };
    complete.min_by_key(price).map(|((page, _), _)| page)
}

pub fn paginate(blocks: &[Block]) -> Vec<Page> {
    let choices: Vec<Vec<Frame>> = blocks.iter().enumerate().map(|(index, block)| frames(index, block)).collect();
    let mut left: Vec<&[Frame]> = choices.iter().map(Vec::as_slice).collect();
    let mut pages = Vec::new();
    loop {
        if let Some(page) = PAPERS[..2].iter().find_map(|&paper| fill_with_all(paper, &left)) {
            pages.push(page);
            break;
        }
        let needed = left[0].iter().map(|frame| Paper::holding(frame.size)).min_by_key(|paper| paper.size.x);
        let paper = needed.filter(|paper| *paper != PAPERS[0]).unwrap_or(PAPERS[1]);
        let (page, rest) = fill(paper, paper.area().width(), &left);
        pages.push(page);
        left = rest;
        if left.is_empty() {
            break;
        }
    }
    pages.iter_mut().for_each(tidy);
    pages
}

/// Stretches each frame to its neighbours, so that their edges line up, and moves all to the middle of the paper.
fn tidy(page: &mut Page) {
    let mut rects: Vec<Rect> = page.frames.iter().map(|(at, frame)| Rect { min: *at, max: *at + frame.size }).collect();
    let Some(all) = rects.iter().copied().reduce(Rect::union) else { return };
    for step in [Point::new(cells(1), Nm(0)), Point::new(Nm(0), cells(1))] {
        for index in 0..rects.len() {
            let free = |rects: &[Rect], rect: Rect| {
                let apart = |(at, other): (usize, &Rect)| at == index || !other.grown(BETWEEN_BLOCKS).overlaps(rect);
                all.contains(rect.max) && page.paper.takes(rect) && rects.iter().enumerate().all(apart)
            };
            while free(&rects, Rect { max: rects[index].max + step, ..rects[index] }) {
                rects[index].max = rects[index].max + step;
            }
        }
    }
    let half = |spare: Point| Point::new(snap_down(spare.x / 2), snap_down(spare.y / 2));
    let middle = half(page.paper.area().max - all.max);
    let raised = Point::new(middle.x, half(page.paper.title_block().min - all.max).y);
    let shifts = [middle, raised, Point::new(middle.x, Nm(0))];
    let shift = shifts.into_iter().find(|&shift| rects.iter().all(|rect| page.paper.takes(rect.moved(shift))));
    for ((at, frame), rect) in page.frames.iter_mut().zip(rects) {
        let inward = half(rect.max - rect.min - frame.size);
        frame.shifts.iter_mut().for_each(|shift| *shift = *shift + inward);
        frame.notes.iter_mut().for_each(|(at, _)| at.y += inward.y * 2);
        (*at, frame.size) = (rect.min + shift.unwrap_or_default(), rect.max - rect.min);
    }
}
