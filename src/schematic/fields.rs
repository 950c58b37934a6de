//! Where a part's reference and value stand.

use super::canvas::{Canvas, Cost, Placed};
use super::design::{Design, Node, NodeId};
use super::pose::{Dir, Pose, cells, snap_down, snap_out, snap_up, span};
use super::text::{SIZE, Spot};
use crate::geometry::{Nm, Point, Rect};

/// The price of a wire between a part and its fields.
const PARTED: Cost = 24;

/// The places for the two fields of a part that stands at the origin, best first.
pub fn choices(node: &Node, pose: Pose) -> Vec<(Cost, [Spot; 2])> {
    let body = pose.rect(node.body);
    let around = snap_out(Rect { min: body.min - Point::from_mm(0.9, 1.1), max: body.max + Point::from_mm(0.9, 1.1) });
    let (left, right, top, bottom) = (around.min.x, around.max.x, around.min.y, around.max.y);
    let nearest = |length: Nm| snap_down(length + cells(1) / 2);
    let lead = node.ports.first().filter(|_| node.is_two_pin()).map(|port| (pose.point(port.at), pose.dir(port.out)));
    let mut middle = Point::new(nearest(body.centre().x), nearest(body.centre().y));
    if let (Some((at, _)), Some(other)) = (lead, node.ports.get(1)) {
        let centre = Rect { min: at, max: pose.point(other.at) }.centre();
        middle = Point::new(nearest(centre.x), nearest(centre.y));
    }
    let line = cells(2);
    let running = |x, y, runs| Spot::running(Point::new(x, y), runs);
    let stack = |x, y, runs| [running(x, y, runs), running(x, y + line, runs)];
    let centred = |first, second| [first, second].map(|y| Spot::centred(Point::new(middle.x, y)));
    let (beside_right, beside_left) =
        (stack(right, middle.y - cells(1), Dir::Right), stack(left, middle.y - cells(1), Dir::Left));
    let (above, below, astride) = (centred(top - line, top), centred(bottom, bottom + line), centred(top, bottom));
    let row = |y| {
        let start = snap_down(middle.x - (node.widths[0] + node.widths[1]) / 2);
        [running(start, y, Dir::Right), running(start + snap_up(node.widths[0] + cells(1) / 2), y, Dir::Right)]
    };
    match lead {
        Some((_, out)) if out.is_horizontal() => {
            let on_wire = |y| [running(left, y, Dir::Left), running(right, y, Dir::Right)];
            vec![
                (0, above),
                (2, astride),
                (6, below),
                (6, row(top)),
                (9, row(bottom)),
                (12, on_wire(middle.y - cells(1))),
            ]
        }
        Some(_) => vec![
            (0, beside_right),
            (7, beside_left),
            (14, stack(right, middle.y + cells(1), Dir::Right)),
            (14, stack(right, middle.y - cells(3), Dir::Right)),
        ],
        None => {
            let (inner_left, inner_right) = (snap_down(body.min.x), snap_up(body.max.x));
            let upright = || {
                node.ports.iter().filter(|port| !pose.dir(port.out).is_horizontal()).map(|port| pose.point(port.at).x)
            };
            let past = upright().max().map_or(middle.x, |x| x + line);
            let before = upright().min().map_or(middle.x, |x| x - line);
            let side = if node.role.is_transistor() { 0 } else { 6 };
            let mut choices = vec![
                (1, above),
                (2, stack(inner_left, top - line, Dir::Right)),
                (2, stack(past, top - line, Dir::Right)),
                (3, stack(before, top - line, Dir::Left)),
                (3, stack(inner_right, top - line, Dir::Left)),
                (4, below),
                (4, stack(past, bottom, Dir::Right)),
                (5, stack(before, bottom, Dir::Left)),
                (side, beside_right),
                (side, beside_left),
                (7, stack(right, top - line, Dir::Right)),
                (7, stack(right, bottom, Dir::Right)),
                (8, stack(left, top - line, Dir::Left)),
                (8, stack(left, bottom, Dir::Left)),
            ];
            choices.sort_by_key(|(cost, _)| *cost);
            choices
        }
    }
}

fn extents(node: &Node, spots: [Spot; 2]) -> [Rect; 2] {
    let [mut reference, value] = [0, 1].map(|index| spots[index].extent(node.widths[index], SIZE));
    // No wire may pass between the two lines.
    if spots[1].at.y - spots[0].at.y == cells(2) {
        reference.max.y = value.min.y;
    }
    [reference, value]
}

/// The cheapest of `choices` that is free when the part stands `at` that point.
pub fn best(
    canvas: &Canvas,
    node: &Node,
    choices: &[(Cost, [Spot; 2])],
    at: Point,
    toll: impl Fn(Rect) -> Cost,
) -> Option<(Cost, [Spot; 2])> {
    let mut found: Option<(Cost, [Spot; 2])> = None;
    for &(cost, spots) in choices {
        let spots = spots.map(|spot| spot.moved(at));
        let rects = extents(node, spots);
        if found.is_some_and(|(best, _)| best <= cost) {
            break;
        }
        if rects.iter().all(|&rect| canvas.has_room_for(rect)) {
            let between = span(at, Point::new(spots[0].at.x, at.y));
            let parted = node.is_two_pin() && canvas.wires.iter().any(|wire| wire.line.overlaps(between));
            let cost = cost + toll(rects[0]).max(toll(rects[1])) + PARTED * Cost::from(parted);
            found = found.filter(|&(best, _)| best <= cost).or(Some((cost, spots)));
        }
    }
    found
}

pub fn add(design: &Design, canvas: &mut Canvas, node: NodeId, pose: Pose, spots: [Spot; 2]) {
    canvas.placed.push(Placed { node, pose, fields: spots, field_solids: extents(&design.nodes[node], spots) });
}

/// Moves the fields of each part to the best place that the drawing as it now stands has for them.
pub fn settle(design: &Design, canvas: &mut Canvas, toll: impl Fn(Rect) -> Cost) {
    for index in 0..canvas.placed.len() {
        let old = canvas.placed.remove(index);
        let node = &design.nodes[old.node];

        let grazed = |rect: Rect| {
            let wider =
                Rect { min: rect.min + Dir::Left.by(cells(2) / 3), max: rect.max + Dir::Right.by(cells(2) / 3) };
            canvas.wires.iter().any(|wire| wider.overlaps(wire.line))
        };
        let price = |rect: Rect| toll(rect) + 6 * Cost::from(canvas.has_text_near(rect)) + 4 * Cost::from(grazed(rect));
        let choices = choices(node, old.pose.unmoved());
        let spots = best(canvas, node, &choices, old.pose.at, price).map_or(old.fields, |(_, spots)| spots);
        canvas.placed.insert(index, Placed { fields: spots, field_solids: extents(node, spots), ..old });
    }
}

/// Above everything that is drawn, where there is always room.
pub fn overhead(canvas: &Canvas) -> [Spot; 2] {
    let corner = snap_out(canvas.bounds()).min;
    [4, 2].map(|up| Spot::running(corner + Dir::Up.cells(up), Dir::Right))
}
