//! Work that keeps a core busy.

use crate::{Error, Result};

/// Runs `work` off the threads that wait for models and containers. A panic in it ends only the run that it belongs to.
pub async fn compute<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|cause| Error::Environment(format!("the work stopped: {cause}")))?
}
