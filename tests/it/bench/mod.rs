//! `pipeline bench`.
