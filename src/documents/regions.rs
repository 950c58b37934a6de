//! Generated text sits between markers; everything outside them belongs to people.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::markdown::escape;

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?imR)^[ \t]*<!--\s*pipeline:(begin|end)\s+([a-z-]+)\s*-->").expect("a valid pattern")
});

pub(super) struct Page(String);

impl Page {
    pub fn new(title: &str) -> Self {
        Self(format!("# {}\n", escape(title)))
    }

    /// A region that follows from the design. It is always there, so that a merge clears what is out of date.
    pub fn region(mut self, name: &str, heading: &str, body: &str) -> Self {
        let body = if body.is_empty() { "None." } else { body };
        self.0 +=
            &format!("\n<!-- pipeline:begin {name} -->\n\n## {heading}\n\n{body}\n\n<!-- pipeline:end {name} -->\n");
        self
    }

    /// A region that follows from the plan. Without a plan it is left out, so that a merge keeps the one on the page.
    pub fn planned(self, name: &str, heading: &str, body: &str) -> Self {
        if body.is_empty() { self } else { self.region(name, heading, body) }
    }

    pub fn text(self) -> String {
        self.0
    }
}

pub(super) struct Region {
    pub name: String,
    /// With its markers.
    pub span: Range<usize>,
}

pub(super) fn line_at(text: &str, offset: usize) -> u32 {
    text[..offset].matches('\n').count() as u32 + 1
}

pub(super) fn regions(text: &str) -> Result<Vec<Region>, String> {
    let unpaired = |name: &str, at: usize| {
        format!("line {}: the marker of the generated region `{name}` has lost its partner", line_at(text, at))
    };
    let (mut found, mut open) = (Vec::new(), None::<(String, usize)>);
    for marker in MARKER.captures_iter(text) {
        let (span, name) = (marker.get_match().range(), marker[2].to_lowercase());
        match (marker[1].eq_ignore_ascii_case("begin"), open.take()) {
            (true, None) => open = Some((name, span.start)),
            (false, Some((opened, start))) if opened == name => found.push(Region { name, span: start..span.end }),
            (_, Some((opened, start))) => return Err(unpaired(&opened, start)),
            (false, None) => return Err(unpaired(&name, span.start)),
        }
    }
    open.map_or(Ok(found), |(name, start)| Err(unpaired(&name, start)))
}

/// `existing` with each region of `generated` put in its place, or at the end if it has none yet. Every other byte
/// stays, and new text takes the page's line ends. Fails, naming the line, if a marker has lost its partner.
pub fn merge(existing: &str, generated: &str) -> Result<String, String> {
    if existing.trim().is_empty() {
        return Ok(generated.to_owned());
    }
    let line_end = if existing.contains("\r\n") { "\r\n" } else { "\n" };
    let (old, new) = (regions(existing)?, regions(generated)?);
    let text_of = |region: &Region| generated[region.span.clone()].replace('\n', line_end);
    let (mut merged, mut at) = (String::new(), 0);
    for region in &old {
        if let Some(fresh) = new.iter().find(|fresh| fresh.name == region.name) {
            merged.extend([&existing[at..region.span.start], &text_of(fresh)]);
            at = region.span.end;
        }
    }
    merged += &existing[at..];
    for fresh in new.iter().filter(|fresh| old.iter().all(|region| region.name != fresh.name)) {
        let gap = if merged.ends_with('\n') { "" } else { line_end };
        merged.extend([gap, line_end, &text_of(fresh), line_end]);
    }
    Ok(merged)
}

/// Whether a page has generated regions, so that [`merge`] would update it and not only add to it.
pub fn has_regions(text: &str) -> bool {
    MARKER.is_match(text)
}
