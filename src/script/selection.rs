//! Whether a script keeps to the parts that were selected for it.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FILE_NAME;
use crate::circuit::{Circuit, Finding};

/// A symbol with its footprint, each as `Library:Name`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Selected {
    pub symbol: String,
    pub footprint: String,
}

/// The check of [`super::validate`] on the parts that a script really made, so also on computed names.
pub fn check_selection(circuit: &Circuit, selection: &[Selected]) -> Vec<Finding> {
    let strays = circuit.parts.iter().filter_map(|part| {
        Some(
            check_part(&part.symbol, Some(&part.footprint), selection)?
                .refs([&part.reference])
                .file(FILE_NAME)
                .line(part.line),
        )
    });
    strays.collect()
}

pub(super) fn check_part(symbol: &str, footprint: Option<&str>, selection: &[Selected]) -> Option<Finding> {
    if symbol.starts_with("power:") {
        return None;
    }
    let footprints: Vec<_> =
        selection.iter().filter(|part| part.symbol == symbol).map(|part| part.footprint.as_str()).collect();
    if footprints.is_empty() {
        let symbols = selection.iter().map(|part| part.symbol.as_str()).unique();
        let mut ranked =
            symbols.sorted_by(|a, b| strsim::jaro_winkler(b, symbol).total_cmp(&strsim::jaro_winkler(a, symbol)));
        let fix = format!("use one of {}, or ask for this part", ranked.join(", "));
        return Some(
            Finding::error("part-not-selected", format!("{symbol} is not among the selected parts"))
                .subject(symbol)
                .fix(fix),
        );
    }
    let footprint = footprint.filter(|footprint| !footprints.contains(footprint) && !comes_in_any_size(symbol))?;
    let message = format!("{symbol} has the footprint \"{footprint}\", which is not the selected one");
    let fix = format!("did you mean \"{}\"?", footprints.iter().unique().join("\" or \""));
    Some(Finding::error("footprint-not-selected", message).subject(symbol).fix(fix))
}

/// The size of a passive or a plain header follows from its value and use, which the script decides.
fn comes_in_any_size(symbol: &str) -> bool {
    match symbol.split_once(':') {
        Some(("Device", name)) => {
            matches!(name.split('_').next(), Some("R" | "C" | "L" | "LED" | "FerriteBead" | "Fuse" | "Polyfuse"))
        }
        Some(("Connector", name)) => name.starts_with("Conn_0"),
        Some((library, _)) => library.starts_with("Connector_Generic"),
        None => false,
    }
}
