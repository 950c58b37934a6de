//! The project's docs.
