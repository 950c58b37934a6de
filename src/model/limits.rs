//! What the runs of a batch share: calls at once, the rate of requests, a cost cap and a stop.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::budget::{Budget, Spent};
use super::settings::Settings;
use crate::{Error, Result};

/// One request turned away delays only itself. This many, sent one after another, mean that the
/// provider is turning everyone away.
const REFUSALS_IN_A_ROW: u64 = 3;
const REFUSALS_REMEMBERED: usize = 256;

/// Clones share everything.
#[derive(Debug, Clone)]
pub struct Limits(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    slots: Semaphore,
    spacing: Duration,
    /// Held while waiting for the pace, so that requests leave in the order in which they came.
    queue: Mutex<()>,
    pace: Mutex<Pace>,
    budget: Budget,
    stop: CancellationToken,
    stop_reason: OnceLock<String>,
}

#[derive(Debug)]
struct Pace {
    next_start: Instant,
    sent: u64,
    refused: BTreeSet<u64>,
}

/// Leave to send one request.
pub(super) struct Turn<'a> {
    _slot: SemaphorePermit<'a>,
    pub number: u64,
}

impl Limits {
    /// `max_cost` caps all the runs together; each has its own [`Budget`] besides.
    pub fn new(settings: &Settings, max_cost: Option<f64>) -> Result<Self> {
        if settings.concurrent_calls == 0 || settings.requests_per_minute == Some(0) {
            return Err(Error::Input("model.concurrent_calls and model.requests_per_minute must be 1 or more".into()));
        }
        Ok(Self(Arc::new(Shared {
            slots: Semaphore::new(settings.concurrent_calls.into()),
            spacing: settings.requests_per_minute.map_or(Duration::ZERO, |rate| Duration::from_secs(60) / rate),
            queue: Mutex::new(()),
            pace: Mutex::new(Pace { next_start: Instant::now(), sent: 0, refused: BTreeSet::new() }),
            budget: Budget::capped(max_cost.unwrap_or(f64::MAX), u64::MAX)?,
            stop: CancellationToken::new(),
            stop_reason: OnceLock::new(),
        })))
    }

    /// Why no further call will be made: the quota or the shared cost cap ran out.
    pub fn stopped(&self) -> Option<Error> {
        self.0.stop_reason.get().cloned().map(Error::Quota)
    }

    /// What all the runs have spent together.
    pub fn spent(&self) -> Spent {
        self.0.budget.spent()
    }

    /// The shared account, which a resumed batch charges with what it spent before.
    pub fn budget(&self) -> &Budget {
        &self.0.budget
    }

    pub(super) fn stop(&self, reason: String) -> Error {
        let reason = self.0.stop_reason.get_or_init(|| reason).clone();
        self.0.stop.cancel();
        Error::Quota(reason)
    }

    /// For waits only: a request already sent is paid for, so its answer is always awaited.
    pub(super) async fn unless_stopped<T>(&self, wait: impl Future<Output = T>) -> Result<T> {
        let finished = self.0.stop.run_until_cancelled(wait).await;
        match (self.stopped(), finished) {
            (None, Some(value)) => Ok(value),
            (reason, _) => Err(reason.expect("the reason is set before the stop")),
        }
    }

    pub(super) async fn turn(&self) -> Turn<'_> {
        let slot = self.0.slots.acquire().await.expect("the semaphore is never closed");
        let _head_of_queue = self.0.queue.lock().await;
        loop {
            let mut pace = self.0.pace.lock().await;
            let (now, start) = (Instant::now(), pace.next_start);
            if start <= now {
                pace.next_start = now + self.0.spacing;
                pace.sent += 1;
                return Turn { _slot: slot, number: pace.sent };
            }
            drop(pace);
            sleep_until(start).await;
        }
    }

    /// The provider told request `number` to slow down for `wait`.
    pub(super) async fn rate_limited(&self, number: u64, wait: Duration) {
        let mut pace = self.0.pace.lock().await;
        pace.refused.insert(number);
        let earlier = (0..number).rev().take_while(|other| pace.refused.contains(other)).count();
        let later = (number..).take_while(|other| pace.refused.contains(other)).count();
        if (earlier + later) as u64 >= REFUSALS_IN_A_ROW {
            pace.next_start = pace.next_start.max(Instant::now() + wait);
        }
        if pace.refused.len() > REFUSALS_REMEMBERED {
            pace.refused.pop_first();
        }
    }
}
