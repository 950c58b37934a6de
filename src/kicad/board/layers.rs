//! Copper layers, and what a board calls them.

use std::ops::{BitAnd, BitOr};

use crate::kicad::sexpr::Node;

/// A set of copper layers: bit 0 is the front, bit n is `In<n>.Cu` and bit 31 is the back.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Layers(pub u32);

impl Layers {
    pub const NONE: Self = Self(0);
    pub const FRONT: Self = Self(1);
    pub const BACK: Self = Self(1 << 31);
    pub const OUTER: Self = Self(1 | 1 << 31);
    pub const ALL: Self = Self(u32::MAX);

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Each layer alone, front to back.
    pub fn each(self) -> impl Iterator<Item = Self> {
        (0..32).map(|bit| Self(1 << bit)).filter(move |layer| self.meets(*layer))
    }

    /// These layers and all between them, as a via joins.
    pub(super) fn spanned(self) -> Self {
        if self == Self::NONE {
            self
        } else {
            Self(u32::MAX >> self.0.leading_zeros() & u32::MAX << self.0.trailing_zeros())
        }
    }

    fn standard(name: &str) -> Option<Self> {
        match name.strip_suffix(".Cu")? {
            "F" => Some(Self::FRONT),
            "B" => Some(Self::BACK),
            "F&B" => Some(Self::OUTER),
            "*" => Some(Self::ALL),
            "*.In" => Some(Self(!Self::OUTER.0)),
            inner => inner.strip_prefix("In")?.parse().ok().filter(|n| (1..31).contains(n)).map(|n: u32| Self(1 << n)),
        }
    }

    /// The outer layers that the solder mask `name` covers.
    pub(super) fn under_mask(name: &str) -> Self {
        name.strip_suffix(".Mask").and_then(|side| Self::standard(&format!("{side}.Cu"))).unwrap_or_default()
            & Self::OUTER
    }
}

impl BitOr for Layers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Layers {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct CopperLayer {
    pub layer: Layers,
    /// As the file's items spell it. Before KiCad 6 that is the user's own name.
    pub name: String,
}

/// The copper layers of a board's `(layers ...)` table, front to back.
pub(super) fn stack(table: &Node, version: u32) -> Vec<CopperLayer> {
    let read = |entry: &Node| {
        let (name, kind) = (entry.text(0)?, entry.text(1)?);
        let number =
            entry.head().parse::<u32>().ok().filter(|_| ["signal", "power", "mixed", "jumper"].contains(&&*kind))?;
        let numbered = match (version, number) {
            (..4, 0) => Some(Layers::BACK),
            (..4, _) => 15u32.checked_sub(number).map(|bit| Layers(1 << bit)),
            (..20200000, ..32) => Some(Layers(1 << number)),
            _ => Layers::standard(&name),
        };
        Some(CopperLayer { layer: numbered?, name: name.into_owned() })
    };
    let mut stack: Vec<_> =
        table.args().iter().filter_map(read).filter(|copper| copper.layer.0.is_power_of_two()).collect();
    stack.sort_by_key(|copper| copper.layer);
    stack.dedup_by_key(|copper| copper.layer);
    stack
}

/// The copper that `name` stands for on a board with this `stack`.
pub(super) fn named(stack: &[CopperLayer], name: &str) -> Layers {
    let own = stack.iter().find(|copper| copper.name == name).map(|copper| copper.layer);
    own.or_else(|| Layers::standard(name)).unwrap_or_default()
}
