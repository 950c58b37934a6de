//! One test, set up as a deck: the circuit around the probe, its sources and the stimuli.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::deck::Deck;
use super::models::{self, Setting};
use super::network::{Network, Region, Source};
use super::ngspice::Run;
use super::{Load, Outcome, Probe, Stimulus, Test, measure, power};
use crate::circuit::facts::FactKind;
use crate::circuit::quantity::{Amps, Seconds, Volts};
use crate::circuit::{PinKind, PinRole, Role};
use crate::rules::{Basis, Branch, Component, Converter, Kind, Lead, NetId, Topology};

const PIN_OHMS: f64 = 30.0;
/// More would make a pass slow, and no hand-sized analogue block has them.
const MAX_VARIED: usize = 80;

pub(super) struct Rig {
    pub deck: Deck,
    /// Of whatever causes ripple.
    pub period: Seconds,
    commands: String,
}

/// What the test left open and we have to try.
#[derive(Clone, Copy)]
enum Guess {
    /// The DC level of the input of a small-signal test.
    Bias(Volts),
    /// The level of the logic pins that drive a part whose current is asked for.
    Pins {
        high: bool,
    },
    Nothing,
}

struct Bench<'a> {
    network: &'a Network<'a>,
    test: &'a Test,
    /// The branch whose current is measured.
    metered: Option<&'a Branch>,
    input: Option<NetId>,
    output: Option<NetId>,
    forced: BTreeMap<NetId, &'a Stimulus>,
    /// The output of the switching regulator whose ripple is measured.
    rippling: Option<NetId>,
    region: Region<'a>,
    /// The nets that reach the probe without crossing a rail. A part with no model matters only here.
    near: BTreeSet<NetId>,
}

impl Rig {
    /// The deck under each guess at what the test left open.
    pub fn alternatives<'a>(network: &'a Network<'a>, test: &'a Test) -> Result<Vec<Self>, Outcome> {
        let bench = Bench::new(network, test)?;
        bench.guesses().into_iter().map(|guess| bench.rig(guess).map_err(Outcome::Unknown)).collect()
    }

    pub fn run(&self, values: &[f64]) -> Run {
        Run { deck: self.deck.text(values), commands: self.commands.clone() }
    }
}

impl<'a> Bench<'a> {
    fn new(network: &'a Network<'a>, test: &'a Test) -> Result<Self, Outcome> {
        let analysis = network.analysis;
        let find = |name: &str| analysis.net(name).ok_or_else(|| Outcome::Broken(format!("there is no net {name}")));
        let (input, output) = (test.probe.input().map(find).transpose()?, test.probe.output().map(find).transpose()?);
        let forced =
            test.stimuli.iter().filter_map(|stimulus| Some(find(stimulus.forced()?).map(|net| (net, stimulus))));
        let forced: BTreeMap<_, _> = forced.try_collect()?;
        if forced.keys().chain(&input).chain(&output).any(|net| analysis.is_ground(*net)) {
            return Err(Outcome::Broken("a net that is to be driven or measured is ground".into()));
        }
        let metered = match &test.probe {
            Probe::Current { reference, branch } => {
                let own = analysis
                    .branches
                    .iter()
                    .filter(|each| analysis.owner(each).part.reference == *reference)
                    .nth(*branch);
                Some(
                    own.filter(|own| !network.is_chopped(own))
                        .ok_or_else(|| Outcome::Unknown(format!("the current in {reference} has no model")))?,
                )
            }
            _ => None,
        };
        let is_driven = forced.values().any(|stimulus| matches!(stimulus, Stimulus::Square { .. }));
        let rippling = match (&test.probe, output) {
            (Probe::Ripple { net }, Some(output)) if !is_driven => {
                let passes = |branch: &Branch, from| {
                    branch.is_resistive() && !network.is_chopped(branch) && !network.sources.contains_key(&from)
                };
                let source =
                    analysis.reach_from(vec![output], passes).into_iter().find(|net| network.sources.contains_key(net));
                let switches = |net: &NetId| matches!(network.sources[net], Source::Regulator(_, converter) if converter.topology != Topology::Linear);
                Some(source.filter(switches).ok_or_else(|| {
                    Outcome::Unknown(format!("no switching regulator with a model feeds {net} directly"))
                })?)
            }
            _ => None,
        };
        let is_held = |net| {
            Some(net) == input
                || forced.contains_key(&net)
                || network.sources.contains_key(&net) && Some(net) != rippling
        };
        let starts = metered.map_or_else(|| output.into_iter().collect(), |branch| network.nets_of(branch));
        let mut region = network.region(&starts, is_held);
        region.branches.extend(metered.map(|branch| branch.id));
        let near = network.region(&starts, |net| is_held(net) || analysis.is_rail(net) && Some(net) != output).free;
        let bench = Self { network, test, metered, input, output, forced, rippling, region, near };
        bench.objection().or_else(|| bench.idle_condition()).map_or(Ok(bench), Err)
    }

