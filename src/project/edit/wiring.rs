//! Taking wires away from a point without leaving loose ends.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::drawing::Drawing;
use super::sheet::{Kind, Sheet, Tag};
use crate::Result;
use crate::geometry::Point;
use crate::kicad::sexpr::Patch;
use crate::schematic::write;

/// What is left of the wiring that met at a point.
#[derive(Debug, Default)]
pub struct Cut {
    /// Where each remaining piece now ends.
    pub pieces: Vec<Point>,
    /// The labels and power symbols that went with the wires.
    pub lost: Vec<Tag>,
}

/// Removes the wires that lead only to `at`. With `clear`, everything at that point goes, but for pins.
pub fn cut(sheet: &Sheet, patch: &mut Patch, at: Point, clear: bool) -> Result<Cut> {
    let marks = sheet.marks_on(&sheet.island(at));
    let has_pins = marks.iter().any(|mark| mark.outward().is_some() && !(clear && mark.at == at));
    let names = marks.iter().filter_map(|mark| mark.tag()).filter(|tag| **tag != Tag::Flag);
    // Wires that join two names hold a net together even with no pin on them.
    let is_idle = !has_pins && names.map(Tag::name).all_equal();

    let (mut cut, mut dead, mut open) = (Cut::default(), BTreeSet::new(), vec![at]);
    while let Some(point) = open.pop() {
        let legs = sheet.segments.iter().positions(|segment| segment.ends.contains(&point));
        let legs = legs.filter(|leg| !dead.contains(leg)).collect_vec();
        let here = marks.iter().filter(|mark| mark.at == point).collect_vec();
        let pins = here.iter().filter(|mark| mark.outward().is_some()).count();
        let tags = here.iter().filter(|mark| mark.tag().is_some()).count();
        let stays = !(is_idle || clear && point == at) && (pins > 0 || legs.len() + tags.min(1) > 1);
        cut.pieces.retain(|&piece| piece != point);
        if stays {
            cut.pieces.push(point);
            let needless = here.iter().filter(|mark| mark.kind == Kind::Junction && legs.len() + pins + tags < 3);
            needless.for_each(|mark| patch.remove(sheet.node(mark.item)));
            continue;
        }
        for mark in here.into_iter().filter(|mark| mark.outward().is_none()) {
            patch.remove(sheet.node(mark.item));
            cut.lost.extend(mark.tag().cloned());
        }
        open.extend(legs.iter().flat_map(|&leg| sheet.segments[leg].ends).filter(|&end| end != point));
        dead.extend(legs);
    }
    let wires: BTreeSet<_> = dead.iter().map(|&leg| sheet.segments[leg].item).collect();
    wires.iter().for_each(|&wire| patch.remove(sheet.node(wire)));
    for (leg, segment) in sheet.segments.iter().enumerate() {
        if wires.contains(&segment.item) && !dead.contains(&leg) {
            sheet.add(patch, &write::wire(&sheet.salt, segment.ends[0], segment.ends[1]))?;
        }
    }
    cut.lost = cut.lost.into_iter().sorted().dedup().collect();
    Ok(cut)
}

/// With the wires that led only to it.
pub fn remove_tag(drawing: &mut Drawing, file: &str, at: Point, tag: &Tag) -> Result<()> {
    drawing.change(file, |_, sheet, patch| {
        let found = sheet.marks.iter().filter(|mark| mark.at == at && mark.tag() == Some(tag));
        found.for_each(|mark| patch.remove(sheet.node(mark.item)));
        Ok(())
    })?;
    drawing.change(file, |_, sheet, patch| cut(sheet, patch, at, false)).map(drop)
}
