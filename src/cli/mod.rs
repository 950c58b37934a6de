//! The command line: one file per command.

mod batch;
mod bench;
mod build;
mod change;
mod check;
mod doctor;
mod export;
mod graph;
mod init;
mod mcp;
mod parts;
mod record;
mod replay;
mod resume;
mod route;
mod run;
mod show;
mod sync;
mod terminal;
mod worker;

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use crate::circuit::Severity;
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::session::Services;
use crate::settings::Settings;
use crate::{Error, Exit, Result};
use terminal::Terminal;

/// What every command is given.
pub struct App {
    pub settings: Settings,
    pub progress: Progress,
    terminal: Arc<Terminal>,
}

impl App {
    fn services(&self) -> Result<Services> {
        let terminal = self.terminal.clone();
        let mut services = Services::new(self.settings.clone(), self.progress.clone())?;
        services.user = Some(Arc::new(move |text| terminal.ask(text)));
        Ok(services)
    }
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
    /// Turn a brief into a KiCad project
    Run(run::Args),
    /// Turn a SKiDL script into a KiCad project, with no model
    Build(build::Args),
    /// Go on with a run that stopped or waits for an answer
    Resume(resume::Args),
    /// Run a record again, whole or from one stage
    Replay(replay::Args),
    /// Print a run's stages, or one stage's inputs, prompts, answers and findings
    Show(show::Args),
    /// Save a run's answers beside its brief, for `--model recorded`
    Record(record::Args),
    /// Run many briefs at once
    Batch(batch::Args),
    /// Serve batches from a Temporal queue
    Worker(worker::Args),
    /// Run a suite of tasks and grade it with no model
    Bench(bench::Args),
    /// Check the stage graph and draw it
    Graph(graph::Args),
    /// Search KiCad's symbols and footprints
    Parts(parts::Args),
    /// Route a KiCad board under its own rules
    Route(route::Args),
    /// Write docs, requirements and a baseline for an existing project
    Init(init::Args),
    /// Check a KiCad project, with no model
    Check(check::Args),
    /// Change an existing project as a request says, and verify the change
    #[command(name = "do")]
    Change(change::Args),
    /// Bring the docs back in line with the KiCad files
    Sync(sync::Args),
    /// Write a supplier's BOM or the fab package
    Export(export::Args),
    /// Name what is missing on this machine and how to fix it
    Doctor(doctor::Args),
    /// Serve an MCP host on standard input and output
    Mcp(mcp::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

async fn dispatch(command: Command, terminal: Arc<Terminal>) -> Result<Outcome> {
    let shown = terminal.clone();
    let app = App {
        settings: Settings::load(".".as_ref())?,
        progress: Progress::new(move |event| shown.show(event)),
        terminal,
    };
    match command {
        Command::Run(args) => run::run(args, &app).await,
        Command::Build(args) => build::run(args, &app).await,
        Command::Resume(args) => resume::run(args, &app).await,
        Command::Replay(args) => replay::run(args, &app).await,
        Command::Show(args) => show::run(args),
        Command::Record(args) => record::run(args),
        Command::Batch(args) => batch::run(args, &app).await,
        Command::Graph(args) => graph::run(args, &app),
        Command::Parts(args) => parts::run(args, &app).await,
        Command::Route(args) => route::run(args, &app).await,
        Command::Init(args) => init::run(args, &app).await,
        Command::Check(args) => check::run(args, &app).await,
        Command::Sync(args) => sync::run(args, &app).await,
        Command::Export(args) => export::run(args, &app).await,
        Command::Doctor(args) => doctor::run(args, &app).await,
        Command::Worker(args) => worker::run(args, &app).await,
        Command::Change(args) => change::run(args, &app).await,
        Command::Mcp(args) => mcp::run(args, &app).await,
        Command::Bench(args) => bench::run(args, &app).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "pipeline", &mut script);
            Ok(Outcome::ok(String::from_utf8_lossy(&script)))
        }
    }
}

pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(usage) if usage.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            return print(&Error::Input(usage.to_string()).into(), true);
        }
        Err(usage) => usage.exit(),
    };
    // Only our own events: a library's could hold a request's headers.
    let level = std::env::var("PIPELINE_LOG").unwrap_or("warn".into());
    let filter = EnvFilter::new(format!("pipeline={}", level.parse().unwrap_or(tracing::Level::WARN)));
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).init();
    let runtime = match tokio::runtime::Runtime::new() {
        Ok(runtime) => runtime,
        Err(cause) => return print(&Error::Environment(format!("cannot start: {cause}")).into(), cli.json),
    };
    let is_server = matches!(cli.command, Command::Mcp(_));
    let terminal = Arc::new(Terminal::new());
    let outcome = runtime.block_on(async {
        tokio::select! {
            outcome = Box::pin(dispatch(cli.command, terminal.clone())) => outcome.unwrap_or_else(Outcome::from),
            Ok(()) = tokio::signal::ctrl_c() => {
                Outcome { exit_code: Exit::Interrupted, ..Outcome::ok("interrupted; a run goes on with `pipeline resume DIR`") }
            }
        }
    });
    terminal.clear();
    // Does not wait for a router that Ctrl-C has abandoned.
    runtime.shutdown_background();
    // A server's standard output belongs to the protocol, and an error that is not JSON goes to standard error.
    if is_server && outcome.exit_code == Exit::Done {
        return ExitCode::SUCCESS;
    }
    print(&outcome, cli.json && !is_server)
}

fn print(outcome: &Outcome, json: bool) -> ExitCode {
    // A closed pipe, as with `| head`, is no failure of ours.
    let _ = if json {
        writeln!(std::io::stdout(), "{:#}", outcome.to_json())
    } else {
        // Errors come last, next to the verdict.
        let in_order = [Severity::Note, Severity::Warning, Severity::Error].into_iter();
        let findings =
            in_order.flat_map(|severity| outcome.findings.iter().filter(move |finding| finding.severity == severity));
        let text: String = findings.map(|finding| format!("{finding}\n")).collect();
        match outcome.status() {
            "error" => writeln!(std::io::stderr(), "{}", terminal::plain(&format!("{text}error: {}", outcome.text))),
            _ => writeln!(std::io::stdout(), "{}", terminal::plain(&(text + &outcome.text))),
        }
    };
    (outcome.exit_code as u8).into()
}
