//! The power flags that a changed supply needs or must lose.

use itertools::Itertools;

use super::drawing::Drawing;
use super::room::find_room;
use super::sheet::Tag;
use super::tags;
use super::wiring::remove_tag;
use crate::Result;
use crate::circuit::Finding;
use crate::files::Files;
use crate::geometry::{Point, Rect};
use crate::kicad::library::Library;
use crate::kicad::sexpr::Quoted;
use crate::kicad::symbol::SymbolPin;
use crate::project::Project;
use crate::schematic::pose::Dir;

/// Answers the ERC's `findings` about power flags: a supply behind a new diode, fuse or switch needs one, and a supply
/// that a regulator now drives must lose its own. Whether a supply is really fed is for the electrical rules to say.
pub fn settle_flags(project: &Project, library: &Library, findings: &[Finding]) -> Result<Files> {
    let mut drawing = Drawing::of(project, library)?;
    let model = drawing.clone();
    for (finding, reference) in
        findings.iter().flat_map(|finding| finding.refs.iter().map(move |reference| (finding, reference)))
    {
        for file in model.files_with(&Quoted(reference).to_string()) {
            let sheet = model.sheet(&file)?;
            let is_named = |pins: &[&SymbolPin]| {
                pins.iter()
                    .any(|pin| finding.subject.iter().flat_map(|numbers| numbers.split(',')).contains(&&*pin.number))
            };
            let units = sheet.placed.iter().filter(|placed| placed.references.contains(reference));
            let mut tips = units.flat_map(|placed| placed.tips(&sheet.symbols[&placed.symbol]));
            let Some((at, _)) = tips.find(|(_, pins)| is_named(pins)) else { continue };
            if finding.code == "erc-power-pin-not-driven" {
                let names = sheet.marks_on(&sheet.island(at)).into_iter().filter_map(|mark| mark.tag());
                let name = names.filter(|tag| matches!(tag, Tag::Power(_) | Tag::Global(_) | Tag::Local(_))).min();
                add_flag(&mut drawing, &model, &file, at, name)?;
            } else if finding.code == "erc-pin-to-pin" && reference.starts_with("#FLG") {
                remove_tag(&mut drawing, &file, at, &Tag::Flag)?;
            }
        }
    }
    Ok(drawing.into_files())
}

/// Flags the wiring at `at`: in free space if it has a `name`, and otherwise on the wire.
fn add_flag<'a>(
    drawing: &mut Drawing<'a>,
    model: &Drawing<'a>,
    file: &str,
    at: Point,
    name: Option<&Tag>,
) -> Result<()> {
    let Some(name) = name else { return drawing.tag(file, at, &Tag::Flag, model) };
    let rooms =
        Dir::ALL.into_iter().flat_map(|runs| [name, &Tag::Flag].map(|tag| tags::room(tag, Point::default(), runs)));
    let room = rooms.reduce(Rect::union).unwrap_or_default();
    let free = drawing.change(file, |_, sheet, patch| find_room(sheet, patch, room, at))?;
    drawing.tag(file, free, &Tag::Flag, model)?;
    drawing.tag(file, free, name, model)
}
