//! KiCad's netlist as a [`Circuit`], and the differences between two circuits.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;

use super::sexpr::{self, Node};
use super::symbol::stacked_numbers;
use crate::circuit::{Circuit, Finding, Part, Pin, PinKind};
use crate::{Error, Result};

/// Reads the text of a `.net` file. Nets keep KiCad's names, such as `/power/EN` and `Net-(U1-FB)`.
pub fn parse(text: &str) -> Result<Circuit> {
    match sexpr::parse(text) {
        Ok(export) if export.head() == "export" => Ok(circuit(&export)),
        Ok(_) => Err(Error::Input("the text is not a KiCad netlist".into())),
        Err(cause) => Err(Error::Input(format!("the netlist cannot be read: {cause}"))),
    }
}

fn text(node: &Node, head: &str) -> String {
    node.value(head).unwrap_or_default().into_owned()
}

fn below<'s, 'a>(node: &'s Node<'a>, list: &'s str, item: &'s str) -> impl Iterator<Item = &'s Node<'a>> {
    node.children(list).flat_map(move |list| list.children(item))
}

/// The circuit of an `(export ...)` node.
pub fn circuit(export: &Node) -> Circuit {
    let symbols: HashMap<_, _> =
        below(export, "libparts", "libpart").map(|symbol| (symbol_id(symbol), symbol)).collect();
    let mut circuit = Circuit::default();
    circuit.parts.extend(below(export, "components", "comp").map(|component| part(component, &symbols)));
    let places: HashMap<_, _> =
        circuit.parts.iter().enumerate().map(|(at, part)| (part.reference.clone(), at)).collect();
    for net in below(export, "nets", "net") {
        let name = text(net, "name");
        for node in net.children("node") {
            let Some(&at) = places.get(&text(node, "ref")) else { continue };
            let (pins, number, kind) = (&mut circuit.parts[at].pins, text(node, "pin"), text(node, "pintype"));
            let at = pins.iter().position(|pin| pin.number == number).unwrap_or_else(|| {
                pins.push(Pin { number: number.clone(), unit: 1, ..Pin::default() });
                pins.len() - 1
            });
            let pin = &mut pins[at];
            // The node knows of an alternate function; KiCad 10 appends the pin's number to its name.
            if let Some(function) = node.value("pinfunction") {
                pin.name = function.strip_suffix(&format!("_{number}")).unwrap_or(&function).to_owned();
            }
            pin.kind = PinKind::from_kicad(kind.split('+').next().unwrap_or_default());
            pin.net = Some(name.clone()).filter(|name| !name.starts_with("unconnected-("));
            pin.no_connect = pin.net.is_none() && kind.ends_with("+no_connect");
        }
    }
    for part in &mut circuit.parts {
        part.pins.iter_mut().filter(|pin| pin.name == "~").for_each(|pin| pin.name.clear());
        part.pins.sort_by(|a, b| natord::compare(&a.number, &b.number));
    }
    circuit.sort();
    circuit
}

fn symbol_id(node: &Node) -> String {
    format!("{}:{}", text(node, "lib"), text(node, "part"))
}

fn part(component: &Node, symbols: &HashMap<String, &Node>) -> Part {
    let source = component.child("libsource");
    let symbol = source.map(symbol_id).unwrap_or_default();
    let properties: HashMap<_, _> =
        component.children("property").map(|node| (text(node, "name"), text(node, "value"))).collect();
    let field = |node: &Node| {
        Some((text(node, "name"), node.text(1).filter(|value| !matches!(&**value, "" | "~"))?.into_owned()))
    };
    let mut fields: BTreeMap<_, _> = below(component, "fields", "field").filter_map(field).collect();
    fields.remove("Footprint");
    let description = fields.remove("Description").or_else(|| Some(text(source?, "description"))).unwrap_or_default();
    let numbers = |node: &Node| stacked_numbers(&text(node, "num"));
    let units: Vec<BTreeSet<_>> =
        below(component, "units", "unit").map(|unit| below(unit, "pins", "pin").flat_map(numbers).collect()).collect();
    let unit_of = |number: &String| match units.iter().positions(|unit| unit.contains(number)).at_most_one() {
        Ok(at) => at.unwrap_or_default() as u32 + 1,
        Err(_) => 0,
    };
    let pins = symbols.get(&symbol).into_iter().flat_map(|symbol| below(symbol, "pins", "pin")).flat_map(|node| {
        let pin = Pin { name: text(node, "name"), kind: PinKind::from_kicad(&text(node, "type")), ..Pin::default() };
        numbers(node).into_iter().map(move |number| Pin { unit: unit_of(&number), number, ..pin.clone() })
    });
    let sheets = component.child("sheetpath").map(|path| text(path, "names")).unwrap_or_default();
    Part {
        reference: text(component, "ref"),
        value: text(component, "value"),
        footprint: text(component, "footprint"),
        description,
        keywords: properties.get("ki_keywords").cloned().unwrap_or_default(),
        block: sheets.split('/').filter(|name| !name.is_empty()).map(str::to_owned).collect(),
        fields,
        dnp: properties.contains_key("dnp"),
        exclude_from_bom: properties.contains_key("exclude_from_bom"),
        pins: pins.unique_by(|pin| pin.number.clone()).collect(),
        line: None,
        symbol,
    }
}

