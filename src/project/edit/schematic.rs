//! Brings the sheets in line with a target circuit: names first, then what leaves, then what arrives.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::drawing::Drawing;
use super::plan::{Joint, Plan, net_at, symbol_text};
use super::sheet::{Kind, Tag};
use super::target::leaf;
use super::{Target, cannot, parts, wiring};
use crate::Result;
use crate::circuit::{Circuit, PinKind, names};
use crate::files::Files;
use crate::geometry::Point;
use crate::kicad::cli::hierarchy::resolve;
use crate::kicad::library::Library;
use crate::kicad::sexpr::Quoted;
use crate::kicad::symbol::Symbol;
use crate::project::Project;
use crate::schematic::{naming, write};

/// Every sheet of `project`, whose circuit is `before`, as `target` has it. Only KiCad's netlist proves the result.
pub fn redraw(project: &Project, before: &Circuit, target: &Target, library: &Library) -> Result<Files> {
    let mut drawing = Drawing::of(project, library)?;
    let plan = Plan::of(&drawing, before, target)?;
    for (old, new) in &target.renamed {
        rename(&mut drawing, &plan.joints, old, new)?;
    }
    let mut nets = before.nets();
    let existing = nets.keys().map(|net| target.name_of(net).to_owned()).collect();
    nets.extend(target.circuit.nets());
    let names = nets.keys().map(|&net| net.to_owned()).zip(naming::tag_names(&nets)).collect();
    let mut wirer = Wirer {
        original: drawing.clone(),
        drawing,
        plan: &plan,
        existing,
        names,
        ways: BTreeMap::new(),
        owed: Vec::new(),
    };

    for (file, reference) in &plan.erased {
        wirer.drawing.change(file, |_, sheet, patch| {
            sheet.units(reference).iter().for_each(|placed| patch.remove(sheet.node(placed.item)));
            Ok(())
        })?;
    }
    for (file, reference) in &plan.edited {
        let Some((old, new)) = before.part(reference).zip(target.circuit.part(reference)) else { continue };
        wirer.drawing.change(file, |drawing, sheet, patch| {
            if old.symbol != new.symbol {
                parts::embed(sheet, patch, &new.symbol, &symbol_text(drawing, new)?)?;
            }
            sheet.units(reference).iter().try_for_each(|placed| parts::describe(sheet, patch, placed, old, new))
        })?;
    }
    let changed = || plan.joints.iter().filter(|joint| !joint.stays());
    for joint in changed() {
        if !wirer.unname(joint)? {
            wirer.detach(joint)?;
        }
    }
    changed()
        .filter(|joint| !joint.leaves)
        .try_for_each(|joint| wirer.attach(&joint.file, joint.at, joint.new.as_deref()))?;
    for new in &plan.newcomers {
        let symbol = Symbol::from_text(&new.text)?;
        for unit in 1..=symbol.unit_count {
            for (at, pins) in wirer.drawing.draw(new, &symbol, unit)?.tips(&symbol) {
                // KiCad ignores the first kind, and joins the second to the net of its name.
                if !pins.iter().all(|pin| pin.kind == PinKind::NoConnect || pin.hidden && pin.kind == PinKind::PowerIn)
                {
                    wirer.attach(&new.file, at, net_at(new.part, &pins)?.as_deref())?;
                }
            }
        }
    }
    Ok(wirer.drawing.into_files())
}

