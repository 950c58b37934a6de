//! Requirements that execute.
