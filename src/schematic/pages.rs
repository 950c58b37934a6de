//! Puts blocks onto paper, in their order.

use std::ops::Range;

use itertools::Itertools;

use super::blocks::Block;
use super::frame::{self, Frame, half};
use super::pose::{cells, snap_down};
use super::tiling::{Tile, Tiler, Tiling};
use crate::geometry::{Nm, Point, Rect};

const BETWEEN_BLOCKS: Nm = cells(3);
/// The frame of KiCad's default drawing sheet lies 12 mm inside the paper.
const MARGIN: Nm = cells(12);
const TITLE_BLOCK: Point = Point::from_mm(122.0, 46.0);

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

pub struct Page {
    pub paper: Paper,
    pub frames: Vec<(Point, Frame)>,
}

pub fn paginate(blocks: &[Block]) -> Vec<Page> {
    let frames: Vec<Vec<Frame>> =
        blocks.iter().enumerate().map(|(index, block)| frame::choices(index, block)).collect();
    let sizes = frames.iter().map(|choices| choices.iter().map(|frame| frame.size).collect()).collect();
    let mut binder = Binder { frames, tiler: Tiler::new(sizes, BETWEEN_BLOCKS) };
    let (mut pages, mut start) = (Vec::new(), 0);
    while start < blocks.len() {
        let alone = binder.frames[start].iter().map(|frame| Paper::holding(frame.size));
        let largest = alone
            .min_by_key(|paper| (!PAPERS.contains(paper), frame::sprawl(paper.size)))
            .filter(|paper| *paper != PAPERS[0])
            .unwrap_or(PAPERS[1]);
        let fitting = (start + 2..=blocks.len()).take_while(|&end| binder.page(largest, start..end).is_some());
        let mut end = fitting.last().unwrap_or(start + 1);
        // A subcircuit that the page would cut through starts the next one.
        let begins = |&at: &usize| at == blocks.len() || blocks[at].subject() != blocks[at - 1].subject();
        end = (start + 1..=end).rfind(begins).unwrap_or(end);
        let mut papers = PAPERS.into_iter().take_while(|paper| paper.size.x < largest.size.x).chain([largest]);
        let page = papers.find_map(|paper| binder.page(paper, start..end));
        pages.push(page.unwrap_or_else(|| binder.alone(start)));
        start += pages.last().map_or(1, |page| page.frames.len());
    }
    if pages.is_empty() {
        pages.push(Page { paper: PAPERS[0], frames: Vec::new() });
    }
    pages
}

struct Binder {
    /// The ways to lay out each block.
    frames: Vec<Vec<Frame>>,
    tiler: Tiler,
}

impl Binder {
    /// The most compact page that holds all of `run`.
    fn page(&mut self, paper: Paper, run: Range<usize>) -> Option<Page> {
        let (tilings, area) = (self.tiler.tilings(run.clone()), paper.area());
        let fitting = tilings.iter().filter(|tiling| area.contains(area.min + tiling.size));
        let mut best = fitting.sorted_by_key(|tiling| frame::sprawl(tiling.size));
        best.find_map(|tiling| Some(Page { paper, frames: self.frames_on(paper, run.clone(), tiling)? }))
    }

    /// One block on whatever paper it takes.
    fn alone(&self, block: usize) -> Page {
        let frame = self.frames[block][0].clone();
        let paper = Paper::holding(frame.size);
        Page { paper, frames: vec![(paper.area().min, frame)] }
    }

    /// The frames as near the middle of the paper as its title block lets them be, each stretched to its tile.
    fn frames_on(&self, paper: Paper, run: Range<usize>, tiling: &Tiling) -> Option<Vec<(Point, Frame)>> {
        let (area, title, tiles) = (paper.area(), paper.title_block().min, self.tiler.tiles(tiling));
        let middle = half(area.max - area.min - tiling.size);
        let raised = Point::new(middle.x, half(title - area.min - tiling.size).y.max(Nm(0)));
        let tries = [(middle, false), (raised, false), (raised, true), (Point::default(), true)];
        tries.into_iter().find_map(|(shift, may_trim)| {
            let place = |(block, tile): (usize, &Tile)| {
                let (frame, whole) = (&self.frames[block][tile.choice], tile.room.moved(area.min + shift));
                let lower = Rect { max: Point::new(whole.max.x, snap_down(title.y)), ..whole };
                let narrower = Rect { max: Point::new(snap_down(title.x), whole.max.y), ..whole };
                let mut rooms = [whole, lower, narrower].into_iter().take(if may_trim { 3 } else { 1 });
                let room = rooms.find(|&room| paper.takes(room) && room.contains(room.min + frame.size))?;
                Some((room.min, frame.stretched(room.max - room.min)))
            };
            run.clone().zip(&tiles).map(place).collect()
        })
    }
}
