mod bench;
mod circuits;
mod conventions;
mod generate;
mod measure;
mod random;
mod symbols;

use pipeline::circuit::Circuit;
use pipeline::kicad::cli::{self, Violation};
use pipeline::kicad::library::Library;
use pipeline::kicad::netlist;
use pipeline::schematic::{self, Drawing, Options, quality};

use crate::catalog::catalog;
use crate::support;

const ROOT: &str = "drawn.kicad_sch";

fn options() -> Options {
    Options { name: "drawn".into(), ..Options::default() }
}

async fn library(circuit: &Circuit) -> Library {
    catalog().await.library_for(circuit).unwrap()
}

async fn draw(circuit: &Circuit) -> Drawing {
    schematic::draft(circuit, &library(circuit).await, &options()).unwrap()
}

/// Has KiCad confirm the parts, the nets and every net name in the links. Returns its circuit and its ERC findings.
async fn confirm(circuit: &Circuit, drawing: &Drawing) -> (Circuit, Vec<Violation>) {
    let sandbox = support::sandbox();
    let (netlist, erc) =
        tokio::join!(cli::netlist(&sandbox, &drawing.files, ROOT), cli::erc(&sandbox, &drawing.files, ROOT));
    let exported = netlist.unwrap().circuit;
    assert_eq!(netlist::compare(circuit, &exported), []);
    for terminal in exported.terminals() {
        let linked = drawing.links[&terminal.part.reference].nets[&terminal.pin.number].replace("{slash}", "/");
        match &terminal.pin.net {
            Some(net) => assert_eq!(linked, net.replace("{slash}", "/"), "{terminal}"),
            None => assert!(linked.starts_with("unconnected-("), "{terminal} is open, not on {linked}"),
        }
    }
    (exported, erc.unwrap().violations)
}

fn assert_readable(name: &str, circuit: &Circuit, drawing: &Drawing) {
    let quality = quality::measure(&drawing.files, circuit).unwrap();
    assert_eq!(quality.faults, [""; 0], "{name}");
    assert!(quality.wired_share() >= 0.8, "{name}: {:?} of {} are not wired", quality.unwired, quality.passives);
}

/// A circuit from rows of reference, symbol and `pin=net` words. Pins that are not named are open on purpose.
async fn circuit(rows: &[(&str, &str, &str)]) -> Circuit {
    let catalog = catalog().await;
    let part = |&(reference, symbol, nets): &(&str, &str, &str)| {
        let mut part = catalog.symbol(symbol).unwrap().to_part(symbol, reference);
        for pin in &mut part.pins {
            let mut given = nets.split(' ').filter_map(|word| word.split_once('='));
            pin.net = given.find(|(number, _)| *number == pin.number).map(|(_, net)| net.to_owned());
            pin.no_connect = pin.net.is_none();
        }
        part
    };
    let mut circuit = Circuit { parts: rows.iter().map(part).collect(), ..Circuit::default() };
    circuit.sort();
    circuit
}
