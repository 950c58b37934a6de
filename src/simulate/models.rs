//! Generic models of passives, semiconductors and amplifiers, from each part's value and facts.

use super::deck::Deck;
use super::network::Network;
use super::tolerance;
use crate::circuit::facts::FactKind;
use crate::circuit::quantity::{Farads, Hertz, Ohms, Seconds, Volts};
use crate::circuit::{Amplifier, PinKind, Role};
use crate::rules::{Branch, Component, Kind};

const THERMAL_VOLTS: f64 = 0.025_865;
const WIRE_OHMS: f64 = 0.01;
const LED_OHMS: f64 = 10.0;

/// How a branch is to be modelled in one test.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub closed: bool,
    /// Capacitors get the losses that decide ripple.
    pub lossy: bool,
    /// Tolerances count; far from the probe they would only add runs.
    pub varies: bool,
}

/// Adds a branch whose `from` end is at the node `from`. Fails, saying what is lacking, if it has no model.
pub(super) fn branch(
    deck: &mut Deck,
    network: &Network,
    branch: &Branch,
    from: &str,
    setting: Setting,
) -> Result<(), String> {
    let owner = network.analysis.owner(branch);
    let (part, to) = (owner.part, network.node(branch.to));
    let name = part.reference.as_str();
    let unreadable = || format!("the value of {name}, \"{}\", is not a number", part.value);
    let value =
        |deck: &mut Deck, nominal: f64| deck.within(name, nominal, if setting.varies { tolerance(part) } else { 0.0 });
    let rest = match branch.kind {
        Kind::Resistor(Some(ohms)) => ('r', format!("{{{}}}", value(deck, ohms.0.max(1e-4)))),
        Kind::Resistor(None) if branch.role == Role::Potentiometer => return Err(format!("{name} is adjustable")),
        Kind::Resistor(None) if branch.role == Role::VariableResistor => {
            deck.assume(name, "at its nominal resistance");
            ('r', format!("{:e}", part.resistance().ok_or_else(unreadable)?.0.max(1e-4)))
        }
        Kind::Resistor(None) => return Err(unreadable()),
        Kind::Capacitor if setting.lossy => {
            let (farads, resistance) = lossy(deck, owner, part.capacitance().ok_or_else(unreadable)?);
            let (inner, farads) = (deck.name('n'), value(deck, farads.0));
            deck.add('r', format!("{from} {inner} {:e}", resistance.0));
            deck.add('c', format!("{inner} {to} {{{farads}}}"));
            return Ok(());
        }
        Kind::Capacitor => ('c', format!("{{{}}}", value(deck, part.capacitance().ok_or_else(unreadable)?.0))),
        Kind::Inductor => {
            let (inner, henries) = (deck.name('n'), value(deck, part.inductance().ok_or_else(unreadable)?.0));
            deck.add('r', format!("{from} {inner} {WIRE_OHMS}"));
            deck.add('l', format!("{inner} {to} {{{henries}}}"));
            return Ok(());
        }
        Kind::Link => {
            deck.assume(name, "as a wire");
            ('r', WIRE_OHMS.to_string())
        }
        Kind::Contact if setting.closed => ('r', WIRE_OHMS.to_string()),
        Kind::Contact | Kind::Clamp | Kind::Crystal | Kind::Cell => return Ok(()),
        Kind::Coil => {
            let ohms = Ohms::find(&part.value).ok_or_else(|| format!("the resistance of {name} is not known"))?;
            ('r', format!("{:e}", ohms.0.max(1e-4)))
        }
        Kind::Diode if branch.role == Role::Reference => return shunt_reference(deck, network, branch, from),
        Kind::Diode => ('d', diode(deck, owner, branch.role)?),
        Kind::Channel(Some(control)) => {
            transistor(deck, owner, [from, &network.node(control), &to]);
            return Ok(());
        }
        Kind::Channel(None) => return Err(format!("{name} has no model")),
    };
    deck.add(rest.0, format!("{from} {to} {}", rest.1));
    Ok(())
}

