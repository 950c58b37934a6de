//! PINOUT.md: the pins of every connector and chip.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::markdown::{escape, squeeze, table, tables};
use super::regions::Page;
use crate::circuit::{Circuit, Finding, Part, Pin, Role, Terminal, names};

pub(super) const REGION: &str = "pinout";
const HEADER: [&str; 4] = ["Pin", "Name", "Net", "Connects to"];
const OPEN: &str = "not connected";
const MAX_PEERS: usize = 8;

type Nets<'a> = BTreeMap<&'a str, Vec<Terminal<'a>>>;

fn is_listed(part: &Part) -> bool {
    let role = part.role();
    role.is_ic() || role == Role::Connector
}

/// The net's name, unless a tool made it up, and the other pins on it, unless it is a rail or a crowd.
/// Made-up names differ between a script and its schematic, so such a net is known by its pins alone.
fn connection(nets: &Nets, part: &Part, pin: &Pin) -> (String, String) {
    let Some(net) = pin.net.as_deref() else { return (String::new(), OPEN.into()) };
    let is_own = |other: &&Terminal| other.part.reference == part.reference && other.pin.number == pin.number;
    let peers = match nets[net].len() - 1 {
        _ if names::is_rail(net) => String::new(),
        0 => OPEN.into(),
        1..=MAX_PEERS => nets[net]
            .iter()
            .filter(|other| !is_own(other))
            .map(Terminal::to_string)
            .sorted_by(|a, b| natord::compare(a, b))
            .join(", "),
        many => format!("{many} pins"),
    };
    (if names::is_anonymous(net) { String::new() } else { squeeze(net.trim_start_matches('/')) }, squeeze(&peers))
}

pub(super) fn write(page: Page, circuit: &Circuit) -> Page {
    let nets = circuit.nets();
    let section = |part: &Part| {
        let row = |pin: &Pin| {
            let (net, peers) = connection(&nets, part, pin);
            let name = if pin.is_active_low() && pin.name.starts_with('~') {
                format!("/{}", pin.plain_name())
            } else {
                pin.plain_name()
            };
            [Terminal { part, pin }.to_string(), name, net, peers]
        };
        let pins = part.pins.iter().sorted_by(|a, b| natord::compare(&a.number, &b.number));
        format!("### {}\n\n{}", escape(&format!("{}: {}", part.reference, part.value)), table(HEADER, pins.map(row)))
    };
    let parts =
        circuit.parts.iter().filter(|part| is_listed(part)).sorted_by_cached_key(|part| part.role() != Role::Connector);
    page.region(REGION, "Connectors and chips", &parts.map(section).join("\n\n"))
}

pub(super) fn drift(region: &str, circuit: &Circuit) -> Vec<(usize, Finding)> {
    let nets = circuit.nets();
    let terminals: BTreeMap<_, _> =
        circuit.terminals().map(|terminal| (squeeze(&terminal.to_string()), terminal)).collect();
    let finding =
        |pin: &str, message: String| Finding::error("pinout-drift", message).refs(pin.split('.').next()).subject(pin);
    let (tables, mut listed, mut findings) = (tables(region), BTreeSet::new(), Vec::new());
    for (table, row) in tables.iter().flat_map(|table| table.rows.iter().map(move |row| (table, row))) {
        let [Some(pin), _, Some(net), Some(peers)] =
            HEADER.map(|title| table.column(title).and_then(|column| row.cells.get(column)))
        else {
            continue;
        };
        listed.insert(pin.as_str());
        let message = match terminals.get(pin).map(|terminal| connection(&nets, terminal.part, terminal.pin)) {
            None if peers == OPEN => continue,
            None => format!("the pinout lists {pin}, which the schematic does not have"),
            // A script's nameless net may have been given a label, even a rail's, to draw it.
            Some((_, actual)) if net.is_empty() && (*peers == actual || actual.is_empty() && peers != OPEN) => continue,
            Some((actual, _)) if !net.is_empty() && *net != actual => {
                let actual = if actual.is_empty() { "no named net".into() } else { actual };
                format!("{pin} is on {net} in the pinout and on {actual} in the schematic")
            }
            Some((name, actual)) if *peers != actual => {
                let actual = if actual.is_empty() { name } else { actual };
                format!("{pin} connects to \"{peers}\" in the pinout and to \"{actual}\" in the schematic")
            }
            Some(_) => continue,
        };
        findings.push((row.offset, finding(pin, message)));
    }
    for part in circuit.parts.iter().filter(|part| is_listed(part)) {
        let connected = part.pins.iter().filter(|pin| connection(&nets, part, pin).1 != OPEN);
        let mut unlisted = connected
            .map(|pin| squeeze(&Terminal { part, pin }.to_string()))
            .filter(|pin| !listed.contains(pin.as_str()));
        if let Some(pin) = unlisted.next() {
            let more = match unlisted.count() {
                0 => String::new(),
                more => format!(", nor are {more} more of its pins"),
            };
            findings.push((
                0,
                finding(&pin, format!("{pin} is connected in the schematic but is not in the pinout{more}")),
            ));
        }
    }
    findings
}
