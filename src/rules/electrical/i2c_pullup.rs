use itertools::Itertools;

use crate::circuit::quantity::{Amps, Farads, Ohms, Volts};
use crate::circuit::{PinRole, Role, Severity};
use crate::rules::analysis::{Analysis, Component, Kind, Lead, NetId};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "i2c-pullup",
    reason: "I²C lines are only ever pulled low, so without pull-ups the bus never rises.",
    test: "Each line has a resistor to a supply, which passes no more than 3 mA (an error from 6 mA) and is \
        under 47 kΩ (an error from 100 kΩ). A bus that leaves by a connector may have its pull-ups elsewhere \
        and gets a note.",
    fix: "Add 2.2 to 10 kΩ from SDA and from SCL to the supply.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    let mut seen = vec![false; circuit.nets.len()];
    for net in 0..circuit.nets.len() {
        let is_display = |(chip, _): (&Component, _)| chip.says(&["display", "lcd", "tft"]);
        if seen[net]
            || circuit.is_rail(net)
            || circuit.is_open(net)
            || !carries_i2c(circuit, net)
            || circuit.ports(net).any(is_display)
        {
            continue;
        }
        let ties = circuit.ties_within(net, 470.0);
        ties.nets.iter().for_each(|&net| seen[net] = true);
        let chips = circuit
            .ports_of(&ties)
            .map(|(owner, _)| owner)
            .filter(|owner| owner.role.is_ic())
            .unique_by(|chip| chip.id)
            .collect_vec();
        let name = circuit.name(net);
        let ups = ties.pulls.iter().filter(|pull| !circuit.is_ground(pull.rail)).collect_vec();
        let resistors = || circuit.pull_resistors(&ties);
        let pulled_otherwise = circuit.pulled_up(&circuit.ties(net))
            || ties.meets(|branch| branch.kind == Kind::Contact)
            || chips.iter().any(|chip| {
                chip.sheet.says(|family| family.pulls_up)
                    || chip.says(&["translat", "level shift", "switch", "multiplex"]) && !chip.says(&["i2c"])
            })
            || ties.nets.iter().any(|&net| {
                circuit.branches_at(net).any(|branch| {
                    branch.ohms().is_some_and(|ohms| ohms.0 > 470.0) && !circuit.is_rail(branch.other(net))
                })
            });
        // Pull-ups come in pairs, and each side of a level shifter needs its own.
        let partners = chips
            .iter()
            .flat_map(|chip| &chip.leads)
            .filter(|lead| lead.net != net && matches!(&*lead.name, "SDA" | "SCL"));
        let is_odd = partners
            .map(|lead| circuit.ties_within(lead.net, 470.0))
            .any(|partner| circuit.pulled_up(&partner) && !partner.nets.contains(&net));
        let shifters = ties
            .others
            .iter()
            .filter(|(branch, _)| branch.is_channel())
            .map(|(branch, _)| circuit.owner(branch))
            .collect_vec();
        if ups.is_empty()
            && !pulled_otherwise
            && ties.outside
            && (is_odd || !shifters.is_empty())
            && ties.pulls.is_empty()
        {
            report.warning(
                chips.iter().chain(&shifters).copied(),
                [net],
                format!("the I²C line {name} has no pull-up on this board"),
            );
        } else if ups.is_empty() && !pulled_otherwise && !chips.is_empty() {
            let elsewhere =
                ties.outside || chips.iter().any(|chip| chip.is_module() && chip.role != Role::Microcontroller);
            let (severity, tail) = if elsewhere && ties.pulls.is_empty() {
                (Severity::Note, " on this board; the other end must have one")
            } else {
                (Severity::error_if(!elsewhere), "")
            };
            report.add(
                severity,
                chips.iter().copied().chain(resistors()),
                [net],
                format!("the I²C line {name} has no pull-up{tail}"),
            );
        } else if let Some(siemens) =
            ups.iter().map(|pull| pull.ohms.map(|ohms| 1.0 / ohms.0)).sum::<Option<f64>>().filter(|sum| *sum > 0.0)
        {
            let ohms = Ohms(1.0 / siemens);
            let current = circuit.volts(ups[0].rail).map(|rail| (rail.nominal - Volts(0.4)) / ohms).unwrap_or_default();
            if current > Amps(3.3e-3) {
                report.add(
                    Severity::error_if(current > Amps(6e-3)),
                    resistors(),
                    [net],
                    format!("the {ohms} pull-up on {name} passes {current}, and I²C pins sink 3 mA"),
                );
            } else if ohms.0 > 47e3 && !ties.outside {
                report.add(
                    Severity::error_if(ohms.0 >= 100e3),
                    resistors(),
                    [net],
                    format!(
                        "the {ohms} pull-up on {name} is too weak: 50 pF rises in {}",
                        ohms * Farads(50e-12) * 0.85
                    ),
                );
            }
        }
    }
}

fn carries_i2c(circuit: &Analysis, net: NetId) -> bool {
    // A sensor with both buses speaks I²C when its select pin is tied high.
    let selected = |(chip, lead): (&Component, &Lead)| {
        matches!(lead.alias.unwrap_or(lead.role), PinRole::Sda | PinRole::Scl)
            && chip.role == Role::Ic
            && chip.named(&["CSB", "CS"]).is_none_or(|select| circuit.is_positive(select.net))
            && !chip.says(&["mcp23s"])
    };
    circuit.i2c_line(net).is_some() || circuit.ports(net).any(selected)
}
