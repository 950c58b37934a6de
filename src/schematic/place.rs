//! The steps that need no search for a pose: putting a node down, and joining islands.

use itertools::Itertools;

use super::canvas::{Canvas, Cost, End, Island, IslandId, Reach, Wire};
use super::design::{Design, NodeId};
use super::lanes::Lanes;
use super::pose::{Dir, Pose, cells, span};
use super::{convention, fields, route, tags};
use crate::circuit::{PinKind, Role};
use crate::geometry::{Nm, Point, Rect};

/// Adds a node's solids, its stubs and an island for each port, but no fields and no tags.
pub fn put(
    design: &Design,
    canvas: &mut Canvas,
    id: NodeId,
    pose: Pose,
    solids: impl Iterator<Item = Rect>,
    heading: Dir,
) {
    let node = &design.nodes[id];
    canvas.solids.extend(solids.map(|solid| (id, solid)));
    for port in &node.ports {
        let (island, out) = (canvas.islands.len(), pose.dir(port.out));
        let net = &design.nets[port.net];
        let reach = match () {
            () if node.irregular || net.is_signal() || net.is_ground() => Reach::Nothing,
            () if !node.is_two_pin()
                && !matches!(port.kind, PinKind::PowerIn | PinKind::PowerOut | PinKind::Passive) =>
            {
                Reach::Nothing
            }
            () if node.converts_power()
                || node.role == Role::Bridge
                || convention::passes(design, node) && port.kind != PinKind::Input
                || node.is_two_pin() && convention::carries_power(design, id) =>
            {
                Reach::Trunk
            }
            () if node.role.is_ic() => Reach::Decoupling,
            () => Reach::Nothing,
        };
        canvas.islands.push(Island {
            net: port.net,
            ports: 1,
            heading: convention::heading(node, port.kind, out, heading),
            reach,
        });
        let (pin, at) = (pose.point(port.at), pose.point(port.end()));
        canvas.ends.push(End { pin, at, out, island, node: id, kind: port.kind, apart: port.apart });
        canvas.add_wire(pin, at, island);
    }
}

/// Runs one wire along neighbouring pins of the same net, among the ends from `first` on.
pub fn join_own_pins(design: &Design, canvas: &mut Canvas, first: usize) {
    let along = |end: &End| (end.out, if end.out.is_horizontal() { end.at.y } else { end.at.x });
    let order = (first..canvas.ends.len()).sorted_by_key(|&index| along(&canvas.ends[index]));
    for (a, b) in order.tuple_windows() {
        let (a, b) = (canvas.ends[a], canvas.ends[b]);
        let line = span(a.at, b.at);
        let same_net = a.island != b.island && canvas.islands[a.island].net == canvas.islands[b.island].net;
        let near = line.width().min(line.height()) == Nm(0) && line.width() + line.height() <= cells(12);
        let own = |wire: Wire| [a.island, b.island].contains(&wire.island);
        if same_net && a.out == b.out && near && !design.nodes[a.node].irregular && canvas.has_room_for_wire(line, own)
        {
            canvas.add_wire(a.at, b.at, a.island);
            canvas.merge(b.island, a.island);
        }
    }
}

/// A canvas with one node on it and a tag straight ahead of every pin. This cannot fail.
pub fn start(design: &Design, id: NodeId, pose: Pose) -> Canvas {
    let mut canvas = Canvas::default();
    put(design, &mut canvas, id, pose, design.nodes[id].solids(pose).into_iter(), Dir::Right);
    join_own_pins(design, &mut canvas, 0);
    for end in canvas.ends.clone().into_iter().unique_by(|end| end.island) {
        if let Some(style) = tags::needed(design, &canvas, end.island) {
            canvas.tags.push(tags::ahead(design, &canvas, end, style));
        }
    }
    let node = &design.nodes[id];
    let spots = fields::best(&canvas, node, &fields::choices(node, pose), Point::default(), |_| 0);
    let spots = spots.map_or_else(|| fields::overhead(&canvas), |(_, spots)| spots);
    fields::add(design, &mut canvas, id, pose, spots);
    canvas
}

/// Wires two islands of one net together, if that costs less than `budget` and leaves room for their tag.
pub fn join(
    design: &Design,
    canvas: &mut Canvas,
    a: IslandId,
    b: IslandId,
    budget: Cost,
    lanes: &Lanes,
) -> Option<Cost> {
    let lines = canvas.lines_of(a);
    canvas
        .lines_of(b)
        .iter()
        .flat_map(|line| [line.min, line.max])
        .find(|&end| route::least(end, &lines) < budget + route::BEND)?;
    let mut joined = canvas.clone();
    joined.lift_tags(a);
    joined.lift_tags(b);
    let cost = route::connect(&mut joined, b, a, budget, lanes)?;
    tags::add(design, &mut joined, [a].into_iter(), 40, lanes)?;
    *canvas = joined;
    Some(cost)
}
