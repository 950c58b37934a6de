use crate::circuit::facts::FactKind;
use crate::circuit::quantity::{Amps, Farads, Hertz};
use crate::circuit::{Role, Severity};
use crate::rules::analysis::{Analysis, Branch, Component, Converter, Kind, Topology};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "switcher-inductor",
    reason: "A switching regulator stores energy in its inductor. Without it, or with the wrong value, the switch \
        works into a short.",
    test: "A buck has an inductor from the switch node to the output, a boost from the input to the switch \
        node, and neither a large capacitor on that node. The ripple, Vlow × (1 - Vlow / Vhigh) / (f × L), \
        is between 2% and 200% of the rated current; above 300% is an error.",
    fix: "Connect the inductor as the datasheet shows, with the value that it gives.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for (chip, converter) in
        circuit.converters().filter(|(_, converter)| matches!(converter.topology, Topology::Buck | Topology::Boost))
    {
        let Some(switch) = converter.switch else { continue };
        let name = circuit.name(switch);
        let leads_on = |branch: &&Branch| match converter.topology {
            Topology::Buck => Some(branch.other(switch)) == converter.output && branch.other(switch) != converter.input,
            _ => Some(branch.other(switch)) != converter.output && !circuit.is_ground(branch.other(switch)),
        };
        let inductors = circuit.branches_at(switch).filter(|branch| branch.kind == Kind::Inductor);
        let Some(inductor) = inductors.clone().find(leads_on).map(|branch| circuit.owner(branch)) else {
            if !circuit.nets[switch].has_option
                && circuit.ports(switch).all(|(owner, _)| owner.id == chip.id || owner.role == Role::Connector)
            {
                let side = if converter.topology == Topology::Buck { "output" } else { "input" };
                let parts = [chip].into_iter().chain(inductors.map(|branch| circuit.owner(branch)));
                report.error(
                    parts,
                    [switch],
                    format!("no inductor joins the switch node {name} of {chip} to its {side}"),
                );
            }
            continue;
        };
        let loads = circuit
            .branches_at(switch)
            .filter(|branch| branch.kind == Kind::Capacitor && circuit.is_ground(branch.other(switch)));
        for capacitor in loads
            .map(|branch| circuit.owner(branch))
            .filter(|part| part.part.capacitance().is_some_and(|value| value > Farads(1e-8)))
        {
            report.error(
                [capacitor, chip],
                [switch],
                format!("{capacitor} is on the switch node {name} of {chip}, on the wrong side of {inductor}"),
            );
        }
        let Some((ripple, rated, sum)) = ripple(circuit, converter, inductor) else { continue };
        if !(0.02..=2.0).contains(&(ripple / rated)) && ripple.0 > 0.0 {
            let size = if ripple > rated { "small" } else { "large" };
            let message =
                format!("{inductor} is too {size}: the ripple is {sum} = {ripple}, and {chip} is rated {rated}");
            report.add(Severity::error_if(ripple > rated * 3.0), [inductor, chip], [switch], message);
        }
    }
}

fn ripple(circuit: &Analysis, converter: &Converter, inductor: &Component) -> Option<(Amps, Amps, String)> {
    let chip = &circuit.components[converter.owner];
    let (input, output) = (circuit.volts(converter.input)?.max, circuit.volts(converter.output?)?.nominal);
    let (frequency, henries) = (Hertz(chip.get(FactKind::SwitchingFrequency)?), inductor.part.inductance()?);
    let (low, high) = if converter.topology == Topology::Buck { (output, input) } else { (input, output) };
    let ripple = Amps(low.0 * (1.0 - low / high) / (frequency.0 * henries.0));
    let sum = format!("{low} × (1 - {low} / {high}) / ({frequency} × {henries})");
    Some((ripple, Amps(chip.get(FactKind::MaxCurrent)?), sum))
}
