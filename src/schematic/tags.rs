//! Tags: the labels, power symbols and flags that name an island.

use std::sync::LazyLock;

use super::canvas::{Canvas, Cost, End, IslandId, Wire, points_of};
use super::design::{Design, Net};
use super::extent;
use super::lanes::Lanes;
use super::pose::{Dir, GRID, cells, span};
use super::power::Power;
use super::text::{self, SIZE};
use super::write::Shape;
use crate::circuit::PinKind;
use crate::geometry::{Nm, Point, Rect};

/// A label of this size fits between two wires at the pitch of pins.
const SMALL: Nm = Nm::from_mm(1.0);

/// The price of a tag that was put straight ahead of its pin, with no search.
const AHEAD: Cost = 41;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Label(Shape),
    Power(Power),
}

#[derive(Debug, Clone, Copy)]
pub struct Tag {
    pub island: IslandId,
    pub style: Style,
    /// From a point of the island, round at most one corner, to the tag.
    pub path: [Point; 3],
    pub points: Dir,
    /// A small label, or a power symbol whose name runs on in its direction.
    pub tight: bool,
    pub solids: [Rect; 2],
    pub cost: Cost,
}

impl Tag {
    pub fn at(&self) -> Point {
        self.path[2]
    }

    pub fn moved(self, by: Point) -> Self {
        Self { path: self.path.map(|point| point + by), solids: self.solids.map(|solid| solid.moved(by)), ..self }
    }

    pub fn size(&self) -> Nm {
        if self.tight { SMALL } else { SIZE }
    }

    pub fn wires(&self) -> impl Iterator<Item = Wire> {
        let legs = self.path.windows(2).filter(|leg| leg[0] != leg[1]);
        legs.map(|leg| Wire { line: span(leg[0], leg[1]), island: self.island })
    }

    pub fn new(net: &Net, island: IslandId, style: Style, path: [Point; 3], points: Dir, tight: bool) -> Self {
        let mut tag = Self { island, style, path, points, tight, solids: Default::default(), cost: 0 };
        tag.solids = match style {
            Style::Label(shape) => {
                let width = net.width * tag.size().0 / SIZE.0;
                [extent::label(path[2], points, width, tag.size(), shape); 2]
            }
            Style::Power(Power::Flag) => Power::extent(path[2], points, tight, text::width(Power::Flag.name(), SIZE)),
            Style::Power(_) => Power::extent(path[2], points, tight, net.width),
        };
        tag
    }
}

/// A way to lead from an island to its tag, for a tag that should point up or to the right.
#[derive(Clone, Copy)]
struct Lead {
    legs: [(Dir, i64); 2],
    points: Dir,
    tight: bool,
    cost: Cost,
}

fn lead(cost: Cost, first: (Dir, i64), second: (Dir, i64), points: Dir, tight: bool) -> Lead {
    Lead { legs: [first, second], points, tight, cost }
}

static POWER_LEADS: LazyLock<Vec<Lead>> = LazyLock::new(|| {
    let none = (Dir::Up, 0);
    let mut leads: Vec<_> = [0, 2, 4, 6, 8].map(|up| lead(up * 2, (Dir::Up, up), none, Dir::Up, false)).into();
    for side in [Dir::Right, Dir::Left] {
        for out in [2, 4, 6, 8, 10, 14] {
            leads.extend([0, 2, 4].map(|up| lead(1 + out + up * 2, (side, out), (Dir::Up, up), Dir::Up, false)));
            leads.push(lead(10 + out * 2, (Dir::Up, 2), (side, out), Dir::Up, false));
            leads.push(lead(20 + out, (Dir::Down, 2), (side, out), Dir::Up, false));
        }
        leads.extend([0, 2].map(|out| lead(20 + out, (side, out), none, side, false)));
    }
    leads.extend([lead(26, none, none, Dir::Up, true), lead(34, none, none, Dir::Down, false)]);
    leads.sort_by_key(|lead| lead.cost);
    leads
});

