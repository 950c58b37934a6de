//! Which files are briefs, and which folder each one's project gets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use crate::graph::RUN;
use crate::progress::Progress;
use crate::record::{Record, Trace};
use crate::run::{project_name, read_brief};
use crate::{Error, Result};

const MAX_BRIEFS: usize = 10_000;
const EXTENSIONS: [&str; 3] = ["md", "markdown", "txt"];
const NOT_BRIEFS: [&str; 7] = ["readme", "license", "licence", "changelog", "contributing", "agents", "claude"];

pub struct Brief {
    pub path: PathBuf,
    /// Of its project's folder; no other brief's is the same, whatever the letter case.
    pub name: String,
}

pub fn find(sources: &[PathBuf], out: &Path, progress: &Progress) -> Result<Vec<Brief>> {
    let mut paths = Vec::new();
    for source in sources {
        match source.metadata().map_err(|cause| Error::reading(source, cause))?.is_dir() {
            true => paths.extend(in_folder(source, progress)?),
            false => paths.push(source.clone()),
        }
    }
    let paths = paths.into_iter().unique_by(|path| path.canonicalize().unwrap_or(path.clone())).collect_vec();
    if paths.len() > MAX_BRIEFS {
        return Err(Error::Input(format!("a batch takes up to {MAX_BRIEFS} briefs, and these are {}", paths.len())));
    }
    Ok(named(paths, out))
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A folder's own text files, and each `brief.md` further down. Beside a `brief.md`, other text is taken for notes.
fn in_folder(folder: &Path, progress: &Progress) -> Result<Vec<PathBuf>> {
    let is_searched = |entry: &walkdir::DirEntry| {
        let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
        entry.depth() == 0 || !(is_hidden || Record::exists(entry.path()))
    };
    let is_text = |path: &Path| {
        let extension = path.extension().unwrap_or_default();
        EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) && path.is_file()
    };
    let (mut briefs, mut loose, mut has_own) = (Vec::new(), Vec::new(), false);
    for entry in WalkDir::new(folder).into_iter().filter_entry(is_searched) {
        let entry = entry.map_err(|cause| Error::reading(folder, cause))?;
        let (depth, path) = (entry.depth(), entry.into_path());
        match stem(&path).as_str() {
            _ if !is_text(&path) => {}
            "brief" => {
                has_own |= depth == 1;
                briefs.push(path);
            }
            stem if depth == 1 && !NOT_BRIEFS.contains(&stem) => loose.push(path),
            _ => {}
        }
    }
    if !has_own {
        briefs.append(&mut loose);
    }
    for path in loose.iter().sorted() {
        progress.notice(format!("Passing over {}, which lies beside a brief; name it to run it.", path.display()));
    }
    if briefs.is_empty() {
        return Err(Error::Input(format!(
            "{} holds no brief: a .md or .txt file in it, or a brief.md in a folder below it",
            folder.display()
        )));
    }
    briefs.sort_by(|one, other| natord::compare(&one.to_string_lossy(), &other.to_string_lossy()));
    Ok(briefs)
}

/// Briefs of one name are told apart by their folders, and then by number. Each keeps the project that it has
/// already, so adding a namesake does not run it again.
fn named(paths: Vec<PathBuf>, out: &Path) -> Vec<Brief> {
    let mut names = paths.iter().map(|path| project_name(path)).collect_vec();
    let uses = names.iter().counts_by(|name| name.to_lowercase());
    let (alone, shared): (Vec<_>, Vec<_>) =
        (0..names.len()).partition(|&index| uses[&names[index].to_lowercase()] == 1);
    let mut taken: BTreeSet<_> = alone.iter().map(|&index| names[index].to_lowercase()).collect();
    let mut homeless = Vec::new();
    for index in shared {
        let (path, name) = (&paths[index], names[index].clone());
        let text = read_brief(path).ok();
        let is_its_own = |name: &String| {
            let recorded = Trace::read(&out.join(name)).and_then(|trace| trace.output::<String>(RUN, "brief"));
            !taken.contains(&name.to_lowercase()) && text.is_some() && recorded.ok().flatten() == text
        };
        let earlier =
            [name.clone()].into_iter().chain(qualified(path, &name).take(uses[&name.to_lowercase()])).find(is_its_own);
        match earlier {
            Some(name) => {
                taken.insert(name.to_lowercase());
                names[index] = name;
            }
            None => homeless.push(index),
        }
    }
    for index in homeless {
        let free = qualified(&paths[index], &names[index]).find(|name| taken.insert(name.to_lowercase()));
        names[index] = free.expect("the numbers do not run out");
    }
    paths.into_iter().zip(names).map(|(path, name)| Brief { path, name }).collect()
}

/// `FOLDER-NAME`, `FOLDER-NAME-2` and so on, after the nearest folder that is called something else.
fn qualified(path: &Path, name: &str) -> impl Iterator<Item = String> + use<> {
    let path = path.canonicalize().unwrap_or(path.to_owned());
    let mut folders = path.ancestors().skip(1).map(|folder| project_name(&folder.join("brief")));
    let first = folders.find(|folder| folder != name).map_or(name.to_owned(), |folder| format!("{folder}-{name}"));
    (1..).map(move |number| if number == 1 { first.clone() } else { format!("{first}-{number}") })
}
