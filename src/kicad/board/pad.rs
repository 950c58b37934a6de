//! Pads of every shape.

use super::graphic::Figure;
use super::read::{Frame, Reader, length};
use super::{Joint, Layers, Shape};
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::sexpr::Node;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PadKind {
    /// Surface-mount, or a contact without paste.
    Surface,
    Plated,
    /// A hole without plating.
    Bare,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Pad {
    pub number: String,
    pub uuid: String,
    pub kind: PadKind,
    /// Empty if it has none.
    pub net: String,
    pub at: Point,
    pub degrees: f64,
    /// Before turning.
    pub size: Point,
    pub round: bool,
    /// Where it has copper: nowhere for a paste aperture or a plain hole.
    pub layers: Layers,
    /// The sides on which the solder mask is open.
    pub mask: Layers,
    /// Its copper; never empty. A custom pad has its anchor first.
    pub shapes: Vec<Shape>,
    pub hole: Option<Shape>,
    /// Its own or its footprint's, which replaces the net class's.
    pub clearance: Option<Nm>,
    pub mask_margin: Option<Nm>,
    /// These two replace a pour's own.
    pub joint: Option<Joint>,
    pub thermal_gap: Option<Nm>,
}

impl Pad {
    /// Round its copper and its hole.
    pub fn bounds(&self) -> Rect {
        self.shapes.iter().chain(&self.hole).map(Shape::bounds).reduce(Rect::union).unwrap_or_default()
    }

    pub(super) fn read(node: &Node, footprint: &Node, frame: Frame, reader: &Reader) -> Option<Self> {
        let kind = match &*node.text(1)? {
            "thru_hole" => PadKind::Plated,
            "np_thru_hole" => PadKind::Bare,
            _ => PadKind::Surface,
        };
        // The position is relative to the footprint, but the angle is not.
        let (at, degrees) = (frame.place(node.child("at")?.point()?), node.child("at")?.number(2).unwrap_or_default());
        let (form, size) = (node.text(2)?, node.child("size")?.point()?);
        let drill = node.child("drill");
        let offset = drill.and_then(|drill| drill.child("offset")?.point()).unwrap_or_default();
        let mut shapes = outline(node, &form, size);
        // A pad that differs from layer to layer is taken at its largest on all of them.
        for layer in node.child("padstack").into_iter().flat_map(|stack| stack.children("layer")) {
            if let Some((form, size)) = layer.value("shape").zip(layer.child("size").and_then(Node::point)) {
                shapes.extend(outline(layer, &form, size));
            }
        }
        let bore = drill.filter(|_| kind != PadKind::Surface).and_then(|drill| {
            let mut sizes = (0..3).filter_map(|index| drill.length(index));
            let width = sizes.next()?;
            Some(Point::new(width, sizes.next().unwrap_or(width)))
        });
        let drilled_away = kind == PadKind::Bare
            && ["circle", "oval"].contains(&&*form)
            && bore.is_some_and(|bore| bore.x >= size.x && bore.y >= size.y);
        let inherited =
            |name| [node, footprint].into_iter().filter_map(|node| length(node, name)).find(|own| own.0 != 0);
        Some(Self {
            number: node.text(0)?.into_owned(),
            uuid: super::read::uuid(node),
            kind,
            net: reader.net(node),
            at,
            degrees,
            size,
            round: form == "circle",
            layers: if drilled_away { Layers::NONE } else { reader.copper(node) },
            mask: Reader::mask(node),
            shapes: shapes.into_iter().map(|shape| shape.placed(offset, 0.0).placed(at, degrees)).collect(),
            hole: bore.map(|bore| Shape::rounded(bore, bore.x.min(bore.y) / 2).placed(at, degrees)),
            clearance: inherited("clearance"),
            mask_margin: inherited("solder_mask_margin"),
            joint: [node, footprint].into_iter().find_map(|node| {
                let joints = [Joint::None, Joint::Spokes, Joint::Solid, Joint::SpokesAtHoles];
                joints.get(node.value("zone_connect")?.parse::<usize>().ok()?).copied()
            }),
            thermal_gap: inherited("thermal_gap"),
        })
    }
}

fn outline(node: &Node, form: &str, size: Point) -> Vec<Shape> {
    let shorter = size.x.min(size.y);
    let share = |name| {
        Nm::from_mm(shorter.mm() * node.child(name).and_then(|ratio| ratio.number(0)).unwrap_or(0.0).clamp(0.0, 0.5))
    };
    match form {
        "circle" => vec![Shape::disc(Point::default(), size.x / 2)],
        "oval" => vec![Shape::rounded(size, shorter / 2)],
        "trapezoid" => {
            let delta = node.child("rect_delta").and_then(Node::point).unwrap_or_default();
            let corner =
                |(x, y): (i64, i64)| Point::new((size.x + delta.y * y) * x / 2, (size.y - delta.x * x) * y / 2);
            vec![Shape::polygon([(-1, 1), (1, 1), (1, -1), (-1, -1)].map(corner).into())]
        }
        "custom" => {
            let anchor = node.child("options").and_then(|options| options.value("anchor"));
            let mut shapes = outline(node, if anchor.as_deref() == Some("rect") { "rect" } else { "circle" }, size);
            let figures = node.child("primitives").into_iter().flat_map(Node::args).filter_map(Figure::read);
            shapes.extend(figures.flat_map(|figure| figure.shapes()));
            shapes
        }
        _ => match node.child("chamfer").filter(|corners| !corners.args().is_empty()) {
            Some(corners) => vec![chamfered(size, share("chamfer_ratio"), corners)],
            None => vec![Shape::rounded(size, if form == "roundrect" { share("roundrect_rratio") } else { Nm(0) })],
        },
    }
}

fn chamfered(size: Point, chamfer: Nm, corners: &Node) -> Shape {
    let cut = |(name, x, y): (&str, i64, i64)| {
        let (corner, by) =
            (Point::new(size.x * x / 2, size.y * y / 2), if corners.flag(name) { chamfer } else { Nm(0) });
        let (upright, level) = (Point::new(corner.x, corner.y - by * y), Point::new(corner.x - by * x, corner.y));
        if x == y { [upright, level] } else { [level, upright] }
    };
    let corners = [("top_left", -1, -1), ("top_right", 1, -1), ("bottom_right", 1, 1), ("bottom_left", -1, 1)];
    Shape::polygon(corners.into_iter().flat_map(cut).collect())
}
