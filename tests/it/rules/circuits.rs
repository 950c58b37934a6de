//! The rules on whole circuits, faulty and working.

use std::collections::BTreeSet;

use pipeline::circuit::Finding;
use pipeline::files::Files;
use pipeline::{kicad, rules, script};

use super::{check, errors, faults, mutation, twins, working_circuits};
use crate::support;

#[tokio::test]
async fn every_planted_fault_is_an_error_on_its_part_or_net() {
    let catalog = crate::catalog::catalog().await;
    for row in faults() {
        let source = support::script(&format!("faulty/{}", row[0]));
        let executed = script::execute(&support::sandbox(), &source, &Files::default()).await.unwrap();
        let circuit = executed.circuit.unwrap();
        let findings = match &*row[1] {
            "ambiguous_pin_alias" => executed.findings,
            "pins_without_pad" => catalog.check_circuit(&circuit),
            _ => check(&circuit),
        };
        let blames = |finding: &Finding| {
            finding.refs.iter().chain(&finding.nets).any(|name| row[2].split(',').any(|culprit| culprit == name))
        };
        assert!(findings.iter().any(|finding| finding.is_error() && blames(finding)), "{}: {findings:#?}", row[0]);
    }
}

#[tokio::test]
async fn working_circuits_get_no_error() {
    for (name, circuit) in working_circuits().await {
        assert_eq!(errors(&circuit), [""; 0], "{name}");
    }
}

#[tokio::test]
async fn twins_are_judged_as_labelled_and_make_every_rule_fire() {
    let boards = twins().await;
    let disagreements: Vec<_> = boards.iter().flat_map(|board| board.disagreements()).collect();
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));

    let faults = boards.iter().flat_map(|board| &board.variants).filter_map(|variant| variant.fault.as_ref());
    let fired: BTreeSet<_> = faults.map(|(_, code, _)| code.as_str()).collect();
    assert_eq!(fired, rules::RULES.iter().map(|rule| rule.code).collect());
}

#[tokio::test]
async fn heaps_of_mutations_give_steady_findings_on_real_parts() {
    let mut random = fastrand::Rng::with_seed(4);
    for board in twins().await {
        let mut circuit = board.circuit;
        for _ in 0..12 {
            let mutants = mutation::mutants(&circuit, 2, &mut random);
            let Some(mutant) = random.choice(mutants) else { break };
            circuit = mutant.circuit;
            let findings = check(&circuit);
            assert!(
                findings.iter().flat_map(|finding| &finding.refs).all(|reference| circuit.part(reference).is_some())
            );
            assert_eq!(findings, check(&circuit), "{}", board.name);
        }
    }
}

/// The errors on each schematic in these folders of KiCad's demos.
async fn demo_errors(folders: &[&str]) -> Vec<String> {
    let mut found = Vec::new();
    for folder in folders {
        let files = support::demo(folder).await;
        let roots = files
            .iter()
            .map(|(path, _)| path)
            .filter(|path| path.ends_with(".kicad_pro"))
            .map(|path| kicad::cli::sibling(path, "kicad_sch"));
        let roots: Vec<_> = roots.filter(|root| files.text(root).is_some()).collect();
        assert!(!roots.is_empty(), "{folder}");
        for root in roots {
            let netlist = kicad::cli::netlist(&support::sandbox(), &files, &root).await.unwrap();
            found.extend(errors(&netlist.circuit).into_iter().map(|error| format!("{root}: {error}")));
        }
    }
    found
}

#[tokio::test]
async fn kicad_demos_get_no_error() {
    let folders =
        ["complex_hierarchy", "ecc83", "interf_u", "kit-dev-coldfire-xilinx_5213", "pic_programmer", "stickhub"];
    assert_eq!(demo_errors(&folders).await, [""; 0]);
}

#[tokio::test]
#[ignore = "KiCad takes minutes over the large ones"]
async fn the_other_kicad_demos_get_no_error() {
    let folders = [
        "cm5_minima",
        "jetson-agx-thor-baseboard",
        "multichannel",
        "openair-max",
        "royalblue54L_feather",
        "simulation",
        "sonde xilinx",
        "tiny_tapeout",
        "video",
        "vme-wren",
    ];
    assert_eq!(demo_errors(&folders).await, [""; 0]);
}
