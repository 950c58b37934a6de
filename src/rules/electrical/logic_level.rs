use itertools::Itertools;

use crate::circuit::facts::FactKind;
use crate::circuit::quantity::Volts;
use crate::circuit::{PinKind, PinRole, Role, Severity};
use crate::rules::analysis::{Analysis, Component};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "logic-level",
    reason: "A signal above a chip's supply flows into its protection diodes, and one below its threshold does \
        not read as high.",
    test: "The highest voltage of each logic pin's net against the chip's supply plus 0.5 V, or its stated \
        tolerance; and a driven high level against the input's threshold. Where the chip's tolerance or the \
        signal's direction is not known, a warning.",
    fix: "Add a level shifter or a divider, or pull up to the lower rail.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.chips_and_cards() {
        let grounded = circuit.return_of(chip).is_some_and(|net| circuit.is_ground(net));
        let Some(supply) =
            circuit.io_rail(chip).and_then(|rail| circuit.volts(rail)).filter(|supply| grounded && supply.max.0 > 0.0)
        else {
            continue;
        };
        let inputs = chip.leads.iter().filter(|lead| chip.is_logic_pin(lead) && lead.kind != PinKind::Output);
        for lead in inputs.unique_by(|lead| lead.net) {
            let Some(swing) = circuit.swing(lead.net) else { continue };
            let driver =
                swing.driver.map(|(owner, lead)| (&circuit.components[owner], &circuit.components[owner].leads[lead]));
            let ties = circuit.ties(lead.net);
            let pulls = ties.pulls.iter().filter(|pull| circuit.is_positive(pull.rail));
            let culprits = || {
                [chip]
                    .into_iter()
                    .chain(driver.map(|(owner, _)| owner))
                    .chain(pulls.clone().filter_map(|pull| Some(&circuit.components[pull.through?])))
            };
            let from = driver.map(|(owner, lead)| format!(" from {lead} of {owner}")).unwrap_or_default();
            let seen = format!("{lead} of {chip} gets {} on {}{from}", swing.max, circuit.name(lead.net));
            let receives = lead.kind == PinKind::Input
                || [Some(lead.role), lead.alias].contains(&Some(PinRole::UartRx))
                || lead.is(&["DI", "SDI", "SCK", "MOSI"]);
            // A port with a pull-up to the lower rail may be used as an open drain.
            let is_sure = driver.is_none_or(|(_, source)| {
                source.kind != PinKind::Bidirectional
                    || receives && pulls.clone().all(|pull| pull.ohms.is_none_or(|ohms| ohms.0 > 9e3))
            });
            let tolerance = chip.get(FactKind::InputMax).map(Volts);
            let limit = tolerance.unwrap_or_default().max(supply.max + Volts(0.5));
            if swing.max > limit {
                let is_known = tolerance.is_some()
                    || chip.sheet.says(|family| family.clamped)
                    || swing.max.0 > 7.0 && supply.max.0 <= 5.5 && chip.role != Role::Ic;
                let limited = driver
                    .is_some_and(|(_, source)| !circuit.ties_within(lead.net, 999.0).nets.contains(&source.net))
                    || driver.is_none()
                        && pulls.clone().all(|pull| pull.ohms.is_some_and(|ohms| ohms.0 >= 47e3))
                        && !circuit.pulled_down(&ties);
                let message = format!("{seen}, above the {limit} that it stands on a {} supply", supply.nominal);
                report.add(Severity::error_if(is_known && is_sure && !limited), culprits(), [lead.net], message);
            } else if let Some(threshold) =
                threshold(chip, supply.nominal).filter(|threshold| swing.max < *threshold * 0.99 && swing.max.0 > 1.0)
            {
                let is_digital =
                    driver.is_some_and(|(owner, _)| owner.id != chip.id) || circuit.i2c_line(lead.net).is_some();
                if is_digital && !ties.outside && !lead.mentions(&["CH", "AIN", "ADC"]) {
                    report.add(
                        Severity::error_if(receives),
                        culprits(),
                        [lead.net],
                        format!("{seen}, below the {threshold} that it needs to read high"),
                    );
                }
            }
        }
    }
}

fn threshold(chip: &Component, supply: Volts) -> Option<Volts> {
    let share = || chip.sheet.families.iter().find_map(|family| family.input_high_share).map(|share| supply * share);
    chip.get(FactKind::InputHighMin).map(Volts).or_else(share)
}
