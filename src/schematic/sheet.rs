//! Writes one sheet.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use uuid::Uuid;

use super::blocks::Block;
use super::canvas::{Canvas, Placed, points_of};
use super::design::{Design, Node};
use super::frame::{Frame, TITLE, TITLE_SIZE};
use super::naming;
use super::pages::Paper;
use super::pose::Dir;
use super::power::Power;
use super::tags::{Style, Tag};
use super::text::{self, SIZE};
use super::write::{self, Field, Instance};
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::sexpr::{self, Quoted};
use crate::kicad::{ids, symbol};
use crate::{Error, Result};

/// KiCad 10's format, whose symbol libraries we embed as they are.
const VERSION: u32 = 20260306;
/// The room for a title in KiCad's title block, measured in text of the size 2 mm.
const TITLE_WIDTH: Nm = Nm::from_mm(82.0);

pub struct Sheet<'a> {
    design: &'a Design<'a>,
    project: &'a str,
    /// The UUIDs from the root down to this sheet.
    path: String,
    /// The power symbols in the whole project so far, for their references.
    power_count: &'a mut usize,
    /// Library texts by `Library:Name`.
    pub symbols: BTreeMap<String, String>,
    pub items: Vec<String>,
}

pub fn symbol_uuid(node: &Node) -> Uuid {
    ids::derive(&["symbol", &node.part.reference, &node.unit.to_string()])
}

/// The fields of a node's symbol other than Reference, Value and Footprint.
pub fn further_fields(node: &Node) -> BTreeMap<String, String> {
    let symbol = &node.embedded.symbol;
    let own = |name: &str| {
        !name.is_empty()
            && !name.starts_with("ki_")
            && !["reference", "value", "footprint"].contains(&&*name.to_lowercase())
    };
    let mut fields = BTreeMap::from([
        ("Datasheet".to_owned(), String::new()),
        ("Description".to_owned(), symbol.description().to_owned()),
    ]);
    let inherited = symbol.properties.iter().map(|property| (&property.name, &property.value));
    for (name, value) in inherited.chain(&node.part.fields).filter(|(name, _)| own(name)) {
        let name =
            ["Datasheet", "Description"].into_iter().find(|known| known.eq_ignore_ascii_case(name)).unwrap_or(name);
        fields.insert(name.to_owned(), if value == "~" { String::new() } else { value.clone() });
    }
    fields
}

impl<'a> Sheet<'a> {
    pub fn new(design: &'a Design<'a>, project: &'a str, path: String, power_count: &'a mut usize) -> Self {
        Self { design, project, path, power_count, symbols: BTreeMap::new(), items: Vec::new() }
    }

    pub fn add_block(&mut self, block: &Block, at: Point, frame: &Frame) {
        if !block.title.is_empty() {
            self.items.push(write::outline(&self.path, Rect { min: at, max: at + frame.size }));
            self.items.push(write::text(&self.path, &block.title, at + TITLE, TITLE_SIZE, true));
        }
        self.items
            .extend(frame.notes.iter().map(|(offset, line)| write::text(&self.path, line, at + *offset, SIZE, false)));
        for (canvas, &shift) in block.clusters.iter().zip(&frame.shifts) {
            self.add_wires(canvas, at + shift);
            canvas.placed.iter().for_each(|placed| self.add_part(placed, at + shift));
            canvas.tags.iter().for_each(|tag| self.add_tag(canvas, tag, at + shift));
        }
    }

    /// Writes each straight run between two pins, corners or branches as one wire, and a dot where three things meet.
    fn add_wires(&mut self, canvas: &Canvas, shift: Point) {
        let mut branches: BTreeMap<(usize, Point), BTreeSet<Dir>> = BTreeMap::new();
        for wire in canvas.all_wires() {
            let along = if wire.line.width() > Nm(0) { Dir::Right } else { Dir::Down };
            for (from, to) in points_of(wire.line).tuple_windows() {
                branches.entry((wire.island, from)).or_default().insert(along);
                branches.entry((wire.island, to)).or_default().insert(along.opposite());
            }
        }
        let pins = canvas.ends.iter().map(|end| end.pin);
        let attached = pins.chain(canvas.tags.iter().map(Tag::at)).counts();
        let runs_on = |island, point: Point| {
            let dirs = &branches[&(island, point)];
            !attached.contains_key(&point) && dirs.len() == 2 && dirs.iter().all(|dir| dirs.contains(&dir.opposite()))
        };
        for (&(island, start), dirs) in branches.iter().filter(|((island, point), _)| !runs_on(*island, *point)) {
            for dir in [Dir::Right, Dir::Down].into_iter().filter(|dir| dirs.contains(dir)) {
                let end = (1..).map(|step| start + dir.cells(step)).find(|&point| !runs_on(island, point));
                self.items.extend(end.map(|end| write::wire(&self.path, start + shift, end + shift)));
            }
            debug_assert!(dirs.len() > 1 || attached.contains_key(&start), "a wire ends in the air");
            if dirs.len() + attached.get(&start).unwrap_or(&0) > 2 {
                self.items.push(write::junction(&self.path, start + shift));
            }
        }
    }

