//! Puts a label or a power symbol on a pin or a wire, where it is least in the way.

use itertools::Itertools;

use super::drawing::Drawing;
use super::libraries::FLAG;
use super::sheet::{Sheet, Tag, lies_on};
use super::{cannot, parts};
use crate::Result;
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::ids;
use crate::kicad::sexpr::Patch;
use crate::kicad::symbol::Symbol;
use crate::schematic::extent;
use crate::schematic::pose::{Dir, GRID, Pose, span};
use crate::schematic::power::Power;
use crate::schematic::survey::{Kind, Survey};
use crate::schematic::text::{self, SIZE};
use crate::schematic::write::{self, Field, Instance, Shape};

/// In cells, best first.
pub const STUBS: [i64; 6] = [2, 3, 4, 1, 6, 0];

#[derive(Debug, Clone, Copy)]
struct Site {
    /// Where its stub starts; `at` if it has none.
    from: Point,
    at: Point,
    runs: Dir,
    toll: usize,
}

/// The room that a tag takes.
pub fn room(tag: &Tag, at: Point, runs: Dir) -> Rect {
    let width = text::width(tag.name(), SIZE);
    match tag {
        Tag::Power(_) | Tag::Flag => {
            let [drawing, caption] = Power::extent(at, runs, false, width);
            drawing.union(caption)
        }
        Tag::Local(_) => {
            let above = if runs.is_horizontal() { Dir::Up } else { Dir::Left };
            runs.strip(at + above.by(SIZE * 3 / 4), extent::TIP, width + extent::TIP, SIZE / 2)
        }
        Tag::Global(_) | Tag::Hierarchical { .. } => extent::label(at, runs, width, SIZE, Shape::Passive),
    }
}

/// Every place on the wiring at `at` where a tag would touch nothing else.
fn sites(sheet: &Sheet, at: Point, is_symbol: bool) -> Vec<Site> {
    let island = sheet.island(at);
    let (own, foreign): (Vec<_>, Vec<_>) =
        sheet.segments.iter().map(|segment| segment.ends).partition(|ends| island.contains(&ends[0]));
    let is_clear = |point: Point| foreign.iter().all(|&ends| !lies_on(point, ends));
    let facing = |from, at, toll| Dir::ALL.map(|runs| Site { from, at, runs, toll });
    let mut sites =
        island.iter().flat_map(|&point| facing(point, point, 9 + 1000 * usize::from(!is_clear(point)))).collect_vec();
    // A symbol's pin does not connect to the middle of a wire.
    for &[from, to] in own.iter().filter(|_| !is_symbol) {
        let along = if from.y == to.y { Dir::Right } else { Dir::Down };
        let points = (1..)
            .map(|step| from + along.by(GRID * step))
            .take_while(|&point| point != to && lies_on(point, [from, to]));
        sites.extend(points.filter(|&point| is_clear(point)).flat_map(|point| facing(point, point, 8)));
    }
    let out = sheet.marks.iter().find_map(|mark| mark.outward().filter(|_| mark.at == at && own.is_empty()));
    for (out, (toll, length)) in out.into_iter().cartesian_product(STUBS.into_iter().enumerate()) {
        let end = at + out.cells(length);
        let mut others = sheet.marks.iter().map(|mark| mark.at).chain(foreign.iter().flatten().copied());
        if is_clear(end) && others.all(|point| point == at || !lies_on(point, [at, end])) {
            let ahead = facing(at, end, toll).into_iter().filter(|site| site.runs != out.opposite());
            sites.extend(ahead.map(|site| Site { toll: toll + 3 * usize::from(site.runs != out), ..site }));
        }
    }
    sites
}

fn best_site(sheet: &Sheet, at: Point, tag: &Tag, upright: Option<Dir>) -> Result<Site> {
    let mut taken = Survey::of(&sheet.root)?.items;
    taken.retain(|item| item.kind != Kind::Box || sheet.node(item.owner).head() == "sheet");
    let cost = |site: &Site| {
        let (own, stub) = (room(tag, site.at, site.runs), span(site.from, site.at));
        let hits =
            taken.iter().filter(|item| item.rect.overlaps(own) || item.kind != Kind::Wire && item.rect.overlaps(stub));
        let is_askew = upright.map_or(!site.runs.is_horizontal(), |upright| upright != site.runs);
        20 * hits.count() + site.toll + 2 * usize::from(is_askew)
    };
    sites(sheet, at, upright.is_some()).into_iter().min_by_key(cost).ok_or_else(|| cannot("a label has no place"))
}

