//! The `[batch]` table of the settings.

use std::num::NonZero;

use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Batch {
    /// Briefs under way at once.
    pub jobs: NonZero<u16>,
    /// Unless given, as many as the engine's memory and processors allow.
    pub containers: Option<NonZero<u16>>,
    /// Boards laid out at once; half the processors unless given, as each uses several.
    pub layouts: Option<NonZero<u16>>,
    /// Temporal's task queue.
    pub queue: String,
    /// A worker that is silent for this long is taken for dead.
    pub heartbeat_seconds: NonZero<u16>,
}

impl Default for Batch {
    fn default() -> Self {
        let some = |number| NonZero::new(number).expect("not zero");
        Self { jobs: some(32), containers: None, layouts: None, queue: "pipeline".into(), heartbeat_seconds: some(30) }
    }
}
