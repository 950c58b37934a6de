//! Operating points. Each network between the rails is solved at rest, then with each switch closed and each output
//! high and low in turn. Connectors count as unplugged. A network that touches something unknown is left unsolved.

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::component::{Component, Lead};
use super::graph::{Branch, Kind, NetId};
use super::solver::{self, Element, Law, Node, Solution, State};
use super::{Analysis, Basis, Voltage};
use crate::circuit::facts::FactKind;
use crate::circuit::quantity::{Amps, Volts, Watts};
use crate::circuit::{PinKind, PinRole, Role};

const MAX_NODES: usize = 40;
/// The output resistance of a logic pin.
const DRIVE_OHMS: f64 = 30.0;
const WIRE_OHMS: f64 = 0.05;

/// The voltages that a signal net takes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Swing {
    pub min: Volts,
    pub max: Volts,
    /// With every switch open and every output released.
    pub rest: Option<Volts>,
    /// The pin that drives it to `max`, by component and lead.
    pub driver: Option<(usize, usize)>,
}

/// The extremes that a branch goes through.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Stress {
    /// From `from` to `to`, and the other way.
    pub forward: Amps,
    pub backward: Amps,
    pub at_rest: Amps,
    pub power: Watts,
    /// The voltage across it at that power.
    pub drop: Volts,
    /// The lowest and highest voltage across it.
    pub across: Option<(Volts, Volts)>,
    /// The lowest and highest drive of a transistor, positive in the direction that turns it on.
    pub drive: Option<(Volts, Volts)>,
    pub base: Amps,
    /// Whether some switch or output changes this network.
    pub switched: bool,
}

impl Stress {
    pub fn current(&self) -> Amps {
        self.forward.max(self.backward)
    }
}

/// What a pin does to its net.
enum Effect {
    Nothing,
    Sinks,
    Drives(f64),
    Unknown,
}

/// An element that is there in one case only.
struct Case {
    element: Element,
    branch: Option<usize>,
    driver: Option<(usize, usize)>,
}

#[derive(Default)]
struct Network {
    nets: Vec<NetId>,
    /// With the branch that each belongs to, and -1 where it runs against that branch.
    elements: Vec<(Element, usize, f64)>,
    cases: Vec<Case>,
    branches: Vec<usize>,
}

fn widen(range: &mut Option<(Volts, Volts)>, volts: f64) {
    let (low, high) = range.unwrap_or((Volts(volts), Volts(volts)));
    *range = Some((low.min(Volts(volts)), high.max(Volts(volts))));
}

impl<'a> Analysis<'a> {
    pub(crate) fn stress(&self, branch: &Branch) -> Option<&Stress> {
        self.stresses[branch.id].as_ref()
    }

    /// The voltages of a rail or a solved net.
    pub(crate) fn swing(&self, net: NetId) -> Option<Swing> {
        let steady =
            |voltage: &Voltage| Swing { min: voltage.min, max: voltage.max, rest: Some(voltage.nominal), driver: None };
        self.swings[net].or_else(|| self.volts(net).map(steady))
    }

    /// Whether a net carries I²C, by its name or by a pin that does nothing else.
    pub(crate) fn i2c_line(&self, net: NetId) -> Option<PinRole> {
        let dedicated = self.ports(net).find(|(chip, lead)| {
            chip.role.is_ic() && chip.role != Role::Microcontroller && matches!(&*lead.name, "SDA" | "SCL")
        });
        let named = || {
            [("SDA", PinRole::Sda), ("SCL", PinRole::Scl)].into_iter().find(|(word, _)| self.is_called(net, &[word]))
        };
        dedicated.map(|(_, lead)| lead.role).or_else(|| named().map(|(_, role)| role))
    }

