//! From a file's nodes to a [`Board`].

use std::collections::BTreeMap;

use super::graphic::{Figure, corners, text_shapes};
use super::shape::arc_through;
use super::{Board, CopperLayer, Footprint, Graphic, Joint, Keepout, Layers, Pad, Shape, Track, Via, Zone, layers};
use crate::geometry::{Nm, Point};
use crate::kicad::sexpr::{self, Node};
use crate::{Error, Result};

impl Board {
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(&Self::root(text)?)
    }

    /// The root node of a board's text.
    pub fn root(text: &str) -> Result<Node<'_>> {
        sexpr::parse(text).map_err(|cause| Error::Input(format!("the board cannot be read: {cause}")))
    }

    pub fn read(root: &Node) -> Result<Self> {
        if root.head() != "kicad_pcb" {
            return Err(Error::Input("this is not a KiCad board: it does not start with `(kicad_pcb`".into()));
        }
        let version = root.value("version").and_then(|version| version.parse().ok()).unwrap_or_default();
        let stack = root.child("layers").map(|table| layers::stack(table, version)).unwrap_or_default();
        if stack.is_empty() {
            return Err(Error::Input("the board has no copper layers".into()));
        }
        let numbered = |net: &Node| Some((net.text(0)?.parse().ok()?, net.text(1)?.into_owned()));
        let reader = Reader { stack, nets: root.children("net").filter_map(numbered).collect() };
        let mut board = Self { version, ..Self::default() };
        for (item, node) in root.args().iter().enumerate() {
            match node.head() {
                "footprint" | "module" => board.footprints.push(reader.footprint(node, item)?),
                "segment" | "arc" => board.tracks.push(reader.track(node, item).ok_or_else(|| malformed(node))?),
                "via" => board.vias.push(reader.via(node, item).ok_or_else(|| malformed(node))?),
                "zone" => board.zones.extend(reader.zone(node, item)),
                _ => board.graphics.extend(reader.graphic(node, Frame::default(), &Footprint::default())),
            }
        }
        board.net_numbers = reader.nets.into_iter().map(|(number, name)| (name, number)).collect();
        board.copper = reader.stack;
        Ok(board)
    }
}

impl Footprint {
    /// Reads the text of a `.kicad_mod`.
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(&sexpr::parse(text).map_err(|cause| Error::Input(format!("the footprint cannot be read: {cause}")))?)
    }

    /// Reads a `(footprint ...)` that stands alone.
    pub fn read(node: &Node) -> Result<Self> {
        match node.head() {
            "footprint" | "module" => Reader::default().footprint(node, 0),
            _ => Err(Error::Input("this is not a KiCad footprint: it does not start with `(footprint`".into())),
        }
    }
}

fn malformed(node: &Node) -> Error {
    let start: Vec<_> = node.source().split_whitespace().take(12).collect();
    Error::Input(format!("a {} lacks its position or size: {:.120}", node.head(), start.join(" ")))
}

pub(super) fn length(node: &Node, name: &str) -> Option<Nm> {
    node.child(name)?.length(0)
}

pub(super) fn uuid(node: &Node) -> String {
    node.value("uuid").or_else(|| node.value("tstamp")).unwrap_or_default().into_owned()
}

/// Where a footprint lies.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame(Point, f64);

impl Frame {
    pub fn place(self, point: Point) -> Point {
        point.rotated(self.1) + self.0
    }
}

#[derive(Default)]
pub(super) struct Reader {
    stack: Vec<CopperLayer>,
    nets: BTreeMap<u32, String>,
}

impl Reader {
    pub fn net(&self, node: &Node) -> String {
        let Some(net) = node.child("net") else { return String::new() };
        let number = net.args().first().and_then(|first| first.source().parse::<u32>().ok());
        let name = match number {
            Some(number) => self.nets.get(&number).map(Into::into).or_else(|| net.text(1)),
            None => net.text(0),
        };
        name.unwrap_or_default().into_owned()
    }

    fn layers(node: &Node, meaning: impl Fn(&str) -> Layers) -> Layers {
        let names =
            node.children("layer").chain(node.children("layers")).flat_map(Node::args).filter_map(Node::as_text);
        names.fold(Layers::NONE, |all, name| all | meaning(&name))
    }

    pub fn copper(&self, node: &Node) -> Layers {
        Self::layers(node, |name| layers::named(&self.stack, name))
    }

    pub fn mask(node: &Node) -> Layers {
        Self::layers(node, Layers::under_mask)
    }

