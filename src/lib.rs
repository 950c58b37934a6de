//! Turns a written hardware brief into a KiCad project that is proven to meet it.
//! `docs/architecture.md` has the map.

pub mod agent;
pub mod assets;
pub mod batch;
pub mod bench;
pub mod board;
pub mod catalog;
pub mod change;
pub mod circuit;
pub mod cli;
mod cpu;
mod doctor;
pub mod documents;
mod error;
mod exit;
pub mod fab;
pub mod files;
pub mod firmware;
pub mod geometry;
mod git;
pub mod graph;
pub mod kicad;
pub mod knowledge;
pub mod mcp;
pub mod model;
pub mod outcome;
pub mod progress;
pub mod project;
pub mod record;
pub mod report;
pub mod requirements;
pub mod router;
pub mod rules;
pub mod run;
pub mod sandbox;
pub mod schematic;
pub mod script;
pub mod session;
pub mod settings;
pub mod simulate;
pub mod stages;

pub use error::{Error, Result};
pub use exit::Exit;
