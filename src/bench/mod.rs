//! Scores a suite of tasks.
