//! The current that the board draws in a mode.

use itertools::Itertools;

use super::Mode;
use super::judgement::Judgement;
use crate::circuit::quantity::{Amps, Volts};
use crate::circuit::{PinKind, PinRole, Role};
use crate::rules::{Analysis, Branch, Component, Kind, Lead, Load, NetId, RailHint};
use crate::simulate::{self, Stimulus};

/// Lines that rest at their pull-up's level while a board sleeps.
const IDLE_HIGH: [&str; 12] = ["SDA", "SCL", "RESET", "RST", "NRST", "RUN", "CS", "SS", "NSS", "BOOT", "SWDIO", "UPDI"];
const LISTED: usize = 8;

struct Draw {
    reference: String,
    amps: Option<Amps>,
    how: String,
}

struct Budget<'a> {
    analysis: &'a Analysis<'a>,
    mode: Mode,
    stimuli: &'a [Stimulus],
}

pub(super) fn check(given: &Analysis, net: &str, mode: Mode, max: Amps, stimuli: &[Stimulus]) -> Judgement {
    // What a rail must be able to deliver is not what it draws: only the conditions' loads count.
    let analysis = &Analysis::new(given.circuit, &given.facts, &hints_under(given, stimuli));
    let budget = Budget { analysis, mode, stimuli };
    let loads = analysis.loads(net);
    let driven = loads
        .iter()
        .filter_map(|load| budget.component(&load.reference))
        .unique_by(|chip| chip.id)
        .flat_map(|chip| budget.driven_by(chip))
        .unique_by(|draw| draw.reference.clone());
    let draws: Vec<_> = loads.iter().map(|load| budget.draw(load)).chain(driven).collect();

    let known = draws.iter().filter_map(|draw| Some((draw, draw.amps.filter(|amps| amps.0 > 1e-10)?)));
    let known = known.sorted_by(|a, b| b.1.0.total_cmp(&a.1.0)).collect_vec();
    let total: Amps = known.iter().map(|(_, amps)| *amps).sum();
    let listed = known.iter().take(LISTED).map(|(draw, amps)| format!("{} {amps} ({})", draw.reference, draw.how));
    let more = (known.len() > LISTED).then(|| format!("{} smaller loads", known.len() - LISTED));
    let sum = Some(listed.chain(more).join(" + "))
        .filter(|sum| !sum.is_empty())
        .map(|sum| format!(": {sum}"))
        .unwrap_or_default();
    let state = if mode == Mode::Sleep { "Asleep" } else { "Running" };
    let evidence = format!("{state}, the board draws {total} from {net}, of at most {max}{sum}.");
    let unknown = draws.iter().filter(|draw| draw.amps.is_none()).map(|draw| &draw.reference).unique().join(", ");
    if total.0 > max.0 * (1.0 + 1e-9) {
        let heaviest =
            known.iter().filter(|(draw, amps)| amps.0 > total.0 * 0.1 && budget.component(&draw.reference).is_some());
        let fix = "Raise the resistances, use a chip's own pull-up, switch the load off or choose a thriftier part.";
        Judgement::failed(evidence, fix).refs(heaviest.map(|(draw, _)| &draw.reference))
    } else if !unknown.is_empty() {
        Judgement::unknown(format!(
            "the current of {unknown} is not known. {}",
            evidence.trim_end_matches('.').replacen("the board draws", "the rest draws", 1)
        ))
    } else if draws.is_empty() {
        Judgement::unknown(format!("nothing is known to draw from {net}"))
    } else if analysis.voltage(net).is_none_or(|voltage| voltage.nominal.0.abs() < 1e-3) {
        Judgement::unknown(format!("{net} was not found to be a live rail, so its currents were not worked out"))
    } else {
        Judgement::verified(evidence)
    }
}

/// A pin that must be pulled up for the chip to boot, and so is left high.
fn is_strap(chip: &Component, lead: &Lead) -> bool {
    let is_listed = chip.sheet.families.iter().flat_map(|family| family.straps.keys()).any(|name| lead.is(&[name]));
    is_listed || chip.says(&["esp32-c3"]) && lead.is(&["IO2", "GPIO2"])
}

fn hints_under(analysis: &Analysis, stimuli: &[Stimulus]) -> Vec<RailHint> {
    let mut hints: Vec<_> = analysis.hints.iter().map(|hint| RailHint { amps: None, ..hint.clone() }).collect();
    for stimulus in stimuli {
        let (Stimulus::Hold { net, .. } | Stimulus::Load { net, .. }) = stimulus else { continue };
        let Some((_, voltage)) = analysis.rails().find(|(rail, _)| rail == net) else { continue };
        let at = hints.iter().position(|hint| hint.net == *net).unwrap_or_else(|| {
            hints.push(RailHint { net: net.clone(), volts: voltage.nominal, amps: None });
            hints.len() - 1
        });
        match stimulus {
            Stimulus::Hold { volts, .. } => hints[at].volts = *volts,
            Stimulus::Load { load: simulate::Load::Current(amps), .. } => hints[at].amps = Some(*amps),
            Stimulus::Load { load: simulate::Load::Resistance(ohms), .. } => {
                hints[at].amps = Some(voltage.nominal.abs() / *ohms)
            }
            _ => {}
        }
    }
    hints
}

impl Budget<'_> {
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
        let draw = |amps, how: &str| Draw { reference: load.reference.clone(), amps, how: how.to_owned() };
        let Some(part) = self.component(&load.reference) else { return draw(load.active, "the load") };
        match self.pull_up(part) {
            Some((amps, how)) => draw(Some(amps), &how),
            None if self.mode == Mode::Active => draw(load.active, &load.how),
            None if self.stays_on(part) => draw(load.active.or(load.sleep), &load.how),
            None => draw(load.sleep, &load.how),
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
        let outputs = chip
            .leads
            .iter()
            .filter(|lead| chip.role.is_ic() && chip.is_logic_pin(lead) && !analysis.is_rail(lead.net));
        let fed = |(net, branch): (NetId, &Branch)| {
            let level = self.held(net);
            let is_high = level.map_or(self.mode == Mode::Active, |volts| volts.0 > 1.0);
            let stress = analysis.stress(branch).filter(|_| is_high)?;
            let amps = if branch.from == net { stress.forward } else { stress.backward };
            let returns = branch.is_resistive() && !analysis.is_positive(branch.other(net)) || branch.is_led();
            returns.then(|| Draw {
                reference: analysis.owner(branch).to_string(),
                amps: Some(amps),
                how: format!("driven by {chip}"),
            })
        };
        outputs
            .map(|lead| lead.net)
            .unique()
            .flat_map(|net| analysis.branches_at(net).map(move |branch| (net, branch)))
            .filter_map(fed)
            .collect()
    }
}
