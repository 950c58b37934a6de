//! Routing with KiCad as the judge: route, fill, check, and repair or start again.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::attempt::Job;
use super::clock::Clock;
use super::scene::Pours;
use super::{Narrowed, Open, Options, Routed, settle, write};
use crate::circuit::{Finding, Severity};
use crate::files::Files;
use crate::geometry::Point;
use crate::kicad::board::Board;
use crate::kicad::cli::{self, DrcOptions, Item, Report, Violation};
use crate::kicad::sexpr::Quoted;
use crate::progress::Progress;
use crate::sandbox::Sandbox;
use crate::{Error, Result};

const ATTEMPTS: u64 = 3;
/// Checks of one attempt, with repairs to the pours between them.
const CHECKS: usize = 4;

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
        open.chain(self.new_errors.iter().cloned()).chain(capped).chain(narrowed).chain(unread).collect()
    }

    /// Where the items of starved thermals are.
    fn starved(&self) -> impl Iterator<Item = Point> {
        let starved =
            self.report.violations.iter().filter(|found| found.kind == STARVED && found.severity == Severity::Error);
        starved.flat_map(|found| &found.items).filter(|item| !item.description.starts_with("Zone")).map(|item| item.at)
    }

    fn faults(&self) -> usize {
        // A board that breaks a rule looks done, so it is worse than one with a connection open.
        let starved = if self.from_scratch { self.starved().count() } else { 0 };
        2 * self.routed.open.len() + 4 * self.new_errors.len() + starved
    }
}

/// Routes the board at `path` among `files`, fills its pours and checks it, with `parity` against its schematic too.
/// Returns the best board that it found, which may be unfinished.
pub async fn finish(
    sandbox: &Sandbox,
    files: &Files,
    path: &str,
    options: &Options,
    parity: bool,
    progress: &Progress,
) -> Result<Finished> {
    let text = files.text(path).ok_or_else(|| Error::Input(format!("{path} is missing, or is not UTF-8 text")))?;
    let beside = |extension| files.text(&cli::sibling(path, extension)).unwrap_or_default().to_owned();
    let original = Board::parse(text)?;
    let refill = original.all_zones().any(|zone| zone.keepout.is_none());
    let mut judge = Judge {
        sandbox,
        files: files.clone(),
        path,
        options: DrcOptions { parity, refill },
        text,
        original: &original,
        before: None,
        progress,
    };
    let mut work = Work {
        original: text.into(),
        project: beside("kicad_pro"),
        custom_rules: beside("kicad_dru"),
        options: options.clone(),
        progress: progress.clone(),
        clock: Clock::new(options),
    };
    let mut best: Option<Finished> = None;
    for attempt in 0..ATTEMPTS {
        work.options.seed = options.seed.wrapping_add(attempt);
        let (finished, gave_up) = self::attempt(&mut work, &mut judge).await?;
        work.custom_rules += &lessons(&finished, &original);
        // The router has already tried its best on what it knows to be open.
        let hopeless = gave_up && finished.new_errors.is_empty();
        if keep_better(&mut best, finished).faults() == 0 || hopeless || !work.clock.tick() {
            break;
        }
    }
    let mut best = best.expect("at least one attempt");
    best.routed.stopped_at = work.clock.stopped_at();
    Ok(best)
}

/// Keeps `other` unless it is worse.
fn keep_better(best: &mut Option<Finished>, other: Finished) -> &Finished {
    let kept = best.take().filter(|best| best.faults() < other.faults()).unwrap_or(other);
    best.insert(kept)
}

/// The best board from one seed, and whether the router itself left something open on it.
async fn attempt(work: &mut Work, judge: &mut Judge<'_>) -> Result<(Finished, bool)> {
    let mut routed = work.run(|job, original, clock| job.route(original, None, clock)).await?;
    let mut best = None;
    for check in 0..CHECKS {
        let untouched = routed.length_mm == 0.0 && routed.vias == 0;
        let draft = check == 0 && judge.options.refill && !untouched;
        let finished = judge.check(&routed, draft).await?;
        let (filled, clean) = (finished.routed.text.clone(), finished.faults() == 0);
        // What the router itself left open on a net without a pour, no fill can change.
        let poured = finished.routed.open.iter().any(|open| judge.original.pours().any(|zone| zone.net == open.net));

        let starved: Vec<Point> = finished.starved().collect();
        keep_better(&mut best, finished);
        if !judge.options.refill || !draft && clean {
            break;
        }
        let checked = filled.clone();
        routed.text = work
            .run(move |job, original, clock| {
                let mut text = if check == 0 { job.pruned(&Board::parse(original)?, &filled)? } else { filled };
                if poured {
                    let options = Options { stitch: false, ..job.options.clone() };
                    text = Job { options: &options, ..job }.route(&text, Some(Pours::Filled), clock)?.text;
                }
                job.mended(original, &text, if check == 0 { &[] } else { &starved })
            })
            .await?;
        if routed.text == checked && (clean || !draft) {
            break;
        }
    }
    let best = best.expect("at least one check");
    let gave_up = !routed.open.is_empty() && !best.routed.open.is_empty();
    Ok((best, gave_up))
}