impl Drawing<'_> {
    /// The id and text of the symbol that this project draws `tag` with, looking on the sheet `first` first.
    pub fn power_symbol(&self, first: &str, tag: &Tag) -> Result<Option<(String, String)>> {
        for file in self.files_with(tag.name()).into_iter().sorted_by_key(|file| file != first) {
            let sheet = self.sheet(&file)?;
            let Some(mark) = sheet.marks.iter().find(|mark| mark.tag() == Some(tag)) else { continue };
            let node = sheet.node(mark.item);
            if let Some(text) = parts::embedded_text(&sheet, node) {
                return Ok(Some((node.value("lib_id").unwrap_or_default().into(), text)));
            }
        }
        Ok(self.library.symbols.get(FLAG).filter(|_| *tag == Tag::Flag).map(|text| (FLAG.into(), text.clone())))
    }

    /// Gives the wiring at `at` this tag, unless it has one of that name. `model` is where to find a power symbol.
    pub fn tag(&mut self, file: &str, at: Point, tag: &Tag, model: &Self) -> Result<()> {
        let power = if matches!(tag, Tag::Power(_) | Tag::Flag) { model.power_symbol(file, tag)? } else { None };
        self.change(file, |drawing, sheet, patch| {
            let present = sheet.marks_on(&sheet.island(at)).into_iter().filter_map(|mark| mark.tag()).collect_vec();
            if present.iter().any(|&own| own == tag || own.name() == tag.name() && matches!(tag, Tag::Local(_))) {
                return Ok(());
            }
            let site = match power {
                Some((id, text)) => drawing.add_power(file, sheet, patch, at, tag, (&id, &text))?,
                None => {
                    let (site, salt) = (best_site(sheet, at, tag, None)?, &sheet.salt);
                    let label = match tag {
                        Tag::Local(name) => write::label(salt, name, site.at, site.runs),
                        Tag::Hierarchical { name, shape } => {
                            write::hierarchical_label(salt, name, site.at, site.runs, shape)
                        }
                        _ => write::global_label(salt, tag.name(), site.at, site.runs, SIZE, Shape::Passive),
                    };
                    sheet.add(patch, &label)?;
                    site
                }
            };
            if site.from == site.at { Ok(()) } else { sheet.add(patch, &write::wire(&sheet.salt, site.from, site.at)) }
        })
    }

    fn add_power(
        &self,
        file: &str,
        sheet: &Sheet,
        patch: &mut Patch,
        at: Point,
        tag: &Tag,
        (id, text): (&str, &str),
    ) -> Result<Site> {
        let symbol = Symbol::from_text(text)?;
        let hangs = symbol.body(1, 1).is_some_and(|body| body.centre().y > Nm(0));
        let like = if hangs { Power::Ground } else { Power::Supply };
        let site = best_site(sheet, at, tag, Some(like.points()))?;
        let turned = like.pose(Point::default(), site.runs);
        let pose =
            Pose { at: site.at - symbol.pins.first().map_or(Point::default(), |pin| turned.point(pin.at)), ..turned };
        let references = self.unused_references(file, if *tag == Tag::Flag { Power::Flag } else { like }.prefix());
        let instance = Instance {
            lib_id: id,
            reference: &references[0],
            unit: 1,
            pose,
            uuid: ids::derive(&["symbol", &references[0], &sheet.salt]),
            in_bom: true,
            on_board: true,
            dnp: false,
            fields: vec![
                Field { name: "Reference", value: &references[0], spot: None },
                Field { name: "Value", value: tag.name(), spot: Some(Power::caption(site.at, site.runs, false)) },
            ],
            pin_numbers: symbol.pins.iter().map(|pin| &*pin.number).collect(),
            project: self.project,
            sheet_path: &self.placings[file][0].uuids,
        };
        parts::embed(sheet, patch, id, text)?;
        parts::add_instance(sheet, patch, &instance, &self.placings[file], &references)?;
        Ok(site)
    }
}
