//! `pipeline mcp`.
