//! Seeded circuits of real symbols that make no electrical sense.

use fastrand::Rng;
use pipeline::circuit::{Circuit, Part, PinKind, names};
use pipeline::kicad::symbol::Symbol;

const PASSIVES: [&str; 10] = [
    "Device:R",
    "Device:R",
    "Device:R_Small",
    "Device:C",
    "Device:C",
    "Device:C_Polarized",
    "Device:L",
    "Device:LED",
    "Device:D_Schottky",
    "Switch:SW_Push",
];
const RAILS: [&str; 6] = ["GND", "GND", "GND", "+3V3", "+5V", "-12V"];

/// `size` parts: a third are any of `ids` with up to 64 pins, the rest everyday two-pin parts.
pub fn random(seed: u64, size: usize, ids: &[&str], symbol: impl Fn(&str) -> Symbol) -> Circuit {
    let mut rng = Rng::with_seed(seed);
    let mut parts: Vec<Part> = Vec::new();
    while parts.len() < size {
        let id = if parts.len().is_multiple_of(3) {
            ids[rng.usize(..ids.len())]
        } else {
            PASSIVES[rng.usize(..PASSIVES.len())]
        };
        let symbol = symbol(id);
        let prefix: String = symbol.property("Reference").chars().filter(char::is_ascii_alphabetic).collect();
        let mut part = symbol.to_part(id, &format!("{prefix}{}", parts.len() + 1));
        if !symbol.power && symbol.on_board && !symbol.property("Reference").starts_with('#') && part.pins.len() <= 64 {
            part.footprint.clear();
            part.dnp = rng.u8(..20) == 0;
            part.block.extend((!seed.is_multiple_of(2)).then(|| format!("block_{}", parts.len() / 9)));
            connect(&mut rng, &mut part, &symbol, parts.len());
            parts.push(part);
        }
    }
    let mut circuit = Circuit { parts, ..Circuit::default() };
    let lone: Vec<String> =
        circuit.nets().into_iter().filter(|(_, pins)| pins.len() < 2).map(|(net, _)| net.into()).collect();
    for pin in circuit.parts.iter_mut().flat_map(|part| &mut part.pins) {
        pin.net.take_if(|net| lone.contains(net));
        pin.no_connect = pin.net.is_none();
    }
    circuit.sort();
    circuit
}

/// Signals are mostly shared with the parts made just before and after.
fn connect(rng: &mut Rng, part: &mut Part, symbol: &Symbol, position: usize) {
    let mut at_point = Vec::new();
    for pin in part.pins.iter_mut().filter(|pin| pin.kind != PinKind::NoConnect) {
        let signal = position * 2 + rng.usize(..12);
        let net = match rng.u8(..10) {
            _ if pin.kind == PinKind::PowerIn && names::is_ground(&pin.name) => Some("GND".to_owned()),
            _ if pin.kind == PinKind::PowerIn => Some(RAILS[rng.usize(3..5)].to_owned()),
            0 | 1 if matches!(pin.kind, PinKind::Passive | PinKind::Input) => {
                Some(RAILS[rng.usize(..RAILS.len())].to_owned())
            }
            2 => None,
            _ => Some(if signal.is_multiple_of(3) { format!("SIGNAL_{signal}") } else { format!("N${signal}") }),
        };
        // Stacked pins are one pin to whoever writes a script.
        let point =
            symbol.pins.iter().find(|drawn| drawn.numbers().contains(&pin.number)).map(|drawn| (drawn.unit, drawn.at));
        at_point.push((point, net));
        pin.net = at_point.iter().find(|(own, _)| *own == point).and_then(|(_, net)| net.clone());
    }
}