/// What the router needs, owned, so that it can work on another thread.
#[derive(Clone)]
struct Work {
    original: std::sync::Arc<str>,
    project: String,
    custom_rules: String,
    options: Options,
    progress: Progress,
    clock: Clock,
}

impl Work {
    async fn run<T: Send + 'static>(
        &mut self,
        task: impl FnOnce(Job, &str, &mut Clock) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let Self { original, project, custom_rules, options, progress, mut clock } = self.clone();
        let done = tokio::task::spawn_blocking(move || {
            let job = Job { project: &project, custom_rules: &custom_rules, options: &options, progress: &progress };
            (task(job, &original, &mut clock), clock)
        });
        let (result, clock) = done.await.map_err(|cause| Error::Environment(format!("the router stopped: {cause}")))?;
        self.clock = clock;
        result
    }
}

/// Stays the same when a board is saved in another format, as UUIDs may not.
type Mark = (String, Vec<(String, Point)>);

fn mark(violation: &Violation) -> Mark {
    (violation.kind.clone(), violation.items.iter().map(|item| (item.description.clone(), item.at)).collect())
}

fn is_wiring(item: &Item) -> bool {
    ["Track", "Via"].iter().any(|kind| item.description.starts_with(kind))
}

struct Judge<'a> {
    sandbox: &'a Sandbox,
    files: Files,
    path: &'a str,
    options: DrcOptions,
    text: &'a str,
    original: &'a Board,
    /// The violations of the board as it came, once they have been needed.
    before: Option<BTreeSet<Mark>>,
    progress: &'a Progress,
}

impl Judge<'_> {
    async fn drc(&mut self, text: &str) -> Result<Report> {
        self.files.insert(self.path, text);
        cli::drc(self.sandbox, &self.files, self.path, self.options).await
    }

    /// A `draft` is about to be repaired, so no time is spent on finding out which of its errors are old.
    async fn check(&mut self, routed: &Routed, draft: bool) -> Result<Finished> {
        self.progress.detail("checking the board with KiCad");
        let mut report = self.drc(&routed.text).await?;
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
        if !draft && self.before.is_none() && suspects.iter().any(|found| !bare || !found.items.iter().any(is_wiring)) {
            self.before = Some(self.drc(self.text).await?.violations.iter().map(mark).collect());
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
        if report.ignored.iter().any(|kind| kind == UNCONNECTED) {
            open.clone_from(&routed.open);
        }
        let (tracks, vias) = settle::added(self.original, &board);
        let length_mm =
            tracks.iter().flat_map(|track| track.lines()).fold(0.0, |sum, (start, end)| sum + start.distance(end).mm());
        let mut narrowed = routed.narrowed.clone();
        narrowed.retain(|neck| tracks.iter().any(|track| track.net == neck.net && track.width.mm() <= neck.width_mm));
        let routed = Routed {
            open,
            length_mm,
            vias: vias.len(),
            text,
            stopped_at: None,
            unread_rules: routed.unread_rules.clone(),
            narrowed,
        };
        Ok(Finished { routed, report, new_errors, from_scratch: bare })
    }
}

fn open(board: &Board, violation: &Violation) -> Open {
    let net = violation.nets.first().cloned().unwrap_or_default();
    let name = |item: Option<&Item>| {
        let at = item.map(|item| item.at).unwrap_or_default();
        match board.pads().find(|(_, pad)| pad.at.distance(at).mm() < 0.001 && pad.layers.0 != 0) {
            Some((footprint, pad)) => format!("{}.{}", footprint.reference, pad.number),
            None => format!("the copper at ({:.2}, {:.2})", at.x.mm(), at.y.mm()),
        }
    };
    Open { net, from: name(violation.items.first()), to: name(violation.items.get(1)) }
}

/// Custom rules that hold the nets whose new copper KiCad faulted to the limit that it named, and a little more.
fn lessons(finished: &Finished, original: &Board) -> String {
    static LIMIT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([0-9.]+) mm; actual").expect("a valid pattern"));
    let lesson = |violation: &Violation| {
        let constraint = match violation.kind.as_str() {
            "clearance" | "hole_clearance" => "clearance",
            "copper_edge_clearance" => "edge_clearance",
            "drill_out_of_range" => "hole_size",
            kind @ ("track_width" | "via_diameter" | "annular_width" | "hole_to_hole") => kind,
            _ => return None,
        };
        let limit: f64 = LIMIT.captures(&violation.description)?[1].parse().ok()?;
        let limit = limit + if constraint.ends_with("clearance") { 0.02 } else { 0.0 };
        let item = violation.items.iter().find(|item| is_wiring(item))?;
        let net = violation.nets.iter().find(|net| item.description.contains(&format!("[{net}]")))?;
        // KiCad shows a slash in a net's name unescaped.
        let net = original.pads().map(|(_, pad)| &pad.net).find(|name| name.replace("{slash}", "/") == *net)?;
        let condition = Quoted(format!("A.NetName == '{}'", net.replace('\'', "?")));
        Some(format!("\n(rule learnt (condition {condition}) (constraint {constraint} (min {limit}mm)))"))
    };
    let new = finished.report.violations.iter().filter(|found| finished.new_errors.contains(&found.finding("drc")));
    new.filter_map(lesson).unique().collect()
}
