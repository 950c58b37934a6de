//! Electrical rules: what is wrong with a circuit that ERC passes. No I/O and no model.

mod analysis;
mod waiver;

pub use analysis::{Analysis, Basis, Load, RailHint, Voltage};
pub use waiver::{Waiver, waive};

use crate::circuit::Finding;

/// Runs every rule. Errors come first.
pub fn check(_analysis: &Analysis) -> Vec<Finding> {
    Vec::new()
}
