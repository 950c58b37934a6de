use std::fs;

use crate::support::{self, pipeline_json};

fn edit(folder: &std::path::Path, file: &str, old: &str, new: &str) {
    let text = fs::read_to_string(folder.join(file)).unwrap();
    assert!(text.contains(old), "{file} has no {old}");
    fs::write(folder.join(file), text.replacen(old, new, 1)).unwrap();
}

async fn project() -> tempfile::TempDir {
    let mut files = support::demo("ecc83").await;
    files.0.retain(|path, _| !path.contains("_v2"));
    support::folder_with(&files)
}

#[tokio::test]
async fn an_order_has_spares_keeps_edits_and_waits_for_the_docs() {
    let project = project().await;
    let (folder, file) = (project.path(), "fab/ecc83-pp-order-mouser.csv");
    fs::write(folder.join("parts.csv"), "Reference,MPN\n\"R1,R2\",MFR-25FBF52-1K5\n").unwrap();
    let order = ["export", "bom", "--supplier", "mouser", "--boards", "25"];
    let (code, result) = pipeline_json(folder, &order);
    assert_eq!((code, &result["findings"][0]["code"]), (0, &"order-code-missing".into()), "{result:#}");
    let csv = fs::read_to_string(folder.join(file)).unwrap();
    assert!(csv.contains("\"R1,R2\"") && csv.contains(",55,MFR-25FBF52-1K5,,parts list"), "{csv}");

    assert_eq!(pipeline_json(folder, &order[..4]).0, 0, "our own file is replaced");
    edit(folder, file, "parts list", "bought");
    assert_eq!(pipeline_json(folder, &order).0, 2);
    assert!(fs::read_to_string(folder.join(file)).unwrap().contains("bought"));

    assert_eq!(pipeline_json(folder, &["init"]).0, 0);
    edit(folder, "docs/BOM.md", "| 1.5K |", "| 15K |");
    let (code, result) = pipeline_json(folder, &[&order[..], &["--force"]].concat());
    assert_eq!((code, &result["findings"][0]["code"]), (1, &"bom-drift".into()), "{result:#}");
}

#[tokio::test]
async fn a_board_with_an_open_is_not_exported() {
    let project = project().await;
    let (folder, board) = (project.path(), project.path().join("ecc83-pp.kicad_pcb"));
    let whole = fs::read_to_string(&board).unwrap();
    let root = pipeline::kicad::sexpr::parse(&whole).unwrap();
    let mut patch = pipeline::kicad::sexpr::Patch::new(&whole);
    root.children("segment").for_each(|track| patch.remove(track));
    fs::write(&board, patch.apply()).unwrap();
    assert_eq!(pipeline_json(folder, &["export", "fab"]).0, 1);
    assert!(!folder.join("fab").exists());

    fs::write(&board, &whole).unwrap();
    let (code, result) = pipeline_json(folder, &["export", "fab"]);
    assert_eq!((code, result["files"].as_array().map(Vec::len)), (0, Some(7)), "{result:#}");
    assert!(folder.join("fab/ecc83-pp-gerbers.zip").is_file());
    assert_eq!(fs::read_to_string(&board).unwrap(), whole);
}
