//! One schematic file, read for what is joined to what.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::cannot;
use crate::circuit::PinKind;
use crate::geometry::Point;
use crate::kicad::sexpr::{self, Node, Patch};
use crate::kicad::symbol::{Symbol, SymbolPin};
use crate::schematic::pose::{Dir, Pose, span};
use crate::schematic::{extent, survey};
use crate::{Result, files};

/// One use of a sheet's file.
#[derive(Debug, Clone)]
pub struct Placing {
    /// From the root's own down, each after a slash.
    pub uuids: String,
    /// As net names start: `/` or `/power/`.
    pub names: String,
}

/// What gives a net its name. Of several on one net, the least is the one to use.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tag {
    Power(String),
    Global(String),
    Local(String),
    Hierarchical {
        name: String,
        shape: String,
    },
    /// Names nothing, but tells the ERC that power enters here.
    Flag,
}

impl Tag {
    pub fn name(&self) -> &str {
        match self {
            Self::Power(name) | Self::Global(name) | Self::Local(name) | Self::Hierarchical { name, .. } => name,
            Self::Flag => "PWR_FLAG",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    /// With the direction in which a wire leaves it.
    Pin(Dir),
    /// A sub-sheet's pin.
    Port(Dir),
    Tag(Tag),
    Junction,
    NoConnect,
}

/// A point at which something connects. `item` is an index into the sheet's arguments, here and below.
#[derive(Debug, Clone)]
pub struct Mark {
    pub at: Point,
    pub item: usize,
    pub kind: Kind,
}

impl Mark {
    /// The way out of a part's or a sub-sheet's pin.
    pub fn outward(&self) -> Option<Dir> {
        match self.kind {
            Kind::Pin(out) | Kind::Port(out) => Some(out),
            _ => None,
        }
    }

    pub fn tag(&self) -> Option<&Tag> {
        if let Kind::Tag(tag) = &self.kind { Some(tag) } else { None }
    }
}

/// A wire, or its piece between two junctions or labels.
#[derive(Debug, Clone, Copy)]
pub struct Segment {
    pub item: usize,
    pub ends: [Point; 2],
}

pub fn lies_on(point: Point, [from, to]: [Point; 2]) -> bool {
    let (along, aside) = (to - from, point - from);
    span(from, to).contains(point)
        && i128::from(along.x.0) * i128::from(aside.y.0) == i128::from(along.y.0) * i128::from(aside.x.0)
}

/// One unit of a symbol.
#[derive(Debug, Clone)]
pub struct Placed {
    pub item: usize,
    /// Its name among the embedded symbols.
    pub symbol: String,
    pub pose: Pose,
    pub unit: u32,
    pub style: u32,
    /// One for each placing of the sheet.
    pub references: Vec<String>,
}

impl Placed {
    /// The pins that `symbol` would have here, by their tips.
    pub fn tips<'a>(&self, symbol: &'a Symbol) -> BTreeMap<Point, Vec<&'a SymbolPin>> {
        let pins = symbol.unit_pins(self.unit, self.style);
        pins.map(|pin| (self.pose.point(pin.at), pin)).into_group_map().into_iter().collect()
    }
}

pub struct Sheet<'a> {
    pub root: Node<'a>,
    pub version: u32,
    /// Makes the UUIDs of new items differ from all earlier ones.
    pub salt: String,
    pub symbols: BTreeMap<String, Symbol>,
    pub placed: Vec<Placed>,
    pub marks: Vec<Mark>,
    pub segments: Vec<Segment>,
}

pub fn parse(text: &str) -> Result<Node<'_>> {
    sexpr::parse(text).map_err(|cause| cannot(format!("a KiCad file cannot be read: {cause}")))
}

pub fn version_of(root: &Node) -> u32 {
    root.child("version").and_then(|version| version.number(0)).unwrap_or_default() as u32
}

fn reference_in(symbol: &Node, placing: &Placing) -> String {
    let projects = symbol.children("instances").flat_map(|instances| instances.children("project"));
    let path = projects
        .flat_map(|project| project.children("path"))
        .find(|path| path.text(0).is_some_and(|own| own == placing.uuids));
    path.and_then(|path| path.value("reference")).or_else(|| symbol.property("Reference")).unwrap_or_default().into()
}

