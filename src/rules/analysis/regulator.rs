//! Regulators: their pins, topology and the voltage that their parts set.

use itertools::Itertools;

use super::Analysis;
use super::component::{Component, Lead};
use super::graph::{Branch, Kind, NetId};
use crate::circuit::facts::FactKind;
use crate::circuit::quantity::{Amps, Ohms, Volts};
use crate::circuit::{Part, PinKind, PinRole, Role};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topology {
    Linear,
    Buck,
    Boost,
    /// A module, or a switcher of another or an unknown kind.
    Other,
}

/// A regulator or series reference with one output, by net name.
#[derive(Debug, Clone, Copy)]
pub struct Regulator<'a> {
    pub part: &'a Part,
    pub topology: Topology,
    pub input: Option<&'a str>,
    /// After the inductor or diode of a switcher.
    pub output: Option<&'a str>,
    pub ground: Option<&'a str>,
    pub switch: Option<&'a str>,
    pub feedback: Option<&'a str>,
    pub enable: Option<&'a str>,
    /// What its type and divider set the output to.
    pub set_point: Option<Volts>,
}

#[derive(Debug)]
pub(crate) struct Converter {
    pub owner: usize,
    pub topology: Topology,
    pub input: NetId,
    pub output: Option<NetId>,
    pub ground: Option<NetId>,
    pub switch: Option<NetId>,
    pub feedback: Option<NetId>,
    /// The output of a fixed part.
    pub fixed: Option<Volts>,
    /// The resistors on the feedback pin, or on the ground pin of a three-terminal part.
    pub divider: Option<Divider>,
    pub set_point: Option<(Volts, String)>,
}

#[derive(Debug)]
pub(crate) struct Divider {
    /// With the net that it senses.
    pub top: Option<(Ohms, NetId)>,
    pub bottom: Option<Ohms>,
    pub resistors: Vec<usize>,
}

impl Converter {
    /// The current of a floating regulator that has one resistor from its output to its load, with that resistor.
    pub fn set_current(&self, circuit: &Analysis) -> Option<(Amps, usize)> {
        let (output, load) = (self.output?, self.feedback.filter(|_| self.floats() && self.divider.is_none())?);
        let resistor = circuit.branches_at(output).filter(|branch| branch.conducts()).exactly_one().ok()?;
        let reference = Volts(circuit.components[self.owner].get(FactKind::ReferenceVoltage)?.abs());
        (resistor.other(output) == load).then_some((reference / resistor.ohms()?, resistor.owner))
    }

    pub fn divider_resistors<'s, 'a>(&'s self, circuit: &'s Analysis<'a>) -> impl Iterator<Item = &'s Component<'a>> {
        self.divider.iter().flat_map(|divider| &divider.resistors).map(|&resistor| &circuit.components[resistor])
    }

    /// A part with no ground pin, such as an LM317, holds its reference between output and adjust pin.
    pub fn floats(&self) -> bool {
        self.ground.is_none() || self.feedback.is_none()
    }
}

