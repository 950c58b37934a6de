//! A change reaches the folder whole or not at all.

use std::path::Path;

use pipeline::files::{Files, PARTIAL_PREFIX};
use pipeline::project::Project;
use pipeline::project::edit::publish::Intent;

use super::commit_all;
use crate::run::script::{git, snapshot};
use crate::support::folder_with;

const PATHS: [&str; 3] = ["a.kicad_pcb", "a.kicad_sch", "docs/BOM.md"];

fn files(text: &str) -> Files {
    Files(PATHS.map(|path| (path.to_owned(), text.into())).into())
}

fn repository() -> tempfile::TempDir {
    let folder = folder_with(&files("old"));
    commit_all(folder.path());
    folder
}

fn intent(folder: &Path) -> pipeline::Result<Intent> {
    Intent::new(&Project::load(folder)?, files("new"), "Change".into())
}

fn contents(folder: &Path) -> [String; 3] {
    PATHS.map(|path| std::fs::read_to_string(folder.join(path)).unwrap())
}

#[test]
fn the_next_command_completes_a_change_that_was_killed_at_any_step() {
    for steps in 0..=PATHS.len() + 2 {
        let held = repository();
        let folder = held.path();
        intent(folder).unwrap().note(folder).unwrap();
        PATHS.iter().take(steps).for_each(|path| std::fs::write(folder.join(path), "new").unwrap());
        for words in ["add -u", "-c user.name=test -c user.email=test@localhost commit -qm Change"]
            .iter()
            .take(steps.saturating_sub(3))
        {
            git(folder, words);
        }
        std::fs::write(folder.join(format!("{PARTIAL_PREFIX}x")), "ne").unwrap();
        assert_eq!(Project::load(folder).unwrap().files, files("new"), "after {steps} steps");
        assert_eq!(
            (git(folder, "log --format=%s"), git(folder, "status --porcelain -uno")),
            ("Change\nstart\n".into(), String::new())
        );
        assert_eq!(snapshot(folder).len(), PATHS.len());
    }
}

#[test]
fn an_edit_made_after_a_kill_is_kept_and_the_change_undone() {
    let held = repository();
    let folder = held.path();
    intent(folder).unwrap().note(folder).unwrap();
    std::fs::write(folder.join(PATHS[0]), "new").unwrap();
    std::fs::write(folder.join(PATHS[1]), "mine").unwrap();
    Project::load(folder).unwrap();
    assert_eq!(contents(folder), ["old", "mine", "old"]);
}

#[test]
fn a_commit_that_fails_takes_the_files_back() {
    let held = repository();
    let folder = held.path();
    let intent = intent(folder).unwrap();
    std::fs::write(folder.join(".git/index.lock"), "").unwrap();
    assert_eq!(intent.carry_out(folder).unwrap_err().exit_code() as u8, 3);
    assert_eq!(Project::load(folder).unwrap().files, files("old"));
}

#[test]
fn uncommitted_work_an_open_editor_and_a_file_saved_meanwhile_each_stop_it() {
    let held = repository();
    let (folder, stopped) = (held.path(), |result: pipeline::Result<Intent>| result.unwrap_err().to_string());
    let earlier = Project::load(folder).unwrap();
    std::fs::write(folder.join(PATHS[2]), "mine").unwrap();
    assert!(stopped(intent(folder)).contains("uncommitted work is in docs/BOM.md"));
    assert!(stopped(Intent::new(&earlier, files("new"), String::new())).contains("docs/BOM.md changed while"));
    std::fs::write(folder.join("~a.kicad_pcb.lck"), "").unwrap();
    assert!(stopped(intent(folder)).contains("open in KiCad"));
}

#[test]
fn no_file_is_replaced_if_one_cannot_be_written() {
    let (held, mut new) = (folder_with(&files("old")), files("new"));
    new.insert("docs/BOM.md/below", "");
    assert!(new.write_to(held.path()).is_err());
    assert_eq!((contents(held.path()), snapshot(held.path()).len()), (["old"; 3].map(String::from), 3));
}
