//! Puts each PWR_FLAG beside the part through which power enters.

use super::canvas::{Canvas, Island, Reach};
use super::design::{Design, NetId, NodeId};
use super::pose::Dir;
use super::power::Power;
use super::tags::{self, Style, Tag};
use super::write::Shape;
use crate::geometry::Point;

/// Adds flags to `clusters` where there is room on a wire. Each other flag is returned as a small cluster of its own,
/// with the node that it should stand near.
pub fn place(design: &Design, clusters: &mut [Canvas]) -> Vec<(NodeId, Canvas)> {
    let mut apart = Vec::new();
    for (net, node) in design.nets.iter().enumerate().filter_map(|(id, net)| Some((id, net.flag?))) {
        let on_wire = |canvas: &mut Canvas| {
            let end = canvas.ends.iter().find(|end| end.node == node && canvas.islands[end.island].net == net)?;
            let wired = canvas.islands[end.island].ports > 1 && !design.nets[net].is_ground();
            let tag = wired.then(|| tags::best(design, canvas, end.island, Style::Power(Power::Flag), 12, |_| 0))??;
            canvas.tags.push(tag);
            Some(())
        };
        if clusters.iter_mut().find_map(on_wire).is_none() {
            apart.push((node, alone(design, net)));
        }
    }
    apart
}

fn alone(design: &Design, id: NetId) -> Canvas {
    let net = &design.nets[id];
    let (style, points) =
        net.power.map_or((Style::Label(Shape::Passive), Dir::Right), |power| (Style::Power(power), power.points()));
    let (flag, end) = (Point::default(), points.cells(2));
    let flag_points = if points == Dir::Up { Dir::Down } else { Dir::Up };
    Canvas {
        islands: vec![Island { net: id, ports: 0, heading: Dir::Right, reach: Reach::Nothing }],
        tags: vec![
            Tag::new(net, 0, style, [flag, end, end], points, false),
            Tag::new(net, 0, Style::Power(Power::Flag), [flag; 3], flag_points, false),
        ],
        ..Canvas::default()
    }
}
