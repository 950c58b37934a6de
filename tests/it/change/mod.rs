//! Changes to existing projects.

mod command;
mod publish;
mod sheets;

use pipeline::files::Files;

use crate::support;

const SCHEMATIC: &str = "ecc83-pp.kicad_sch";
const BOARD: &str = "ecc83-pp.kicad_pcb";
const RESISTOR: &str = "Resistor_SMD:R_1206_3216Metric";

/// The smallest demo, which is in KiCad 9's format, without the second project in its folder.
async fn valve_amplifier() -> Files {
    let mut files = support::demo("ecc83").await;
    files.0.retain(|path, _| !path.contains("_v2") && !path.starts_with("3d_shapes"));
    files
}

/// Makes `folder` a repository with everything committed.
fn commit_all(folder: &std::path::Path) {
    for words in ["init -q", "add -A", "-c user.name=test -c user.email=test@localhost commit -qm start"] {
        crate::run::script::git(folder, words);
    }
}
