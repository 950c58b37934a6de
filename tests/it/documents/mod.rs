use pipeline::circuit::quantity::{Amps, Volts};
use pipeline::circuit::{Circuit, Finding};
use pipeline::documents::{BOM, BRINGUP, Notes, PAGES, PINOUT, SPEC, drift, generate, merge, uncompared};
use pipeline::files::Files;
use pipeline::kicad::cli;
use pipeline::requirements::{Status, Verdict};
use pipeline::rules::{Analysis, RailHint};
use serde_json::json;

use crate::requirements::requiring;
use crate::support;

fn pages(circuit: &Circuit, notes: &Notes) -> Files {
    generate(&Analysis::new(circuit, &[], &[]), &[], &[], notes)
}

fn identities(findings: &[Finding]) -> Vec<String> {
    findings.iter().map(Finding::identity).collect()
}

#[tokio::test]
async fn every_requirement_is_in_the_spec_and_every_open_one_in_the_bring_up_plan() {
    let circuit = support::circuit("good/buck.py").await;
    let requirements = requiring([
        json!({"kind": "supply", "net": "+12V", "voltage": "10 V to 14 V"}),
        json!({"kind": "rail_current", "net": "+5V", "current": "3 A"}),
        json!({"kind": "bench", "procedure": "Read a thermocouple.", "at": "U1", "expected": "below 85 °C"}),
        json!({"kind": "layers", "count": 2}),
    ]);
    let verdict =
        |id: &str, status| Verdict { id: id.into(), text: String::new(), status, evidence: format!("Proof of {id}.") };
    let verdicts = [verdict("Q1", Status::Verified), verdict("Q2", Status::Bench), verdict("Q3", Status::Bench)];
    let hints = [RailHint { net: "+5V".into(), volts: Volts(5.0), amps: Some(Amps(3.0)), supply: None }];
    let files = generate(&Analysis::new(&circuit, &[], &hints), &requirements, &verdicts, &Notes::default());
    assert!(PAGES.iter().all(|page| files.get(page).is_some()));
    let spec = files.text(SPEC).unwrap();
    for row in [
        "| Q1 | It works | verified | Proof of Q1. |",
        "| Q2 | It works | bench test |",
        "| Q4 | It works | not checked |",
    ] {
        assert!(spec.contains(row), "{spec}");
    }
    let plan = files.text(BRINGUP).unwrap();
    let bench = plan.split("pipeline:begin bench").nth(1).unwrap().split("pipeline:end").next().unwrap();
    assert!(
        bench.contains("Draw 3 A for ten minutes. | +5V at J2 pin 1") && bench.contains("| U1 | below 85 °C |"),
        "{plan}"
    );
    assert!(plan.contains("| +12V at J1 pin 1 | 10 V to 14 V | 100 mA |"), "{plan}");
}

#[tokio::test]
async fn a_merge_keeps_prose_and_what_came_from_the_plan() {
    let circuit = support::circuit("good/buck.py").await;
    let notes = Notes { summary: "A small converter.".into(), ..Notes::default() };
    let planned = pages(&circuit, &notes).text(SPEC).unwrap().replace("None yet", "Stale");
    let edited = format!("My preface.\n{planned}\nMy last word.").replace('\n', "\r\n");
    let fresh = pages(&circuit, &Notes::default());
    let merged = merge(&edited, fresh.text(SPEC).unwrap()).unwrap();
    assert_eq!(merged, edited.replace("Stale", "None yet"));

    let adopted = merge("# Ours\n\nProse only.", fresh.text(BOM).unwrap()).unwrap();
    assert!(adopted.starts_with("# Ours\n\nProse only.\n\n<!-- pipeline:begin bom -->"));
    assert_eq!(merge(&adopted, fresh.text(BOM).unwrap()).unwrap(), adopted);

    let broken = edited.replace("<!-- pipeline:end summary -->", "");
    assert!(merge(&broken, fresh.text(SPEC).unwrap()).unwrap_err().starts_with("line 4: "));
}

