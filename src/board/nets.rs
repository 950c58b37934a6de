//! What each net carries: its duty, its current and its voltage.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::piece::Design;
use crate::circuit::facts::FactKind;
use crate::circuit::quantity::{Amps, Volts};
use crate::circuit::{Circuit, Finding, Part, Pin, PinRole, Role, Terminal, names};
use crate::geometry::Nm;
use crate::rules::{Analysis, Regulator, Topology};

/// Assumed of a load outside the board of which nothing is known.
const UNKNOWN_LOAD: f64 = 1.5;
/// Around the nets beyond an isolation barrier, where the footprints leave room for it.
const ISOLATION_GAP: Nm = Nm::from_mm(1.5);
/// Between the mains and anything else, where the footprints leave room for it.
pub const MAINS_GAP: Nm = Nm::from_mm(2.5);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Duty {
    #[default]
    Signal,
    Ground,
    Rail,
    /// The node that a converter chops.
    Switched,
    Usb,
}

#[derive(Debug, Clone, Default)]
pub struct Net {
    pub duty: Duty,
    pub amps: f64,
    pub pins: usize,
    /// The gap that its voltage asks for.
    pub insulation: Nm,
    /// On the far side of an isolation barrier.
    pub isolated: bool,
}

/// By KiCad's name.
pub type Nets = BTreeMap<String, Net>;

/// IPC-2221's gap between coated outer conductors.
fn gap_for(voltage: Volts) -> Nm {
    let steps = [(100.0, 0.0), (150.0, 0.2), (300.0, 0.4), (500.0, 0.8)];
    let listed = steps.into_iter().find(|(most, _)| voltage.0.abs() <= *most);
    Nm::from_mm(listed.map_or(0.8 + (voltage.0.abs().min(5e3) - 500.0) * 0.00305, |(_, gap)| gap))
}

fn is_mains(net: &str) -> bool {
    let mains = |word: &String| {
        ["MAINS", "LIVE", "NEUTRAL", "230V", "230VAC", "240VAC", "120VAC", "110VAC", "220VAC"].contains(&&**word)
    };
    names::words_of(net).iter().any(mains) || ["AC_L", "AC_N", "ACL", "ACN"].contains(&&*net.to_uppercase())
}

/// The nets that meet the circuit's main ground only through optocouplers, isolators or transformers.
fn isolated<'a>(circuit: &Circuit, members: &BTreeMap<&'a str, Vec<Terminal>>) -> BTreeSet<&'a str> {
    let isolates = |part: &&Part| {
        let says = part.description.to_lowercase();
        matches!(part.role(), Role::Optocoupler | Role::Transformer)
            || part.library().starts_with("Isolator")
            || says.contains("isolated") && !says.contains("non-isolated") && part.role().is_ic()
    };
    let (barriers, others): (Vec<_>, Vec<_>) = circuit.parts.iter().partition(isolates);
    let names = members.keys().copied().collect_vec();
    let nets =
        |part: &Part| part.pins.iter().filter_map(|pin| names.binary_search(&pin.net.as_deref()?).ok()).collect_vec();
    let mut domains = UnionFind::new(names.len());
    for (a, b) in others.into_iter().flat_map(|part| nets(part).into_iter().tuple_windows()) {
        domains.union(a, b);
    }
    let sizes =
        names.iter().enumerate().map(|(net, name)| (domains.find(net), members[name].len())).into_grouping_map().sum();
    let weight = |net: &usize| (names::is_ground(names[*net]), sizes[&domains.find(*net)]);
    let main = (0..names.len()).max_by_key(weight).map(|net| domains.find(net));
    let beyond = barriers.into_iter().flat_map(nets).map(|net| domains.find(net));
    let beyond: BTreeSet<_> = beyond.filter(|domain| Some(*domain) != main && sizes[domain] > 2).collect();
    names.iter().enumerate().filter(|(net, _)| beyond.contains(&domains.find(*net))).map(|(_, name)| *name).collect()
}

