//! Placement and the layout loop. `docs/layout.md` says what they do for the user.

mod audit;
mod blank;
mod body;
mod channels;
mod classes;
mod draft;
mod formation;
mod holes;
mod intent;
mod labels;
mod legend;
mod mouth;
mod nets;
mod pairing;
mod piece;
mod place;
mod pours;
mod profile;
mod project;
mod pulls;
mod scene;
mod search;
mod silk;
mod site;
mod stamp;
mod sync;
mod ties;
mod units;
mod wishes;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use classes::width_for;
pub use intent::{Apart, AtEdge, Current, Edge, Holes, Intent, Outline};
pub use profile::Profile;
use search::{Job, Search};

use crate::assets::Assets;
use crate::circuit::{Circuit, Finding};
use crate::cpu::compute;
use crate::files::Files;
use crate::kicad::board::Board;
use crate::kicad::library::Library;
use crate::progress::Progress;
use crate::sandbox::Sandbox;
use crate::schematic::{Drawing, Link};
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A table of `data/fab-profiles.toml`.
    pub fab_profile: String,
    /// Seconds after which the best board so far is returned.
    pub time_limit: u64,
    /// Another seed gives another placement.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { fab_profile: "standard".into(), time_limit: 300, seed: 0 }
    }
}

/// The best board found. It is finished if no finding is an error.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Layout {
    /// The board, and from [`layout`] also the project file and any custom rules. They replace the drawing's.
    pub files: Files,
    pub findings: Vec<Finding>,
    /// Where the time limit stopped the search, if it did.
    pub stopped_at: Option<Step>,
    pub figures: Figures,
}

/// A point in the search. Given back as `stop_at`, it makes the same board on a machine of any speed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    /// Counted from 1.
    pub attempt: u32,
    /// The steps that its router took, if that was cut short.
    pub router_steps: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Figures {
    pub width_mm: f64,
    pub height_mm: f64,
    pub layers: usize,
    pub fab_profile: String,
    /// Parts placed now, and parts left where the previous board had them.
    pub placed: usize,
    pub kept: usize,
    pub parts_on_back: usize,
    pub track_mm: f64,
    pub vias: usize,
    pub unconnected: usize,
    /// The widest gap between a decoupling capacitor's pad and its pin.
    pub decoupling_mm: Option<f64>,
    /// Rounds of placing and routing.
    pub attempts: u32,
}

#[derive(Debug, Clone, Copy)]
pub struct Inputs<'a> {
    /// The project's file stem.
    pub name: &'a str,
    pub circuit: &'a Circuit,
    pub library: &'a Library,
    pub drawing: &'a Drawing,
    pub intent: &'a Intent,
    /// Whichever of `NAME.kicad_pcb`, `NAME.kicad_pro` and `NAME.kicad_dru` the folder has already.
    pub previous: &'a Files,
    pub stop_at: Option<Step>,
}

/// A change to the circuit of any project of KiCad 8 or later.
#[derive(Debug, Clone, Copy)]
pub struct Change<'a> {
    /// The whole project, with the schematic already changed.
    pub files: &'a Files,
    /// The board's path among them.
    pub board: &'a str,
    /// As it is after the change, without parts that are excluded from the board.
    pub circuit: &'a Circuit,
    /// The footprints of new and exchanged parts.
    pub library: &'a Library,
    /// For every part, by reference.
    pub links: &'a BTreeMap<String, Link>,
    /// The references that were added, removed or edited. Other footprints change only in their pads' nets.
    pub touched: &'a BTreeSet<String>,
    pub stop_at: Option<Step>,
}

/// Makes the design's board, or brings the previous one in line with it. A board that could not be finished is
/// returned too, with errors among its findings.
pub async fn layout(
    sandbox: &Sandbox,
    inputs: Inputs<'_>,
    settings: &Settings,
    assets: &Assets,
    progress: &Progress,
) -> Result<Layout> {
    let findings = inputs.intent.check();
    if !findings.is_empty() {
        return Err(Error::Failed { message: "no board can be what the plan asks for".into(), findings });
    }
    let job = Job {
        circuit: inputs.circuit.clone(),
        library: inputs.library.clone(),
        links: inputs.drawing.links.clone(),
        intent: inputs.intent.clone(),
        profile: Profile::load(&settings.fab_profile, assets)?,
        board: format!("{}.kicad_pcb", inputs.name),
        only: None,
    };
    let mut files = inputs.drawing.files.clone();
    files.extend(inputs.previous.clone());
    let (settings, progress, stop_at) = (settings.clone(), progress.clone(), inputs.stop_at);
    let (search, rules) = compute(move || {
        let existing = existing(&files, &job)?;
        let rules = project::rule_files(
            &files,
            &job.board,
            &job.profile,
            &draft::Stock::new(job.design(), existing.as_ref())?.classes,
        )?;
        files.extend(rules.clone());
        Ok((Search { job, files, existing, settings, stop_at, progress }, rules))
    })
    .await?;
    let mut layout = search.run(sandbox).await?;
    layout.files.extend(rules);
    Ok(layout)
}

/// Carries a change of the circuit over to an existing board, under that board's own rules. Its format version and
/// every byte that the change does not concern stay as they are. The findings include those that the board had before.
pub async fn update(
    sandbox: &Sandbox,
    change: Change<'_>,
    settings: &Settings,
    assets: &Assets,
    progress: &Progress,
) -> Result<Layout> {
    let job = Job {
        circuit: change.circuit.clone(),
        library: change.library.clone(),
        links: change.links.clone(),
        intent: Intent::default(),
        profile: Profile::load(&settings.fab_profile, assets)?,
        board: change.board.to_owned(),
        only: Some(change.touched.clone()),
    };
    let (files, settings, progress, stop_at) =
        (change.files.clone(), settings.clone(), progress.clone(), change.stop_at);
    let search = compute(move || {
        let text = text_of(&files, &job.board)?.ok_or_else(|| Error::Input(format!("{} does not exist", job.board)))?;
        let existing = Some(sync::sync(text, &job.design(), job.only.as_ref())?);
        Ok(Search { job, files, existing, settings, stop_at, progress })
    });
    search.await?.run(sandbox).await
}

fn text_of<'a>(files: &'a Files, path: &str) -> Result<Option<&'a str>> {
    files.get(path).map(str::from_utf8).transpose().map_err(|cause| Error::reading(path.as_ref(), cause))
}

/// The previous board in line with the circuit, unless there is none or nothing is on it.
fn existing(files: &Files, job: &Job) -> Result<Option<sync::Synced>> {
    let Some(text) = text_of(files, &job.board)? else { return Ok(None) };
    let root = Board::root(text)?;
    let is_empty = root.head() == "kicad_pcb"
        && root.args().iter().all(|item| item.child("layer").or(item.child("layers")).is_none());
    if is_empty { Ok(None) } else { sync::sync(text, &job.design(), None).map(Some) }
}

/// The plan was written before the circuit, and may name what the circuit calls something else.
fn unmatched(what: &str, name: &str) -> Finding {
    Finding::warning(
        "layout-intent-unmatched",
        format!("the plan gives {what} `{name}`, which the circuit does not have"),
    )
    .subject(name)
}
