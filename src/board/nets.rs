//! What each net carries, and the net class that follows from it.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::piece::{Design, Piece};
use super::profile::Profile;
use crate::circuit::quantity::{Amps, Volts};
use crate::circuit::{Finding, PinRole, Role, Terminal, names};
use crate::geometry::Nm;
use crate::kicad::board::PadKind;
use crate::rules::Analysis;

const TEMPERATURE_RISE: f64 = 10.0;
const MILS_PER_OUNCE: f64 = 1.378;
/// Between the mains and anything else, where the footprints leave room for it.
const MAINS_GAP: Nm = Nm::from_mm(2.5);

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
}

/// By KiCad's name.
pub type Nets = BTreeMap<String, Net>;

/// IPC-2221's width for an outer layer and a rise of 10 K, rounded up to 0.05 mm.
pub fn width_for(current: Amps, copper_oz: f64) -> Nm {
    let section = (current.0 / (0.048 * TEMPERATURE_RISE.powf(0.44))).powf(1.0 / 0.725);
    Nm::from_mm((section / (MILS_PER_OUNCE * copper_oz) * 0.0254 / 0.05).ceil() * 0.05)
}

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

pub fn survey(design: &Design, findings: &mut Vec<Finding>) -> Nets {
    let (circuit, members) = (design.circuit, design.circuit.nets());
    let analysis = Analysis::new(circuit, &[], &[]);
    let roles: BTreeMap<&str, Role> = circuit.parts.iter().map(|part| (&*part.reference, part.role())).collect();
    let role = |terminal: &Terminal| roles[&*terminal.part.reference];
    let mut nets = BTreeMap::new();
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
            () if chopped => Duty::Switched,
            () if names::is_rail(name) || circuit.declared_rails.contains(name) || powers => Duty::Rail,
            () if has(&|_, pin| matches!(pin, PinRole::UsbPlus | PinRole::UsbMinus)) => Duty::Usb,
            () => Duty::Signal,
        };
        // Nobody knows what a relay will switch, so its contacts are kept as far apart as the mains.
        let contact = has(&|role, _| role == Role::Relay)
            && pins.iter().all(|pin| matches!(role(pin), Role::Relay | Role::Connector | Role::Fuse));
        let insulation = match is_mains(name) || contact && duty == Duty::Signal {
            true => MAINS_GAP,
            false => analysis.voltage(name).map_or(Nm(0), |voltage| gap_for(voltage.max)),
        };
        let amps = analysis.current(name).map_or(if contact { 2.0 } else { 0.0 }, |current| current.0);
        nets.insert(name, Net { duty, amps, pins: pins.len(), insulation });
    }

    // What leaves by a connector is unknown, so it is taken to be all that the regulator can give.
    for part in circuit.parts.iter().filter(|part| roles[&*part.reference].is_regulator()) {
        let outputs = part
            .pins
            .iter()
            .filter(|pin| matches!(pin.role(), PinRole::PowerOutput | PinRole::SwitchNode) || pin.is_named("OUT"));
        let output = outputs.filter_map(|pin| pin.net.as_deref()).next();
        let coil = output.into_iter().flat_map(|net| &members[net]).find(|pin| role(pin) == Role::Inductor);
        let outlet =
            coil.into_iter().flat_map(|coil| &coil.part.pins).filter_map(|pin| pin.net.as_deref()).chain(output);
        for net in outlet.filter(|net| members[net].iter().any(|pin| role(pin) == Role::Connector)) {
            let rated = Amps::find(&part.description).map_or(0.0, |current| current.0.min(5.0));
            nets.entry(net).and_modify(|net| net.amps = net.amps.max(rated));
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
    spread_currents(design, &roles, &stated, &mut nets);

    let on_board = |name: &str| design.net_of(members[name][0].part, &members[name][0].pin.number).to_owned();
    nets.into_iter().map(|(name, net)| (on_board(name), net)).collect()
}

/// A current goes on through the parts that are in series with it, and back from a regulator's output to its input.
fn spread_currents<'a>(
    design: &Design<'a>,
    roles: &BTreeMap<&str, Role>,
    stated: &[&str],
    nets: &mut BTreeMap<&'a str, Net>,
) {
    let mut paths: Vec<(&str, &str)> = Vec::new();
    for part in &design.circuit.parts {
        let role = roles[&*part.reference];
        let on = |test: &dyn Fn(&crate::circuit::Pin) -> bool| {
            part.pins.iter().filter(|pin| test(pin)).filter_map(|pin| pin.net.as_deref()).unique().collect_vec()
        };
        let series = match role {
            Role::Inductor | Role::Fuse | Role::Diode | Role::Schottky | Role::Bridge => on(&|_| true),
            Role::Resistor if part.resistance().is_some_and(|value| value.0 < 0.5) => on(&|_| true),
            Role::Nmos | Role::Pmos => on(&|pin| !pin.is_named("G")),
            _ => Vec::new(),
        };
        let series = series.into_iter().filter(|net| nets[net].duty != Duty::Ground).collect_vec();
        paths.extend(series.iter().copied().cartesian_product(series.iter().copied()));
        if role.is_regulator() {
            let outputs = on(&|pin| {
                pin.role() == PinRole::PowerOutput
                    || pin.net.as_deref().is_some_and(|net| nets[net].duty == Duty::Switched)
            });
            paths.extend(
                outputs
                    .into_iter()
                    .cartesian_product(on(&|pin| ["IN", "VIN", "VI", "PVIN"].iter().any(|name| pin.is_named(name)))),
            );
        }
    }
    for &(from, to) in paths.iter().cycle().take(4 * paths.len()).filter(|(_, to)| !stated.contains(to)) {
        let amps = nets[from].amps;
        nets.entry(to).and_modify(|net| net.amps = net.amps.max(amps));
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Class {
    pub name: String,
    pub clearance: Nm,
    pub track: Nm,
    pub via: Nm,
    pub via_drill: Nm,
}

#[derive(Debug, Clone)]
pub struct Classes {
    pub default: Class,
    /// The nets that need more, or other, than the default.
    pub by_net: BTreeMap<String, Class>,
    /// The least gap, in any one footprint, from an unplated hole to a pad.
    pub pad_to_hole: Nm,
}

/// The least gap, in any one footprint, from each net's pads to a pad of another net.
fn pad_gaps<'a>(pieces: &'a [Piece]) -> BTreeMap<&'a str, Nm> {
    let mut gaps = BTreeMap::new();
    for piece in pieces {
        let pads = piece.copper().filter(|pad| pad.clearance.is_none()).map(|pad| (pad, pad.bounds())).collect_vec();
        for (index, (a, near)) in pads.iter().enumerate() {
            let near = near.grown(MAINS_GAP);
            for (b, _) in pads[..index]
                .iter()
                .filter(|(b, bounds)| a.net != b.net && a.layers.meets(b.layers) && near.overlaps(*bounds))
            {
                let gap = a.shapes.iter().cartesian_product(&b.shapes).map(|(a, b)| a.gap(b)).min();
                // Net ties and closed jumpers touch on purpose.
                for (net, gap) in [&*a.net, &*b.net].into_iter().cartesian_product(gap.filter(|gap| gap.0 > 0)) {
                    gaps.entry(net).and_modify(|least: &mut Nm| *least = gap.min(*least)).or_insert(gap);
                }
            }
        }
    }
    gaps
}

