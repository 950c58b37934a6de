//! A change as a marked section of the project's SKiDL script. It edits the circuit that the code above it has made,
//! and so holds however that code is written.

use itertools::Itertools;

use super::Target;
use super::target::{changed_aspects, leaf};
use crate::circuit::{Circuit, Part, Terminal};
use crate::project::Project;
use crate::script::FILE_NAME;

const HELPERS: &str = r#"def _part(reference: str) -> "Part":
    return next(part for part in default_circuit.parts if part.ref == reference)


def _free(pin: "Pin") -> "Pin":
    """Takes a pin off its net, and keeps the rest of that net together."""
    rest = [other for other in pin.net.pins if other is not pin] if pin.is_connected() else []
    pin.disconnect()
    if rest:
        rest[0].net.connect(*rest)
    return pin

"#;

/// JSON's strings are Python's too.
fn quoted(text: &str) -> String {
    serde_json::json!(text).to_string()
}

fn named(part: &Part) -> String {
    format!("_part({})", quoted(&part.reference))
}

fn pin(end: Terminal) -> String {
    format!("{}[{}]", named(end.part), quoted(&end.pin.number))
}

fn statements(before: &Circuit, target: &Target) -> Vec<String> {
    let same_symbol =
        |part: &Part, other: &Circuit| other.part(&part.reference).is_some_and(|twin| twin.symbol == part.symbol);
    let mut wired = Vec::new();
    let mut body = Vec::new();
    for part in before.parts.iter().filter(|part| !same_symbol(part, &target.circuit)) {
        body.push(format!("for _pin in {}.pins:\n    _free(_pin)", named(part)));
        body.push(format!("default_circuit.rmv_parts({})", named(part)));
    }
    for part in &target.circuit.parts {
        let old = before.part(&part.reference).filter(|_| same_symbol(part, before));
        let blank = Part { fields: Default::default(), dnp: false, ..part.clone() };
        if old.is_none() {
            let [library, name, reference, value, footprint] =
                [part.library(), part.symbol_name(), &part.reference, &part.value, &part.footprint].map(quoted);
            body.push(format!("Part({library}, {name}, ref={reference}, value={value}, footprint={footprint})"));
        }
        body.extend(changed_aspects(old.unwrap_or(&blank), part).into_iter().map(|(name, _, text)| match &*name {
            "Value" | "Footprint" | "Description" => {
                format!("{}.{} = {}", named(part), name.to_lowercase(), quoted(&text))
            }
            "DNP" => format!("{}.dnp = {}", named(part), if part.dnp { "True" } else { "False" }),
            _ => format!("{}.fields[{}] = {}", named(part), quoted(&name), quoted(&text)),
        }));
        let moved = target.moved(before, part).into_iter().map(|(pin, _)| pin).collect_vec();
        for own in part.pins.iter().filter(|own| old.is_none() || moved.contains(own)) {
            let net = own.net.as_deref().map_or("default_circuit.NC".into(), |net| format!("_nets[{}]", quoted(net)));
            let end = pin(Terminal { part, pin: own });
            body.push(if old.is_some() {
                format!("{net}.connect(_free({end}))")
            } else {
                format!("{net}.connect({end})")
            });
            wired.extend(own.net.as_deref());
        }
    }
    body.extend(target.renamed.values().map(|net| format!("_nets[{}].name = {}", quoted(net), quoted(leaf(net)))));

    // The script has names of its own for the nets, so each is found by a pin, before any pin moves.
    let found = |net: &str| {
        let old = before.terminals().find(|end| end.pin.net.as_deref().is_some_and(|own| target.name_of(own) == net));
        format!("    {}: {},\n", quoted(net), old.map_or(format!("Net({})", quoted(net)), |end| pin(end) + ".net"))
    };
    let nets: String =
        wired.into_iter().chain(target.renamed.values().map(String::as_str)).unique().map(found).collect();
    (!nets.is_empty()).then(|| format!("_nets = {{\n{nets}}}")).into_iter().chain(body).collect()
}

/// The script with the change, if the project has one. `title` is one line.
pub fn rescripted(project: &Project, before: &Circuit, target: &Target, title: &str) -> Option<String> {
    let source = project.files.text(FILE_NAME).filter(|source| source.contains("skidl"))?;
    let is_closing = |line: &&str| {
        line.trim().is_empty()
            || (line.starts_with("ERC(") || line.starts_with("generate_")) && line.trim_end().ends_with(')')
    };
    let closing: usize = source.split_inclusive('\n').rev().take_while(is_closing).map(str::len).sum();
    let (head, tail) = source.split_at(source.len() - closing);
    let imports = if head.contains("from skidl import *") { "" } else { "from skidl import Net, Part\n\n\n" };
    let helpers = if head.contains("def _free(") { String::new() } else { format!("{imports}{HELPERS}\n") };
    let section =
        format!("\n\n# Changed by `pipeline do`: {title}\n{helpers}{}\n", statements(before, target).join("\n"));
    Some([head, &if source.contains("\r\n") { section.replace('\n', "\r\n") } else { section }, tail].concat())
}
