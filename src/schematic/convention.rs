//! How engineers stand parts: signals left to right, supplies above, ground below.

use super::canvas::{Cost, Island, Reach};
use super::design::{Design, NetId, Node, NodeId, Port};
use super::pose::{Dir, Pose};
use crate::circuit::{PinKind, Role, names};

/// The ways in which a node may stand, each with its price.
pub fn stances(design: &Design, node: &Node) -> Vec<(Pose, Cost)> {
    let [plain, sideways, over, round, quarters @ ..] = Pose::ALL;
    let poses = match node.role {
        _ if node.is_two_pin() => {
            let upright = !node.ports[0].out.is_horizontal();
            vec![(plain, 0), (if upright { round } else { sideways }, 0), (quarters[0], 0), (quarters[1], 0)]
        }
        _ if node.irregular || node.pins().count() > 12 && node.role != Role::Connector => vec![(plain, 0)],
        Role::OpAmp | Role::Comparator => vec![(plain, 0), (over, 5)],
        Role::Reference if node.ports.len() <= 3 => vec![(plain, 2), (quarters[0], 0), (quarters[2], 0)],
        role if role.is_ic() => vec![(plain, 0)],
        Role::Connector if node.ports.iter().any(|port| !port.out.is_horizontal()) => vec![(plain, 0), (sideways, 8)],
        Role::Connector if node.ports.len() > 3 => vec![(plain, 0), (sideways, 0)],
        Role::Connector => vec![(plain, 0), (sideways, 0), (over, 3), (round, 3)],
        _ if node.ports.len() > 4 && node.role != Role::Relay => vec![(plain, 0), (sideways, 2)],
        Role::Optocoupler | Role::Relay | Role::Transformer | Role::Bridge => vec![(plain, 0), (sideways, 12)],
        role if role.is_transistor() && passes(design, node) => {
            let entry = |port: &Port| design.nets[port.net].flag.map(|id| design.nodes[id].part);
            let price = |pose: Pose| {
                let wrong = |port: &Port| match port.kind {
                    PinKind::Input => pose.dir(port.out) != design.nets[port.net].pull().unwrap_or(Dir::Down),
                    _ => {
                        entry(port).is_some_and(|entry| std::ptr::eq(entry, node.part))
                            && pose.dir(port.out) != Dir::Right
                    }
                };
                (pose, 6 * node.ports.iter().filter(|port| wrong(port)).count() as Cost)
            };
            quarters.map(price).into()
        }
        role => {
            let (flip, turn) = if role.is_transistor() { (3, 34) } else { (1, 3) };
            let level = [(plain, 0), (sideways, 2 * flip), (over, flip), (round, 3 * flip)];
            // Current runs down the page.
            let uphill = |pose: Pose| {
                node.ports.iter().any(|port| port.is_source && Some(pose.dir(port.out).opposite()) == node.tail())
            };
            let level = level.map(|(pose, cost)| (pose, cost + 30 * Cost::from(uphill(pose))));
            level.into_iter().chain(quarters.map(|pose| (pose, turn))).collect()
        }
    };
    poses
        .into_iter()
        .map(|(pose, cost)| (pose, cost + if node.is_two_pin() { 0 } else { rails(design, node, pose) }))
        .collect()
}

/// Whether a transistor lies in the path of a supply or, with its gate on a rail, of a signal.
pub fn passes(design: &Design, node: &Node) -> bool {
    let net = |port: &Port| &design.nets[port.net];
    let supply = |port: &Port| net(port).pull() == Some(Dir::Up) || names::is_supply(net(port).original);
    node.control_and_channel().is_some_and(|(gate, channel)| {
        gate.out.is_horizontal()
            && (channel.into_iter().all(supply) || supply(gate) && channel.iter().all(|port| net(port).is_signal()))
    })
}

/// The price of rail pins that point the wrong way, or lie on the wrong side of their neighbours.
fn rails(design: &Design, node: &Node, pose: Pose) -> Cost {
    let price = |port: &Port| {
        let (Some(pull), out) = (design.nets[port.net].pull(), pose.dir(port.out)) else { return 0 };
        let passed = |other: &Port| {
            let (own, theirs) = (pose.point(port.at).y, pose.point(other.at).y);
            other.out == port.out && other.net != port.net && if pull == Dir::Up { theirs < own } else { theirs > own }
        };
        match out {
            _ if out == pull => 0,
            Dir::Up | Dir::Down => 40,
            Dir::Left | Dir::Right if node.ports.len() <= 5 && node.ports.iter().any(passed) => 12,
            Dir::Left | Dir::Right => 2,
        }
    };
    node.ports.iter().map(price).sum()
}

