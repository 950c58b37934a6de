//! The layout loop: place, route, let KiCad check, and try again with another seed and more room.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rayon::prelude::*;

use super::draft::{Draft, ROOM, Stock};
use super::piece::Design;
use super::profile::Profile;
use super::sync::Synced;
use super::{Figures, Intent, Layout, Settings, Step};
use crate::Result;
use crate::circuit::{Circuit, Finding, Severity};
use crate::cpu::compute;
use crate::files::Files;
use crate::kicad::board::Board;
use crate::kicad::cli::sibling;
use crate::kicad::library::Library;
use crate::progress::Progress;
use crate::router::{self, Effort};
use crate::sandbox::Sandbox;
use crate::schematic::Link;

/// A quick routing that leaves more open than this is not worth finishing while other placements can be tried.
const PROMISING_OPENS: usize = 3;
/// From this attempt on, a new board whose layers are left open gets four.
const FOUR_LAYERS_FROM: usize = 4;
/// Within a given outline more room helps little, so it gets them sooner: after this many have failed on two.
const FAILURES_ON_TWO: usize = 2;
/// How much track it is worth to have one more reference printed.
const UNNAMED_MM: f64 = 25.0;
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
    fn has(&self, code: &str) -> bool {
        self.draft.findings.iter().any(|finding| finding.code == code)
    }

    /// The more attempts have been made, the less is asked.
    fn is_promising(&self, attempt: usize) -> bool {
        self.open <= PROMISING_OPENS * (attempt + 1) && (attempt >= 2 || !self.has("layout-decoupling-far"))
    }

    fn rank(&self) -> (usize, usize, usize, u64) {
        let count = |severity| self.draft.findings.iter().filter(|finding| finding.severity == severity).count();
        (count(Severity::Error), self.open, count(Severity::Warning), self.effort_mm as u64)
    }
}

/// A draft that has been routed in earnest and checked.
struct Tried {
    layout: Layout,
    /// Those that another placement might not have.
    faults: usize,
    /// Where time ran out.
    router_steps: Option<u64>,
}

