//! Requirements that execute: what the brief asks for, as checks that code runs on the circuit and the board.

mod brief;
mod calculation;
mod expression;
mod file;
mod limit;
mod pattern;
mod plan;
mod reading;
mod schema;
mod verdict;

pub use calculation::{Calculation, Evaluated, Proof, Refusal, evaluate};
pub use file::{FILE_NAME, RequirementsFile};
pub use plan::{check_plan, rail_hints};
pub use schema::{
    Check, Condition, Filter, Input, Measure, Mode, Mounting, PartPattern, PartRole, Reading, Requirement,
};
pub use verdict::{Plot, Series, Status, Verdict, Verification};
