//! One test binary, so that the library is linked once.

mod architecture;
mod batch;
mod bench;
mod board;
mod catalog;
mod change;
mod documents;
mod fab;
mod firmware;
mod knowledge;
mod mcp;
mod model;
mod project;
mod report;
mod requirements;
mod router;
mod rules;
mod run;
mod sandbox;
mod schematic;
mod script;
mod simulate;
mod support;
