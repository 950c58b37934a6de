//! Our own power symbols. KiCad names the net after the value of each placed one.

use super::extent::TIP;
use super::pose::{Dir, Mirror, Pose, cells};
use super::text::{SIZE, Spot};
use crate::geometry::{Nm, Point, Rect};

pub const LIBRARY: &str = "power_ports";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Power {
    Supply,
    NegativeSupply,
    Ground,
    /// Tells the ERC that power enters the net here.
    Flag,
}

impl Power {
    pub fn name(self) -> &'static str {
        match self {
            Self::Supply => "SUPPLY",
            Self::NegativeSupply => "NEGATIVE_SUPPLY",
            Self::Ground => "GND",
            Self::Flag => "PWR_FLAG",
        }
    }

    pub fn lib_id(self) -> String {
        format!("{LIBRARY}:{}", self.name())
    }

    pub fn prefix(self) -> &'static str {
        if self == Self::Flag { "#FLG" } else { "#PWR" }
    }

    /// The way it points when it is not turned.
    pub fn points(self) -> Dir {
        match self {
            Self::Supply | Self::Flag => Dir::Up,
            Self::NegativeSupply | Self::Ground => Dir::Down,
        }
    }

    pub fn pose(self, at: Point, points: Dir) -> Pose {
        Pose { at, angle: (360 + points.angle() - self.points().angle()) % 360, mirror: Mirror::None }
    }

    /// Where its name goes. `in_line` turns the name of an upright symbol to fit between close pins.
    pub fn caption(at: Point, points: Dir, in_line: bool) -> Spot {
        if in_line || points.is_horizontal() {
            Spot::running(at + points.by(Nm::from_mm(3.175)), points)
        } else {
            Spot::centred(at + points.cells(3))
        }
    }

    /// The room for the drawing and for a name that is `width` wide.
    pub fn extent(at: Point, points: Dir, in_line: bool, width: Nm) -> [Rect; 2] {
        [points.strip(at, TIP, cells(2), Nm::from_mm(1.1)), Self::caption(at, points, in_line).extent(width, SIZE)]
    }

    /// The library text, `(symbol "GND" ...)`.
    pub fn definition(self) -> String {
        let (path, description) = match self {
            Self::Supply => ("0 0,0 2.54,-0.762 1.27,0 2.54,0.762 1.27", "Supply rail, named by its value"),
            Self::NegativeSupply => {
                ("0 0,0 -2.54,-0.762 -1.27,0 -2.54,0.762 -1.27", "Negative rail, named by its value")
            }
            Self::Ground => ("0 0,0 -1.27,-1.1 -1.27,0 -2.54,1.1 -1.27,0 -1.27", "Ground, named by its value"),
            Self::Flag => ("0 0,0 1.27,1.016 1.905,0 2.54,-1.016 1.905,0 1.27", "Power enters the net here"),
        };
        let points: String = path.split(',').map(|point| format!("(xy {point})")).collect();
        let (name, prefix, angle) = (self.name(), self.prefix(), self.points().angle());
        let kind = if self == Self::Flag { "power_out" } else { "power_in" };
        let caption = -self.points().cells(3).y;
        let font = "(font (size 1.27 1.27))";
        let hidden = |key, value| format!("(property \"{key}\" \"{value}\" (at 0 0 0) (effects {font} (hide yes)))");
        format!(
            "(symbol \"{name}\" (power) (pin_numbers hide) (pin_names (offset 0) hide) (exclude_from_sim no) (in_bom yes) \
             (on_board yes) {} (property \"Value\" \"{name}\" (at 0 {caption} 0) (effects {font})) {} {} {} \
             (symbol \"{name}_0_1\" (polyline (pts {points}) (stroke (width 0) (type default)) (fill (type none)))) \
             (symbol \"{name}_1_1\" (pin {kind} line (at 0 0 {angle}) (length 0) (name \"\" (effects {font})) \
             (number \"1\" (effects {font})))))",
            hidden("Reference", prefix),
            hidden("Footprint", ""),
            hidden("Datasheet", ""),
            hidden("Description", description),
        )
    }
}
