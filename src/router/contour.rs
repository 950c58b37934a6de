//! Shapes as the polygon library takes and gives them.

use std::f64::consts::PI;

use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::float::single::SingleFloatOverlay;
use itertools::Itertools;

use crate::geometry::{Nm, Point};
use crate::kicad::board::Shape;

/// The straight pieces that stand for half a circle.
const FACETS: u32 = 8;

/// Corners in millimetres.
pub type Contour = Vec<[f64; 2]>;

/// An outline and its holes.
pub type Island = Vec<Contour>;

/// Contours that together cover everything within `margin` of `shape`.
pub fn grown(shape: &Shape, margin: Nm) -> impl Iterator<Item = Contour> {
    let rim = shape.edges().map(move |edge| capsule(edge, shape.radius + margin));
    rim.chain((shape.core.len() > 2).then(|| core(shape)))
}

/// A polygon's core, turning the same way as a [`capsule`].
pub fn core(shape: &Shape) -> Contour {
    let mut contour: Contour = shape.core.iter().map(|corner| [corner.x.mm(), corner.y.mm()]).collect();
    if contour.iter().circular_tuple_windows().map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>() < 0.0 {
        contour.reverse();
    }
    contour
}

/// Round everything within `radius` of a line.
pub fn capsule((start, end): (Point, Point), radius: Nm) -> Contour {
    let (along, step) = ((end.y - start.y).mm().atan2((end.x - start.x).mm()), PI / f64::from(FACETS));
    let reach = radius.mm() / (step / 2.0).cos();
    let corner = |index: u32| {
        let (centre, angle) = (if index < FACETS { end } else { start }, along + step * (f64::from(index) + 0.5));
        [centre.x.mm() + reach * angle.sin(), centre.y.mm() - reach * angle.cos()]
    };
    (0..2 * FACETS).map(corner).collect()
}

pub fn without(kept: &[Contour], removed: &[Contour]) -> Vec<Island> {
    kept.overlay(&removed, OverlayRule::Difference, FillRule::NonZero)
}

pub fn with(islands: &[Island], added: &[Contour]) -> Vec<Island> {
    islands.overlay(&added, OverlayRule::Union, FillRule::NonZero)
}

/// One polygon, with the holes joined to the outline by slits of no width as in KiCad's fills.
pub fn shape(island: &Island) -> Shape {
    let loops = island.iter().flat_map(|contour| contour.iter().chain([&contour[0], &island[0][0]]));
    Shape::polygon(loops.map(|&[x, y]| Point::from_mm(x, y)).dedup().collect())
}