pub fn survey(design: &Design, findings: &mut Vec<Finding>) -> Nets {
    let (circuit, members) = (design.circuit, design.circuit.nets());
    let analysis = Analysis::new(circuit, &[], &[]);
    let roles: BTreeMap<&str, Role> = circuit.parts.iter().map(|part| (&*part.reference, part.role())).collect();
    let role = |terminal: &Terminal| roles[&*terminal.part.reference];
    let isolated = isolated(circuit, &members);
    let (regulators, mut nets) = (analysis.regulators(), BTreeMap::new());
    for (&name, pins) in &members {
        let has = |test: &dyn Fn(Role, PinRole) -> bool| pins.iter().any(|pin| test(role(pin), pin.pin.role()));
        let powers = has(&|role, pin| role.is_ic() && matches!(pin, PinRole::Supply | PinRole::PowerOutput));
        let chopped = has(&|role, _| role == Role::Inductor)
            && has(&|role, _| role.is_transistor() || role.is_regulator() || role == Role::Charger || role == Role::Ic)
            && !pins.iter().any(|pin| {
                role(pin).is_capacitor()
                    && pin.part.pins.iter().any(|end| end.net.as_deref().is_some_and(names::is_ground))
            });
        let duty = match () {
            () if names::is_ground(name) => Duty::Ground,
            () if chopped || regulators.iter().any(|regulator| regulator.switch == Some(name)) => Duty::Switched,
            () if names::is_rail(name) || circuit.declared_rails.contains(name) || powers => Duty::Rail,
            () if has(&|_, pin| matches!(pin, PinRole::UsbPlus | PinRole::UsbMinus)) => Duty::Usb,
            () => Duty::Signal,
        };
        // Nobody knows what a relay will switch, so its contacts are kept as far apart as the mains.
        let contact = has(&|role, _| role == Role::Relay)
            && pins.iter().all(|pin| matches!(role(pin), Role::Relay | Role::Connector | Role::Fuse));
        let insulation = match is_mains(name) || contact && duty == Duty::Signal {
            true => MAINS_GAP,
            false if isolated.contains(name) => ISOLATION_GAP,
            false => analysis.voltage(name).map_or(Nm(0), |voltage| gap_for(voltage.max)),
        };
        let switches_load = has(&|role, _| matches!(role, Role::Connector | Role::Motor))
            && pins.iter().any(|pin| role(pin).is_transistor() && ["D", "C"].iter().any(|name| pin.pin.is_named(name)))
            && !has(&|role, _| role == Role::Resistor);
        let assumed =
            contact || switches_load || pins.iter().any(|pin| pin.part.footprint.starts_with("TerminalBlock"));
        let amps =
            analysis.current(name).map_or(0.0, |current| current.0).max(if assumed { UNKNOWN_LOAD } else { 0.0 });
        nets.insert(name, Net { duty, amps, pins: pins.len(), insulation, isolated: isolated.contains(name) });
    }

    // What leaves by a power connector is unknown, so it is taken to be all that the regulator can give.
    let is_outlet =
        |pin: &Terminal| role(pin) == Role::Connector && (pin.part.pins.len() <= 3 || pin.part.symbol.contains("USB"));
    for (regulator, output) in regulators.iter().filter_map(|regulator| Some((regulator, regulator.output?))) {
        let rated = analysis.fact(regulator.part, FactKind::MaxCurrent).map(|fact| Amps(fact.value));
        if let Some(rated) =
            rated.or(Amps::find(&regulator.part.description)).filter(|_| members[output].iter().any(is_outlet))
        {
            // A boost converter is rated by its switch, which carries the input current.
            nets.entry(output)
                .and_modify(|net| net.amps = net.amps.max(rated.0.min(5.0) / step_up(regulator, &analysis)));
        }
    }
    let mut stated = Vec::new();
    for current in &design.intent.currents {
        let plain = |name: &str| name.trim().trim_start_matches('+').to_uppercase();
        match nets.iter_mut().find(|(name, _)| plain(name) == plain(&current.net)) {
            Some((name, net)) => {
                net.amps = current.amps.max(analysis.current(name).map_or(0.0, |load| load.0));
                stated.push(*name);
            }
            None => findings.push(super::unmatched("a current for the net", &current.net)),
        }
    }
    let paths = paths(&analysis, &regulators, &nets);
    for &(from, to, factor) in paths.iter().cycle().take(4 * paths.len()).filter(|(_, to, _)| !stated.contains(to)) {
        let amps = nets[from].amps * factor;
        nets.entry(to).and_modify(|net| net.amps = net.amps.max(amps));
    }

    let on_board = |name: &str| design.net_of(members[name][0].part, &members[name][0].pin.number).to_owned();
    nets.into_iter().map(|(name, net)| (on_board(name), net)).collect()
}

/// By how much a regulator's input current exceeds its output current, at most.
fn step_up(regulator: &Regulator, analysis: &Analysis) -> f64 {
    let voltages = [regulator.input, regulator.output].map(|net| analysis.voltage(net?));
    match voltages {
        [Some(input), Some(output)] if regulator.topology == Topology::Boost => {
            (output.max.0 / input.min.0.max(0.5)).max(1.0)
        }
        _ => 1.0,
    }
}

/// From which net to which a current goes on, and by what factor: through parts in series, back from a regulator's
/// output, and from a motor driver's supply to its outputs.
fn paths<'a>(
    analysis: &Analysis<'a>,
    regulators: &[Regulator<'a>],
    nets: &BTreeMap<&str, Net>,
) -> Vec<(&'a str, &'a str, f64)> {
    let mut paths = Vec::new();
    for regulator in regulators {
        let feeds =
            regulator.output.into_iter().cartesian_product([regulator.input, regulator.switch].into_iter().flatten());
        paths.extend(feeds.map(|(output, feed)| (output, feed, step_up(regulator, analysis))));
    }
    // A boost converter's diode would lead the input current round to the output again.
    let own_switch =
        |net: &str| regulators.iter().any(|regulator| regulator.switch == Some(net) && regulator.output.is_some());
    for part in &analysis.circuit.parts {
        let on = |test: &dyn Fn(&Pin, &Net) -> bool| {
            let own = part.pins.iter().filter_map(|pin| Some((pin, pin.net.as_deref()?)));
            let own =
                own.filter(|(pin, net)| nets[net].duty != Duty::Ground && !own_switch(net) && test(pin, &nets[net]));
            own.map(|(_, net)| net).unique().collect_vec()
        };
        let series = match part.role() {
            Role::Inductor | Role::Fuse | Role::Bridge => on(&|_, _| true),
            Role::Diode | Role::Schottky => on(&|_, net| net.duty != Duty::Signal || net.pins == 2),
            Role::Resistor if part.resistance().is_some_and(|value| value.0 < 0.5) => on(&|_, _| true),
            Role::Nmos | Role::Pmos => on(&|pin, _| !pin.is_named("G")),
            _ if part.library() == "Driver_Motor" => {
                on(&|pin, _| pin.plain_name().contains("OUT") || pin.is_named("VM"))
            }
            _ => Vec::new(),
        };
        paths.extend(series.iter().cartesian_product(&series).map(|(from, to)| (*from, *to, 1.0)));
    }
    paths
}