    fn footprint(&self, node: &Node, item: usize) -> Result<Footprint> {
        let at = node.child("at");
        let frame = Frame(at.and_then(Node::point).unwrap_or_default(), at.and_then(|at| at.number(2)).unwrap_or(0.0));
        let field = |name: &str| {
            let old = || {
                node.children("fp_text").find(|text| text.text(0).is_some_and(|kind| kind.eq_ignore_ascii_case(name)))
            };
            node.property(name).or_else(|| old()?.text(1)).unwrap_or_default().into_owned()
        };
        let pad = |pad| Pad::read(pad, node, frame, self).ok_or_else(|| malformed(pad));
        let zones = node.args().iter().enumerate().filter(|(_, child)| child.head() == "zone");
        let mut footprint = Footprint {
            id: node.text(0).unwrap_or_default().into_owned(),
            reference: field("Reference"),
            value: field("Value"),
            uuid: uuid(node),
            path: node.value("path").unwrap_or_default().into_owned(),
            at: frame.0,
            degrees: frame.1,
            back: self.copper(node) == Layers::BACK,
            pads: node.children("pad").map(pad).collect::<Result<_>>()?,
            zones: zones.filter_map(|(item, zone)| self.zone(zone, item)).collect(),
            graphics: Vec::new(),
            item,
        };
        footprint.graphics = node.args().iter().filter_map(|child| self.graphic(child, frame, &footprint)).collect();
        Ok(footprint)
    }

    fn graphic(&self, node: &Node, frame: Frame, owner: &Footprint) -> Option<Graphic> {
        let words = match node.head() {
            "dimension" => return self.graphic(node.child("gr_text")?, frame, owner),
            "gr_text" => node.text(0),
            "fp_text" | "property" => node.text(1),
            _ => None,
        };
        let (path, shapes, text) = if let Some(words) = words {
            if node.flag("hide") || node.child("effects")?.flag("hide") {
                return None;
            }
            let text = words.replace("${REFERENCE}", &owner.reference).replace("${VALUE}", &owner.value);
            (Vec::new(), text_shapes(node, &text, frame.place(node.child("at")?.point()?))?, Some(text))
        } else if node.head().ends_with("_text_box") {
            let diagonal = || Some((node.child("start")?.point()?, node.child("end")?.point()?));
            let upright = |(a, b): (Point, Point)| vec![a, Point::new(b.x, a.y), b, Point::new(a.x, b.y)];
            let core = Some(diagonal().map_or_else(|| corners(node), upright)).filter(|core| !core.is_empty())?;
            (Vec::new(), vec![Shape::polygon(core).placed(frame.0, frame.1)], Some(node.text(0)?.into_owned()))
        } else {
            let mut figure = Figure::read(node)?;
            figure.path.iter_mut().for_each(|point| *point = frame.place(*point));
            let shapes = figure.shapes();
            (figure.path, shapes, None)
        };
        let layer = node.value("layer").or_else(|| node.value("layers"))?.into_owned();
        Some(Graphic {
            layer,
            copper: self.copper(node),
            mask: Self::mask(node),
            net: self.net(node),
            path,
            shapes,
            text,
        })
    }

    fn track(&self, node: &Node, item: usize) -> Option<Track> {
        let (start, end) = (node.child("start")?.point()?, node.child("end")?.point()?);
        Some(Track {
            net: self.net(node),
            layer: self.copper(node),
            width: length(node, "width")?,
            path: node.child("mid").and_then(Node::point).map_or(vec![start, end], |mid| arc_through(start, mid, end)),
            item,
        })
    }

    fn via(&self, node: &Node, item: usize) -> Option<Via> {
        let diameter = length(node, "size")?;
        Some(Via {
            net: self.net(node),
            at: node.child("at")?.point()?,
            diameter,
            drill: length(node, "drill").unwrap_or(diameter * 2 / 3),
            layers: self.copper(node).spanned(),
            item,
        })
    }

    fn zone(&self, node: &Node, item: usize) -> Option<Zone> {
        let polygon = |node: &Node| Some(corners(node)).filter(|corners| corners.len() > 2).map(Shape::polygon);
        let (joint, fill) = (node.child("connect_pads"), node.child("fill"));
        let setting =
            |group: Option<&Node>, name| group.and_then(|group| length(group, name)).unwrap_or(Nm::from_mm(0.5));
        let keepout = |rules: &Node| {
            let bars = |what| rules.value(what).is_some_and(|rule| rule == "not_allowed");
            let (tracks, vias, pads) = (bars("tracks"), bars("vias"), bars("pads"));
            Keepout { tracks, vias, pads, pours: bars("copperpour"), footprints: bars("footprints") }
        };
        let layers = self.copper(node);
        let island = |island: &Node| {
            Some((if island.child("layer").is_some() { self.copper(island) } else { layers }, polygon(island)?))
        };
        Some(Zone {
            net: self.net(node),
            uuid: uuid(node),
            layers,
            outline: polygon(node.child("polygon")?)?,
            priority: node.value("priority").and_then(|priority| priority.parse().ok()).unwrap_or_default(),
            clearance: setting(joint, "clearance"),
            min_thickness: length(node, "min_thickness").unwrap_or(Nm::from_mm(0.25)),
            joint: match node.value("connect_pads").as_deref() {
                Some("yes") => Joint::Solid,
                Some("no") => Joint::None,
                Some("thru_hole_only") => Joint::SpokesAtHoles,
                _ => Joint::Spokes,
            },
            thermal_gap: setting(fill, "thermal_gap"),
            teardrop: node.child("attr").is_some_and(|attr| attr.child("teardrop").is_some()),
            keepout: node.child("keepout").map(keepout),
            fills: node.children("filled_polygon").filter_map(island).collect(),
            item,
        })
    }
}
