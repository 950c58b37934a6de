//! BRINGUP.md: what to measure where on the first board, and what to expect.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::markdown::table;
use super::overview::volts;
use super::regions::Page;
use crate::circuit::quantity::Amps;
use crate::circuit::{Role, Terminal, names};
use crate::requirements::{Check, Condition, Filter, Measure, Mode, Requirement, Status, Verdict};
use crate::rules::{Analysis, Basis, Voltage};

/// The easiest place to put a probe on each net.
struct Probes<'a>(BTreeMap<&'a str, Vec<Terminal<'a>>>);

impl Probes<'_> {
    fn at(&self, net: &str) -> String {
        let reach = |terminal: &&Terminal| match terminal.part.role() {
            Role::TestPoint => 0,
            // A probe slips on the fine pins of a USB socket.
            Role::Connector if !terminal.part.symbol.contains("USB") => 1,
            Role::Capacitor | Role::PolarisedCapacitor => 2,
            role if !role.is_ic() && role != Role::Connector => 3,
            _ => 4,
        };
        match self.0.get(net).and_then(|terminals| terminals.iter().min_by_key(reach)) {
            Some(Terminal { part, pin }) => format!("{net} at {} pin {}", part.reference, pin.number),
            None => net.to_owned(),
        }
    }
}

pub(super) fn write(page: Page, analysis: &Analysis, requirements: &[Requirement], verdicts: &[Verdict]) -> Page {
    let probes = Probes(analysis.circuit.nets());
    let required = |rail: &str| {
        requirements.iter().find_map(|requirement| match &requirement.check {
            Check::Supply { net, voltage } if net == rail => Some((true, voltage.clone())),
            Check::RailVoltage { net, expect } if net == rail => Some((false, expect.clone())),
            _ => None,
        })
    };
    let has_supplies = requirements.iter().any(|requirement| matches!(requirement.check, Check::Supply { .. }));
    let is_input = |(net, voltage): &(&str, &Voltage)| {
        let enters =
            probes.0[net].iter().any(|terminal| matches!(terminal.part.role(), Role::Connector | Role::Battery));
        let is_made = matches!(voltage.basis, Basis::Regulator | Basis::Network);
        required(net).map_or(!has_supplies && enters && !is_made, |(is_supply, _)| is_supply)
    };
    let (inputs, made): (Vec<_>, Vec<_>) =
        analysis.rails().filter(|(net, _)| probes.0.contains_key(net)).partition(is_input);
    let expected =
        |net: &str, voltage: &Voltage| required(net).map_or_else(|| volts(voltage), |(_, expected)| expected);

    let ground = probes.0.iter().filter(|(net, _)| names::is_ground(net)).max_by_key(|(_, pins)| pins.len());
    let unpowered = inputs
        .iter()
        .chain(&made)
        .map(|(net, _)| [probes.at(net), "no short: above 10 Ω once the capacitors have charged".into()]);
    let unpowered = format!(
        "Look for solder bridges, and check the direction of every chip, diode and electrolytic capacitor. \
         Then measure each rail's resistance to ground.\n\n{}",
        table(
            ["Where", "Expected"],
            ground
                .map(|(net, _)| [probes.at(net), "the reference for every measurement".into()])
                .into_iter()
                .chain(unpowered)
        ),
    );
    let supply = |(net, voltage): &(&str, &Voltage)| {
        // Only the board's own parts: what a rail must be able to deliver is not connected yet.
        let mut loads = analysis.loads(net);
        loads.retain(|load| analysis.circuit.part(&load.reference).is_some_and(|part| part.role() != Role::Connector));
        let known: Amps = loads.iter().filter_map(|load| load.active).sum();
        let unknown = loads.iter().filter(|load| load.active.is_none()).map(|load| &load.reference).join(", ");
        let draw = if unknown.is_empty() { format!("up to {known}") } else { format!("up to {known}, plus {unknown}") };
        [probes.at(net), expected(net, voltage), (known * 2.0).max(Amps(0.1)).to_string(), draw]
    };
    let rail = |(net, voltage): &(&str, &Voltage)| [probes.at(net), expected(net, voltage)];

    let status = |requirement: &Requirement| {
        verdicts.iter().find(|verdict| verdict.id == requirement.id).map(|verdict| verdict.status)
    };
    let is_left = |requirement: &&Requirement| {
        matches!(requirement.check, Check::Bench { .. }) || status(requirement) == Some(Status::Bench)
    };
    let is_measurable = |requirement: &&Requirement| {
        matches!(
            requirement.check,
            Check::Simulated { .. } | Check::CurrentBudget { .. } | Check::RailCurrent { .. } | Check::Formula { .. }
        )
    };
    let (left, computed): (Vec<_>, Vec<_>) = requirements.iter().partition(is_left);
    let tests = |requirements: Vec<&Requirement>| {
        table(
            ["Id", "Requirement", "Do", "Where", "Expected"],
            requirements.into_iter().map(|requirement| bench_test(requirement, &probes)),
        )
    };
    page.region("unpowered", "Before power", unpowered.trim_end())
        .region(
            "supplies",
            "Apply power, with nothing else connected",
            &table(["Where", "Voltage", "Current limit", "Expected draw"], inputs.iter().map(supply)),
        )
        .region("rails", "Measure the rails", &table(["Where", "Expected"], made.iter().map(rail)))
        .region("bench", "Requirements that only the bench can settle", &tests(left))
        .region(
            "confirm",
            "Computed requirements to confirm",
            &tests(computed.into_iter().filter(is_measurable).collect()),
        )
}

