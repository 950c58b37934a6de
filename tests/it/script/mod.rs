//! Checks on a SKiDL script.
