use itertools::Itertools;

use crate::circuit::facts::FactKind;
use crate::circuit::{PinRole, Role, Severity};
use crate::rules::analysis::{Analysis, Component, Kind, Lead};
use crate::rules::datasheet::Level;
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "regulator-disabled",
    reason: "A regulator, charger or load switch whose enable pin is held off, or floats, gives no output.",
    test: "Nothing drives the pin, and its resistors hold it on the wrong side: below 0.4 V for an active-high \
        pin (a warning below 1.2 V), above 1.2 V for an active-low one. The polarity comes from the facts or \
        the pin's name.",
    fix: "Tie the enable pin to its active level, or drive it.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    let switches_power = |chip: &&Component| {
        chip.role.is_regulator()
            || matches!(chip.role, Role::Charger | Role::Reference)
            || chip.says(&["power_management"])
    };
    for chip in circuit.chips().filter(switches_power) {
        let Ok(lead) = chip.leads.iter().filter(|lead| lead.role == PinRole::Enable).exactly_one() else { continue };
        let (Some(active), ties) = (active_level(chip, lead), circuit.ties(lead.net)) else { continue };
        let grounded = circuit.return_of(chip).is_some_and(|net| circuit.is_ground(net)) && !chip.says(&["negative"]);
        if !grounded
            || ties.outside
            || circuit.is_driven(&ties, Some(lead))
            || ties.is_switched()
            || ties.meets(|branch| branch.kind == Kind::Contact)
        {
            continue;
        }
        let volts = circuit.swing(lead.net).map(|swing| swing.max);
        let (up, down) = (circuit.pulled_up(&ties), circuit.pulled_down(&ties));
        let own_output = circuit.converters().any(|(own, converter)| {
            own.id == chip.id && ties.pulls.iter().all(|pull| Some(pull.rail) == converter.output)
        });
        let (severity, state) = match (active, up, down) {
            (_, false, false) if chip.sheet.says(|family| family.enable_may_float) => continue,
            (_, false, false) => {
                (Severity::error_if(chip.role.is_regulator() && !chip.sheet.families.is_empty()), "floats".to_owned())
            }
            (Level::High, false, true) => (Severity::Error, "is held low".to_owned()),
            (Level::High, true, false) if own_output => (Severity::Error, "is fed only by its own output".to_owned()),
            (Level::Low, true, false) => (Severity::Error, "is held high".to_owned()),
            (Level::High, true, true) if let Some(volts) = volts.filter(|volts| volts.0 < 1.2) => {
                (Severity::error_if(volts.0 < 0.4), format!("is held at {volts}"))
            }
            (Level::Low, true, true) if let Some(volts) = volts.filter(|volts| volts.0 > 1.2) => {
                (Severity::Error, format!("is held at {volts}"))
            }
            _ => continue,
        };
        let level = if active == Level::High { "high" } else { "low" };
        report.add(
            severity,
            [chip],
            [lead.net],
            format!("{chip} runs when {lead} is {level}, but that pin, on {}, {state}", circuit.name(lead.net)),
        );
    }
}

fn active_level(chip: &Component, lead: &Lead) -> Option<Level> {
    let high = match chip.get(FactKind::EnableLevel) {
        Some(level) => level > 0.5,
        // Libraries leave the bar off a shutdown pin too often for its absence to mean anything.
        None if lead.mentions(&["SHDN", "SHUTDOWN"]) => lead.pin.is_active_low().then_some(true)?,
        None => !lead.pin.is_active_low(),
    };
    Some(if high { Level::High } else { Level::Low })
}