/// What is left of a capacitor under bias, and its series resistance.
fn lossy(deck: &mut Deck, capacitor: &Component, farads: Farads) -> (Farads, Ohms) {
    let (part, text) = (capacitor.part, capacitor.part.value.to_lowercase());
    let is_ceramic = capacitor.role == Role::Capacitor;
    let usual = match () {
        () if is_ceramic => 0.005,
        () if text.contains("poly") => 0.025,
        () if part.footprint.contains("Tantalum") => (15e-6 / farads.0).clamp(0.1, 3.0),
        () => (30e-6 / farads.0).clamp(0.02, 3.0),
    };
    let stated = Ohms::find(&part.value).filter(|ohms| ohms.0 > 0.0);
    if stated.is_none() && farads.0 >= 1e-6 {
        deck.assume(&part.reference, format!("with a usual ESR of {} (the value may state one)", Ohms(usual)));
    }
    let is_derated = is_ceramic && farads.0 > 1e-6;
    if is_derated {
        deck.assume(&part.reference, "with 60% of the capacitance left under bias");
    }
    (farads * if is_derated { 0.6 } else { 1.0 }, stated.unwrap_or(Ohms(usual)))
}

fn diode(deck: &mut Deck, diode: &Component, role: Role) -> Result<String, String> {
    let name = diode.part.reference.as_str();
    let parameters = match role {
        Role::Led | Role::Optocoupler => {
            let forward = diode.led_voltage();
            deck.assume(name, format!("as a generic LED with {forward} at 10 mA"));
            // The ideality grows with the voltage, which keeps the saturation current within what ngspice takes.
            let junction = (forward.0 - 0.01 * LED_OHMS).max(0.5);
            format!("is={:e} n={junction} rs={LED_OHMS}", 0.01 * (-1.0 / THERMAL_VOLTS).exp())
        }
        Role::Zener => {
            let breakdown =
                diode.get(FactKind::ZenerVoltage).ok_or_else(|| format!("the voltage of {name} is not known"))?;
            deck.assume(name, format!("as a generic {} ±5% Zener diode", Volts(breakdown)));
            format!("is=1e-12 rs=5 ibv=5e-3 bv={{{}}}", deck.within(name, breakdown, 0.05))
        }
        role => {
            // A diode is built so that its rated current gives about the same drop whatever its size.
            let rated = diode.get(FactKind::MaxCurrent).filter(|amps| *amps > 0.0).unwrap_or(1.0);
            deck.assume(
                name,
                if role == Role::Schottky { "as a generic Schottky diode" } else { "as a generic silicon diode" },
            );
            let (saturation, ideality) = if role == Role::Schottky { (2e-6 * rated, 1.1) } else { (5e-9, 1.8) };
            format!("is={saturation:e} n={ideality} rs={:e}", 0.1 / rated)
        }
    };
    Ok(deck.model(format!("d({parameters})")))
}

fn shunt_reference(deck: &mut Deck, network: &Network, branch: &Branch, anode: &str) -> Result<(), String> {
    let chip = network.analysis.owner(branch);
    let volts =
        chip.get(FactKind::ReferenceVoltage).or(chip.get(FactKind::OutputVoltage)).or(chip.get(FactKind::ZenerVoltage));
    let volts = volts.ok_or_else(|| format!("the voltage of {chip} is not known"))?;
    deck.assume(&chip.part.reference, format!("as an ideal {} shunt reference", Volts(volts)));
    let volts = deck.within(&chip.part.reference, volts, chip.get(FactKind::Accuracy).unwrap_or(0.01));
    let sensed = network.nets_of(branch).last().map(|net| network.node(*net)).unwrap_or_default();
    let cathode = network.node(branch.to);
    deck.add('b', format!("{cathode} {anode} i=10*max(v({sensed},{anode})-{volts},0)*tanh(v({cathode},{anode}))"));
    Ok(())
}

