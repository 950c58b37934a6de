//! Changing a board that somebody else made.

use std::collections::{BTreeMap, BTreeSet};

use pipeline::board::{self, Change};
use pipeline::circuit::Part;
use pipeline::kicad::board::Board;
use pipeline::kicad::cli;
use pipeline::schematic::Link;

use super::{catalog, part};
use crate::support;

#[tokio::test]
async fn a_kicad_9_board_gains_a_part_and_keeps_every_other_byte() {
    let (sandbox, files, path) = (support::sandbox(), support::demo("ecc83").await, "ecc83-pp.kicad_pcb");
    let text = files.text(path).unwrap();
    let before = Board::parse(text).unwrap();
    let mut circuit = cli::netlist(&sandbox, &files, "ecc83-pp.kicad_sch").await.unwrap().circuit;
    let link = |part: &Part| {
        let own = super::part(&before, &part.reference);
        let nets = own.pads.iter().map(|pad| (pad.number.clone(), pad.net.clone())).collect();
        (part.reference.clone(), Link { path: own.path.clone(), nets, ..Link::default() })
    };
    let mut links: BTreeMap<_, _> = circuit.parts.iter().map(link).collect();

    // R9 goes between R2 and ground, on a new net.
    let mut added = circuit.part("R2").unwrap().clone();
    (added.reference, added.footprint) = ("R9".into(), "Resistor_SMD:R_1206_3216Metric".into());
    let grounded = links.get_mut("R2").unwrap().nets.values_mut().find(|net| *net == "GND").unwrap();
    *grounded = "SENSE".into();
    let nets = [("1", "SENSE"), ("2", "GND")].map(|(pad, net)| (pad.to_owned(), net.to_owned())).into();
    links.insert("R9".into(), Link { path: "/11111111-2222-4333-8444-555555555555".into(), nets, ..Link::default() });
    let library = catalog().await.library([], [&*added.footprint]).unwrap();
    circuit.parts.push(added);

    let touched = BTreeSet::from(["R9".to_owned()]);
    let change = Change {
        files: &files,
        board: path,
        circuit: &circuit,
        library: &library,
        links: &links,
        touched: &touched,
        stop_at: None,
    };
    let layout =
        board::update(&sandbox, change, &Default::default(), &Default::default(), &Default::default()).await.unwrap();
    assert!(!layout.findings.iter().any(|finding| finding.is_error()), "{:#?}", layout.findings);
    assert_eq!(layout.files.iter().map(|(path, _)| path).collect::<Vec<_>>(), [path]);

    let changed = layout.files.text(path).unwrap();
    let after = Board::parse(changed).unwrap();
    assert_eq!((before.version, after.version), (20241229, 20241229));
    assert!(!changed.contains("duplicate_pad_numbers_are_jumpers") && !changed.contains("(net \""));
    assert_eq!(part(&after, "R9").pads[0].net, "SENSE");
    assert!(after.tracks.iter().any(|track| track.net == "SENSE"));
    let root = Board::root(text).unwrap();
    let lost: Vec<_> = root.args().iter().filter(|item| !changed.contains(item.source())).collect();
    let is_concerned = |item: &&pipeline::kicad::sexpr::Node| {
        item.head() == "zone" || item.property("Reference").is_some_and(|own| own == "R2")
    };
    assert!(lost.iter().all(is_concerned), "{:?}", lost.iter().map(|item| item.head()).collect::<Vec<_>>());
}
