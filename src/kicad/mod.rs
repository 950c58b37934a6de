//! KiCad's file formats and its command-line tool.

pub mod board;
pub mod cli;
pub mod footprint;
pub mod ids;
pub mod library;
pub mod netlist;
pub mod sexpr;
pub mod symbol;