#[tokio::test]
async fn each_change_to_the_circuit_is_drift() {
    let circuit = support::circuit("good/buck.py").await;
    let files = pages(&circuit, &Notes::default());
    let after = |change: &dyn Fn(&mut Circuit)| {
        let mut changed = circuit.clone();
        change(&mut changed);
        drift(&files, &changed)
    };
    let at = |reference: &str| circuit.parts.iter().position(|part| part.reference == reference).unwrap();
    assert_eq!(after(&|_| ()), []);
    let findings = after(&|circuit| circuit.parts[at("R1")].value = "1k".into());
    assert_eq!(identities(&findings), ["bom-drift:R1::value"]);
    assert!(
        files.text(BOM).unwrap().lines().nth(findings[0].line.unwrap() as usize - 1).unwrap().starts_with("| R1 |")
    );
    assert_eq!(identities(&after(&|circuit| circuit.parts[at("C1")].dnp = true)), ["bom-drift:C1::fitted"]);
    assert_eq!(
        identities(&after(&|circuit| circuit.parts[at("C1")].reference = "C9".into())),
        ["bom-drift:C1::removed", "bom-drift:C9::added"]
    );
    assert_eq!(
        identities(&after(&|circuit| circuit.parts[at("J2")].pins[0].net = Some("+12V".into()))),
        ["pinout-drift:J2::J2.1"]
    );
    let rewired =
        after(&|circuit| circuit.parts[at("D1")].pins.iter_mut().for_each(|pin| pin.net = Some("GND".into())));
    assert_eq!(identities(&rewired), ["pinout-drift:U1::U1.2"]);
}

#[tokio::test]
async fn saving_and_reformatting_are_not_drift_and_text_stays_text() {
    let mut circuit = support::circuit("good/rp2040.py").await;
    let hostile = "a|b *c* <script>x</script> <!-- pipeline:end bom --> `d` [e](f) &amp; _g_ \\";
    circuit.parts[0].value = hostile.into();
    circuit.parts.last_mut().unwrap().value = "- 1\n# 2".into();
    let files = pages(&circuit, &Notes { summary: hostile.into(), ..Notes::default() });
    assert!(files.iter().all(|(_, page)| !String::from_utf8_lossy(page).contains(" <script>")));
    let saves: [&dyn Fn(&str) -> String; 5] = [
        &str::to_owned,
        &|text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        &|text| text.replace(" | ", "    |  ").replace(" --- |", " :------ |"),
        &|text| text.replace('\n', "  \n").trim_end().to_owned(),
        &|text| text.replace('\n', "\r"),
    ];
    for save in saves {
        let mut saved = Files::default();
        [BOM, PINOUT].into_iter().for_each(|page| saved.insert(page, save(files.text(page).unwrap())));
        assert_eq!(drift(&saved, &circuit), []);
        let mut changed = circuit.clone();
        changed.parts[1].value = "changed".into();
        assert_eq!(drift(&saved, &changed).len(), 1);
    }
}

#[tokio::test]
async fn a_wrong_quantity_a_lost_column_and_a_page_without_markers_do_not_pass_in_silence() {
    let circuit = support::circuit("good/buck.py").await;
    let edited = |old: &str, new: &str| {
        let mut files = pages(&circuit, &Notes::default());
        files.insert(BOM, files.text(BOM).unwrap().replace(old, new));
        identities(&drift(&files, &circuit).into_iter().chain(uncompared(&files)).collect::<Vec<_>>())
    };
    assert_eq!(edited("| R1 | 1 |", "| R1 | 2 |"), ["bom-drift:R1::quantity"]);
    assert_eq!(edited("| Value |", "| Wert |"), ["docs-unreadable:::Value"]);
    assert_eq!(edited("<!-- pipeline:", "<!-- "), ["docs-unchecked:::docs/BOM.md"]);
}

#[tokio::test]
async fn real_projects_agree_with_their_own_pages() {
    for (folder, root) in [("complex_hierarchy", "complex_hierarchy.kicad_sch"), ("video", "video.kicad_sch")] {
        let circuit = cli::netlist(&support::sandbox(), &support::demo(folder).await, root).await.unwrap().circuit;
        let files = pages(&circuit, &Notes::default());
        assert!(files.text(PINOUT).unwrap().lines().count() > 50);
        assert_eq!(drift(&files, &circuit), []);
    }
}
