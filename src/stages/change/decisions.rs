//! The decisions that docs/DECISIONS.md records, and a proposal held against them.

use itertools::Itertools;
use pulldown_cmark::{Event, Options, Parser, TagEnd};

use super::proposal::{Proposal, one_line};
use crate::circuit::{Circuit, Finding, names};
use crate::documents::{self, DECISIONS};
use crate::files::Files;
use crate::project::edit::Target;
use crate::{Error, Result};

const UNDONE: &str = "decision-undone";

/// Each paragraph, list item and table row of the page, with the id by which a proposal names it.
pub fn recorded(files: &Files) -> Vec<(String, String)> {
    let page = encoding_rs::UTF_8.decode(files.get(DECISIONS).unwrap_or_default()).0;
    let (mut decisions, mut text) = (Vec::new(), String::new());
    for event in Parser::new_ext(&page, Options::ENABLE_TABLES) {
        match event {
            Event::Text(words) | Event::Code(words) => text += &words,
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            Event::End(TagEnd::TableCell) => text += "; ",
            Event::End(TagEnd::Heading(_) | TagEnd::TableHead) => text.clear(),
            Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableRow) => {
                decisions.push(std::mem::take(&mut text))
            }
            _ => {}
        }
    }
    let decisions = decisions
        .iter()
        .map(|text| one_line(text.trim_end_matches("; ")))
        .filter(|text| !["", "None."].contains(&&**text));
    (1..).map(|number| format!("DEC-{number}")).zip(decisions).collect()
}

/// Refuses a proposal that undoes a decision. The findings are for one that passes over a decision which names what it changes.
pub fn weigh(files: &Files, proposal: &Proposal, before: &Circuit, target: &Target) -> Result<Vec<Finding>> {
    let mut changed =
        target.touched(before).into_iter().filter(|reference| before.part(reference).is_some()).collect_vec();
    let mut nets = target.renamed.keys().map(String::as_str).collect_vec();
    for part in &target.circuit.parts {
        let moved = target.moved(before, part);
        changed.extend((!moved.is_empty()).then(|| part.reference.clone()));
        nets.extend(moved.into_iter().flat_map(|(pin, was)| [pin.net.as_deref(), was]).flatten());
    }
    changed.extend(
        nets.into_iter()
            .filter(|net| !names::is_ground(net))
            .filter_map(|net| net.rsplit('/').next())
            .map(str::to_owned),
    );

    let mut findings = Vec::new();
    for (id, text) in recorded(files) {
        let mut words = text.split(|letter: char| !letter.is_alphanumeric() && !"_+".contains(letter));
        let named = words.find(|word| changed.iter().any(|own| own == word));
        match (proposal.decisions.iter().find(|bearing| bearing.id == id), named) {
            (Some(bearing), _) if bearing.undone => {
                let finding = Finding::error(UNDONE, format!("\"{text}\" would no longer hold: {}", bearing.reason));
                let finding =
                    finding.file(DECISIONS).fix(format!("if the decision is out of date, take it out of {DECISIONS}"));
                return Err(Error::Refused {
                    message: "Refused: the change would undo a recorded decision.".into(),
                    findings: vec![finding],
                });
            }
            (None, Some(name)) => {
                let message =
                    format!("{id} (\"{text}\") names {name}, but the proposal does not say whether it still holds");
                findings.push(Finding::error("decision-passed-over", message).subject(id));
            }
            _ => {}
        }
    }
    Ok(findings)
}

/// The page with the proposal's new decision and the `answered` warnings at its end.
pub fn extended(files: &Files, proposal: &Proposal, answered: &[String]) -> Option<String> {
    let page = files.text(DECISIONS)?;
    let line_end = if page.contains("\r\n") { "\r\n" } else { "\n" };
    let decisions =
        proposal.new_decision.iter().chain(answered).map(|text| one_line(text)).filter(|text| !text.is_empty());
    let items = decisions.map(|text| format!("- {}{line_end}", documents::escape(&text))).join("");
    (!items.is_empty()).then(|| format!("{page}{line_end}{items}"))
}
