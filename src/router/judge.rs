//! KiCad's verdict on a routed board: what is open, and which errors are new.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::fixed::is_harmed_by_via;
use super::{Narrowed, Open, Routed, settle, write};
use crate::Result;
use crate::circuit::{Finding, Severity};
use crate::files::Files;
use crate::geometry::Point;
use crate::kicad::board::{Board, Pad};
use crate::kicad::cli::{self, DrcOptions, Item, Report, Violation};
use crate::progress::Progress;
use crate::sandbox::Sandbox;

const UNCONNECTED: &str = "unconnected_items";
const STARVED: &str = "starved_thermal";

#[derive(Debug, Clone)]
pub struct Finished {
    /// With its pours filled, and with what is open as KiCad sees it.
    pub routed: Routed,
    /// KiCad's check of exactly that board.
    pub report: Report,
    /// The errors in the report that the board did not have before, apart from open connections.
    pub new_errors: Vec<Finding>,
    /// The surface pads with a new via in them, such as `U1.7`.
    drilled: Vec<String>,
    /// The board had no tracks, so even a thermal that was starved before is the router's to mend.
    from_scratch: bool,
}

impl Finished {
    /// The open connections, the new errors, and what could not be checked or followed.
    pub fn findings(&self) -> Vec<Finding> {
        let open = self.routed.open.iter().map(|Open { net, from, to }| {
            Finding::error("unrouted", format!("net {net} is open between {from} and {to}"))
                .nets([net])
                .subject(format!("{from},{to}"))
        });
        let capped = self.report.capped.iter().filter(|kind| {
            self.report.violations.iter().any(|found| found.kind == **kind && found.severity == Severity::Error)
        });
        let capped = capped.map(|kind| {
            let message = format!("the board has so many errors of the kind {kind} that KiCad stopped listing them");
            Finding::warning("check-incomplete", message).subject(kind)
        });
        let narrowed = self.routed.narrowed.iter().map(|Narrowed { net, length_mm, width_mm, class_width_mm }| {
            let message = format!(
                "net {net} fitted only with {length_mm:.1} mm of track as narrow as {width_mm} mm, \
                 where its class asks for {class_width_mm} mm"
            );
            Finding::warning("track-narrowed", message)
                .nets([net])
                .fix("check that it carries the net's current, or make more room")
        });
        let unread = self.routed.unread_rules.iter().map(|rule| {
            let message = format!("the router does not follow all of the custom rule \"{rule}\"; KiCad's check does");
            Finding::note("rule-not-followed", message).subject(rule)
        });
        let drilled = (!self.drilled.is_empty()).then(|| {
            let message = format!("the board was finished only with vias in the pads {}", self.drilled.join(", "));
            Finding::warning("via-in-pad", message)
                .fix("order filled vias if a machine solders those pads, or make more room")
        });
        open.chain(self.new_errors.iter().cloned())
            .chain(self.causes())
            .chain(capped)
            .chain(narrowed)
            .chain(drilled)
            .chain(unread)
            .collect()
    }

    /// The errors of pads that stayed open. What is too close to a pad is usually too close to any track on it.
    fn causes(&self) -> impl Iterator<Item = Finding> {
        let errors = self.report.violations.iter().filter(|found| found.severity == Severity::Error);
        let (open, others): (Vec<_>, Vec<_>) = errors.partition(|found| found.kind == UNCONNECTED);
        let pads = open
            .into_iter()
            .flat_map(|found| &found.items)
            .filter(|item| !is_wiring(item))
            .unique_by(|item| &item.uuid);
        pads.filter_map(move |pad| {
            let crowds = |found: &&&Violation| found.kind.ends_with("clearance") || found.kind == "shorting_items";
            let cause = others.iter().filter(crowds).find(|found| found.items.contains(pad))?.finding("drc");
            let message = format!("a pad that stayed open breaks a rule itself: {}", cause.message);
            Some(
                Finding::note("pad-breaks-rule", message)
                    .refs(cause.refs)
                    .subject(&pad.description)
                    .fix("move the part, or correct the rule"),
            )
        })
    }

    /// Where the items of starved thermals are.
    pub(super) fn starved(&self) -> impl Iterator<Item = Point> {
        let starved =
            self.report.violations.iter().filter(|found| found.kind == STARVED && found.severity == Severity::Error);
        starved.flat_map(|found| &found.items).filter(|item| !item.description.starts_with("Zone")).map(|item| item.at)
    }

    pub(super) fn faults(&self) -> usize {
        // A board that breaks a rule looks done, so it is worse than one with a connection open.
        let starved = if self.from_scratch { self.starved().count() } else { 0 };
        2 * self.routed.open.len() + 4 * self.new_errors.len() + starved
    }
}