    /// What makes simulating pointless: the answer would only repeat a name, or a regulator is overloaded.
    fn objection(&self) -> Option<Outcome> {
        let (analysis, output) = (self.network.analysis, self.output?);
        let name = analysis.name(output);
        match self.network.sources.get(&output)? {
            Source::Regulator(chip, _) => {
                let (rated, load) = (Amps(chip.get(FactKind::MaxCurrent)?), self.applied_load(output));
                (load.0 > rated.0 * 1.001)
                    .then(|| Outcome::Broken(format!("{chip} is rated for {rated}, and the load is {load}")))
            }
            Source::Outside(_) => Some(Outcome::Unknown(format!("{name} is a supply from outside"))),
            Source::Assumed(..) if matches!(analysis.volts(output)?.basis, Basis::Regulator | Basis::Source) => None,
            Source::Assumed(..) if self.network.knows_supplies() && self.doubt(output).is_none() => {
                Some(Outcome::Broken(format!("nothing in the circuit makes {name}")))
            }
            Source::Assumed(..) => Some(Outcome::Unknown(
                self.doubt(output).unwrap_or_else(|| format!("only its name or the plan gives {name} a voltage")),
            )),
        }
    }

    /// What would let a measure pass on nothing: a button that is not there, a wave that does not arrive, a net that
    /// floats. ngspice puts such a net at 0 V with no ripple, which keeps every upper limit.
    fn idle_condition(&self) -> Option<Outcome> {
        let analysis = self.network.analysis;
        if self.near.iter().any(|net| self.doubt(*net).is_some()) {
            return None;
        }
        for stimulus in &self.test.stimuli {
            match stimulus {
                Stimulus::Press { net }
                    if !analysis.branches_at(analysis.net(net)?).any(|branch| branch.kind == Kind::Contact) =>
                {
                    return Some(Outcome::Broken(format!("there is no switch on {net} to press")));
                }
                Stimulus::Square { net, .. } if !self.region.nets.contains(&analysis.net(net)?) => {
                    return Some(Outcome::Unknown(format!("no part with a model leads on from {net}")));
                }
                _ => {}
            }
        }
        let Probe::Voltage { net: name } = &self.test.probe else { return None };
        let conducts = |branch: &Branch| branch.conducts() && (branch.kind != Kind::Contact || self.is_closed(branch));
        let is_held = |net: NetId| {
            !self.region.free.contains(&net)
                || self.loads(net).any(|load| !matches!(load, Load::Capacitance(_)))
                || self.region.amplifiers.iter().any(|(chip, unit)| chip.net_of(unit.output) == net)
                || analysis.nets[net]
                    .controls
                    .iter()
                    .any(|&id| matches!(analysis.branches[id].role, Role::Npn | Role::Pnp))
                || analysis.branches_at(net).any(|branch| conducts(branch) && analysis.is_ground(branch.other(net)))
        };
        let floats = !analysis.reach_from(vec![self.output?], |branch, _| conducts(branch)).into_iter().any(is_held);
        floats.then(|| Outcome::Broken(format!("nothing that is simulated holds {name}, so it floats")))
    }