impl<'a> Analysis<'a> {
    pub fn regulators(&self) -> Vec<Regulator<'a>> {
        let name = |net: Option<NetId>| net.map(|net| self.nets[net].name).filter(|name| !name.is_empty());
        let describe = |converter: &Converter| Regulator {
            part: self.components[converter.owner].part,
            topology: converter.topology,
            input: name(Some(converter.input)),
            output: name(converter.output),
            ground: name(converter.ground),
            switch: name(converter.switch),
            feedback: name(converter.feedback),
            enable: name(self.components[converter.owner].lead(PinRole::Enable).map(|lead| lead.net)),
            set_point: converter.set_point.as_ref().map(|(volts, _)| *volts),
        };
        self.converters.iter().map(describe).collect()
    }

    pub(crate) fn converters(&self) -> impl Iterator<Item = (&Component<'a>, &Converter)> {
        self.converters.iter().map(|converter| (&self.components[converter.owner], converter))
    }

    pub(super) fn find_converters(&mut self) {
        let regulates = |chip: &&Component| chip.role.is_regulator() || chip.role == Role::Reference;
        self.converters = self.chips().filter(regulates).filter_map(|chip| self.converter(chip)).collect();
    }

    fn converter(&self, chip: &Component) -> Option<Converter> {
        let several = chip.named(&["OUT2", "VOUT2", "VO2", "SW2", "FB2", "LX2", "OUTN"]).is_some();
        let input = chip
            .named(&["VIN", "IN", "VI", "PVIN", "+VIN", "VIN+", "INPUT", "VCC", "V+", "VDD"])
            .filter(|_| !several)?
            .net;
        let ground = chip.lead(PinRole::Ground).map(|lead| lead.net);
        let output_pin = chip.named(&["VOUT", "OUT", "VO", "OUTPUT", "+VOUT", "VOUT+"]);
        let feedback = chip
            .lead(PinRole::Feedback)
            .or_else(|| chip.named(&["SENSE", "SNS"]).filter(|_| chip.role == Role::LinearRegulator));
        let mut topology = topology(chip);
        let switch_pin =
            chip.lead(PinRole::SwitchNode).or(output_pin.filter(|_| topology == Topology::Buck && feedback.is_some()));
        let switch = switch_pin.filter(|_| topology != Topology::Linear).map(|lead| lead.net);
        if topology != Topology::Linear && (switch.is_none() || !ground.is_some_and(|net| self.is_ground(net))) {
            topology = Topology::Other;
        }
        let beyond = |wanted: &dyn Fn(&Branch) -> bool| {
            let switch = switch?;
            self.branches_at(switch)
                .filter(|branch| wanted(branch))
                .map(|branch| branch.other(switch))
                .find(|&net| !self.is_ground(net))
        };
        let output_net = output_pin.map(|lead| lead.net).filter(|&net| Some(net) != switch);
        let output = match topology {
            Topology::Buck => beyond(&|branch| branch.kind == Kind::Inductor),
            Topology::Boost => {
                output_net.or_else(|| beyond(&|branch| branch.kind == Kind::Diode && Some(branch.from) == switch))
            }
            Topology::Linear | Topology::Other => output_net,
        };
        let is_adjustable = chip.part.value.to_uppercase().contains("ADJ");
        let fixed = chip.get(FactKind::OutputVoltage).filter(|_| !is_adjustable).map(Volts);
        let feedback = feedback.map(|lead: &Lead| lead.net);
        let tap = feedback.or(ground).filter(|&net| !self.is_ground(net) && Some(net) != output);
        let divider = tap.and_then(|tap| self.divider(tap, chip));
        let mut converter = Converter {
            owner: chip.id,
            topology,
            input,
            output,
            ground,
            switch,
            feedback,
            fixed,
            divider,
            set_point: None,
        };
        converter.set_point = self.set_point(chip, &converter);
        Some(converter)
    }

    /// The resistors from `tap` to ground and to one other net; nothing when more than resistors is at work.
    fn divider(&self, tap: NetId, chip: &Component) -> Option<Divider> {
        let is_plain = |net: NetId| {
            let passive =
                self.branches_at(net).all(|branch| matches!(branch.kind, Kind::Resistor(Some(_)) | Kind::Capacitor));
            passive
                && self.ports(net).all(|(owner, _)| owner.id == chip.id && net == tap || owner.role == Role::TestPoint)
        };
        let resistors_at = |net| self.branches_at(net).filter(|branch| branch.kind != Kind::Capacitor);
        if !is_plain(tap) {
            return None;
        }
        let (mut legs, mut resistors) = (Vec::new(), Vec::new());
        for first in resistors_at(tap).filter(|branch| branch.from != branch.to) {
            let (mut branch, mut net, mut ohms) = (first, first.other(tap), first.ohms()?);
            resistors.push(first.owner);
            while net != tap && !self.is_ground(net) && is_plain(net) && !self.has_capacitor(net) {
                let Ok(next) = resistors_at(net).filter(|next| next.id != branch.id).exactly_one() else { break };
                (branch, net, ohms) = (next, next.other(net), ohms + next.ohms()?);
                resistors.push(next.owner);
            }
            // A resistor that ends in a capacitor shapes the loop and sets nothing.
            if self.is_ground(net) || !is_plain(net) || resistors_at(net).count() > 1 {
                legs.push((net, ohms));
            }
        }
        let (bottom, top): (Vec<_>, Vec<_>) = legs.into_iter().partition(|&(net, _)| self.is_ground(net));
        let parallel = |legs: &[(NetId, Ohms)]| {
            (!legs.is_empty()).then(|| Ohms(1.0 / legs.iter().map(|(_, ohms)| 1.0 / ohms.0).sum::<f64>()))
        };
        let sensed = top.first().map(|(net, _)| *net);
        top.iter().all(|(net, _)| Some(*net) == sensed).then(|| Divider {
            top: parallel(&top).zip(sensed),
            bottom: parallel(&bottom),
            resistors,
        })
    }

    fn set_point(&self, chip: &Component, converter: &Converter) -> Option<(Volts, String)> {
        let output = converter.output?;
        let grounded = |net: Option<NetId>| net.is_some_and(|net| self.is_ground(net));
        let reference = converter.fixed.or(chip.get(FactKind::ReferenceVoltage).map(Volts))?;
        let return_net = converter.ground.or(chip.named(&["-VOUT", "VOUT-"]).map(|lead| lead.net));
        if let Some(Divider { top: Some((top, sensed)), bottom: Some(bottom), .. }) = converter.divider {
            let (over, under) = if converter.floats() { (bottom, top) } else { (top, bottom) };
            let volts = reference * (1.0 + over / under);
            let holds = self.is_wired(sensed, output)
                && volts.0.is_finite()
                && (converter.floats() || grounded(converter.ground));
            let how = format!("{chip} regulates to {reference} × (1 + {over} / {under}) = {volts}");
            return (holds && converter.fixed.is_none()).then_some((volts, how));
        }
        if converter.fixed.is_some() {
            let has_return = grounded(return_net) || return_net.is_none() && grounded(converter.feedback);
            return has_return.then(|| (reference, format!("{chip} is a fixed {reference} regulator")));
        }
        let unity = match (&converter.divider, converter.feedback) {
            (Some(Divider { top: None, bottom: Some(_), .. }), _) => false,
            (Some(Divider { top: Some((_, sensed)), .. }), _) => !converter.floats() && self.is_wired(*sensed, output),
            (_, Some(feedback)) if converter.floats() => self.is_ground(feedback),
            (_, feedback) => feedback == Some(output) && grounded(converter.ground),
        };
        unity.then(|| (reference, format!("{chip} has no divider, so it regulates to its {reference} reference")))
    }

    /// Whether two nets are one, or joined by one fuse, bead or shunt.
    pub(crate) fn is_wired(&self, first: NetId, second: NetId) -> bool {
        first == second
            || self
                .branches_at(first)
                .any(|branch| branch.is_wire() && branch.kind != Kind::Inductor && branch.other(first) == second)
    }
}

fn topology(chip: &Component) -> Topology {
    let (down, up) = (chip.says(&["buck", "step-down", "step down"]), chip.says(&["boost", "step-up", "step up"]));
    let has_gate_drive = chip
        .leads
        .iter()
        .any(|lead| lead.kind != PinKind::Input && lead.is(&["HO", "HG", "GATE", "TG", "DH", "HDRV", "PGATE"]));
    if chip.role != Role::SwitchingRegulator {
        Topology::Linear
    } else if down == up
        || has_gate_drive
        || chip.says(&["module", "converter_dcdc", "invert", "controller", "charge pump", "integrated inductor"])
    {
        Topology::Other
    } else if down {
        Topology::Buck
    } else {
        Topology::Boost
    }
}