    fn effect(&self, owner: &Component, lead: &Lead) -> Effect {
        let grounded = || self.return_of(owner).is_some_and(|net| self.is_ground(net));
        let high = || {
            self.io_rail(owner)
                .and_then(|rail| self.volts(rail))
                .filter(|_| grounded())
                .map(|voltage| voltage.nominal.0)
        };
        let listens = || self.ports(lead.net).any(|(other, pin)| other.role.is_ic() && pin.kind == PinKind::Output);
        match lead.kind {
            _ if matches!(owner.role, Role::Connector | Role::TestPoint) => Effect::Nothing,
            _ if owner.role == Role::Reference && lead.is(&["REF"]) => Effect::Nothing,
            _ if !owner.role.is_ic() => Effect::Unknown,
            PinKind::Input if lead.is(&["DISCH", "DIS"]) => Effect::Sinks,
            PinKind::Input if lead.role == PinRole::Feedback || lead.mentions(&["PROG", "SET", "ILIM", "LED"]) => {
                Effect::Unknown
            }
            PinKind::Input => Effect::Nothing,
            _ if lead.role == PinRole::Enable => Effect::Nothing,
            PinKind::OpenCollector
                if grounded() && !owner.says(&["led driver", "driver_led", "constant", "regulator"]) =>
            {
                Effect::Sinks
            }
            PinKind::Bidirectional if owner.is_logic_pin(lead) && listens() => Effect::Nothing,
            _ if owner.is_logic_pin(lead) && self.i2c_line(lead.net).is_some() => Effect::Sinks,
            _ if owner.is_logic_pin(lead)
                || matches!(owner.role, Role::Comparator | Role::Charger)
                    && matches!(lead.kind, PinKind::Output | PinKind::TriState) =>
            {
                high().map_or(Effect::Unknown, Effect::Drives)
            }
            _ => Effect::Unknown,
        }
    }

    /// Whether something that is not solved here decides a gate's or a base's level.
    fn is_controlled_from_outside(&self, control: NetId) -> bool {
        let ties = self.ties(control);
        let unknown = self.ports_of(&ties).any(|(owner, lead)| matches!(self.effect(owner, lead), Effect::Unknown));
        ties.outside
            || unknown
            || self.is_coupled(&ties)
            || ties.pulls.iter().any(|pull| self.volts(pull.rail).is_none() || pull.ohms.is_none())
    }

    pub(super) fn find_operating_points(&mut self) {
        // A transistor's control is solved with it, unless it is set from outside.
        let control = |branch: &Branch| match branch.kind {
            Kind::Channel(Some(net)) if !self.is_controlled_from_outside(net) => Some(net),
            _ => None,
        };
        let conducts = |branch: &&Branch| branch.conducts();
        let branches = self.branches.iter().filter(conducts).map(|branch| (branch, control(branch))).collect_vec();
        let count = self.nets.len();
        let mut sets = UnionFind::new(count + self.branches.len());
        for (branch, control) in &branches {
            for net in [branch.from, branch.to].into_iter().chain(*control).filter(|&net| !self.is_rail(net)) {
                sets.union(net, count + branch.id);
            }
        }
        let mut branches = branches.into_iter().into_group_map_by(|(branch, _)| sets.find(count + branch.id));
        let mut nets = (0..count)
            .filter(|&net| !self.is_rail(net) && (!self.is_open(net) || self.nets[net].ports.is_empty()))
            .into_group_map_by(|&net| sets.find(net));
        let roots = branches.keys().chain(nets.keys()).copied().sorted().dedup().collect_vec();
        let networks = roots.iter().filter_map(|root| {
            self.network(nets.remove(root).unwrap_or_default(), &branches.remove(root).unwrap_or_default())
        });
        let networks = networks.collect_vec();
        (self.swings, self.stresses) = (vec![None; count], vec![None; self.branches.len()]);
        networks.iter().for_each(|network| self.solve(network));
    }

    fn node(&self, nets: &[NetId], net: NetId) -> Option<Node> {
        nets.iter()
            .position(|&own| own == net)
            .map(Node::Free)
            .or_else(|| self.volts(net).map(|voltage| Node::Fixed(voltage.nominal.0)))
    }

