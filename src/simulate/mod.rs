//! Measurements by ngspice, on decks that we write from the circuit.

mod test;

pub use test::{Load, Probe, Stimulus, Supply, Test};
