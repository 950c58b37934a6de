//! A library symbol, as found in a `.kicad_sym` file or under a schematic's `lib_symbols`.
//!
//! Libraries draw with y upwards. Everything here is turned into the sheet's frame, y downwards.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::sexpr::{self, Node, Patch, Quoted};
use crate::circuit::{Part, Pin, PinKind};
use crate::geometry::{Nm, Point, Rect};
use crate::{Error, Result};

const DEFAULT_TEXT_SIZE: Nm = Nm::from_mm(1.27);
const DEFAULT_PIN_NAME_OFFSET: Nm = Nm::from_mm(0.508);
/// KiCad lets a derived symbol inherit these when it leaves them empty.
const INHERITED_WHEN_EMPTY: [&str; 7] =
    ["Reference", "Value", "Footprint", "Datasheet", "Description", "ki_keywords", "ki_fp_filters"];
/// The most pins that one range such as `[1-4]` may stand for.
const MAX_STACK: u32 = 4096;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Symbol {
    /// As written: `R` in a library, `Device:R` in a schematic.
    pub name: String,
    /// The parent of a derived symbol, which has no pins or shapes until it is [`flatten`]ed.
    pub extends: Option<String>,
    pub properties: Vec<Property>,
    /// A power port or flag, not a part.
    pub power: bool,
    pub in_bom: bool,
    pub on_board: bool,
    pub pin_names_hidden: bool,
    pub pin_numbers_hidden: bool,
    /// How far inside the body a pin's name starts. At zero, names stand above their pins.
    pub pin_name_offset: Nm,
    /// Units count from 1.
    pub unit_count: u32,
    pub unit_names: BTreeMap<u32, String>,
    /// Of every unit and body style.
    pub pins: Vec<SymbolPin>,
    pub shapes: Vec<Shape>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Property {
    pub name: String,
    pub value: String,
    pub at: Point,
    pub angle: u16,
    pub hidden: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SymbolPin {
    /// As drawn, so possibly a stack such as `[1,6,10]`: see [`SymbolPin::numbers`].
    pub number: String,
    /// Empty when it has none.
    pub name: String,
    pub kind: PinKind,
    /// Where a wire connects.
    pub at: Point,
    /// The direction from `at` to the body, anticlockwise on screen: 0 on the left side, 90 at the bottom.
    pub angle: u16,
    pub length: Nm,
    pub hidden: bool,
    pub name_size: Nm,
    pub number_size: Nm,
    /// 0 is common to all units.
    pub unit: u32,
    /// 0 is common to all body styles, 1 the usual one.
    pub body_style: u32,
    pub alternates: Vec<Alternate>,
}

/// Another function of a pin, such as `USART1_TX`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Alternate {
    pub name: String,
    pub kind: PinKind,
}

/// The extent of one line, arc, box or text of the drawing.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Shape {
    pub unit: u32,
    pub body_style: u32,
    pub bounds: Rect,
}

impl Symbol {
    /// Reads the text `(symbol "Name" ...)`, as [`super::library::Library`] holds it.
    pub fn from_text(text: &str) -> Result<Self> {
        Self::parse(&read(text)?)
    }

    pub fn parse(node: &Node) -> Result<Self> {
        let name = node.text(0).filter(|_| node.head() == "symbol");
        let allowed = |switch| node.value(switch).is_none_or(|word| word == "yes");
        let pin_names = node.child("pin_names");
        let mut symbol = Self {
            name: name.ok_or_else(|| Error::Input("a symbol has no name".into()))?.into_owned(),
            extends: node.value("extends").map(Into::into),
            properties: node.children("property").filter_map(Property::parse).collect(),
            power: node.child("power").is_some(),
            in_bom: allowed("in_bom"),
            on_board: allowed("on_board"),
            pin_names_hidden: pin_names.is_some_and(|names| names.flag("hide")),
            pin_numbers_hidden: node.child("pin_numbers").is_some_and(|numbers| numbers.flag("hide")),
            pin_name_offset: pin_names
                .and_then(|names| names.child("offset")?.length(0))
                .unwrap_or(DEFAULT_PIN_NAME_OFFSET),
            unit_count: 1,
            ..Self::default()
        };
        symbol.add_drawing(node, 1, 1)?;
        for drawing in node.children("symbol") {
            let (unit, body_style) = unit_and_style(drawing).ok_or_else(|| {
                Error::Input(format!("a unit of symbol {} is not named NAME_UNIT_STYLE", symbol.name))
            })?;
            symbol.unit_count = symbol.unit_count.max(unit);
            symbol.unit_names.extend(drawing.value("unit_name").map(|name| (unit, name.into_owned())));
            symbol.add_drawing(drawing, unit, body_style)?;
        }
        Ok(symbol)
    }

