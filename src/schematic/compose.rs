//! Draws a figure on a canvas of its own, and grafts such a canvas onto a cluster.

use itertools::Itertools;

use super::attach::LABELS;
use super::canvas::{Canvas, Cost, IslandId};
use super::design::{Design, NetId, NodeId, Port};
use super::figures::Figure;
use super::lanes::Lanes;
use super::pose::{Dir, Pose, cells, span};
use super::{fields, place, route, tags};
use crate::geometry::Point;

/// How many cells from its pins a figure may stand, across and down.
const REACH: (i64, i64) = (60, 20);
/// The places that are drawn in full.
const TRIALS: usize = 8;

/// The figure in each way that it may face, unless its symbols leave no room for its wires, fields and tags.
pub fn draw(design: &Design, figure: &Figure) -> Vec<Canvas> {
    let mirrors = &Pose::ALL[..if figure.reversible { 4 } else { 1 }];
    let mirrored = |&mirror: &Pose| {
        let members = figure.members.iter().map(|&(id, pose)| (id, pose.then(mirror))).collect_vec();
        draw_members(design, figure, &members)
    };
    mirrors.iter().filter_map(mirrored).collect()
}

fn draw_members(design: &Design, figure: &Figure, members: &[(NodeId, Pose)]) -> Option<Canvas> {
    let mut canvas = Canvas::default();
    for &(id, pose) in members {
        let (node, first) = (&design.nodes[id], canvas.ends.len());
        let solids = node.solids(pose);
        let stub_is_free =
            |port: &Port| canvas.has_room_for_wire(span(pose.point(port.at), pose.point(port.end())), |_| false);
        if !solids.iter().all(|&solid| canvas.has_room_for(solid)) || !node.ports.iter().all(stub_is_free) {
            return None;
        }
        place::put(design, &mut canvas, id, pose, solids.into_iter(), Dir::Right);
        place::join_own_pins(design, &mut canvas, first);
    }
    for &(id, net, length) in &figure.leads {
        let index = canvas.ends.iter().position(|end| end.node == id && canvas.islands[end.island].net == net)?;
        let old = canvas.ends[index];
        let far = old.at + old.out.cells(length);
        if !canvas.has_room_for_wire(span(old.at, far), |wire| wire.island == old.island) || old.at != old.pin {
            return None;
        }
        canvas.ends[index].at = far;
        canvas.add_wire(old.pin, far, old.island);
    }
    let signals = canvas.islands.iter().map(|island| island.net).filter(|&net| design.nets[net].is_signal());
    for net in signals.chain(figure.rails.iter().map(|&(net, _)| net)).unique().collect_vec() {
        let islands = canvas.islands_of(net).collect_vec();
        for &island in &islands[1..] {
            route::connect(&mut canvas, island, islands[0], LABELS, &Lanes::default())?;
        }
        let first = &mut canvas.islands[islands[0]];
        first.heading = if figure.inputs.contains(&net) { Dir::Left } else { first.heading };
        first.reach = figure.rails.iter().find(|(rail, _)| *rail == net).map_or(first.reach, |&(_, reach)| reach);
    }
    for &(id, pose) in members {
        let node = &design.nodes[id];
        let (_, spots) = fields::best(&canvas, node, &fields::choices(node, pose.unmoved()), pose.at, |_| 0)?;
        fields::add(design, &mut canvas, id, pose, spots);
    }
    let islands = 0..canvas.islands.len();
    tags::add(design, &mut canvas, islands, LABELS, &Lanes::default())?;
    Some(canvas)
}

/// The canvas with `figure` beside `island`, wired to it and to the figure's other signals where they are drawn.
pub fn graft(
    design: &Design,
    canvas: &Canvas,
    island: IslandId,
    figure: &Canvas,
    lanes: &Lanes,
    budget: Cost,
) -> Option<(Cost, Canvas)> {
    let (mut base, mut figure) = (canvas.clone(), figure.clone());
    let net = canvas.islands[island].net;
    let goal = |own: NetId| if own == net { Some(island) } else { canvas.islands_of(own).next() };
    let signals =
        figure.islands.iter().map(|own| own.net).unique().filter(|&own| own == net || design.nets[own].is_wired());
    let joints: Vec<(IslandId, IslandId)> =
        signals.filter_map(|own| Some((figure.islands_of(own).next()?, goal(own)?))).collect();
    for &(own, goal) in &joints {
        figure.lift_tags(own);
        base.lift_tags(goal);
    }

    let (side, room) = (canvas.islands[island].heading, figure.bounds().grown(cells(1)));
    let nearest = |own: IslandId| {
        let corners = figure.lines_of(own).into_iter().flat_map(|line| [line.min, line.max]);
        let inwards = |point: &Point| if side == Dir::Left { point.x } else { -point.x };
        corners.max_by_key(|point| (inwards(point), (point.y - room.centre().y).abs())).unwrap_or_default()
    };
    let leads = joints.iter().map(|&(own, goal)| (nearest(own), base.lines_of(goal))).collect_vec();
    let origin = canvas.ends_of(island).next()?.at - nearest(figure.islands_of(net).next()?);
    let steps = (0..REACH.0).step_by(2).cartesian_product(-REACH.1..=REACH.1);
    let guess = |shift: Point| leads.iter().map(|(from, lines)| route::least(*from + shift, lines)).sum::<Cost>();
    let shifts = steps.map(|(out, down)| origin + side.cells(out) + Dir::Down.cells(down));
    let free = shifts.map(|shift| (guess(shift) + lanes.toll(room.moved(shift), None), shift));
    let free = free.filter(|&(least, _)| least < budget).sorted();

    let mut best: Option<(Cost, Canvas)> = None;
    // The trials are spread out, because places further off leave more room for labels.
    let mut tried: Vec<Point> = Vec::new();
    for (least, shift) in free.filter(|&(_, shift)| base.has_room_for(room.moved(shift))) {
        let limit = best.as_ref().map_or(budget, |(cost, _)| *cost);
        if least >= limit || tried.len() == TRIALS {
            break;
        }
        if tried.iter().any(|&other| other.distance(shift) < cells(4)) {
            continue;
        }
        tried.push(shift);
        let drawn = || {
            let (mut drawn, mut cost) = (base.clone(), lanes.toll(room.moved(shift), None));
            drawn.append(&figure, shift);
            for &(own, goal) in &joints {
                cost += route::connect(&mut drawn, base.islands.len() + own, goal, LABELS.min(limit - cost), lanes)?;
            }
            cost += tags::add(design, &mut drawn, joints.iter().map(|&(_, goal)| goal), limit - cost, lanes)?;
            Some((cost, drawn))
        };
        best = drawn().or(best);
    }
    best
}
