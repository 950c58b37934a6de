//! The docs and pin files of a project, brought in line with its circuit.

use super::{Checker, Project, drift};
use crate::documents::{self, Notes};
use crate::files::Files;
use crate::requirements::{self, Verification};
use crate::{Error, Result};

/// The new content of each page and pin file that would change, and the verdicts that they show. What people wrote on a
/// page stays.
pub async fn updated_pages(checker: &Checker, project: &Project) -> Result<(Files, Verification)> {
    let (file, circuit) = (project.requirements()?, checker.circuit(project).await?);
    let analysis = requirements::analyse(&circuit, &file);
    let verification = checker.verify(project, &analysis, &file.requirements).await?;
    let notes = Notes {
        title: project.name.clone(),
        waivers: file.waivers.clone(),
        facts: file.facts.clone(),
        ..Notes::default()
    };
    let mut updated = Files::default();
    for (path, fresh) in documents::generate(&analysis, &file.requirements, &verification.verdicts, &notes).iter() {
        let refuse = |cause: String| Error::reading(&project.folder.join(path), cause);
        let old = str::from_utf8(project.files.get(path).unwrap_or_default());
        let old = old.map_err(|_| refuse("it is not UTF-8 text; save it as UTF-8".into()))?;
        updated.insert(path, documents::merge(old, &String::from_utf8_lossy(fresh)).map_err(refuse)?);
    }
    for (path, fresh, old) in drift::pin_files(project, &circuit) {
        updated.insert(path, if old.contains("\r\n") { fresh.replace('\n', "\r\n") } else { fresh });
    }
    updated.0.retain(|path, content| project.files.get(path) != Some(content));
    Ok((updated, verification))
}
