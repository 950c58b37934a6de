//! The drafter.
