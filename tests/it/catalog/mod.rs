//! The index of symbols and footprints.
