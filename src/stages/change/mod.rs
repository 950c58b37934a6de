//! The stages of `change.toml`, and what they share.

pub mod apply;
mod decisions;
pub mod edit;
pub mod novelty;
mod proposal;
pub mod propose;
pub mod survey;
pub mod values;
pub mod vet;

pub use proposal::{Proposal, one_line};
