//! Electrical rules.

mod analysis;
mod bench;
mod circuits;
mod manual;
mod mutation;
pub mod notation;
mod parts;
mod quantity;

use pipeline::circuit::{Circuit, Finding};
use pipeline::knowledge::Reference;
use pipeline::requirements::Requirement;
use pipeline::rules::{self, Analysis};

use crate::support;

fn check(circuit: &Circuit) -> Vec<Finding> {
    rules::check(&Analysis::new(circuit, &[], &[]))
}

fn errors(circuit: &Circuit) -> Vec<String> {
    check(circuit).iter().filter(|finding| finding.is_error()).map(Finding::to_string).collect()
}

/// The boards of a text in the notation of `tests/circuits/twins`.
pub async fn boards(text: &str) -> Vec<notation::Board> {
    let catalog = crate::catalog::catalog().await;
    notation::boards(text, &|symbol, reference| catalog.symbol(symbol).unwrap().to_part(symbol, reference))
}

async fn twins() -> Vec<notation::Board> {
    let files = ["analog", "digital", "drivers", "peripherals", "power", "slips", "unusual"];
    boards(&files.map(|name| support::script(&format!("twins/{name}.txt"))).concat()).await
}

/// The rows of `faults.tsv`: file, class and the parts or nets at fault.
fn faults() -> Vec<Vec<String>> {
    support::script("faults.tsv").lines().skip(1).map(|row| row.split('\t').map(str::to_owned).collect()).collect()
}

/// The good, fixed and reference circuits, by name.
async fn working_circuits() -> Vec<(String, Circuit)> {
    let good = ["buck", "filter", "rp2040"].map(|name| format!("good/{name}.py"));
    let paths = good.into_iter().chain(faults().into_iter().map(|row| format!("fixed/{}", row[0])));
    let scripts = paths.map(|path| (path.clone(), support::script(&path)));
    let references = Reference::all(&Default::default()).unwrap().into_iter().map(|found| (found.name, found.script));
    let mut circuits = Vec::new();
    for (name, script) in scripts.chain(references) {
        circuits.push((name, support::circuit_of(&script).await));
    }
    circuits
}

/// The examples' circuits and requirements, as recorded.
async fn examples() -> Vec<(String, Circuit, Vec<Requirement>)> {
    let mut found = Vec::new();
    for name in ["audio-filter", "buck-converter", "temperature-logger", "usb-c-power"] {
        let answer = |stage: &str| {
            let path = format!("{}/examples/{name}/recording/{stage}.1.json", env!("CARGO_MANIFEST_DIR"));
            serde_json::from_str::<serde_json::Value>(&std::fs::read_to_string(path).unwrap()).unwrap()["answer"].take()
        };
        let circuit = support::circuit_of(answer("generate")["script"].as_str().unwrap()).await;
        let required = serde_json::from_value(answer("plan")["plan"]["requirements"].take()).unwrap();
        found.push((name.to_owned(), circuit, required));
    }
    found
}
