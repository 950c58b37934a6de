//! The current that the board draws in a mode.

use itertools::Itertools;

use super::judgement::Judgement;
use super::{Mode, Status};
use crate::circuit::quantity::{Amps, Ohms, Volts};
use crate::circuit::{PinKind, PinRole, Role};
use crate::rules::{Analysis, Branch, Component, Kind, Lead, Load, NetId, RailHint};
use crate::simulate::Stimulus;

/// Lines that rest at their pull-up's level while a board sleeps.
const IDLE_HIGH: [&str; 12] = ["SDA", "SCL", "RESET", "RST", "NRST", "RUN", "CS", "SS", "NSS", "BOOT", "SWDIO", "UPDI"];
const LISTED: usize = 8;

struct Draw {
    reference: String,
    amps: Option<Amps>,
    how: String,
    /// The current is no more than `amps`, and may be far less.
    is_bound: bool,
}

impl Draw {
    fn new(reference: impl ToString, amps: Option<Amps>, how: impl Into<String>) -> Self {
        Self { reference: reference.to_string(), amps, how: how.into(), is_bound: false }
    }

    /// As the budget's rail sees a current that flows where `load` is.
    fn beside(self, load: &Load) -> Self {
        Self { amps: self.amps.zip(load.scale).map(|(amps, scale)| amps * scale), ..self }
    }
}

struct Budget<'a> {
    analysis: &'a Analysis<'a>,
    mode: Mode,
    stimuli: &'a [Stimulus],
}

/// The budget must hold with the supplies in the middle and at both ends of their ranges.
pub(super) fn check(given: &Analysis, net: &str, mode: Mode, max: Amps, stimuli: &[Stimulus]) -> Judgement {
    let judge = |hints: Vec<RailHint>| Budget { analysis: &given.with_hints(&hints), mode, stimuli }.judge(net, max);
    let hints = hints_under(given, stimuli);
    let severity = |judgement: &Judgement| (judgement.status == Status::Failed, judgement.status == Status::Bench);
    let worst = RailHint::extremes(&hints)
        .map(judge)
        .max_by(|a, b| severity(&a.1).cmp(&severity(&b.1)).then(a.0.0.total_cmp(&b.0.0)));
    worst.expect("the nominal case at least").1
}

/// A pin that must be pulled up for the chip to boot, and so is left high.
fn is_strap(chip: &Component, lead: &Lead) -> bool {
    let is_listed = chip.sheet.families.iter().flat_map(|family| family.straps.keys()).any(|name| lead.is(&[name]));
    is_listed || chip.says(&["esp32-c3"]) && lead.is(&["IO2", "GPIO2"])
}

/// What a rail must be able to deliver is not what it draws, so the plan's currents are left out.
fn hints_under(analysis: &Analysis, stimuli: &[Stimulus]) -> Vec<RailHint> {
    let held = stimuli.iter().filter_map(|stimulus| match stimulus {
        Stimulus::Hold { net, volts } if analysis.net(net).is_some_and(|net| analysis.is_rail(net)) => {
            Some(RailHint { net: net.clone(), volts: *volts, amps: None, supply: Some([*volts; 2]) })
        }
        _ => None,
    });
    let planned = analysis.hints.iter().map(|hint| RailHint { amps: None, ..hint.clone() });
    held.chain(planned).unique_by(|hint| hint.net.clone()).collect()
}

