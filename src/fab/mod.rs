//! The files with which a board is ordered: Gerbers, drills, placements and bills of materials.

mod bom;
mod numbering;
mod package;
mod parts_list;
mod placement;
mod spreadsheet;
mod supplier;
mod written;

pub use bom::{Bom, Codes, Line, Provenance, is_bought, mark_codes_unverified};
pub use package::{Package, package, picture_path};
pub use parts_list::{FILE_NAME as PARTS_LIST, PartsList};
pub use supplier::{Order, Supplier};
pub(crate) use supplier::{inert, to_csv};
pub use written::{refuse_edited, with_hashes};
