mod calculation;
mod file;
mod plan;
mod unproven;
mod verify;

use pipeline::circuit::Circuit;
use pipeline::circuit::facts::PartFacts;
use pipeline::kicad::board::Board;
use pipeline::requirements::{Requirement, Status, Verification, rail_hints};
use pipeline::rules::Analysis;
use serde_json::{Value, json};

/// Requirements with the ids Q1, Q2 and so on.
pub fn requiring(checks: impl IntoIterator<Item = Value>) -> Vec<Requirement> {
    let requirement = |(at, check)| json!({"id": format!("Q{}", at + 1), "text": "It works", "check": check});
    checks.into_iter().enumerate().map(|each| serde_json::from_value(requirement(each)).unwrap()).collect()
}

/// A circuit with the checks that it is put through.
#[derive(Clone, Default)]
pub struct Case {
    pub circuit: Circuit,
    pub checks: Vec<Value>,
    pub facts: Vec<PartFacts>,
    pub board: Option<Board>,
}

impl Case {
    pub fn new(circuit: Circuit, checks: impl IntoIterator<Item = Value>) -> Self {
        Self { circuit, checks: checks.into_iter().collect(), ..Self::default() }
    }

    /// The circuit of `body`, which may use `gnd`, `R`, `C` and `part`.
    pub async fn scripted(body: &str, checks: impl IntoIterator<Item = Value>) -> Self {
        let script = format!(
            "from skidl import *\ngnd = Net('GND')\n\
             def part(library, name, value=None):\n    return Part(library, name, value=value or name, footprint='Resistor_SMD:R_0603_1608Metric')\n\
             def R(value):\n    return part('Device', 'R', value)\n\
             def C(value):\n    return part('Device', 'C', value)\n\
             def port(*nets):\n    header = part('Connector_Generic', f'Conn_01x{{len(nets) + 1:02}}')\n    for pin, net in zip(header.pins, [*nets, gnd]):\n        pin += net\n{body}"
        );
        let executed =
            pipeline::script::execute(&crate::support::sandbox(), &script, &Default::default()).await.unwrap();
        Self::new(executed.circuit.unwrap_or_else(|| panic!("{:#?}", executed.findings)), checks)
    }

    /// The board of `parts`, in the notation of `tests/circuits/twins`.
    pub async fn noted(parts: &str, checks: impl IntoIterator<Item = Value>) -> Self {
        Self::new(crate::rules::boards(&format!("# case\n{parts}")).await.remove(0).circuit, checks)
    }

    /// With the one part whose value is `old` changed.
    pub fn with_value(&self, old: &str, new: &str) -> Self {
        let mut changed = self.clone();
        changed.circuit.parts.iter_mut().find(|part| part.value == old).expect(old).value = new.into();
        changed
    }

    pub fn with_facts(mut self, part: &str, facts: &[(&str, f64)]) -> Self {
        let facts: Vec<_> = facts
            .iter()
            .map(|(kind, value)| json!({"kind": kind, "value": value, "source": {"origin": "user"}}))
            .collect();
        self.facts.push(serde_json::from_value(json!({"part": part, "facts": facts})).unwrap());
        self
    }

    pub async fn verify(&self) -> Verification {
        let requirements = requiring(self.checks.clone());
        let analysis = Analysis::new(&self.circuit, &self.facts, &rail_hints(&requirements));
        pipeline::requirements::verify(&crate::support::sandbox(), &requirements, &analysis, self.board.as_ref())
            .await
            .unwrap()
    }

    /// Asserts the statuses, one letter each: verified, failed, bench or pending.
    pub async fn gives(&self, expected: &str) -> Verification {
        let verification = self.verify().await;
        let letter = |status| format!("{status:?}")[..1].to_lowercase();
        let statuses: String = verification.verdicts.iter().map(|verdict| letter(verdict.status)).collect();
        verification
            .verdicts
            .iter()
            .for_each(|verdict| println!("{} {}: {}", verdict.id, verdict.status, verdict.evidence));
        assert_eq!(statuses, expected);
        let errors = verification.findings.iter().filter(|finding| finding.is_error()).count();
        assert_eq!(errors, verification.verdicts.iter().filter(|verdict| verdict.status == Status::Failed).count());
        verification
    }
}

pub fn supply(net: &str, voltage: &str) -> Value {
    json!({"kind": "supply", "net": net, "voltage": voltage})
}