fn transistor(deck: &mut Deck, transistor: &Component, [drain, gate, source]: [&str; 3]) {
    let name = transistor.part.reference.as_str();
    let rated = transistor.get(FactKind::MaxCurrent).map(f64::abs).filter(|amps| *amps > 0.0).unwrap_or(0.5);
    if matches!(transistor.role, Role::Npn | Role::Pnp) {
        let gain = if transistor.says(&["darlington"]) { 2000 } else { 150 };
        deck.assume(name, format!("as a generic transistor with a current gain of {gain}"));
        let kind = if transistor.role == Role::Npn { "npn" } else { "pnp" };
        let model =
            deck.model(format!("{kind}(is=1e-14 bf={gain} br=5 vaf=100 rc={:e} cje=10p cjc=5p tf=0.5n)", 0.1 / rated));
        deck.add('q', format!("{drain} {gate} {source} {model}"));
    } else {
        let threshold = transistor.get(FactKind::GateVoltageOn).map_or(1.5, |on| (on.abs() * 0.4).min(3.5));
        deck.assume(name, format!("as a generic MOSFET with a threshold of {}", Volts(threshold)));
        let (kind, sign) = if transistor.role == Role::Nmos { ("nmos", 1.0) } else { ("pmos", -1.0) };
        let model = deck.model(format!("{kind}(level=1 vto={} kp={:e} lambda=0.01)", threshold * sign, 2.0 * rated));
        deck.add('m', format!("{drain} {gate} {source} {source} {model}"));
        deck.add('c', format!("{gate} {source} {:e}", 100e-12 * rated));
    }
}

/// The shortest edge for which an amplifier's model holds. An op-amp slews about 0.5 V/µs for each megahertz.
pub(super) fn shortest_time(chip: &Component) -> Seconds {
    let bandwidth = chip.get(FactKind::GainBandwidth).filter(|hertz| *hertz > 0.0).unwrap_or(1e6);
    Seconds(if chip.role == Role::Comparator { 5e-6 } else { 20.0 / bandwidth })
}

/// One pole, a gain of 10⁵ and an output that stays between the supplies.
pub(super) fn amplifier(deck: &mut Deck, network: &Network, chip: &Component, unit: Amplifier) {
    let Some((high, low)) = network.supplies_of(chip) else { return };
    let [plus, minus, output] = [unit.plus, unit.minus, unit.output].map(|pin| network.node(chip.net_of(pin)));
    let (high, low) = (network.node(high), network.node(low));
    let is_comparator = chip.role == Role::Comparator;
    let is_rail_to_rail = is_comparator
        || chip.says(&["rail-to-rail", "rail to rail", "rrio", "rro", "cmos", "low-power op amp", "zero-drift"]);
    let swings_low = chip.says(&["single supply", "single-supply", "lm358", "lm324", "lm2904", "lm2902", "lm321"]);
    let (below_top, above_bottom) = match () {
        () if is_rail_to_rail => (0.02, 0.02),
        () if swings_low => (1.5, 0.02),
        // Only a part that is known to need the room is denied it.
        () if chip.get(FactKind::SupplyMin).is_some_and(|volts| volts >= 4.5) || chip.says(&["jfet", "j-fet"]) => {
            (1.5, 1.5)
        }
        () => (0.1, 0.1),
    };
    let bandwidth =
        chip.get(FactKind::GainBandwidth).filter(|hertz| *hertz > 0.0).unwrap_or(if is_comparator { 1e9 } else { 1e6 });
    let assumption = match is_comparator {
        true => "as an ideal comparator".into(),
        false => format!(
            "as a generic op-amp with {} of gain-bandwidth that swings to {} below its supply",
            Hertz(bandwidth),
            Volts(below_top)
        ),
    };
    deck.assume(&chip.part.reference, assumption);

    let (inner, stage) = (deck.name('n'), deck.name('n'));
    let middle = format!("(v({high})+v({low}))/2");
    let (top, bottom) =
        (format!("max(v({high})-{below_top},{middle})"), format!("min(v({low})+{above_bottom},{middle})"));
    deck.add('g', format!("0 {inner} {plus} {minus} 1e-3"));
    deck.add('c', format!("{inner} 0 {:e}", 1e-3 / (std::f64::consts::TAU * bandwidth)));
    deck.add(
        'b',
        format!("{inner} 0 i=1e-8*(v({inner})-{middle})+10*(max(v({inner})-{top},0)+min(v({inner})-{bottom},0))"),
    );
    if unit.output.kind == PinKind::OpenCollector {
        let on = format!("max({middle}-v({inner}),0)/max({middle}-{bottom},0.1)");
        deck.add('b', format!("{output} {low} i=0.025*v({output},{low})*{on}"));
    } else {
        deck.add('e', format!("{stage} 0 {inner} 0 1"));
        deck.add('r', format!("{stage} {output} 30"));
    }
}
