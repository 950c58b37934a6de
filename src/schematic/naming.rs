//! The names of nets: those that we write on tags, and those that KiCad makes up for nets without one.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::circuit::{PinKind, Terminal, names};
use crate::kicad::symbol::{Symbol, SymbolPin};

/// A different text for each net: its own name wherever KiCad can take that, else one after a pin on it.
pub fn tag_names(nets: &BTreeMap<&str, Vec<Terminal>>) -> Vec<String> {
    // KiCad puts the sheet's path before a local net's name.
    let local = |net: &str| net.rsplit('/').next().unwrap_or_default().to_owned();
    let uses = nets.keys().map(|net| local(net)).counts();
    let wanted = |(&net, pins): (&&str, &Vec<Terminal>)| match net.strip_prefix('/') {
        _ if names::is_anonymous(net) => after_pin(pins),
        Some(_) if uses[&local(net)] == 1 => plain(&local(net)),
        path => plain(path.unwrap_or(net)),
    };
    let wanted: Vec<String> = nets.iter().map(wanted).collect();
    let mut taken: BTreeSet<String> = nets.keys().map(|&net| net.to_owned()).collect();
    let distinct = |(name, &net): (String, &&str)| {
        let mut numbered = [name.clone()].into_iter().chain((2..).map(|count| format!("{name}_{count}")));
        numbered.find(|name| name == net || taken.insert(name.clone())).unwrap_or_default()
    };
    wanted.into_iter().zip(nets.keys()).map(distinct).collect()
}

/// Without what KiCad would read as a bus, a text variable or an escape.
fn plain(name: &str) -> String {
    let name = name.replace("{slash}", "/").replace("..", "_");
    let (mut out, mut markup) = (String::new(), 0);
    for letter in name.trim().chars() {
        out.push(match letter {
            '{' if out.ends_with(['~', '_', '^']) => (markup += 1, letter).1,
            '}' if markup > 0 => (markup -= 1, letter).1,
            '{' => '(',
            '}' => ')',
            _ if letter.is_control() => '_',
            _ => letter,
        });
    }
    if out.is_empty() { "NET".into() } else { out }
}

/// `U1_FB`: after the first named pin of the largest part.
fn after_pin(pins: &[Terminal]) -> String {
    let telling =
        |terminal: &Terminal| terminal.pin.name.contains(char::is_alphabetic) && !terminal.pin.name.starts_with("Pin_");
    let best = pins.iter().min_by_key(|terminal| (!telling(terminal), usize::MAX - terminal.part.pins.len()));
    best.map_or_else(String::new, |terminal| {
        // Of a pin's several functions, the port's number is the one that always holds.
        let is_port =
            |name: &String| name.starts_with(['P', 'G']) && name.ends_with(|last: char| last.is_ascii_digit());
        let pin = terminal.pin.functions().into_iter().find_or_first(is_port).filter(|_| telling(terminal));
        plain(&format!("{}_{}", terminal.part.reference, pin.unwrap_or_else(|| terminal.pin.number.clone())))
    })
}

/// A name as KiCad's files hold it, where a slash parts the sheets of a path.
pub fn escaped(name: &str) -> String {
    name.replace('/', "{slash}")
}

/// `U1B` for the second unit of U1.
pub fn shown_reference(reference: &str, symbol: &Symbol, unit: u32) -> String {
    let mut letters = Vec::new();
    let mut left = if symbol.unit_count > 1 { unit } else { 0 };
    while left > 0 {
        letters.insert(0, char::from(b'A' + ((left - 1) % 26) as u8));
        left = (left - 1) / 26;
    }
    reference.chars().chain(letters).collect()
}

/// What KiCad calls a net after one of its pins, as `Net-(U1-FB)` or `unconnected-(J1-Pad3)`.
pub fn default_name(reference: &str, symbol: &Symbol, unit: u32, pin: &SymbolPin, open: bool) -> String {
    let open = open || pin.kind == PinKind::NoConnect;
    let number = escaped(&pin.numbers().into_iter().min_by(|a, b| natord::compare(a, b)).unwrap_or_default());
    let start = if open { "unconnected" } else { "Net" };
    if pin.name.is_empty() || pin.name == pin.number {
        return format!("{start}-({reference}-Pad{number})");
    }
    let twin =
        |other: &SymbolPin| other.name == pin.name && other.number != pin.number && other.kind != PinKind::NoConnect;
    let pad = if open || symbol.unit_pins(unit, 1).any(twin) { format!("-Pad{number}") } else { String::new() };
    format!("{start}-({}-{}{pad})", shown_reference(reference, symbol, unit), escaped(&pin.name))
}

/// The one that KiCad picks among the default names of a net's pins.
pub fn preferred(defaults: impl Iterator<Item = String>) -> Option<String> {
    defaults.min_by_key(|name| (name.contains("-Pad"), name.clone()))
}
