//! SPEC.md, ARCHITECTURE.md and DECISIONS.md.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::markdown::{escape, list, table};
use super::regions::Page;
use super::{Block, Decision, Notes};
use crate::circuit::facts::{Fact, FactKind, Need, PartFacts};
use crate::circuit::quantity::engineering;
use crate::circuit::{Part, Role};
use crate::requirements::{Evaluated, Requirement, Status, Verdict};
use crate::rules::{Analysis, Voltage, Waiver};

pub(super) fn spec(page: Page, requirements: &[Requirement], verdicts: &[Verdict], notes: &Notes) -> Page {
    let verdict = |requirement: &Requirement| verdicts.iter().find(|verdict| verdict.id == requirement.id);
    let row = |requirement: &Requirement| {
        let (status, evidence) = verdict(requirement).map_or(("not checked".into(), String::new()), |verdict| {
            (verdict.status.to_string(), verdict.evidence.clone())
        });
        let source = if requirement.quote.is_empty() { "assumed".into() } else { format!("\"{}\"", requirement.quote) };
        [requirement.id.clone(), requirement.text.clone(), status, evidence, source]
    };
    let count = |status| requirements.iter().filter_map(verdict).filter(|verdict| verdict.status == status).count();
    let body = match requirements.len() {
        0 => "None yet. Add them to requirements.toml.".into(),
        total => format!(
            "Of {total}: {} verified, {} failed, {} left to a bench test ([BRINGUP.md](BRINGUP.md)). \
             Verified means calculated or simulated, not measured on hardware.\n\n{}",
            count(Status::Verified),
            count(Status::Failed),
            count(Status::Bench),
            table(["Id", "Requirement", "Status", "Evidence", "Source"], requirements.iter().map(row)),
        ),
    };
    page.planned("summary", "Summary", &escape(&notes.summary))
        .region("requirements", "Requirements", &body)
        .planned("assumptions", "Assumptions", &list(&notes.assumptions))
        .planned("questions", "Open questions", &list(&notes.open_questions))
}

pub(super) fn volts(voltage: &Voltage) -> String {
    if voltage.min == voltage.max { voltage.nominal.to_string() } else { format!("{} to {}", voltage.min, voltage.max) }
}

pub(super) fn architecture(page: Page, analysis: &Analysis, notes: &Notes) -> Page {
    let purpose = |block: &Block| [block.name.clone(), block.purpose.clone()];
    let mut blocks = BTreeMap::<String, Vec<&Part>>::new();
    analysis.circuit.parts.iter().for_each(|part| blocks.entry(part.block.join(" / ")).or_default().push(part));
    let contents = |(name, parts): (String, Vec<&Part>)| {
        let is_minor = |part: &&&Part| {
            matches!(part.role(), Role::Resistor | Role::Capacitor | Role::PolarisedCapacitor | Role::Mechanical)
        };
        let (minor, main): (Vec<&&Part>, Vec<_>) = parts.iter().partition(is_minor);
        [
            if name.is_empty() { "top level".into() } else { name },
            main.iter().map(|part| format!("{} ({})", part.reference, part.value)).join(", "),
            minor.iter().map(|part| &part.reference).join(", "),
        ]
    };
    let rail = |(net, voltage): (&str, &Voltage)| {
        let current = analysis.current(net).map(|amps| amps.to_string()).unwrap_or_default();
        [net.to_owned(), volts(voltage), voltage.how.clone(), current]
    };
    let step = |step: &Evaluated| [step.calculation.name.clone(), step.calculation.expression.clone(), step.result()];
    page.planned("blocks", "Blocks", &table(["Block", "Purpose"], notes.blocks.iter().map(purpose)))
        .region("parts", "Parts by block", &table(["Block", "Main parts", "Others"], blocks.into_iter().map(contents)))
        .region("rails", "Rails", &table(["Rail", "Voltage", "From", "Known current"], analysis.rails().map(rail)))
        .planned(
            "calculations",
            "Calculations",
            &table(["Name", "Expression", "Result"], notes.calculations.iter().map(step)),
        )
        .region(
            "facts",
            "Part facts",
            &table(["Part", "Fact", "Value", "Source"], notes.facts.iter().flat_map(fact_rows)),
        )
}

fn words(name: impl serde::Serialize) -> String {
    serde_json::json!(name).as_str().unwrap_or_default().replace('_', " ")
}

fn fact_rows(facts: &PartFacts) -> Vec<[String; 4]> {
    let fact = |Fact { kind, value, pin, source }: &Fact| {
        let name = words(kind);
        let units = [
            ("current", "A"),
            ("capacitance", "F"),
            ("power", "W"),
            ("resistance", "Ω"),
            ("frequency", "Hz"),
            ("bandwidth", "Hz"),
        ];
        let value = match units.iter().find(|(word, _)| name.contains(word)) {
            _ if *kind == FactKind::EnableLevel => if *value > 0.5 { "high" } else { "low" }.into(),
            _ if name == "accuracy" => format!("±{:.1}%", value * 100.0),
            unit => engineering(*value, unit.map_or("V", |(_, unit)| unit)),
        };
        [facts.part.clone(), pin.iter().fold(name, |name, pin| format!("{name} of {pin}")), value, source.to_string()]
    };
    let need = |Need { pin, part, at_least, source }: &Need| {
        let least = at_least.map(|least| format!("at least {}", engineering(least, "").replace(' ', "")));
        [
            facts.part.clone(),
            format!("{} on {pin}", words(part)),
            least.unwrap_or("required".into()),
            source.to_string(),
        ]
    };
    facts.facts.iter().map(fact).chain(facts.needs.iter().map(need)).collect()
}

pub(super) fn decisions(page: Page, notes: &Notes) -> Page {
    let decision = |Decision { decision, reason }: &Decision| [decision.clone(), reason.clone()];
    let waived = |waivers: &[Waiver]| {
        table(["Finding", "Reason"], waivers.iter().map(|waiver| [waiver.identity.clone(), waiver.reason.clone()]))
    };
    page.planned("decisions", "Design decisions", &table(["Decision", "Reason"], notes.decisions.iter().map(decision)))
        .planned("accepted", "Accepted warnings", &waived(&notes.accepted))
        .region("waivers", "Findings waived in requirements.toml", &waived(&notes.waivers))
}
