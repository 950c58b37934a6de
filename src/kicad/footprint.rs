//! What a library footprint says about itself. Pad geometry is read with the board.

use itertools::Itertools;

use super::sexpr::{self, Node};
use super::symbol::arc_extremes;
use crate::geometry::{Nm, Point, Rect};
use crate::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Footprint {
    pub name: String,
    pub description: String,
    pub tags: String,
    /// The words of `attr`: `smd`, `through_hole`, `exclude_from_bom` and so on.
    pub attributes: Vec<String>,
    /// Each number once, in natural order. Bare holes and paste openings have none.
    pub pads: Vec<String>,
    /// The courtyard's extent, or that of the pads when there is no courtyard.
    pub bounds: Option<Rect>,
}

impl Footprint {
    /// Reads the text of a `.kicad_mod` file.
    pub fn from_text(text: &str) -> Result<Self> {
        Self::parse(&sexpr::parse(text).map_err(|cause| Error::Input(format!("a footprint cannot be read: {cause}")))?)
    }

    pub fn parse(node: &Node) -> Result<Self> {
        // KiCad 5 wrote `module`, and vendors' downloads still do.
        let name = node.text(0).filter(|_| ["footprint", "module"].contains(&node.head()));
        let soldered = node.children("pad").filter(|pad| pad.text(1).is_some_and(|kind| kind != "np_thru_hole"));
        let numbers = soldered.filter_map(|pad| pad.text(0)).filter(|number| !number.is_empty()).map(String::from);
        let courtyard = node.args().iter().filter(|item| item.value("layer").is_some_and(|on| on.ends_with(".CrtYd")));
        let attributes = node.children("attr").flat_map(Node::args).filter_map(Node::as_text);
        Ok(Self {
            name: name.ok_or_else(|| Error::Input("this is not a footprint".into()))?.into_owned(),
            description: node.value("descr").unwrap_or_default().into_owned(),
            tags: node.value("tags").unwrap_or_default().into_owned(),
            attributes: attributes.map(String::from).collect(),
            pads: numbers.sorted_by(|a, b| natord::compare(a, b)).dedup().collect(),
            bounds: Rect::around(courtyard.filter_map(outline).flatten())
                .or_else(|| Rect::around(node.children("pad").filter_map(pad_corners).flatten())),
        })
    }

    pub fn has_attribute(&self, word: &str) -> bool {
        self.attributes.iter().any(|attribute| attribute == word)
    }
}

fn outline(item: &Node) -> Option<Vec<Point>> {
    let point = |head| item.child(head).and_then(Node::point);
    match item.head() {
        "fp_line" | "fp_rect" => Some(vec![point("start")?, point("end")?]),
        "fp_arc" => Some(arc_extremes(point("start")?, point("mid")?, point("end")?)),
        "fp_poly" => Some(item.child("pts")?.children("xy").filter_map(Node::point).collect()),
        "fp_circle" => {
            let (centre, radius) = (point("center")?, point("center")?.distance(point("end")?));
            Some(vec![centre - Point::new(radius, radius), centre + Point::new(radius, radius)])
        }
        _ => None,
    }
}

fn pad_corners(pad: &Node) -> Option<[Point; 4]> {
    let (at, size) = (pad.child("at")?, pad.child("size")?.point()?);
    let (centre, angle) = (at.point()?, at.number(2).unwrap_or_default());
    let corner = |x: Nm, y: Nm| centre + Point::new(x / 2, y / 2).rotated(angle);
    Some([corner(size.x, size.y), corner(-size.x, size.y), corner(size.x, -size.y), corner(-size.x, -size.y)])
}
