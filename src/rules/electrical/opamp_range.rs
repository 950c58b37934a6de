use crate::circuit::{PinKind, PinRole, Role, Severity};
use crate::rules::analysis::{Analysis, Branch, Kind, NetId};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "opamp-range",
    reason: "An amplifier whose output would have to pass its supply sits at the rail, and one that is loaded too \
        heavily clips.",
    test: "Where the inputs rest at known voltages, Vout = V+ × (1 + Rf / Rg) - Vg × Rf / Rg against the \
        supplies, with room to swing when the signal is capacitor-coupled. Rf / Rg above 500, or under 0.02 with Rg on ground, or a feedback \
        network under 300 Ω, is a warning. So is an output that rests at a supply, or far from the middle \
        that its name promises.",
    fix: "Bias the input at half the supply, or change the gain resistors.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.chips().filter(|chip| chip.role == Role::OpAmp) {
        for amplifier in chip.part.amplifiers() {
            let [plus, minus, output] = [amplifier.plus, amplifier.minus, amplifier.output].map(|pin| chip.net_of(pin));
            if circuit.is_rail(minus) && minus != output {
                let is_own_rail = chip.leads.iter().any(|lead| lead.kind == PinKind::PowerIn && lead.net == minus);
                if is_own_rail && !circuit.is_rail(plus) && circuit.volts(plus).is_some() && !circuit.is_open(output) {
                    let message = format!(
                        "{chip} compares the fixed level of {} with its own supply, so its output never moves",
                        circuit.name(plus)
                    );
                    report
                        .warning([chip], [output], message)
                        .fix("Connect the - input to the output or to the feedback network.");
                }
                continue;
            }
            let resistors = circuit.branches_at(minus).filter(|branch| branch.is_resistive() && minus != output);
            let (feedback, legs): (Vec<&Branch>, Vec<_>) = resistors.partition(|branch| branch.other(minus) == output);
            let (gain, leg) = match (&feedback[..], &legs[..]) {
                ([feedback], [leg]) if let Some((over, under)) = feedback.ohms().zip(leg.ohms()) => {
                    let parts = [chip, circuit.owner(feedback), circuit.owner(leg)];
                    let is_idle = over.0 > 0.0 && over / under < 0.02 && circuit.is_ground(leg.other(minus));
                    if is_idle || over / under > 500.0 && under.0 > 0.0 || (1.0..300.0).contains(&(over + under).0) {
                        report.warning(
                            parts,
                            [output],
                            format!(
                                "{chip} has {over} / {under} for feedback: a ratio of {:.2} and a load of {}",
                                over / under,
                                over + under
                            ),
                        );
                    }
                    (over / under, Some(leg.other(minus)))
                }
                _ if minus == output => (0.0, None),
                _ => continue,
            };
            let is_coupled = |net: NetId| {
                !circuit.is_rail(net)
                    && circuit.ties(net).others.iter().any(|(branch, at)| {
                        branch.kind == Kind::Capacitor
                            && !circuit.is_rail(branch.other(*at))
                            && branch.other(*at) != output
                    })
            };
            let is_blocked = |net: NetId| {
                !circuit.is_rail(net)
                    && circuit.nets[net].ports.is_empty()
                    && circuit.branches_at(net).filter(|branch| branch.conducts()).count() == 1
            };
            let Some(bias) = circuit.volts(plus).map(|voltage| voltage.nominal) else { continue };
            let rest = match leg.filter(|&net| !is_blocked(net)) {
                Some(net) => circuit.volts(net).map(|far| bias * (1.0 + gain) - far.nominal * gain),
                None => Some(bias),
            };
            let supply = |role| circuit.volts(chip.lead(role)?.net).map(|voltage| voltage.nominal);
            let (Some(rest), Some(low), Some(high)) = (rest, supply(PinRole::NegativeSupply), supply(PinRole::Supply))
            else {
                continue;
            };
            let coupled = is_coupled(plus) || leg.is_some_and(|net| is_blocked(net) && is_coupled(net));
            let room = (high - low) * if coupled { 0.05 } else { -0.05 };
            let halves = [plus, output].iter().any(|&net| circuit.is_called(net, &["VMID", "VHALF", "VGND", "HALF"]));
            let margin = (high - low) * if halves { 0.3 } else { 0.015 };
            if low >= high || circuit.is_open(output) {
                continue;
            }
            let is_out = rest < low + room || rest > high - room;
            if is_out || !circuit.is_rail(plus) && (rest < low + margin || rest > high - margin) {
                let message = format!(
                    "with {bias} on its + input, the output of {chip} (pin {}) would rest at {rest}, and its supplies are {low} and {high}",
                    amplifier.output.number
                );
                report.add(Severity::error_if(is_out), [chip], [output], message);
            }
        }
    }
}