    /// The chip that may set a net's voltage in a way that we do not simulate.
    fn doubt(&self, net: NetId) -> Option<String> {
        let analysis = self.network.analysis;
        let is_modelled = |chip: &Component| {
            self.region.amplifiers.iter().any(|(own, unit)| own.id == chip.id && chip.net_of(unit.output) == net)
        };
        let is_rippling = |chip: &Component| {
            let source = self.rippling.map(|net| &self.network.sources[&net]);
            matches!(source, Some(Source::Regulator(own, _)) if own.id == chip.id)
        };
        let acts = |(chip, lead): &(&Component, &Lead)| match (chip.role, lead.kind) {
            (Role::Connector | Role::TestPoint | Role::Mechanical | Role::Antenna, _) => false,
            (_, PinKind::Input | PinKind::PowerIn) => false,
            (Role::Reference, _) if lead.is(&["REF"]) => false,
            _ if is_rippling(chip) => false,
            _ if matches!(lead.role, PinRole::Supply | PinRole::Ground | PinRole::NegativeSupply) => false,
            _ if self.metered.is_some() && self.is_switchable(chip, lead) => false,
            (_, PinKind::Bidirectional) => false,
            _ => !is_modelled(chip),
        };
        let regulates = |(chip, converter): &(&Component, &Converter)| {
            !is_rippling(chip)
                && (converter.output == Some(net) || converter.feedback == Some(net) && converter.divider.is_some())
        };
        let regulator = analysis
            .converters()
            .find(regulates)
            .map(|(chip, _)| format!("what {chip} does to {} is not known", analysis.name(net)));
        let pin = analysis.ports(net).find(acts).filter(|_| Some(net) != self.rippling);
        let is_input = analysis.converters().any(|(_, converter)| converter.input == net);
        let chopped = analysis
            .branches_at(net)
            .find(|branch| Some(net) != self.rippling && !is_input && self.network.is_chopped(branch));
        let regulator = regulator
            .or(chopped.map(|branch| format!("the switching stage behind {} has no model", analysis.owner(branch))));
        regulator.or(pin.map(|(chip, lead)| {
            format!("{lead} of {chip} ({}) acts on {}, and it has no model", chip.part.value, analysis.name(net))
        }))
    }

    /// Whether a pin is a logic output that can be high or low.
    fn is_switchable(&self, chip: &Component, lead: &Lead) -> bool {
        let is_logic = matches!(chip.role, Role::Microcontroller | Role::Logic) && lead.kind == PinKind::Output
            || matches!(lead.kind, PinKind::Bidirectional | PinKind::TriState | PinKind::OpenCollector)
                && chip.role != Role::Comparator;
        chip.role.is_ic()
            && is_logic
            && self.network.analysis.io_rail(chip).and_then(|rail| self.network.analysis.volts(rail)).is_some()
    }

    fn guesses(&self) -> Vec<Guess> {
        let analysis = self.network.analysis;
        let is_switched =
            self.near.iter().any(|net| analysis.ports(*net).any(|(chip, lead)| self.is_switchable(chip, lead)));
        let mut supplies = self.region.amplifiers.iter().filter_map(|(chip, _)| self.network.supplies_of(chip));
        let single_supply =
            supplies.find(|(_, low)| analysis.is_ground(*low)).and_then(|(high, _)| analysis.volts(high));
        match (
            self.input.filter(|net| !self.forced.contains_key(net) && !self.network.sources.contains_key(net)),
            single_supply,
        ) {
            (Some(_), Some(supply)) => {
                [0.0, supply.nominal.0 / 2.0, 0.2, 0.01].map(|volts| Guess::Bias(Volts(volts))).to_vec()
            }
            _ if self.metered.is_some() && is_switched => vec![Guess::Pins { high: true }, Guess::Pins { high: false }],
            _ => vec![Guess::Nothing],
        }
    }

    fn loads(&self, net: NetId) -> impl Iterator<Item = Load> {
        self.test.stimuli.iter().filter_map(move |stimulus| match stimulus {
            Stimulus::Load { net: name, load } if self.network.analysis.name(net) == name => Some(*load),
            _ => None,
        })
    }

    /// The current that the test's loads draw from a rail at its nominal voltage.
    fn applied_load(&self, rail: NetId) -> Amps {
        let volts = self.network.analysis.volts(rail).map_or(Volts(0.0), |voltage| voltage.nominal);
        self.loads(rail).map(|load| load.current_at(volts)).sum()
    }

