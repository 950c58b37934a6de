//! Netlists.
