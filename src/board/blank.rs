//! A new board's file: its stack, outline and pours around the placed footprints.

use itertools::Itertools;

use super::Edge;
use super::mouth::loose_ends;
use super::nets::Nets;
use super::place::plane::Mm2;
use super::pours::Pours;
use super::profile::Profile;
use super::stamp::{VERSION, tidy, uuid};
use crate::geometry::{Nm, Point, Rect};
use crate::kicad::board::Footprint;
use crate::kicad::sexpr::Quoted;

const CORNER_RADIUS: Nm = Nm::from_mm(1.5);
const THICKNESS: Nm = Nm::from_mm(1.6);
const OUNCE: f64 = 0.035;
const OTHER_LAYERS: &str = r#"(9 "F.Adhes" user "F.Adhesive") (11 "B.Adhes" user "B.Adhesive") (13 "F.Paste" user)
    (15 "B.Paste" user) (5 "F.SilkS" user "F.Silkscreen") (7 "B.SilkS" user "B.Silkscreen") (1 "F.Mask" user) (3 "B.Mask" user)
    (17 "Dwgs.User" user "User.Drawings") (19 "Cmts.User" user "User.Comments") (21 "Eco1.User" user "User.Eco1")
    (23 "Eco2.User" user "User.Eco2") (25 "Edge.Cuts" user) (27 "Margin" user) (31 "F.CrtYd" user "F.Courtyard")
    (29 "B.CrtYd" user "B.Courtyard") (35 "F.Fab" user) (33 "B.Fab" user)"#;

pub struct Blank<'a> {
    pub name: &'a str,
    pub bounds: Rect,
    pub round: bool,
    pub layers: u8,
    pub profile: &'a Profile,
    pub nets: &'a Nets,
}

/// The UUID of the outline's piece number `index`, by which a later build knows that the outline is still ours.
pub fn outline_id(index: usize) -> String {
    uuid(&["outline", &index.to_string()])
}

/// Where a board of `size` has its corner, so that it lies in the middle of the page.
pub fn corner(size: Mm2) -> Mm2 {
    Mm2 { x: (148.0 - size.x / 2.0).max(20.0), y: (95.0 - size.y / 2.0).max(20.0) }.snapped(5.0)
}

pub fn xy(head: &str, point: Point) -> String {
    format!("({head} {} {})", point.x, point.y)
}

