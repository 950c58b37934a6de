//! Placement and the layout loop.