    fn add_part(&mut self, placed: &Placed, shift: Point) {
        let node = &self.design.nodes[placed.node];
        let (part, embedded, pose) = (node.part, &node.embedded, placed.pose.moved(shift));
        self.symbols.entry(embedded.id.clone()).or_insert_with(|| embedded.text.clone());
        let further = further_fields(node);
        let mut fields = vec![
            Field { name: "Reference", value: &part.reference, spot: Some(placed.fields[0].moved(shift)) },
            Field { name: "Value", value: &part.value, spot: Some(placed.fields[1].moved(shift)) },
            Field { name: "Footprint", value: &part.footprint, spot: None },
        ];
        fields.extend(further.iter().map(|(name, value)| Field { name, value, spot: None }));
        self.items.push(write::symbol(&Instance {
            lib_id: &embedded.id,
            reference: &part.reference,
            unit: node.unit,
            pose,
            uuid: symbol_uuid(node),
            in_bom: !part.exclude_from_bom,
            on_board: embedded.symbol.on_board || !part.footprint.is_empty(),
            dnp: part.dnp,
            fields,
            pin_numbers: node.pins().map(|pin| pin.number.as_str()).collect(),
            project: self.project,
            sheet_path: &self.path,
        }));
        self.items.extend(node.no_connects.iter().map(|&at| write::no_connect(&self.path, pose.point(at))));
    }

    fn add_tag(&mut self, canvas: &Canvas, tag: &Tag, shift: Point) {
        let (name, at) = (&self.design.nets[canvas.islands[tag.island].net].name, tag.at() + shift);
        let power = match tag.style {
            Style::Power(power) => power,
            Style::Label(shape) => {
                return self.items.push(write::global_label(
                    &self.path,
                    &naming::escaped(name),
                    at,
                    tag.points,
                    tag.size(),
                    shape,
                ));
            }
        };
        *self.power_count += 1;
        let (lib_id, reference) = (power.lib_id(), format!("{}{:03}", power.prefix(), self.power_count));
        let value = if power == Power::Flag { power.name() } else { name };
        let hidden = |name, value| Field { name, value, spot: None };
        self.items.push(write::symbol(&Instance {
            lib_id: &lib_id,
            reference: &reference,
            unit: 1,
            pose: power.pose(at, tag.points),
            uuid: ids::derive(&["symbol", &reference]),
            in_bom: true,
            on_board: true,
            dnp: false,
            fields: vec![
                hidden("Reference", &reference),
                Field { name: "Value", value, spot: Some(Power::caption(at, tag.points, tag.tight)) },
                hidden("Footprint", ""),
                hidden("Datasheet", ""),
            ],
            pin_numbers: vec!["1"],
            project: self.project,
            sheet_path: &self.path,
        }));
        self.symbols.entry(lib_id).or_insert_with(|| power.definition());
    }

    /// The file's text. `subtitle` is empty on the root sheet.
    pub fn text(&self, uuid: Uuid, paper: Paper, title: &str, subtitle: &str) -> Result<String> {
        let size = if paper.name == "User" { format!(" {} {}", paper.size.x, paper.size.y) } else { String::new() };
        let mut lines = text::wrap(title, TITLE_SIZE, TITLE_WIDTH).into_iter();
        let title = lines.next().unwrap_or_default() + if lines.next().is_some() { "..." } else { "" };
        let mut out = format!(
            "(kicad_sch (version {VERSION}) (generator \"pipeline\") (generator_version \"10.0\") (uuid \"{uuid}\") \
             (paper \"{}\"{size}) (title_block (title {}) (comment 1 {})) (lib_symbols ",
            paper.name,
            Quoted(title),
            Quoted(subtitle)
        );
        for (id, text) in &self.symbols {
            out += &symbol::renamed(text, id)?;
        }
        out.push(')');
        out.extend(self.items.iter().map(String::as_str));
        if subtitle.is_empty() {
            out += "(sheet_instances (path \"/\" (page \"1\")))";
        }
        laid_out(&(out + "(embedded_fonts no))"))
    }
}

pub fn laid_out(text: &str) -> Result<String> {
    let root = sexpr::parse(text).map_err(|cause| Error::Input(format!("a library symbol cannot be read: {cause}")))?;
    Ok(sexpr::pretty(&root, 0) + "\n")
}
