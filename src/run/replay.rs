//! Runs a record again in another folder, and says which stages gave the same result.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::finish::finish;
use super::inputs::{keep_recording, require_unused};
use super::launch::Launch;
use crate::circuit::Finding;
use crate::graph::Node;
use crate::model::Spec;
use crate::outcome::Outcome;
use crate::record::{self, Manifest, Record, Reuse, Trace, compare};
use crate::session::{BRIEF_FILE, Services};
use crate::stages::kind_of;
use crate::{Error, Exit, Result, files};

#[derive(Debug, Clone, Default)]
pub struct ReplayOptions {
    pub out: Option<PathBuf>,
    /// The stage to run again, with all that its result changes.
    pub from: Option<String>,
    /// Stop after that stage.
    pub only: bool,
    /// A file with the outputs that the stage is to give.
    pub edited: Option<PathBuf>,
    pub step: bool,
    pub model: Option<Spec>,
    pub max_cost: Option<f64>,
}

pub async fn replay(services: &Services, source: &Path, options: &ReplayOptions) -> Result<Outcome> {
    let original = Trace::read(source)?;
    if options.from.is_none() && matches!(original.exit(), None | Some(Exit::Environment | Exit::Waiting)) {
        return Err(Error::Input(format!(
            "the run in {0} has not ended; run `pipeline resume {0}` first",
            source.display()
        )));
    }
    let before = &original.manifest;
    let assets =
        services.settings.assets().with_recorded(original.store.get(&before.overrides)?, options.from.is_some());
    let mut launch = Launch::new(services, assets, &before.graph, None)?;
    let model = options.model.clone().or(before.model.clone());
    if before.uses_model && options.from.is_some() {
        launch = launch.with_model(model.clone(), options.max_cost)?;
    }
    let launch = launch.replaying(original.clone(), options.step);
    let stage = options.from.as_deref().map(|name| launch.graph.find(name)).transpose()?;
    let edited = stage.zip(options.edited.as_deref()).map(|(stage, file)| edited_outputs(stage, file)).transpose()?;

    let scratch = tempfile::tempdir().map_err(|cause| Error::writing(&std::env::temp_dir(), cause))?;
    let out = match (&options.out, stage) {
        (Some(out), _) => out.clone(),
        (None, Some(_)) => sibling(source),
        (None, None) => scratch.path().to_owned(),
    };
    if Record::exists(&out) {
        return Err(Error::Input(format!("{} holds a run already; a replay needs a new folder", out.display())));
    }
    require_unused(&out, None)?;
    launch.prepare().await?;
    let record = Record::open(&out)?;
    if let Err(fault) = record.copy_from(source) {
        drop(record);
        let _ = std::fs::remove_dir_all(out.join(record::FOLDER));
        return Err(fault);
    }
    let brief = source.join(record::FOLDER).join(BRIEF_FILE);
    if brief.exists() {
        keep_recording(&brief, &files::read_text(&brief, super::MAX_BRIEF_BYTES)?, &record.path(BRIEF_FILE))?;
    }

    let reuse = stage.map_or(Reuse::Answers, |stage| Reuse::Except {
        run_again: stage.family().iter().map(|node| node.path.clone()).collect(),
        ask_again: options.model.is_some(),
    });
    let fresh = launch.manifest(&record, &Default::default(), reuse)?;
    let mut manifest = Manifest {
        inputs: before.inputs.clone(),
        uses_model: before.uses_model,
        model,
        edited: before.edited.clone(),
        ..fresh
    };
    manifest.until = stage.filter(|_| options.only).map(|stage| stage.top().to_owned()).or(before.until.clone());
    if let Some(stage) = stage {
        manifest.edited.remove(&stage.path);
        manifest.edited.extend(
            edited.map(|ports| record.store.put_ports(&ports)).transpose()?.map(|blobs| (stage.path.clone(), blobs)),
        );
    }
    let outcome = finish(launch.perform(record, manifest, false).await?, false).await?;
    if !outcome.exit_code.is_verdict() {
        return Ok(outcome);
    }
    let replayed = Trace::read(&out)?;
    let mut comparisons = compare(&original, &replayed)?;
    comparisons.retain(|each| !options.only || replayed.steps_of(&each.stage).next().is_some());
    let table = comparisons.iter().join("\n");
    let mut outcome = outcome.with("comparisons", &comparisons);
    if options.from.is_some() {
        outcome.text = format!("{table}\n{}", outcome.text);
        return Ok(outcome);
    }
    let different = comparisons.iter().filter(|each| !each.same);
    let different = different
        .map(|each| {
            Finding::error(
                "replay-differs",
                format!("attempt {} of `{}` gave another result", each.attempt, each.stage),
            )
            .subject(&each.stage)
        })
        .collect_vec();
    let verdict = match (different.len(), outcome.exit_code) {
        (0, Exit::Done) => "Every stage gave the same result.".to_owned(),
        (0, _) => "Every stage gave the same result, and so the run stopped as it did before.".to_owned(),
        (count, _) => format!("{count} of {} steps gave another result.", comparisons.len()),
    };
    if options.out.is_none() {
        outcome.details.remove("out");
    }
    outcome.exit_code = if different.is_empty() { outcome.exit_code } else { Exit::Failed };
    outcome.findings.splice(0..0, different);
    Ok(Outcome { text: format!("{table}\n{verdict}"), ..outcome })
}

/// The first of `NAME-replay`, `NAME-replay-2` and so on that is free.
fn sibling(source: &Path) -> PathBuf {
    let source = source.canonicalize().unwrap_or(source.to_owned());
    let name = source.file_name().unwrap_or_default().display();
    let numbered = (2..).map(|number| format!("{name}-replay-{number}"));
    let mut folders = [format!("{name}-replay")].into_iter().chain(numbered).map(|name| source.with_file_name(name));
    folders.find(|folder| !folder.exists()).expect("the numbers never end")
}

fn edited_outputs(stage: &Node, file: &Path) -> Result<crate::graph::Ports> {
    let kind = kind_of(stage).filter(|_| stage.top() == stage.name && !stage.is_check());
    let kind = kind.ok_or_else(|| {
        Error::Input(format!(
            "`{}` is a gate or inside one, so its output cannot be edited; edit what goes into it",
            stage.name
        ))
    })?;
    let outputs =
        serde_json::from_str(&files::read_text(file, 64 << 20)?).map_err(|cause| Error::reading(file, cause))?;
    kind.edited(outputs).map_err(|why| Error::reading(file, format!("it is not an output of `{}`: {why}", stage.name)))
}
