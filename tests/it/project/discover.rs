use pipeline::files::Files;
use pipeline::kicad::sexpr::{self, Patch};
use pipeline::project::Project;
use pipeline::sandbox::KICAD_FOLDER;

use crate::support::{self, folder_with};

fn sheet(children: &[&str]) -> String {
    format!(
        "(kicad_sch {})",
        children.iter().map(|file| format!("(sheet (property \"Sheetfile\" \"{file}\"))")).collect::<String>()
    )
}

fn layout(files: &[(&str, &str)]) -> tempfile::TempDir {
    folder_with(&Files(files.iter().map(|(path, text)| (path.to_string(), text.as_bytes().to_vec())).collect()))
}

fn names(path: &std::path::Path) -> Vec<String> {
    Project::load_all(path).unwrap().into_iter().map(|project| project.name).collect()
}

#[test]
fn the_root_is_the_sheet_that_no_other_places() {
    let (top, leaf) = (sheet(&["a.kicad_sch"]), sheet(&[]));
    let files = [("hw/top.kicad_sch", &*top), ("hw/a.kicad_sch", &leaf), ("hw/_autosave-top.kicad_sch", &top)];
    assert_eq!(names(layout(&files).path()), ["top"]);

    // Opening a sub-sheet by itself leaves a project file beside it.
    let folder = layout(
        &[&files[..], &[("hw/a.kicad_pro", "{}"), ("hw/top.kicad_pro", "{}"), ("hw/old.kicad_sch", &leaf)]].concat(),
    );
    assert_eq!(names(folder.path()), ["top"]);
    assert_eq!(names(&folder.path().join("hw/a.kicad_sch")), ["top"]);
}

#[test]
fn no_project_or_several_folders_of_them_is_bad_input() {
    let leaf = sheet(&[]);
    for (files, hint) in [
        (vec![("a.txt", "")], "no KiCad project"),
        (vec![("a/x.kicad_sch", &*leaf), ("b/y.kicad_sch", &leaf)], "name one"),
    ] {
        let error = Project::load(layout(&files).path()).unwrap_err();
        assert!(error.exit_code() as u8 == 2 && error.to_string().contains(hint), "{error}");
    }
}

#[tokio::test]
async fn two_projects_in_one_folder_are_both_found() {
    assert_eq!(names(folder_with(&support::demo("ecc83").await).path()), ["ecc83-pp", "ecc83-pp_v2"]);
}

#[tokio::test]
async fn every_demo_file_is_read_and_written_back_unchanged() {
    let mut stream = support::sandbox().stream_folder(&format!("{KICAD_FOLDER}/demos")).await.unwrap();
    let mut count = 0;
    while let Some((path, content)) = stream.recv().await.transpose().unwrap() {
        let kinds = ["kicad_sch", "kicad_pcb", "kicad_sym", "kicad_mod", "kicad_dru", "kicad_wks", "-lib-table"];
        if kinds.iter().any(|kind| path.ends_with(kind)) {
            let text = str::from_utf8(&content).unwrap_or_else(|cause| panic!("{path}: {cause}"));
            let (mut patch, nodes) =
                (Patch::new(text), sexpr::parse_all(text).unwrap_or_else(|cause| panic!("{path}: {cause}")));
            nodes.iter().flat_map(|node| node.items()).for_each(|item| patch.replace(item, item.source()));
            assert!(patch.apply() == text, "{path} changed");
            count += 1;
        }
    }
    assert!(count > 300, "only {count} files");
}
