//! The circuit that a change is to give, and how it differs from the one before.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::circuit::{Circuit, Finding, Part, Pin};
use crate::kicad::netlist;

/// A circuit after some edits. Its nets have the names that they had before, unless they are renamed or new.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    pub circuit: Circuit,
    /// New names by old.
    pub renamed: BTreeMap<String, String>,
    /// For each new part, the old one that it is drawn near.
    pub beside: BTreeMap<String, String>,
}

/// A net's name without the path of its sheet.
pub fn leaf(net: &str) -> &str {
    net.rsplit('/').next().unwrap_or_default()
}

impl Target {
    /// What the net that was called `net` is called now.
    pub fn name_of<'a>(&'a self, net: &'a str) -> &'a str {
        self.renamed.get(net).map_or(net, String::as_str)
    }

    /// The parts that are added, removed or edited in anything but their wiring.
    pub fn touched(&self, before: &Circuit) -> BTreeSet<String> {
        let is_touched = |reference: &&String| match (before.part(reference), self.circuit.part(reference)) {
            (Some(old), Some(new)) => !changed_aspects(old, new).is_empty(),
            _ => true,
        };
        before.parts.iter().chain(&self.circuit.parts).map(|part| &part.reference).filter(is_touched).cloned().collect()
    }

    /// The pins of `part` that are not on the net that they were on, each with that net's present name.
    pub fn moved<'a>(&'a self, before: &'a Circuit, part: &'a Part) -> Vec<(&'a Pin, Option<&'a str>)> {
        let old = before.part(&part.reference);
        let was = |pin: &Pin| Some(self.name_of(old?.pin(&pin.number)?.net.as_deref()?));
        part.pins.iter().map(|pin| (pin, was(pin))).filter(|(pin, was)| pin.net.as_deref() != *was).collect()
    }

    /// One line for each difference from `before`.
    pub fn difference(&self, before: &Circuit) -> Vec<String> {
        let mut lines = self.renamed.iter().map(|(old, new)| format!("~ net {old} -> {new}")).collect_vec();
        let gone = before.parts.iter().filter(|part| self.circuit.part(&part.reference).is_none());
        lines.extend(gone.map(|part| format!("- {} {}", part.reference, part.value)));
        for part in &self.circuit.parts {
            let name = &part.reference;
            let old = before.part(name);
            if old.is_none() {
                lines.push(format!("+ {name} {} ({}, {})", part.value, part.symbol, part.footprint));
            }
            let blank = Part { fields: BTreeMap::new(), dnp: false, ..part.clone() };
            let aspects = changed_aspects(old.unwrap_or(&blank), part).into_iter();
            lines.extend(aspects.map(|(aspect, old, new)| format!("~ {name} {aspect}: {old:?} -> {new:?}")));
            lines.extend(self.moved(before, part).into_iter().map(|(pin, was)| {
                format!(
                    "~ {name}.{}: {} -> {}",
                    pin.number,
                    was.unwrap_or("open"),
                    pin.net.as_deref().unwrap_or("open")
                )
            }));
        }
        lines
    }

    /// Every way in which `drawn`, KiCad's reading of the edited sheets, is not this circuit.
    pub fn unmet_by(&self, before: &Circuit, drawn: &Circuit) -> Vec<Finding> {
        let mut findings = netlist::compare(&self.circuit, drawn);
        for reference in self.touched(before) {
            let Some((wanted, found)) = self.circuit.part(&reference).zip(drawn.part(&reference)) else { continue };
            // Where a field is empty, KiCad may report the library's.
            for (name, wanted, found) in
                changed_aspects(wanted, found).into_iter().filter(|(_, wanted, _)| !wanted.is_empty())
            {
                let message = format!("the field {name} of {reference} is {found:?} where {wanted:?} is expected");
                findings.push(Finding::error("field-differs", message).refs([&reference]).subject(name));
            }
        }
        let nets = self.circuit.nets();
        for (net, end) in self.renamed.values().filter_map(|net| Some((net, nets.get(&**net)?[0]))) {
            let found = drawn
                .part(&end.part.reference)
                .and_then(|part| part.pin(&end.pin.number)?.net.as_deref())
                .unwrap_or("open");
            if leaf(found) != leaf(net) {
                findings.push(
                    Finding::error(
                        "name-differs",
                        format!("KiCad calls the net {net} {found}, after another label on it"),
                    )
                    .nets([net]),
                );
            }
        }
        findings
    }

    /// A complaint for each group of `twins`, parts that one symbol stands for, that does not change alike.
    pub fn uneven(&self, before: &Circuit, twins: &[Vec<String>]) -> Vec<String> {
        let change = |reference: &String| {
            let (old, new) = (before.part(reference)?, self.circuit.part(reference)?);
            Some((
                changed_aspects(old, new),
                self.moved(before, new).iter().map(|(pin, _)| pin.number.clone()).collect_vec(),
            ))
        };
        let uneven = twins.iter().filter(|group| !group.iter().map(change).all_equal());
        let complaint = |group: &Vec<String>| {
            format!(
                "{} are one symbol on a sheet that is used {} times, so all must change alike",
                group.join(" and "),
                group.len()
            )
        };
        uneven.map(complaint).collect()
    }
}

/// The name, old text and new text of everything but the pins in which two states of a part differ.
pub(super) fn changed_aspects(old: &Part, new: &Part) -> Vec<(String, String, String)> {
    let aspects = |part: &Part| {
        let dnp = if part.dnp { "yes" } else { "no" };
        let own = [
            ("Symbol", &*part.symbol),
            ("Value", &part.value),
            ("Footprint", &part.footprint),
            ("Description", &part.description),
            ("DNP", dnp),
        ];
        let mut all = part.fields.clone();
        all.extend(own.map(|(name, text)| (name.to_owned(), text.to_owned())));
        all
    };
    let (old, new) = (aspects(old), aspects(new));
    let text = |all: &BTreeMap<String, String>, name: &String| all.get(name).cloned().unwrap_or_default();
    let both = old.keys().chain(new.keys()).unique().map(|name| (name.clone(), text(&old, name), text(&new, name)));
    both.filter(|(_, old, new)| old != new).collect()
}
