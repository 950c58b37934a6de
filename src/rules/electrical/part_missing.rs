use crate::circuit::PinRole;
use crate::circuit::facts::External;
use crate::circuit::quantity::Farads;
use crate::rules::analysis::{Analysis, Branch, Kind, Topology};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "part-missing",
    reason: "Some pins do not work without a part of their own: a bootstrap or core capacitor, a programming \
        resistor, a pull-up.",
    test: "Each pin that the facts or the built-in table list has that kind of part on it, of the least value \
        where one is given. A buck's bootstrap pin has a capacitor to its switch node.",
    fix: "Add the part that the datasheet asks for.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.chips() {
        for need in &chip.sheet.needs {
            let Some(lead) = chip.leads.iter().find(|lead| lead.pin.is_named(&need.pin)) else { continue };
            let ties = circuit.ties(lead.net);
            let parts = |kind: fn(&Branch) -> bool| {
                circuit
                    .wired(lead.net)
                    .into_iter()
                    .flat_map(|net| circuit.branches_at(net))
                    .filter(move |branch| kind(branch) && branch.from != branch.to)
            };
            let (what, present) = match need.part {
                External::Capacitor => {
                    let values = parts(|branch| branch.kind == Kind::Capacitor)
                        .map(|branch| circuit.owner(branch).part.capacitance().map_or(f64::INFINITY, |value| value.0));
                    let total: f64 = values.sum();
                    let least = need.at_least.map(|least| format!("{} or more of capacitance", Farads(least)));
                    (least.unwrap_or("a capacitor".into()), total > 0.0 && total >= need.at_least.unwrap_or(0.0) * 0.9)
                }
                External::Resistor => (
                    "a resistor".into(),
                    parts(|branch| matches!(branch.kind, Kind::Resistor(_))).count() > 0
                        || ties.outside
                        || ties.meets(|branch| branch.kind == Kind::Contact),
                ),
                External::Inductor => ("an inductor".into(), parts(|branch| branch.kind == Kind::Inductor).count() > 0),
                External::Diode => ("a diode".into(), parts(|branch| branch.kind == Kind::Diode).count() > 0),
                External::Crystal => (
                    "a crystal or a clock".into(),
                    ties.meets(|branch| branch.kind == Kind::Crystal)
                        || ties.outside
                        || circuit.is_driven(&ties, Some(lead)),
                ),
                External::PullUp => ("a pull-up".into(), circuit.pulled_up(&ties) || ties.outside),
                External::PullDown => (
                    "a resistor to ground".into(),
                    circuit.pulled_down(&ties)
                        || ties.outside
                        || ties.is_switched()
                        || ties.meets(|branch| branch.kind == Kind::Contact)
                        || circuit.is_driven(&ties, Some(lead)),
                ),
            };
            if !present && !circuit.nets[lead.net].has_option {
                report
                    .error([chip], [lead.net], format!("{lead} of {chip} needs {what} (from {})", need.source))
                    .at(lead);
            }
        }
    }
    for (chip, converter) in circuit.converters().filter(|(_, converter)| converter.topology == Topology::Buck) {
        let Some((lead, switch)) = chip.lead(PinRole::Bootstrap).zip(converter.switch) else { continue };
        let near = |net| {
            circuit
                .reach_from(vec![net], |branch, _| matches!(branch.kind, Kind::Resistor(Some(ohms)) if ohms.0 <= 100.0))
        };
        let (boot, switched) = (near(lead.net), near(switch));
        if !boot.iter().any(|&net| {
            circuit
                .branches_at(net)
                .any(|branch| branch.kind == Kind::Capacitor && switched.contains(&branch.other(net)))
        }) {
            report
                .error(
                    [chip],
                    [lead.net, switch],
                    format!("{lead} of {chip} needs a capacitor to the switch node {}", circuit.name(switch)),
                )
                .at(lead);
        }
    }
}
