//! The grid, the four directions and the eight ways in which a symbol can stand.

use crate::geometry::{Nm, Point, Rect};

/// Every pin, wire and label lies on it.
pub const GRID: Nm = Nm(1_270_000);

pub const fn cells(count: i64) -> Nm {
    Nm(GRID.0 * count)
}

pub fn snap_down(length: Nm) -> Nm {
    cells(length.0.div_euclid(GRID.0))
}

pub fn snap_up(length: Nm) -> Nm {
    -snap_down(-length)
}

pub fn snap_out(rect: Rect) -> Rect {
    Rect {
        min: Point::new(snap_down(rect.min.x), snap_down(rect.min.y)),
        max: Point::new(snap_up(rect.max.x), snap_up(rect.max.y)),
    }
}

pub fn on_grid(point: Point) -> bool {
    point.x.0 % GRID.0 == 0 && point.y.0 % GRID.0 == 0
}

/// The rectangle between two corners; for a wire's ends, the wire.
pub fn span(a: Point, b: Point) -> Rect {
    let (left, right) = if a.x.0 < b.x.0 { (a.x, b.x) } else { (b.x, a.x) };
    let (top, bottom) = if a.y.0 < b.y.0 { (a.y, b.y) } else { (b.y, a.y) };
    Rect { min: Point { x: left, y: top }, max: Point { x: right, y: bottom } }
}

/// Like [`Rect::overlaps`], but a shared edge or corner counts.
pub fn touches(a: Rect, b: Rect) -> bool {
    a.min.x.0 <= b.max.x.0 && b.min.x.0 <= a.max.x.0 && a.min.y.0 <= b.max.y.0 && b.min.y.0 <= a.max.y.0
}

/// The whole cells from `point` to `rect`, across and down.
pub fn cells_to(point: Point, rect: Rect) -> (i64, i64) {
    let gap = |Nm(at), Nm(min), Nm(max)| {
        if at < min {
            min - at
        } else if at > max {
            at - max
        } else {
            0
        }
    };
    (gap(point.x, rect.min.x, rect.max.x) / GRID.0, gap(point.y, rect.min.y, rect.max.y) / GRID.0)
}

/// Anticlockwise on screen, in the order of KiCad's angles.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dir {
    Right,
    Up,
    Left,
    Down,
}

impl Dir {
    pub const ALL: [Self; 4] = [Self::Right, Self::Up, Self::Left, Self::Down];

    pub fn from_angle(degrees: u16) -> Self {
        Self::ALL[usize::from(degrees / 90 % 4)]
    }

    pub fn angle(self) -> u16 {
        self as u16 * 90
    }

    pub fn opposite(self) -> Self {
        Self::from_angle(self.angle() + 180)
    }

    pub fn is_horizontal(self) -> bool {
        matches!(self, Self::Right | Self::Left)
    }

    pub fn by(self, length: Nm) -> Point {
        match self {
            Self::Right => Point::new(length, Nm(0)),
            Self::Up => Point::new(Nm(0), -length),
            Self::Left => Point::new(-length, Nm(0)),
            Self::Down => Point::new(Nm(0), length),
        }
    }

    pub fn cells(self, count: i64) -> Point {
        self.by(cells(count))
    }

    /// The strip from `near` to `far` ahead of `from`, reaching `half` to either side.
    pub fn strip(self, from: Point, near: Nm, far: Nm, half: Nm) -> Rect {
        let aside = Self::from_angle(self.angle() + 90).by(half);
        span(from + self.by(near) - aside, from + self.by(far) + aside)
    }
}

/// KiCad's `(mirror x)` swaps top and bottom, `(mirror y)` left and right.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mirror {
    #[default]
    None,
    X,
    Y,
}

/// Where a symbol stands: turned anticlockwise, then mirrored, then moved.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Pose {
    pub at: Point,
    pub angle: u16,
    pub mirror: Mirror,
}

impl Pose {
    /// The plainest first.
    pub const ALL: [Self; 8] = [
        Self::turned(0, Mirror::None),
        Self::turned(0, Mirror::Y),
        Self::turned(0, Mirror::X),
        Self::turned(180, Mirror::None),
        Self::turned(90, Mirror::None),
        Self::turned(270, Mirror::None),
        Self::turned(90, Mirror::X),
        Self::turned(270, Mirror::X),
    ];

    pub const fn turned(angle: u16, mirror: Mirror) -> Self {
        Self { at: Point::new(Nm(0), Nm(0)), angle, mirror }
    }

    /// This pose, and after it `next`.
    pub fn then(self, next: Self) -> Self {
        let agrees = |pose: &Self| Dir::ALL.into_iter().all(|dir| pose.dir(dir) == next.dir(self.dir(dir)));
        Self::ALL.into_iter().find(agrees).unwrap_or_default().moved(next.point(self.at))
    }

    pub fn unmoved(self) -> Self {
        Self::turned(self.angle, self.mirror)
    }

    pub fn moved(self, by: Point) -> Self {
        Self { at: self.at + by, ..self }
    }

    pub fn point(self, Point { x, y }: Point) -> Point {
        let (x, y) = match Dir::from_angle(self.angle) {
            Dir::Right => (x, y),
            Dir::Up => (y, -x),
            Dir::Left => (-x, -y),
            Dir::Down => (-y, x),
        };
        self.at
            + match self.mirror {
                Mirror::None => Point::new(x, y),
                Mirror::X => Point::new(x, -y),
                Mirror::Y => Point::new(-x, y),
            }
    }

    pub fn rect(self, rect: Rect) -> Rect {
        span(self.point(rect.min), self.point(rect.max))
    }

    pub fn dir(self, dir: Dir) -> Dir {
        let turned = Dir::from_angle(dir.angle() + self.angle);
        match (self.mirror, turned.is_horizontal()) {
            (Mirror::X, false) | (Mirror::Y, true) => turned.opposite(),
            _ => turned,
        }
    }
}
