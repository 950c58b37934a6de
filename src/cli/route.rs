//! `pipeline route`.

use std::path::PathBuf;
use std::time::Duration;

use super::App;
use crate::files::{self, Files};
use crate::outcome::Outcome;
use crate::router::{self, Options};
use crate::{Error, Result};

const MAX_BOARD: u64 = 256 << 20;
const MAX_RULES: u64 = 16 << 20;
const BOARD: &str = "board.kicad_pcb";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The board; its .kicad_pro and .kicad_dru are read from beside it
    board: PathBuf,
    /// Where to write the routed board; the board's own path replaces it
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Stop routing after this long and write the best board so far
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..))]
    time_limit: u64,
    /// Another seed gives another routing
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Tie each net's pours together with vias
    #[arg(long)]
    stitch: bool,
    /// First remove tracks and vias that collide, lead nowhere or belong to no pad's net
    #[arg(long)]
    drop_stale: bool,
    /// Leave a connection open rather than put a via in a surface pad
    #[arg(long)]
    no_vias_in_pads: bool,
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    if args.out.extension().is_none_or(|extension| extension != "kicad_pcb") || args.out.is_dir() {
        return Err(Error::Input(format!("--out must name a .kicad_pcb file, not {}", args.out.display())));
    }
    // Line ends are kept, since the rest of the file must come back as it was.
    let text = String::from_utf8(files::read_bytes(&args.board, MAX_BOARD)?)
        .map_err(|cause| Error::reading(&args.board, cause))?;
    let mut text = text.trim_start_matches('\u{feff}').to_owned();
    let mut project = Files::default();
    let mut findings = Vec::new();
    let mut rules = [String::new(), String::new()];
    for (extension, rules) in ["kicad_pro", "kicad_dru"].into_iter().zip(&mut rules) {
        let path = args.board.with_extension(extension);
        if path.exists() {
            *rules = files::read_text(&path, MAX_RULES)?;
            project.insert(format!("board.{extension}"), rules.as_str());
        } else if extension == "kicad_pro" && !text.contains("(net_class ") {
            let message =
                format!("there is no {}, so the board was routed under KiCad's default rules", path.display());
            findings.push(crate::circuit::Finding::warning("project-missing", message));
        }
    }
    if args.drop_stale {
        text = router::drop_stale(&text, &rules[0], &rules[1])?;
    }
    project.insert(BOARD, text);
    let time_limit = Some(Duration::from_secs(args.time_limit));
    let options = Options {
        seed: args.seed,
        time_limit,
        stitch: args.stitch,
        vias_in_pads: !args.no_vias_in_pads,
        ..Options::default()
    };
    let sandbox = app.settings.sandbox(&app.progress);
    let (finished, ()) =
        tokio::try_join!(router::finish(&sandbox, &project, BOARD, &options, false, &app.progress), sandbox.start())?;
    let routed = &finished.routed;
    files::write_atomic(&args.out, routed.text.as_bytes())?;
    // Without its rules beside it, KiCad would judge and refill the new board under others.
    for (extension, rules) in ["kicad_pro", "kicad_dru"].into_iter().zip(&rules) {
        let path = args.out.with_extension(extension);
        if !rules.is_empty() && !path.exists() {
            files::write_atomic(&path, rules.as_bytes())?;
        }
    }
    let verdict = match (routed.open.len(), finished.new_errors.len()) {
        (0, 0) => "KiCad finds nothing open and no new error".to_owned(),
        (open, errors) => format!("open connections: {open}; new errors: {errors}"),
    };
    let late = if routed.stopped_at.is_some() { " The time limit ended the work; --time-limit raises it." } else { "" };
    let summary = format!(
        "Wrote {} with {:.0} mm of new track and {} new vias; {verdict}.{late}",
        args.out.display(),
        routed.length_mm,
        routed.vias
    );
    findings.extend(finished.findings());
    Ok(Outcome::judged(summary, findings)
        .with("out", &args.out)
        .with("open", &routed.open)
        .with("length_mm", routed.length_mm)
        .with("vias", routed.vias)
        .with("timed_out", routed.stopped_at.is_some()))
}