/// Whether the two-pin part carries power along, as a choke, a fuse or a rectifier does, and is not hung from a rail.
pub fn carries_power(design: &Design, id: NodeId) -> bool {
    let node = &design.nodes[id];
    let nets = [0, 1].map(|port| &design.nets[node.ports[port].net]);
    let signal = node.ports.iter().find(|port| design.nets[port.net].is_signal());
    let beside =
        |wanted: fn(Role) -> bool| signal.is_some_and(|port| design.nodes_on(port.net).any(|other| wanted(other.role)));
    let supplied = |chip: &Node| {
        let shares =
            |port: &Port| port.kind == PinKind::PowerIn && node.has_net(port.net) && !design.nets[port.net].is_signal();
        !chip.converts_power() && chip.ports.iter().any(shares)
    };
    match node.role {
        _ if nets.iter().any(|net| net.is_ground()) => false,
        role if signal.is_none() => !role.is_capacitor() && nets[0].pull() == nets[1].pull(),
        // A step-up choke that comes from the chip's own supply hangs from it, unless that supply is drawn as a trunk.
        Role::Inductor
            if beside(Role::is_diode) && signal.is_some_and(|port| design.nodes_on(port.net).any(supplied)) =>
        {
            false
        }
        Role::Inductor | Role::Ferrite | Role::Fuse => !beside(Role::is_transistor) || beside(Role::is_diode),
        Role::Diode | Role::Schottky => {
            beside(|role| matches!(role, Role::Inductor | Role::Fuse))
                || signal.is_some_and(|port| !port.is_cathode)
                    && beside(|role| matches!(role, Role::Connector | Role::Battery | Role::Switch))
                    && !beside(|role| role.is_transistor() || role.is_ic() || role == Role::Resistor)
        }
        Role::Switch | Role::Jumper => beside(|role| matches!(role, Role::Fuse | Role::Battery)),
        _ => false,
    }
}

/// The rail's side on which a string of two-pin parts ends, going on from `net` away from `from`.
pub fn string_ends(design: &Design, from: NodeId, net: NetId) -> Option<Dir> {
    let (mut from, mut net) = (from, net);
    for _ in 0..8 {
        if let Some(pull) = design.nets[net].pull() {
            return Some(pull);
        }
        let [a, b] = design.nets[net].ports[..] else { return None };
        let (next, port) = if a.0 == from { b } else { a };
        if !design.nodes[next].is_two_pin() {
            return None;
        }
        (from, net) = (next, design.far(next, port));
    }
    None
}

/// The price of a two-pin part that leads from its port `near` on `island` towards `leads`.
/// `upright` says that the island is nothing but a pin that points that way; `bridges` that both nets are drawn.
pub fn lie(
    design: &Design,
    id: NodeId,
    near: usize,
    island: Island,
    leads: Dir,
    upright: Option<Dir>,
    bridges: bool,
) -> Cost {
    let far = design.far(id, near);
    let pull = match design.nets[island.net].pull() {
        _ if carries_power(design, id) => None,
        Some(Dir::Down)
            if design.nets[far].is_ground() && upright != Some(Dir::Down)
                || island.reach == Reach::Decoupling && design.nets[far].is_ground() =>
        {
            Some(Dir::Down)
        }
        Some(own) => Some(own.opposite()),
        None => design.nets[far].pull().or(string_ends(design, id, far).filter(|&pull| upright == Some(pull))),
    };
    match pull {
        Some(pull) if leads == pull => 0,
        Some(pull) if leads == pull.opposite() => 110,
        Some(_) if island.reach == Reach::Trunk => 70,
        Some(_) => 26,
        None if carries_power(design, id) && leads != island.heading && !(bridges && leads.is_horizontal()) => 70,
        None if bridges
            && design.nodes_on(far).chain(design.nodes_on(island.net)).any(|node| node.role == Role::OpAmp) =>
        {
            30 * Cost::from(!leads.is_horizontal())
        }
        None if bridges => 3 * Cost::from(!leads.is_horizontal()),
        None if leads == island.heading => 0,
        None if upright == Some(leads) && island.ports == 1 && design.nets[far].ports.len() == 2 => 3,
        None if leads.is_horizontal() => 44,
        None if string_ends(design, id, far) == Some(leads) => 2,
        None => 34,
    }
}

/// The side to which things are wired from a pin that points `out`.
pub fn heading(node: &Node, kind: PinKind, out: Dir, otherwise: Dir) -> Dir {
    match out {
        Dir::Left | Dir::Right => out,
        _ if node.converts_power() && kind == PinKind::PowerIn => Dir::Left,
        _ if node.role == Role::Bridge => Dir::Left,
        _ => otherwise,
    }
}
