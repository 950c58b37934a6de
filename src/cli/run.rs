//! `pipeline run`.

use std::path::PathBuf;

use super::App;
use crate::Result;
use crate::model::Spec;
use crate::outcome::Outcome;
use crate::run::Options;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// What the board must do, in plain words
    #[arg(long, value_name = "FILE")]
    brief: PathBuf,
    /// The project's folder [default: out/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Read the plan, answer its questions and ask for changes before the run goes on
    #[arg(long)]
    interactive: bool,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    reach: ReachArgs,
}

#[derive(Debug, Default, clap::Args)]
pub struct ModelArgs {
    /// An OpenAI model's name, compat:NAME, claude-code, codex, cursor, handoff or recorded
    #[arg(long, value_name = "SPEC")]
    pub model: Option<Spec>,
    /// Stop before spending more than this many dollars
    #[arg(long, value_name = "USD")]
    pub max_cost: Option<f64>,
}

#[derive(Debug, clap::Args)]
pub struct ReachArgs {
    /// Stop after this top-level stage, such as plan, verify, schematic, layout or fab
    #[arg(long, value_name = "STAGE")]
    until: Option<String>,
    /// Seconds after which layout returns its best board
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<u64>,
    /// Replace files that were edited by hand, keeping copies in .pipeline/replaced
    #[arg(long)]
    force: bool,
}

impl ReachArgs {
    pub fn with(self, model: ModelArgs, app: &App) -> Result<(crate::session::Services, Options)> {
        let mut services = app.services()?;
        if let Some(seconds) = self.time_limit {
            std::sync::Arc::make_mut(&mut services.settings).layout.time_limit = seconds;
        }
        Ok((
            services,
            Options {
                model: model.model,
                max_cost: model.max_cost,
                until: self.until,
                force: self.force,
                ..Options::default()
            },
        ))
    }
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    let (services, options) = args.reach.with(args.model, app)?;
    crate::run::run(&services, &args.brief, &Options { out: args.out, interactive: args.interactive, ..options }).await
}