    fn network(&self, nets: Vec<NetId>, branches: &[(&Branch, Option<NetId>)]) -> Option<Network> {
        let mut network = Network { nets, ..Network::default() };
        if network.nets.len() > MAX_NODES {
            return None;
        }
        for (index, &net) in network.nets.iter().enumerate() {
            let mut controlled = self.nets[net].controls.iter().map(|&branch| &self.branches[branch]);
            if controlled.any(|transistor| matches!(transistor.role, Role::Npn | Role::Pnp))
                && self.is_controlled_from_outside(net)
            {
                return None;
            }
            let (mut sinks, mut highest) = (None, None::<(f64, (usize, usize))>);
            for (&port, (owner, lead)) in self.nets[net].ports.iter().zip(self.ports(net)) {
                match self.effect(owner, lead) {
                    Effect::Nothing => {}
                    Effect::Unknown => return None,
                    Effect::Sinks => sinks = Some(if owner.says(&["darlington"]) { 3.0 } else { DRIVE_OHMS }),
                    Effect::Drives(high) => {
                        (sinks, highest) =
                            (Some(DRIVE_OHMS), highest.filter(|(known, _)| *known >= high).or(Some((high, port))))
                    }
                }
            }
            let drive = |volts, ohms, driver| Case {
                element: Element { from: Node::Free(index), to: Node::Fixed(volts), law: Law::Resistor { ohms } },
                branch: None,
                driver,
            };
            network.cases.extend(sinks.map(|ohms| drive(0.0, ohms, None)));
            network.cases.extend(highest.map(|(high, port)| drive(high, DRIVE_OHMS, Some(port))));
        }
        for (branch, control) in branches {
            self.add_element(&mut network, branch, *control)?;
        }
        Some(network)
    }

