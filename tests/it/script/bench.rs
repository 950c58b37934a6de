//! `cargo test --release --test it script::bench -- --ignored --nocapture`

use std::time::Instant;

use pipeline::catalog::Catalog;
use pipeline::files::Files;
use pipeline::kicad::cli;
use pipeline::sandbox::Job;
use pipeline::{schematic, script};

use crate::support;

/// Python runs once beforehand, so that SKiDL's library caches are warm.
const BASELINE: &str = r#"set -e
export PYTHONPATH=/opt/skidl KICAD10_SYMBOL_DIR=/usr/share/kicad/symbols
mkdir -p "$KICAD_CONFIG_HOME/10.0" && cp /usr/share/kicad/template/*-lib-table "$KICAD_CONFIG_HOME/10.0"
python3 design.py >&2
start=$(date +%s.%N)
python3 design.py >&2 && kicad-cli sch erc bench.kicad_sch >&2
echo "$start $(date +%s.%N)""#;

#[tokio::test]
#[ignore = "a benchmark"]
async fn one_pass_through_the_three_checks() {
    let sandbox = support::sandbox();
    let catalog = Catalog::open(&support::settings(), &sandbox, &Default::default()).await.unwrap();
    let options = schematic::Options { name: "bench".into(), ..Default::default() };
    sandbox.warm_up().await.unwrap();
    for name in ["good/buck.py", "good/filter.py", "good/rp2040.py"] {
        let (source, start) = (support::script(name), Instant::now());
        assert_eq!(script::validate(&source, None), []);
        let circuit = script::execute(&sandbox, &source, &Files::default()).await.unwrap().circuit.unwrap();
        let ran = start.elapsed().as_secs_f64();
        let drawing = schematic::draft(&circuit, &catalog.library_for(&circuit).unwrap(), &options).unwrap();
        let drawn = start.elapsed().as_secs_f64();
        cli::erc(&sandbox, &drawing.files, "bench.kicad_sch").await.unwrap();
        let ours = start.elapsed().as_secs_f64();

        let mut files = drawing.files;
        files.0.retain(|path, _| !path.ends_with("-lib-table"));
        let output =
            sandbox.run(Job::new(["sh", "-c", BASELINE]).files(files).file("design.py", source)).await.unwrap();
        let (from, to) = output.stdout.trim().split_once(' ').unwrap_or_else(|| panic!("{}", output.complaint()));
        let theirs = to.parse::<f64>().unwrap() - from.parse::<f64>().unwrap();
        let (drawing, erc) = (drawn - ran, ours - drawn);
        println!(
            "{name}: {ours:.2} s (script {ran:.2}, drawing {drawing:.2}, ERC {erc:.2}) against {theirs:.1} s, {:.1}x",
            theirs / ours
        );
    }
}
