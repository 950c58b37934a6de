//! Library footprints.
