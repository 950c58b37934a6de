//! What parts and nets are known by when their names change, so that a baseline outlasts a renaming.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::circuit::{Circuit, Finding, Terminal};
use crate::files::{self, Files};
use crate::kicad::sexpr::{self, Node};

/// Names by anchor. That of a part is made from its symbol's UUID, and those of a net from its pins.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Anchors {
    parts: BTreeMap<String, String>,
    nets: BTreeMap<String, String>,
}

fn anchor(within: &str, own: &str) -> String {
    files::hash(format!("{within}/{own}"))[..12].to_owned()
}

/// The anchor and reference of a symbol in each placing of its sheet below one of `tops`.
fn placings(symbol: &Node, tops: &HashSet<String>) -> Vec<(String, String)> {
    let projects = symbol.children("instances").flat_map(|instances| instances.children("project"));
    let named = |path: &Node| {
        let sheets = path.text(0).filter(|sheets| sheets.split('/').nth(1).is_some_and(|top| tops.contains(top)))?;
        Some((anchor(&sheets, &symbol.value("uuid")?), path.value("reference")?.into_owned()))
    };
    projects.flat_map(|project| project.children("path")).filter_map(named).collect()
}

impl Anchors {
    pub fn of(files: &Files, circuit: &Circuit) -> Self {
        let paths = files.0.keys().filter(|path| path.ends_with(".kicad_sch"));
        let sheets = paths.filter_map(|path| sexpr::parse(files.text(path)?).ok()).collect_vec();
        // A sheet also keeps the references that it has in other projects.
        let tops = sheets.iter().filter_map(|sheet| Some(sheet.value("uuid")?.into_owned())).collect();
        let symbols = sheets.iter().flat_map(|sheet| sheet.children("symbol"));
        let parts: BTreeMap<_, _> = symbols.flat_map(|symbol| placings(symbol, &tops)).collect();
        let by_reference: HashMap<_, _> = parts.iter().map(|(anchor, reference)| (reference, anchor)).collect();
        let net =
            |Terminal { part, pin }| Some((anchor(by_reference.get(&part.reference)?, &pin.number), pin.net.clone()?));
        let nets = circuit.terminals().filter_map(net).collect();
        Self { parts, nets }
    }

    /// One anchor for each part and net that `findings` name.
    pub fn named_in(&self, findings: &[&Finding]) -> Self {
        let pick = |all: &BTreeMap<String, String>, names: HashSet<&String>| {
            let named = all.iter().filter(|(_, name)| names.contains(name)).unique_by(|(_, name)| *name);
            named.map(|(anchor, name)| (anchor.clone(), name.clone())).collect()
        };
        Self {
            parts: pick(&self.parts, findings.iter().flat_map(|finding| &finding.refs).collect()),
            nets: pick(&self.nets, findings.iter().flat_map(|finding| &finding.nets).collect()),
        }
    }

    /// Gives a finding the names that its parts and nets had `then`.
    pub fn backdating<'a>(&'a self, then: &'a Self) -> impl Fn(&Finding) -> Finding + 'a {
        let former = |now: &'a BTreeMap<String, String>, then: &'a BTreeMap<String, String>| -> HashMap<_, _> {
            then.iter().filter_map(|(anchor, old)| Some((now.get(anchor)?.as_str(), old.as_str()))).collect()
        };
        let (parts, nets) = (former(&self.parts, &then.parts), former(&self.nets, &then.nets));
        move |finding| {
            let part = |name: &str| parts.get(name).copied().unwrap_or(name).to_owned();
            // KiCad names the net of an open pin after its part.
            let net = |name: &String| match name.strip_prefix("unconnected-(").and_then(|rest| rest.split_once('-')) {
                Some((reference, pin)) => format!("unconnected-({}-{pin}", part(reference)),
                None => nets.get(name.as_str()).copied().unwrap_or(name).to_owned(),
            };
            let refs = finding.refs.iter().map(|name| part(name)).collect();
            Finding { refs, nets: finding.nets.iter().map(net).collect(), ..finding.clone() }
        }
    }
}
