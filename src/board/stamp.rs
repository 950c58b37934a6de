//! Writes a library footprint as it stands on a board.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::piece::{Design, Piece};
use crate::circuit::Part;
use crate::geometry::Point;
use crate::kicad::ids;
use crate::kicad::sexpr::{self, Node, Quoted};
use crate::{Error, Result};

/// The format of KiCad 10, in which new boards are written.
pub const VERSION: u32 = 20260206;
const KICAD_9: u32 = 20241229;
/// What a KiCad 10 library may hold and an earlier KiCad cannot read, by the first format that has it.
const SINCE: [(u32, &[&str]); 2] = [
    (
        KICAD_9,
        &[
            "embedded_fonts",
            "embedded_files",
            "placement",
            "padstack",
            "tenting",
            "component_classes",
            "margins",
            "arrow_direction",
            "keep_text_aligned",
        ],
    ),
    (VERSION, &["duplicate_pad_numbers_are_jumpers", "jumper_pad_groups", "point", "units", "radius", "knockout"]),
];
const REPLACED: [&str; 10] =
    ["version", "generator", "generator_version", "layer", "at", "uuid", "tstamp", "tedit", "attr", "group"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spot {
    pub at: Point,
    pub degrees: f64,
    pub back: bool,
}

/// How one board file spells things.
#[derive(Debug, Clone)]
pub struct Dialect {
    pub version: u32,
    /// Empty in the formats that name nets directly.
    pub net_numbers: BTreeMap<String, u32>,
    /// Makes new UUIDs differ from those of earlier builds, whose parts may have had the same references.
    pub salt: String,
}

impl Dialect {
    /// A pad's `(net ...)`.
    pub fn net(&self, name: &str) -> String {
        match self.net_numbers.get(name) {
            Some(number) => format!("(net {number} {})", Quoted(name)),
            None => format!("(net {})", Quoted(name)),
        }
    }
}

/// An expression laid out as KiCad would.
pub fn tidy(expression: &str) -> String {
    sexpr::parse(expression).map_or_else(|_| expression.to_owned(), |node| sexpr::pretty(&node, 0))
}

pub fn uuid(parts: &[&str]) -> String {
    format!("(uuid \"{}\")", ids::derive(parts))
}

/// A field that only carries data.
pub fn hidden_field(owner: &str, name: &str, value: &str, back: bool) -> String {
    let (side, mirror) = if back { ('B', "(justify mirror)") } else { ('F', "") };
    let (id, name, value) = (uuid(&[owner, "field", name]), Quoted(name), Quoted(value));
    format!(
        "(property {name} {value} (at 0 0 0) (layer \"{side}.Fab\") (hide yes) {id} (effects (font (size 1 1) (thickness 0.15)) {mirror}))"
    )
}

/// A footprint's `(attr ...)` with the flags that its symbol decides.
pub fn attributes(footprint: &Node, part: Option<&Part>) -> Vec<String> {
    let mut flags =
        footprint.child("attr").into_iter().flat_map(Node::args).map(|flag| flag.source().to_owned()).collect_vec();
    for (flag, set) in
        part.into_iter().flat_map(|part| [("exclude_from_bom", part.exclude_from_bom), ("dnp", part.dnp)])
    {
        match flags.iter().position(|own| own == flag) {
            Some(index) if !set => drop(flags.remove(index)),
            None if set => flags.push(flag.into()),
            _ => {}
        }
    }
    flags.retain(|flag| part.is_none() || flag != "board_only");
    flags
}

struct Stamp<'a> {
    piece: &'a Piece<'a>,
    spot: Spot,
    dialect: &'a Dialect,
    id: String,
}

/// The reference is hidden until the silkscreen finds it a place.
pub fn stamp(design: &Design, piece: &Piece, spot: Spot, dialect: &Dialect) -> Result<String> {
    let land = &piece.land;
    let root = sexpr::parse(piece.source.as_deref().unwrap_or_default())
        .map_err(|cause| Error::Input(format!("{}: {cause}", land.id)))?;
    let id = ids::derive(&["footprint", &land.reference, &dialect.salt]).to_string();
    let link = piece.part.and_then(|part| design.links.get(&part.reference));
    let mut items = vec![
        format!("(layer \"{}.Cu\")", if spot.back { 'B' } else { 'F' }),
        format!("(uuid \"{id}\")"),
        format!("(at {} {} {})", spot.at.x, spot.at.y, spot.degrees),
    ];
    let mut fields = vec![("Reference", &*land.reference), ("Value", &*land.value)];
    fields.extend(link.into_iter().flat_map(|link| &link.fields).map(|(name, value)| (&**name, &**value)));
    items.extend(fields.iter().map(|(name, value)| hidden_field(&id, name, value, spot.back)));
    if let Some(link) = link {
        items.push(format!("(path {})", Quoted(&link.path)));
        items.push(format!("(sheetname {})", Quoted(&link.sheet_name)));
        items.push(format!("(sheetfile {})", Quoted(&link.sheet_file)));
    }
    items.push(format!("(attr {})", attributes(&root, piece.part).join(" ")));

    let stamp = Stamp { piece, spot, dialect, id };
    for (index, node) in root.args().iter().enumerate().filter(|(_, node)| node.is_list()) {
        let name = node.text(0).unwrap_or_default();
        let superseded = match node.head() {
            "property" => {
                fields.iter().any(|(own, _)| *own == name) || name == "Footprint" || name.starts_with("KiLib_")
            }
            "fp_text" => name != "user",
            head => REPLACED.contains(&head),
        };
        items.extend((!superseded).then(|| stamp.item(node, index)));
    }
    Ok(tidy(&format!("(footprint {} {})", Quoted(&land.id), items.join(" "))))
}