impl Classes {
    pub fn new(nets: &Nets, pieces: &[Piece], profile: &Profile) -> Self {
        let gaps = pad_gaps(pieces);
        let floored = |gap: Nm| Nm((gap.0 + 100) / 1000 * 1000);
        let finest = gaps.values().copied().min().unwrap_or(MAINS_GAP);
        // Without fine-pitch parts there is room for a board that is easier to make and to mend.
        let roomy = finest >= Nm::from_mm(0.3);
        let at_least = |size: Nm, mm: f64| if roomy { size.max(Nm::from_mm(mm)) } else { size };
        let default = Class {
            name: "Default".into(),
            clearance: floored(finest).clamp(profile.min_clearance, at_least(profile.clearance, 0.2)),
            track: at_least(profile.track, 0.25),
            via: profile.via,
            via_drill: profile.via_drill,
        };
        let class = |(name, net): (&String, &Net)| {
            let powered = matches!(net.duty, Duty::Ground | Duty::Rail | Duty::Switched);
            let least = if powered { at_least(profile.track * 3 / 2, 0.5) } else { default.track };
            let track = width_for(Amps(net.amps), profile.copper_oz).max(least);
            let room = gaps.get(&**name).map_or(MAINS_GAP, |gap| Nm(gap.0 / 50_000 * 50_000));
            let clearance = net.insulation.min(room).max(default.clearance);
            let larger = if net.amps > 1.5 { Nm::from_mm(0.1) } else { Nm(0) };
            let class = match () {
                () if clearance > default.clearance => format!("Power {track} mm, gap {clearance} mm"),
                () if track > default.track => format!("Power {track} mm"),
                () if net.duty == Duty::Usb => "USB".into(),
                () => return None,
            };
            let (via, via_drill) = (default.via + larger * 2, default.via_drill + larger);
            Some((name.clone(), Class { name: class, clearance, track, via, via_drill }))
        };
        let pegs = pieces.iter().flat_map(|piece| {
            let holes =
                piece.land.pads.iter().filter(|pad| pad.kind == PadKind::Bare).filter_map(|pad| pad.hole.as_ref());
            holes.flat_map(|hole| piece.copper().flat_map(|pad| &pad.shapes).map(|pad| hole.gap(pad)))
        });
        Self { by_net: nets.iter().filter_map(class).collect(), pad_to_hole: pegs.min().unwrap_or(MAINS_GAP), default }
    }

    pub fn of(&self, net: &str) -> &Class {
        self.by_net.get(net).unwrap_or(&self.default)
    }
}
