//! The pages under a project's `docs/`, and whether they still agree with the design. No I/O.

mod bom;
mod bringup;
mod markdown;
mod overview;
mod pinout;
mod regions;

pub(crate) use markdown::escape;
pub use regions::{has_regions, merge};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::circuit::facts::PartFacts;
use crate::circuit::{Circuit, Finding};
use crate::files::Files;
use crate::requirements::{Evaluated, Requirement, Verdict};
use crate::rules::{Analysis, Waiver};

pub const SPEC: &str = "docs/SPEC.md";
pub const ARCHITECTURE: &str = "docs/ARCHITECTURE.md";
pub const BOM: &str = "docs/BOM.md";
pub const PINOUT: &str = "docs/PINOUT.md";
pub const DECISIONS: &str = "docs/DECISIONS.md";
pub const BRINGUP: &str = "docs/BRINGUP.md";
pub const PAGES: [&str; 6] = [SPEC, ARCHITECTURE, BOM, PINOUT, DECISIONS, BRINGUP];

/// What the circuit does not say. Whatever is empty gets no region, so [`merge`] leaves an earlier one alone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Notes {
    pub title: String,
    pub summary: String,
    pub blocks: Vec<Block>,
    pub assumptions: Vec<String>,
    pub open_questions: Vec<String>,
    pub calculations: Vec<Evaluated>,
    pub decisions: Vec<Decision>,
    /// Warnings that a model answered in place of mending them.
    pub accepted: Vec<Waiver>,
    /// The user's waivers and the part facts, from requirements.toml. These two are always written.
    pub waivers: Vec<Waiver>,
    pub facts: Vec<PartFacts>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Block {
    pub name: String,
    pub purpose: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub decision: String,
    pub reason: String,
}

/// All six pages. A requirement without a verdict is shown as not checked.
pub fn generate(analysis: &Analysis, requirements: &[Requirement], verdicts: &[Verdict], notes: &Notes) -> Files {
    let page = |topic: &str| match notes.title.trim() {
        "" => regions::Page::new(topic),
        title => regions::Page::new(&format!("{title}: {}", topic.to_lowercase())),
    };
    let mut files = Files::default();
    files.insert(SPEC, overview::spec(page("Specification"), requirements, verdicts, notes).text());
    files.insert(ARCHITECTURE, overview::architecture(page("Architecture"), analysis, notes).text());
    files.insert(BOM, bom::write(page("Bill of materials"), analysis).text());
    files.insert(PINOUT, pinout::write(page("Pinout"), analysis.circuit).text());
    files.insert(DECISIONS, overview::decisions(page("Decisions"), notes).text());
    files.insert(BRINGUP, bringup::write(page("Bring-up"), analysis, requirements, verdicts).text());
    files
}

/// An error for each place where the generated table of BOM.md or PINOUT.md in `files` contradicts the circuit.
/// A page that is absent, or has no generated table, claims nothing.
pub fn drift(files: &Files, circuit: &Circuit) -> Vec<Finding> {
    let mut findings = drift_of(files, BOM, bom::REGION, |table| bom::drift(table, circuit));
    findings.extend(drift_of(files, PINOUT, pinout::REGION, |tables| pinout::drift(tables, circuit)));
    findings
}

/// A note for each of those two pages that is there, but in which [`drift`] has nothing to compare.
pub fn uncompared(files: &Files) -> impl Iterator<Item = Finding> {
    let is_plain = |path: &&str| files.get(path).is_some_and(|bytes| !has_regions(&encoding_rs::UTF_8.decode(bytes).0));
    [BOM, PINOUT].into_iter().filter(is_plain).map(|path| {
        let note = Finding::note("docs-unchecked", "this page has no generated table, so it was not compared");
        note.file(path).subject(path).fix("`pipeline sync` adds one below your text.")
    })
}

/// `compare` gives each finding with its offset in the region.
fn drift_of(files: &Files, path: &str, region: &str, compare: impl Fn(&str) -> Vec<(usize, Finding)>) -> Vec<Finding> {
    let Some(bytes) = files.get(path) else { return Vec::new() };
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    let regions = match regions::regions(&text) {
        Ok(regions) => regions,
        Err(cause) => {
            return vec![Finding::error("docs-unreadable", cause).file(path).subject(path).fix("Put the marker back.")];
        }
    };
    let Some(span) = regions.into_iter().find(|found| found.name == region).map(|found| found.span) else {
        return Vec::new();
    };
    let placed = |(offset, finding): (usize, Finding)| {
        let fix = "If the schematic is right, run `pipeline sync`.";
        finding.file(path).line(regions::line_at(&text, span.start + offset)).fix(fix)
    };
    compare(&text[span.clone()]).into_iter().map(placed).collect()
}
