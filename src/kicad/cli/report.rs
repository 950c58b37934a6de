//! KiCad's ERC and DRC reports, in a stable order and with the parts and nets that they name.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::without_timestamps;
use crate::circuit::{Finding, Severity};
use crate::geometry::Point;
use crate::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// `erc` or `drc`.
    pub check: String,
    pub file: String,
    /// Less those that the user has excluded in KiCad.
    pub violations: Vec<Violation>,
    /// The kinds of violation that the project's settings switch off.
    pub ignored: Vec<String>,
    /// The kinds of which KiCad stopped counting.
    pub capped: Vec<String>,
    /// The board as KiCad saved it, if its zones were refilled.
    pub board: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Violation {
    pub severity: Severity,
    /// KiCad's key, such as `clearance`, `unconnected_items` or `pin_not_connected`.
    pub kind: String,
    pub refs: Vec<String>,
    pub nets: Vec<String>,
    pub items: Vec<Item>,
    pub description: String,
    /// The sheet's path, such as `/power/`; empty on a board.
    pub sheet: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Item {
    pub description: String,
    pub uuid: String,
    pub at: Point,
}

#[derive(Deserialize)]
struct RawReport {
    #[serde(default)]
    ignored_checks: Vec<RawIgnored>,
    sheets: Option<Vec<RawSheet>>,
    violations: Option<Vec<RawViolation>>,
    #[serde(default)]
    unconnected_items: Vec<RawViolation>,
    #[serde(default)]
    schematic_parity: Vec<RawViolation>,
}

#[derive(Deserialize)]
struct RawIgnored {
    key: String,
}

#[derive(Deserialize)]
struct RawSheet {
    path: String,
    violations: Vec<RawViolation>,
}

#[derive(Deserialize)]
struct RawViolation {
    description: String,
    severity: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    excluded: bool,
    items: Vec<RawItem>,
}

#[derive(Deserialize)]
struct RawItem {
    description: String,
    uuid: String,
    pos: RawPoint,
}

#[derive(Deserialize)]
struct RawPoint {
    x: f64,
    y: f64,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^Symbol|^Footprint|footprint| of) ([^ \[(,]*[0-9?][^ ,]*)"));
static NET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:[^\[]*[Ll]abel '(.*)'|(?:[^\[]*[Pp]ad|Track|[^\[]*[Vv]ia|Zone|Teardrop)[^\[]*\[(.+)\])")
});
static PIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:[Pp]in|[Pp]ad) ([^ \[]+) \["));

impl Report {
    pub(super) fn parse(check: &str, file: &str, json: &[u8]) -> Result<Self> {
        let broken = |cause: String| Error::Environment(format!("KiCad's report on {file} cannot be read: {cause}"));
        let raw: RawReport = serde_json::from_str(&String::from_utf8_lossy(&without_timestamps(json)))
            .map_err(|cause| broken(cause.to_string()))?;
        let sheets = match (raw.sheets, raw.violations) {
            (Some(sheets), _) => sheets,
            (None, Some(violations)) => {
                let violations =
                    [violations, raw.unconnected_items, raw.schematic_parity].into_iter().flatten().collect();
                vec![RawSheet { path: String::new(), violations }]
            }
            (None, None) => return Err(broken("it has no list of violations".into())),
        };
        let counts = sheets.iter().flat_map(|sheet| &sheet.violations).counts_by(|violation| violation.kind.clone());
        let capped = counts.into_iter().filter(|(kind, count)| check == "drc" && *count >= cap(kind));
        let violations = sheets.into_iter().flat_map(|RawSheet { path, violations }| {
            violations.into_iter().filter(|raw| !raw.excluded).map(move |raw| Violation::new(raw, &path))
        });
        Ok(Self {
            check: check.into(),
            file: file.into(),
            violations: violations.sorted().collect(),
            ignored: raw.ignored_checks.into_iter().map(|ignored| ignored.key).sorted().collect(),
            capped: capped.map(|(kind, _)| kind).sorted().collect(),
            board: None,
        })
    }

    /// One finding for each violation, and an error if KiCad's cap cut the check short.
    pub fn findings(&self) -> Vec<Finding> {
        let cut_short = self.capped.iter().map(|kind| {
            let message = format!(
                "the check of {} is incomplete: KiCad stops after {} findings of the kind {kind}",
                self.file,
                cap(kind)
            );
            Finding::error("check-incomplete", message)
                .subject(kind)
                .fix("mend those, or switch that test off in KiCad")
        });
        let found = self.violations.iter().map(|violation| violation.finding(&self.check));
        cut_short.chain(found).map(|finding| finding.file(&self.file)).collect()
    }
}

fn cap(kind: &str) -> usize {
    if matches!(kind, "clearance" | "unconnected_items") { 499 } else { 199 }
}

impl Violation {
    fn new(raw: RawViolation, sheet: &str) -> Self {
        let item = |raw: RawItem| Item {
            description: raw.description,
            uuid: raw.uuid,
            at: Point::from_mm(raw.pos.x, raw.pos.y),
        };
        let items: Vec<_> = raw.items.into_iter().map(item).sorted().collect();
        let named = |pattern: &Regex, text: &str| {
            Some(pattern.captures(text)?.iter().skip(1).flatten().next()?.as_str().to_owned())
        };
        let mut refs: Vec<_> = items.iter().filter_map(|item| named(&REFERENCE, &item.description)).collect();
        if raw.kind == "missing_footprint" {
            refs.extend(named(&REFERENCE, &raw.description));
        }
        let nets = items.iter().filter_map(|item| named(&NET, &item.description));
        Self {
            severity: if raw.severity == "warning" { Severity::Warning } else { Severity::Error },
            kind: raw.kind,
            refs: refs.into_iter().unique().collect(),
            nets: nets.filter(|net| net != "<no net>").unique().collect(),
            items,
            description: raw.description,
            sheet: sheet.into(),
        }
    }

    /// Such as `erc-pin-not-connected`, for the `check` `erc`.
    pub fn code(check: &str, kind: &str) -> String {
        format!("{check}-{}", kind.replace('_', "-"))
    }

    pub fn finding(&self, check: &str) -> Finding {
        let items = self.items.iter().map(|item| item.description.as_str()).join("; ");
        let place = match (self.sheet.as_str(), self.items.first()) {
            ("", Some(item)) => format!(" at ({}, {}) mm", item.at.x, item.at.y),
            ("" | "/", _) => String::new(),
            (sheet, _) => format!(" on sheet {sheet}"),
        };
        let message = format!("{}: {items}{place}", self.description.trim_end_matches('.'));
        let code = Self::code(check, &self.kind);
        let finding =
            Finding::new(self.severity, code, message.trim_end_matches([':', ' '])).refs(&self.refs).nets(&self.nets);
        // Pin numbers and UUIDs outlast a move of the item, as an identity should.
        let mark = |item: &Item| match PIN.captures(&item.description) {
            Some(pin) => Some(pin[1].to_owned()),
            None if ["Symbol ", "Footprint "].iter().any(|start| item.description.starts_with(start)) => None,
            None => item.uuid.get(item.uuid.len().saturating_sub(8)..).map(str::to_owned),
        };
        let subject = self.items.iter().filter_map(mark).sorted().join(",");
        if subject.is_empty() { finding } else { finding.subject(subject) }
    }
}
