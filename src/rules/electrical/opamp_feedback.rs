use itertools::Itertools;

use crate::circuit::{PinKind, Role, Severity, names};
use crate::rules::analysis::{Analysis, Branch, Component, Kind, Lead, NetId, Ties};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "opamp-feedback",
    reason: "An op-amp is linear only with feedback to its inverting input. With the inputs swapped, or no \
        feedback, its output sits at a rail.",
    test: "The output reaches the + input through resistors and not the - input. A comparator with hysteresis \
        looks the same, so one that is named as such, has a threshold or drives a switch gets a warning. No \
        feedback at all is reported likewise.",
    fix: "Swap the inputs, so that the feedback goes to the - input.",
    check,
};

const COMPARING: &[&str] = &[
    "COMP",
    "CMP",
    "COMPARATOR",
    "SCHMITT",
    "HYST",
    "THRESH",
    "THRESHOLD",
    "TRIP",
    "ALARM",
    "SQUARE",
    "TRIG",
    "DETECT",
    "OSC",
    "PWM",
];

fn check(circuit: &Analysis, report: &mut Report) {
    // An amplifier with gain pins has its feedback inside.
    for chip in circuit.chips().filter(|chip| chip.role == Role::OpAmp && chip.named(&["GAIN"]).is_none()) {
        for amplifier in chip.part.amplifiers() {
            let [plus, minus, output] = [amplifier.plus, amplifier.minus, amplifier.output].map(|pin| chip.net_of(pin));
            if circuit.is_open(output) || output == minus {
                continue;
            }
            let number = &amplifier.output.number;
            if output == plus {
                report.error(
                    [chip],
                    [output],
                    format!("the output of {chip} (pin {number}) is tied to its + input, so it latches at a rail"),
                );
                continue;
            }
            // An emitter or source follower does not turn the sign.
            let controls = circuit.ties(output).nets.into_iter().flat_map(|net| &circuit.nets[net].controls);
            let followers =
                controls.map(|&branch| circuit.branches[branch].to).filter(|&net| !circuit.is_rail(net)).collect_vec();
            let direct = circuit.reach_from([&[output], &followers[..]].concat(), |branch, net| {
                branch.is_resistive() && (net == output || !circuit.is_rail(net))
            });
            let positive = direct.contains(&plus) && !circuit.is_rail(plus);
            let looped = loop_from(circuit, output, chip, !positive);
            if !circuit.is_rail(minus) && (direct.contains(&minus) || looped.contains(&minus))
                || !positive && looped.contains(&plus) && !circuit.is_rail(plus)
            {
                continue;
            }
            let named = [plus, minus, output].iter().any(|&net| circuit.is_called(net, COMPARING))
                || chip
                    .part
                    .block
                    .iter()
                    .any(|block| names::words_of(block).iter().any(|word| COMPARING.contains(&&**word)));
            if named || positive && oscillates(circuit, output, plus) {
                continue;
            }
            let compares =
                (followers.is_empty() || !positive) && compares(circuit, [plus, minus], &circuit.ties(output));
            let what = if positive { "feeds back to its + input and not to its - input" } else { "has no feedback" };
            let message = format!(
                "the output of {chip} (pin {number}, {}) {what}, so it works only as a comparator",
                circuit.name(output)
            );
            let half_a_divider = circuit.ties(minus).pulls.iter().any(|pull| pull.through.is_some())
                && !circuit.pulled_up(&circuit.ties(minus));
            if positive || !compares {
                report.add(Severity::error_if(!compares && (positive || half_a_divider)), [chip], [output], message);
            }
        }
    }
}

/// The nets that the output acts on through any part but a rail: transistors, diodes and other amplifiers too.
fn loop_from(circuit: &Analysis, output: NetId, own: &Component, capacitors: bool) -> Vec<NetId> {
    let mut nets = vec![output];
    for next in 0..200 {
        let Some(&net) = nets.get(next) else { break };
        let is_supply = |net: NetId| circuit.is_ground(net) || circuit.is_firm(net);
        let across = circuit
            .branches_at(net)
            .filter(|branch| capacitors || branch.kind != Kind::Capacitor)
            .map(|branch| branch.other(net));
        let controlled = circuit.nets[net]
            .controls
            .iter()
            .flat_map(|&branch| [circuit.branches[branch].from, circuit.branches[branch].to]);
        let through = circuit
            .ports(net)
            .filter(|(owner, _)| !matches!(owner.role, Role::Connector | Role::Microcontroller))
            .flat_map(|(owner, lead)| {
                let onward = move |other: &&Lead| {
                    other.pin.unit == lead.pin.unit
                        && other.kind != PinKind::Input
                        && other.kind != PinKind::PowerIn
                        && (owner.id != own.id || lead.kind == PinKind::Input)
                };
                owner.leads.iter().filter(onward).map(|other| other.net)
            });
        let found = across
            .chain(controlled)
            .chain(through)
            .filter(|&net| !is_supply(net) && !nets.contains(&net))
            .unique()
            .collect_vec();
        nets.extend(found);
    }
    nets
}

/// Whether the output goes round through another amplifier to the + input, as in a triangle generator.
fn oscillates(circuit: &Analysis, output: NetId, plus: NetId) -> bool {
    let ahead = circuit.reach_from(vec![output], |branch, net| {
        branch.is_resistive() && !circuit.is_rail(net) && branch.other(net) != plus
    });
    let mut amplifiers = circuit.chips().flat_map(|chip| {
        chip.part
            .amplifiers()
            .into_iter()
            .map(move |amplifier| (chip.net_of(amplifier.minus), chip.net_of(amplifier.output)))
    });
    amplifiers.any(|(minus, other)| {
        other != output && ahead.contains(&minus) && circuit.branches_at(plus).any(|branch| branch.other(plus) == other)
    })
}

/// Whether it has the marks of a comparator: a threshold at an input and a switch, LED or logic pin on its output.
fn compares(circuit: &Analysis, inputs: [NetId; 2], load: &Ties) -> bool {
    let switches = load.meets(Branch::is_led)
        || load.nets.iter().any(|&net| !circuit.nets[net].controls.is_empty())
        || circuit.ports_of(load).any(|(owner, _)| owner.role == Role::Logic);
    let is_threshold = |net: NetId| {
        let ties = circuit.ties(net);
        let divided = circuit.pulled_up(&ties) && circuit.pulled_down(&ties);
        divided || ties.meets(Branch::is_zener)
    };
    let coupled = |net: NetId| circuit.is_coupled(&circuit.ties(net));
    switches || inputs.into_iter().any(is_threshold) && !inputs.into_iter().any(coupled)
}
