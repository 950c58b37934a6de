//! Whole runs of the binary, against the real container and a scripted provider.

mod agents;
mod build;
mod crash;
mod examples;
mod graph;
mod inputs;
mod loops;
mod replay;
pub mod script;
