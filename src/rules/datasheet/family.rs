//! The built-in table of common part families, `data/parts.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::circuit::Part;
use crate::circuit::facts::{External, FactKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Low,
    High,
}

/// One entry of the table, whose header explains the fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Family {
    pub supplies: BTreeMap<String, [f64; 2]>,
    pub needs: BTreeMap<String, External>,
    pub aliases: BTreeMap<String, String>,
    pub straps: BTreeMap<String, Level>,
    pub runs: BTreeMap<String, Level>,
    pub driven: Vec<String>,
    pub clamped: bool,
    pub input_high_share: Option<f64>,
    pub charge_constant: Option<f64>,
    pub enable_may_float: bool,
    pub catch_diode: bool,
    pub crystal_capacitors: Option<bool>,
    pub pulls_up: bool,
    #[serde(flatten)]
    pub facts: BTreeMap<FactKind, f64>,
}

/// Each pattern with its family, the longest pattern first.
static TABLE: LazyLock<Vec<(&'static str, &'static Family)>> = LazyLock::new(|| {
    static ENTRIES: LazyLock<BTreeMap<String, Family>> =
        LazyLock::new(|| toml::from_str(include_str!("../../../data/parts.toml")).expect("a valid parts table"));
    let patterns = ENTRIES.iter().flat_map(|(names, family)| names.split(' ').map(move |name| (name, family)));
    let mut table: Vec<_> = patterns.collect();
    table.sort_by_key(|(pattern, _)| usize::MAX - pattern.len());
    table
});

/// Whether `name` starts with `pattern`, in which `?` is any one character and a closing `$` is the name's end. A
/// pattern that ends in a digit does not cover a longer number, unless it closes with `*`.
fn covers(pattern: &[u8], name: &[u8]) -> bool {
    match (pattern, name) {
        ([] | [b'*'], _) | ([b'$'], []) => true,
        ([last], [same, next, ..]) if last == same && last.is_ascii_digit() => !next.is_ascii_digit(),
        ([wanted, pattern @ ..], [found, name @ ..]) => (wanted == found || *wanted == b'?') && covers(pattern, name),
        _ => false,
    }
}

pub fn named(name: &str) -> Vec<&'static Family> {
    let name = name.to_uppercase();
    let name = name.strip_prefix("SN").filter(|rest| rest.starts_with("74")).unwrap_or(&name);
    let found = TABLE.iter().filter(|(pattern, _)| covers(pattern.as_bytes(), name.as_bytes()));
    found.map(|(_, family)| *family).collect()
}

/// The value names the part that is fitted, so it counts before the symbol.
pub fn covering(part: &Part) -> Vec<&'static Family> {
    let by_value = named(&part.value);
    if by_value.is_empty() && !super::wording::is_substitute(part) { named(part.symbol_name()) } else { by_value }
}
