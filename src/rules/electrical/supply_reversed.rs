use itertools::Itertools;

use crate::circuit::{PinRole, Role};
use crate::rules::analysis::{Analysis, IO_SUPPLIES, Kind, Lead};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "supply-reversed",
    reason: "A chip whose supply is not above its ground is dead, and usually destroyed.",
    test: "A main supply pin is on ground, on a negative rail or on the same net as the ground pin, or a ground \
        pin is on a positive rail while the supply is no higher, or on a signal while its twins are on ground. \
        A lone ground pin on a net that the supply is not decoupled to, or an I/O supply on ground, is a warning.",
    fix: "Put the supply pin on the positive rail and the ground pin on ground.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.chips().filter(|chip| !chip.says(&["negative", "-vin"])) {
        let lows = chip.leads.iter().filter(|lead| {
            matches!(lead.role, PinRole::Ground | PinRole::NegativeSupply) && !circuit.is_open(lead.net)
        });
        let highs = chip.leads.iter().filter(|lead| chip.is_main_supply(lead) && !circuit.is_open(lead.net));
        let twins = chip.leads.iter().filter(|lead| lead.role == PinRole::Ground && !circuit.is_open(lead.net));
        let strays = twins.clone().filter(|lead| {
            !circuit.is_ground(lead.net)
                && twins.clone().any(|twin| twin.name == lead.name && circuit.is_ground(twin.net))
        });
        for lead in strays.filter(|lead| {
            !circuit.is_positive(lead.net) && !circuit.branches_at(lead.net).any(|branch| branch.is_wire())
        }) {
            report.error(
                [chip],
                [lead.net],
                format!(
                    "{lead} of {chip} is on {}, while its other {} pins are on ground",
                    circuit.name(lead.net),
                    lead.name
                ),
            );
        }
        // A chip that floats on purpose has its decoupling to the net that it floats on.
        let is_lifted = |lead: &&Lead| {
            matches!(chip.role, Role::Logic | Role::Microcontroller | Role::Ic)
                && !circuit.is_ground(lead.net)
                && !circuit.has_capacitor(lead.net)
                && !circuit.branches_at(lead.net).any(|branch| branch.is_wire())
                && highs.clone().any(|high| {
                    circuit
                        .branches_at(high.net)
                        .any(|branch| branch.kind == Kind::Capacitor && circuit.is_ground(branch.other(high.net)))
                })
                && twins.clone().all(|twin| twin.net == lead.net)
        };
        if let Some(lead) = twins.clone().find(is_lifted) {
            let message =
                format!("{lead} of {chip} is on {}, while its supply is decoupled to ground", circuit.name(lead.net));
            report.warning([chip], [lead.net], message).at(lead);
        }
        let is_dead =
            |lead: &&Lead| lead.role == PinRole::Supply && lead.is(IO_SUPPLIES) && circuit.is_ground(lead.net);
        if let Some(lead) = chip.leads.iter().find(is_dead) {
            report
                .warning([chip], [lead.net], format!("{lead} of {chip} is on ground, so its logic pins have no supply"))
                .at(lead);
        }
        let bottom = circuit.return_of(chip).is_some_and(|net| circuit.is_negative(net));
        let backwards = |(high, low): &(&Lead, &Lead)| {
            // A 1-Wire chip with its supply pin grounded lives off its data line.
            let is_parasitic = circuit.is_ground(high.net) && high.net == low.net && chip.named(&["DQ"]).is_some();
            !is_parasitic && circuit.is_at_most(high.net, low.net) && (low.role == PinRole::NegativeSupply || !bottom)
        };
        if let Some((high, low)) = highs.cartesian_product(lows.collect_vec()).find(backwards) {
            let message = format!(
                "{chip} has {high} on {} and {low} on {}",
                circuit.describe(high.net),
                circuit.describe(low.net)
            );
            report.error([chip], [high.net, low.net], message);
        }
    }
}
