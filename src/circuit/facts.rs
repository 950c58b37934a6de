//! Part facts.
