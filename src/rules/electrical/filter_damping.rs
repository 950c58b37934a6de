use itertools::Itertools;

use crate::circuit::Role;
use crate::circuit::quantity::Farads;
use crate::rules::analysis::{Analysis, Branch, Component, Kind, NetId};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "filter-damping",
    reason: "Whatever its corner, a Sallen-Key filter whose parts are out of proportion rings, or is no better than \
        one resistor and capacitor.",
    test: "For a unity-gain low-pass stage, Q = √(R1 × R2 × C1 × C2) / (C2 × (R1 + R2)) is between 0.3 and 4, and \
        both capacitors are there: C1 from between the resistors to the output, C2 from the + input to a rail. It \
        is a warning.",
    fix: "For a flat response make the resistors equal and C1 twice C2.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.chips().filter(|chip| chip.role == Role::OpAmp) {
        for amplifier in chip.part.amplifiers() {
            let [plus, minus, output] = [amplifier.plus, amplifier.minus, amplifier.output].map(|pin| chip.net_of(pin));
            if minus == output && plus != output && !circuit.is_rail(plus) {
                stage(circuit, chip, [plus, output], report);
            }
        }
    }
}

fn stage(circuit: &Analysis, chip: &Component, [plus, output]: [NetId; 2], report: &mut Report) -> Option<()> {
    let resistors = |net| circuit.branches_at(net).filter(|branch| matches!(branch.kind, Kind::Resistor(_)));
    let capacitors = |net| circuit.branches_at(net).filter(|branch| branch.kind == Kind::Capacitor);
    let second = resistors(plus).exactly_one().ok()?;
    let middle = second.other(plus);
    let first = resistors(middle).filter(|branch| branch.id != second.id).exactly_one().ok()?;
    if circuit.is_rail(middle) || circuit.is_rail(first.other(middle)) || !circuit.nets[middle].ports.is_empty() {
        return None;
    }
    let feedback = capacitors(middle).filter(|branch| branch.other(middle) == output).collect_vec();
    let is_steady = |net| {
        circuit.is_rail(net) || circuit.volts(net).is_some() || !circuit.nets[net].ports.is_empty() && net != output
    };
    let shunts = capacitors(plus).filter(|branch| is_steady(branch.other(plus))).collect_vec();
    let total = |branches: &[&Branch]| {
        branches.iter().map(|branch| circuit.owner(branch).part.capacitance()).sum::<Option<Farads>>()
    };
    let is_optional = circuit.nets[plus].has_option || circuit.nets[middle].has_option;
    let fault = match (feedback.is_empty(), shunts.is_empty()) {
        _ if is_optional => return None,
        (false, true) => "has no capacitor from its + input to ground".to_owned(),
        (true, false) if circuit.branches_at(middle).count() == 2 => {
            "has no capacitor from between its resistors to its output".to_owned()
        }
        (false, false) => {
            let (r1, r2, c1, c2) = (first.ohms()?, second.ohms()?, total(&feedback)?, total(&shunts)?);
            let quality = (r1.0 * r2.0 * c1.0 * c2.0).sqrt() / (c2.0 * (r1 + r2).0);
            Some(format!("has a Q of {quality:.2}, from {r1}, {r2}, {c1} and {c2}"))
                .filter(|_| !(0.3..=4.0).contains(&quality))?
        }
        _ => return None,
    };
    let parts = [first, second].into_iter().chain(feedback).chain(shunts).map(|branch| circuit.owner(branch));
    report.warning([chip].into_iter().chain(parts), [output], format!("the low-pass stage around {chip} {fault}"));
    Some(())
}
