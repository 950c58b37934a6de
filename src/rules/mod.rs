//! Electrical rules.
