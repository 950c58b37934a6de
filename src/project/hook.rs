//! The git pre-commit hook that `init` offers.

use std::path::{Path, PathBuf};

use crate::git::Repository;
use crate::{Error, Result, files};

const MARK: &str = "# Written by `pipeline init --hook`.";

pub struct Hook {
    pub path: PathBuf,
    line: String,
}

fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

impl Hook {
    /// The hook for the project in `folder`, if that is in a git repository.
    pub fn of(folder: &Path) -> Option<Self> {
        let ask = |question: &[&str]| {
            let answer = Repository::at(folder).git(&[&["rev-parse"], question].concat()).ok()?;
            Some(answer.trim_end_matches('\n').to_owned())
        };
        let (path, prefix) = (ask(&["--git-path", "hooks/pre-commit"])?, ask(&["--show-prefix"])?);
        let program =
            if which::which("pipeline").is_ok() { "pipeline".into() } else { std::env::current_exe().ok()? };
        let line = format!("{} check {} || exit", quoted(program.to_str()?), quoted(&format!("./{prefix}")));
        Some(Self { path: folder.join(path), line })
    }

    pub fn is_installed(&self) -> bool {
        std::fs::read_to_string(&self.path).is_ok_and(|text| text.contains(&self.line))
    }

    /// Adds this project to a hook of ours, and never touches another's.
    pub fn install(&self) -> Result<()> {
        if self.is_installed() {
            return Ok(());
        }
        let old = if self.path.exists() {
            std::fs::read_to_string(&self.path).unwrap_or_default()
        } else {
            format!("#!/bin/sh\n{MARK}\n")
        };
        if !old.contains(MARK) {
            return Err(Error::Input(format!(
                "{} exists already; add this line to it: {}",
                self.path.display(),
                self.line
            )));
        }
        files::write_atomic(&self.path, format!("{old}{}\n", self.line).as_bytes())?;
        #[cfg(unix)]
        std::fs::set_permissions(&self.path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .map_err(|cause| Error::writing(&self.path, cause))?;
        Ok(())
    }
}
