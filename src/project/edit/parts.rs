//! Draws a part in free space, and edits the fields of one that is drawn.

use itertools::Itertools;
use uuid::Uuid;

use super::dialect::symbol_for;
use super::drawing::Drawing;
use super::room::find_room;
use super::sheet::{Placed, Placing, Sheet, Tag, parse};
use super::target::{changed_aspects, leaf};
use super::{cannot, tags};
use crate::Result;
use crate::circuit::Part;
use crate::geometry::{Point, Rect};
use crate::kicad::ids;
use crate::kicad::sexpr::{self, Node, Patch, Quoted};
use crate::kicad::symbol::Symbol;
use crate::schematic::extent;
use crate::schematic::pose::{Dir, Pose, cells, snap_out};
use crate::schematic::text::{self, SIZE, Spot};
use crate::schematic::write::{self, Field, Instance};

/// A part that is to be drawn.
pub struct Newcomer<'a> {
    pub part: &'a Part,
    pub file: String,
    pub near: Point,
    /// One for each placing of the sheet.
    pub references: Vec<String>,
    /// The symbol's text.
    pub text: String,
    /// That of the symbol whose place it takes, by which the board knows it.
    pub uuid: Option<Uuid>,
}

pub fn embedded_text(sheet: &Sheet, placed: &Node) -> Option<String> {
    let name = placed.value("lib_name").or_else(|| placed.value("lib_id"));
    Some(sheet.root.child("lib_symbols")?.children("symbol").find(|symbol| symbol.text(0) == name)?.source().to_owned())
}

pub fn embed(sheet: &Sheet, patch: &mut Patch, id: &str, text: &str) -> Result<()> {
    if let Some(symbols) = sheet.root.child("lib_symbols").filter(|_| !sheet.symbols.contains_key(id)) {
        patch.append(symbols, &symbol_for(sheet.version, text, id)?);
    }
    Ok(())
}

/// Adds a symbol with its reference in each placing of the sheet.
pub fn add_instance(
    sheet: &Sheet,
    patch: &mut Patch,
    instance: &Instance,
    placings: &[Placing],
    references: &[String],
) -> Result<()> {
    let text = write::symbol(instance);
    let (root, mut whole) = (parse(&text)?, Patch::new(&text));
    let project =
        root.child("instances").and_then(|instances| instances.child("project")).expect("a symbol has instances");
    for (placing, reference) in placings.iter().zip(references).skip(1) {
        whole.append(
            project,
            &format!("(path {} (reference {}) (unit {}))", Quoted(&placing.uuids), Quoted(reference), instance.unit),
        );
    }
    sheet.add(patch, &whole.apply())
}

/// Makes a drawn unit of `old` say what `new` says. A new symbol must have its pins where the old one has.
pub fn describe(sheet: &Sheet, patch: &mut Patch, placed: &Placed, old: &Part, new: &Part) -> Result<()> {
    let node = sheet.node(placed.item);
    for (name, _, value) in changed_aspects(old, new) {
        match (&*name, node.property_node(&name).and_then(|field| field.args().get(1))) {
            ("Symbol", _) => {
                node.children("lib_id").for_each(|id| patch.replace(id, format!("(lib_id {})", Quoted(&value))));
                node.children("lib_name").chain(node.children("pin")).for_each(|stale| patch.remove(stale));
            }
            ("DNP", _) => match node.child("dnp") {
                Some(flag) => patch.replace(flag, format!("(dnp {value})")),
                None => patch.append(node, &format!("(dnp {value})")),
            },
            (_, Some(words)) => patch.replace(words, Quoted(&value).to_string()),
            (_, None) => {
                let field = write::field(Field { name: &name, value: &value, spot: None }, placed.pose);
                let last = node
                    .children("property")
                    .last()
                    .ok_or_else(|| cannot(format!("{} has no fields", new.reference)))?;
                patch.insert_after(last, &sexpr::pretty(&parse(&field)?, 0));
            }
        }
    }
    Ok(())
}

/// Where the reference and value of a unit at the origin go, and the room for it all with its labels.
fn outline(part: &Part, symbol: &Symbol, unit: u32) -> ([Spot; 2], Rect) {
    let bounds = symbol.bounds(unit, 1).unwrap_or_default();
    let body = snap_out(symbol.body(unit, 1).unwrap_or(bounds).grown(cells(1) / 2));
    let pins = symbol.unit_pins(unit, 1).filter(|pin| !pin.hidden).collect_vec();
    let leaves = |side| pins.iter().any(|pin| extent::outward(pin) == side);
    let spots = match (leaves(Dir::Right), leaves(Dir::Up)) {
        (false, _) => {
            [-1, 1].map(|line| Spot::running(Point::new(body.max.x, body.centre().y + cells(line)), Dir::Right))
        }
        (true, false) => [3, 1].map(|line| Spot::centred(Point::new(body.centre().x, body.min.y - cells(line)))),
        (true, true) => [3, 1].map(|line| Spot::running(Point::new(body.max.x, body.min.y - cells(line)), Dir::Right)),
    };
    let fields = spots
        .iter()
        .zip([&part.reference, &part.value])
        .map(|(spot, words)| spot.extent(text::width(words, SIZE) + SIZE, SIZE));
    let labels = pins.iter().filter_map(|pin| {
        let (name, out) = (leaf(part.pin(pin.numbers().first()?)?.net.as_deref()?).to_owned(), extent::outward(pin));
        let end = pin.at + out.cells(tags::STUBS[0]);
        Some(tags::room(&Tag::Global(name.clone()), end, out).union(tags::room(&Tag::Power(name), end, out)))
    });
    (spots, fields.chain(labels).fold(bounds, Rect::union).grown(cells(1)))
}

impl Drawing<'_> {
    /// Draws one unit, with nothing on its pins.
    pub fn draw(&mut self, new: &Newcomer, symbol: &Symbol, unit: u32) -> Result<Placed> {
        let (part, (spots, room)) = (new.part, outline(new.part, symbol, unit));
        self.change(&new.file, |drawing, sheet, patch| {
            let pose = Pose { at: find_room(sheet, patch, room, new.near)?, ..Pose::default() };
            let mut fields = vec![
                Field { name: "Reference", value: &part.reference, spot: Some(spots[0].moved(pose.at)) },
                Field { name: "Value", value: &part.value, spot: Some(spots[1].moved(pose.at)) },
                Field { name: "Footprint", value: &part.footprint, spot: None },
                Field { name: "Description", value: &part.description, spot: None },
            ];
            fields.extend(part.fields.iter().map(|(name, value)| Field { name, value, spot: None }));
            let placings = &drawing.placings[&new.file];
            let instance = Instance {
                lib_id: &part.symbol,
                reference: &part.reference,
                unit,
                pose,
                uuid: new
                    .uuid
                    .filter(|_| unit == 1)
                    .unwrap_or_else(|| ids::derive(&["symbol", &part.reference, &sheet.salt])),
                in_bom: !part.exclude_from_bom,
                on_board: true,
                dnp: part.dnp,
                fields,
                pin_numbers: symbol.unit_pins(unit, 1).map(|pin| &*pin.number).collect(),
                project: drawing.project,
                sheet_path: &placings[0].uuids,
            };
            embed(sheet, patch, &part.symbol, &new.text)?;
            add_instance(sheet, patch, &instance, placings, &new.references)?;
            Ok(Placed {
                item: 0,
                symbol: part.symbol.clone(),
                pose,
                unit,
                style: 1,
                references: new.references.clone(),
            })
        })
    }
}
