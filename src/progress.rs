//! What long work reports as it goes. The terminal, a batch and an MCP host each show it their way.

use std::sync::Arc;
use std::time::Duration;

#[derive(Debug, Clone)]
pub enum Event {
    /// `step` is a node's path, such as `verify/runtime`; attempts count from 1.
    Started {
        step: String,
        attempt: u32,
    },
    Finished {
        step: String,
        attempt: u32,
        elapsed: Duration,
        outcome: String,
    },
    /// What is happening right now; the next one replaces it.
    Detail(String),
    /// Something the user should read.
    Notice(String),
    /// The run's totals so far. Dollars are `None` when a price is unknown.
    Spent {
        tokens: u64,
        dollars: Option<f64>,
    },
}

#[derive(Clone, Default)]
pub struct Progress(Option<Arc<dyn Fn(Event) + Send + Sync>>);

impl Progress {
    pub fn new(show: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(show)))
    }

    pub fn send(&self, event: Event) {
        if let Some(show) = &self.0 {
            show(event);
        }
    }

    pub fn detail(&self, text: impl Into<String>) {
        self.send(Event::Detail(text.into()));
    }

    pub fn notice(&self, text: impl Into<String>) {
        self.send(Event::Notice(text.into()));
    }
}