impl Budget<'_> {
    /// With the current that is known to be drawn.
    fn judge(&self, net: &str, max: Amps) -> (Amps, Judgement) {
        let draws = self.draws(net);
        let known = draws.iter().filter_map(|draw| Some((draw, draw.amps.filter(|amps| amps.0 > 1e-10)?)));
        let known = known.sorted_by(|a, b| b.1.0.total_cmp(&a.1.0)).collect_vec();
        let total: Amps = known.iter().map(|(_, amps)| *amps).sum();
        let certain: Amps = known.iter().filter(|(draw, _)| !draw.is_bound).map(|(_, amps)| *amps).sum();
        let listed = known.iter().take(LISTED).map(|(draw, amps)| format!("{} {amps} ({})", draw.reference, draw.how));
        let more = (known.len() > LISTED).then(|| format!("{} smaller loads", known.len() - LISTED));
        let sum = if known.is_empty() { String::new() } else { format!(": {}", listed.chain(more).join(" + ")) };
        let voltage = self.analysis.voltage(net).map(|voltage| voltage.nominal).filter(|volts| volts.0.abs() > 1e-3);
        let at = voltage.map(|volts| format!(" at {volts}")).unwrap_or_default();
        let state = if self.mode == Mode::Sleep { "Asleep" } else { "Running" };
        let evidence = |who: &str| format!("{state}, {who} draws {total} from {net}{at}, of at most {max}{sum}");
        let named =
            |wanted: fn(&&Draw) -> bool| draws.iter().filter(wanted).map(|draw| &draw.reference).unique().join(", ");
        let (unknown, is_over) = (named(|draw| draw.amps.is_none()), |amps: Amps| amps.0 > max.0 * (1.0 + 1e-9));
        let judgement = if is_over(certain) {
            let is_heavy =
                |(draw, amps): &&(&Draw, Amps)| amps.0 > total.0 * 0.1 && self.component(&draw.reference).is_some();
            let fix =
                "Raise the resistances, use a chip's own pull-up, switch the load off or choose a thriftier part.";
            Judgement::failed(evidence("the board") + ".", fix)
                .refs(known.iter().filter(is_heavy).map(|(draw, _)| &draw.reference))
        } else if !unknown.is_empty() {
            Judgement::unknown(format!("the current of {unknown} is not known. {}", evidence("the rest")))
        } else if is_over(total) {
            let bounded = named(|draw| draw.is_bound);
            Judgement::unknown(format!("the current of {bounded} depends on the signal. {}", evidence("at worst it")))
        } else if draws.is_empty() {
            Judgement::unknown(format!("nothing is known to draw from {net}"))
        } else if voltage.is_none() {
            Judgement::unknown(format!("{net} was not found to be a live rail, so its currents were not worked out"))
        } else {
            Judgement::verified(evidence("the board") + ".")
        };
        (total, judgement)
    }

    fn draws(&self, net: &str) -> Vec<Draw> {
        let analysis = self.analysis;
        let applied = self.stimuli.iter().filter_map(|stimulus| {
            let Stimulus::Load { net, load } = stimulus else { return None };
            let rail = analysis.net(net).filter(|&net| analysis.is_rail(net));
            let drawn = rail.and_then(|rail| Some((rail, load.current_at(analysis.volts(rail)?.nominal))));
            Some(drawn.ok_or_else(|| Draw::new(format!("the load on {net}"), None, "not known")))
        });
        let (applied, on_signals): (Vec<_>, Vec<_>) = applied.partition_result();
        let loads = analysis.loads_with(net, &applied);
        let driven = loads
            .iter()
            .filter_map(|load| Some((self.component(&load.reference)?, load)))
            .flat_map(|(chip, load)| self.driven_by(chip).into_iter().map(|draw| draw.beside(load)))
            .unique_by(|draw| draw.reference.clone());
        loads.iter().map(|load| self.draw(load)).chain(driven).chain(on_signals).collect()
    }

    fn component(&self, reference: &str) -> Option<&Component<'_>> {
        self.analysis.components.iter().find(|component| component.part.reference == reference)
    }

    /// The level at which a condition holds a signal. A pressed button is taken to pull it low.
    fn held(&self, signal: NetId) -> Option<Volts> {
        self.stimuli.iter().find_map(|stimulus| match stimulus {
            Stimulus::Hold { net, volts } if net == self.analysis.name(signal) => Some(*volts),
            Stimulus::Press { net } if net == self.analysis.name(signal) => Some(Volts(0.0)),
            _ => None,
        })
    }

    fn draw(&self, load: &Load) -> Draw {
        let draw = |amps| Draw::new(&load.reference, amps, &load.how);
        let Some(part) = self.component(&load.reference) else { return draw(load.active) };
        match self.pull_up(part) {
            Some((amps, how)) => Draw::new(part, Some(amps), how).beside(load),
            None if self.mode == Mode::Active => draw(load.active),
            None if self.stays_on(part) => draw(load.active.or(load.sleep)),
            None => draw(load.sleep),
        }
    }

    /// An analogue part sleeps only if a signal can turn it off.
    fn stays_on(&self, chip: &Component) -> bool {
        let is_analogue = chip.role.is_regulator()
            || matches!(chip.role, Role::OpAmp | Role::Comparator | Role::Reference | Role::Oscillator);
        let is_gated =
            |net: NetId| !self.analysis.is_rail(net) && self.analysis.ports(net).any(|(other, _)| other.id != chip.id);
        is_analogue && !chip.lead(PinRole::Enable).is_some_and(|lead| is_gated(lead.net))
    }

    /// The current in a resistor that pulls a signal up. It conducts whenever the signal may be low.
    fn pull_up(&self, part: &Component) -> Option<(Amps, String)> {
        let analysis = self.analysis;
        let branch =
            analysis.branches.iter().find(|branch| branch.owner == part.id && branch.role == Role::Resistor)?;
        let (rail, signal) =
            if analysis.is_rail(branch.from) { (branch.from, branch.to) } else { (branch.to, branch.from) };
        let (volts, ohms) = (
            analysis.volts(rail).filter(|_| !analysis.is_rail(signal))?.nominal,
            branch.ohms().filter(|ohms| ohms.0 > 0.0)?,
        );
        let name = analysis.name(signal);
        if let Some(level) = self.held(signal) {
            return Some(((volts - level).abs() / ohms, format!("{ohms} from {volts} to {name} at {level}")));
        }
        let may_pull = |(owner, lead): (&Component, &Lead)| {
            owner.role == Role::Connector
                || owner.role.is_ic() && !matches!(lead.kind, PinKind::Input | PinKind::Passive | PinKind::PowerIn)
        };
        let can_be_low = analysis.ports(signal).any(may_pull)
            || analysis.branches_at(signal).any(|other| other.role == Role::Switch);
        let rests_high = analysis.is_called(signal, &IDLE_HIGH)
            || analysis.ports(signal).any(|(_, lead)| {
                lead.is(&IDLE_HIGH)
                    || matches!(lead.role, PinRole::Sda | PinRole::Scl | PinRole::Reset | PinRole::Enable)
            })
            || analysis.ports(signal).any(|(chip, lead)| is_strap(chip, lead))
            || analysis.nets[signal]
                .controls
                .iter()
                .any(|&id| matches!(analysis.branches[id].role, Role::Pmos | Role::Pnp));
        // An LED's resistor or half of a divider is no pull-up.
        let is_loaded = analysis
            .branches_at(signal)
            .any(|other| other.is_led() || other.is_resistive() && analysis.is_ground(other.other(signal)));
        let is_low = can_be_low && (self.mode == Mode::Active || !rests_high);
        let is_plain = analysis
            .branches_at(signal)
            .all(|other| other.id == branch.id || matches!(other.kind, Kind::Capacitor | Kind::Contact | Kind::Clamp));
        match () {
            () if is_loaded => None,
            () if is_low => Some((volts.abs() / ohms, format!("{volts} / {ohms} while {name} is low"))),
            () => (rests_high || is_plain && analysis.ports(signal).all(|(_, lead)| lead.kind == PinKind::Input))
                .then(|| (Amps(0.0), format!("{name} rests high"))),
        }
    }

    /// What a chip's outputs feed, which comes through its supply pin: all of it when running, and in sleep what is held high.
    fn driven_by(&self, chip: &Component) -> Vec<Draw> {
        let analysis = self.analysis;
        let sources = |lead: &&Lead| {
            use PinKind::*;
            matches!(lead.kind, Output | Bidirectional | TriState | OpenEmitter | PowerOut)
                && !analysis.is_rail(lead.net)
                && self.held(lead.net).map_or(self.mode == Mode::Active || self.stays_on(chip), |volts| volts.0 > 1.0)
        };
        let outputs = chip.leads.iter().filter(|_| chip.role.is_ic() && !chip.role.is_regulator()).filter(sources);
        let solved = |net: NetId, branch: &Branch| {
            let stress = analysis.stress(branch)?;
            let amps = if branch.from == net { stress.forward } else { stress.backward };
            let returns = branch.is_resistive() && !analysis.is_positive(branch.other(net)) || branch.is_led();
            returns.then(|| Draw::new(analysis.owner(branch), Some(amps), format!("driven by {chip}")))
        };
        let fed = |net: NetId| {
            let branches = analysis.branches_at(net).filter(|branch| branch.conducts());
            if branches.clone().all(|branch| analysis.stress(branch).is_some() && branch.kind != Kind::Coil) {
                return branches.filter_map(|branch| solved(net, branch)).collect();
            }
            let reference = format!("the load of {chip} on {}", analysis.name(net));
            vec![Draw { is_bound: true, ..Draw::new(reference, self.most_from(chip, net), "at full swing") }]
        };
        outputs.map(|lead| lead.net).unique().flat_map(fed).collect()
    }

    /// The most that an output whose level is not solved can give: its chip's whole supply across the resistors.
    fn most_from(&self, chip: &Component, output: NetId) -> Option<Amps> {
        let (analysis, ties) = (self.analysis, self.analysis.ties(output));
        let sinks_at = |net: NetId| {
            let sinks = |branch: &Branch| match branch.kind {
                Kind::Diode => branch.conducts() && branch.from == net && !analysis.is_positive(branch.to),
                kind => kind == Kind::Coil,
            };
            analysis.branches_at(net).any(sinks)
                || analysis.nets[net].controls.iter().any(|&id| analysis.branches[id].role == Role::Npn)
        };
        let paths = match ties.nets.iter().any(|&net| sinks_at(net)) {
            _ if sinks_at(output) => return None,
            true => analysis.branches_at(output).filter(|branch| branch.is_resistive()).map(Branch::ohms).collect_vec(),
            false => ties.pulls.iter().filter(|pull| !analysis.is_positive(pull.rail)).map(|pull| pull.ohms).collect(),
        };
        let current = |ohms: Option<Ohms>| {
            let high = analysis.io_rail(chip).or(chip.lead(PinRole::Supply).map(|lead| lead.net))?;
            Some(analysis.rail_difference(high, analysis.return_of(chip)?)? / ohms.filter(|ohms| ohms.0 > 0.0)?)
        };
        paths.into_iter().map(current).sum()
    }
}
