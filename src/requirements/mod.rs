//! Requirements that execute: what the brief asks for, as checks that code runs on the circuit and the board.

mod brief;
mod budget;
mod calculation;
mod derive;
mod expression;
mod file;
mod formula;
mod hints;
mod intent;
mod judgement;
mod limit;
mod pattern;
mod physical;
mod plan;
mod power;
mod reading;
mod schema;
mod simulated;
mod verdict;
mod verify;

pub use calculation::{Calculation, Evaluated, Proof, Refusal, evaluate};
pub use derive::derive;
pub use file::{FILE_NAME, RequirementsFile, analyse};
pub use hints::rail_hints;
pub use intent::intent;
pub use plan::check_plan;
pub use schema::{
    Check, Condition, Filter, Input, Measure, Mode, Mounting, PartPattern, PartRole, Reading, Requirement,
};
pub use verdict::{Plot, Series, Status, Verdict, Verification};
pub use verify::verify;
