//! Many runs' progress as one: a line for each brief that ends, and a count of where the others are.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;

use super::Row;
use crate::model::Limits;
use crate::progress::{Event, Progress};
use crate::report;

#[derive(Clone)]
pub struct Live {
    shown: Progress,
    limits: Limits,
    total: usize,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    done: usize,
    /// The top-level stage of each brief under way.
    stages: BTreeMap<usize, String>,
    /// Every run has the same things to say, and once is enough.
    said: BTreeSet<String>,
}

impl Live {
    pub fn new(shown: Progress, limits: Limits, total: usize, done: usize) -> Self {
        if done > 0 {
            shown.notice(format!("{done} of {total} finished earlier and have not changed."));
        }
        Self { shown, limits, total, state: Arc::new(Mutex::new(State { done, ..State::default() })) }
    }

    /// Where the run of brief `index` reports to.
    pub fn start(&self, index: usize) -> Progress {
        self.enter(index, "under way");
        let live = self.clone();
        Progress::new(move |event| match event {
            Event::Started { step, .. } => {
                live.enter(index, &format!("in {}", step.split('/').next().unwrap_or_default()))
            }
            Event::Notice(text) => {
                if live.state.lock().said.insert(text.clone()) {
                    live.shown.notice(text);
                }
            }
            Event::Spent { .. } => {
                let spent = live.limits.spent();
                live.shown.send(Event::Spent { tokens: spent.tokens, dollars: spent.dollars });
            }
            Event::Finished { .. } | Event::Detail(_) => {}
        })
    }

    fn enter(&self, index: usize, stage: &str) {
        let mut state = self.state.lock();
        state.stages.insert(index, stage.to_owned());
        self.count(&state);
    }

    pub fn finish(&self, index: usize, row: &Row) {
        let mut state = self.state.lock();
        state.stages.remove(&index);
        state.done += 1;
        let line = format!("{}: {} in {}  {}", row.name, row.status, report::duration(row.seconds), row.message);
        self.shown.notice(format!("[{}/{}] {}", state.done, self.total, line.trim_end()));
        self.count(&state);
    }

    fn count(&self, state: &State) {
        let stages =
            state.stages.values().sorted().dedup_with_count().map(|(count, stage)| format!(", {count} {stage}"));
        self.shown.detail(format!("{} of {} done{}", state.done, self.total, stages.format("")));
    }
}
