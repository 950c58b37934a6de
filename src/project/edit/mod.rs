//! Typed edits to a project in memory, and the one way in which they reach its folder.
//!
//! [`Target`] is the circuit that a list of edits gives. The other functions bring one kind of file in line with it,
//! and keep every byte that it does not concern.

mod board;
mod dialect;
mod drawing;
mod edits;
mod flags;
mod libraries;
mod parts;
mod plan;
pub mod publish;
mod room;
mod schematic;
mod script;
mod sheet;
mod tags;
mod target;
mod wiring;

pub use board::update_board;
pub use drawing::twins;
pub use edits::Edit;
pub use flags::settle_flags;
pub use libraries::{gather, stock_libraries};
pub use schematic::redraw;
pub use script::rescripted;
pub use target::{Target, leaf};

use crate::Error;
use crate::circuit::Finding;

/// The change is sound as a circuit, but this project's files cannot take it.
fn cannot(message: impl Into<String>) -> Error {
    let message = message.into();
    Error::Failed { findings: vec![Finding::error("cannot-edit", &message)], message }
}