static LABEL_LEADS: LazyLock<Vec<Lead>> = LazyLock::new(|| {
    let none = (Dir::Up, 0);
    let mut leads = Vec::new();
    for (side, against) in [(Dir::Right, 0), (Dir::Left, 2)] {
        leads.extend([0, 2, 4, 6].map(|out| lead(against + out, (side, out), none, side, false)));
        for (aside, below) in [(Dir::Up, 0), (Dir::Down, 2)] {
            leads.extend([2, 4, 6].map(|out| lead(against + below + 1 + out * 2, (aside, out), none, side, false)));
            leads.push(lead(against + below + 18, (aside, 1), none, side, true));
        }
    }
    leads.extend([Dir::Up, Dir::Down].map(|aside| lead(22, none, none, aside, false)));
    leads.sort_by_key(|lead| lead.cost);
    leads
});

/// The tag that an island needs: none when it is the whole of a net without a name.
pub fn needed(design: &Design, canvas: &Canvas, island: IslandId) -> Option<Style> {
    let own = canvas.islands[island];
    let net = &design.nets[own.net];
    let is_whole = !net.named && own.ports == net.ports.len();
    let put_off = canvas.defers_names && net.is_local;
    if own.ports == 0 || own.ports > 1 && (is_whole || put_off) {
        return None;
    }
    let has = |kind| canvas.ends_of(island).any(|end| end.kind == kind);
    Some(net.power.map_or_else(
        || {
            Style::Label(match () {
                () if has(PinKind::Output) => Shape::Output,
                () if has(PinKind::Bidirectional) || has(PinKind::TriState) => Shape::Bidirectional,
                () if has(PinKind::Input) || net.has_output => Shape::Input,
                () => Shape::Passive,
            })
        },
        Style::Power,
    ))
}

/// A tag straight ahead of a pin, past whatever its own symbol has there. It keeps within the pin's own row.
pub fn ahead(design: &Design, canvas: &Canvas, end: End, style: Style) -> Tag {
    let (net, tight) = (&design.nets[canvas.islands[end.island].net], matches!(style, Style::Power(_)));
    let at = |length: i64| {
        let far = end.at + end.out.cells(length);
        let in_row = end.out.is_horizontal() && !tight;
        Tag {
            cost: if in_row { 0 } else { AHEAD },
            ..Tag::new(net, end.island, style, [end.at, far, far], end.out, tight)
        }
    };
    let clear = |tag: &Tag| {
        tag.solids.iter().all(|solid| !canvas.solids.iter().any(|(_, other)| other.overlaps(*solid)))
            && tag.wires().all(|wire| canvas.has_room_for_wire(wire.line, |other| other.island == end.island))
    };
    let lengths = [0, 2, 4, 6].into_iter().skip(usize::from(end.at == end.pin || canvas.islands[end.island].ports > 1));
    lengths.filter(|_| !design.nodes[end.node].irregular).map(at).find(clear).unwrap_or_else(|| at(0))
}

