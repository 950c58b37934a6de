use std::path::Path;

use pipeline::circuit::{Circuit, names};
use pipeline::kicad::library::Library;
use pipeline::kicad::{cli, sexpr, symbol};
use pipeline::schematic;

use super::{ROOT, assert_readable, confirm, draw, options};
use crate::support;

async fn scripts(folder: &str) -> Vec<(String, Circuit)> {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<_> =
        files.map(|file| file.unwrap().path()).filter(|path| path.extension() == Some("py".as_ref())).collect();
    paths.sort();
    assert!(!paths.is_empty());
    let mut circuits = Vec::new();
    for path in paths {
        circuits
            .push((path.display().to_string(), support::circuit_of(&std::fs::read_to_string(&path).unwrap()).await));
    }
    circuits
}

async fn check_scripts(folder: &str) {
    for (name, circuit) in scripts(folder).await {
        let drawing = draw(&circuit).await;
        assert_readable(&name, &circuit, &drawing);
        let (exported, violations) = confirm(&circuit, &drawing).await;
        // KiCad objects to a flag on ground when a bidirectional pin is strapped there, and wants the flag too.
        let caused: Vec<_> = violations.iter().filter(|violation| violation.kind != "pin_to_pin").collect();
        assert_eq!(caused, [] as [&cli::Violation; 0], "{name}");
        assert!(violations.iter().all(|violation| violation.severity != pipeline::circuit::Severity::Error), "{name}");
        let kept = exported.nets();
        assert!(circuit.nets().into_keys().all(|net| names::is_anonymous(net) || kept.contains_key(net)), "{name}");
    }
}

#[tokio::test]
async fn good_circuits_are_drawn_exactly_and_readably() {
    check_scripts("tests/circuits/good").await;
}

#[tokio::test]
async fn fixed_circuits_are_drawn_exactly_and_readably() {
    check_scripts("tests/circuits/fixed").await;
}

#[tokio::test]
async fn reference_circuits_are_readable() {
    for (name, circuit) in scripts("data/reference").await {
        assert_readable(&name, &circuit, &draw(&circuit).await);
    }
}

/// A demo's circuit, less its footprints, with the symbols that its sheets embed.
pub async fn demo(folder: &str, root: &str) -> (Circuit, Library) {
    let files = support::demo(folder).await;
    let mut circuit = cli::netlist(&support::sandbox(), &files, &format!("{root}.kicad_sch")).await.unwrap().circuit;
    // A symbol that was edited on its sheet belongs to no library.
    let id = |id: &str| if id.contains(':') { id.into() } else { format!("edited:{id}") };
    let mut library = Library::default();
    for (path, _) in files.iter().filter(|(path, _)| path.ends_with(".kicad_sch")) {
        let sheet = sexpr::parse(files.text(path).unwrap()).unwrap();
        for node in sheet.child("lib_symbols").unwrap().children("symbol") {
            let id = id(&node.text(0).unwrap());
            library.symbols.insert(id.clone(), symbol::renamed(node.source(), id.split_once(':').unwrap().1).unwrap());
        }
    }
    for part in &mut circuit.parts {
        if !library.symbols.contains_key(&part.symbol) {
            part.symbol = id(part.symbol_name());
        }
        part.footprint.clear();
    }
    (circuit, library)
}

async fn check_demo(folder: &str, root: &str) -> schematic::Drawing {
    let (circuit, library) = demo(folder, root).await;
    let drawing = schematic::draft(&circuit, &library, &options()).unwrap();
    assert_eq!(confirm(&circuit, &drawing).await.1, []);
    assert_readable(folder, &circuit, &drawing);
    drawing
}

#[tokio::test]
async fn small_demos_are_redrawn() {
    check_demo("ecc83", "ecc83-pp").await;
    check_demo("pic_programmer", "pic_programmer").await;
    check_demo("complex_hierarchy", "complex_hierarchy").await;
    check_demo("stickhub", "StickHub").await;
}

#[tokio::test]
async fn the_video_demo_is_redrawn_on_sub_sheets() {
    let drawing = check_demo("video", "video").await;
    let root = drawing.files.text(ROOT).unwrap();
    assert!(
        drawing.links.values().any(|link| link.sheet_name.contains(" and ")),
        "a sheet is named after all it shows"
    );
    assert!(drawing.files.iter().all(|(path, _)| !drawing.files.text(path).unwrap().contains("(paper \"User\"")));
    for link in drawing.links.values() {
        let [_, sheet, symbol] = link.path.split('/').collect::<Vec<_>>()[..] else { panic!("{}", link.path) };
        assert!(
            root.contains(sheet) && root.contains(&link.sheet_file) && root.contains(link.sheet_name.trim_matches('/'))
        );
        assert!(drawing.files.text(&link.sheet_file).unwrap().contains(symbol));
    }
}

#[tokio::test]
async fn the_same_circuit_gives_the_same_bytes() {
    let circuit = support::circuit("good/rp2040.py").await;
    assert!(draw(&circuit).await == draw(&circuit).await);
}
