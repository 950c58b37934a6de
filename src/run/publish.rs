//! Puts a run's files into the project folder. Everything is decided before anything is written,
//! and a file that someone has edited is merged, kept, or stops the command.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use super::ledger::{Generated, Ledger, fingerprint};
use crate::circuit::Finding;
use crate::files::{self, Files};
use crate::git::Repository;
use crate::record::FOLDER;
use crate::requirements::{self, RequirementsFile};
use crate::{Error, Result, documents, firmware};

pub const FAILED_NOTE: &str = "FAILED.md";
/// Where a failed attempt goes when the folder holds a design that passed.
const FAILED_FOLDER: &str = "failed/";
const IGNORED: &str = "/.pipeline/\n/report.html\n/failed/\n*.kicad_prl\n*.lck\n*-backups/\nfp-info-cache\n";

pub struct Publication {
    /// Each stage's files, in the graph's order. A later stage's file replaces an earlier one's.
    pub stages: Vec<(String, Files)>,
    /// The user's files that the run read and built on, so that replacing them loses nothing.
    pub taken_in: Files,
    /// The text of `FAILED.md`, if the run failed.
    pub failure: Option<String>,
    /// Whether the files hold a verified design.
    pub verified: bool,
    pub force: bool,
}

pub struct Published {
    /// Empty, or `failed/`.
    pub prefix: &'static str,
    pub findings: Vec<Finding>,
}

#[derive(PartialEq)]
enum Action {
    Write(Vec<u8>),
    /// Already as it should be.
    Leave,
    KeepEdited,
    Conflict,
}

pub fn publish(project: &Path, publication: Publication) -> Result<Published> {
    let mut ledger = Ledger::read(project)?;
    let failed = publication.failure.is_some();
    let prefix = if failed && ledger.passed { FAILED_FOLDER } else { "" };
    let mut wanted = BTreeMap::<String, (&str, &[u8])>::new();
    for (stage, files) in &publication.stages {
        wanted.extend(files.iter().map(|(path, content)| (format!("{prefix}{path}"), (stage.as_str(), content))));
    }
    wanted.extend(publication.failure.iter().map(|note| (FAILED_NOTE.to_owned(), ("", note.as_bytes()))));
    let is_reserved =
        |path: &str| path.split('/').any(|part| [FOLDER, ".git"].iter().any(|name| name.eq_ignore_ascii_case(part)));
    if let Some(path) = wanted.keys().find(|path| !files::stays_inside(path) || is_reserved(path)) {
        return Err(Error::Input(format!("a stage may not publish {path}")));
    }

    let ran = |stage: &str| publication.stages.iter().any(|(name, _)| name == stage);
    let mut actions = BTreeMap::new();
    for (path, (_, content)) in &wanted {
        actions.insert(path.as_str(), decide(project, path, content, &ledger, &publication.taken_in)?);
    }
    let with = |kind: Action| actions.iter().filter(move |(_, action)| **action == kind).map(|(path, _)| *path);
    let conflicts = with(Action::Conflict).collect_vec();
    if !conflicts.is_empty() && !publication.force {
        return Err(Error::Input(format!(
            "nothing was written, because this would replace your edits in {}; move them aside, or run \
             `pipeline resume {} --force`, which keeps a copy in {FOLDER}/replaced",
            conflicts.join(", "),
            project.display()
        )));
    }
    let kept = |path: &str| {
        Finding::warning("edited-file-kept", "you have edited this file, so it was kept and may not match the rest")
            .file(path)
            .subject(path)
    };
    let mut findings = with(Action::KeepEdited).map(kept).collect_vec();
    for path in conflicts {
        let content = read(project, path)?.unwrap_or_default();
        files::write_atomic(
            &project.join(FOLDER).join("replaced").join(&fingerprint(&content)[..8]).join(path),
            &content,
        )?;
        actions.insert(path, Action::Write(wanted[path].1.to_vec()));
    }

    let writes = actions
        .iter()
        .filter_map(|(path, action)| if let Action::Write(content) = action { Some((*path, content)) } else { None })
        .collect_vec();
    let design_changes = writes.iter().any(|(path, _)| path.contains(".kicad_"));
    let is_stale = |path: &str, stage: &str| match prefix {
        FAILED_FOLDER => path.starts_with(FAILED_FOLDER),
        _ => {
            !ledger.passed
                || publication.verified && ran(stage)
                || path == FAILED_NOTE
                || path.starts_with(FAILED_FOLDER)
                || design_changes && path.starts_with("fab/")
        }
    };
    let stale = ledger.files.iter().filter(|(path, file)| !wanted.contains_key(*path) && is_stale(path, &file.stage));
    let stale = stale
        .map(|(path, file)| (path.clone(), file.stage.clone()))
        .filter(|(path, _)| files::stays_inside(path))
        .collect_vec();

    for (path, _) in &writes {
        ledger
            .files
            .entry((*path).to_owned())
            .or_insert_with(|| Generated { stage: wanted[*path].0.to_owned(), hashes: Vec::new() })
            .hashes
            .push(fingerprint(wanted[*path].1));
    }
    ledger.write(project)?;
    for (path, content) in &writes {
        files::write_atomic(&project.join(path), content)?;
        ledger.files.insert(
            (*path).to_owned(),
            Generated { stage: wanted[*path].0.to_owned(), hashes: vec![fingerprint(wanted[*path].1)] },
        );
    }
    for (path, _) in &stale {
        if read(project, path)?.is_some_and(|content| ledger.is_ours(path, &content)) {
            remove(project, path)?;
        }
        ledger.files.remove(path);
    }
    ledger.passed |= publication.verified && !failed;
    ledger.write(project)?;

    if !failed && !wanted.is_empty() {
        let ours = |path: &&String| actions[path.as_str()] != Action::KeepEdited;
        let paths_of = |stage: &str| {
            let current = wanted.keys().filter(ours).filter(|path| wanted[*path].0 == stage);
            current
                .chain(
                    stale
                        .iter()
                        .filter(|(path, owner)| (owner == stage || !ran(owner)) && !project.join(path).exists())
                        .map(|(path, _)| path),
                )
                .cloned()
                .collect_vec()
        };
        let commits = publication.stages.iter().map(|(stage, _)| (stage.as_str(), paths_of(stage))).collect_vec();
        if let Err(reason) = commit(project, &mut ledger, &commits) {
            findings.push(Finding::note("not-committed", format!("the files are written but not committed: {reason}")));
        }
    }
    Ok(Published { prefix, findings })
}

