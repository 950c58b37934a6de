use itertools::Itertools;

use crate::circuit::{PinKind, PinRole};
use crate::rules::analysis::{Analysis, Branch, Kind, Topology};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "switcher-diode",
    reason: "When the switch opens, the inductor's current needs a diode to flow through, or the switch node \
        flies until something breaks.",
    test: "A non-synchronous buck has a diode from ground (anode) to the switch node (cathode), and a boost one \
        from the switch node to the output. A driver's open-drain switch has one too. A mains rectifier is too slow.",
    fix: "Put a Schottky diode on the switch node: cathode there and anode on ground for a buck, anode there \
        and cathode on the output for a boost.",
    check,
};

/// An LED driver is no regulator to the analysis, but its open-drain switch needs a diode all the same.
fn open_switches(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.chips().filter(|chip| !chip.role.is_regulator()) {
        let Some(lead) = chip.lead(PinRole::SwitchNode).filter(|lead| lead.kind == PinKind::OpenCollector) else {
            continue;
        };
        let is_bare = circuit.branches_at(lead.net).exactly_one().is_ok_and(|only| only.kind == Kind::Inductor)
            && circuit.ports(lead.net).all(|(owner, _)| owner.id == chip.id);
        // A synchronous boost brings out the far end of its own rectifier.
        if is_bare && !circuit.nets[lead.net].has_option && chip.named(&["VOUT", "OUT"]).is_none() {
            report.error([chip], [lead.net], format!("{lead} of {chip} has no diode to carry the inductor's current"));
        }
    }
}

fn check(circuit: &Analysis, report: &mut Report) {
    open_switches(circuit, report);
    for (chip, converter) in
        circuit.converters().filter(|(_, converter)| matches!(converter.topology, Topology::Buck | Topology::Boost))
    {
        let Some(switch) = converter.switch else { continue };
        let is_buck = converter.topology == Topology::Buck;
        let is_rectifier = |branch: &&Branch| branch.kind == Kind::Diode && !branch.is_led() && !branch.is_zener();
        let at_switch = circuit.branches_at(switch).filter(is_rectifier);
        let (right, wrong): (Vec<&Branch>, Vec<_>) = if is_buck {
            at_switch
                .filter(|diode| circuit.is_rail(diode.other(switch)))
                .partition(|diode| diode.to == switch && circuit.is_ground(diode.from))
        } else {
            at_switch
                .partition(|diode| diode.from == switch && !circuit.is_ground(diode.to) && diode.to != converter.input)
        };
        for diode in right.iter().map(|diode| circuit.owner(diode)) {
            if ["1N400", "1N540", "SM400", "M7", "S1M"]
                .iter()
                .any(|slow| diode.part.value.to_uppercase().starts_with(slow))
            {
                report.error(
                    [diode, chip],
                    [switch],
                    format!("{diode} is a mains rectifier, far too slow for the switch node of {chip}"),
                );
            }
        }
        // A SEPIC, a charge pump or a transformer takes the current another way.
        let coupled =
            !is_buck && (circuit.has_capacitor(switch) || circuit.ports(switch).any(|(owner, _)| owner.id != chip.id));
        let needs_one = chip.sheet.says(|family| family.catch_diode)
            || chip.says(&["non-sync", "nonsync", "asynchronous"])
            || !is_buck && converter.output.is_none() && !chip.says(&["led"]);
        let shorts = wrong.iter().any(|diode| diode.from == switch && circuit.is_ground(diode.to));
        if right.is_empty() && !coupled && !circuit.nets[switch].has_option && (needs_one || shorts) {
            let strays = converter
                .output
                .into_iter()
                .flat_map(|output| circuit.branches_at(output))
                .filter(is_rectifier)
                .filter(|diode| circuit.is_ground(diode.from));
            let strays = wrong.into_iter().chain(strays).collect_vec();
            let place = |diode: &&Branch| {
                format!(
                    "; {} has its anode on {} and its cathode on {}",
                    circuit.owner(diode),
                    circuit.name(diode.from),
                    circuit.name(diode.to)
                )
            };
            let message = format!(
                "the switch node {} of {chip} has no diode to carry the inductor's current{}",
                circuit.name(switch),
                strays.iter().map(place).join("")
            );
            report.error([chip].into_iter().chain(strays.iter().map(|diode| circuit.owner(diode))), [switch], message);
        }
    }
}