    fn rig(&self, guess: Guess) -> Result<Rig, String> {
        let (network, analysis) = (self.network, self.network.analysis);
        if let Some(doubt) = self.near.iter().find_map(|net| self.doubt(*net)) {
            return Err(doubt);
        }
        let regulators = self.region.nets.iter().filter(|net| !self.forced.contains_key(net));
        let regulators = regulators.filter_map(|net| match network.sources.get(net)? {
            Source::Regulator(chip, converter) => Some((*chip, converter.input)),
            _ => None,
        });
        let amplifiers = self.region.amplifiers.iter().map(|(chip, _)| *chip);
        if let Some(fault) =
            regulators.clone().map(|(chip, _)| chip).chain(amplifiers).find_map(|chip| network.fault_of(chip))
        {
            return Err(fault);
        }
        // With the supplies declared, an input of unknown voltage is a gap in the way from them, which may be a break.
        if let Some((chip, input)) = regulators.into_iter().find(|(_, input)| analysis.volts(*input).is_none())
            && network.knows_supplies()
        {
            return Err(format!("the voltage that {chip} gets on {} is not known", analysis.name(input)));
        }
        if let Probe::RiseTime { near, .. } | Probe::Delay { near, .. } = self.test.probe
            && let Some((chip, _)) = self.region.amplifiers.iter().find(|(chip, _)| near < models::shortest_time(chip))
        {
            return Err(format!("over {near} the speed of {chip} matters, and its model has no slew limit or delay"));
        }
        let (mut deck, mut period) = (Deck::default(), Seconds(1.0));
        for &net in &self.region.nets {
            let load = self.applied_load(net).max(analysis.demand(net));
            match (self.forced.get(&net), network.sources.get(&net)) {
                _ if Some(net) == self.input => self.small_signal(&mut deck, net, guess),
                (Some(stimulus), _) => period = self.force(&mut deck, net, stimulus).unwrap_or(period),
                (None, Some(Source::Regulator(chip, converter))) if Some(net) == self.rippling => {
                    period = power::switcher(&mut deck, network, chip, converter, load)?;
                }
                (None, Some(_)) => {
                    power::source(&mut deck, network, net, load, |input| self.region.nets.contains(&input))
                }
                (None, None) => {}
            }
        }
        self.region.free.iter().for_each(|&net| self.attach(&mut deck, net, guess));
        self.region.amplifiers.iter().for_each(|(chip, unit)| models::amplifier(&mut deck, network, chip, *unit));

        let mut signal = self.output.map(|net| format!("v({})", network.node(net))).unwrap_or_default();
        for branch in self.region.branches.iter().map(|&id| &analysis.branches[id]) {
            let mut from = network.node(branch.from);
            let is_metered = self.metered.is_some_and(|metered| metered.id == branch.id);
            if is_metered {
                let inner = deck.name('n');
                signal = format!("i({})", deck.add('v', format!("{from} {inner} 0")));
                from = inner;
            }
            let is_near = is_metered || network.nets_of(branch).iter().any(|net| self.near.contains(net));
            let is_static = matches!(self.test.probe, Probe::Voltage { .. } | Probe::Current { .. });
            if is_static && branch.kind == Kind::Capacitor {
                continue;
            }
            let setting = Setting {
                closed: self.is_closed(branch),
                lossy: matches!(self.test.probe, Probe::Ripple { .. }),
                varies: is_near,
            };
            // A pull-up or a coil with no model that only hangs on a rail does not move it.
            let matters = is_metered
                || network.nets_of(branch).iter().any(|net| self.near.contains(net) && !analysis.is_rail(*net));
            match models::branch(&mut deck, network, branch, &from, setting) {
                Err(lack)
                    if matters || is_near && matches!(branch.kind, Kind::Capacitor | Kind::Inductor | Kind::Diode) =>
                {
                    return Err(lack);
                }
                _ => {}
            }
        }
        if deck.varied.len() > MAX_VARIED {
            return Err(format!("it depends on {} values, and we simulate at most {MAX_VARIED}", deck.varied.len()));
        }
        // ngspice knows no node that nothing is on.
        self.output.iter().for_each(|net| drop(deck.add('r', format!("{} 0 1e13", network.node(*net)))));
        Ok(Rig { commands: measure::commands(&self.test.probe, &signal, period), deck, period })
    }

