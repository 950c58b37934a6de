//! What is missing on this machine, for the command line and for MCP alike.

use crate::circuit::Finding;
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::settings::Settings;
use crate::{Error, files, model};

/// With `build`, an image that is missing is built.
pub async fn examine(settings: &Settings, progress: &Progress, build: bool) -> Outcome {
    let sandbox = settings.sandbox(progress);
    let mut findings = sandbox.diagnose(build).await;
    sandbox.shutdown().await;
    findings.push(match which::which("git") {
        Ok(path) => Finding::note("git-ready", format!("git is {}", path.display())),
        Err(_) => {
            Finding::warning("git-missing", "git is not on the PATH, so projects get no history").fix("install git")
        }
    });
    if let Err(error) = files::write_atomic(&settings.cache_folder().join("writable"), b"") {
        findings
            .push(Finding::error("cache-unwritable", error.to_string()).fix("set PIPELINE_CACHE to a folder of yours"));
    }
    findings.extend(model::diagnose(&settings.model));
    let outcome = match findings.iter().filter(|finding| finding.is_error()).count() {
        0 => Outcome::ok("This machine is ready."),
        _ => Error::Environment("This machine is not ready: mend the errors above.".into()).into(),
    };
    Outcome { findings, ..outcome }
}
