//! Puts each PWR_FLAG beside the part through which power enters.

use super::canvas::{Canvas, Cost, Island, Reach};
use super::design::{Design, NetId, NodeId};
use super::lanes::Lanes;
use super::loosen;
use super::pose::{Dir, cells, snap_up, span};
use super::power::Power;
use super::tags::{self, Style, Tag};
use super::write::Shape;
use crate::geometry::{Nm, Point};

/// What a flag may cost right on a wire, and on a branch.
const DIRECT: Cost = 9;
const BRANCH: Cost = 20;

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

/// Stands the flag on the wire of the node's pin, or failing that on a short branch of it.
fn on_wire(design: &Design, canvas: &mut Canvas, node: NodeId, net: NetId) -> Option<()> {
    let index = canvas.ends.iter().position(|end| end.node == node && canvas.islands[end.island].net == net)?;
    let island = Some(canvas.ends[index].island).filter(|_| !design.nodes[node].irregular)?;
    let flag = |mut canvas: Canvas, may_branch: bool| {
        let budget = if may_branch { BRANCH } else { DIRECT };
        let flag = tags::best(design, &canvas, island, Style::Power(Power::Flag), budget, |_| 0)?;
        let stands = !flag.points.is_horizontal() && !flag.tight && (may_branch || flag.path[0].x == flag.at().x);
        canvas.tags.push(flag);
        stands.then_some(canvas)
    };
    let direct = |canvas: Canvas, lengths: &[i64]| {
        let mut longer = lengths.iter().filter_map(|&length| drawn_out(design, &canvas, index, length));
        flag(canvas.clone(), false).or_else(|| longer.find_map(|canvas| flag(canvas, false)))
    };
    *canvas = direct(canvas.clone(), &[8, 10, 14, 18])
        .or_else(|| loosen::with_room(canvas, island, |canvas| direct(canvas, &[8])))
        .or_else(|| flag(canvas.clone(), true))?;
    Some(())
}

/// The canvas with a wire of `length` straight ahead of an end, and its island's tag at the far end of that.
fn drawn_out(design: &Design, canvas: &Canvas, end: usize, length: i64) -> Option<Canvas> {
    let end = Some(canvas.ends[end]).filter(|end| end.out.is_horizontal())?;
    let (mut canvas, far) = (canvas.clone(), end.at + end.out.cells(length));
    canvas.lift_tags(end.island);
    canvas.has_room_for_wire(span(end.at + end.out.cells(1), far), |_| false).then_some(())?;
    canvas.add_wire(end.at, far, end.island);
    tags::add(design, &mut canvas, [end.island].into_iter(), DIRECT, &Lanes::default())?;
    canvas.tags.last().is_some_and(|tag| tag.path[0] == far).then_some(canvas)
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