    fn add_element(&self, network: &mut Network, branch: &Branch, control: Option<NetId>) -> Option<()> {
        let part = self.owner(branch);
        let between_rails = self.is_rail(branch.from) && self.is_rail(branch.to);
        let is_feed = between_rails && !self.is_ground(branch.from) && !self.is_ground(branch.to);
        // A supply's drop depends on its load, not on the voltages assumed at its ends.
        if is_feed && !branch.is_channel() && !branch.is_led() && !branch.ohms().is_some_and(|ohms| ohms.0 > 47.0) {
            return None;
        }
        let (from, to) = (self.node(&network.nets, branch.from)?, self.node(&network.nets, branch.to)?);
        let forward = |law| (Element { from, to, law }, branch.id, 1.0);
        let backward = |law| (Element { from: to, to: from, law }, branch.id, -1.0);
        let closed = |ohms| Case {
            element: Element { from, to, law: Law::Resistor { ohms } },
            branch: Some(branch.id),
            driver: None,
        };
        network.branches.push(branch.id);
        match branch.kind {
            Kind::Resistor(ohms) => network.elements.push(forward(Law::Resistor { ohms: ohms?.0.max(1e-3) })),
            Kind::Link | Kind::Inductor if self.joins(branch) => {
                network.elements.push(forward(Law::Resistor { ohms: WIRE_OHMS }))
            }
            // The coil's resistance is not known, so this one only carries voltages, not currents.
            Kind::Coil => network.elements.push(forward(Law::Resistor { ohms: 2e3 })),
            Kind::Contact => network.cases.push(closed(WIRE_OHMS)),
            Kind::Diode => {
                network.elements.push(forward(diode_law(part, branch.role)));
                if branch.is_zener() {
                    network.elements.push(backward(Law::Diode { knee: self.breakdown(branch)?.0, ohms: 1.0 }));
                }
            }
            Kind::Channel(_) => {
                let sign = if matches!(branch.role, Role::Pnp | Role::Pmos) { -1.0 } else { 1.0 };
                let is_fet = matches!(branch.role, Role::Nmos | Role::Pmos);
                if is_fet && !between_rails {
                    let body = Law::Diode { knee: 0.6, ohms: 0.2 };
                    network.elements.push(if sign > 0.0 { backward(body) } else { forward(body) });
                }
                match control {
                    Some(control) => network.elements.push(forward(transistor_law(
                        part,
                        self.node(&network.nets, control)?,
                        sign,
                        is_fet,
                    ))),
                    None if branch.role == Role::Optocoupler => network.cases.push(closed(100.0)),
                    None if self.is_rail(branch.to) => network.cases.push(closed(0.5)),
                    None => return None,
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// The voltage at which a Zener diode or shunt reference conducts backwards.
    pub(crate) fn breakdown(&self, branch: &Branch) -> Option<Volts> {
        let part = self.owner(branch);
        match part.named(&["REF"]) {
            Some(sense) => part.get(FactKind::ReferenceVoltage).filter(|_| sense.net == branch.to),
            None => part.get(FactKind::ZenerVoltage).or(part.get(FactKind::OutputVoltage)),
        }
        .map(Volts)
    }

    fn solve(&mut self, network: &Network) {
        let mut solutions = Vec::new();
        for case in std::iter::once(None).chain(network.cases.iter().map(Some)) {
            let elements = network
                .elements
                .iter()
                .map(|(element, ..)| *element)
                .chain(case.map(|case| case.element))
                .collect_vec();
            let Some(solution) = solver::solve(network.nets.len(), &elements) else { return };
            solutions.push((case, solution));
        }
        for (case, solution) in &solutions {
            self.record(network, *case, solution);
        }
        let plugged =
            |net: &NetId| self.ports(*net).any(|(owner, _)| owner.role == Role::Connector && !owner.is_outlet());
        let settled = network.cases.is_empty()
            && (!network.nets.iter().any(plugged)
                || network.branches.iter().any(|&branch| self.branches[branch].is_zener()));
        for &net in network.nets.iter().filter(|_| settled) {
            let parts = network.branches.iter().map(|&branch| self.owner(&self.branches[branch])).join(", ");
            let steady = self.swings[net].and_then(|swing| swing.rest);
            self.power[net].voltage =
                steady.map(|volts| Voltage::steady(volts, Basis::Network, format!("{parts} set it to {volts}")));
        }
    }

    fn record(&mut self, network: &Network, case: Option<&Case>, solution: &Solution) {
        for (index, &net) in network.nets.iter().enumerate() {
            let Some(volts) = solution.voltage(Node::Free(index)).map(Volts) else { continue };
            let driver = case.and_then(|case| case.driver);
            let swing = self.swings[net].get_or_insert(Swing {
                min: volts,
                max: volts,
                rest: case.is_none().then_some(volts),
                driver,
            });
            swing.min = swing.min.min(volts);
            if volts.0 > swing.max.0 + 0.01 {
                (swing.max, swing.driver) = (volts, driver);
            }
        }
        let closed = case.and_then(|case| Some((case.element, case.branch?, 1.0)));
        let states = solution.states.iter().copied().chain([State::On]);
        let flows = network.elements.iter().copied().chain(closed).zip(states).collect_vec();
        for &id in &network.branches {
            let branch = self.branches[id];
            let at = |net| solution.voltage(self.node(&network.nets, net)?);
            let across = at(branch.from).zip(at(branch.to)).map(|(from, to)| from - to);
            let mut stress =
                self.stresses[id].unwrap_or(Stress { switched: !network.cases.is_empty(), ..Stress::default() });
            let mut current = 0.0;
            for ((element, _, direction), state) in flows.iter().filter(|((_, own, _), _)| *own == id) {
                let [main, base] = solution.currents(element, *state);
                current += direction * main;
                stress.base = stress.base.max(Amps(base.abs()));
                if let Law::Transistor { control, sign, .. } = element.law
                    && let Some((control, source)) = solution.voltage(control).zip(solution.voltage(element.to))
                {
                    widen(&mut stress.drive, sign * (control - source));
                }
            }
            (stress.forward, stress.backward) =
                (stress.forward.max(Amps(current)), stress.backward.max(Amps(-current)));
            if case.is_none() {
                stress.at_rest = Amps(current.abs());
            }
            if let Some(across) = across {
                widen(&mut stress.across, across);
                if (across * current).abs() > stress.power.0 {
                    (stress.power, stress.drop) = (Watts((across * current).abs()), Volts(across.abs()));
                }
            }
            self.stresses[id] = Some(stress);
        }
    }
}

fn diode_law(part: &Component, role: Role) -> Law {
    match role {
        Role::Led | Role::Optocoupler => {
            let powerful = part.get(FactKind::MaxCurrent).is_some_and(|amps| amps > 0.09) || part.led_voltage().0 < 1.5;
            let ohms = if powerful { 2.0 } else { 12.0 };
            Law::Diode { knee: part.led_voltage().0 - 0.01 * ohms, ohms }
        }
        Role::Schottky => Law::Diode { knee: 0.28, ohms: 0.15 },
        _ => Law::Diode { knee: 0.62, ohms: 0.3 },
    }
}

fn transistor_law(part: &Component, control: Node, sign: f64, is_fet: bool) -> Law {
    let (threshold, input, gain) = if is_fet {
        (1.3, 0.0, 5.0)
    } else if part.says(&["digital", "pre-bias", "prebias", "_brt", "resistor"]) {
        (0.9, 1e-4, 1.5e-2)
    } else if part.says(&["darlington"]) {
        (1.3, 0.02, 20.0)
    } else {
        (0.65, 0.2, 30.0)
    };
    Law::Transistor { control, sign, threshold, input, gain, ohms: if is_fet { 0.05 } else { 0.5 } }
}
