//! Reads what a run starts from: the brief or script, the files beside it, and the user's work in the project.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::Options;
use super::ledger::Ledger;
use crate::fab::PartsList;
use crate::files::{self, Files, folder_of};
use crate::graph::RUN;
use crate::knowledge::datasheet;
use crate::model::Recording;
use crate::progress::Progress;
use crate::record::{self, Record, Trace};
use crate::requirements::RequirementsFile;
use crate::stages::values::{Brief, Given, Script};
use crate::{Error, Result};

pub const MAX_BRIEF_BYTES: u64 = 64 << 10;
const MAX_SCRIPT_BYTES: u64 = 1 << 20;
const MAX_FILE_BYTES: u64 = 256 << 20;

pub fn read_brief(path: &Path) -> Result<String> {
    filled(path, files::read_text(path, MAX_BRIEF_BYTES)?, "describe the board in it")
}

pub fn read_script(path: &Path) -> Result<String> {
    filled(path, files::read_text(path, MAX_SCRIPT_BYTES)?, "it should hold a SKiDL circuit")
}

fn filled(path: &Path, text: String, advice: &str) -> Result<String> {
    if text.trim().is_empty() { Err(Error::Input(format!("{} is empty; {advice}", path.display()))) } else { Ok(text) }
}

/// The file's stem, or its folder's name if the stem says nothing, made safe for KiCad and for any disk.
pub fn project_name(source: &Path) -> String {
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    let folder = std::fs::canonicalize(folder_of(source)).unwrap_or_default();
    let is_plain = ["brief", "design", "readme"].contains(&stem.to_lowercase().as_str());
    let name = if is_plain { folder.file_name().unwrap_or_default().to_string_lossy() } else { stem };
    let words =
        name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').filter(|word| !word.is_empty());
    Some(words.format("-").to_string().chars().take(60).collect::<String>())
        .filter(|name| !name.is_empty())
        .unwrap_or("board".into())
}

/// Where the project goes: a new or empty folder, or one that we made.
pub fn project_folder(source: &Path, options: &Options) -> Result<PathBuf> {
    let folder = options.out.clone().unwrap_or_else(|| match folder_of(source) {
        own if Record::exists(own) && source.extension().is_some_and(|extension| extension == "py") => own.to_owned(),
        _ => Path::new("out").join(project_name(source)),
    });
    if !(options.force || Record::exists(&folder)) {
        require_unused(&folder, Some(source))?;
    }
    Ok(folder)
}

pub fn require_unused(folder: &Path, source: Option<&Path>) -> Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    let source = source.and_then(|source| source.canonicalize().ok());
    let is_harmless = |path: &PathBuf| {
        [".git", ".DS_Store", record::FOLDER].iter().any(|name| path.ends_with(name))
            || source.is_some() && path.canonicalize().ok() == source
    };
    let entries = folder
        .read_dir()
        .map_err(|cause| Error::Input(format!("{} cannot be the output folder: {cause}", folder.display())))?;
    match entries.flatten().map(|entry| entry.path()).filter(|path| !is_harmless(path)).min() {
        Some(other) => Err(Error::Input(format!(
            "{} holds files that pipeline did not make, such as {}; choose a new or empty folder with --out",
            folder.display(),
            other.file_name().unwrap_or_default().display()
        ))),
        None => Ok(()),
    }
}

pub fn for_brief(path: &Path, text: String, project: &Path, options: &Options, progress: &Progress) -> Result<Given> {
    let (datasheets, unread) = datasheet::read_folder(folder_of(path));
    unread.iter().for_each(|finding| progress.notice(finding.to_string()));
    Ok(Given { brief: Some(Brief(text)), datasheets, interactive: options.interactive, ..common(path, project)? })
}

pub fn for_script(path: &Path, text: String, project: &Path) -> Result<Given> {
    Ok(Given { beside: beside_script(folder_of(path), &text)?, script: Some(Script(text)), ..common(path, project)? })
}

/// The modules in the script's folder that it names, and those that they name.
fn beside_script(folder: &Path, script: &str) -> Result<Files> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut modules =
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "py")).sorted().collect_vec();
    let (mut beside, mut texts) = (Files::default(), vec![script.to_owned()]);
    while let Some(text) = texts.pop() {
        let imports =
            text.lines().map(str::trim_start).filter(|line| line.starts_with("import ") || line.starts_with("from "));
        let words = imports
            .flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'))
            .collect_vec();
        for path in
            modules.extract_if(.., |path| words.iter().any(|word| path.file_stem().is_some_and(|stem| stem == *word)))
        {
            let module = files::read_text(&path, MAX_SCRIPT_BYTES)?;
            beside.insert(path.file_name().unwrap_or_default().to_string_lossy(), module.as_str());
            texts.push(module);
        }
    }
    Ok(beside)
}

fn common(source: &Path, project: &Path) -> Result<Given> {
    let earlier = Trace::read(project).ok().map(|trace| trace.output(RUN, "name")).transpose()?.flatten();
    let name = earlier.unwrap_or_else(|| project_name(source));
    let beside = folder_of(source);
    let with_list = [beside, project].into_iter().find(|folder| folder.join(crate::fab::PARTS_LIST).exists());
    Ok(Given {
        requirements: RequirementsFile::read(project)?.or(RequirementsFile::read(beside)?),
        parts_list: with_list.map(PartsList::in_folder).transpose()?.unwrap_or_default(),
        previous: previous_board(project, &name)?,
        name,
        ..Given::default()
    })
}

/// The board and rules that the project has now. A failed layout that nobody has touched is not worth keeping.
fn previous_board(project: &Path, name: &str) -> Result<Files> {
    let mut previous = Files::default();
    for file in ["kicad_pcb", "kicad_pro", "kicad_dru"].map(|extension| format!("{name}.{extension}")) {
        if project.join(&file).exists() {
            previous.insert(&file, files::read_bytes(&project.join(&file), MAX_FILE_BYTES)?);
        }
    }
    let ledger = Ledger::read(project)?;
    let has_board = previous.get(&format!("{name}.kicad_pcb")).is_some();
    let untouched = previous.iter().all(|(path, content)| ledger.is_ours(path, content));
    Ok(if untouched && !(ledger.passed && has_board) { Files::default() } else { previous })
}

/// Copies the recording beside `brief` to beside `kept_brief`.
pub fn keep_recording(brief: &Path, text: &str, kept_brief: &Path) -> Result<()> {
    let (from, to) = (Recording::folder_beside(brief), Recording::folder_beside(kept_brief));
    let _ = std::fs::remove_dir_all(&to);
    for file in walkdir::WalkDir::new(&from).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let relative = file.path().strip_prefix(&from).expect("the walk stays inside");
        files::write_atomic(&to.join(relative), &files::read_bytes(file.path(), MAX_FILE_BYTES)?)?;
    }
    files::write_atomic(kept_brief, text.as_bytes())
}
