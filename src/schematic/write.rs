//! The items of a sheet as s-expressions, in a form that KiCad 8 to 10 all read.
//!
//! Each function returns one line; [`crate::kicad::sexpr::pretty`] lays it out.

use std::fmt::Write;

use uuid::Uuid;

use super::pose::{Dir, Mirror, Pose};
use super::text::{SIZE, Spot};
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::ids;
use crate::kicad::sexpr::Quoted;

/// The outline of a global label.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Input,
    Output,
    Bidirectional,
    Passive,
}

/// A field of a placed symbol; one without a spot is hidden.
#[derive(Debug, Clone, Copy)]
pub struct Field<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub spot: Option<Spot>,
}

/// One unit of a symbol on a sheet.
#[derive(Debug, Clone)]
pub struct Instance<'a> {
    pub lib_id: &'a str,
    pub reference: &'a str,
    pub unit: u32,
    pub pose: Pose,
    pub uuid: Uuid,
    pub in_bom: bool,
    pub on_board: bool,
    pub dnp: bool,
    pub fields: Vec<Field<'a>>,
    pub pin_numbers: Vec<&'a str>,
    pub project: &'a str,
    /// The UUIDs from the root sheet down to this one, each after a slash.
    pub sheet_path: &'a str,
}

fn yes(on: bool) -> &'static str {
    if on { "yes" } else { "no" }
}

fn xy(point: Point) -> String {
    format!("{} {}", point.x, point.y)
}

/// Items are told apart by their kind and place; `sheet` is any text unique to the sheet.
fn uuid(sheet: &str, kind: &str, place: &str) -> String {
    format!("(uuid \"{}\")", ids::derive(&[kind, sheet, place]))
}

fn effects(size: Nm, font: &str, rest: &str) -> String {
    format!("(effects (font (size {size} {size}){font}){rest})")
}

fn justify(runs: Dir) -> &'static str {
    if matches!(runs, Dir::Right | Dir::Up) { " (justify left)" } else { " (justify right)" }
}

/// KiCad turns and mirrors a field with its symbol, so its angle and justification undo `pose`.
pub fn field(field: Field, pose: Pose) -> String {
    let (at, angle, rest) = match field.spot {
        None => (pose.at, 0, " (hide yes)"),
        Some(spot) => {
            let level = pose.dir(Dir::Right).is_horizontal() == spot.runs.is_horizontal();
            let reads = if level { Dir::Right } else { Dir::Up };
            let own = if pose.dir(reads) == spot.runs { reads } else { reads.opposite() };
            (spot.at, reads.angle(), if spot.centred { "" } else { justify(own) })
        }
    };
    format!(
        "(property {} {} (at {} {angle}) {})",
        Quoted(field.name),
        Quoted(field.value),
        xy(at),
        effects(SIZE, "", rest)
    )
}

pub fn symbol(instance: &Instance) -> String {
    let Instance { pose, unit, uuid: own, .. } = instance;
    let mirror = match pose.mirror {
        Mirror::None => "",
        Mirror::X => " (mirror x)",
        Mirror::Y => " (mirror y)",
    };
    let mut out = format!(
        "(symbol (lib_id {}) (at {} {}){mirror} (unit {unit}) (exclude_from_sim no) (in_bom {}) (on_board {}) (dnp {}) \
         (uuid \"{own}\")",
        Quoted(instance.lib_id),
        xy(pose.at),
        pose.angle,
        yes(instance.in_bom),
        yes(instance.on_board),
        yes(instance.dnp),
    );
    out.extend(instance.fields.iter().map(|&each| field(each, *pose)));
    let own = own.to_string();
    for (index, number) in instance.pin_numbers.iter().enumerate() {
        let _ = write!(out, "(pin {} {})", Quoted(number), uuid(&own, "pin", &index.to_string()));
    }
    let (project, path, reference) =
        (Quoted(instance.project), Quoted(instance.sheet_path), Quoted(instance.reference));
    out + &format!("(instances (project {project} (path {path} (reference {reference}) (unit {unit})))))")
}

