use std::ops::Range;

use pipeline::catalog::Kind;
use pipeline::circuit::PinKind;
use pipeline::schematic::quality;

use super::{confirm, draw, generate};
use crate::catalog::catalog;

/// What random wiring provokes however it is drawn.
const ELECTRICAL: [&str; 4] = ["pin_to_pin", "pin_not_driven", "power_pin_not_driven", "ground_pin_not_ground"];

async fn check(seeds: Range<u64>) {
    let catalog = catalog().await;
    let ids: Vec<&str> = catalog.ids(Kind::Symbol).collect();
    let (mut passives, mut unwired) = (0, 0);
    for seed in seeds {
        println!("seed {seed}");
        let circuit = generate::random(seed, 6 + seed as usize * 7 % 30, &ids, |id| catalog.symbol(id).unwrap());
        let drawing = draw(&circuit).await;
        let (_, violations) = confirm(&circuit, &drawing).await;
        let off_grid = |reference: &String| {
            let symbol = circuit.part(reference).map(|part| catalog.symbol(&part.symbol).unwrap());
            symbol.is_some_and(|symbol| symbol.pins.iter().any(|pin| !pipeline::schematic::pose::on_grid(pin.at)))
        };
        let any_off_grid = circuit.parts.iter().any(|part| off_grid(&part.reference));
        for violation in &violations {
            let of_the_library = violation.kind == "endpoint_off_grid" && any_off_grid;
            assert!(ELECTRICAL.contains(&&*violation.kind) || of_the_library, "{violation:?}");
        }
        let nets = circuit.nets();
        let has = |pins: &[pipeline::circuit::Terminal], kind| pins.iter().any(|terminal| terminal.pin.kind == kind);
        let unfed = nets.values().filter(|pins| has(pins, PinKind::PowerIn) && !has(pins, PinKind::PowerOut)).count();
        let open = circuit.terminals().filter(|end| end.pin.kind == PinKind::PowerIn && end.pin.net.is_none()).count();
        assert!(violations.iter().filter(|violation| violation.kind == "power_pin_not_driven").count() <= unfed + open);

        let quality = quality::measure(&drawing.files, &circuit).unwrap();
        assert_eq!(quality.faults, [""; 0]);
        (passives, unwired) = (passives + quality.passives, unwired + quality.unwired.len());
    }
    println!("{unwired} of {passives} passives are not wired");
    assert!(unwired * 5 <= passives);
}

#[tokio::test]
async fn random_circuits_keep_their_nets() {
    check(0..6).await;
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn two_hundred_random_circuits_keep_their_nets() {
    check(0..200).await;
}