impl Blank<'_> {
    /// `footprints` are their texts, and `lands` their geometry.
    pub fn text(&self, footprints: &[String], lands: &[Footprint]) -> String {
        let inner = if self.layers == 4 { r#"(4 "In1.Cu" power) (6 "In2.Cu" mixed)"# } else { "" };
        let far = self.bounds.max;
        let paper = [("A4", 285.0, 165.0), ("A3", 410.0, 250.0), ("A2", 580.0, 375.0)];
        let paper = paper.iter().find(|(_, x, y)| far.x.mm() < *x && far.y.mm() < *y).map_or("A0", |(name, ..)| name);
        let origin = Point::new(self.bounds.min.x, far.y);
        tidy(&format!(
            r#"(kicad_pcb (version {VERSION}) (generator "pipeline") (generator_version "{}")
            (general (thickness {THICKNESS}) (legacy_teardrops no)) (paper "{paper}") (title_block (title {}))
            (layers (0 "F.Cu" signal) {inner} (2 "B.Cu" signal) {OTHER_LAYERS})
            (setup {} (pad_to_mask_clearance 0) (allow_soldermask_bridges_in_footprints no) (tenting (front yes) (back yes)) {} {})
            {} {} {} (embedded_fonts no))"#,
            env!("CARGO_PKG_VERSION"),
            Quoted(self.name),
            self.stack(),
            xy("aux_axis_origin", origin),
            xy("grid_origin", origin),
            footprints.join(" "),
            self.outline(lands),
            Pours { bounds: self.bounds, four_layers: self.layers == 4, profile: self.profile, nets: self.nets, lands }
                .zones()
                .join(" "),
        )) + "\n"
    }

    fn stack(&self) -> String {
        let outer = Nm::from_mm(OUNCE * self.profile.copper_oz);
        let copper =
            |name: &str, thickness: Nm| format!("(layer \"{name}.Cu\" (type \"copper\") (thickness {thickness}))");
        let dielectric = |number: u8, kind: &str, thickness: Nm| {
            format!(
                "(layer \"dielectric {number}\" (type \"{kind}\") (thickness {thickness}) (material \"FR4\") (epsilon_r 4.5) (loss_tangent 0.02))"
            )
        };
        let (inside, prepreg, foil) =
            (THICKNESS - outer * 2 - Nm::from_mm(0.02), Nm::from_mm(0.21), Nm::from_mm(OUNCE / 2.0));
        let middle = match self.layers {
            4 => [
                dielectric(1, "prepreg", prepreg),
                copper("In1", foil),
                dielectric(2, "core", inside - prepreg * 2 - foil * 2),
                copper("In2", foil),
                dielectric(3, "prepreg", prepreg),
            ]
            .join(" "),
            _ => dielectric(1, "core", inside),
        };
        format!(
            r#"(stackup (layer "F.SilkS" (type "Top Silk Screen")) (layer "F.Paste" (type "Top Solder Paste"))
            (layer "F.Mask" (type "Top Solder Mask") (thickness 0.01)) {} {middle} {}
            (layer "B.Mask" (type "Bottom Solder Mask") (thickness 0.01)) (layer "B.Paste" (type "Bottom Solder Paste"))
            (layer "B.SilkS" (type "Bottom Silk Screen")) (copper_finish "None") (dielectric_constraints no))"#,
            copper("F", outer),
            copper("B", outer)
        )
    }

    /// Placement keeps pads from the straight edges only, so the rounding gives way to a pad in a corner.
    fn corner_radius(&self, lands: &[Footprint]) -> Nm {
        let (bounds, clearance) = (self.bounds, self.profile.min_edge_clearance);
        let copper = lands.iter().flat_map(|land| &land.pads).flat_map(|pad| pad.shapes.iter().chain(&pad.hole));
        let corners = copper.flat_map(|shape| shape.core.iter().map(|&at| (at, shape.radius))).collect_vec();
        let keeps_clear = |radius: &Nm| {
            let Rect { min, max } = bounds.grown(-*radius);
            corners.iter().all(|&(at, reach)| {
                let beyond = Point::new((min.x - at.x).max(at.x - max.x), (min.y - at.y).max(at.y - max.y));
                beyond.x.min(beyond.y) <= Nm(0) || beyond.distance(Point::default()) + reach + clearance <= *radius
            })
        };
        let usual = CORNER_RADIUS.min(bounds.width().min(bounds.height()) / 4);
        [usual, usual / 2].into_iter().find(keeps_clear).unwrap_or(clearance)
    }

    /// A disc, or a rounded rectangle with a gap wherever a footprint draws its own piece of the edge.
    fn outline(&self, lands: &[Footprint]) -> String {
        let (bounds, mut figures) = (self.bounds, Vec::new());
        if self.round {
            figures.push(format!(
                "gr_circle {} {}",
                xy("center", bounds.centre()),
                xy("end", Point::new(bounds.max.x, bounds.centre().y))
            ));
        }
        let radius = self.corner_radius(lands);
        let Rect { min, max } = bounds.grown(-radius);
        let centres = [min, Point::new(min.x, max.y), max, Point::new(max.x, min.y), min];
        let gaps = lands.iter().filter_map(loose_ends).collect_vec();
        for (side, (from, to)) in Edge::ALL.into_iter().zip(centres.into_iter().tuple_windows()).filter(|_| !self.round)
        {
            let out = (side.outward() * radius.mm() as f32).point();
            let (start, end) = (from + out, to + out);
            let on_side = |point: &Point| (Mm2::from(*point - start).dot(side.outward())).abs() < 0.01;
            let breaks = gaps.iter().filter(|ends| ends.iter().all(on_side)).flatten().copied();
            let stops = breaks.chain([start, end]).sorted_by_key(|point| point.distance(start));
            figures.extend(
                stops.tuples().map(|(start, end)| format!("gr_line {} {}", xy("start", start), xy("end", end))),
            );
            let [middle, last] = [45.0, 90.0].map(|degrees| to + out.rotated(degrees));
            figures.push(format!("gr_arc {} {} {}", xy("start", last), xy("mid", middle), xy("end", end)));
        }
        let drawn = |(index, figure)| {
            format!("({figure} (stroke (width 0.05) (type solid)) (layer \"Edge.Cuts\") {})", outline_id(index))
        };
        figures.into_iter().enumerate().map(drawn).join(" ")
    }
}
