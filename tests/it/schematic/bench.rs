//! `cargo test --release --test it schematic::bench -- --ignored --nocapture`

use std::time::Instant;

use pipeline::catalog::Kind;
use pipeline::circuit::{Circuit, names};
use pipeline::kicad::library::Library;
use pipeline::schematic;

use super::{circuits, generate, library, options};
use crate::catalog::catalog;
use crate::support;

fn time(name: &str, circuit: &Circuit, library: &Library) {
    let once = |_| {
        let start = Instant::now();
        schematic::draft(circuit, library, &options()).unwrap();
        start.elapsed()
    };
    let mut times: Vec<_> = (0..5).map(once).collect();
    times.sort();
    println!("{name}: {} parts in {} ms (median of 5)", circuit.parts.len(), times[2].as_millis());
}

/// The first `size` parts of copies of `originals`, which share only their rails.
fn tiled(originals: &[Circuit], size: usize) -> Circuit {
    let copies = originals
        .iter()
        .cycle()
        .zip(1..)
        .flat_map(|(circuit, copy)| circuit.parts.iter().map(move |part| (part.clone(), copy)));
    let mut circuit = Circuit::default();
    for (mut part, copy) in copies.take(size) {
        part.reference = format!("{}{}", part.prefix(), circuit.parts.len() + 1);
        part.block.insert(0, format!("copy_{copy}"));
        let signals = part.pins.iter_mut().filter_map(|pin| pin.net.as_mut()).filter(|net| !names::is_rail(net));
        signals.for_each(|net| *net = format!("{net}_{copy}"));
        circuit.parts.push(part);
    }
    circuit.sort();
    circuit
}

#[tokio::test]
#[ignore = "prints figures"]
async fn drafting_time() {
    let mut originals = Vec::new();
    for name in ["good/rp2040.py", "good/buck.py", "good/filter.py"] {
        originals.push(support::circuit(name).await);
    }
    let catalog = catalog().await;
    let ids: Vec<&str> = catalog.ids(Kind::Symbol).collect();
    for size in [100, 1000] {
        let (copies, random) =
            (tiled(&originals, size), generate::random(2, size, &ids, |id| catalog.symbol(id).unwrap()));
        time("copies of tests/circuits/good", &copies, &library(&copies).await);
        time("random and flat", &random, &library(&random).await);
    }
    for (folder, root) in [("stickhub", "StickHub"), ("video", "video")] {
        let (circuit, library) = circuits::demo(folder, root).await;
        time(folder, &circuit, &library);
    }
}
