//! Requirements that execute: what the brief asks for, as checks that code runs on the circuit and the board.

mod calculation;
mod expression;
mod schema;
mod verdict;

pub use calculation::{Calculation, Evaluated, Proof, Refusal, evaluate};
pub use schema::{Check, Condition, Edge, Input, Measure, Mode, Mounting, PartPattern, PartRole, Reading, Requirement};
pub use verdict::{Plot, Series, Status, Verdict, Verification};
