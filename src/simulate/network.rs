//! Where power enters the circuit, and how much of the circuit one test needs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use itertools::Itertools;

use super::Supply;
use crate::circuit::{Amplifier, Finding, PinRole, Role};
use crate::rules::{self, Analysis, Basis, Branch, Component, Converter, Kind, NetId};

/// Faults that a behavioural model would not show.
const HIDDEN_FAULTS: [&str; 5] =
    ["regulator-disabled", "regulator-feedback", "switcher-diode", "switcher-inductor", "opamp-feedback"];

/// What holds a rail at its voltage.
#[derive(Clone)]
pub(super) enum Source<'a> {
    Outside(Supply),
    Regulator(&'a Component<'a>, &'a Converter),
    /// A battery, a chip's power output, or a rail known only by its name.
    Assumed(Supply, String),
}

pub(super) struct Network<'a> {
    pub analysis: &'a Analysis<'a>,
    pub sources: BTreeMap<NetId, Source<'a>>,
    /// The nets that switching regulators chop, which their models stand in for.
    chopped: BTreeSet<NetId>,
    faults: OnceLock<Vec<Finding>>,
}

/// The part of the circuit that can affect some nets.
#[derive(Default)]
pub(super) struct Region<'a> {
    pub nets: BTreeSet<NetId>,
    /// Those of `nets` whose voltage is left to the simulation.
    pub free: BTreeSet<NetId>,
    pub branches: BTreeSet<usize>,
    pub amplifiers: Vec<(&'a Component<'a>, Amplifier<'a>)>,
}

impl<'a> Network<'a> {
    pub fn new(analysis: &'a Analysis<'a>, supplies: &[Supply]) -> Self {
        let chopped = analysis.converters().filter_map(|(_, converter)| converter.switch).collect();
        let mut network = Self { analysis, sources: BTreeMap::new(), chopped, faults: OnceLock::new() };
        let regulated = analysis.converters().filter(|(_, converter)| converter.set_point.is_some());
        network.sources.extend(
            regulated.filter_map(|(chip, converter)| Some((converter.output?, Source::Regulator(chip, converter)))),
        );
        let outside: Vec<_> = supplies
            .iter()
            .filter_map(|supply| Some((analysis.net(&supply.net)?, Source::Outside(supply.clone()))))
            .collect();
        network.sources.extend(outside);

        // Where power may come in goes first, so that a rail behind a diode or a fuse is simulated and not assumed.
        let rails = (0..analysis.nets.len()).filter(|&net| analysis.is_rail(net) && !analysis.is_ground(net));
        let rails = rails
            .filter_map(|net| Some((net, analysis.volts(net)?)))
            .filter(|(_, voltage)| voltage.basis != Basis::Network);
        let enters = |net| {
            analysis
                .ports(net)
                .map(|(owner, _)| u8::from(owner.role == Role::Connector) + u8::from(owner.is_inlet()))
                .max()
        };
        let order = |(net, voltage): &(NetId, &crate::rules::Voltage)| {
            (voltage.basis == Basis::Source, (voltage.nominal.0.abs() * 1e3) as i64, enters(*net))
        };
        for (net, voltage) in rails.sorted_by_key(order).rev() {
            if !network.is_fed(net) {
                let supply = Supply {
                    net: analysis.name(net).into(),
                    nominal: voltage.nominal,
                    min: voltage.min,
                    max: voltage.max,
                };
                network.sources.insert(net, Source::Assumed(supply, voltage.how.clone()));
            }
        }
        network
    }

    /// Whether the supplies were declared, so that no other connector brings power.
    pub fn knows_supplies(&self) -> bool {
        self.sources.values().any(|source| matches!(source, Source::Outside(_)))
    }

    /// Why the model of a regulator or an op-amp does not apply to it as it is wired.
    pub fn fault_of(&self, chip: &Component) -> Option<String> {
        let is_hidden = |finding: &Finding| finding.is_error() && HIDDEN_FAULTS.contains(&finding.code.as_str());
        let faults = self.faults.get_or_init(|| rules::check(self.analysis).into_iter().filter(is_hidden).collect());
        let fault = faults.iter().find(|fault| fault.refs.contains(&chip.part.reference))?;
        Some(format!("the model of {chip} does not apply while it has the error {}", fault.code))
    }

