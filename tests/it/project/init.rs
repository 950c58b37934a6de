//! `init`, `check` and `sync` as a user runs them.

use std::path::Path;

use pipeline::files::Files;
use serde_json::Value;

use super::{BOARD, SCHEMATIC, valve_amplifier};
use crate::support::{self, edit, folder_with, pipeline_json};

fn read(folder: &Path) -> Files {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/");
    Files(files.map(|file| (name(file.path()), std::fs::read(file.path()).unwrap())).collect())
}

fn error_codes(document: &Value) -> Vec<&str> {
    let findings = document["findings"].as_array().unwrap().iter();
    findings.filter(|finding| finding["severity"] == "error").map(|finding| finding["code"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn only_new_errors_fail_after_init() {
    let mut files = valve_amplifier().await;
    edit(&mut files, SCHEMATIC, "(no_connect", "(junction");
    files.insert("docs/BOM.md", "# Mine\r\n\r\nOrder the valve early.\r\n");
    let temporary = folder_with(&files);
    let folder = temporary.path();
    let (code, before) = pipeline_json(folder, &["check"]);
    assert!(code == 1 && error_codes(&before).contains(&"erc-pin-not-connected"), "{before}");
    assert!(read(folder) == files, "check wrote into the project");

    assert_eq!(pipeline_json(folder, &["init"]).0, 0);
    let mut files = read(folder);
    assert!(files.text("docs/BOM.md").unwrap().starts_with("# Mine\r\n\r\nOrder the valve early.\r\n"));
    let nowhere = format!("unix://{}/no.sock", folder.display());
    // Nothing has changed, so no container is needed.
    support::pipeline(folder).arg("check").env("DOCKER_HOST", nowhere).assert().success();

    edit(&mut files, SCHEMATIC, "(no_connect", "(junction");
    edit(
        &mut files,
        BOARD,
        "(segment",
        "(segment (start 120 100) (end 170 130) (width 1) (layer \"B.Cu\") (net 1)) (segment",
    );
    files.write_to(folder).unwrap();
    assert_eq!(pipeline_json(folder, &["init"]).0, 0);
    assert_eq!(read(folder).get("pipeline.baseline.toml"), files.get("pipeline.baseline.toml"));
    let (code, after) =
        pipeline_json(folder, &["check", folder.to_str().unwrap(), "--junit", "j.xml", "--sarif", "s.json"]);
    let codes = error_codes(&after);
    assert!(
        code == 1 && after["baselined"].as_u64() > Some(0) && codes.iter().any(|code| code.starts_with("drc-")),
        "{after}"
    );
    assert_eq!(codes.iter().filter(|code| **code == "erc-pin-not-connected").count(), 1);
    let reports = read(folder);
    assert!(reports.text("j.xml").unwrap().contains("name=\"erc\"><failure message=\"Pin not connected"));
    let sarif: Value = serde_json::from_slice(reports.get("s.json").unwrap()).unwrap();
    assert_eq!(sarif["runs"][0]["results"].as_array().unwrap().len(), after["findings"].as_array().unwrap().len());
    assert_eq!(
        sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        SCHEMATIC
    );

    assert_eq!(pipeline_json(folder, &["init", "--rebaseline"]).0, 0);
    assert_eq!(pipeline_json(folder, &["check"]).0, 0);
}

#[tokio::test]
async fn sync_mends_the_docs_but_no_requirement() {
    let temporary = folder_with(&valve_amplifier().await);
    let folder = temporary.path();
    assert!(std::process::Command::new("git").args(["init", "-q"]).current_dir(folder).status().unwrap().success());
    assert_eq!(pipeline_json(folder, &["init"]).0, 0);
    let mut files = read(folder);
    assert!(files.get(".git/hooks/pre-commit").is_none());
    assert_eq!(pipeline_json(folder, &["init", "--hook"]).1["written"], serde_json::json!([]));
    assert!(read(folder).text(".git/hooks/pre-commit").unwrap().contains(" check './' || exit"));

    edit(&mut files, SCHEMATIC, "\"Value\" \"47K\"", "\"Value\" \"48K\"");
    edit(&mut files, BOARD, "\"Value\" \"47K\"", "\"Value\" \"48K\"");
    let budget = "\n[[requirement]]\nid = \"SMALL\"\ntext = \"It fits the case.\"\n\
                  check = { kind = \"board_size\", width = \"10 mm\", height = \"10 mm\" }\n";
    let requirements = format!("{}{budget}", files.text("requirements.toml").unwrap());
    files.insert("requirements.toml", requirements.clone());
    files.write_to(folder).unwrap();
    let files = read(folder);
    let drifted = pipeline_json(folder, &["check"]).1;
    assert!(error_codes(&drifted).contains(&"bom-drift"), "{drifted}");

    let (_, planned) = pipeline_json(folder, &["sync", "--dry-run"]);
    assert!(planned["message"].as_str().unwrap().contains("48K") && read(folder) == files, "{planned}");
    assert_eq!(pipeline_json(folder, &["sync"]).0, 1);
    assert_eq!(pipeline_json(folder, &["init", "--rebaseline"]).0, 0);
    assert_eq!(read(folder).text("requirements.toml").unwrap(), requirements);
    let (code, synced) = pipeline_json(folder, &["check"]);
    assert!(code == 1 && matches!(error_codes(&synced)[..], [one] if one.starts_with("requirement")), "{synced}");
}

#[tokio::test]
async fn the_baseline_outlasts_new_names_for_parts_and_nets() {
    let mut files = valve_amplifier().await;
    edit(&mut files, SCHEMATIC, "(no_connect", "(junction");
    let across = "(segment (start 120 100) (end 170 130) (width 1) (layer \"B.Cu\") (net 1) \
                  (uuid \"11111111-2222-4333-8444-555555555555\")) (segment";
    edit(&mut files, BOARD, "(segment", across);
    let temporary = folder_with(&files);
    let folder = temporary.path();
    let (_, recorded) = pipeline_json(folder, &["init"]);
    let baseline = std::fs::read_to_string(folder.join("pipeline.baseline.toml")).unwrap();
    assert!(baseline.contains("error erc-pin-not-connected:P") && baseline.contains("GND,Net-("), "{baseline}");

    let references = regex::Regex::new(r#"("|-\()([PRU])(\d)("|[A-C]?-)"#).unwrap();
    for path in [SCHEMATIC, BOARD] {
        let text = references.replace_all(files.text(path).unwrap(), "${1}${2}1${3}${4}").into_owned();
        std::fs::write(folder.join(path), text).unwrap();
    }
    let (_, renamed) = pipeline_json(folder, &["check"]);
    assert!(error_codes(&renamed).contains(&"bom-drift"), "{renamed:#}");
    assert_eq!(renamed["baselined"], recorded["baselined"], "{renamed:#}");
}
