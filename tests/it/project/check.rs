//! Faults planted in memory.

use pipeline::files::Files;
use pipeline::kicad::cli;
use pipeline::project::{Checker, Project, Step};

use super::{SCHEMATIC, valve_amplifier};
use crate::support::{self, edit, folder_with};

async fn errors(project: &Project, step: Step) -> Vec<String> {
    let checked = Checker::new(&support::settings(), &support::sandbox()).unwrap().check(project).await.unwrap();
    checked.steps[&step].iter().filter(|finding| finding.is_error()).map(|finding| finding.identity()).collect()
}

#[tokio::test]
async fn a_board_that_lags_its_schematic_or_hides_a_test_is_an_error() {
    let mut project = Project::load(folder_with(&valve_amplifier().await).path()).unwrap();
    edit(&mut project.files, SCHEMATIC, "\"Value\" \"47K\"", "\"Value\" \"48K\"");
    edit(&mut project.files, "ecc83-pp.kicad_pro", "\"clearance\": \"error\"", "\"clearance\": \"ignore\"");
    assert_eq!(errors(&project, Step::Drc).await, ["test-switched-off:::clearance", "board-drift:R4::value"]);
}

#[tokio::test]
async fn a_script_that_differs_from_the_schematic_is_an_error() {
    let mut project = Project::load(folder_with(&valve_amplifier().await).path()).unwrap();
    project
        .files
        .insert("design.py", "from skidl import *\nwith Group('bias'): Part('ecc83-pp', 'R', ref='R4', value='48K')");
    assert!(errors(&project, Step::Script).await.contains(&"script-drift:R4::value-differs".into()));
    let circuit = Checker::new(&support::settings(), &support::sandbox()).unwrap().circuit(&project).await.unwrap();
    assert_eq!((&*circuit.part("R4").unwrap().value, &*circuit.part("R4").unwrap().block[0]), ("47K", "bias"));
}

#[tokio::test]
async fn a_sheet_above_the_folder_is_checked_and_a_missing_one_named() {
    let mut files = support::demo("complex_hierarchy").await;
    files.0.remove("complex_hierarchy.kicad_pcb");
    let sheet = files.0.remove("ampli_ht.kicad_sch").unwrap();
    let root = files
        .text("complex_hierarchy.kicad_sch")
        .unwrap()
        .replace("\"ampli_ht.kicad_sch", "\"../shared/ampli_ht.kicad_sch");
    files.insert("complex_hierarchy.kicad_sch", root);
    let mut files = Files(files.0.into_iter().map(|(path, content)| (format!("board/{path}"), content)).collect());
    files.insert("shared/ampli_ht.kicad_sch", sheet);

    let mut project = Project::load(&folder_with(&files).path().join("board")).unwrap();
    let checker = Checker::new(&support::settings(), &support::sandbox()).unwrap();
    assert_eq!(checker.circuit(&project).await.unwrap().parts.len(), 68);
    project.files.0.remove("../shared/ampli_ht.kicad_sch");
    assert_eq!(errors(&project, Step::Files).await, ["sheet-missing:::../shared/ampli_ht.kicad_sch"]);
}

#[tokio::test]
async fn a_time_limit_makes_the_check_incomplete() {
    let project = Project::load(folder_with(&valve_amplifier().await).path()).unwrap();
    let sandbox =
        support::own_sandbox(&pipeline::sandbox::Settings { command_seconds: 0, ..support::settings().sandbox });
    let checked = Checker::new(&support::settings(), &sandbox).unwrap().check(&project).await.unwrap();
    assert!(
        checked.is_incomplete() && checked.findings().all(|finding| finding.code == "check-incomplete"),
        "{checked:?}"
    );
}

#[tokio::test]
async fn a_lost_library_is_named_by_its_path_in_the_project() {
    let mut project = Project::load(folder_with(&valve_amplifier().await).path()).unwrap();
    project.files.0.remove("ecc83-pp.kicad_sym").unwrap();
    let report = cli::erc(&support::sandbox(), &project.files, SCHEMATIC).await.unwrap();
    assert!(
        report.findings().iter().any(|finding| finding.message.contains(" at 'ecc83-pp.kicad_sym'")),
        "{report:#?}"
    );
}

#[test]
fn requirements_are_read_as_editors_save_them_but_never_in_a_guessed_encoding() {
    let reason = |bytes: &[u8]| {
        let files = Files([("requirements.toml".to_owned(), bytes.to_vec())].into());
        Project { folder: "".into(), name: "a".into(), files }.requirements().map(|file| file.waivers[0].reason.clone())
    };
    let text = "format = 1\r[[waiver]]\r\nidentity = 'a'\nreason = '5 µA'";
    assert_eq!(reason(format!("\u{feff}{text}").as_bytes()).unwrap(), "5 µA");
    let refusal = reason(&encoding_rs::WINDOWS_1252.encode(text).0).unwrap_err();
    assert!(refusal.to_string().contains("save it as UTF-8"), "{refusal}");
}

#[tokio::test]
async fn a_generated_pin_file_without_its_microcontroller_is_outdated() {
    let mut project = Project::load(folder_with(&valve_amplifier().await).path()).unwrap();
    project.files.insert("firmware/pins.h", format!("{}\n#define PIN_LED 3\n", pipeline::firmware::GENERATED));
    project.files.insert("firmware/pins.c", "/* The user's own. */\n");
    let checked = Checker::new(&support::settings(), &support::sandbox()).unwrap().check(&project).await.unwrap();
    let outdated = checked.findings().filter(|finding| finding.code == "firmware-outdated");
    assert_eq!(outdated.map(|finding| finding.subject.as_deref()).collect::<Vec<_>>(), [Some("firmware/pins.h")]);
}
