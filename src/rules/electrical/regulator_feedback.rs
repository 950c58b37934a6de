use crate::circuit::facts::FactKind;
use crate::rules::analysis::{Analysis, Converter, Divider, Topology};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "regulator-feedback",
    reason: "A regulator that cannot see its output drives it as high as it can.",
    test: "The feedback pin is open, on ground, or senses the input or the switch node; or input and output are \
        one net.",
    fix: "Connect the feedback pin to the output, through its divider if the part is adjustable.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for (chip, converter) in circuit.converters() {
        if let Some(fault) = fault(circuit, converter) {
            let resistors = converter.divider_resistors(circuit);
            report.error(
                [chip].into_iter().chain(resistors),
                converter.feedback.or(converter.output),
                format!("{chip} cannot regulate: {fault}"),
            );
        }
    }
}

fn fault(circuit: &Analysis, converter: &Converter) -> Option<String> {
    if converter.output == Some(converter.input) && converter.topology != Topology::Boost {
        return Some(format!("its input and output are both on {}", circuit.name(converter.input)));
    }
    if converter.topology != Topology::Other && converter.output.is_some_and(|net| circuit.is_open(net)) {
        return Some("its output is not connected".into());
    }
    let feedback = converter.feedback.filter(|_| converter.topology != Topology::Other)?;
    // A fixed part with a separate output pin may not use its feedback pin at all.
    let chip = &circuit.components[converter.owner];
    let has_sense = chip.named(&["VOS", "VOUT", "OUT", "VO"]).is_some_and(|lead| Some(lead.net) != converter.switch);
    let is_adjustable = converter.fixed.is_none() && chip.get(FactKind::ReferenceVoltage).is_some();
    if !is_adjustable && has_sense {
        return None;
    }
    let sensed = match &converter.divider {
        _ if circuit.is_open(feedback) => return Some("its feedback pin is open".into()),
        _ if circuit.is_ground(feedback) => {
            return (!converter.floats()).then(|| "its feedback pin is on ground".into());
        }
        Some(Divider { top: None, .. }) if !circuit.is_rail(feedback) => {
            return Some("no resistor joins its feedback pin to the output".into());
        }
        Some(Divider { top: Some((_, sensed)), .. }) if !circuit.is_rail(feedback) => *sensed,
        _ => feedback,
    };
    let is_other_rail = converter.output.is_some_and(|output| {
        circuit.is_rail(sensed)
            && !circuit.reach_from(vec![output], |branch, net| circuit.passes_power(branch, net)).contains(&sensed)
    });
    (sensed == converter.input || Some(sensed) == converter.switch || is_other_rail)
        .then(|| format!("its feedback pin senses {}, not its output", circuit.name(sensed)))
}