impl Tried {
    fn rank(&self) -> (usize, usize) {
        (self.layout.findings.iter().filter(|finding| finding.is_error()).count(), self.faults)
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
    fn candidate(&self, attempt: usize, layers: u8) -> Result<(Candidate, bool)> {
        let stock = Stock::new(self.job.design(), self.existing.as_ref())?;
        let ([project, custom], seed) = (self.rules(), self.seed(attempt));
        let with_findings = |mut draft: Draft| {
            draft.findings.extend(stock.findings.iter().cloned());
            draft
        };
        if let Some(synced) = &self.existing {
            // What is left to route is little, so routing it for good costs no more than a trial.
            let mut draft = with_findings(stock.amended(synced, attempt, seed)?);
            if self.files.text(&self.job.board) != Some(&draft.text) {
                draft.text = router::drop_stale(&draft.text, project, custom)?;
            }
            return Ok((Candidate { draft, open: 0, effort_mm: 0.0 }, stock.has_new_pieces()));
        }
        let drafts = stock.fresh(self.job.board.trim_end_matches(".kicad_pcb"), attempt, layers, seed)?;
        let Figures { width_mm, height_mm, .. } = drafts[0].figures;
        self.progress.detail(format!("trying the routing of a {width_mm} x {height_mm} mm board"));
        let options = router::Options { seed, effort: Effort::Rank, ..Default::default() };
        let tried = drafts.into_par_iter().map(with_findings).map(|draft| {
            let routed = router::route(&draft.text, project, custom, &options, &Progress::default())?;
            let unnamed = draft.findings.iter().filter(|finding| finding.code == "silk-no-room");
            let effort_mm = routed.length_mm
                + 2.0 * routed.vias as f64
                + 0.1 * draft.figures.width_mm * draft.figures.height_mm
                + UNNAMED_MM * unnamed.flat_map(|finding| &finding.refs).count() as f64;
            tracing::debug!(attempt, open = routed.open.len(), effort_mm, figures = ?draft.figures, "ranked a placement");
            Ok(Candidate { draft, open: routed.open.len(), effort_mm })
        });
        let best = tried.collect::<Result<Vec<_>>>()?.into_iter().min_by_key(Candidate::rank);
        Ok((best.expect("every attempt gives a draft"), true))
    }

    pub async fn run(self, sandbox: &Sandbox) -> Result<Layout> {
        let search = Arc::new(self);
        let (started, limit) = (Instant::now(), Duration::from_secs(search.settings.time_limit));
        let (mut waiting, mut best) = (Vec::<Candidate>::new(), None::<Tried>);
        let intent = &search.job.intent;
        let (mut layers, mut has_fitted, mut finished) = (intent.layers.unwrap_or(2), false, 0);
        for attempt in 0..ROOM.len() {
            let may_add_layers = search.existing.is_none() && intent.layers.is_none() && layers == 2;
            if may_add_layers
                && (attempt == FOUR_LAYERS_FROM || intent.outline.is_some() && finished == FAILURES_ON_TWO)
            {
                (layers, waiting) = (4, Vec::new());
            }
            let work = match search.existing {
                Some(_) => "placing what is new on the board".to_owned(),
                None => format!("placing {} parts", search.job.circuit.parts.len()),
            };
            search.progress.detail(format!("{work}, attempt {}", attempt + 1));
            let worker = search.clone();
            let (candidate, varies) = compute(move || worker.candidate(attempt, layers)).await?;
            // The wish for more room must not push the parts out of an outline that has held them.
            let is_oversize = candidate.has("layout-size");
            has_fitted |= !is_oversize;
            waiting.extend((!is_oversize || !has_fitted).then_some(candidate));
            let number = attempt as u32 + 1;
            // The last third of the time is kept for routing the best placement in earnest.
            let out_of_time =
                || search.stop_at.map_or(started.elapsed() > limit / 3 * 2, |step| number >= step.attempt);
            let is_last = !varies || attempt + 1 == ROOM.len();
            let was_late = out_of_time();
            // A quick routing proves neither that two layers cannot do it, nor that four cannot, as it spares their planes.
            let needs_proof = may_add_layers && (layers == 4 || finished == 0 && attempt + 1 == FOUR_LAYERS_FROM);
            let is_worth_finishing =
                |chosen: &usize| is_last || was_late || needs_proof || waiting[*chosen].is_promising(attempt);
            let chosen = waiting.iter().position_min_by_key(|candidate| candidate.rank()).filter(is_worth_finishing);
            let (mut done, mut router_steps) = (is_last, None);
            if let Some(chosen) = chosen {
                let options = search.routing(attempt, limit.saturating_sub(started.elapsed()));
                let tried = search.finish(sandbox, waiting.swap_remove(chosen).draft, &options).await?;
                // Later attempts only ask for more room.
                let is_crowded = tried.layout.findings.iter().any(|finding| finding.code == "layout-no-room");
                (done, router_steps) = (is_last || tried.faults == 0 || is_crowded, tried.router_steps);
                best = best.into_iter().chain([tried]).min_by_key(Tried::rank);
                finished += 1;
            }
            let stopped = was_late || router_steps.is_some() || !done && chosen.is_some() && out_of_time();
            if let Some(Tried { mut layout, faults, .. }) = best.take_if(|_| done || stopped) {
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

    fn routing(&self, attempt: usize, time_left: Duration) -> router::Options {
        let stop_here = self.stop_at.filter(|step| step.attempt as usize == attempt + 1);
        router::Options {
            seed: self.seed(attempt),
            time_limit: self.stop_at.is_none().then_some(time_left),
            stop_at_step: stop_here.and_then(|step| step.router_steps),
            stitch: self.job.only.is_none(),
            ..Default::default()
        }
    }

    /// Routes, fills and checks a draft.
    async fn finish(&self, sandbox: &Sandbox, draft: Draft, options: &router::Options) -> Result<Tried> {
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
        Ok(Tried { layout, faults, router_steps: finished.routed.stopped_at })
    }
}
