use crate::circuit::{PinKind, Role, Severity};
use crate::rules::analysis::{Analysis, Branch, Kind, Lead, NetId};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "input-floating",
    reason: "An input that nothing drives or pulls picks up noise: logic chatters and draws current, an address \
        changes, and an amplifier drifts to a rail.",
    test: "No rail, output or connector is within reach through resistors. It is an error on a CMOS gate, on an \
        amplifier that is in use and on pins known to have no pull inside, and otherwise a warning.",
    fix: "Drive the input, or tie it to a rail through a resistor.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.chips() {
        let listed = |lead: &Lead| {
            chip.sheet.says(|family| family.driven.iter().any(|name| lead.name.split('/').next() == Some(name)))
        };
        for lead in chip.leads.iter().filter(|lead| lead.kind == PinKind::Input || listed(lead)) {
            let ties = circuit.ties(lead.net);
            let switches = |(branch, net): &&(Branch, NetId)| {
                branch.kind == Kind::Contact || branch.is_channel() && circuit.is_rail(branch.other(*net))
            };
            let contacts = ties.others.iter().filter(switches).count();
            let conducts = ties.others.iter().any(|met| met.0.conducts() && !met.0.is_zener() && !switches(&met));
            let held = !ties.pulls.is_empty()
                || ties.outside
                || conducts
                || contacts > 1
                || ties.meets(|branch| branch.kind == Kind::Crystal);
            if held || circuit.is_driven(&ties, Some(lead)) || lead.is(&["NULL", "NC", "BAL", "STRB", "COMP", "TRIM"]) {
                continue;
            }
            let in_use = chip.leads.iter().any(|output| {
                output.pin.unit == lead.pin.unit
                    && matches!(output.kind, PinKind::Output | PinKind::TriState | PinKind::OpenCollector)
                    && !circuit.is_open(output.net)
            });
            let self_biased = ties
                .nets
                .iter()
                .any(|&net| circuit.ports(net).any(|(other, _)| other.role == Role::Ic && other.id != chip.id))
                && ties.meets(|branch| branch.kind == Kind::Capacitor);
            let severity = match chip.role {
                _ if listed(lead) => Severity::Error,
                Role::Logic if chip.says(&["74ls", "lvch", "bus hold"]) || lead.mentions(&["EXT", "CX", "C1"]) => {
                    continue;
                }
                Role::Logic => Severity::error_if(in_use || !chip.sheet.families.is_empty()),
                Role::OpAmp | Role::Comparator if matches!(&*lead.name, "+" | "-") => {
                    Severity::error_if(in_use && !self_biased)
                }
                Role::Ic if !circuit.is_open(lead.net) && ties.others.is_empty() => Severity::Warning,
                _ => continue,
            };
            let when = if contacts > 0 { " while its switch is open" } else { "" };
            report
                .add(
                    severity,
                    [chip],
                    [lead.net],
                    format!("{lead} of {chip}, on {}, floats{when}", circuit.name(lead.net)),
                )
                .at(lead);
        }
    }
}
