//! Library symbols.
