//! What new copper must keep away from, and the exact test of whether it does.

use rstar::{AABB, RTree, RTreeObject};

use crate::geometry::{Nm, Point, Rect};
use crate::kicad::board::{Layers, Rules, Shape};

/// A net's place in [`super::scene::Scene::nets`]; 0 is copper without a net.
pub type NetId = u16;

/// Rounding that the tests forgive. KiCad's check forgives five times as much.
pub const TOLERANCE: Nm = Nm(100);

/// Makes a margin of zero mean "does not touch".
pub const HAIR: Nm = Nm(2_000);

/// Keeps a via's hole out of its own net's pads, where it would draw the solder away.
pub const VIA_TO_OWN_PAD: Nm = Nm::from_mm(0.1);

/// The cross-section of a track or a via.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gauge {
    pub width: Nm,
    pub clearance: Nm,
    /// `Some` for a via.
    pub drill: Option<Nm>,
}

impl Gauge {
    pub fn radius(self) -> Nm {
        self.width / 2
    }

    /// From the centre of one to the centre of the next.
    pub fn spacing(self, other: Self) -> Nm {
        self.radius() + other.radius() + self.clearance.max(other.clearance)
    }

    /// The copper between a via's hole and its edge.
    fn ring(self) -> Option<Nm> {
        self.drill.map(|drill| (self.width - drill) / 2)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Copper {
        clearance: Nm,
    },
    /// With `overrides`, its clearance holds even against a net that asks for more.
    Pad {
        clearance: Nm,
        overrides: bool,
        takes_vias: bool,
    },
    Hole {
        clearance: Nm,
        to_hole: Nm,
    },
    Edge {
        clearance: Nm,
    },
    /// A rule area or an opening in the solder mask.
    Area {
        margin: Nm,
        tracks: bool,
        vias: bool,
    },
}

impl Kind {
    /// An opening in the solder mask that is `margin` larger than its shape.
    pub fn opening(margin: Nm, rules: &Rules) -> Self {
        // KiCad forgives no rounding at the solder mask, but a track that fits exactly must still pass.
        Self::Area { margin: margin + rules.mask_to_copper + TOLERANCE, tracks: true, vias: true }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Obstacle {
    pub shape: Shape,
    pub layers: Layers,
    pub net: NetId,
    pub kind: Kind,
}

impl Obstacle {
    /// The gap that copper of `gauge` must leave, if any; `own` if it is on the obstacle's net.
    pub fn gap(&self, gauge: Gauge, own: bool) -> Option<Nm> {
        let ring = gauge.ring();
        match (self.kind, own) {
            (Kind::Copper { clearance } | Kind::Edge { clearance }, false) => Some(clearance.max(gauge.clearance)),
            (Kind::Pad { clearance, overrides, .. }, false) => {
                Some(if overrides && ring.is_none() { clearance } else { clearance.max(gauge.clearance) })
            }
            (Kind::Pad { takes_vias: false, .. }, true) => ring.map(|_| VIA_TO_OWN_PAD),
            (Kind::Hole { clearance, to_hole }, false) => {
                Some(clearance.max(gauge.clearance).max(ring.map_or(Nm(0), |ring| to_hole - ring)))
            }
            (Kind::Hole { to_hole, .. }, true) => ring.map(|ring| to_hole - ring),
            (Kind::Area { margin, tracks, vias }, false) => {
                if ring.is_some() { vias } else { tracks }.then_some(margin)
            }
            (Kind::Copper { .. } | Kind::Edge { .. } | Kind::Pad { .. } | Kind::Area { .. }, true) => None,
        }
    }
}

pub fn envelope(bounds: Rect) -> AABB<[f64; 2]> {
    AABB::from_corners([bounds.min.x.mm(), bounds.min.y.mm()], [bounds.max.x.mm(), bounds.max.y.mm()])
}

impl RTreeObject for Obstacle {
    type Envelope = AABB<[f64; 2]>;

    fn envelope(&self) -> Self::Envelope {
        let reach = match self.kind {
            Kind::Copper { clearance } | Kind::Edge { clearance } => clearance,
            Kind::Pad { clearance, .. } => clearance.max(VIA_TO_OWN_PAD),
            Kind::Hole { clearance, to_hole } => clearance.max(to_hole),
            Kind::Area { margin, .. } => margin,
        };
        envelope(self.shape.bounds().grown(reach))
    }
}

/// A straight piece of track, or a via, whose ends are then the same point.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wire {
    pub net: NetId,
    pub layers: Layers,
    pub start: Point,
    pub end: Point,
    pub gauge: Gauge,
}

impl Wire {
    pub fn via(net: NetId, at: Point, gauge: Gauge) -> Self {
        Self { net, layers: Layers::ALL, start: at, end: at, gauge }
    }

    pub fn is_via(&self) -> bool {
        self.gauge.drill.is_some()
    }

    pub fn length(&self) -> Nm {
        self.start.distance(self.end)
    }

    pub fn shape(&self) -> Shape {
        Shape::line(self.start, self.end, self.gauge.width)
    }

    fn obstacles(&self, hole_to_hole: Nm) -> impl Iterator<Item = Obstacle> {
        let obstacle = |shape, kind| Obstacle { shape, layers: self.layers, net: self.net, kind };
        let hole = Kind::Hole { clearance: Nm(0), to_hole: hole_to_hole };
        let hole = self.gauge.drill.map(|drill| obstacle(Shape::disc(self.start, drill / 2), hole));
        [obstacle(self.shape(), Kind::Copper { clearance: self.gauge.clearance })].into_iter().chain(hole)
    }
}

#[derive(Debug, Clone)]
pub struct Obstacles {
    tree: RTree<Obstacle>,
    hole_to_hole: Nm,
}

impl Obstacles {
    pub fn new(obstacles: Vec<Obstacle>, hole_to_hole: Nm) -> Self {
        Self { tree: RTree::bulk_load(obstacles), hole_to_hole }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Obstacle> {
        self.tree.iter()
    }

    pub fn add(&mut self, wire: &Wire) {
        wire.obstacles(self.hole_to_hole).for_each(|obstacle| self.tree.insert(obstacle));
    }

    pub fn remove(&mut self, wire: &Wire) {
        wire.obstacles(self.hole_to_hole).for_each(|obstacle| drop(self.tree.remove(&obstacle)));
    }

    /// What `wire` is too close to, each with the distance that is missing.
    pub fn hits(&self, wire: Wire) -> impl Iterator<Item = (&Obstacle, Nm)> {
        let bounds = Rect::around([wire.start, wire.end]).unwrap_or_default();
        let near = self
            .tree
            .locate_in_envelope_intersecting(envelope(bounds.grown(wire.gauge.radius() + wire.gauge.clearance)));
        near.filter(move |obstacle| obstacle.layers.meets(wire.layers)).filter_map(move |obstacle| {
            let needed = obstacle.gap(wire.gauge, obstacle.net != 0 && obstacle.net == wire.net)? + wire.gauge.radius();
            let missing = needed - obstacle.shape.gap_to_line(wire.start, wire.end);
            (missing > TOLERANCE).then_some((obstacle, missing))
        })
    }

    pub fn allow(&self, wire: Wire) -> bool {
        self.hits(wire).next().is_none()
    }

    /// The greatest width, up to its own, at which `wire` fits.
    pub fn room(&self, wire: Wire) -> Nm {
        wire.gauge.width - self.hits(wire).map(|(_, missing)| missing).max().unwrap_or_default() * 2
    }
}