impl Stamp<'_> {
    /// One of the footprint's own children.
    fn item(&self, node: &Node, index: usize) -> String {
        let (head, mut text) = (node.head(), self.copy(node, node.head()));
        let mut extra = Vec::new();
        let number = node.text(0).unwrap_or_default();
        let pad = self.piece.copper().find(|pad| head == "pad" && pad.number == number && !pad.net.is_empty());
        if let Some((pad, pin)) = pad.and_then(|pad| Some((pad, self.piece.part?.pin(&pad.number)?))) {
            extra.push(self.dialect.net(&pad.net));
            extra.extend((!pin.name.is_empty()).then(|| format!("(pinfunction {})", Quoted(&pin.name))));
            extra.push(format!("(pintype \"{}{}\")", pin.kind, if pin.no_connect { "+no_connect" } else { "" }));
        }
        if head.starts_with("fp_") || ["pad", "zone", "property", "dimension"].contains(&head) && node.args().len() > 2
        {
            extra.push(uuid(&[&self.id, &index.to_string()]));
        }
        if text.pop().is_some() {
            text += &format!(" {})", extra.join(" "));
        }
        text
    }

    /// `within` is the head of the footprint's child that holds the node.
    fn copy(&self, node: &Node, within: &str) -> String {
        let (head, Spot { at, degrees, back }, version) = (node.head(), self.spot, self.dialect.version);
        let too_new = SINCE.iter().any(|(since, heads)| version < *since && heads.contains(&head))
            || version < KICAD_9 && node.source() == "(property pad_prop_mechanical)"
            || version < VERSION && node.source() == "(property pad_prop_pressfit)";
        if too_new && (head, within) != ("units", "dimension") || ["uuid", "tstamp", "net", "net_name"].contains(&head)
        {
            return String::new();
        }
        if !node.is_list() || within == "model" {
            return node.source().to_owned();
        }
        let words = || node.args().iter().filter_map(Node::as_text);
        let flipped = |point: Point| if back { Point::new(point.x, -point.y) } else { point };
        match (head, node.point().map(flipped)) {
            ("at", Some(point)) if within != "point" => {
                let own = node.number(2).unwrap_or_default();
                let own = if !back {
                    own
                } else if within == "pad" {
                    -own
                } else {
                    180.0 - own
                };
                format!("(at {} {} {})", point.x, point.y, (own + degrees).rem_euclid(360.0))
            }
            ("at" | "start" | "mid" | "end" | "center" | "xy" | "offset", Some(point)) => {
                // Unlike everything else in a footprint, these are stored in the board's coordinates.
                let point = if ["zone", "dimension"].contains(&within) { point.rotated(degrees) + at } else { point };
                format!("({head} {} {})", point.x, point.y)
            }
            ("rect_delta", Some(point)) => format!("({head} {} {})", point.x, point.y),
            ("layer" | "layers" | "private_layers", _) if back && node.args().iter().all(|word| !word.is_list()) => {
                format!("({head} {})", words().map(|layer| Quoted(swapped(&layer, "F.", "B."))).join(" "))
            }
            ("chamfer", _) if back => {
                format!("(chamfer {})", words().map(|corner| swapped(&corner, "top", "bottom")).join(" "))
            }
            ("solder_paste_margin_ratio", _) if version < KICAD_9 && within == head => {
                format!("(solder_paste_ratio {})", words().join(" "))
            }
            ("fill", _) if version < KICAD_9 && node.source() == "(fill no)" => "(fill none)".into(),
            ("effects", _) if back => {
                let mut justify =
                    node.child("justify").into_iter().flat_map(Node::args).map(Node::source).collect_vec();
                match justify.iter().position(|word| *word == "mirror") {
                    Some(index) => drop(justify.remove(index)),
                    None => justify.push("mirror"),
                }
                let rest = node.args().iter().filter(|child| child.head() != "justify").map(Node::source).join(" ");
                format!("(effects {rest} (justify {}))", justify.join(" "))
            }
            _ => format!("({})", node.items().iter().map(|child| self.copy(child, within)).join(" ")),
        }
    }
}

/// `word` with one of two starts exchanged for the other.
fn swapped(word: &str, first: &str, second: &str) -> String {
    let exchange = |from: &str, to: &str| Some(format!("{to}{}", word.strip_prefix(from)?));
    exchange(first, second).or_else(|| exchange(second, first)).unwrap_or_else(|| word.to_owned())
}
