//! Checks on a SKiDL script.

/// What the script is called, in the project and in findings.
pub const FILE_NAME: &str = "design.py";