fn rename(drawing: &mut Drawing, joints: &[Joint], old: &str, new: &str) -> Result<()> {
    if names::is_anonymous(old) {
        let Some(joint) = joints.iter().find(|joint| joint.old.as_deref() == Some(new)) else { return Ok(()) };
        let tag = if drawing.is_repeated(&joint.file) { Tag::Local(new.into()) } else { Tag::Global(new.into()) };
        let model = drawing.clone();
        return drawing.tag(&joint.file, joint.at, &tag, &model);
    }
    let (name, words) = (leaf(old), Quoted(leaf(new)).to_string());
    let path = &old[..old.len() - name.len()];
    let is_home = |file: &String| drawing.placings[file].iter().any(|placing| placing.names == path);
    let homes = drawing.files().into_iter().filter(is_home).collect_vec();
    for file in drawing.files_with(name) {
        drawing.change(&file, |_, sheet, patch| {
            let named =
                sheet.marks.iter().filter(|mark| mark.tag().is_some_and(|tag| tag.name() == name)).collect_vec();
            // On one sheet, everything of one name is one net.
            let is_global = named.iter().any(|mark| matches!(mark.tag(), Some(Tag::Global(_) | Tag::Power(_))));
            for mark in named.iter().filter(|_| homes.contains(&file) || path.is_empty() && is_global) {
                let node = sheet.node(mark.item);
                let old = node.property_node("Value").map_or(node.args().first(), |value| value.args().get(1));
                old.into_iter().for_each(|old| patch.replace(old, &words));
            }
            let below = sheet
                .root
                .children("sheet")
                .filter(|below| homes.contains(&resolve(&file, &below.property("Sheetfile").unwrap_or_default())));
            let ports = below
                .flat_map(|below| below.children("pin"))
                .filter(|port| port.text(0).is_some_and(|own| own == name));
            ports.for_each(|port| patch.replace(&port.args()[0], &words));
            Ok(())
        })?;
    }
    Ok(())
}

struct Wirer<'a> {
    drawing: Drawing<'a>,
    /// Before anything left it.
    original: Drawing<'a>,
    plan: &'a Plan<'a>,
    existing: BTreeSet<String>,
    /// What to write on the label of a net that has none.
    names: BTreeMap<String, String>,
    /// How each net is reached, by file and net.
    ways: BTreeMap<(String, String), Tag>,
    /// Hierarchical labels that went with their wires, and that the sheet above still needs.
    owed: Vec<(String, Tag)>,
}

