use pipeline::sandbox::Job;
use pipeline::script::{Edit, Selected, apply_patches, check_selection, validate};
use proptest::prelude::*;

use crate::support;

fn selection() -> Vec<Selected> {
    let parts = [("Device:R", "Resistor_SMD:R_0603_1608Metric"), ("Timer:NE555P", "Package_DIP:DIP-8_W7.62mm")];
    parts.map(|(symbol, footprint)| Selected { symbol: symbol.into(), footprint: footprint.into() }).into()
}

#[test]
fn static_faults_have_a_line_and_a_hint() {
    for (line, code, hint, also_in_any_script) in [
        ("r = Part('Device', 'R'))", "syntax-error", "", true),
        ("generate_netlsit()", "unknown-name", "generate_netlist", true),
        ("gnd += Net()", "unknown-name", "gnd", true),
        ("from skidl import Resistor", "unknown-name", "Resistor", true),
        ("import skidl; skidl.Nett()", "unknown-name", "mean Net?", true),
        ("import subprocess", "import-not-allowed", "math", false),
        ("open('x')", "name-not-allowed", "open", false),
        ("Part('Timer', 'NE555D')", "part-not-selected", "one of Timer:NE555P", false),
        ("FP = 'A:B'; Part('Timer', 'NE555P', footprint=FP)", "footprint-not-selected", "DIP-8", false),
    ] {
        let source = format!("from skidl import *\n{line}\n");
        let findings = validate(&source, Some(&selection()));
        assert!(
            matches!(&findings[..], [one] if one.code == code && one.line == Some(2) && one.to_string().contains(hint)),
            "{findings:?}"
        );
        assert_eq!(validate(&source, None).len(), usize::from(also_in_any_script), "{line}");
    }
    assert_eq!(validate("from skidl import *\nPart('Device', 'R', footprint='A:B') & NC", Some(&selection())), []);
}

#[tokio::test]
async fn a_computed_part_name_is_held_to_the_selection_once_run() {
    let circuit = support::circuit_of("from skidl import *\nfor name in 'RC':\n  Part('Device', name)").await;
    let identities: Vec<_> = check_selection(&circuit, &selection()).iter().map(|finding| finding.identity()).collect();
    assert_eq!(identities, ["part-not-selected:C1::Device:C"]);
}

#[test]
fn huge_and_deep_scripts_are_refused() {
    for source in ["#".repeat(1 << 20), "(".repeat(9999), format!("1{}", "+1".repeat(50_000))] {
        assert_eq!(validate(&source, None)[0].code, "script-too-large");
    }
}

#[tokio::test]
async fn the_known_names_are_those_of_the_image() {
    let list = "import sys; sys.path.append('/opt/skidl'); import builtins, skidl\n\
                print(*[name for name in dir(skidl) if name[0] != '_']); print(*dir(builtins))";
    let listed = support::sandbox().run(Job::new(["python3", "-c", list])).await.unwrap().stdout;
    let (skidl, python) = listed.split_once('\n').unwrap();
    assert!(skidl.split(' ').eq(include_str!("../../../src/script/skidl-names.txt").split_whitespace()));
    assert_eq!(validate(&python.replace(' ', "\n"), None), []);
}

fn edit(old: &str, new: &str) -> Edit {
    Edit { old: old.into(), new: new.into() }
}

#[test]
fn a_patch_applies_whole_or_says_why_not() {
    let source = "a = 1\nb = 1\nname = 'R'\n";
    assert_eq!(
        apply_patches(source, &[edit("a = 1", "a = 2"), edit("= 1", "= 3")]).unwrap(),
        "a = 2\nb = 3\nname = 'R'\n"
    );
    for (edits, hint) in [
        (vec![edit("= 1", "")], "lines 1, 2"),
        (vec![edit("name = \"R\"", "")], "line 3"),
        (vec![edit("", "x")], "blank"),
        (vec![edit("a = 1", "c"), edit("a = 1", "d")], "edit 2: an earlier edit"),
    ] {
        assert!(apply_patches(source, &edits).unwrap_err().contains(hint), "{hint}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_findings_on_its_own_lines(source in "[a-cé(),.=+'\" \n:]{0,40}") {
        let lines = source.split('\n').count() as u32;
        for finding in validate(&source, Some(&selection())) {
            prop_assert!(finding.line.is_some_and(|line| line <= lines), "{finding}");
        }
    }
}
