//! Free space on a sheet.

use itertools::Itertools;

use super::cannot;
use super::sheet::Sheet;
use crate::Result;
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::sexpr::{Node, Patch, Quoted};
use crate::schematic::extent;
use crate::schematic::pose::{cells, span, touches};
use crate::schematic::survey::{Kind, Survey};

/// Landscape, in millimetres. A full sheet takes the next paper that is larger both ways.
const PAPERS: [(&str, f64, f64); 14] = [
    ("A5", 210.0, 148.0),
    ("A4", 297.0, 210.0),
    ("A3", 420.0, 297.0),
    ("A2", 594.0, 420.0),
    ("A1", 841.0, 594.0),
    ("A0", 1189.0, 841.0),
    ("A", 279.4, 215.9),
    ("B", 431.8, 279.4),
    ("C", 558.8, 431.8),
    ("D", 863.6, 558.8),
    ("E", 1117.6, 863.6),
    ("USLetter", 279.4, 215.9),
    ("USLegal", 355.6, 215.9),
    ("USLedger", 431.8, 279.4),
];
const FRAME: Nm = Nm::from_mm(13.0);
const TITLE_BLOCK: Point = Point::from_mm(110.0, 34.0);

fn paper_size(paper: &Node) -> Point {
    let named = PAPERS.iter().find(|(name, ..)| paper.text(0).is_some_and(|own| own == *name));
    let stated = || Some(Point::new(paper.length(1)?, paper.length(2)?));
    let size = named.map(|&(_, x, y)| Point::from_mm(x, y)).or_else(stated).unwrap_or_default();
    if paper.flag("portrait") { Point::new(size.y, size.x) } else { size }
}

/// The grid point nearest to `near` at which `room` is inside the frame and touches nothing.
fn free_spot(sheet: &Sheet, size: Point, room: Rect, near: Point) -> Result<Option<Point>> {
    let frame = span(Point::default(), size).grown(-FRAME);
    let mut taken = vec![span(frame.max - TITLE_BLOCK, frame.max)];
    for item in Survey::of(&sheet.root)?.items {
        let Rect { min, max } = item.rect;
        match (item.kind, sheet.node(item.owner).head()) {
            // A part may stand inside a drawn box, but not across its edge.
            (Kind::Box, "rectangle") => {
                let corners = [Point::new(min.x, max.y), Point::new(max.x, min.y)];
                taken.extend(corners.into_iter().flat_map(|corner| [span(min, corner), span(corner, max)]));
            }
            _ => taken.push(item.rect),
        }
    }
    taken.extend(sheet.marks.iter().map(|mark| extent::no_connect(mark.at)));
    let steps = |length: Nm| (0..length.0.min(Nm::from_mm(3000.0).0) / cells(2).0).map(|step| cells(2 * step));
    let points = steps(size.x).cartesian_product(steps(size.y)).map(|(x, y)| Point::new(x, y));
    let mut inside = points.filter(|&at| frame.union(room.moved(at)) == frame).collect_vec();
    inside.sort_by_cached_key(|at| at.distance(near));
    Ok(inside.into_iter().find(|&at| taken.iter().all(|&rect| !touches(rect, room.moved(at)))))
}

pub fn find_room(sheet: &Sheet, patch: &mut Patch, room: Rect, near: Point) -> Result<Point> {
    let paper = sheet.root.child("paper").ok_or_else(|| cannot("a sheet has no paper size"))?;
    let size = paper_size(paper);
    if let Some(at) = free_spot(sheet, size, room, near)? {
        return Ok(at);
    }
    for (name, larger) in PAPERS.map(|(name, x, y)| (name, Point::from_mm(x, y))) {
        if larger.x > size.x
            && larger.y > size.y
            && let Some(at) = free_spot(sheet, larger, room, near)?
        {
            patch.replace(paper, format!("(paper {})", Quoted(name)));
            return Ok(at);
        }
    }
    Err(cannot("the sheet has no room for another part, even on the largest paper"))
}
