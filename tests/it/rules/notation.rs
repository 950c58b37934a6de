//! Reads the boards in `tests/circuits/twins`, whose README gives the notation.

use pipeline::circuit::{Circuit, Part, Severity};

/// Makes a part from a library symbol's id and a reference.
pub type Library<'a> = &'a dyn Fn(&str, &str) -> Part;

pub struct Board {
    pub name: String,
    pub circuit: Circuit,
    pub variants: Vec<Variant>,
}

pub struct Variant {
    pub line: String,
    pub circuit: Circuit,
    /// The severity, code and part or net that must be reported; none for a variant that works.
    pub fault: Option<(Severity, String, String)>,
}

fn connect(part: &mut Part, pin: &str, net: &str) {
    let by_number = part.pin(pin).is_some();
    let pins = part.pins.iter_mut().filter(|own| if by_number { own.number == pin } else { own.is_named(pin) });
    let count = pins.map(|own| own.net = (net != "-").then(|| net.to_owned())).count();
    assert!(count > 0, "{} has no pin {pin}", part.symbol);
}

fn part(text: &str, library: Library) -> Part {
    let (head, pins) = text.split_once(" | ").unwrap_or_else(|| panic!("no pins in {text}"));
    let mut words: Vec<_> = head.split_whitespace().collect();
    let reference = words.remove(0);
    let mut take = |mark: char| words.iter().position(|word| word.contains(mark)).map(|at| words.remove(at));
    let (footprint, symbol) = (take('@'), take(':'));
    let header = format!("Connector_Generic:Conn_01x{:02}", pins.split_whitespace().count());
    let symbol = symbol.unwrap_or_else(|| match reference.trim_end_matches(char::is_numeric) {
        "J" => &header,
        "R" => "Device:R",
        "C" => "Device:C",
        "CP" => "Device:C_Polarized",
        "L" => "Device:L",
        "F" => "Device:Polyfuse",
        "D" => "Device:D",
        "LED" => "Device:LED",
        "Y" => "Device:Crystal",
        "SW" => "Switch:SW_Push",
        _ => panic!("{reference} needs a symbol"),
    });
    let mut part = library(symbol, reference);
    part.value = if words.is_empty() { part.symbol_name().to_owned() } else { words.join(" ") };
    if footprint.is_some() || part.footprint.is_empty() {
        part.footprint = format!("Package:{}", footprint.map_or("0603", |name| &name[1..]));
    }
    for (index, pin) in pins.split_whitespace().enumerate() {
        match pin.split_once('=') {
            Some((pin, net)) => connect(&mut part, pin, net),
            None => connect(&mut part, &(index + 1).to_string(), pin),
        }
    }
    part
}

fn edit(circuit: &mut Circuit, text: &str, library: Library) {
    if text.contains(" | ") {
        let new = part(text, library);
        circuit.parts.retain(|old| old.reference != new.reference);
        circuit.parts.push(new);
        return circuit.sort();
    }
    let reference = text.trim_start_matches(['-', '~']).split(['.', '=']).next().unwrap();
    let at = circuit
        .parts
        .iter()
        .position(|part| part.reference == reference)
        .unwrap_or_else(|| panic!("no part in {text}"));
    let part = &mut circuit.parts[at];
    let swap = |part: &mut Part, first: &str, second: &str| {
        let net =
            |name| part.pin(name).or(part.pins.iter().find(|pin| pin.is_named(name))).unwrap().net.clone().unwrap();
        let (one, other) = (net(first), net(second));
        connect(part, first, &other);
        connect(part, second, &one);
    };
    if text.starts_with('-') {
        circuit.parts.remove(at);
    } else if text.starts_with('~') {
        swap(part, "1", "2");
    } else if let Some(value) = text[reference.len()..].strip_prefix('=') {
        part.value = value.into();
    } else if let Some((first, second)) = text[reference.len() + 1..].split_once("<>") {
        swap(part, first, second);
    } else {
        let (pin, net) = text[reference.len() + 1..].split_once('=').unwrap();
        connect(part, pin, net);
    }
}

pub fn boards(text: &str, library: Library) -> Vec<Board> {
    let mut boards: Vec<Board> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty()) {
        if let Some(name) = line.strip_prefix("# ") {
            boards.push(Board { name: name.into(), circuit: Circuit::default(), variants: Vec::new() });
            continue;
        }
        let board = boards.last_mut().unwrap();
        let apply =
            |circuit: &mut Circuit, edits: &str| edits.split("; ").for_each(|text| edit(circuit, text, library));
        let Some((claim, edits)) = line.split_once(": ") else {
            apply(&mut board.circuit, line);
            continue;
        };
        let fault = match claim.split(' ').collect::<Vec<_>>()[..] {
            ["ok" | "quiet"] => None,
            ["error", code, culprit] => Some((Severity::Error, code.into(), culprit.into())),
            ["warning", code, culprit] => Some((Severity::Warning, code.into(), culprit.into())),
            _ => panic!("cannot read {line}"),
        };
        let mut circuit = board.circuit.clone();
        apply(&mut circuit, edits);
        board.variants.push(Variant { line: line.into(), circuit, fault });
    }
    boards
}

impl Board {
    /// Where the rules disagree with the labels.
    pub fn disagreements(&self) -> Vec<String> {
        let clean = Variant { line: "as drawn".into(), circuit: self.circuit.clone(), fault: None };
        let judge = |variant: &Variant| {
            let findings = pipeline::rules::check(&pipeline::rules::Analysis::new(&variant.circuit, &[], &[]));
            let agrees = match &variant.fault {
                None if variant.line.starts_with("quiet") => findings.is_empty(),
                None => !pipeline::circuit::has_errors(&findings),
                Some((severity, code, culprit)) => findings.iter().any(|found| {
                    found.severity == *severity
                        && found.code == *code
                        && (found.refs.contains(culprit) || found.nets.contains(culprit))
                }),
            };
            let found: String = findings
                .iter()
                .map(|found| format!("\n    {}[{}] {}", found.severity, found.code, found.message))
                .collect();
            (!agrees).then(|| format!("{}, {}{found}", self.name, variant.line))
        };
        std::iter::once(&clean).chain(&self.variants).filter_map(judge).collect()
    }
}
