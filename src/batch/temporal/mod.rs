//! A batch on several machines. Temporal only hands out the designs and notices a dead worker:
//! the state of each is its record on shared storage, as on one machine.

#[cfg(not(feature = "temporal"))]
mod absent;
#[cfg(feature = "temporal")]
mod queue;
#[cfg(feature = "temporal")]
mod worker;

#[cfg(not(feature = "temporal"))]
pub use absent::{Queue, serve};
#[cfg(feature = "temporal")]
pub use {queue::Queue, worker::serve};
