//! Which findings a change has brought, and which of those stand in its way.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::circuit::{Finding, Severity};
use crate::kicad::cli::Violation;
use crate::project::edit::leaf;

pub const REQUIREMENT_FAILED: &str = "requirement-failed";

/// How the codes start of the warnings that are about lettering, drawing, libraries and generated files. They say
/// nothing against the circuit or its copper, and another proposal would not mend them.
const COSMETIC: [&str; 17] = [
    "drc-footprint-filters-",
    "drc-footprint-symbol-field-",
    "drc-footprint-type-mismatch",
    "drc-lib-footprint-",
    "drc-mirrored-text-",
    "drc-missing-courtyard",
    "drc-nonmirrored-text-",
    "drc-silk-",
    "drc-text-",
    "erc-endpoint-off-grid",
    "erc-footprint-",
    "erc-four-way-junction",
    "erc-label-multiple-wires",
    "erc-lib-symbol-",
    "erc-simulation-model-",
    "erc-single-global-label",
    "firmware-outdated",
];

pub fn is_cosmetic(finding: &Finding) -> bool {
    finding.severity == Severity::Warning && COSMETIC.iter().any(|start| finding.code.starts_with(start))
}

/// Whether `finding` only says that KiCad stopped counting a kind of cosmetic warning, which hides nothing that could
/// stop a change. `all` is the whole check.
pub fn caps_cosmetic<'a>(finding: &Finding, mut all: impl Iterator<Item = &'a Finding>) -> bool {
    capped_code(finding).is_some_and(|code| all.any(|other| other.code == code && is_cosmetic(other)))
}

/// The code of the findings that KiCad stopped counting, if that is what `finding` says.
pub fn capped_code(finding: &Finding) -> Option<String> {
    finding.subject.as_deref().filter(|_| finding.code == "check-incomplete").map(|kind| Violation::code("drc", kind))
}

/// Parts `found` into what is new and what is `known`. KiCad names nets after their pins, so nets tell findings apart
/// only where nothing else does, and then by the names that `renamed` gives them. A requirement that fails by other
/// figures than before counts as new.
pub fn newly(
    known: &[Finding],
    renamed: &BTreeMap<String, String>,
    found: Vec<Finding>,
) -> (Vec<Finding>, Vec<Finding>) {
    let key = |finding: &Finding| {
        let nets = finding.nets.iter().filter(|_| finding.refs.is_empty() && finding.subject.is_none());
        let nets = nets.map(|net| leaf(renamed.get(net).unwrap_or(net)).to_owned()).collect();
        let figures = (finding.code == REQUIREMENT_FAILED).then(|| finding.message.clone());
        (finding.severity, Finding { nets, ..finding.clone() }.identity(), figures)
    };
    let mut left = known.iter().map(key).counts();
    found
        .into_iter()
        .partition(|finding| left.get_mut(&key(finding)).filter(|count| **count > 0).map(|count| *count -= 1).is_none())
}
