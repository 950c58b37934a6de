//! The files that were exported from a project, and that a change outdates. Ours are made again; the others are named.

use std::path::Path;

use itertools::Itertools;

use crate::circuit::Finding;
use crate::fab::{self, PartsList};
use crate::files::Files;
use crate::git::Repository;
use crate::kicad::cli;
use crate::project::edit::publish;
use crate::project::{Checker, Project, package};
use crate::session::Session;
use crate::{Error, Result, requirements};

const REPORT: &str = "report.html";

/// `project` is the changed one, which its folder does not hold yet.
pub async fn renew(session: &Session, project: &Project) -> Result<(Files, Vec<Finding>)> {
    let (folder, mut renewed, mut findings) = (&project.folder, Files::default(), Vec::new());
    let (package, exported) = tokio::try_join!(fab_package(session, project), netlist(session, project))?;
    for mut made in [exported, package] {
        if can_replace(folder, &made)? {
            renewed.0.append(&mut made.0);
        }
    }
    let is_left = |path: &String| renewed.get(path).is_none() && folder.join(path).exists();
    let netlist = netlist_path(project);
    if is_left(&netlist) {
        let stale = Finding::warning("netlist-outdated", "this netlist is that of the circuit before the change");
        findings.push(stale.file(netlist).fix("export it again in KiCad"));
    }
    let in_fab = folder.join("fab").read_dir().into_iter().flatten().flatten();
    let names = in_fab.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| !name.starts_with('.'));
    let left = names.map(|name| format!("fab/{name}")).filter(is_left).sorted().join(", ");
    if !left.is_empty() {
        let stale = Finding::warning("fab-outdated", format!("still of the board before this change: {left}"));
        findings.push(stale.fix("run `pipeline export fab` and `pipeline export bom` before you order"));
    }
    if folder.join(REPORT).exists() {
        let message = "the report is that of the run which made the project, and does not show this change";
        findings.push(Finding::note("report-outdated", message).file(REPORT));
    }
    renewed.0.retain(|path, new| std::fs::read(folder.join(path)).ok().as_ref() != Some(new));
    Ok((renewed, findings))
}

/// An export is not worth stopping a change for, as uncommitted work in the design itself is.
fn can_replace(folder: &Path, made: &Files) -> Result<bool> {
    let is_there = |path: &String| publish::is_inside(folder, path) && folder.join(path).is_file();
    if made.0.is_empty() || !made.0.keys().all(is_there) {
        return Ok(false);
    }
    Ok(!Repository::encloses(folder)? || Repository::at(folder).uncommitted(made)?.is_empty())
}

fn netlist_path(project: &Project) -> String {
    format!("{}.net", project.name)
}

async fn netlist(session: &Session, project: &Project) -> Result<Files> {
    let (path, mut made) = (netlist_path(project), Files::default());
    // One that KiCad wrote for the user has a real date, and may be in any of its formats.
    if std::fs::read_to_string(project.folder.join(&path)).is_ok_and(|old| old.contains("(date \"2000-01-01T00:00:00"))
    {
        made.insert(path, cli::netlist(session.sandbox().await?, &project.files, &project.schematic()).await?.text);
    }
    Ok(made)
}

/// Empty unless the folder has a package that is as we wrote it, and the board can be plotted.
async fn fab_package(session: &Session, project: &Project) -> Result<Files> {
    if !project.folder.join(format!("fab/{}-gerbers.zip", project.name)).exists() {
        return Ok(Files::default());
    }
    let sandbox = session.sandbox().await?;
    let (file, circuit) =
        (project.requirements()?, Checker::new(&session.services.settings, sandbox)?.circuit(project).await?);
    let make = async {
        let list = PartsList::in_folder(&project.folder)?;
        let made = package(sandbox, project, &requirements::analyse(&circuit, &file), &list).await?.files;
        fab::refuse_edited(&made, &project.folder).map(|()| made)
    };
    match make.await {
        Err(Error::Failed { .. } | Error::Input(_)) => Ok(Files::default()),
        made => made,
    }
}
