//! `pipeline graph`.

use super::App;
use crate::assets::{Assets, GRAPH_FILE};
use crate::outcome::Outcome;
use crate::stages::load_graph;
use crate::{Result, graph};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(long, value_enum, default_value_t = Format::Dot)]
    format: Format,
    /// Print a built-in file, to start your own from: pipeline.toml, agents/planner.toml, prompts/planner.md
    #[arg(long, value_name = "FILE", conflicts_with = "format")]
    print: Option<String>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Format {
    Dot,
    Mermaid,
}

pub fn run(args: Args, app: &App) -> Result<Outcome> {
    if let Some(file) = args.print {
        return Ok(Outcome::ok(Assets::default().text(&file)?.trim_end()));
    }
    let graph = load_graph(&app.settings.assets(), GRAPH_FILE)?;
    let drawing = match args.format {
        Format::Dot => graph::dot(&graph),
        Format::Mermaid => graph::mermaid(&graph),
    };
    let stages: Vec<_> = graph.all_nodes().iter().map(|node| &node.path).collect();
    Ok(Outcome::ok(&drawing).with("graph", &drawing).with("stages", stages))
}