    fn add_drawing(&mut self, drawing: &Node, unit: u32, body_style: u32) -> Result<()> {
        for item in drawing.args() {
            if item.head() == "pin" {
                let pin = SymbolPin::parse(item, unit, body_style);
                let fault = || Error::Input(format!("a pin of symbol {} has no number or position", self.name));
                self.pins.push(pin.ok_or_else(fault)?);
            } else if let Some(bounds) = Rect::around(drawn_points(item).into_iter().map(on_sheet)) {
                self.shapes.push(Shape { unit, body_style, bounds });
            }
        }
        Ok(())
    }

    /// Empty when the symbol lacks it.
    pub fn property(&self, name: &str) -> &str {
        self.properties.iter().find(|property| property.name == name).map_or("", |property| &property.value)
    }

    pub fn description(&self) -> &str {
        // Libraries from before KiCad 8 use the second name.
        Some(self.property("Description")).filter(|text| !text.is_empty()).unwrap_or(self.property("ki_description"))
    }

    pub fn keywords(&self) -> &str {
        self.property("ki_keywords")
    }

    /// Patterns with `*` and `?` for the footprints that suit the symbol.
    pub fn footprint_filters(&self) -> impl Iterator<Item = &str> {
        self.property("ki_fp_filters").split_whitespace()
    }

    /// The pins drawn with one unit in one body style, common ones included.
    pub fn unit_pins(&self, unit: u32, body_style: u32) -> impl Iterator<Item = &SymbolPin> {
        self.pins.iter().filter(move |pin| shown(pin.unit, unit) && shown(pin.body_style, body_style))
    }

    /// The extent of a unit's drawing without its pins.
    pub fn body(&self, unit: u32, body_style: u32) -> Option<Rect> {
        let drawn = self.shapes.iter().filter(|shape| shown(shape.unit, unit) && shown(shape.body_style, body_style));
        drawn.map(|shape| shape.bounds).reduce(Rect::union)
    }

    /// The extent of a unit's drawing with its visible pins.
    pub fn bounds(&self, unit: u32, body_style: u32) -> Option<Rect> {
        let pins = self.unit_pins(unit, body_style).filter(|pin| !pin.hidden).flat_map(|pin| [pin.at, pin.root()]);
        Rect::around(pins).into_iter().chain(self.body(unit, body_style)).reduce(Rect::union)
    }

    /// Each pad number once, stacks taken apart, in natural order and on no net.
    pub fn circuit_pins(&self) -> Vec<Pin> {
        let usual = self.pins.iter().filter(|pin| shown(pin.body_style, 1));
        let pins = usual.flat_map(|pin| {
            pin.numbers().into_iter().map(|number| Pin {
                number,
                name: pin.name.clone(),
                kind: pin.kind,
                unit: pin.unit,
                ..Pin::default()
            })
        });
        pins.sorted_by(|a, b| natord::compare(&a.number, &b.number)).dedup_by(|a, b| a.number == b.number).collect()
    }

    /// A part with the library's defaults and nothing connected. `id` is `Library:Name`.
    pub fn to_part(&self, id: &str, reference: &str) -> Part {
        let datasheet = Some(self.property("Datasheet")).filter(|address| !["", "~"].contains(address));
        Part {
            reference: reference.to_owned(),
            symbol: id.to_owned(),
            value: self.property("Value").to_owned(),
            footprint: self.property("Footprint").to_owned(),
            description: self.description().to_owned(),
            keywords: self.keywords().to_owned(),
            fields: datasheet.map(|address| ("Datasheet".to_owned(), address.to_owned())).into_iter().collect(),
            exclude_from_bom: !self.in_bom,
            pins: self.circuit_pins(),
            ..Part::default()
        }
    }
}

impl Property {
    fn parse(node: &Node) -> Option<Self> {
        let (name, value) = name_and_value(node)?;
        let at = node.child("at");
        Some(Self {
            name,
            value,
            at: at.and_then(Node::point).map(on_sheet).unwrap_or_default(),
            angle: at.map_or(0, angle),
            hidden: node.flag("hide") || node.child("effects").is_some_and(|effects| effects.flag("hide")),
        })
    }
}