pub fn wire(sheet: &str, from: Point, to: Point) -> String {
    let points = format!("(xy {}) (xy {})", xy(from), xy(to));
    format!("(wire (pts {points}) (stroke (width 0) (type default)) {})", uuid(sheet, "wire", &points))
}

pub fn junction(sheet: &str, at: Point) -> String {
    format!("(junction (at {}) (diameter 0) (color 0 0 0 0) {})", xy(at), uuid(sheet, "junction", &xy(at)))
}

pub fn no_connect(sheet: &str, at: Point) -> String {
    format!("(no_connect (at {}) {})", xy(at), uuid(sheet, "no_connect", &xy(at)))
}

/// A global label: unlike a local one, it names its net without the sheet's path.
pub fn global_label(sheet: &str, name: &str, at: Point, runs: Dir, size: Nm, shape: Shape) -> String {
    let shape = match shape {
        Shape::Input => "input",
        Shape::Output => "output",
        Shape::Bidirectional => "bidirectional",
        Shape::Passive => "passive",
    };
    format!(
        "(global_label {} (shape {shape}) (at {} {}) {} {})",
        Quoted(name),
        xy(at),
        runs.angle(),
        effects(size, "", justify(runs)),
        uuid(sheet, "label", &xy(at))
    )
}

/// A label that holds on its own sheet only. It stands on its wire.
pub fn label(sheet: &str, name: &str, at: Point, runs: Dir) -> String {
    let effects = effects(SIZE, "", &justify(runs).replace(')', " bottom)"));
    format!("(label {} (at {} {}) {effects} {})", Quoted(name), xy(at), runs.angle(), uuid(sheet, "label", &xy(at)))
}

/// `shape` is KiCad's word, as the sheet's pin has it.
pub fn hierarchical_label(sheet: &str, name: &str, at: Point, runs: Dir, shape: &str) -> String {
    let (effects, uuid) = (effects(SIZE, "", justify(runs)), uuid(sheet, "label", &xy(at)));
    format!("(hierarchical_label {} (shape {shape}) (at {} {}) {effects} {uuid})", Quoted(name), xy(at), runs.angle())
}

/// One line that starts at `at`.
pub fn text(sheet: &str, line: &str, at: Point, size: Nm, bold: bool) -> String {
    let effects = effects(size, if bold { " (bold yes)" } else { "" }, justify(Dir::Right));
    format!(
        "(text {} (exclude_from_sim no) (at {} 0) {effects} {})",
        Quoted(line),
        xy(at),
        uuid(sheet, "text", &xy(at))
    )
}

/// The dashed box round a block.
pub fn outline(sheet: &str, rect: Rect) -> String {
    format!(
        "(rectangle (start {}) (end {}) (stroke (width 0) (type dash) (color 132 132 132 1)) (fill (type none)) {})",
        xy(rect.min),
        xy(rect.max),
        uuid(sheet, "outline", &xy(rect.min))
    )
}

/// A sub-sheet as its parent shows it.
#[derive(Debug, Clone, Copy)]
pub struct SubSheet<'a> {
    pub name: &'a str,
    pub file: &'a str,
    pub uuid: Uuid,
    pub rect: Rect,
    pub page: usize,
    pub project: &'a str,
    pub parent_path: &'a str,
}

pub fn sub_sheet(sheet: SubSheet) -> String {
    let SubSheet { rect, uuid, page, .. } = sheet;
    let caption =
        |name, value, at| field(Field { name, value, spot: Some(Spot::running(at, Dir::Right)) }, Pose::default());
    format!(
        "(sheet (at {}) (size {} {}) (stroke (width 0.1524) (type solid)) (fill (color 0 0 0 0)) (uuid \"{uuid}\") {} {} \
         (instances (project {} (path {} (page \"{page}\")))))",
        xy(rect.min),
        rect.width(),
        rect.height(),
        caption("Sheetname", sheet.name, rect.min + Dir::Up.cells(1)),
        caption("Sheetfile", sheet.file, Point::new(rect.min.x, rect.max.y) + Dir::Down.cells(1)),
        Quoted(sheet.project),
        Quoted(sheet.parent_path),
    )
}
