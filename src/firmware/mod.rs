//! The pin header and scaffold.