impl Wirer<'_> {
    fn put(&mut self, file: &str, at: Point, tag: &Tag) -> Result<()> {
        let debt = self.owed.iter().position(|(own, owed)| own == file && owed.name() == tag.name());
        let tag = match (debt, tag) {
            (Some(debt), _) => self.owed.remove(debt).1,
            (None, Tag::Hierarchical { name, .. }) => Tag::Local(name.clone()),
            (None, _) => tag.clone(),
        };
        self.drawing.tag(file, at, &tag, &self.original)
    }

    /// Pins that are wired to each other, and all go to one new net, keep their wires and lose only the old name.
    fn unname(&mut self, joint: &Joint) -> Result<bool> {
        let sheet = self.original.sheet(&joint.file)?;
        let island = sheet.island(joint.at);
        let marks = sheet.marks_on(&island);
        let fellows = self.plan.joints.iter().filter(|other| other.file == joint.file && island.contains(&other.at));
        let fellows = fellows.collect_vec();
        let leads_on = |kind: &Kind| matches!(kind, Kind::Port(_) | Kind::Tag(Tag::Hierarchical { .. }));
        let names = marks.iter().filter_map(|mark| mark.tag()).filter(|tag| **tag != Tag::Flag);
        let together = joint.new.is_some()
            && fellows.len() > 1
            && fellows.iter().all(|other| !other.leaves && other.new == joint.new)
            && !marks.iter().any(|mark| leads_on(&mark.kind))
            && names.map(Tag::name).all_equal();
        for (at, tag) in marks.iter().filter_map(|mark| Some((mark.at, mark.tag().filter(|_| together)?))) {
            wiring::remove_tag(&mut self.drawing, &joint.file, at, tag)?;
        }
        Ok(together)
    }

    /// Frees a pin, and joins by name whatever was joined through it.
    fn detach(&mut self, Joint { file, at, old, leaves, .. }: &Joint) -> Result<()> {
        let mut cut = self.drawing.change(file, |_, sheet, patch| wiring::cut(sheet, patch, *at, !leaves))?;
        let ports = cut.lost.iter().filter(|tag| matches!(tag, Tag::Hierarchical { .. }));
        self.owed.extend(ports.map(|tag| (file.clone(), tag.clone())));
        if let Some(net) = old.as_ref().filter(|_| cut.pieces.len() > 1 && cut.lost.iter().all(|tag| *tag == Tag::Flag))
        {
            cut.lost.insert(0, self.way(file, net)?);
        }
        for (index, &piece) in cut.pieces.iter().enumerate() {
            let tags = cut.lost.iter().take(if index == 0 { usize::MAX } else { 1 });
            tags.into_iter().try_for_each(|tag| self.put(file, piece, tag))?;
        }
        Ok(())
    }

    fn attach(&mut self, file: &str, at: Point, net: Option<&str>) -> Result<()> {
        match net {
            Some(net) => self.way(file, net).and_then(|tag| self.put(file, at, &tag)),
            None => self.drawing.change(file, |_, sheet, patch| sheet.add(patch, &write::no_connect(&sheet.salt, at))),
        }
    }

    /// The tag that joins `net` on a sheet. A net that cannot be reached by name there is given one.
    fn way(&mut self, file: &str, net: &str) -> Result<Tag> {
        let key = (file.to_owned(), net.to_owned());
        if let Some(tag) = self.ways.get(&key) {
            return Ok(tag.clone());
        }
        let (tag, home) = self.find_way(file, net)?;
        if let Some((file, at)) = home {
            self.put(&file, at, &tag)?;
        }
        self.ways.insert(key, tag.clone());
        Ok(tag)
    }

    /// With the place on the net's old wiring that needs the same tag.
    fn find_way(&self, file: &str, net: &str) -> Result<(Tag, Option<(String, Point)>)> {
        let sheet = self.original.sheet(file)?;
        let on_net = self.plan.joints.iter().filter(|joint| joint.old.as_deref() == Some(net));
        let (here, elsewhere): (Vec<&Joint>, Vec<_>) = on_net.partition(|joint| joint.file == file);
        let marks = sheet.marks_on(&here.iter().flat_map(|joint| sheet.island(joint.at)).collect());
        if let Some(tag) = marks.iter().filter_map(|mark| mark.tag()).filter(|tag| **tag != Tag::Flag).min() {
            return Ok((tag.clone(), None));
        }
        let name = naming::escaped(self.names.get(net).map_or(leaf(net), String::as_str));
        let repeated = self.original.is_repeated(file);
        if !self.existing.contains(net) {
            return Ok((if repeated { Tag::Local(name) } else { Tag::Global(name) }, None));
        }
        if !net.starts_with('/') && !names::is_anonymous(net) {
            let power = Tag::Power(net.into());
            return Ok((
                if self.original.power_symbol(file, &power)?.is_some() { power } else { Tag::Global(net.into()) },
                None,
            ));
        }
        if net.strip_prefix(&self.original.placings[file][0].names) == Some(leaf(net)) {
            return Ok((Tag::Local(leaf(net).into()), None));
        }
        if !here.is_empty() {
            let port = marks.iter().find(|mark| matches!(mark.kind, Kind::Port(_))).map(|mark| mark.at);
            let home = here.iter().find(|joint| joint.stays()).map(|joint| joint.at).or(port);
            return Ok((Tag::Local(name), home.map(|at| (file.to_owned(), at))));
        }
        match elsewhere.iter().find(|joint| joint.stays() && !repeated && !self.original.is_repeated(&joint.file)) {
            Some(joint) => Ok((Tag::Global(name), Some((joint.file.clone(), joint.at)))),
            None => Err(cannot(format!(
                "{net} cannot be reached from {file}: none of its pins stays on a sheet that is used once, or {file} is used more than once"
            ))),
        }
    }
}
