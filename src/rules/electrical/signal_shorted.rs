use itertools::Itertools;

use crate::circuit::quantity::{Farads, Ohms};
use crate::circuit::{PinKind, PinRole, Role, Severity};
use crate::rules::analysis::{Analysis, Kind, NetId};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "signal-shorted",
    reason: "A data line that is tied to a rail, or loaded by a large capacitor or a small resistor, carries no \
        data.",
    test: "A USB, CAN, I²C, serial or crystal pin of a chip is on a rail, or its line has more than 4.7 nF on \
        it. A CAN or RS-485 pair has under 45 Ω across it. A processor's port pin on a rail is a warning.",
    fix: "Move the pin or the part to the net that it was meant for.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.components.iter().filter(|part| part.role.is_ic() || part.role == Role::Connector) {
        for lead in chip.leads.iter().filter(|lead| !circuit.is_open(lead.net)) {
            let name = circuit.name(lead.net);
            let is_port = lead.kind == PinKind::Bidirectional
                && (chip.role == Role::Microcontroller && !chip.is_module() || chip.says(&["expander"]))
                && lead.name.contains(char::is_numeric);
            // An unused line may be parked on a rail, so long as its partner is too.
            let partner_works = |roles: [PinRole; 2]| {
                roles.contains(&lead.role)
                    && chip.leads.iter().any(|other| {
                        other.role != lead.role
                            && roles.contains(&other.role)
                            && !circuit.is_rail(other.net)
                            && !circuit.is_open(other.net)
                    })
            };
            let is_data = partner_works([PinRole::UsbPlus, PinRole::UsbMinus]) && !chip.says(&["temperature"])
                || partner_works([PinRole::Sda, PinRole::Scl]) && !lead.name.contains('/')
                || lead.is(&["CANH", "CANL"]);
            if circuit.is_rail(lead.net) && !lead.mentions(&["REF", "VBUS"]) && (is_data || is_port) {
                report
                    .add(Severity::error_if(is_data), [chip], [lead.net], format!("{lead} of {chip} is tied to {name}"))
                    .at(lead);
            } else if is_data
                || lead.role == PinRole::UsbCc
                || matches!(lead.role, PinRole::UartTx | PinRole::UartRx) && !lead.name.contains('/')
                || lead.kind == PinKind::Output && chip.role == Role::Logic
            {
                let capacitors = circuit
                    .branches_at(lead.net)
                    .filter(|branch| branch.kind == Kind::Capacitor && circuit.is_rail(branch.other(lead.net)));
                for capacitor in capacitors.map(|branch| circuit.owner(branch)) {
                    if let Some(value) = capacitor.part.capacitance().filter(|value| *value > Farads(4.7e-9)) {
                        report.add(
                            Severity::error_if(is_data),
                            [capacitor],
                            [lead.net],
                            format!("{capacitor} loads the data line {name} with {value}"),
                        );
                    }
                }
            }
        }
        if let Some(pair) = chip.bus_pair() {
            termination(circuit, pair, report);
        }
    }
}

/// One resistor across the pair, or two that meet in the middle.
fn termination(circuit: &Analysis, [high, low]: [NetId; 2], report: &mut Report) {
    let resistors = |net| circuit.branches_at(net).filter(|branch| branch.role == Role::Resistor);
    for first in resistors(high) {
        let middle = first.other(high);
        let second =
            resistors(low).find(|second| middle != low && !circuit.is_rail(middle) && second.other(low) == middle);
        let path = [first].into_iter().chain(second).collect_vec();
        let Some(ohms) =
            path.iter().map(|branch| branch.ohms()).sum::<Option<Ohms>>().filter(|_| middle == low || second.is_some())
        else {
            continue;
        };
        if !(90.0..=1300.0).contains(&ohms.0) {
            let message =
                format!("{} and {} are terminated with {ohms}, not 120 Ω", circuit.name(high), circuit.name(low));
            report.add(
                Severity::error_if(ohms.0 < 45.0),
                path.iter().map(|branch| circuit.owner(branch)),
                [high, low],
                message,
            );
        }
    }
}
