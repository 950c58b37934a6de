//! Existing projects.

mod check;
mod discover;
mod init;

use pipeline::files::Files;

pub const SCHEMATIC: &str = "ecc83-pp.kicad_sch";
pub const BOARD: &str = "ecc83-pp.kicad_pcb";

/// The smallest demo, which is in KiCad 9's format, without the second project in its folder.
pub async fn valve_amplifier() -> Files {
    let mut files = crate::support::demo("ecc83").await;
    files.0.retain(|path, _| !path.contains("_v2") && !path.starts_with("3d_shapes"));
    files
}
