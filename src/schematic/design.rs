//! The circuit as the drafter sees it: nodes, which are units of symbols, and the nets between their ports.

use std::collections::BTreeMap;
use std::rc::Rc;

use itertools::Itertools;

use super::canvas::WIRE_GAP;
use super::embed::{Embedded, Pins};
use super::pose::{Dir, Pose, on_grid, span, touches};
use super::power::Power;
use super::text::{self, SIZE};
use super::{apart, extent, naming, supplies};
use crate::circuit::{Circuit, Part, PinKind, Role, names};
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::symbol::SymbolPin;

pub type NodeId = usize;
pub type NetId = usize;

pub struct Design<'a> {
    pub nodes: Vec<Node<'a>>,
    pub nets: Vec<Net<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Two leads in line, such as a resistor: it is turned any way and wired to what it serves.
    TwoPin,
    /// A transistor, amplifier, gate or small connector: it is wired to its neighbours where that is tidy.
    Minor,
    /// It starts a cluster of its own.
    Major,
}

pub struct Node<'a> {
    pub part: &'a Part,
    pub embedded: Rc<Embedded>,
    pub unit: u32,
    pub role: Role,
    pub class: Class,
    /// Nodes of one subcircuit share it. Wires never leave a group.
    pub group: usize,
    /// One for each point at which connected pins lie.
    pub ports: Vec<Port>,
    /// The points of pins that are open on purpose.
    pub no_connects: Vec<Point>,
    pub body: Rect,
    /// Of the reference and the value.
    pub widths: [Nm; 2],
    /// Its pins are off the grid or in one another's way, so tags sit right on them and nothing is wired to it.
    pub irregular: bool,
    /// For a capacitor, the node whose supply it decouples, and whether it is a reservoir.
    pub decouples: Option<(NodeId, bool)>,
}

#[derive(Debug, Clone, Copy)]
pub struct Port {
    pub at: Point,
    pub out: Dir,
    /// The cells of wire that lead straight out before anything else may happen.
    pub stub: i64,
    pub net: NetId,
    pub kind: PinKind,
    pub is_cathode: bool,
    /// An emitter or a source, if the part is a transistor.
    pub is_source: bool,
    /// What hangs on it is drawn apart, on a label.
    pub apart: bool,
}

pub struct Net<'a> {
    pub original: &'a str,
    /// The text of its tags.
    pub name: String,
    pub width: Nm,
    /// Whether it needs a tag even where it is wired throughout.
    pub named: bool,
    /// Its symbol, if it is a rail.
    pub power: Option<Power>,
    /// The node at which power enters, if the ERC must be told.
    pub flag: Option<NodeId>,
    pub has_output: bool,
    /// It reaches so many parts that wiring them together would tangle.
    pub is_common: bool,
    /// It is a signal that one cluster could hold whole.
    pub is_local: bool,
    /// In order of group.
    pub ports: Vec<(NodeId, usize)>,
}

impl Net<'_> {
    pub fn is_ground(&self) -> bool {
        self.power == Some(Power::Ground)
    }

    /// Whether wires should join its pins wherever they tidily can.
    pub fn is_wired(&self) -> bool {
        self.is_signal() && !self.is_common
    }

    pub fn is_signal(&self) -> bool {
        self.power.is_none()
    }

    /// The way that a part which ends on this rail should lead.
    pub fn pull(&self) -> Option<Dir> {
        self.power.map(Power::points)
    }
}

impl Port {
    pub fn end(&self) -> Point {
        self.at + self.out.cells(self.stub)
    }
}

