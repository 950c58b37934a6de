//! Checks on a SKiDL script: as text, by running it in the container, and mending it by patches.

mod execute;
mod patch;
mod selection;
mod validate;

pub use execute::{Executed, execute};
pub use patch::{Edit, apply_patches};
pub use selection::{Selected, check_selection};
pub use validate::{MAX_BYTES, validate};

/// What the script is called, in the project and in findings.
pub const FILE_NAME: &str = crate::sandbox::SCRIPT_FILE;
