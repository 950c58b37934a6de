//! Behavioural models of supplies, regulators and loads.

use super::deck::Deck;
use super::network::{Network, Source};
use super::{Supply, tolerance};
use crate::circuit::facts::FactKind;
use crate::circuit::quantity::{Amps, Hertz, Seconds, Volts};
use crate::rules::{Component, Converter, EFFICIENCY, Kind, NetId, Topology};

const USUAL_ACCURACY: f64 = 0.02;
const USUAL_DROPOUT: f64 = 0.2;
const DIODE_DROP: f64 = 0.4;

/// Draws a current towards ground, and none once the node gets there.
pub(super) fn sink(deck: &mut Deck, node: &str, amps: Amps) {
    deck.add('b', format!("{node} 0 i={:e}*tanh(v({node})*20)", amps.0));
}

fn ranging(deck: &mut Deck, supply: &Supply) -> String {
    deck.between("", supply.nominal.0, supply.min.0, supply.max.0)
}

/// Holds `net` at its source's voltage while it delivers `load`. `fed` says whether a regulator's input is in the deck.
pub(super) fn source(deck: &mut Deck, network: &Network, net: NetId, load: Amps, fed: impl Fn(NetId) -> bool) {
    let node = network.node(net);
    let volts = match &network.sources[&net] {
        Source::Outside(supply) => ranging(deck, supply),
        Source::Assumed(supply, how) => {
            deck.assume(&supply.net, format!("at {} ({how})", supply.nominal));
            ranging(deck, supply)
        }
        Source::Regulator(chip, converter) => {
            let input = fed(converter.input).then(|| network.node(converter.input));
            regulator(deck, network, chip, converter, load, input.as_deref())
        }
    };
    deck.add('b', format!("{node} 0 v={volts}"));
}

/// The output as an expression: the set point, as far as the input allows.
fn regulator(
    deck: &mut Deck,
    network: &Network,
    chip: &Component,
    converter: &Converter,
    load: Amps,
    input: Option<&str>,
) -> String {
    let (analysis, name) = (network.analysis, chip.part.reference.as_str());
    let Some((set_point, how)) = &converter.set_point else { return "0".into() };
    let known = chip.get(FactKind::Accuracy).filter(|fraction| (0.0..0.5).contains(fraction));
    let accuracy = known.unwrap_or(USUAL_ACCURACY);
    // Each of the divider's two legs moves the part of the output that lies above the reference.
    let above = chip.get(FactKind::ReferenceVoltage).map_or(1.0, |reference| 1.0 - (reference / set_point.0).abs());
    let resistors = converter.divider_resistors(analysis);
    let divided = 2.0 * above * resistors.map(|resistor| tolerance(resistor.part)).fold(0.0, f64::max);
    let set = deck.within(name, set_point.0, accuracy + divided);
    let assumed = if known.is_some() { "" } else { "an assumed " };
    deck.assume(name, format!("as an ideal regulator within {assumed}{}% ({how})", (accuracy * 1e4).round() / 100.0));
    let Some(input) = input else {
        deck.assume(name, "with enough at its input, whose voltage is not known");
        return set;
    };

    let step = analysis.volts(converter.input).map_or(1.0, |voltage| (*set_point / voltage.nominal).abs().min(100.0));
    sink(deck, input, load * if converter.topology == Topology::Linear { 1.0 } else { step / EFFICIENCY });
    let rated = chip.get(FactKind::Dropout).unwrap_or(USUAL_DROPOUT);
    // A low-dropout regulator's pass transistor is a resistor when it is fully on.
    let share = chip
        .get(FactKind::MaxCurrent)
        .filter(|_| rated < 0.7 && load.0 > 0.0)
        .map_or(1.0, |most| (load.0 / most).clamp(0.1, 1.0));
    let dropout = rated * share;
    match converter.topology {
        Topology::Linear | Topology::Buck => {
            deck.assume(name, format!("with a dropout of {}", Volts(dropout)));
            if set_point.0 < 0.0 {
                format!("min(max({set},v({input})+{dropout:e}),0)")
            } else {
                format!("max(min({set},v({input})-{dropout:e}),0)")
            }
        }
        Topology::Boost => format!("max({set},v({input})-{DIODE_DROP})*tanh(abs(v({input}))*20)"),
        Topology::Other => format!("{set}*tanh(abs(v({input}))*20)"),
    }
}

