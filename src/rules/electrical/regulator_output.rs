use crate::circuit::facts::FactKind;
use crate::circuit::{Severity, names};
use crate::rules::analysis::{Analysis, Basis, Kind, Voltage};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "regulator-output",
    reason: "A rail at another voltage than its name or the plan says misleads everything that was chosen for it.",
    test: "Vout = Vref × (1 + Rtop / Rbottom), or the fixed part's voltage, against the plan, the net's name or \
        an output connector's label. More than 6% apart is an error and more than 3% a warning. A Zener or \
        divider is held within 10% to a name that says only a voltage, a supply or a reference.",
    fix: "Change the divider or the part, or rename the net.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for (chip, converter) in circuit.converters() {
        let Some(output) = converter.output.filter(|&net| !circuit.is_ground(net)) else { continue };
        let Some((volts, how)) = &converter.set_point else {
            if converter.divider.is_some()
                && converter.fixed.is_none()
                && chip.get(FactKind::ReferenceVoltage).is_none()
            {
                report
                    .add(
                        Severity::Note,
                        [chip],
                        [output],
                        format!("the output of {chip} was not checked: its reference voltage is not known"),
                    )
                    .fix("Give `reference_voltage` in the part's facts.");
            }
            continue;
        };
        let labelled = |net| {
            circuit
                .ports(net)
                .filter(|(owner, _)| owner.is_outlet())
                .find_map(|(outlet, _)| circuit.label_voltage(outlet, net))
        };
        let Some((net, promise)) = circuit
            .wired(output)
            .into_iter()
            .find_map(|net| Some((net, circuit.promised(net).or_else(|| labelled(net))?)))
        else {
            continue;
        };
        // `12V` on a negative regulator's output leaves out only the sign.
        let off = (volts.abs() / promise.nominal.abs() - 1.0).abs();
        if off > 0.03 {
            let resistors = converter.divider_resistors(circuit);
            report.add(
                Severity::error_if(off > 0.06),
                [chip].into_iter().chain(resistors),
                [net],
                format!("{how}, but {}", promise.how),
            );
        }
    }
    for net in (0..circuit.nets.len()).filter(|&net| !circuit.is_rail(net)) {
        let is_claim = |promise: &Voltage| promise.basis == Basis::Plan || names::is_level(circuit.name(net));
        let Some((voltage, promise)) = circuit.volts(net).zip(circuit.promised(net).filter(is_claim)) else { continue };
        if (voltage.nominal / promise.nominal - 1.0).abs() > 0.1 && (voltage.nominal - promise.nominal).abs().0 > 0.15 {
            let parts = circuit
                .branches_at(net)
                .filter(|branch| branch.kind != Kind::Capacitor)
                .map(|branch| circuit.owner(branch));
            report.warning(
                parts,
                [net],
                format!("{} is not at its voltage: {}, but {}", circuit.name(net), voltage.how, promise.how),
            );
        }
    }
}
