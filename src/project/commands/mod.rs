//! `check`, `init` and `sync` on a folder, for the command line and for MCP alike.

mod check;
mod init;
mod sync;

pub use check::{Summary, check};
pub use init::{InitOptions, init};
pub use sync::sync;

use itertools::Itertools;

use crate::files::Files;

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn wrote(verb: &str, files: &Files) -> String {
    if files.0.is_empty() {
        "The docs are up to date.".into()
    } else {
        format!("{verb} {}.", files.0.keys().join(", "))
    }
}
