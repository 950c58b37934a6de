//! Reads a sheet back and lists what takes room on it, with KiCad's real text sizes.

use std::collections::BTreeMap;

use super::pose::{Dir, Mirror, Pose, span};
use super::text::{self, SIZE, Spot};
use super::write::Shape;
use super::{extent, naming};
use crate::Result;
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::sexpr::Node;
use crate::kicad::symbol::Symbol;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A field, a label with its outline, or a note.
    Text,
    /// A symbol's drawing, or one of its pins with the number.
    Symbol,
    /// A wire or a bus.
    Wire,
    /// A sub-sheet's box or a drawn shape, which may hold other things.
    Box,
}

#[derive(Debug, Clone)]
pub struct Item {
    pub kind: Kind,
    pub rect: Rect,
    /// The text, or the reference of the symbol.
    pub name: String,
    /// The index in the sheet of the expression that it is part of.
    pub owner: usize,
}

#[derive(Debug, Clone)]
pub struct PlacedPin {
    pub reference: String,
    pub at: Point,
}

#[derive(Debug, Clone, Default)]
pub struct Survey {
    pub items: Vec<Item>,
    /// The pins of parts; those of power symbols are left out.
    pub pins: Vec<PlacedPin>,
}

impl Survey {
    /// Reads the root node of a `.kicad_sch` file.
    pub fn of(sheet: &Node) -> Result<Self> {
        let embedded = sheet.children("lib_symbols").flat_map(|symbols| symbols.children("symbol"));
        let symbols = embedded.map(|node| Symbol::parse(node).map(|symbol| (symbol.name.clone(), symbol)));
        let symbols: BTreeMap<String, Symbol> = symbols.collect::<Result<_>>()?;
        let mut survey = Self::default();
        for (owner, node) in sheet.args().iter().enumerate() {
            let symbol = || symbols.get(&*node.value("lib_name").or_else(|| node.value("lib_id"))?);
            let name = node.text(0).unwrap_or_default().replace("{slash}", "/");
            let (kind, rect) = match node.head() {
                "symbol" => {
                    symbol().into_iter().for_each(|symbol| survey.add_symbol(node, symbol, owner));
                    continue;
                }
                "sheet" => {
                    survey.add_fields(node, Pose::default(), owner, |_, value| value.to_owned());
                    (Kind::Box, sized(node))
                }
                "wire" | "bus" => (Kind::Wire, points(node)),
                "polyline" => (Kind::Box, points(node)),
                "rectangle" => (Kind::Box, corners(node)),
                "text_box" => (Kind::Text, sized(node)),
                "text" | "label" => (Kind::Text, words(node, &name, Pose::default())),
                "global_label" | "hierarchical_label" => (Kind::Text, label(node, &name)),
                _ => continue,
            };
            survey.items.extend(rect.map(|rect| Item { kind, rect, name, owner }));
        }
        Ok(survey)
    }

    /// The box round everything on the sheet.
    pub fn bounds(&self) -> Option<Rect> {
        self.items.iter().map(|item| item.rect).reduce(Rect::union)
    }

    fn add_symbol(&mut self, node: &Node, symbol: &Symbol, owner: usize) {
        let Some((pose, unit, style)) = stance(node) else { return };
        let reference = node.property("Reference").unwrap_or_default().into_owned();
        let visible = || symbol.unit_pins(unit, style).filter(|pin| !pin.hidden && !symbol.power);
        let body = extent::body(symbol, unit, style).into_iter().map(|rect| pose.rect(rect));
        let pins = visible().filter(|pin| pin.length > extent::TIP).map(|pin| extent::pin(symbol, pin, pose));
        self.items.extend(body.chain(pins).map(|rect| Item {
            kind: Kind::Symbol,
            rect,
            name: reference.clone(),
            owner,
        }));
        self.pins.extend(visible().map(|pin| PlacedPin { reference: reference.clone(), at: pose.point(pin.at) }));
        let shown = |name: &str, value: &str| match name {
            "Reference" => naming::shown_reference(value, symbol, unit),
            _ => value.to_owned(),
        };
        self.add_fields(node, pose, owner, shown);
    }

    fn add_fields(&mut self, node: &Node, pose: Pose, owner: usize, shown: impl Fn(&str, &str) -> String) {
        for field in node.children("property") {
            let name = shown(&field.text(0).unwrap_or_default(), &field.text(1).unwrap_or_default());
            let hidden = field.flag("hide") || field.child("effects").is_some_and(|effects| effects.flag("hide"));
            let rect = words(field, &name, pose).filter(|_| !hidden && !name.is_empty());
            self.items.extend(rect.map(|rect| Item { kind: Kind::Text, rect, name, owner }));
        }
    }
}

/// The pose, unit and body style of a symbol on a sheet.
pub fn stance(symbol: &Node) -> Option<(Pose, u32, u32)> {
    let (at, angle) = place(symbol)?;
    let mirror = match symbol.value("mirror").as_deref() {
        Some("x") => Mirror::X,
        Some("y") => Mirror::Y,
        _ => Mirror::None,
    };
    let count = |head| symbol.child(head).and_then(|child| child.number(0)).map(|number| number as u32);
    let (unit, style) = (count("unit").unwrap_or(1), count("body_style").or(count("convert")).unwrap_or(1));
    Some((Pose { at, angle: angle.angle(), mirror }, unit, style))
}

/// An item's `(at ...)`.
pub fn place(node: &Node) -> Option<(Point, Dir)> {
    let at = node.child("at")?;
    Some((at.point()?, Dir::from_angle(at.number(2).unwrap_or_default().rem_euclid(360.0) as u16)))
}

fn points(node: &Node) -> Option<Rect> {
    Rect::around(node.child("pts")?.children("xy").filter_map(Node::point))
}

fn corners(node: &Node) -> Option<Rect> {
    Some(span(node.child("start")?.point()?, node.child("end")?.point()?))
}

fn sized(node: &Node) -> Option<Rect> {
    let (at, _) = place(node)?;
    Some(span(at, at + node.child("size")?.point()?))
}

fn size(node: &Node) -> Nm {
    let own = || node.child("effects")?.child("font")?.child("size")?.length(0);
    own().unwrap_or(SIZE)
}

/// Text of one or more lines, turned and mirrored with the symbol that it belongs to.
fn words(node: &Node, words: &str, pose: Pose) -> Option<Rect> {
    let (at, angle) = place(node)?;
    let justified =
        |side| node.child("effects").and_then(|effects| effects.child("justify")).is_some_and(|to| to.flag(side));
    let (reads, below) = if angle.is_horizontal() { (Dir::Right, Dir::Down) } else { (Dir::Up, Dir::Right) };
    let runs = pose.dir(if justified("right") { reads.opposite() } else { reads });
    let size = size(node);
    let width = words.lines().map(|line| text::width(line, size)).max()?;
    let line = Spot { at, runs, centred: !justified("left") && !justified("right") }.extent(width, size);
    let more = size * (words.lines().count() as i64 - 1) * 81 / 100;
    let shift = (more + size * 3 / 5) * (i64::from(justified("top")) - i64::from(justified("bottom")));
    let [first, last] = [shift - more, shift + more].map(|offset| line.moved(pose.dir(below).by(offset)));
    Some(first.union(last))
}

fn label(node: &Node, name: &str) -> Option<Rect> {
    let (at, runs) = place(node)?;
    let shape = match node.value("shape").as_deref() {
        Some("passive") => Shape::Passive,
        Some("input" | "output") => Shape::Input,
        _ => Shape::Bidirectional,
    };
    Some(extent::label(at, runs, text::width(name, size(node)), size(node), shape))
}
