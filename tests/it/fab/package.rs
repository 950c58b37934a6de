use std::io::Cursor;

use pipeline::circuit::Part;
use pipeline::fab::{PartsList, package};
use pipeline::kicad::cli;
use pipeline::rules::Analysis;

use crate::support;

#[tokio::test]
async fn the_package_is_whole_and_the_same_each_time() {
    let (sandbox, project, list) = (support::sandbox(), support::demo("ecc83").await, PartsList::default());
    let mut circuit = cli::netlist(&sandbox, &project, "ecc83-pp.kicad_sch").await.unwrap().circuit;
    circuit.parts.iter_mut().find(|part| part.reference == "R4").unwrap().dnp = true;
    let analysis = Analysis::new(&circuit, &[], &[]);
    let made = package(&sandbox, &project, "ecc83-pp", &analysis, &list).await.unwrap();
    assert_eq!(package(&sandbox, &project, "ecc83-pp", &analysis, &list).await.unwrap(), made);

    let archive = zip::ZipArchive::new(Cursor::new(made.files.get("fab/ecc83-pp-gerbers.zip").unwrap())).unwrap();
    let mut kinds: Vec<_> =
        archive.file_names().map(|name| name.unwrap().rsplit('.').next().unwrap().to_owned()).collect();
    kinds.sort();
    assert_eq!(kinds, ["drl", "drl", "gbl", "gbo", "gbp", "gbrjob", "gbs", "gm1", "gtl", "gto", "gtp", "gts"]);
    assert!(made.files.get("fab/ecc83-pp-schematic.pdf").unwrap().starts_with(b"%PDF"));
    assert!(made.files.text("fab/ecc83-pp-back.svg").unwrap().contains("<svg"));

    let positions = made.files.text("fab/ecc83-pp-positions.csv").unwrap();
    assert!(
        positions.starts_with("Designator,Mid X,Mid Y,Layer,Rotation\n") && !positions.contains("R4"),
        "{positions}"
    );
    // KiCad gives this upright axial resistor's first pin; its middle is half of 7.62 mm further down.
    let kicad = cli::positions(&sandbox, &project, "ecc83-pp.kicad_pcb").await.unwrap();
    let own: Vec<_> = kicad.lines().find(|line| line.starts_with("\"R1\"")).unwrap().rsplit(',').collect();
    let [x, y] = [own[3], own[2]].map(|number| number.parse::<f64>().unwrap());
    assert!(positions.contains(&format!("R1,{x:.4}mm,{:.4}mm,Top,270\n", y - 3.81)), "{positions}\n{kicad}");

    let rotations = made.findings.iter().find(|finding| finding.code == "rotation-unconfirmed").unwrap();
    assert!(rotations.refs.contains(&"C1".into()) && !rotations.refs.contains(&"R1".into()));
    assert!(made.files.text("fab/ecc83-pp-notes.txt").unwrap().contains("no LCSC number: C1, C2"));

    circuit.parts.push(Part { reference: "R99".into(), ..circuit.part("R1").unwrap().clone() });
    let error = package(&sandbox, &project, "ecc83-pp", &Analysis::new(&circuit, &[], &[]), &list).await.unwrap_err();
    assert_eq!(error.findings()[0].identity(), "part-not-on-board:R99");
}
