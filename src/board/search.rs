//! The layout loop: place, route, let KiCad check, and try again with another seed and more room.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::draft::{Draft, ROOM, Stock};
use super::piece::Design;
use super::profile::Profile;
use super::sync::Synced;
use super::{Figures, Intent, Layout, Settings, Step};
use crate::circuit::{Circuit, Finding, Severity};
use crate::files::Files;
use crate::kicad::board::Board;
use crate::kicad::cli::sibling;
use crate::kicad::library::Library;
use crate::progress::Progress;
use crate::router::{self, Effort};
use crate::sandbox::Sandbox;
use crate::schematic::Link;
use crate::{Error, Result};

/// A quick routing that leaves more open than this is not worth finishing while other placements can be tried.
const PROMISING_OPENS: usize = 3;
/// What KiCad calls a warning, but means that the board is not the schematic's.
const PARITY: [&str; 6] = [
    "drc-missing-footprint",
    "drc-extra-footprint",
    "drc-duplicate-footprints",
    "drc-net-conflict",
    "drc-footprint-symbol-mismatch",
    "drc-footprint-symbol-field-mismatch",
];

/// The inputs, owned, so that other threads can work on them.
pub struct Job {
    pub circuit: Circuit,
    pub library: Library,
    pub links: BTreeMap<String, Link>,
    pub intent: Intent,
    pub profile: Profile,
    /// The board's path among the project's files.
    pub board: String,
    /// The parts that may change, if not all.
    pub only: Option<BTreeSet<String>>,
}

impl Job {
    pub fn design(&self) -> Design<'_> {
        Design {
            circuit: &self.circuit,
            library: &self.library,
            links: &self.links,
            intent: &self.intent,
            profile: &self.profile,
        }
    }
}

/// Runs work that keeps a core busy away from the threads that serve I/O.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|cause| Error::Environment(format!("layout stopped: {cause}")))?
}

pub struct Search {
    pub job: Job,
    /// The project, with its rules.
    pub files: Files,
    pub existing: Option<Synced>,
    pub settings: Settings,
    pub stop_at: Option<Step>,
    pub progress: Progress,
}

struct Candidate {
    draft: Draft,
    /// Connections that a quick routing left open.
    open: usize,
    /// Track and vias, to tell apart those that route.
    effort_mm: f64,
}

impl Candidate {
    fn rank(&self) -> (usize, usize, usize, u64) {
        let count = |severity| self.draft.findings.iter().filter(|finding| finding.severity == severity).count();
        (count(Severity::Error), self.open, count(Severity::Warning), self.effort_mm as u64)
    }
}

impl Search {
    fn rules(&self) -> [&str; 2] {
        ["kicad_pro", "kicad_dru"]
            .map(|extension| self.files.text(&sibling(&self.job.board, extension)).unwrap_or_default())
    }

    fn seed(&self, attempt: usize) -> u64 {
        self.settings.seed.wrapping_mul(ROOM.len() as u64).wrapping_add(attempt as u64)
    }

    /// The best placement of one attempt, and whether another attempt could give a different one.
    fn candidate(&self, attempt: usize) -> Result<(Candidate, bool)> {
        let stock = Stock::new(self.job.design(), self.existing.as_ref())?;
        let ([project, custom], seed) = (self.rules(), self.seed(attempt));
        let drafts = match &self.existing {
            Some(synced) => stock.amended(synced, attempt, seed)?,
            None => stock.fresh(self.job.board.trim_end_matches(".kicad_pcb"), attempt, seed)?,
        };
        let mut candidates = Vec::new();
        for mut draft in drafts {
            draft.findings.extend(stock.findings.iter().cloned());
            if self.existing.is_some() {
                // What is left to route is little, so routing it for good costs no more than a trial.
                if self.files.text(&self.job.board) != Some(&draft.text) {
                    draft.text = router::drop_stale(&draft.text, project, custom)?;
                }
                return Ok((Candidate { draft, open: 0, effort_mm: 0.0 }, stock.has_new_pieces()));
            }
            self.progress.detail(format!(
                "trying the routing of a {} x {} mm board",
                draft.figures.width_mm, draft.figures.height_mm
            ));
            let options = router::Options { seed, effort: Effort::Rank, ..Default::default() };
            let routed = router::route(&draft.text, project, custom, &options, &Progress::default())?;
            let effort_mm =
                routed.length_mm + 2.0 * routed.vias as f64 + 0.1 * draft.figures.width_mm * draft.figures.height_mm;
            tracing::debug!(attempt, open = routed.open.len(), effort_mm, figures = ?draft.figures, "ranked a placement");
            candidates.push(Candidate { draft, open: routed.open.len(), effort_mm });
        }
        Ok((candidates.into_iter().min_by_key(Candidate::rank).expect("every attempt gives a draft"), true))
    }

