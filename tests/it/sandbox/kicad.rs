use pipeline::circuit::{PinKind, has_errors};
use pipeline::files::Files;
use pipeline::kicad::cli::{self, DrcOptions, Side};
use pipeline::kicad::netlist;
use pipeline::{Error, Result};

use crate::support::{demo, edit, sandbox};

const ROOT: &str = "complex_hierarchy.kicad_sch";
const SHEET: &str = "ampli_ht.kicad_sch";
const BOARD: &str = "ecc83-pp.kicad_pcb";

/// The code of the error, which must name `file`.
fn refusal<T: std::fmt::Debug>(result: Result<T>, file: &str) -> String {
    let Err(Error::Failed { findings, message }) = result else { panic!("{file} passed: {result:?}") };
    assert!(message.contains(file) && findings[0].file.as_deref() == Some(file), "{findings:?}");
    findings[0].code.clone()
}

#[tokio::test]
async fn a_sheet_used_twice_gives_both_sets_of_parts() {
    let (sandbox, files) = (sandbox(), demo("complex_hierarchy").await);
    let read = cli::netlist(&sandbox, &files, ROOT).await.unwrap();
    assert!(!read.text.contains("/tmp/") && read.text.contains("(date \"2000-01-01T00:00:00"), "{}", &read.text[..300]);
    assert_eq!(read.circuit.parts.len(), 68);
    let amplifier = read.circuit.part("U301").unwrap();
    let supply = amplifier.pin("8").unwrap();
    assert_eq!(amplifier.block, ["ampli_ht_horizontal"]);
    assert_eq!((&*supply.name, supply.kind, supply.net.as_deref()), ("V+", PinKind::PowerIn, Some("+12V")));
    assert_eq!(amplifier.pin("7").unwrap().unit, 2);

    let mut changed = netlist::parse(&read.text).unwrap();
    assert_eq!(netlist::compare(&read.circuit, &changed), []);
    changed.parts.pop();
    changed.parts[0].value = "1F".into();
    changed.parts[1].pins[0].net = Some("-VAA".into());
    let codes: Vec<_> = netlist::compare(&read.circuit, &changed).into_iter().map(|finding| finding.code).collect();
    assert_eq!(codes, ["value-differs", "part-missing", "net-split", "nets-joined"]);
}

#[tokio::test]
async fn a_sub_sheet_that_kicad_would_skip_is_an_error() {
    let (sandbox, whole) = (sandbox(), demo("complex_hierarchy").await);
    let text = whole.text(SHEET).unwrap();
    let newer = regex::Regex::new(r"\(version \d+\)").unwrap().replace(text, "(version 20990101)").into_owned();
    for broken in [String::new(), format!("\u{feff}{text}"), newer, text[..text.len() / 2].into()] {
        let mut files = whole.clone();
        files.insert(SHEET, broken);
        assert_eq!(refusal(cli::erc(&sandbox, &files, ROOT).await, SHEET), "sheet-unreadable");
    }
    let mut files = whole.clone();
    edit(&mut files, SHEET, "(wire", "(wyre");
    assert_eq!(refusal(cli::netlist(&sandbox, &files, ROOT).await, SHEET), "sheet-unreadable");
    files.insert(SHEET, whole.get(ROOT).unwrap());
    assert_eq!(refusal(cli::erc(&sandbox, &files, ROOT).await, SHEET), "sheet-recursive");
    files.0.remove(SHEET);
    assert_eq!(refusal(cli::erc(&sandbox, &files, ROOT).await, SHEET), "sheet-missing");
}

#[tokio::test]
async fn erc_names_the_part_and_sees_the_stock_libraries() {
    let mut files = demo("ecc83").await;
    edit(&mut files, "ecc83-pp.kicad_sch", "(no_connect", "(junction");
    let findings = cli::erc(&sandbox(), &files, "ecc83-pp.kicad_sch").await.unwrap().findings();
    let open = findings.iter().find(|finding| finding.code == "erc-pin-not-connected").expect("an open pin");
    assert!(open.is_error() && open.refs[0].starts_with('P') && open.subject.as_deref() == Some("1"), "{open:?}");
    assert!(findings.iter().all(|finding| finding.code != "erc-footprint-link-issues"), "{findings:?}");
}