/// Stays the same when a board is saved in another format, as UUIDs may not.
type Mark = (String, Vec<(String, Point)>);

fn mark(violation: &Violation) -> Mark {
    (violation.kind.clone(), violation.items.iter().map(|item| (item.description.clone(), item.at)).collect())
}

/// Whether the project has switched off KiCad's test for open connections.
pub fn overlooks_opens(report: &Report) -> bool {
    report.ignored.iter().any(|kind| kind == UNCONNECTED)
}

pub fn is_wiring(item: &Item) -> bool {
    ["Track", "Via"].iter().any(|kind| item.description.starts_with(kind))
}

pub struct Judge<'a> {
    sandbox: &'a Sandbox,
    /// With the board as it came.
    files: &'a Files,
    path: &'a str,
    pub options: DrcOptions,
    pub original: &'a Board,
    /// The violations of the board as it came, once they have been needed.
    before: Option<BTreeSet<Mark>>,
    progress: &'a Progress,
}

impl<'a> Judge<'a> {
    pub fn new(
        sandbox: &'a Sandbox,
        files: &'a Files,
        path: &'a str,
        options: DrcOptions,
        original: &'a Board,
        progress: &'a Progress,
    ) -> Self {
        Self { sandbox, files, path, options, original, before: None, progress }
    }

    async fn drc(&self, files: &Files) -> Result<Report> {
        cli::drc(self.sandbox, files, self.path, self.options).await
    }

    pub async fn check(&mut self, routed: &Routed) -> Result<Finished> {
        self.progress.detail("checking the board with KiCad");
        let mut files = self.files.clone();
        files.insert(self.path, routed.text.as_str());
        let mut report = self.drc(&files).await?;
        let text = match report.board.take() {
            Some(filled) => write::with_fills(&routed.text, &filled)?,
            None => routed.text.clone(),
        };
        // Routing changes tracks, vias and pours, so an error that names none of them was there before.
        let ours = |item: &Item| is_wiring(item) || item.description.starts_with("Zone");
        let errors =
            report.violations.iter().filter(|found| found.severity == Severity::Error && found.kind != UNCONNECTED);
        let suspects: Vec<&Violation> = errors.filter(|found| found.items.iter().any(ours)).collect();
        let bare = self.original.tracks.is_empty() && self.original.vias.is_empty();
        if self.before.is_none() && suspects.iter().any(|found| !bare || !found.items.iter().any(is_wiring)) {
            self.before = Some(self.drc(self.files).await?.violations.iter().map(mark).collect());
        }
        let is_new = |found: &&Violation| self.before.as_ref().is_none_or(|before| !before.contains(&mark(found)));
        let new_errors = suspects.into_iter().filter(is_new).map(|found| found.finding("drc")).collect();
        let board = Board::parse(&text)?;
        let mut open: Vec<Open> = report
            .violations
            .iter()
            .filter(|found| found.kind == UNCONNECTED)
            .map(|found| open(&board, found))
            .collect();
        if overlooks_opens(&report) {
            open.clone_from(&routed.open);
        }
        let (tracks, vias) = settle::added(self.original, &board);
        let length_mm =
            tracks.iter().flat_map(|track| track.lines()).fold(0.0, |sum, (start, end)| sum + start.distance(end).mm());
        let mut narrowed = routed.narrowed.clone();
        narrowed.retain(|neck| tracks.iter().any(|track| track.net == neck.net && track.width.mm() <= neck.width_mm));
        let is_drilled = |pad: &Pad| {
            vias.iter()
                .any(|via| via.net == pad.net && pad.shapes.iter().any(|shape| shape.distance(via.at) < via.drill / 2))
        };
        let drilled = board.pads().filter(|(footprint, pad)| is_drilled(pad) && is_harmed_by_via(footprint, pad));
        let drilled = drilled.map(|(footprint, pad)| footprint.pad_name(pad)).collect();
        let routed = Routed {
            open,
            length_mm,
            vias: vias.len(),
            text,
            stopped_at: None,
            unread_rules: routed.unread_rules.clone(),
            narrowed,
        };
        Ok(Finished { routed, report, new_errors, drilled, from_scratch: bare })
    }
}

fn open(board: &Board, violation: &Violation) -> Open {
    let net = violation.nets.first().cloned().unwrap_or_default();
    let name = |item: Option<&Item>| {
        let at = item.map(|item| item.at).unwrap_or_default();
        match board.pads().find(|(_, pad)| pad.at.distance(at).mm() < 0.001 && pad.layers.0 != 0) {
            Some((footprint, pad)) => footprint.pad_name(pad),
            None => format!("the copper at ({:.2}, {:.2})", at.x.mm(), at.y.mm()),
        }
    };
    Open { net, from: name(violation.items.first()), to: name(violation.items.get(1)) }
}