fn bench_test(Requirement { id, text, check, .. }: &Requirement, probes: &Probes) -> [String; 5] {
    let (procedure, expected) = match check {
        Check::Bench { procedure, at, expected } => {
            return [id.clone(), text.clone(), procedure.clone(), probes.at(at), expected.clone()];
        }
        Check::Supply { voltage, .. } => (format!("Run the board from {voltage}."), "it works throughout".into()),
        Check::RailVoltage { expect, .. } => {
            ("Measure the DC voltage, unloaded and at full load.".into(), expect.clone())
        }
        Check::RailCurrent { current, .. } => {
            (format!("Draw {current} for ten minutes."), "the voltage holds and nothing overheats".into())
        }
        Check::CurrentBudget { mode, max, .. } => {
            let state = if *mode == Mode::Sleep { "asleep" } else { "running" };
            (
                format!("Measure the supply current with the board {state}."),
                format!("at most {}", max.trim_start_matches(['<', '=', ' '])),
            )
        }
        Check::Simulated { measure, expect, .. } => (procedure(measure), expect.clone()),
        Check::Formula { expect, .. } => ("Measure it.".into(), expect.clone()),
        _ => ("Inspect the board.".into(), "as required".into()),
    };
    let steps = check.conditions().iter().map(set_up).chain([procedure]).join(" ");
    [id.clone(), text.clone(), steps, check.nets().into_iter().unique().map(|net| probes.at(net)).join("; "), expected]
}

fn set_up(condition: &Condition) -> String {
    match condition {
        Condition::Hold { net, voltage } => format!("Hold {net} at {voltage}."),
        Condition::Load { net, value } => format!("Load {net} with {value}."),
        Condition::Press { net } => format!("Close the switch on {net}."),
        Condition::Step { net, from, to } => format!("Step {net} from {from} to {to}."),
        Condition::Square { net, low, high, frequency } => {
            format!("Drive {net} with a {frequency} square wave from {low} to {high}.")
        }
    }
}

fn procedure(measure: &Measure) -> String {
    match measure {
        Measure::Voltage { net } => format!("Measure the DC voltage of {net}."),
        Measure::Current { part } => {
            format!("Measure the current in each {part}, from the voltage across a resistor in series.")
        }
        Measure::Gain { input, output, frequency } => {
            format!("Feed {input} a small {frequency} sine and compare {output} with it.")
        }
        Measure::Attenuation { input, output, frequency } => {
            format!("Feed {input} a small sine, and compare {output} at {frequency} with {output} in the pass band.")
        }
        Measure::CornerFrequency { input, output, filter } => {
            let direction = if *filter == Filter::LowPass { "up" } else { "down" };
            format!("Sweep a small sine on {input} {direction} from the pass band until {output} falls to 71%.")
        }
        Measure::Ripple { net } => {
            format!("Measure {net} peak to peak, with a 20 MHz limit and a short ground spring.")
        }
        Measure::RiseTime { output } => format!("Time {output} from 10% to 90% of its swing."),
        Measure::Delay { output, threshold } => {
            format!("Time from the step until {output} crosses {}.", threshold.as_deref().unwrap_or("half its swing"))
        }
    }
}
