//! Measurements by ngspice, on decks that we write from the circuit.

mod corners;
mod deck;
mod measure;
mod models;
mod network;
mod ngspice;
mod power;
mod rig;
mod test;

pub use corners::run;
pub use test::{Curve, Load, Measurement, Outcome, Probe, Stimulus, Supply, Test};

use crate::circuit::{Part, Role, quantity};

/// How far a passive's value may be off, as a fraction: what its value or its Tolerance field says, else what is usual.
pub fn tolerance(part: &Part) -> f64 {
    let field = part.fields.iter().find(|(title, _)| title.eq_ignore_ascii_case("tolerance"));
    let stated = quantity::tolerance(&part.value).or_else(|| quantity::tolerance(field?.1));
    let usual = || match part.role() {
        Role::Capacitor if part.capacitance().is_some_and(|farads| farads.0 <= 100.1e-9) => 0.05,
        Role::Capacitor => 0.1,
        Role::PolarisedCapacitor | Role::Inductor => 0.2,
        _ => 0.01,
    };
    stated.filter(|fraction| *fraction < 1.0).unwrap_or_else(usual)
}