impl Node<'_> {
    pub fn is_two_pin(&self) -> bool {
        self.class == Class::TwoPin
    }

    /// Whether it makes a rail, so that its rails are wired and not just named.
    pub fn converts_power(&self) -> bool {
        self.role.is_regulator() || self.role == Role::Charger
    }

    /// Whether a signal or a rail ends at it.
    pub fn is_plug(&self) -> bool {
        matches!(self.role, Role::Connector | Role::Battery | Role::TestPoint)
    }

    fn says(&self, wanted: &[&str]) -> bool {
        self.role == Role::Connector
            && names::words_of(&self.part.value).iter().any(|word| wanted.contains(&word.as_str()))
    }

    /// Whether it is a connector whose value says that something leaves by it.
    pub fn is_outlet(&self) -> bool {
        self.says(&["OUT", "OUTPUT", "LOAD"])
    }

    pub fn is_inlet(&self) -> bool {
        let usb = || self.role == Role::Connector && self.part.pin_named(&["VBUS"]).is_some();
        !self.is_outlet() && (self.says(&["IN", "INPUT", "PWR", "POWER", "DC", "JACK"]) || usb())
    }

    pub fn pins(&self) -> impl Iterator<Item = &SymbolPin> {
        self.embedded.symbol.unit_pins(self.unit, 1)
    }

    /// A transistor's gate or base, and its other two ports.
    pub fn control_and_channel(&self) -> Option<(&Port, [&Port; 2])> {
        let ports = |controls: bool| self.ports.iter().filter(move |port| (port.kind == PinKind::Input) == controls);
        Some((ports(true).exactly_one().ok().filter(|_| self.role.is_transistor())?, ports(false).collect_array()?))
    }

    /// The way that a transistor's emitter or source points as a rule.
    pub fn tail(&self) -> Option<Dir> {
        match self.role {
            Role::Npn | Role::Nmos => Some(Dir::Down),
            Role::Pnp | Role::Pmos => Some(Dir::Up),
            _ => None,
        }
    }

    pub fn port_named(&self, name: &str) -> Option<&Port> {
        let at = self.pins().find(|pin| pin.name == name)?.at;
        self.ports.iter().find(|port| port.at == at)
    }

    pub fn has_net(&self, net: NetId) -> bool {
        self.ports.iter().any(|port| port.net == net)
    }

    /// What wires and other parts must keep off: the body, the pins, and the points of pins that are not connected.
    pub fn solids(&self, pose: Pose) -> Vec<Rect> {
        let symbol = &self.embedded.symbol;
        let body = extent::body(symbol, self.unit, 1).into_iter().map(|rect| pose.rect(rect));
        let pins =
            self.pins().filter(|pin| !pin.hidden && pin.length > extent::TIP).map(|pin| extent::pin(symbol, pin, pose));
        let open = self.pins().filter(|pin| self.ports.iter().all(|port| port.at != pin.at));
        body.chain(pins).chain(open.map(|pin| extent::no_connect(pose.point(pin.at)))).collect()
    }

    /// Gives each pin a stub that clears the body. The leads of a two-pin part need none.
    fn add_stubs(&mut self) {
        let solids = self.solids(Pose::default());
        let visible: Vec<_> = self.pins().filter(|pin| !pin.hidden).map(|pin| (pin.at, extent::outward(pin))).collect();
        for port in &mut self.ports {
            let shares_side = visible.iter().any(|&(at, out)| out == port.out && at != port.at);
            let plain_supply = port.kind == PinKind::PowerIn && !port.out.is_horizontal() && visible.len() <= 5;
            let clear = |&stub: &i64| {
                !solids.iter().any(|solid| solid.grown(WIRE_GAP).contains(port.at + port.out.cells(stub)))
            };
            let stub =
                [0, 2, 4].into_iter().skip(usize::from(shares_side || visible.len() > 2 && !plain_supply)).find(clear);
            port.stub = stub.unwrap_or(0);
            self.irregular |= stub.is_none() || !on_grid(port.at);
        }
        let stubs: Vec<_> = self.ports.iter().map(|port| (port.at, span(port.at, port.end()))).collect();
        let strikes = |&(own, stub): &(Point, Rect)| {
            self.pins().any(|pin| pin.at != own && stub.contains(pin.at))
                || stubs.iter().any(|&(at, other)| at != own && touches(stub, other))
        };
        self.irregular |= stubs.iter().any(strikes);
        if self.irregular {
            self.ports.iter_mut().for_each(|port| port.stub = 0);
        }
    }

    fn classify(&self, nets: &[Net]) -> Class {
        let signals = self.ports.iter().filter(|port| nets[port.net].is_signal()).map(|port| port.net).unique().count();
        let drawn = self.pins().filter(|pin| !pin.hidden).map(|pin| pin.at).unique().count();
        let in_line = |a: &Port, b: &Port| a.out == b.out.opposite() && (a.at.x == b.at.x || a.at.y == b.at.y);
        let minor = match self.role {
            _ if self.irregular || self.ports.is_empty() => false,
            Role::OpAmp | Role::Comparator | Role::Logic => (1..=4).contains(&signals) && drawn <= 8,
            Role::Reference => drawn <= 3,
            // A valve.
            Role::Ic => drawn <= 3 && signals > 1 && self.ports.iter().all(|port| port.kind != PinKind::PowerIn),
            role if role.is_ic() => false,
            _ => signals <= 4 && drawn <= 8,
        };
        match &self.ports[..] {
            [a, b] if minor && drawn == 2 && in_line(a, b) && !matches!(self.role, Role::Logic | Role::Ic) => {
                Class::TwoPin
            }
            _ if minor => Class::Minor,
            _ => Class::Major,
        }
    }
}

