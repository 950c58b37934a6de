//! Changes to existing projects.

mod command;
mod publish;
mod sheets;

use crate::project::{BOARD, SCHEMATIC, valve_amplifier};

const RESISTOR: &str = "Resistor_SMD:R_1206_3216Metric";

/// Makes `folder` a repository with everything committed.
fn commit_all(folder: &std::path::Path) {
    for words in ["init -q", "add -A", "-c user.name=test -c user.email=test@localhost commit -qm start"] {
        crate::run::script::git(folder, words);
    }
}
