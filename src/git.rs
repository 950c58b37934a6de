//! The few things that we ask of git. None resets, cleans or stashes.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::files::Files;
use crate::{Error, Result};

pub struct Repository(PathBuf);

impl Repository {
    /// The repository that holds `folder`, with paths relative to that folder.
    pub fn at(folder: &Path) -> Self {
        Self(folder.to_owned())
    }

    pub fn encloses(folder: &Path) -> Result<bool> {
        let folder = folder.canonicalize().map_err(|cause| Error::reading(folder, cause))?;
        Ok(folder.ancestors().any(|above| above.join(".git").exists()))
    }

    pub fn open_or_create(folder: &Path) -> Result<Self> {
        let repository = Self::at(folder);
        repository.git(&["-c", "init.defaultBranch=main", "init", "--quiet"])?;
        Ok(repository)
    }

    /// Commits just `paths` as they are on disk, if any has changed. What the user has staged stays staged.
    pub fn commit(&self, paths: &[String], message: &str) -> Result<()> {
        let on = |arguments: &[&str], paths: &[&str]| self.git(&[arguments, &["--"], paths].concat());
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        on(&["update-index", "--add", "--remove"], &paths)?;
        let changed = on(&["diff", "--cached", "--name-only", "--no-renames", "--relative", "-z"], &paths)?;
        let changed: Vec<_> = changed.split_terminator('\0').collect();
        if changed.is_empty() {
            return Ok(());
        }
        let identity: &[&str] =
            match self.run(&["-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"])?.status.success() {
                true => &[],
                false => &["-c", "user.name=pipeline", "-c", "user.email=pipeline@localhost"],
            };
        on(&[identity, &["commit", "--quiet", "--no-verify", "--only", "--message", message]].concat(), &changed)
            .map(drop)
    }

    /// Those of `paths` that are untracked or differ from the last commit, by their paths from the repository's top.
    pub fn uncommitted(&self, paths: &Files) -> Result<Vec<String>> {
        let status = self.list(&["status", "--porcelain", "--no-renames", "--untracked-files=all"], paths)?;
        Ok(status.iter().filter_map(|line| Some(line.get(3..)?.to_owned())).collect())
    }

    pub fn tracked(&self, paths: &Files) -> Result<Vec<String>> {
        self.list(&["ls-files"], paths)
    }

    fn list(&self, arguments: &[&str], paths: &Files) -> Result<Vec<String>> {
        let paths: Vec<_> = paths.iter().map(|(path, _)| path).collect();
        let listed = self.git(&[arguments, &["-z", "--"], &paths].concat())?;
        Ok(listed.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Its standard output.
    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        let output = self.run(arguments)?;
        if !output.status.success() {
            return Err(Error::Environment(format!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim())));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn run(&self, arguments: &[&str]) -> Result<Output> {
        let mut command = Command::new("git");
        // Set when we are called from a hook, where they would point git at another repository.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(variable);
        }
        let output = command.current_dir(&self.0).arg("--literal-pathspecs").args(arguments).output();
        output.map_err(|cause| Error::Environment(format!("git cannot be started: {cause}")))
    }
}