    /// A switch is open unless it is pressed or carries power from rail to rail.
    fn is_closed(&self, switch: &Branch) -> bool {
        let (analysis, ends) = (self.network.analysis, [switch.from, switch.to]);
        let is_pressed = |stimulus: &Stimulus| matches!(stimulus, Stimulus::Press { net } if ends.iter().any(|end| analysis.name(*end) == net));
        self.test.stimuli.iter().any(is_pressed)
            || ends.iter().all(|net| analysis.is_rail(*net) && !analysis.is_ground(*net))
    }

    fn small_signal(&self, deck: &mut Deck, net: NetId, guess: Guess) {
        let bias = match (self.forced.get(&net), guess) {
            (Some(Stimulus::Hold { volts, .. }), _) => *volts,
            (_, Guess::Bias(volts)) => {
                deck.assume(self.network.analysis.name(net), format!("biased at {volts}"));
                volts
            }
            _ => self
                .network
                .sources
                .get(&net)
                .and(self.network.analysis.volts(net))
                .map_or(Volts(0.0), |voltage| voltage.nominal),
        };
        deck.add('v', format!("{} 0 dc {:e} ac 1", self.network.node(net), bias.0));
    }

    /// Gives the period of a square wave.
    fn force(&self, deck: &mut Deck, net: NetId, stimulus: &Stimulus) -> Option<Seconds> {
        let node = self.network.node(net);
        let (source, period) = match stimulus {
            Stimulus::Hold { volts, .. } => (format!("0 {:e}", volts.0), None),
            Stimulus::Step { to, .. } if !matches!(self.test.probe, Probe::RiseTime { .. } | Probe::Delay { .. }) => {
                (format!("0 {:e}", to.0), None)
            }
            Stimulus::Step { from, to, .. } => {
                let (start, edge) = measure::step_times(&self.test.probe);
                (format!("0 pwl(0 {0:e} {1:e} {0:e} {2:e} {3:e})", from.0, start.0, (start + edge).0, to.0), None)
            }
            Stimulus::Square { low, high, frequency, .. } => {
                let (inner, period) = (deck.name('n'), 1.0 / frequency.0);
                deck.add(
                    'v',
                    format!(
                        "{inner} 0 {}",
                        power::from_mean(&format!("{:e}", (high.0 - low.0) / 2.0), Seconds(period))
                    ),
                );
                let (delay, edge, width) = (period / 4.0, period * 1e-3, period * 0.499);
                (
                    format!("{inner} pulse({:e} {:e} {delay:e} {edge:e} {edge:e} {width:e} {period:e})", low.0, high.0),
                    Some(Seconds(period)),
                )
            }
            Stimulus::Load { .. } | Stimulus::Press { .. } => return None,
        };
        deck.add('v', format!("{node} {source}"));
        period
    }

    /// Adds the loads on a net, and what chips draw from it or drive it with.
    fn attach(&self, deck: &mut Deck, net: NetId, guess: Guess) {
        let (analysis, node) = (self.network.analysis, self.network.node(net));
        for load in self.loads(net) {
            match load {
                Load::Current(amps) => power::sink(deck, &node, amps),
                Load::Resistance(ohms) => drop(deck.add('r', format!("{node} 0 {:e}", ohms.0))),
                Load::Capacitance(farads) => drop(deck.add('c', format!("{node} 0 {:e}", farads.0))),
            }
        }
        for (chip, _) in
            analysis.ports(net).filter(|(chip, lead)| chip.is_main_supply(lead)).unique_by(|(chip, _)| chip.id)
        {
            chip.get(FactKind::ActiveCurrent).into_iter().for_each(|amps| power::sink(deck, &node, Amps(amps)));
        }
        let Guess::Pins { high } = guess else { return };
        let driver =
            analysis.ports(net).find(|(chip, lead)| self.near.contains(&net) && self.is_switchable(chip, lead));
        if let Some((chip, lead)) = driver.filter(|(_, lead)| !high || lead.kind != PinKind::OpenCollector) {
            let rail = analysis.io_rail(chip).and_then(|rail| analysis.volts(rail)).filter(|_| high);
            let (inner, volts) = (deck.name('n'), rail.map_or(Volts(0.0), |voltage| voltage.nominal));
            deck.assume(&format!("{lead} of {chip}"), format!("driving {volts} through {PIN_OHMS} Ω"));
            deck.add('v', format!("{inner} 0 {:e}", volts.0));
            deck.add('r', format!("{inner} {node} {PIN_OHMS}"));
        }
    }
}
