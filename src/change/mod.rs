//! Changes to existing projects.