impl<'a> Design<'a> {
    pub fn new(circuit: &'a Circuit, symbols: &[Rc<Embedded>]) -> Self {
        let mut members = circuit.nets();
        // A lone pin on a net without a name is just an open pin.
        members.retain(|net, pins| pins.len() > 1 || !names::is_anonymous(net));
        let ids: BTreeMap<&str, NetId> = members.keys().copied().zip(0..).collect();
        let mut nets: Vec<Net> = naming::tag_names(&members)
            .into_iter()
            .zip(&members)
            .map(|(name, (&original, pins))| Net {
                original,
                width: text::width(&name, SIZE),
                name,
                named: !names::is_anonymous(original),
                power: None,
                flag: None,
                has_output: pins.iter().any(|terminal| terminal.pin.kind == PinKind::Output),
                is_common: false,
                is_local: false,
                ports: Vec::new(),
            })
            .collect();

        let mut groups = BTreeMap::new();
        let mut nodes = Vec::new();
        for (part, embedded) in circuit.parts.iter().zip(symbols) {
            let count = groups.len();
            let (group, role, pins) = (*groups.entry(&part.block).or_insert(count), part.role(), Pins::of(part));
            for unit in 1..=embedded.symbol.unit_count {
                let node = node(part, embedded, unit, role, group, &pins, &ids);
                for (index, port) in node.ports.iter().enumerate() {
                    nets[port.net].ports.push((nodes.len(), index));
                }
                nodes.push(node);
            }
        }
        nets.iter_mut().for_each(|net| net.ports.sort_by_key(|&(node, _)| nodes[node].group));
        let mut design = Self { nodes, nets };
        supplies::mark(&mut design, circuit, &members);
        for node in &mut design.nodes {
            node.class = node.classify(&design.nets);
        }
        for net in &mut design.nets {
            let nodes = || net.ports.iter().map(|&(id, _)| id).dedup().map(|id| &design.nodes[id]);
            let crowd =
                |nodes: Vec<&Node>| nodes.len() > 10 || nodes.iter().filter(|node| !node.is_two_pin()).count() > 3;
            net.is_common = nodes().into_group_map_by(|node| node.group).into_values().any(crowd);
            net.is_local = net.is_wired()
                && nodes().map(|node| node.group).all_equal()
                && nodes().filter(|node| node.class == Class::Major).count() < 2;
        }
        apart::mark(&mut design);
        design
    }

    /// The ports of a net that lie in one group.
    pub fn ports_in(&self, group: usize, net: NetId) -> &[(NodeId, usize)] {
        let ports = &self.nets[net].ports;
        let before = |group| ports.partition_point(|&(node, _)| self.nodes[node].group < group);
        &ports[before(group)..before(group + 1)]
    }

    pub fn nodes_on(&self, net: NetId) -> impl Iterator<Item = &Node<'a>> {
        self.nets[net].ports.iter().map(|&(node, _)| &self.nodes[node])
    }

    /// The net at the other end of a two-pin part.
    pub fn far(&self, node: NodeId, port: usize) -> NetId {
        self.nodes[node].ports[1 - port].net
    }

    pub fn only_rails(&self, node: &Node) -> bool {
        node.ports.iter().all(|port| !self.nets[port.net].is_signal())
    }
}

fn node<'a>(
    part: &'a Part,
    embedded: &Rc<Embedded>,
    unit: u32,
    role: Role,
    group: usize,
    pins: &Pins,
    ids: &BTreeMap<&str, NetId>,
) -> Node<'a> {
    let symbol = &embedded.symbol;
    let (mut ports, mut no_connects) = (Vec::<Port>::new(), Vec::new());
    for drawn in symbol.unit_pins(unit, 1).sorted_by_key(|pin| pin.hidden) {
        let Some(pin) = pins.first(drawn) else { continue };
        match pin.net.as_deref().and_then(|net| ids.get(net)) {
            // A hidden supply pin joins the net of its name by itself.
            Some(_) if drawn.hidden || ports.iter().any(|port| port.at == drawn.at) => {}
            Some(&net) => ports.push(Port {
                at: drawn.at,
                out: extent::outward(drawn),
                stub: 0,
                net,
                kind: drawn.kind,
                is_cathode: drawn.name == "K",
                is_source: matches!(drawn.name.trim_end_matches(char::is_numeric), "E" | "S"),
                apart: false,
            }),
            None if pin.no_connect && drawn.kind != PinKind::NoConnect => no_connects.push(drawn.at),
            None => {}
        }
    }
    let body = extent::body(symbol, unit, 1).into_iter().reduce(Rect::union).or_else(|| symbol.bounds(unit, 1));
    let mut node = Node {
        part,
        embedded: Rc::clone(embedded),
        unit,
        role,
        class: Class::Major,
        group,
        ports,
        no_connects: no_connects.into_iter().unique().collect(),
        body: body.unwrap_or_default(),
        widths: [&naming::shown_reference(&part.reference, symbol, unit), &part.value]
            .map(|words| text::width(words, SIZE)),
        irregular: false,
        decouples: None,
    };
    // A library of the user's may say nothing of what its amplifier is.
    let drives = node.ports.iter().filter(|port| port.kind == PinKind::Output).count() == 1;
    if role == Role::Ic
        && drives
        && node.ports.len() <= 5
        && ["+", "-"].iter().all(|name| node.port_named(name).is_some())
    {
        node.role = Role::OpAmp;
    }
    node.add_stubs();
    node
}