/// Every way in which `actual` is not `expected`: parts, values, footprints, and which pins are joined.
/// Nets are matched by their pins, since each tool names them its own way.
pub fn compare(expected: &Circuit, actual: &Circuit) -> Vec<Finding> {
    fn by_reference(circuit: &Circuit) -> HashMap<&str, &Part> {
        circuit.parts.iter().map(|part| (part.reference.as_str(), part)).collect()
    }
    let (wanted, found) = (by_reference(expected), by_reference(actual));
    let mut findings = Vec::new();
    for part in &expected.parts {
        let name = &part.reference;
        let Some(twin) = found.get(name.as_str()) else {
            findings.push(Finding::error("part-missing", format!("{name} ({}) is missing", part.value)).refs([name]));
            continue;
        };
        let fitted = |part: &Part| if part.dnp { "not fitted" } else { "fitted" };
        let aspects = [
            ("value", &*part.value, &*twin.value),
            ("footprint", &part.footprint, &twin.footprint),
            ("fitting", fitted(part), fitted(twin)),
        ];
        findings.extend(aspects.iter().filter(|(_, wanted, found)| wanted != found).map(|(aspect, wanted, found)| {
            let message = format!("the {aspect} of {name} is \"{found}\" where \"{wanted}\" is expected");
            Finding::error(format!("{aspect}-differs"), message).refs([name])
        }));
    }
    let extra = actual.parts.iter().filter(|part| !wanted.contains_key(part.reference.as_str()));
    findings.extend(extra.map(|part| {
        Finding::error("part-extra", format!("{} ({}) is not expected", part.reference, part.value))
            .refs([&part.reference])
    }));
    let shared = |reference: &str| wanted.contains_key(reference) && found.contains_key(reference);
    findings.extend(scattered(expected, actual, &shared, "net-split", "should join pins that are apart"));
    findings.extend(scattered(actual, expected, &shared, "nets-joined", "joins pins that should be apart"));
    findings
}

/// The nets of `whole` whose pins lie on more than one net of `other`.
fn scattered(
    whole: &Circuit,
    other: &Circuit,
    shared: &dyn Fn(&str) -> bool,
    code: &str,
    complaint: &str,
) -> Vec<Finding> {
    let nets: HashMap<_, _> =
        other.terminals().filter_map(|end| Some((end.to_string(), end.pin.net.as_deref()?))).collect();
    let scattered = whole.nets().into_iter().filter_map(|(name, ends)| {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for end in ends.into_iter().filter(|end| shared(&end.part.reference)) {
            groups.entry(nets.get(&end.to_string()).copied().ok_or_else(|| end.to_string())).or_default().push(end);
        }
        let groups: Vec<_> = groups.into_iter().sorted_by_key(|(_, ends)| std::cmp::Reverse(ends.len())).collect();
        let strays = groups.get(1..).filter(|strays| !strays.is_empty())?;
        let mut told = groups.iter().map(|(net, ends)| {
            let more = if ends.len() > 6 { format!(" and {} more", ends.len() - 6) } else { String::new() };
            format!("{}{more} ({})", ends.iter().take(6).join(", "), net.as_deref().unwrap_or("open"))
        });
        let refs = strays.iter().flat_map(|(_, ends)| ends).map(|end| &end.part.reference);
        Some(Finding::error(code, format!("net {name} {complaint}: {}", told.join("; "))).refs(refs).nets([name]))
    });
    scattered.collect()
}