fn decide(project: &Path, path: &str, content: &[u8], ledger: &Ledger, taken_in: &Files) -> Result<Action> {
    let Some(present) = read(project, path)? else { return Ok(Action::Write(content.to_vec())) };
    let texts = str::from_utf8(&present).ok().zip(str::from_utf8(content).ok());
    let requirements = |text| RequirementsFile::parse(text, Path::new(path)).ok();
    let same_requirements =
        || texts.is_some_and(|(old, new)| requirements(old.trim_start_matches('\u{feff}')) == requirements(new));
    if fingerprint(&present) == fingerprint(content) || path == requirements::FILE_NAME && same_requirements() {
        return Ok(Action::Leave);
    }
    let is_ours = ledger.is_ours(path, &present);
    if documents::PAGES.contains(&path) && ledger.passed {
        // Even an unedited page is merged: it may hold a plan's parts, which a `build` cannot write again.
        let merged = texts.and_then(|(old, new)| documents::merge(old, new).ok());
        if let Some(merged) = merged {
            return Ok(Action::Write(merged.into_bytes()));
        }
    }
    Ok(if is_ours || taken_in.get(path) == Some(&present) {
        Action::Write(content.to_vec())
    } else if ledger.is_ours(path, content)
        || path.starts_with("docs/")
        || path.starts_with("firmware/") && !firmware::follows_netlist(path)
    {
        Action::KeepEdited
    } else {
        Action::Conflict
    })
}

fn read(project: &Path, path: &str) -> Result<Option<Vec<u8>>> {
    let file = project.join(path);
    file.exists().then(|| files::read_bytes(&file, 1 << 30)).transpose()
}

/// Also removes the folders that this leaves empty.
fn remove(project: &Path, path: &str) -> Result<()> {
    let file = project.join(path);
    std::fs::remove_file(&file).map_err(|cause| Error::writing(&file, cause))?;
    let _ = file.ancestors().skip(1).take_while(|folder| *folder != project).try_for_each(std::fs::remove_dir);
    Ok(())
}

fn commit(project: &Path, ledger: &mut Ledger, commits: &[(&str, Vec<String>)]) -> Result<()> {
    if !ledger.own_repository {
        if Repository::encloses(project)? {
            return Ok(());
        }
        ledger.own_repository = true;
        ledger.write(project)?;
    }
    let repository = Repository::open_or_create(project)?;
    if !project.join(".gitignore").exists() {
        files::write_atomic(&project.join(".gitignore"), IGNORED.as_bytes())?;
    }
    let mut ignore =
        (read(project, ".gitignore")?.as_deref() == Some(IGNORED.as_bytes())).then(|| ".gitignore".to_owned());
    for (stage, paths) in commits.iter().filter(|(_, paths)| !paths.is_empty()) {
        repository.commit(
            &paths.iter().cloned().chain(ignore.take()).collect_vec(),
            &format!("Write the files of stage {stage}"),
        )?;
    }
    Ok(())
}
