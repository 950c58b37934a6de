//! Routing with KiCad as the judge: route, fill, check, and repair or start again.

use super::attempt::Job;
use super::clock::Clock;
use super::judge::{Finished, Judge, overlooks_opens};
use super::lessons::lessons;
use super::scene::Pours;
use super::{Open, Options, Routed};
use crate::files::Files;
use crate::geometry::Point;
use crate::kicad::board::Board;
use crate::kicad::cli::{self, DrcOptions};
use crate::progress::Progress;
use crate::sandbox::Sandbox;
use crate::{Error, Result, cpu};

const ATTEMPTS: u64 = 3;
/// Checks of one attempt, with repairs to the pours between them.
const CHECKS: usize = 4;

/// Routes the board at `path` among `files`, fills its pours and checks it; `in_project`, against its schematic and its
/// libraries too. Returns the best board that it found, which may be unfinished.
pub async fn finish(
    sandbox: &Sandbox,
    files: &Files,
    path: &str,
    options: &Options,
    in_project: bool,
    progress: &Progress,
) -> Result<Finished> {
    let text = files.text(path).ok_or_else(|| Error::Input(format!("{path} is missing, or is not UTF-8 text")))?;
    let beside = |extension| files.text(&cli::sibling(path, extension)).unwrap_or_default().to_owned();
    let original = Board::parse(text)?;
    let refill = original.all_zones().any(|zone| zone.keepout.is_none());
    let checks = DrcOptions { parity: in_project, refill, without_libraries: !in_project };
    let mut judge = Judge::new(sandbox, files, path, checks, &original, progress);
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
    let poured = judge.options.refill;
    let route = move |job: Job, original: &str, clock: &mut Clock| {
        let routed = job.route(original, None, clock)?;
        let settles = poured && routed.text != original;
        Ok(if settles { Routed { text: job.settled(original, &routed.text)?, ..routed } } else { routed })
    };
    let (mut routed, mut best) = (work.run(route).await?, None);
    for _ in 0..CHECKS {
        let finished = judge.check(&routed).await?;
        let (filled, clean) = (finished.routed.text.clone(), finished.faults() == 0);
        // What the router itself left open on a net without a pour, no fill can change.
        let is_poured = |open: &Open| judge.original.pours().any(|zone| zone.net == open.net);
        let maybe_parted = overlooks_opens(&finished.report) || finished.routed.open.iter().any(is_poured);
        let starved: Vec<Point> = finished.starved().collect();
        keep_better(&mut best, finished);
        if !poured || clean && !maybe_parted {
            break;
        }
        let mut text = filled.clone();
        routed.text = work
            .run(move |job, original, clock| {
                if maybe_parted {
                    let options = Options { stitch: false, ..job.options.clone() };
                    text = Job { options: &options, ..job }.route(&text, Some(Pours::Filled), clock)?.text;
                }
                job.mended(original, &text, &starved)
            })
            .await?;
        if routed.text == filled {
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
        let done = cpu::compute(move || {
            let job = Job { project: &project, custom_rules: &custom_rules, options: &options, progress: &progress };
            Ok((task(job, &original, &mut clock)?, clock))
        });
        let (result, clock) = done.await?;
        self.clock = clock;
        Ok(result)
    }
}
