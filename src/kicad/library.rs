//! Just the symbols and footprints that one design uses.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Library {
    /// By `Library:Name`: the text `(symbol "Name" ...)`, with `extends` resolved as KiCad would.
    pub symbols: BTreeMap<String, String>,
    /// By `Library:Name`: the text of the `.kicad_mod` file.
    pub footprints: BTreeMap<String, String>,
}
