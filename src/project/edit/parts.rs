//! Draws a part in free space, and edits the fields of one that is drawn.

use itertools::Itertools;
use uuid::Uuid;

use super::dialect::symbol_for;
use super::drawing::Drawing;
use super::sheet::{Placed, Placing, Sheet, Tag, parse};
use super::target::{changed_aspects, leaf};
use super::{cannot, tags};
use crate::Result;
use crate::circuit::Part;
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::ids;
use crate::kicad::sexpr::{self, Node, Patch, Quoted};
use crate::kicad::symbol::Symbol;
use crate::schematic::extent;
use crate::schematic::pose::{Dir, Pose, cells, snap_out, span, touches};
use crate::schematic::survey::{Kind, Survey};
use crate::schematic::text::{self, SIZE, Spot};
use crate::schematic::write::{self, Field, Instance};

/// Landscape, in millimetres. A full sheet takes the next paper that is larger both ways.
const PAPERS: [(&str, f64, f64); 14] = [
    ("A5", 210.0, 148.0),
    ("A4", 297.0, 210.0),
    ("A3", 420.0, 297.0),
    ("A2", 594.0, 420.0),
    ("A1", 841.0, 594.0),
    ("A0", 1189.0, 841.0),
    ("A", 279.4, 215.9),
    ("B", 431.8, 279.4),
    ("C", 558.8, 431.8),
    ("D", 863.6, 558.8),
    ("E", 1117.6, 863.6),
    ("USLetter", 279.4, 215.9),
    ("USLegal", 355.6, 215.9),
    ("USLedger", 431.8, 279.4),
];
const FRAME: Nm = Nm::from_mm(13.0);
const TITLE_BLOCK: Point = Point::from_mm(110.0, 34.0);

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

fn paper_size(paper: &Node) -> Point {
    let named = PAPERS.iter().find(|(name, ..)| paper.text(0).is_some_and(|own| own == *name));
    let stated = || Some(Point::new(paper.length(1)?, paper.length(2)?));
    let size = named.map(|&(_, x, y)| Point::from_mm(x, y)).or_else(stated).unwrap_or_default();
    if paper.flag("portrait") { Point::new(size.y, size.x) } else { size }
}

/// The grid point nearest to `near` at which `room` is inside the frame and touches nothing.
fn free_spot(sheet: &Sheet, size: Point, room: Rect, near: Point) -> Result<Option<Point>> {
    let frame = span(Point::default(), size).grown(-FRAME);
    let mut taken = vec![span(frame.max - TITLE_BLOCK, frame.max)];
    for item in Survey::of(&sheet.root)?.items {
        let Rect { min, max } = item.rect;
        match (item.kind, sheet.node(item.owner).head()) {
            // A part may stand inside a drawn box, but not across its edge.
            (Kind::Box, "rectangle") => {
                let corners = [Point::new(min.x, max.y), Point::new(max.x, min.y)];
                taken.extend(corners.into_iter().flat_map(|corner| [span(min, corner), span(corner, max)]));
            }
            _ => taken.push(item.rect),
        }
    }
    taken.extend(sheet.marks.iter().map(|mark| extent::no_connect(mark.at)));
    let steps = |length: Nm| (0..length.0.min(Nm::from_mm(3000.0).0) / cells(2).0).map(|step| cells(2 * step));
    let points = steps(size.x).cartesian_product(steps(size.y)).map(|(x, y)| Point::new(x, y));
    let mut inside = points.filter(|&at| frame.union(room.moved(at)) == frame).collect_vec();
    inside.sort_by_cached_key(|at| at.distance(near));
    Ok(inside.into_iter().find(|&at| taken.iter().all(|&rect| !touches(rect, room.moved(at)))))
}

pub fn find_room(sheet: &Sheet, patch: &mut Patch, room: Rect, near: Point) -> Result<Point> {
    let paper = sheet.root.child("paper").ok_or_else(|| cannot("a sheet has no paper size"))?;
    let size = paper_size(paper);
    if let Some(at) = free_spot(sheet, size, room, near)? {
        return Ok(at);
    }
    for (name, larger) in PAPERS.map(|(name, x, y)| (name, Point::from_mm(x, y))) {
        if larger.x > size.x
            && larger.y > size.y
            && let Some(at) = free_spot(sheet, larger, room, near)?
        {
            patch.replace(paper, format!("(paper {})", Quoted(name)));
            return Ok(at);
        }
    }
    Err(cannot("the sheet has no room for another part, even on the largest paper"))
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
