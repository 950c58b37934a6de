//! The command line: one file per command.

mod batch;
mod check;
mod doctor;
mod export;
mod init;
mod parts;
mod route;
mod sync;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::Result;
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::settings::Settings;

/// What every command is given.
pub struct App {
    pub settings: Settings,
    pub progress: Progress,
}

#[derive(Debug, Parser)]
#[command(version, about)]
struct Cli {
    /// Print one JSON document on standard output
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Run many briefs at once
    Batch(batch::Args),
    /// Check a KiCad project, with no model
    Check(check::Args),
    /// Name what is missing on this machine and how to fix it
    Doctor(doctor::Args),
    /// Write a supplier's BOM or the fab package
    Export(export::Args),
    /// Write docs, requirements and a baseline for an existing project
    Init(init::Args),
    /// Search KiCad's symbols and footprints
    Parts(parts::Args),
    /// Route a KiCad board under its own rules
    Route(route::Args),
    /// Bring the docs back in line with the KiCad files
    Sync(sync::Args),
}

async fn dispatch(command: Command) -> Result<Outcome> {
    let progress = Progress::new(|event| eprintln!("{event:?}"));
    let app = App { settings: Settings::load(".".as_ref())?, progress };
    match command {
        Command::Batch(args) => batch::run(args, &app).await,
        Command::Check(args) => check::run(args, &app).await,
        Command::Doctor(args) => doctor::run(args, &app).await,
        Command::Export(args) => export::run(args, &app).await,
        Command::Init(args) => init::run(args, &app).await,
        Command::Parts(args) => parts::run(args, &app).await,
        Command::Route(args) => route::run(args, &app).await,
        Command::Sync(args) => sync::run(args, &app).await,
    }
}

#[tokio::main]
pub async fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = dispatch(cli.command).await.unwrap_or_else(Outcome::from);
    if cli.json {
        println!("{:#}", outcome.to_json());
    } else {
        outcome.findings.iter().for_each(|finding| println!("{finding}"));
        println!("{}", outcome.text);
    }
    outcome.exit_code.into()
}
