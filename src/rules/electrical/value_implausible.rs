use itertools::Itertools;

use crate::circuit::quantity::{Farads, Ohms};
use crate::circuit::{PinKind, PinRole, Role};
use crate::rules::analysis::{Analysis, Branch, Kind, NetId, Topology};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "value-implausible",
    reason: "A value that is far from what the part's place calls for is nearly always a slip of the prefix or of \
        the decimal point.",
    test: "Warnings for: a resistor above 22 MΩ; a gate held by more than 2 MΩ, or by 1 kΩ or less against an outside \
        signal; a divider that passes over 95% or under 3% of a rail to a control pin; a reset or enable pin that \
        takes over 0.5 s to rise, or an amplifier's bias over 3 s; a \
        feed-forward capacitor with R × C above 300 µs; a bootstrap capacitor outside 4 nF to 4.7 µF; over 220 nF \
        straight on an op-amp's output.",
    fix: "Check the value against the datasheet or the calculation that it came from.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for branch in circuit.branches.iter().filter(|branch| branch.from != branch.to) {
        let part = circuit.owner(branch);
        let judge = |net: NetId| match branch.kind {
            _ if circuit.is_rail(net) => None,
            Kind::Resistor(Some(ohms)) => resistor(circuit, branch, net, ohms),
            Kind::Capacitor => capacitor(circuit, branch, net, part.part.capacitance()?),
            _ => None,
        };
        if let Some((net, fault)) = [branch.from, branch.to].into_iter().find_map(|net| Some((net, judge(net)?))) {
            report.warning([part], [net], format!("{part} ({}) on {} {fault}", part.part.value, circuit.name(net)));
        }
    }
}

/// The resistors from a net straight to a rail.
fn pulls<'s>(circuit: &'s Analysis, net: NetId) -> impl Iterator<Item = (&'s Branch, Ohms)> {
    let pulls = circuit.branches_at(net).filter(move |branch| circuit.is_rail(branch.other(net)));
    pulls.filter_map(|branch| Some((branch, branch.ohms()?)))
}

fn resistor(circuit: &Analysis, branch: &Branch, net: NetId, ohms: Ohms) -> Option<String> {
    let rail = branch.other(net);
    if ohms.0 > 22e6 {
        return Some("is no lower than the leakage of a board that is not spotless".into());
    }
    if !circuit.is_rail(rail) {
        return None;
    }
    let mut transistors = circuit.nets[net].controls.iter().map(|&id| &circuit.branches[id]);
    if transistors.any(|fet| matches!(fet.role, Role::Nmos | Role::Pmos)) {
        if ohms.0 > 2e6 && pulls(circuit, net).count() == 1 {
            return Some("is too weak to hold a gate against leakage".into());
        }
        if ohms.0 <= 1e3 && circuit.is_ground(rail) && circuit.ties(net).outside {
            return Some("is a heavy load for the signal that drives the gate".into());
        }
    }
    let controls = circuit.ports(net).any(|(chip, lead)| {
        chip.role.is_ic()
            && lead.kind == PinKind::Input
            && (matches!(lead.role, PinRole::Enable | PinRole::Reset) || lead.mentions(&["VBUS", "UVLO"]))
    });
    let ((first, _), (second, _)) = pulls(circuit, net).collect_tuple()?;
    let top = [first, second].into_iter().find(|top| circuit.is_positive(top.other(net)))?;
    let share = ohms / (ohms + top.ohms()?);
    let is_divider =
        controls && circuit.is_ground(rail) && circuit.branches_at(net).filter(|next| next.conducts()).count() == 2;
    (is_divider && !(0.03..=0.95).contains(&share))
        .then(|| format!("makes a divider with {} that passes {:.1}% of its rail", circuit.owner(top), share * 100.0))
}

fn capacitor(circuit: &Analysis, branch: &Branch, net: NetId, value: Farads) -> Option<String> {
    let far = branch.other(net);
    let switchers = circuit.converters().filter(|(_, converter)| converter.topology != Topology::Linear);
    for (_, converter) in switchers.filter(|(_, converter)| converter.feedback == Some(net)) {
        let (top, sensed) = converter.divider.as_ref()?.top?;
        if sensed == far && (top * value).0 > 300e-6 {
            return Some(format!("bypasses the feedback divider for {}, which upsets the loop", top * value));
        }
    }
    let boots = circuit.converters().any(|(chip, converter)| {
        converter.switch == Some(far) && chip.lead(PinRole::Bootstrap).is_some_and(|lead| lead.net == net)
    });
    if boots && !(4e-9..=4.7e-6).contains(&value.0) {
        return Some("is far from the 10 nF to 1 µF that a bootstrap takes".into());
    }
    if !circuit.is_rail(far) {
        return None;
    }
    if value > Farads(220e-9)
        && circuit.ports(net).any(|(chip, lead)| chip.role == Role::OpAmp && lead.kind == PinKind::Output)
    {
        return Some("loads an op-amp's output directly, which makes most of them oscillate".into());
    }
    let limit = circuit.ports(net).find_map(|(chip, lead)| match (chip.role, lead.role) {
        (Role::Microcontroller, PinRole::Reset | PinRole::Enable) => Some(0.5),
        (Role::OpAmp, _) if lead.name == "+" && pulls(circuit, net).count() == 2 => Some(3.0),
        _ => None,
    })?;
    let siemens: f64 = pulls(circuit, net).map(|(_, ohms)| 1.0 / ohms.0).sum();
    let time = Ohms(1.0 / siemens) * value;
    (siemens > 0.0 && time.0 > limit).then(|| format!("takes {time} to charge"))
}
