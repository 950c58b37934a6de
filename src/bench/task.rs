//! A task: `NAME.md`, which is all that an agent sees, and `NAME.toml`, by which the result is graded.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Deserialize;

use crate::assets::Assets;
use crate::files::Files;
use crate::project::Project;
use crate::project::edit::publish::CHANGES;
use crate::requirements::Check;
use crate::sandbox::{KICAD_FOLDER, Sandbox};
use crate::{Error, Result, files, run};

const BUILT_IN: &str = "data/suite";
const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone)]
pub struct Task {
    pub name: String,
    /// The brief or the change request.
    pub text: String,
    /// Where `text` is, unless it is built in.
    pub path: Option<PathBuf>,
    pub key: Key,
}

/// What a right result is.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Key {
    format: u32,
    /// Scored apart, as the product is never tuned on it.
    #[serde(default)]
    pub held_out: bool,
    #[serde(default)]
    pub refuse: bool,
    #[serde(default)]
    pub checks: Vec<Check>,
    pub change: Option<Change>,
}

/// The project that a request is about, and all that may differ afterwards.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Change {
    /// One of KiCad's demos, as `FOLDER/NAME`.
    pub project: String,
    /// References whose value may differ.
    #[serde(default)]
    pub revalued: Vec<String>,
    /// References that must be gone.
    #[serde(default)]
    pub removed: Vec<String>,
    /// How many parts must be new.
    #[serde(default)]
    pub added: usize,
}

/// The tasks in `folder`, or else the built-in ones, in order of name; only those `wanted`, if any are.
pub fn load(assets: &Assets, folder: Option<&Path>, wanted: &[String]) -> Result<Vec<Task>> {
    let paths: Vec<PathBuf> = match folder {
        Some(folder) => {
            let entries = folder.read_dir().map_err(|cause| Error::reading(folder, cause))?;
            entries.flatten().map(|entry| entry.path()).collect()
        }
        None => assets.list(BUILT_IN).into_iter().map(PathBuf::from).collect(),
    };
    let keys = paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "toml"));
    let names: BTreeSet<_> = keys.filter_map(|path| path.file_stem()?.to_str()).collect();
    let suite = folder.unwrap_or(Path::new(BUILT_IN));
    if names.is_empty() {
        return Err(Error::Input(format!("{} holds no task: a NAME.md with its NAME.toml", suite.display())));
    }
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(name.as_str())) {
        return Err(Error::Input(format!("the suite has no task {unknown}; it has {}", names.iter().join(", "))));
    }
    let read = |file: &str| match folder {
        Some(folder) => files::read_text(&folder.join(file), MAX_BYTES),
        None => assets.text(&format!("{BUILT_IN}/{file}")),
    };
    let task = |name: &str| {
        let (brief, key) = (format!("{name}.md"), format!("{name}.toml"));
        let wrong = |cause: String| Error::reading(&suite.join(&key), cause);
        if run::project_name(&suite.join(&brief)) != name {
            return Err(wrong("a task's name is its folder's too, so keep to letters, digits and dashes".into()));
        }
        Ok(Task {
            key: Key::parse(&read(&key)?).map_err(wrong)?,
            name: name.to_owned(),
            text: read(&brief)?,
            path: folder.map(|folder| folder.join(&brief)),
        })
    };
    names.into_iter().filter(|name| wanted.is_empty() || wanted.iter().any(|one| one == name)).map(task).collect()
}

impl Task {
    /// The folder that has the record of its run.
    pub(super) fn record(&self, out: &Path) -> PathBuf {
        let project = out.join(&self.name);
        if self.key.change.is_some() { project.join(CHANGES) } else { project }
    }
}

impl Key {
    fn parse(text: &str) -> Result<Self, String> {
        let key: Self = toml::from_str(text).map_err(|cause| cause.to_string())?;
        if key.format != FORMAT {
            return Err(format!("it has format {}, and this version reads format {FORMAT}", key.format));
        }
        for (number, check) in (1..).zip(&key.checks) {
            match check {
                Check::Bench { .. } => Err("no code can evaluate a `bench` check".to_owned()),
                check => check.validate(),
            }
            .map_err(|cause| format!("check {number}: {cause}"))?;
        }
        let alters = key.change.as_ref().is_some_and(|change| change.added > 0 || !change.removed.is_empty());
        match (key.refuse, alters || !key.checks.is_empty()) {
            (true, true) => Err("a refusal leaves nothing to check".into()),
            (false, false) => Err("it has no checks, so any result would pass".into()),
            _ => Ok(key),
        }
    }
}

impl Change {
    /// The project before the change, from the image, without the other projects that share its folder.
    pub async fn original(&self, sandbox: &Sandbox) -> Result<Project> {
        let unknown = || Error::Input(format!("{} is not one of KiCad's demos, such as ecc83/ecc83-pp", self.project));
        let (folder, name) =
            self.project.rsplit_once('/').filter(|_| files::stays_inside(&self.project)).ok_or_else(unknown)?;
        let all = sandbox.read_folder(&format!("{KICAD_FOLDER}/demos/{folder}")).await?;
        all.get(&format!("{name}.kicad_pro")).ok_or_else(unknown)?;
        let is_anothers = |path: &str| {
            path.rsplit_once('.')
                .is_some_and(|(stem, _)| stem != name && all.get(&format!("{stem}.kicad_pro")).is_some())
        };
        let own = all.iter().filter(|(path, _)| !is_anothers(path));
        let files = Files(own.map(|(path, content)| (path.to_owned(), content.to_vec())).collect());
        Ok(Project { folder: folder.into(), name: name.to_owned(), files })
    }
}
