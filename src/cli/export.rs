//! `pipeline export`.

use std::path::PathBuf;

use itertools::Itertools;

use super::App;
use crate::circuit::Circuit;
use crate::fab::{self, Bom, Order, PartsList, Supplier};
use crate::files::Files;
use crate::outcome::Outcome;
use crate::project::{Checker, Project, package};
use crate::rules::Analysis;
use crate::{Error, Result, documents, requirements};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(Debug, clap::Subcommand)]
enum What {
    /// Write a list of parts to order, in a supplier's columns
    Bom {
        #[command(flatten)]
        common: Common,
        /// Whose upload form the list is for
        #[arg(long, ignore_case = true)]
        supplier: Supplier,
        /// How many boards to buy parts for
        #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
        boards: u32,
        /// Extra parts, in percent; resistors, capacitors and inductors get at least two
        #[arg(long, default_value_t = 10.0, value_name = "PERCENT", value_parser = percent)]
        spares: f64,
    },
    /// Write Gerbers, drills, BOM, positions, the schematic as PDF and pictures of the board
    Fab {
        #[command(flatten)]
        common: Common,
    },
}

#[derive(Debug, clap::Args)]
struct Common {
    /// The project's folder, or one of its KiCad files
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Your own order codes [default: the project's parts.csv]
    #[arg(long, value_name = "CSV")]
    parts: Option<PathBuf>,
    /// Replace files under fab/ that were edited by hand
    #[arg(long)]
    force: bool,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').trim().parse().ok();
    number.filter(|percent| (0.0..=1000.0).contains(percent)).ok_or("give a percentage from 0 to 1000")
}

pub async fn run(args: Args, app: &App) -> Result<Outcome> {
    let (What::Bom { common, .. } | What::Fab { common }) = &args.what;
    let project = Project::load(&common.dir)?;
    let list = common.parts.as_deref().map_or_else(|| PartsList::in_folder(&project.folder), PartsList::read)?;
    let stated = project.requirements()?;
    let sandbox = app.settings.sandbox(&app.progress);
    let circuit = Checker::new(&app.settings, &sandbox)?.circuit(&project).await?;
    refuse_drift(&project, &circuit)?;
    let analysis = requirements::analyse(&circuit, &stated);

    let (files, mut outcome) = match args.what {
        What::Bom { supplier, boards, spares, .. } => {
            order(&project.name, &analysis, &list, supplier, Order { boards, spares })?
        }
        What::Fab { .. } => {
            let made = package(&sandbox, &project, &analysis, &list).await?;
            (made.files, Outcome::judged("The fab package:", made.findings))
        }
    };
    if !common.force {
        fab::refuse_edited(&files, &project.folder)?;
    }
    files.write_to(&project.folder)?;
    let written = files
        .iter()
        .filter(|(path, _)| !path.starts_with("fab/."))
        .map(|(path, _)| project.folder.join(path))
        .collect_vec();
    outcome.text = written.iter().fold(outcome.text, |text, path| format!("{text}\n  {}", path.display()));
    Ok(outcome.with("files", written))
}

fn refuse_drift(project: &Project, circuit: &Circuit) -> Result<()> {
    let mut findings = documents::drift(&project.files, circuit);
    findings.retain(|finding| finding.file.as_deref() == Some(documents::BOM));
    if findings.is_empty() {
        return Ok(());
    }
    let message = format!("Nothing was exported: {} and the schematic disagree.", documents::BOM);
    Err(Error::Failed { message, findings })
}

fn order(
    name: &str,
    analysis: &Analysis,
    list: &PartsList,
    supplier: Supplier,
    order: Order,
) -> Result<(Files, Outcome)> {
    let (bom, subject) = (Bom::new(analysis, list)?, format!("{name}-order-{supplier}"));
    let mut files = Files::default();
    files.insert(format!("fab/{subject}.csv"), bom.to_csv(supplier, Some(order)));
    let with_quantity = |line| {
        let mut json = serde_json::json!(line);
        json["quantity"] = order.quantity(line).into();
        json
    };
    let boards = if order.boards == 1 { "1 board".into() } else { format!("{} boards", order.boards) };
    let text = format!("{} lines for {boards} with {}% spares:", bom.lines.len(), order.spares);
    let outcome = Outcome::judged(text, [list.stale_rows(analysis.circuit), bom.findings(supplier)].concat());
    Ok((fab::with_hashes(files, &subject), outcome.with("lines", bom.lines.iter().map(with_quantity).collect_vec())))
}
