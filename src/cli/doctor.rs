//! `pipeline doctor`.

use super::App;
use crate::circuit::Finding;
use crate::outcome::Outcome;
use crate::sandbox::Sandbox;
use crate::{Error, Result, files, model};

#[derive(Debug, Default, clap::Args)]
pub struct Args {
    /// Build the image now if it is missing
    #[arg(long)]
    pub build: bool,
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    let sandbox = Sandbox::new(&app.settings.sandbox, app.settings.assets(), app.progress.clone());
    let mut findings = sandbox.diagnose(args.build).await;
    sandbox.shutdown().await;
    findings.push(match which::which("git") {
        Ok(path) => Finding::note("git-ready", format!("git is {}", path.display())),
        Err(_) => {
            Finding::warning("git-missing", "git is not on the PATH, so projects get no history").fix("install git")
        }
    });
    if let Err(error) = files::write_atomic(&app.settings.cache_folder().join("writable"), b"") {
        findings
            .push(Finding::error("cache-unwritable", error.to_string()).fix("set PIPELINE_CACHE to a folder of yours"));
    }
    findings.extend(model::diagnose(&app.settings.model));
    let outcome = match findings.iter().filter(|finding| finding.is_error()).count() {
        0 => Outcome::ok("This machine is ready."),
        _ => Error::Environment("This machine is not ready: mend the errors above.".into()).into(),
    };
    Ok(Outcome { findings, ..outcome })
}
