//! The stages of `change.toml`.

pub mod apply;
pub mod edit;
pub mod propose;
pub mod survey;
pub mod vet;
