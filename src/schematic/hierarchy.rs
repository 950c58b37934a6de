//! Turns pages into a project: one sheet, or a root that lists a sub-sheet for each page.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use uuid::Uuid;

use super::blocks::Block;
use super::canvas::Canvas;
use super::design::{Design, Net, Node};
use super::embed::Pins;
use super::pages::{Page, Paper};
use super::pose::{Dir, cells, snap_up};
use super::power::Power;
use super::sheet::{self, Sheet};
use super::tags::Style;
use super::text::{self, SIZE};
use super::write::{self, SubSheet};
use super::{Drawing, Link, Options, naming, project};
use crate::Result;
use crate::circuit::PinKind;
use crate::geometry::{Point, Rect};
use crate::kicad::ids;
use crate::kicad::library::Library;
use crate::kicad::symbol::SymbolPin;

/// A sub-sheet's box on the root sheet, and the lines of contents in it.
const BOX: Point = Point::new(cells(62), cells(30));
const LISTED: usize = 12;

struct Child {
    uuid: Uuid,
    name: String,
    file: String,
    contents: Vec<String>,
}

fn child(project: &str, number: usize, page: &Page, blocks: &[Block]) -> Child {
    let titles = page.frames.iter().map(|(_, frame)| blocks[frame.block].title.clone());
    let contents: Vec<String> = titles.filter(|title| !title.is_empty()).collect();
    let subject = subject(page.frames.iter().map(|(_, frame)| &blocks[frame.block]));
    let name = format!("{number} {subject}").trim().to_owned();
    let file = format!("{project}-{}.kicad_sch", name.to_lowercase().replace(',', "").replace(' ', "-"));
    Child { uuid: ids::derive(&["sheet", project, &number.to_string()]), name, file, contents }
}

/// What a page shows: `Power, MCU and USB port`, or the two largest of its subjects `and more`.
fn subject<'a>(blocks: impl Iterator<Item = &'a Block> + Clone) -> String {
    let plain = |subject: &str| {
        let words = subject.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        words.collect_vec().join(" ").chars().take(24).collect::<String>().trim_end().to_owned()
    };
    let parts = blocks.clone().flat_map(|block| block.clusters.iter().flat_map(Canvas::nodes).map(|_| block.subject()));
    let sizes = parts.counts();
    let mut subjects = blocks.map(Block::subject).unique().filter(|subject| !plain(subject).is_empty()).collect_vec();
    if subjects.len() > 3 {
        let largest =
            subjects.iter().copied().sorted_by_key(|subject| Reverse(sizes.get(subject))).take(2).collect_vec();
        subjects.retain(|subject| largest.contains(subject));
        subjects.push("more");
    }
    match &subjects.into_iter().map(plain).collect_vec()[..] {
        [] => "Circuit".into(),
        [only] => only.clone(),
        [rest @ .., last] => format!("{} and {last}", rest.join(", ")),
    }
}

pub fn assemble(
    design: &Design,
    blocks: &[Block],
    pages: &[Page],
    library: &Library,
    options: &Options,
) -> Result<Drawing> {
    let name = options.name.as_str();
    let title = if options.title.trim().is_empty() { name } else { &options.title };
    let (root, root_file) = (ids::derive(&["sheet", name]), format!("{name}.kicad_sch"));
    let children: Vec<Child> = match pages {
        [_] => Vec::new(),
        _ => pages.iter().zip(2..).map(|(page, number)| child(name, number, page, blocks)).collect(),
    };
    let nets = net_names(design, blocks);
    let mut drawing = Drawing { name: name.to_owned(), ..Drawing::default() };
    let (mut symbols, mut power_count) = (BTreeMap::new(), 0);
    for (index, page) in pages.iter().enumerate() {
        let child = children.get(index);
        let below = child.map_or_else(String::new, |child| format!("/{}", child.uuid));
        let file = child.map_or(&root_file, |child| &child.file);
        let mut sheet = Sheet::new(design, name, format!("/{root}{below}"), &mut power_count);
        for (at, frame) in &page.frames {
            sheet.add_block(&blocks[frame.block], *at, frame);
            for node in blocks[frame.block].clusters.iter().flat_map(Canvas::nodes).map(|id| &design.nodes[id]) {
                let link = drawing.links.entry(node.part.reference.clone()).or_default();
                add_pin_nets(link, node, &nets);
                if node.unit == 1 {
                    link.path = format!("{below}/{}", sheet::symbol_uuid(node));
                    link.sheet_name = child.map_or_else(|| "/".into(), |child| format!("/{}/", child.name));
                    (link.sheet_file, link.fields) = (file.clone(), sheet::further_fields(node));
                }
            }
        }
        let uuid = if child.is_some() { ids::derive(&["file", file]) } else { root };
        drawing.files.insert(file, sheet.text(uuid, page.paper, title, child.map_or("", |child| &child.name))?);
        symbols.extend(sheet.symbols);
    }
    if !children.is_empty() {
        let mut sheet = Sheet::new(design, name, format!("/{root}"), &mut power_count);
        let paper = add_index(&mut sheet.items, name, root, &children);
        drawing.files.insert(root_file, sheet.text(root, paper, title, "")?);
    }
    let sheets =
        [(root, name.to_owned())].into_iter().chain(children.into_iter().map(|child| (child.uuid, child.name)));
    drawing.files.extend(project::files(name, &symbols, library, &sheets.collect_vec())?);
    Ok(drawing)
}

