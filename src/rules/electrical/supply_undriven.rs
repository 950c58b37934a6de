use itertools::Itertools;

use crate::circuit::{PinKind, PinRole, names};
use crate::rules::analysis::{Analysis, Branch, Component, Kind, Lead, NetId};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "supply-undriven",
    reason: "A rail that nothing feeds powers nothing, whatever its name and even if it is marked `drive = POWER` \
        or carries a power flag.",
    test: "No connector, battery, regulator or chip output reaches the net through fuses, inductors, forward \
        diodes, switches and small resistors; or a chip's ground pin has no way to ground.",
    fix: "Connect the net to its source. Look for two spellings of one rail.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    for net in (0..circuit.nets.len()).filter(|&net| circuit.is_rail(net) && !circuit.is_open(net)) {
        if !circuit.is_ground(net) && !circuit.power[net].fed {
            unfed(circuit, net, report);
        }
        let users = circuit
            .ports(net)
            .filter(|(chip, lead)| chip.role.is_ic() && lead.role == PinRole::Ground)
            .map(|(chip, _)| chip);
        // Some chips join their quiet ground to the other inside.
        let only_ground =
            |chip: &&Component| chip.leads.iter().all(|lead| lead.role != PinRole::Ground || lead.net == net);
        let users = users.filter(only_ground).unique_by(|chip| chip.id).collect_vec();
        let stranded = || {
            let returns =
                |branch: &Branch| !matches!(branch.kind, Kind::Capacitor | Kind::Resistor(_)) || branch.is_wire();
            !circuit.branches_at(net).any(returns)
                && circuit.ports(net).all(|(owner, lead)| {
                    owner.role.is_ic()
                        && lead.kind != PinKind::PowerOut
                        && !owner.is_module()
                        && !owner.says(&["isolat", "converter_"])
                })
        };
        let has_other_ground =
            || (0..circuit.nets.len()).any(|other| other != net && circuit.is_ground(other) && !circuit.is_open(other));
        if !users.is_empty() && !circuit.nets[net].has_option && stranded() && has_other_ground() {
            let message = format!(
                "{} is the ground of {} but leads to no source's return",
                circuit.name(net),
                users.iter().join(", ")
            );
            report.error(users, [net], message);
        }
    }
}

fn unfed(circuit: &Analysis, net: NetId, report: &mut Report) {
    // A chip with a regulator inside brings its core supply out for a capacitor, on a pin typed as an input.
    let may_be_internal = |chip: &Component, lead: &Lead| {
        let fed_elsewhere = chip
            .leads
            .iter()
            .filter(|other| other.role == PinRole::Supply && circuit.power[other.net].fed)
            .collect_vec();
        let has_inlet = fed_elsewhere.iter().any(|other| other.mentions(&["REG", "BUS", "VIN", "VDDH", "VM", "5"]));
        !fed_elsewhere.is_empty() && (!chip.is_main_supply(lead) || has_inlet)
    };
    let takers = circuit
        .ports(net)
        .filter(|(chip, lead)| chip.role.is_ic() && matches!(lead.role, PinRole::Supply | PinRole::NegativeSupply))
        .collect_vec();
    let name = circuit.name(net);
    let is_plainly_a_rail =
        names::voltage(name).is_some() || names::is_supply(name) && names::words_of(name).len() == 1;
    if takers.iter().any(|(chip, lead)| may_be_internal(chip, lead)) || takers.is_empty() && !is_plainly_a_rail {
        return;
    }
    let loads =
        circuit.branches_at(net).filter(|branch| branch.kind != Kind::Capacitor).map(|branch| circuit.owner(branch));
    let users = circuit.ports(net).map(|(owner, _)| owner).chain(loads).unique_by(|part| part.id).take(6).collect_vec();
    let is_bias = takers.is_empty()
        && circuit.branches_at(net).any(|branch| {
            branch.is_resistive() && circuit.power[branch.other(net)].fed && circuit.is_rail(branch.other(net))
        });
    if !users.is_empty() && !is_bias {
        report.error(users.clone(), [net], format!("nothing feeds {name}, which supplies {}", users.iter().join(", ")));
    }
}
