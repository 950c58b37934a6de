//! Puts each PWR_FLAG beside the part through which power enters.

use super::canvas::{Canvas, Island, Reach};
use super::design::{Design, NetId, NodeId};
use super::pose::{Dir, cells, snap_up, span};
use super::power::Power;
use super::tags::{self, Style, Tag};
use super::write::Shape;
use crate::geometry::{Nm, Point};

/// Adds flags to `clusters` where there is room on a wire. The other nets are returned, each with the node
/// that its flag should stand near.
pub fn place(design: &Design, clusters: &mut [Canvas]) -> Vec<(NodeId, NetId)> {
    let mut apart = Vec::new();
    for (net, node) in design.nets.iter().enumerate().filter_map(|(id, net)| Some((id, net.flag?))) {
        let mut homes = clusters.iter_mut().filter(|canvas| canvas.placed.iter().any(|placed| placed.node == node));
        if homes.next().and_then(|canvas| on_wire(design, canvas, node, net)).is_none() {
            apart.push((node, net));
        }
    }
    apart
}

/// Stands the flag on the wire of the node's pin, which is drawn out further if it is too short for that.
fn on_wire(design: &Design, canvas: &mut Canvas, node: NodeId, net: NetId) -> Option<()> {
    let end = *canvas.ends.iter().find(|end| end.node == node && canvas.islands[end.island].net == net)?;
    let with_wire = |length: i64| {
        let (mut flagged, far) = (canvas.clone(), end.at + end.out.cells(length));
        let best = |canvas: &Canvas, style| tags::best(design, canvas, end.island, style, 9, |_| 0);
        if length > 0 {
            flagged.lift_tags(end.island);
            let free =
                end.out.is_horizontal() && flagged.has_room_for_wire(span(end.at + end.out.cells(1), far), |_| false);
            flagged.add_wire(end.at, far, end.island);
            let tag = best(&flagged, tags::needed(design, &flagged, end.island).filter(|_| free)?)?;
            flagged.tags.push(Some(tag).filter(|tag| tag.path[0] == far)?);
        }
        let flag = best(&flagged, Style::Power(Power::Flag)).filter(|flag| flag.path[0].x == flag.at().x)?;
        flagged.tags.push(flag);
        Some(flagged)
    };
    *canvas = [0, 8, 10, 14, 18].into_iter().filter(|_| !design.nodes[node].irregular).find_map(with_wire)?;
    Some(())
}

/// Flags side by side, each on a tag of its net.
pub fn row(design: &Design, nets: &[NetId]) -> Canvas {
    let (mut canvas, mut x) = (Canvas::default(), Nm(0));
    for (island, &id) in nets.iter().enumerate() {
        let net = &design.nets[id];
        let style = net.power.map_or(Style::Label(Shape::Passive), Style::Power);
        let points = net.pull().unwrap_or(Dir::Right);
        let room = snap_up(net.width / 2).max(cells(4)) + cells(1);
        let (top, bottom) = (Point::new(x + room, Nm(0)), Point::new(x + room, cells(2)));
        let (flag, flag_points, tag) =
            if points == Dir::Up { (bottom, Dir::Down, top) } else { (top, Dir::Up, bottom) };
        canvas.islands.push(Island { net: id, ports: 0, heading: Dir::Right, reach: Reach::Nothing });
        canvas.tags.push(Tag::new(net, island, style, [flag, tag, tag], points, false));
        canvas.tags.push(Tag::new(net, island, Style::Power(Power::Flag), [flag; 3], flag_points, false));
        x = snap_up(canvas.bounds().max.x) + cells(1);
    }
    canvas
}