/// The best place for a tag on `island` that costs less than `budget`. `toll` prices the room that it takes.
pub fn best(
    design: &Design,
    canvas: &Canvas,
    island: IslandId,
    style: Style,
    budget: Cost,
    toll: impl Fn(Rect) -> Cost,
) -> Option<Tag> {
    let own = canvas.islands[island];
    let lines = canvas.lines_of(island);
    let (leads, turn_over, turn_back) = match style {
        Style::Label(_) => (&*LABEL_LEADS, false, own.heading == Dir::Left),
        Style::Power(_) => (&*POWER_LEADS, design.nets[own.net].pull() == Some(Dir::Down), own.heading == Dir::Left),
    };
    let turn = |dir: Dir| if if dir.is_horizontal() { turn_back } else { turn_over } { dir.opposite() } else { dir };

    let wires: Vec<Wire> = canvas.all_wires().into_iter().filter(|wire| wire.island == island).collect();
    let branches = |point: Point| -> Vec<Dir> {
        let wired =
            |dir: &Dir| wires.iter().any(|wire| wire.line.contains(point) && wire.line.contains(point + dir.cells(1)));
        let pins = canvas.ends_of(island).filter(|end| end.pin == point).map(|end| end.out.opposite());
        Dir::ALL.into_iter().filter(wired).chain(pins).collect()
    };
    let mut points: Vec<Point> = lines.iter().flat_map(|&line| points_of(line).step_by(2).chain([line.max])).collect();
    // A supply stands where its trunk begins or ends, a label where the signal leaves.
    points
        .sort_by_key(|point| (if turn_back { point.x } else { -point.x }, if turn_over { -point.y } else { point.y }));
    points.dedup();
    let tagged = |point| canvas.tags.iter().any(|tag| tag.island == island && tag.path[0] == point);
    let starts: Vec<_> =
        points.into_iter().filter(|&point| !tagged(point)).map(|point| (point, branches(point))).collect();

    let mut found: Option<Tag> = None;
    for lead in leads {
        let [(first, out), (second, up)] = lead.legs.map(|(dir, length)| (turn(dir), length));
        let leaves = if out > 0 { first } else { turn(lead.points) };
        for (start, taken) in &starts {
            let straight = taken.contains(&leaves.opposite());
            let crowd = match taken.len() {
                0 | 1 if straight => 0,
                0 | 1 if out == 0 => 1,
                // A symbol pushed aside from the end of an upright lead looks like a mistake.
                0 | 1 if matches!(style, Style::Power(_)) && first.is_horizontal() => 16,
                0 | 1 => 4,
                2 => 2 + Cost::from(!straight),
                _ => 6,
            };
            let on_the_pin =
                out == 0 && matches!(style, Style::Label(_)) && canvas.ends_of(island).any(|end| end.pin == *start);
            let backwards = style == Style::Label(Shape::Output) && lead.points == Dir::Left;
            let crowd = crowd + 3 * Cost::from(on_the_pin) + 8 * Cost::from(backwards);
            let limit = found.map_or(budget, |tag| tag.cost);
            if lead.cost >= limit {
                return found;
            }
            let on_its_side = matches!(style, Style::Label(_)) || leaves != turn(Dir::Up);
            if lead.cost + crowd >= limit
                || taken.contains(&leaves)
                || out == 0 && on_its_side && (taken.len() > 1 || !straight)
            {
                continue;
            }
            let corner = *start + first.cells(out);
            let path = [*start, corner, corner + second.cells(up)];
            let mut tag = Tag::new(&design.nets[own.net], island, style, path, turn(lead.points), lead.tight);
            tag.cost = lead.cost + crowd + toll(tag.solids[0].union(tag.solids[1]));
            let beyond = span(*start + first.cells(out.min(1)), corner);
            let fits = || {
                tag.solids.iter().all(|&solid| canvas.has_room_for(solid))
                    && !canvas.any_wire(|wire| wire.island != island && wire.line.contains(*start))
                    && (out == 0 || canvas.has_room_for_wire(beyond, |_| false))
                    && (up == 0 || canvas.has_room_for_wire(span(corner, path[2]), |_| false))
            };
            if tag.cost < limit && fits() {
                let in_row = out == 0 && matches!(style, Style::Label(_));
                tag.cost += 6 * Cost::from(!in_row && tag.solids.iter().any(|&solid| canvas.has_text_near(solid)));
                let caption = tag.solids[1].grown(GRID);
                let on_a_body =
                    || canvas.solids.iter().any(|(_, solid)| solid.height() > cells(4) && solid.overlaps(caption));
                tag.cost += 8 * Cost::from(matches!(style, Style::Power(_)) && on_a_body());
                found = Some(tag).filter(|tag| tag.cost < limit).or(found);
            }
        }
    }
    found
}

/// Gives each of `islands` the tag that it needs, for less than `budget` in all.
pub fn add(
    design: &Design,
    canvas: &mut Canvas,
    islands: impl Iterator<Item = IslandId>,
    budget: Cost,
    lanes: &Lanes,
) -> Option<Cost> {
    let mut cost = 0;
    for island in islands {
        if let Some(style) = needed(design, canvas, island) {
            let net = canvas.islands[island].net;
            let tag = best(design, canvas, island, style, budget - cost, |solid| lanes.toll(solid, Some(net)))?;
            cost += tag.cost;
            canvas.tags.push(tag);
        }
    }
    Some(cost)
}

/// Moves each tag to a better place, if the drawing as it now stands has one.
pub fn settle(design: &Design, canvas: &mut Canvas, toll: impl Fn(IslandId, Rect) -> Cost) {
    for index in 0..canvas.tags.len() {
        let old = canvas.tags[index];

        if old.cost > 0 && canvas.ends_of(old.island).all(|end| !design.nodes[end.node].irregular) {
            canvas.tags.remove(index);
            let new = best(design, canvas, old.island, old.style, old.cost + 7, |solid| toll(old.island, solid));
            canvas.tags.insert(index, new.unwrap_or(old));
        }
    }
}
