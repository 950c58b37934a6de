//! Figures: `cargo test --release --test it rules::bench -- --ignored --nocapture`. `SEED` picks other mutations.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use pipeline::circuit::{Circuit, Finding, Severity};
use pipeline::files::Files;
use pipeline::requirements::{self, Requirement};
use pipeline::rules::{self, Analysis};

use super::{check, examples, mutation, working_circuits};
use crate::support;

/// A script that builds the circuit, with every rail declared as scripts declare them.
fn script_of(circuit: &Circuit) -> String {
    let mut lines = vec!["from skidl import *".to_owned()];
    lines.push(format!(
        "nets = {{name: Net(name.replace('$', '_')) for name in {:?}}}",
        circuit.nets().keys().collect::<Vec<_>>()
    ));
    let rails = circuit.declared_rails.iter().filter(|rail| circuit.nets().contains_key(rail.as_str()));
    lines.extend(rails.map(|rail| format!("nets[{rail:?}].drive = POWER")));
    for part in &circuit.parts {
        lines.push(format!(
            "part = Part({:?}, {:?}, ref={:?}, footprint={:?})",
            part.library(),
            part.symbol_name(),
            part.reference,
            part.footprint
        ));
        for pin in part.pins.iter().filter(|pin| pin.net.is_some() || pin.no_connect) {
            let net = pin.net.as_ref().map_or("NC".into(), |net| format!("nets[{net:?}]"));
            lines.push(format!("part.p[{:?}] += {net}", pin.number));
        }
    }
    lines.join("\n")
}

async fn erc(circuit: &Circuit) -> Vec<Finding> {
    let executed =
        pipeline::script::execute(&support::sandbox(), &script_of(circuit), &Files::default()).await.unwrap();
    assert!(executed.circuit.is_some(), "{:#?}", executed.findings);
    executed.erc
}

/// What a run finds: the rules' findings and the requirements that fail.
async fn judge(circuit: &Circuit, required: &[Requirement]) -> Vec<Finding> {
    let analysis = Analysis::new(circuit, &[], &requirements::rail_hints(required));
    let mut findings = rules::check(&analysis);
    if !required.is_empty() {
        let verification = requirements::verify(&support::sandbox(), required, &analysis, None).await.unwrap();
        findings.extend(verification.findings.into_iter().filter(Finding::is_error));
    }
    findings
}

/// Whether there is a new error, and whether there is a new error or warning.
fn news(before: &[Finding], after: &[Finding]) -> [usize; 2] {
    let known: BTreeSet<_> = before.iter().map(Finding::identity).collect();
    let new = || after.iter().filter(|finding| !known.contains(&finding.identity()));
    [new().any(Finding::is_error), new().any(|finding| finding.severity != Severity::Note)].map(usize::from)
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn mutations_caught() {
    let working = working_circuits().await.into_iter().map(|(name, circuit)| (name, circuit, Vec::new()));
    let circuits: Vec<_> = working.chain(examples().await).collect();
    let seed = std::env::var("SEED").map_or(2027, |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    let mut table = BTreeMap::<String, [usize; 5]>::new();
    let mut harmless = 0;
    for (name, circuit, required) in &circuits {
        let (ours, theirs) = (judge(circuit, required).await, erc(circuit).await);
        for mutant in mutation::mutants(circuit, 4, &mut random) {
            if !mutant.breaks {
                harmless += 1;
                continue;
            }
            let counts = [
                &[1][..],
                &news(&ours, &judge(&mutant.circuit, required).await),
                &news(&theirs, &erc(&mutant.circuit).await),
            ]
            .concat();
            if counts[2] == 0 {
                println!("missed in {name}: {}", mutant.what);
            }
            for row in [
                format!("{:?}", mutant.change),
                "all".into(),
                if required.is_empty() { "no brief" } else { "examples" }.into(),
            ] {
                table.entry(row).or_default().iter_mut().zip(&counts).for_each(|(sum, count)| *sum += count);
            }
        }
    }
    println!("{} circuits, {harmless} harmless mutations left out", circuits.len());
    println!("change   breaking  ours:  error  or warning  SKiDL's ERC: error  or warning");
    for (row, counts) in table {
        let [_, a, b, c, d] = counts.map(|count| 100.0 * count as f64 / counts[0] as f64);
        println!("{row:8} {:8} {a:12.0}% {b:10.0}% {c:18.0}% {d:10.0}%", counts[0]);
    }
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn time_by_size() {
    let board = support::circuit("good/rp2040.py").await;
    for copies in [3, 3, 40] {
        let mut circuit = Circuit::default();
        for (copy, mut part) in (0..copies).flat_map(|copy| board.parts.iter().map(move |part| (copy, part.clone()))) {
            part.reference = format!("{}{copy:02}", part.reference);
            let nets = part.pins.iter_mut().filter_map(|pin| pin.net.as_mut());
            nets.filter(|net| !matches!(net.as_str(), "GND" | "VBUS"))
                .for_each(|net| net.insert_str(0, &format!("/{copy}/")));
            circuit.parts.push(part);
        }
        let start = Instant::now();
        let findings = check(&circuit);
        println!(
            "{} parts: {:.1?}, {} findings (the first run also loads the parts table)",
            circuit.parts.len(),
            start.elapsed(),
            findings.len()
        );
    }
}