/// Draws a box for each sub-sheet with the titles of its blocks inside.
fn add_index(items: &mut Vec<String>, project: &str, root: Uuid, children: &[Child]) -> Paper {
    let parent_path = format!("/{root}");
    let longest =
        children.iter().map(|child| text::width(&format!("File: {}", child.file), SIZE)).max().unwrap_or_default();
    let pitch = Point::new(snap_up(longest).max(BOX.x) + cells(6), BOX.y + cells(9));
    let columns = children.len().isqrt().max(3);
    let paper = Paper::holding(Point::new(pitch.x * columns as i64, pitch.y * children.len().div_ceil(columns) as i64));
    for (index, child) in children.iter().enumerate() {
        let offset =
            Point::new(pitch.x * (index % columns) as i64 + cells(3), pitch.y * (index / columns) as i64 + cells(4));
        let min = paper.area().min + offset;
        let (rect, page) = (Rect { min, max: min + BOX }, index + 2);
        items.push(write::sub_sheet(SubSheet {
            name: &child.name,
            file: &child.file,
            uuid: child.uuid,
            rect,
            page,
            project,
            parent_path: &parent_path,
        }));
        let lines =
            child.contents.iter().filter_map(|title| text::wrap(title, SIZE, BOX.x - cells(6)).into_iter().next());
        let more = (child.contents.len() > LISTED).then(|| format!("and {} more", child.contents.len() - LISTED));
        for (line, row) in lines.take(LISTED).chain(more).zip(0..) {
            items.push(write::text(
                &parent_path,
                &line,
                min + Dir::Right.cells(2) + Dir::Down.cells(3 + 2 * row),
                SIZE,
                false,
            ));
        }
    }
    paper
}

/// KiCad's name for each net of the circuit that is drawn.
fn net_names<'a>(design: &Design<'a>, blocks: &[Block]) -> BTreeMap<&'a str, String> {
    let clusters = blocks.iter().flat_map(|block| &block.clusters);
    let tagged: BTreeSet<_> = (clusters.flat_map(|canvas| canvas.tags.iter().map(move |tag| (canvas, tag))))
        .filter(|(_, tag)| tag.style != Style::Power(Power::Flag))
        .map(|(canvas, tag)| canvas.islands[tag.island].net)
        .collect();
    let name = |(id, net): (usize, &Net<'a>)| {
        let defaults = net.ports.iter().flat_map(|&(node, port)| {
            let node = &design.nodes[node];
            let pins = node.pins().filter(move |pin| pin.at == node.ports[port].at && pin.kind != PinKind::NoConnect);
            pins.map(|pin| naming::default_name(&node.part.reference, &node.embedded.symbol, node.unit, pin, false))
        });
        let made_up = (!tagged.contains(&id)).then(|| naming::preferred(defaults)).flatten();
        (net.original, made_up.unwrap_or_else(|| naming::escaped(&net.name)))
    };
    design.nets.iter().enumerate().map(name).collect()
}

fn add_pin_nets(link: &mut Link, node: &Node, nets: &BTreeMap<&str, String>) {
    let pins = Pins::of(node.part);
    let name = |pin| naming::default_name(&node.part.reference, &node.embedded.symbol, node.unit, pin, true);
    let mut open: BTreeMap<String, usize> = BTreeMap::new();
    for drawn in node.pins() {
        let net = pins.first(drawn).and_then(|pin| nets.get(pin.net.as_deref()?));
        let stacked = |other: &&SymbolPin| {
            other.at == drawn.at
                && (other.number == drawn.number || ![other.kind, drawn.kind].contains(&PinKind::NoConnect))
        };
        for number in drawn.numbers() {
            // KiCad gives a stack of open pins one name, and numbers it on the board so that the pads stay apart.
            let apart = || {
                let shared = naming::preferred(node.pins().filter(stacked).map(name)).unwrap_or_default();
                let count = *open.entry(shared.clone()).and_modify(|count| *count += 1).or_default();
                if count == 0 { shared } else { format!("{shared}_{count}") }
            };
            link.nets.entry(number).or_insert_with(|| net.cloned().unwrap_or_else(apart));
        }
    }
}