/// A periodic source starts from its mean, so that the circuit starts settled. This is the step that takes it there.
pub(super) fn from_mean(offset: &str, period: Seconds) -> String {
    format!("pwl(0 {{{offset}}} {:e} 0)", period.0 * 1e-4)
}

/// Feeds a switching regulator's output with the current that its inductor or diode delivers, in continuous
/// conduction, which is the worst case. The loop only holds the mean. Gives the switching period.
pub(super) fn switcher(
    deck: &mut Deck,
    network: &Network,
    chip: &Component,
    converter: &Converter,
    load: Amps,
) -> Result<Seconds, String> {
    let (analysis, name) = (network.analysis, chip.part.reference.as_str());
    let stage = converter.output.zip(converter.switch).zip(converter.set_point.as_ref());
    let stage = stage.filter(|_| matches!(converter.topology, Topology::Buck | Topology::Boost));
    let ((output, switch), (volts, _)) = stage.ok_or_else(|| format!("the ripple of {name} has no model"))?;
    if converter.topology == Topology::Boost && load.0 <= 0.0 {
        return Err(format!("the ripple of {name} grows with its load, and none is given"));
    }
    let hertz = chip
        .get(FactKind::SwitchingFrequency)
        .filter(|hertz| *hertz > 0.0)
        .ok_or_else(|| format!("the switching frequency of {name} is not known"))?;
    let inductor = analysis
        .branches_at(switch)
        .find(|branch| branch.kind == Kind::Inductor)
        .map(|branch| analysis.owner(branch).part);
    let (inductor, henries) = inductor
        .and_then(|part| Some((part, part.inductance()?)))
        .ok_or_else(|| format!("{name} has no inductor with a value"))?;
    let henries = deck.within(&inductor.reference, henries.0, tolerance(inductor));
    let voltage = analysis.volts(converter.input).ok_or_else(|| format!("the input voltage of {name} is not known"))?;
    let upstream = analysis.reach_from(vec![converter.input], |branch, _| {
        analysis.is_rail(branch.from)
            && analysis.is_rail(branch.to)
            && branch.kind != Kind::Capacitor
            && !matches!(branch.kind, Kind::Resistor(_))
    });
    let input = match upstream.iter().find_map(|net| network.sources.get(net)) {
        Some(Source::Outside(supply)) => ranging(deck, supply),
        _ => deck.between("", voltage.nominal.0, voltage.min.0, voltage.max.0),
    };
    deck.assume(name, format!("as an ideal switch at {} in continuous conduction", Hertz(hertz)));

    let (node, held, period, out) = (network.node(output), deck.name('n'), 1.0 / hertz, volts.0);
    deck.add('v', format!("{held} 0 {out:e}"));
    // Kilohms at the switching frequency. A far larger one would drown millivolts in rounding at the shortest steps.
    deck.add('l', format!("{held} {node} {:e}", period * 1e3));
    let drop = if analysis.branches_at(switch).any(|branch| branch.kind == Kind::Diode) { DIODE_DROP } else { 0.0 };
    let edge = period * 1e-3;
    let mean = if converter.topology == Topology::Buck {
        let duty = format!("min(({out:e}+{drop})/({input}+{drop}),0.98)");
        let swing = format!("({out:e}+{drop})*(1-{duty})*{period:e}/{henries}");
        deck.add('i', format!("0 {node} pulse(0 {{{swing}}} 0 {{{duty}*{period:e}}} {{(1-{duty})*{period:e}-{edge:e}}} {edge:e} {period:e})"));
        format!("{swing}/2")
    } else {
        let off = format!("min({input}/({out:e}+{drop}),0.98)");
        let swing = format!("min({input}*(1-{off})*{period:e}/{henries},2*{:e}/{off})", load.0);
        let (delay, width) = (format!("{{(1-{off})*{period:e}}}"), format!("{{{off}*{period:e}-{edge:e}}}"));
        deck.add(
            'i',
            format!("0 {node} pulse(0 {{{:e}/{off}-{swing}/2}} {delay} {edge:e} {edge:e} {width} {period:e})", load.0),
        );
        deck.add('i', format!("0 {node} pulse(0 {{{swing}}} {delay} {edge:e} {width} {:e} {period:e})", edge * 1e-2));
        format!("{:e}", load.0)
    };
    deck.add('i', format!("{node} 0 {{{mean}}}"));
    deck.add('i', format!("0 {node} {}", from_mean(&mean, Seconds(period))));
    Ok(Seconds(period))
}
