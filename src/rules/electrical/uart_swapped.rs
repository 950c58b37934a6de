use itertools::Itertools;

use crate::circuit::{PinKind, PinRole, Severity};
use crate::rules::analysis::{Analysis, Component, Lead};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "uart-swapped",
    reason: "A transmitter must meet a receiver. TX wired to TX shorts two outputs and leaves both receivers \
        deaf.",
    test: "Two transmit pins share a line, or two receive pins do with nothing to drive them. A transceiver's \
        pins count by their direction. A processor's usual UART pins count when both lines are crossed.",
    fix: "Connect each TX to the other side's RX.",
    check,
};

type Pins<'s, 'a> = Vec<(&'s Component<'a>, &'s Lead<'a>)>;

fn check(circuit: &Analysis, report: &mut Report) {
    let lines =
        (0..circuit.nets.len()).filter(|&net| circuit.ports(net).any(|(chip, lead)| sends(chip, lead).is_some()));
    let lines = lines
        .map(|net| circuit.ties_within(net, 2200.0))
        .unique_by(|ties| ties.nets.iter().min().copied())
        .collect_vec();
    let mut clashes: Vec<(bool, Pins)> = Vec::new();
    for ties in &lines {
        let pins = circuit
            .ports_of(ties)
            .filter(|(chip, lead)| sends(chip, lead).is_some())
            .unique_by(|(chip, _)| chip.id)
            .collect_vec();
        if let Ok(direction) = pins.iter().filter_map(|(chip, lead)| sends(chip, lead)).unique().exactly_one()
            && pins.len() > 1
        {
            clashes.push((direction, pins));
        }
    }
    for (direction, pins) in &clashes {
        let owners = |pins: &Pins| pins.iter().map(|(chip, _)| chip.id).sorted().collect_vec();
        let crossed = clashes.iter().any(|(other, others)| other != direction && owners(others) == owners(pins));
        let fixed = pins.iter().all(|(_, lead)| lead.alias.is_none() || lead.kind != PinKind::Bidirectional);
        if crossed || fixed && *direction && pins.iter().all(|(_, lead)| !lead.is(&["RO", "R"])) {
            let ends = pins.iter().map(|(chip, lead)| format!("{lead} of {chip}")).join(" and ");
            let message = format!(
                "{ends} both {} on {}",
                if *direction { "transmit" } else { "receive" },
                circuit.name(pins[0].1.net)
            );
            report.add(
                Severity::error_if(crossed),
                pins.iter().map(|(chip, _)| *chip),
                pins.iter().map(|(_, lead)| lead.net),
                message,
            );
        }
    }
}

/// Whether a serial pin drives its line. A transceiver's TXD is an input.
fn sends(chip: &Component, lead: &Lead) -> Option<bool> {
    let role = Some(lead.alias.unwrap_or(lead.role))
        .filter(|role| chip.role.is_ic() && matches!(role, PinRole::UartTx | PinRole::UartRx))?;
    Some(match lead.kind {
        PinKind::Input => false,
        PinKind::Output | PinKind::TriState => true,
        _ => role == PinRole::UartTx,
    })
}
