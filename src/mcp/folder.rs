//! The served folder, which no path may leave: not by name, not by a link, and not by a project's own references.

use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::project::Project;
use crate::{Error, Result, record};

/// The folders and the kinds of file that commands use without being told to.
const USED_FOLDERS: [&str; 7] = [record::FOLDER, "datasheets", "docs", "fab", "failed", "firmware", "libs"];
const USED_EXTENSIONS: [&str; 5] = ["csv", "kicad_", "pdf", "py", "toml"];

#[derive(Clone)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn new(path: &Path) -> Result<Self> {
        let top = path.canonicalize().map_err(|cause| Error::reading(path, cause))?;
        // Some hosts start their servers there.
        if top.parent().is_none() {
            return Err(Error::Input("the whole disk is not served; name a folder, as in `pipeline mcp DIR`".into()));
        }
        Ok(Self(top))
    }

    /// Where `path` really leads. Its end need not exist yet.
    fn locate(&self, path: &Path) -> Result<PathBuf> {
        let full = self.0.join(path);
        let existing = full.ancestors().find(|above| above.symlink_metadata().is_ok()).unwrap_or(&full);
        let rest = full.strip_prefix(existing).unwrap_or(&full).components();
        let is_plain = rest.clone().all(|part| matches!(part, Component::Normal(_)));
        let real = existing.canonicalize().ok().filter(|real| is_plain && real.starts_with(&self.0));
        let mut real = real.ok_or_else(|| {
            Error::Input(format!(
                "{} does not stay within {}, the folder that `pipeline mcp` was started for",
                path.display(),
                self.0.display()
            ))
        })?;
        real.extend(rest);
        Ok(real)
    }

    /// A path that a host has named.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf> {
        let real = self.locate(path)?;
        let mut parts = real.iter().skip(self.0.iter().count());
        match parts.find(|part| [".git", record::FOLDER].iter().any(|name| part.eq_ignore_ascii_case(name))) {
            Some(part) => {
                Err(Error::Input(format!("{} lies in {}, which is not served", path.display(), part.display())))
            }
            None => Ok(real),
        }
    }

    /// A folder that a command reads or writes in. Links that none would follow, as in a `.venv`, do not count.
    pub fn workplace(&self, path: &Path) -> Result<PathBuf> {
        let folder = self.resolve(path)?;
        let is_used = |entry: &Path| {
            let extension = entry.extension().unwrap_or_default().to_string_lossy().to_lowercase();
            USED_FOLDERS.iter().any(|name| entry.ends_with(name))
                || USED_EXTENSIONS.iter().any(|used| extension.starts_with(used))
        };
        let used = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        for entry in used.filter(|entry| is_used(entry)).flat_map(|entry| WalkDir::new(entry).follow_links(true)) {
            // A link to nowhere is an error of the walk, and writing through it would create its target.
            let link = match &entry {
                Ok(entry) => entry.path_is_symlink().then(|| entry.path()),
                Err(failure) => failure.path(),
            };
            link.map(|link| self.locate(link)).transpose()?;
        }
        Ok(folder)
    }

    /// The path of an existing project, and its folder.
    pub fn project(&self, path: Option<PathBuf>) -> Result<(PathBuf, PathBuf)> {
        let path = self.resolve(&path.unwrap_or_default())?;
        let projects = Project::load_all(&path)?;
        let folder = self.workplace(&projects[0].folder)?;
        for file in projects.iter().flat_map(|project| project.files.0.keys()) {
            self.locate(&folder.join(file))?;
        }
        Ok((path, folder))
    }
}