async fn drc_with_rules(rules: &str) -> Result<cli::Report> {
    let mut files = demo("ecc83").await;
    files.insert("ecc83-pp.kicad_dru", format!("(version 1)\n{rules}"));
    cli::drc(&sandbox(), &files, BOARD, DrcOptions::default()).await
}

#[tokio::test]
async fn custom_rules_apply_or_the_check_fails() {
    let findings = drc_with_rules("(rule wide (constraint track_width (min 5mm)))").await.unwrap().findings();
    assert!(findings.iter().any(|finding| finding.code == "drc-track-width" && !finding.nets.is_empty()));
    for typo in [
        "(rule wide (constraint trak_width (min 5mm)))",
        "(rule a (condition \"A.Typo == (\") (constraint clearance (min 1mm)))",
    ] {
        assert_eq!(refusal(drc_with_rules(typo).await, "ecc83-pp.kicad_dru"), "rules-unreadable");
    }
}

#[tokio::test]
async fn reaching_the_cap_is_an_error() {
    let findings =
        drc_with_rules("(rule all (severity warning) (constraint assertion \"0 == 1\"))").await.unwrap().findings();
    assert!(findings[0].code == "check-incomplete" && findings[0].is_error(), "{:?}", findings[0]);
}

#[tokio::test]
async fn parity_needs_a_schematic_and_drc_a_whole_project_file() {
    let (sandbox, mut files) = (sandbox(), demo("ecc83").await);
    let options = DrcOptions { parity: true, refill: true, ..DrcOptions::default() };
    let report = cli::drc(&sandbox, &files, BOARD, options).await.unwrap();
    assert!(!has_errors(&report.findings()) && report.board.unwrap().contains("(version 2026"));
    edit(&mut files, "ecc83-pp.kicad_sch", "(wire", "(wyre");
    assert_eq!(refusal(cli::drc(&sandbox, &files, BOARD, options).await, "ecc83-pp.kicad_sch"), "parity-unchecked");
    files.0.remove("ecc83-pp.kicad_sch");
    assert_eq!(refusal(cli::drc(&sandbox, &files, BOARD, options).await, "ecc83-pp.kicad_sch"), "sheet-missing");
    files.0.get_mut("ecc83-pp.kicad_pro").unwrap().truncate(500);
    assert_eq!(refusal(cli::drc(&sandbox, &files, BOARD, options).await, "ecc83-pp.kicad_pro"), "project-unreadable");
}

#[tokio::test]
async fn exports_are_the_same_bytes_each_time() {
    let (sandbox, files) = (sandbox(), demo("ecc83").await);
    let export = async || -> Result<Files> {
        let mut all = cli::gerbers(&sandbox, &files, BOARD, &["B.Cu", "Edge.Cuts"]).await?;
        all.insert("pdf", cli::schematic_pdf(&sandbox, &files, "ecc83-pp.kicad_sch").await?);
        all.insert("svg", cli::board_svg(&sandbox, &files, BOARD, Side::Back).await?);
        Ok(all)
    };
    let (first, second) = (export().await.unwrap(), export().await.unwrap());
    assert_eq!(first.0.len(), 7, "{:?}", first.0.keys());
    first.iter().for_each(|(path, content)| assert!(second.get(path) == Some(content), "{path} differs"));
    assert!(cli::png(&sandbox, first.text("svg").unwrap(), 200).await.unwrap().starts_with(b"\x89PNG"));
    assert!(cli::positions(&sandbox, &files, BOARD).await.unwrap().starts_with("Ref,"));
}

#[tokio::test]
async fn a_copied_sheet_is_whole_but_a_repeated_reference_is_an_error() {
    let (sandbox, mut files) = (sandbox(), demo("complex_hierarchy").await);
    // The copy repeats every UUID, for which KiCad makes up new ones.
    files.insert("copy.kicad_sch", files.get(SHEET).unwrap().to_vec());
    edit(&mut files, ROOT, SHEET, "copy.kicad_sch");
    assert_eq!(cli::netlist(&sandbox, &files, ROOT).await.unwrap().circuit.parts.len(), 68);
    files.insert(ROOT, files.text(ROOT).unwrap().replace("\"C102\"", "\"C101\""));
    assert_eq!(refusal(cli::netlist(&sandbox, &files, ROOT).await, ROOT), "reference-repeated");
}
