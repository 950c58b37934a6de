//! The design as far as a run got. Values are found by port and type, never by a stage's name, so any graph will do.

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::plot;
use crate::board::Figures;
use crate::circuit::{Circuit, Finding};
use crate::fab::{Bom, Line, PartsList};
use crate::files::Files;
use crate::graph::{Accepted, FILES, Graph, RUN};
use crate::record::Trace;
use crate::requirements::{self, RequirementsFile, Status, Verification};
use crate::stages::values::{Plan, analyse};

pub struct Design {
    pub name: String,
    brief: Option<String>,
    plan: Option<Plan>,
    circuit: Option<Circuit>,
    file: RequirementsFile,
    verification: Verification,
    accepted: Vec<Accepted>,
    figures: Option<Figures>,
    parts_list: PartsList,
}

/// The newest value. A loop's own step comes after those inside it, and holds its best attempt.
fn latest<T: DeserializeOwned>(trace: &Trace, port: &str) -> Option<T> {
    let outputs = trace.steps.iter().rev().map(|step| &step.outputs).chain([&trace.manifest.inputs]);
    outputs.filter_map(|outputs| outputs.get(port)).find_map(|blob| trace.store.get(blob).ok())
}

/// The files of the stages that publish, later ones winning.
pub(super) fn published(trace: &Trace, graph: &Graph) -> Files {
    let stages = graph.nodes().filter(|node| node.spec.publish);
    let files = stages.filter_map(|node| trace.output::<Files>(&node.path, FILES).ok().flatten());
    Files(files.flat_map(|files| files.0).collect())
}

pub(super) fn finding(finding: &Finding) -> Value {
    let place = finding.file.iter().cloned().chain(finding.line.map(|line| format!("line {line}")));
    json!({
        "severity": finding.severity,
        "code": finding.code,
        "message": finding.message,
        "fix": finding.fix,
        "about": finding.refs.iter().chain(&finding.nets).cloned().chain(place).join(", "),
        "identity": finding.identity(),
    })
}

impl Design {
    pub fn of(trace: &Trace) -> Self {
        let plan: Option<Plan> = latest(trace, "plan");
        let mut file: RequirementsFile = latest(trace, "requirements").unwrap_or_default();
        if let Some(plan) = &plan {
            file.requirements.clone_from(&plan.requirements);
        }
        Self {
            name: trace.output(RUN, "name").ok().flatten().unwrap_or_default(),
            brief: latest(trace, "brief"),
            plan,
            circuit: latest(trace, "circuit"),
            file,
            verification: latest(trace, "verification").unwrap_or_default(),
            accepted: latest(trace, "accepted").unwrap_or_default(),
            figures: latest(trace, "figures"),
            parts_list: latest(trace, "parts_list").unwrap_or_default(),
        }
    }

    pub fn title(&self) -> &str {
        self.plan.as_ref().map(|plan| &plan.title).filter(|title| !title.trim().is_empty()).unwrap_or(&self.name)
    }

    /// How many requirements are verified, and how many there are.
    pub fn tally(&self) -> (usize, usize) {
        let verified = self.verification.verdicts.iter().filter(|verdict| verdict.status == Status::Verified);
        (verified.count(), self.file.requirements.len())
    }

    pub(super) fn view(&self) -> Value {
        let requirements = self.file.requirements.iter().map(|requirement| {
            let verdict = self.verification.verdicts.iter().find(|verdict| verdict.id == requirement.id);
            json!({
                "id": requirement.id,
                "text": requirement.text,
                "quote": requirement.quote,
                "status": verdict.map_or(json!("unchecked"), |verdict| json!(verdict.status)),
                "label": verdict.map_or("not checked".into(), |verdict| verdict.status.to_string()),
                "evidence": verdict.map_or("", |verdict| &verdict.evidence),
            })
        });
        let calculations = self.plan.iter().flat_map(|plan| requirements::evaluate(&plan.calculations)).flatten();
        let accepted =
            self.accepted.iter().map(|each| json!({"finding": finding(&each.finding), "reason": each.reason}));
        let bom =
            self.circuit.as_ref().and_then(|circuit| Bom::new(&analyse(circuit, &self.file), &self.parts_list).ok());
        let lines = bom.unwrap_or_default().lines;
        json!({
            "title": self.title(),
            "brief": self.brief,
            "plan": self.plan,
            "calculations": calculations.map(|step| step.to_string()).collect_vec(),
            "requirements": requirements.collect_vec(),
            "verified": self.tally().0,
            "plots": self.verification.plots.iter().filter_map(plot::view).collect_vec(),
            "parts": lines.iter().map(|line| line.references.len()).sum::<usize>(),
            "bom": lines.iter().map(bom_line).collect_vec(),
            "waivers": self.file.waivers,
            "accepted": accepted.collect_vec(),
            "figures": self.figures,
        })
    }
}

fn bom_line(line: &Line) -> Value {
    let codes = &line.codes;
    let named = [
        (&*codes.manufacturer, &codes.mpn),
        ("LCSC", &codes.lcsc),
        ("DigiKey", &codes.digikey),
        ("Mouser", &codes.mouser),
    ];
    let given = named.iter().filter(|(_, code)| !code.is_empty());
    json!({
        "references": line.references,
        "value": line.value,
        "footprint": line.footprint,
        "codes": given.map(|(who, code)| format!("{who} {code}").trim_start().to_owned()).join(", "),
        "source": line.provenance.to_string(),
        "unverified": line.provenance.is_unverified(),
    })
}
