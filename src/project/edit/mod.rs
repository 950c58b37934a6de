//! Changing a project.
