//! Drawn lines, filled figures and text, as shapes.

use itertools::Itertools;

use super::shape::{Shape, arc_about, arc_through};
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::sexpr::Node;

/// A line, arc, circle, rectangle, polygon or curve. A closed one ends where it starts.
pub(super) struct Figure {
    pub path: Vec<Point>,
    pub width: Nm,
    pub filled: bool,
}

impl Figure {
    pub fn read(node: &Node) -> Option<Self> {
        let kind = node.head().strip_prefix("gr_").or(node.head().strip_prefix("fp_"))?;
        let point = |name| node.child(name)?.point();
        let path = match kind {
            "line" => vec![point("start")?, point("end")?],
            "arc" => match point("mid") {
                Some(middle) => arc_through(point("start")?, middle, point("end")?),
                // KiCad reads an old arc that ends where it starts as a whole circle.
                None => match node.child("angle")?.number(0)? {
                    0.0 => arc_about(point("start")?, point("end")?, 360.0),
                    degrees => arc_about(point("start")?, point("end")?, -degrees),
                },
            },
            "circle" => arc_about(point("center").or(point("start"))?, point("end")?, 360.0),
            "rect" => {
                let bounds = Rect::around([point("start")?, point("end")?])?;
                closed(rectangle(bounds, node.child("radius").and_then(|radius| radius.length(0)).unwrap_or_default()))?
            }
            "poly" => closed(corners(node))?,
            "curve" => bezier(corners(node).try_into().ok()?),
            _ => return None,
        };
        let width = node.child("stroke").unwrap_or(node).child("width").and_then(|width| width.length(0));
        let width = width.unwrap_or_default().max(Nm(0));
        let filled = match node.value("fill") {
            Some(fill) => !["no", "none"].contains(&&*fill),
            None => kind == "poly" || width.0 == 0,
        };
        Some(Self { path, width, filled: filled && ["circle", "rect", "poly"].contains(&kind) })
    }

    pub fn shapes(&self) -> Vec<Shape> {
        if self.filled {
            return vec![Shape { core: self.path.clone(), radius: self.width / 2 }];
        }
        self.path.iter().tuple_windows().map(|(&start, &end)| Shape::line(start, end, self.width)).collect()
    }
}

fn closed(mut corners: Vec<Point>) -> Option<Vec<Point>> {
    corners.push(*corners.first()?);
    Some(corners)
}

fn rectangle(bounds: Rect, radius: Nm) -> Vec<Point> {
    let Rect { min, max } = bounds.grown(-radius);
    let centres = [min, Point::new(min.x, max.y), max, Point::new(max.x, min.y)];
    let round =
        |(centre, turned): (Point, f64)| arc_about(centre, centre + Point::new(Nm(0), -radius).rotated(turned), 90.0);
    centres.into_iter().zip([0.0, 90.0, 180.0, 270.0]).flat_map(round).dedup().collect()
}

fn bezier(controls: [Point; 4]) -> Vec<Point> {
    let at = |step: i32| {
        let (t, s) = (f64::from(step) / 32.0, 1.0 - f64::from(step) / 32.0);
        let weights = [s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t];
        let weighted =
            controls.iter().zip(weights).map(|(point, by)| Point::from_mm(point.x.mm() * by, point.y.mm() * by));
        weighted.fold(Point::default(), |sum, point| sum + point)
    };
    (0..=32).map(at).collect()
}

/// The points of a node's `(pts ...)`.
pub(super) fn corners(node: &Node) -> Vec<Point> {
    let read = |item: &Node| match item.head() {
        "arc" => {
            Some(arc_through(item.child("start")?.point()?, item.child("mid")?.point()?, item.child("end")?.point()?))
        }
        _ => Some(vec![item.point()?]),
    };
    node.child("pts").into_iter().flat_map(Node::args).filter_map(read).flatten().collect()
}

/// Advances of the Hershey letters from space to tilde, on which KiCad's font is built, in 21sts of the text's size.
const ADVANCES: [u8; 95] = [
    16, 10, 16, 21, 20, 24, 26, 10, 14, 14, 16, 26, 10, 26, 10, 22, 20, 20, 20, 20, 20, 20, 20, 20, 20, 20, 10, 10, 26,
    26, 26, 18, 27, 18, 21, 21, 21, 19, 18, 21, 22, 10, 16, 21, 17, 24, 22, 22, 21, 22, 21, 20, 16, 22, 18, 24, 20, 18,
    20, 14, 14, 14, 12, 16, 8, 19, 19, 18, 19, 18, 12, 19, 19, 10, 10, 17, 11, 28, 19, 19, 19, 19, 13, 17, 12, 19, 16,
    22, 17, 16, 17, 14, 20, 14, 15,
];

/// The width of one line in KiCad's stroke font, with letters `size` wide.
pub fn text_width(line: &str, size: Nm) -> Nm {
    let advance = |letter: char| ADVANCES.get((letter as usize).wrapping_sub(32)).map_or(30, |&width| i64::from(width));
    size * line.chars().map(advance).sum::<i64>() / 21
}

/// A box round each line of a text whose anchor is at `at` on the board.
pub(super) fn text_shapes(node: &Node, text: &str, at: Point) -> Option<Vec<Shape>> {
    if let Some(cache) = node.child("render_cache") {
        return Some(
            cache.children("polygon").map(corners).filter(|core| !core.is_empty()).map(Shape::polygon).collect(),
        );
    }
    let effects = node.child("effects")?;
    let font = effects.child("font")?;
    let (height, width) = (font.child("size")?.length(0)?, font.child("size")?.length(1)?);
    let pen = font.child("thickness").and_then(|thickness| thickness.length(0)).unwrap_or(width / 6);
    let justified = |word| effects.child("justify").is_some_and(|justify| justify.flag(word));
    let degrees = node.child("at")?.number(2).unwrap_or_default();
    let share = |length: Nm, share: f64| Nm::from_mm(length.mm() * share);
    let below_first = 1.61 * (text.lines().count().max(1) - 1) as f64;
    let first_middle = match (justified("top"), justified("bottom")) {
        (true, _) => 0.55,
        (_, true) => -0.62 - below_first,
        _ => -0.03 - below_first / 2.0,
    };
    let line_box = |(index, line): (usize, &str)| {
        let length = text_width(line, width);
        let side = f64::from(i8::from(justified("left")) - i8::from(justified("right")));
        let x = share(length + pen, if justified("mirror") { -side } else { side } / 2.0);
        let above = if line.contains(|letter: char| !letter.is_ascii_alphanumeric() && !" .,-+:".contains(letter)) {
            0.8
        } else {
            0.58
        };
        let below = if line.contains(|letter| "gjpqyQ,;_()[]{}/\\|@$#".contains(letter)) { 0.92 } else { 0.58 };
        let y = share(height, first_middle + 1.61 * index as f64 + (below - above) / 2.0);
        let slant = if font.flag("italic") { height / 4 } else { Nm(0) };
        let size = Point::new(length + slant + pen, share(height, above + below) + pen);
        Shape::rounded(size, pen / 2).placed(Point::new(x, y), 0.0).placed(at, degrees)
    };
    Some(text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()).map(line_box).collect())
}
