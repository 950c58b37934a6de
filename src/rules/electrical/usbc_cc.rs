use crate::circuit::quantity::Ohms;
use crate::circuit::{PinKind, Role};
use crate::rules::analysis::{Analysis, Kind, NetId};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "usbc-cc",
    reason: "A USB-C source gives no power until it sees 5.1 kΩ on the one CC line that the cable carries.",
    test: "Each CC pin of a receptacle has its own 5.1 kΩ (± 20%) to ground, or its own pull-up where the board \
        is the source, or goes to a controller or another connector.",
    fix: "Give CC1 and CC2 a 5.1 kΩ resistor to ground each.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for port in circuit.components.iter().filter(|part| part.role == Role::Connector && !part.says(&["plug"])) {
        let Some((first, second)) = port.named(&["CC1"]).zip(port.named(&["CC2"])) else { continue };
        let Some(bus) = port.named(&["VBUS"]).map(|lead| lead.net).filter(|&net| !circuit.is_open(net)) else {
            continue;
        };
        let upstream = circuit.reach_from(vec![bus], |branch, net| {
            circuit.passes_power(branch, branch.other(net)) && (branch.is_wire() || !branch.is_resistive())
        });
        let feeds = |net: &NetId| {
            circuit.ports(*net).any(|(owner, lead)| {
                owner.id != port.id
                    && (lead.kind == PinKind::PowerOut || owner.role == Role::Connector && !owner.is_outlet())
            })
        };
        let is_sink = !upstream
            .iter()
            .any(|net| feeds(net) || circuit.converters().any(|(_, converter)| converter.output == Some(*net)));
        for lead in [first, second] {
            let ties = circuit.ties_within(lead.net, 1e3);
            let handled = circuit.ports_of(&ties).any(|(owner, _)| {
                owner.id != port.id
                    && owner.role != Role::TestPoint
                    && (owner.role != Role::Microcontroller || ties.pulls.is_empty())
            });
            if handled
                || ties.is_switched()
                || ties.meets(|branch| branch.kind == Kind::Contact)
                || circuit.nets[lead.net].has_option
            {
                continue;
            }
            let ohms = ties
                .pulls
                .iter()
                .map(|pull| pull.ohms.map(|ohms| 1.0 / ohms.0))
                .sum::<Option<f64>>()
                .map(|siemens| Ohms(1.0 / siemens));
            let parts = [port].into_iter().chain(circuit.pull_resistors(&ties));
            if first.net == second.net && !circuit.is_rail(first.net) {
                report.error(parts, [lead.net], format!("CC1 and CC2 of {port} are joined, so with an e-marked cable a source sees an accessory and gives no power"));
                break;
            }
            let fault = match (circuit.pulled_up(&ties), circuit.pulled_down(&ties), ohms) {
                (false, false, _) => "has no resistor to ground, so a USB-C source gives no power".to_owned(),
                (true, _, _)
                    if is_sink || [first, second].iter().any(|line| circuit.pulled_down(&circuit.ties(line.net))) =>
                {
                    "is pulled up, as on a source, but the board takes its power from this port".to_owned()
                }
                (false, true, Some(ohms)) if !(4080.0..=6120.0).contains(&ohms.0) => {
                    format!("has {ohms} to ground, not 5.1 kΩ")
                }
                _ => continue,
            };
            report.error(parts, [lead.net], format!("{lead} of {port} {fault}")).at(lead);
        }
    }
}
