//! `pipeline parts`.

use super::App;
use crate::Result;
use crate::catalog::Kind;
use crate::catalog::commands::{search, show};
use crate::outcome::Outcome;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Find symbols by description or part number, such as "3.3V LDO SOT-23-5"
    Search {
        #[arg(required = true)]
        query: Vec<String>,
        /// Find footprints instead
        #[arg(long)]
        footprints: bool,
        /// How many results to show
        #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
        limit: u16,
    },
    /// Show a symbol's pins and the footprints that fit it, or a footprint's pads
    Show {
        #[arg(value_name = "LIB:NAME")]
        id: String,
    },
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    let sandbox = app.settings.sandbox(&app.progress);
    let outcome = match args.action {
        Action::Search { query, footprints, limit } => {
            let kind = if footprints { Kind::Footprint } else { Kind::Symbol };
            search(&app.settings, &sandbox, &app.progress, kind, &query.join(" "), limit.into()).await
        }
        Action::Show { id } => show(&app.settings, &sandbox, &app.progress, &id).await,
    };
    sandbox.shutdown().await;
    outcome
}