impl<'a> Sheet<'a> {
    pub fn read(text: &'a str, placings: &[Placing]) -> Result<Self> {
        let root = parse(text)?;
        let embedded = root.children("lib_symbols").flat_map(|symbols| symbols.children("symbol"));
        let symbols = embedded.map(|node| Symbol::parse(node).map(|symbol| (symbol.name.clone(), symbol)));
        let symbols: BTreeMap<_, _> = symbols.collect::<Result<_>>()?;
        let (mut placed, mut marks, mut wires) = (Vec::new(), Vec::new(), Vec::new());
        for (item, node) in root.args().iter().enumerate() {
            let mut mark = |at: Option<Point>, kind| marks.extend(at.map(|at| Mark { at, item, kind }));
            let (at, name) = (node.child("at").and_then(Node::point), node.text(0).unwrap_or_default().into_owned());
            match node.head() {
                "junction" => mark(at, Kind::Junction),
                "no_connect" => mark(at, Kind::NoConnect),
                "label" => mark(at, Kind::Tag(Tag::Local(name))),
                "global_label" => mark(at, Kind::Tag(Tag::Global(name))),
                "hierarchical_label" => {
                    let shape = node.value("shape").unwrap_or("passive".into()).into();
                    mark(at, Kind::Tag(Tag::Hierarchical { name, shape }));
                }
                "sheet" => {
                    node.children("pin").filter_map(survey::place).for_each(|(at, out)| mark(Some(at), Kind::Port(out)))
                }
                "wire" => {
                    let points = node.children("pts").flat_map(|points| points.children("xy")).filter_map(Node::point);
                    wires.extend(points.collect_array().map(|ends| Segment { item, ends }));
                }
                "symbol" => {
                    let id = node.value("lib_name").or_else(|| node.value("lib_id")).unwrap_or_default();
                    let Some((symbol, (pose, unit, style))) = symbols.get(&*id).zip(survey::stance(node)) else {
                        continue;
                    };
                    for pin in symbol.unit_pins(unit, style) {
                        let kind = match (symbol.power, pin.kind) {
                            (false, _) => Kind::Pin(pose.dir(extent::outward(pin))),
                            (true, PinKind::PowerIn) => {
                                Kind::Tag(Tag::Power(node.property("Value").unwrap_or_default().into()))
                            }
                            (true, _) => Kind::Tag(Tag::Flag),
                        };
                        mark(Some(pose.point(pin.at)), kind);
                    }
                    let references = placings.iter().map(|placing| reference_in(node, placing)).collect();
                    placed.push(Placed { item, symbol: id.into(), pose, unit, style, references });
                }
                _ => {}
            }
        }
        // Only labels and junctions connect to the middle of a wire.
        let taps =
            marks.iter().filter(|mark| !["symbol", "sheet", "no_connect"].contains(&root.args()[mark.item].head()));
        let taps = taps.map(|mark| mark.at).collect_vec();
        let pieces = |wire: Segment| {
            let stops = taps.iter().copied().filter(|&tap| lies_on(tap, wire.ends)).chain(wire.ends).sorted().dedup();
            stops.tuple_windows().map(|(from, to)| Segment { ends: [from, to], ..wire }).collect_vec()
        };
        let segments = wires.into_iter().flat_map(pieces).collect();
        Ok(Self { version: version_of(&root), salt: files::hash(text), root, symbols, placed, marks, segments })
    }

    pub fn node(&self, item: usize) -> &Node<'a> {
        &self.root.args()[item]
    }

    /// The units of the part that the sheet's first placing calls `reference`.
    pub fn units(&self, reference: &str) -> Vec<&Placed> {
        self.placed.iter().filter(|placed| placed.references[0] == reference).collect()
    }

    /// The points that wires join to `at`.
    pub fn island(&self, at: Point) -> BTreeSet<Point> {
        let (mut island, mut open) = (BTreeSet::from([at]), vec![at]);
        while let Some(point) = open.pop() {
            let ends =
                self.segments.iter().filter(|segment| segment.ends.contains(&point)).flat_map(|segment| segment.ends);
            open.extend(ends.filter(|&end| island.insert(end)));
        }
        island
    }

    pub fn marks_on(&self, island: &BTreeSet<Point>) -> Vec<&Mark> {
        self.marks.iter().filter(|mark| island.contains(&mark.at)).collect()
    }

    /// Adds an item after the last of its kind.
    pub fn add(&self, patch: &mut Patch, expression: &str) -> Result<()> {
        let item = parse(expression)?;
        let last = |head: &str| self.root.args().iter().rfind(|node| node.head() == head);
        let after = last(item.head())
            .or(last("wire"))
            .or(last("lib_symbols"))
            .ok_or_else(|| cannot("a sheet has no lib_symbols"))?;
        patch.insert_after(after, &sexpr::pretty(&item, 0));
        Ok(())
    }
}