    /// Every ground is the same node.
    pub fn node(&self, net: NetId) -> String {
        if self.analysis.is_ground(net) { "0".into() } else { format!("n{net}") }
    }

    pub fn is_chopped(&self, branch: &Branch) -> bool {
        self.chopped.contains(&branch.from) || self.chopped.contains(&branch.to)
    }

    /// Whether parts that we simulate bring power to a rail from a source of its own sign, or from an op-amp.
    fn is_fed(&self, rail: NetId) -> bool {
        let analysis = self.analysis;
        let is_shunted = |net| analysis.branches_at(net).any(|branch| branch.is_zener() && branch.role != Role::Tvs);
        let conducts = |branch: &Branch, net| match branch.kind {
            _ if self.is_chopped(branch) || self.sources.contains_key(&net) => false,
            Kind::Resistor(Some(ohms)) => ohms.0 <= 100.0 || is_shunted(net),
            Kind::Diode => matches!(branch.role, Role::Diode | Role::Schottky | Role::Bridge),
            Kind::Link | Kind::Inductor | Kind::Contact | Kind::Channel(Some(_)) => true,
            _ => false,
        };
        analysis.reach_from(vec![rail], conducts).into_iter().any(|net| {
            let is_driven = analysis.ports(net).any(|(owner, _)| !self.amplifiers_at(owner, net).is_empty());
            is_driven || self.sources.contains_key(&net) && analysis.is_negative(net) == analysis.is_negative(rail)
        })
    }

    /// The op-amps or comparators of `chip` that drive `net`; open collectors may share one.
    pub fn amplifiers_at(&self, chip: &'a Component<'a>, net: NetId) -> Vec<Amplifier<'a>> {
        let units = matches!(chip.role, Role::OpAmp | Role::Comparator).then(|| chip.part.amplifiers());
        units.into_iter().flatten().filter(|unit| chip.net_of(unit.output) == net).collect()
    }

    /// A chip's positive and negative supply.
    pub fn supplies_of(&self, chip: &Component) -> Option<(NetId, NetId)> {
        Some((chip.lead(PinRole::Supply)?.net, self.analysis.return_of(chip)?))
    }

    /// Spreads from `starts` and stops at the nets that `is_held`, so that the rest of the board stays out of the deck.
    pub fn region(&self, starts: &[NetId], is_held: impl Fn(NetId) -> bool) -> Region<'a> {
        let (analysis, mut region, mut queue) = (self.analysis, Region::default(), starts.to_vec());
        while let Some(net) = queue.pop() {
            if analysis.is_ground(net) || !region.nets.insert(net) {
                continue;
            }
            if is_held(net) {
                if let Some(Source::Regulator(_, converter)) = self.sources.get(&net) {
                    queue.extend(analysis.volts(converter.input).map(|_| converter.input));
                }
                continue;
            }
            region.free.insert(net);
            let bases = analysis.nets[net]
                .controls
                .iter()
                .map(|&id| &analysis.branches[id])
                .filter(|branch| matches!(branch.role, Role::Npn | Role::Pnp));
            for branch in analysis.branches_at(net).chain(bases).filter(|branch| !self.is_chopped(branch)) {
                region.branches.insert(branch.id);
                queue.extend(self.nets_of(branch));
            }
            for (chip, _) in analysis.ports(net).unique_by(|(chip, _)| chip.id) {
                let Some((high, low)) = self.supplies_of(chip) else { continue };
                for unit in self.amplifiers_at(chip, net) {
                    queue.extend([chip.net_of(unit.plus), chip.net_of(unit.minus), high, low]);
                    region.amplifiers.push((chip, unit));
                }
            }
        }
        region
    }

    /// A branch's ends, and the gate, base or reference pin that controls it.
    pub fn nets_of(&self, branch: &Branch) -> Vec<NetId> {
        let control = match branch.kind {
            Kind::Channel(control) => control,
            _ if branch.role == Role::Reference => self.analysis.owner(branch).named(&["REF"]).map(|lead| lead.net),
            _ => None,
        };
        [branch.from, branch.to].into_iter().chain(control).collect()
    }
}
