//! What the doc agent retrieves.
