//! A time limit that can be replayed: work is counted in steps, and only stops between two of them.

use std::time::Instant;

use super::Options;

#[derive(Debug, Clone)]
pub struct Clock {
    deadline: Option<Instant>,
    last_step: Option<u64>,
    step: u64,
    stopped: bool,
}

impl Clock {
    pub fn new(options: &Options) -> Self {
        let limit = options.time_limit.filter(|_| options.stop_at_step.is_none());
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        Self { deadline, last_step: options.stop_at_step, step: 0, stopped: false }
    }

    /// Whether another step may be taken.
    pub fn tick(&mut self) -> bool {
        self.stopped =
            self.stopped || self.last_step == Some(self.step) || self.deadline.is_some_and(|end| Instant::now() >= end);
        self.step += u64::from(!self.stopped);
        !self.stopped
    }

    pub fn stopped_at(&self) -> Option<u64> {
        self.stopped.then_some(self.step)
    }
}