impl SymbolPin {
    fn parse(node: &Node, unit: u32, body_style: u32) -> Option<Self> {
        let (at, name, number) = (node.child("at")?, node.child("name"), node.child("number")?);
        let kind = |word: Option<std::borrow::Cow<str>>| PinKind::from_kicad(&word.unwrap_or_default());
        let alternate = |node: &Node| Some(Alternate { name: node.text(0)?.into_owned(), kind: kind(node.text(1)) });
        Some(Self {
            number: number.text(0)?.into_owned(),
            name: name.and_then(|name| name.text(0)).filter(|name| name != "~").unwrap_or_default().into_owned(),
            kind: kind(node.text(0)),
            at: on_sheet(at.point()?),
            angle: angle(at),
            length: node.child("length").and_then(|length| length.length(0)).unwrap_or_default(),
            hidden: node.flag("hide"),
            name_size: name.map_or(DEFAULT_TEXT_SIZE, text_size),
            number_size: text_size(number),
            unit,
            body_style,
            alternates: node.children("alternate").filter_map(alternate).collect(),
        })
    }

    /// The pad numbers that this pin stands for.
    pub fn numbers(&self) -> Vec<String> {
        stacked_numbers(&self.number)
    }

    /// Where the pin meets the body.
    pub fn root(&self) -> Point {
        self.at + Point::new(self.length, Nm(0)).rotated(self.angle.into())
    }
}

/// Takes apart KiCad's notation for stacked pins: `[1,A3-A5]` is 1, A3, A4 and A5. Anything else is one number.
pub fn stacked_numbers(number: &str) -> Vec<String> {
    fn split(end: &str) -> Option<(&str, u32)> {
        let letters = end.trim().trim_end_matches(|letter: char| letter.is_ascii_digit());
        Some((letters, end.trim()[letters.len()..].parse().ok()?))
    }
    let expand = |item: &str| -> Option<Vec<String>> {
        let Some((first, last)) = item.split_once('-') else { return Some(vec![item.trim().to_owned()]) };
        let ((letters, first), (last_letters, last)) = (split(first)?, split(last)?);
        (letters == last_letters && last.checked_sub(first)? < MAX_STACK)
            .then(|| (first..=last).map(|index| format!("{letters}{index}")).collect())
    };
    let stack = || -> Option<Vec<String>> {
        let items = number.strip_prefix('[')?.strip_suffix(']')?.split(',').filter(|item| !item.trim().is_empty());
        Some(items.map(expand).collect::<Option<Vec<_>>>()?.concat()).filter(|numbers| !numbers.is_empty())
    };
    stack().unwrap_or_else(|| vec![number.to_owned()])
}

/// The text of a derived symbol as KiCad resolves it: the drawing of its (flat) parent under its own name and fields.
pub fn flatten(derived: &str, parent: &str) -> Result<String> {
    let (derived, root) = (read(derived)?, read(parent)?);
    let mut patch = Patch::new(parent);
    rename(&mut patch, &root, &derived.text(0).unwrap_or_default());
    let last = root.children("property").last().or(root.args().first());
    for property in derived.children("property") {
        let Some((name, value)) = name_and_value(property) else { continue };
        if value.is_empty() && INHERITED_WHEN_EMPTY.contains(&name.as_str()) {
            continue;
        }
        let inherited = root.children("property").find(|old| name_and_value(old).is_some_and(|(old, _)| old == name));
        match (inherited, last) {
            (Some(old), _) => patch.replace(old, property.source()),
            (None, Some(last)) => patch.insert_after(last, property.source()),
            (None, None) => {}
        }
    }
    Ok(sexpr::pretty(&read(&patch.apply())?, 0))
}

/// The text of a flat symbol under another name, such as the `Device:R` that a schematic embeds.
pub fn renamed(text: &str, name: &str) -> Result<String> {
    let mut patch = Patch::new(text);
    rename(&mut patch, &read(text)?, name);
    Ok(patch.apply())
}

