//! `pipeline change`.