    pub async fn run(self, sandbox: &Sandbox) -> Result<Layout> {
        let search = Arc::new(self);
        let (started, limit) = (Instant::now(), Duration::from_secs(search.settings.time_limit));
        let (mut waiting, mut best) = (Vec::new(), None::<((usize, usize), Layout)>);
        for attempt in 0..ROOM.len() {
            search.progress.detail(format!(
                "placing {} parts, attempt {}",
                search.job.circuit.parts.len(),
                attempt + 1
            ));
            let worker = search.clone();
            let (candidate, varies) = blocking(move || worker.candidate(attempt)).await?;
            waiting.push(candidate);
            let number = attempt as u32 + 1;
            // The last third of the time is kept for routing the best placement in earnest.
            let out_of_time =
                || search.stop_at.map_or(started.elapsed() > limit / 3 * 2, |step| number >= step.attempt);
            let is_last = !varies || attempt + 1 == ROOM.len();
            let chosen = waiting.iter().position_min_by_key(|candidate| candidate.rank()).expect("one was just added");
            if waiting[chosen].open > PROMISING_OPENS * (attempt + 1) && !is_last && !out_of_time() {
                continue;
            }
            let options = router::Options {
                seed: search.seed(attempt),
                time_limit: search.stop_at.is_none().then(|| limit.saturating_sub(started.elapsed())),
                stop_at_step: search.stop_at.filter(|step| step.attempt == number).and_then(|step| step.router_steps),
                stitch: search.job.only.is_none(),
                ..Default::default()
            };
            let was_late = out_of_time();
            let (faults, router_steps, layout) =
                search.finish(sandbox, waiting.swap_remove(chosen).draft, &options).await?;
            let errors = layout.findings.iter().filter(|finding| finding.is_error()).count();
            // Later attempts only ask for more room.
            let is_crowded = layout.findings.iter().any(|finding| finding.code == "layout-no-room");
            if best.as_ref().is_none_or(|(least, _)| (errors, faults) < *least) {
                best = Some(((errors, faults), layout));
            }
            let done = faults == 0 || is_last || is_crowded;
            let stopped = was_late || router_steps.is_some() || !done && out_of_time();
            if done || stopped {
                let (_, mut layout) = best.expect("one was just finished");
                layout.stopped_at = stopped.then_some(Step { attempt: number, router_steps });
                layout.figures.attempts = number;
                if stopped && faults > 0 {
                    let message = format!("layout stopped at its time limit of {} s", search.settings.time_limit);
                    layout.findings.push(
                        Finding::note("layout-time-limit", message).fix("raise layout.time_limit in the settings"),
                    );
                }
                return Ok(layout);
            }
        }
        unreachable!("the last attempt always returns")
    }

    /// Routes, fills and checks a draft. Returns the number of faults that another placement might not have, and where time ran out.
    async fn finish(
        &self,
        sandbox: &Sandbox,
        draft: Draft,
        options: &router::Options,
    ) -> Result<(usize, Option<u64>, Layout)> {
        let (path, mut files) = (&self.job.board, self.files.clone());
        files.insert(path, draft.text);
        let finished = router::finish(sandbox, &files, path, options, true, &self.progress).await?;
        let mut checked = finished.report.findings();
        for finding in checked.iter_mut().filter(|finding| self.existing.is_none() && PARITY.contains(&&*finding.code))
        {
            finding.severity = Severity::Error;
        }
        // The outline of a socket or an antenna that reaches the edge is cut off there, as it has to be.
        let overhangs = |reference: &String| {
            draft
                .findings
                .iter()
                .any(|finding| finding.code == "layout-antenna-overhang" && finding.refs.contains(reference))
                || self.job.circuit.part(reference).is_some_and(|part| part.footprint.starts_with("Connector"))
        };
        let is_clipped = |finding: &mut Finding| {
            finding.code == "drc-silk-edge-clearance" && !finding.is_error() && finding.refs.iter().any(overhangs)
        };
        let clipped =
            checked.extract_if(.., is_clipped).flat_map(|finding| finding.refs).sorted().dedup().collect_vec();
        if !clipped.is_empty() {
            let message = format!(
                "the board's edge cuts off the printed outline of {}, which KiCad warns of",
                clipped.join(", ")
            );
            checked.push(Finding::note("silk-at-edge", message).refs(clipped));
        }
        // What is open or in error is in KiCad's report already.
        checked.extend(
            finished.findings().into_iter().filter(|finding| !finding.is_error() && finding.code != "check-incomplete"),
        );
        let unconnected =
            finished.report.violations.iter().filter(|violation| violation.kind == "unconnected_items").count();
        // A fault within one footprint, or between those that the user placed, would only come back.
        let overlaps =
            checked.iter().filter(|finding| finding.is_error() && self.existing.is_none() && finding.refs.len() > 1);
        let faults = (unconnected + finished.new_errors.len()).max(overlaps.count());

        let board = Board::parse(&finished.routed.text)?;
        let figures = Figures {
            fab_profile: self.settings.fab_profile.clone(),
            track_mm: board.track_length().mm().round(),
            vias: board.vias.len(),
            unconnected,
            ..draft.figures
        };
        let findings = draft.findings.into_iter().chain(checked).sorted().dedup().collect();
        let mut layout = Layout { findings, figures, ..Layout::default() };
        layout.files.insert(path, finished.routed.text);
        Ok((faults, finished.routed.stopped_at, layout))
    }
}