fn rename(patch: &mut Patch, symbol: &Node, name: &str) {
    // Units are named without the library.
    let bare = name.split_once(':').map_or(name, |(_, bare)| bare);
    let units = symbol.children("symbol").filter_map(|drawing| {
        let (unit, style) = unit_and_style(drawing)?;
        Some((drawing, format!("{bare}_{unit}_{style}")))
    });
    for (node, name) in units.chain([(symbol, name.to_owned())]) {
        if let Some(old) = node.args().first() {
            patch.replace(old, Quoted(name).to_string());
        }
    }
}

fn read(text: &str) -> Result<Node<'_>> {
    sexpr::parse(text).map_err(|cause| Error::Input(format!("a symbol cannot be read: {cause}")))
}

fn name_and_value(property: &Node) -> Option<(String, String)> {
    let first = usize::from(property.args().first()?.source() == "private");
    Some((property.text(first)?.into_owned(), property.text(first + 1)?.into_owned()))
}

fn unit_and_style(drawing: &Node) -> Option<(u32, u32)> {
    let name = drawing.text(0)?;
    let (style, unit) = name.rsplit('_').map(|number| number.parse::<u16>().ok()).next_tuple()?;
    Some((unit?.into(), style?.into()))
}

fn shown(own: u32, wanted: u32) -> bool {
    own == 0 || own == wanted
}

fn on_sheet(point: Point) -> Point {
    Point::new(point.x, -point.y)
}

fn angle(at: &Node) -> u16 {
    at.number(2).unwrap_or_default().rem_euclid(360.0) as u16
}

fn text_size(node: &Node) -> Nm {
    let size = || node.child("effects")?.child("font")?.child("size")?.length(0);
    size().unwrap_or(DEFAULT_TEXT_SIZE)
}

/// Points whose bounding box is that of a drawn item, in the library's frame.
fn drawn_points(item: &Node) -> Vec<Point> {
    let point = |head| item.child(head).and_then(Node::point);
    let around = |centre: Point, x, y| vec![centre - Point::new(x, y), centre + Point::new(x, y)];
    let points = || match item.head() {
        _ if item.args().first()?.source() == "private" => None,
        "rectangle" => Some(vec![point("start")?, point("end")?]),
        "polyline" | "bezier" => Some(item.child("pts")?.children("xy").filter_map(Node::point).collect()),
        "arc" => Some(arc_extremes(point("start")?, point("mid")?, point("end")?)),
        "circle" => {
            let radius = item.child("radius")?.length(0)?;
            Some(around(point("center")?, radius, radius))
        }
        "text_box" => Some(vec![point("at")?, point("at")? + point("size")?]),
        "text" => {
            // The stroke font's letters are a little narrower than they are high.
            let size = text_size(item);
            let (along, across) =
                (size * item.text(0)?.lines().map(|line| line.chars().count()).max()? as i64 * 2 / 5, size / 2);
            let effects = item.child("effects");
            let justified = |side| effects.and_then(|effects| effects.child("justify")).is_some_and(|to| to.flag(side));
            let shift = along * (i64::from(justified("left")) - i64::from(justified("right")));
            Some(match item.child("at")?.number(2).unwrap_or_default() == 0.0 {
                true => around(point("at")? + Point::new(shift, Nm(0)), along, across),
                false => around(point("at")? + Point::new(Nm(0), shift), across, along),
            })
        }
        _ => None,
    };
    points().unwrap_or_default()
}

/// The three points that define an arc, and those where it is furthest along either axis.
pub(super) fn arc_extremes(start: Point, mid: Point, end: Point) -> Vec<Point> {
    let offset = |point: Point| ((point.x - start.x).mm(), (point.y - start.y).mm());
    let ((mx, my), (ex, ey)) = (offset(mid), offset(end));
    let side = |(x, y): (f64, f64)| x * ey - y * ex;
    let bulge = side((mx, my));
    let mut points = vec![start, mid, end];
    if bulge.abs() > 1e-6 {
        let (to_mid, to_end) = (mx * mx + my * my, ex * ex + ey * ey);
        let (x, y) = ((to_mid * ey - to_end * my) / (2.0 * bulge), (to_end * mx - to_mid * ex) / (2.0 * bulge));
        let radius = x.hypot(y);
        let compass = [(x + radius, y), (x - radius, y), (x, y + radius), (x, y - radius)];
        let on_arc = compass.into_iter().filter(|&point| side(point) * bulge > 0.0 && radius < 1e6);
        points.extend(on_arc.map(|(x, y)| start + Point::from_mm(x, y)));
    }
    points
}
