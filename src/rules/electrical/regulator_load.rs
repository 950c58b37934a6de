use crate::circuit::Severity;
use crate::circuit::facts::FactKind;
use crate::circuit::quantity::{Amps, Watts};
use crate::rules::analysis::{Analysis, Topology};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "regulator-load",
    reason: "A regulator shuts down when its load is above its rating or its package cannot shed the heat.",
    test: "The known load against the rated current. For a linear part, P = (Vin - Vout) × I against what its \
        package sheds on ordinary copper with a rise of 100 K; two thirds of that is a warning. A radio's \
        peak current counts half towards heat.",
    fix: "Use a larger package or a switching regulator, or lower the input voltage.",
    check,
};

/// Kelvins per watt from junction to air, by a part of the footprint's name.
const PACKAGES: &[(&str, f64)] = &[
    ("SOT-223", 65.0),
    ("SOT-23", 200.0),
    ("SC-70", 280.0),
    ("SOT-353", 280.0),
    ("SOT-89", 110.0),
    ("TO-92", 160.0),
    ("TO-252", 50.0),
    ("TO-263", 35.0),
    ("TO-220", 50.0),
];

fn check(circuit: &Analysis, report: &mut Report) {
    let has_heat_sink = circuit.components.iter().any(|part| part.says(&["heatsink", "heat sink"]));
    for (chip, converter) in circuit.converters() {
        let Some(output) = converter.output.filter(|&net| net != converter.input) else { continue };
        let (load, name) = (circuit.demand(output), circuit.name(output));
        let rated = chip.get(FactKind::MaxCurrent).map(Amps).filter(|_| converter.topology != Topology::Boost);
        if let Some(rated) = rated.filter(|rated| load > *rated * 1.02) {
            report.error([chip], [output], format!("{chip} is rated {rated} and the loads on {name} draw {load}"));
            continue;
        }
        let package = PACKAGES.iter().find(|(package, _)| chip.part.footprint.contains(package));
        let Some(((package, resistance), drop)) = package.zip(circuit.rail_difference(converter.input, output)) else {
            continue;
        };
        let is_radio = |reference: &str| {
            circuit.chips().any(|chip| chip.part.reference == reference && chip.says(&["rf_", "espressif"]))
        };
        let peaks: Amps =
            circuit.loads(name).iter().filter(|load| is_radio(&load.reference)).filter_map(|load| load.active).sum();
        let (current, limit) = (load - peaks * 0.5, Watts(100.0 / resistance));
        let power = drop.abs() * current;
        if converter.topology == Topology::Linear && power > limit * 0.67 {
            let message =
                format!("{chip} dissipates {} × {current} = {power}, and a {package} sheds about {limit}", drop.abs());
            let may_be_cooled = *package == "TO-220" && (has_heat_sink || power < limit * 2.0);
            report.add(Severity::error_if(power > limit && !may_be_cooled), [chip], [output], message);
        }
    }
}
