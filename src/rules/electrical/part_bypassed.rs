use crate::circuit::{Role, Severity};
use crate::rules::analysis::{Analysis, Kind};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "part-bypassed",
    reason: "A part with both ends on one net, or with one end on nothing, is not in the circuit.",
    test: "A two-terminal part has both pins on one net, or a pin that nothing else joins. A link, a part with \
        no footprint or a pin marked as not connected gets a warning.",
    fix: "Connect each end to the net that it was meant for.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for branch in &circuit.branches {
        let part = circuit.owner(branch);
        let is_single = part.leads.len() == 2
            || branch.is_channel() && part.leads.len() == 3
            || matches!(branch.kind, Kind::Coil | Kind::Crystal);
        if !is_single || branch.role == Role::Jumper {
            continue;
        }
        let open = [branch.from, branch.to].into_iter().find(|&net| circuit.is_open(net));
        if branch.from == branch.to {
            let message = format!("both ends of {part} are on {}", circuit.name(branch.from));
            report.add(
                Severity::error_if(branch.kind == Kind::Inductor || !branch.is_wire()),
                [part],
                [branch.from],
                message,
            );
        } else if let Some(lead) = open.and_then(|net| part.leads.iter().find(|lead| lead.net == net)) {
            report.add(
                Severity::error_if(!lead.pin.no_connect && !branch.is_wire() && !part.part.footprint.is_empty()),
                [part],
                [lead.net],
                format!("{lead} of {part} leads nowhere"),
            );
        }
    }
}
