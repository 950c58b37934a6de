use itertools::Itertools;

use crate::circuit::facts::FactKind;
use crate::circuit::quantity::{Farads, Hertz};
use crate::circuit::{PinRole, Role, Severity};
use crate::rules::analysis::{Analysis, Branch, Kind, Lead, Ties};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "crystal-load",
    reason: "A crystal runs at its marked frequency only with its load capacitance, and with far too much it does \
        not start.",
    test: "Each end goes to a chip and has a capacitor to ground, unless the chip has them inside. CL = C1 × C2 \
        / (C1 + C2) + 4 pF of strays, against the crystal's stated load: 4 pF off is a warning, and 7 pF and \
        40% off an error. With no stated load, each capacitor is between 3 and 68 pF. Load capacitors \
        with no crystal are a warning.",
    fix: "Put a capacitor of 2 × (CL - 4 pF) from each end to ground.",
    check,
};

const STRAY: Farads = Farads(4e-12);

/// Load capacitors on both oscillator pins, with no crystal between them.
fn missing(circuit: &Analysis, report: &mut Report) {
    for chip in circuit.chips() {
        let is_loaded = |lead: &&Lead| {
            let ties = circuit.ties_within(lead.net, 5e3);
            let is_load = |branch: &Branch| {
                branch.kind == Kind::Capacitor
                    && circuit.owner(branch).part.capacitance().is_some_and(|value| value <= Farads(68e-12))
            };
            let mut crystals = circuit.components.iter().filter(|part| part.role == Role::Crystal);
            !crystals.any(|part| part.leads.iter().any(|lead| ties.nets.contains(&lead.net)))
                && !ties.outside
                && !ties.others.is_empty()
                && !ties.meets(|branch| !is_load(branch))
                && circuit.ports_of(&ties).count() == 1
        };
        let pins =
            chip.leads.iter().filter(|lead| lead.role == PinRole::Crystal || lead.alias == Some(PinRole::Crystal));
        if let Some((first, second)) = pins.filter(is_loaded).next_tuple() {
            report
                .warning(
                    [chip],
                    [first.net, second.net],
                    format!("{first} and {second} of {chip} have load capacitors and no crystal"),
                )
                .fix("Put the crystal between the two pins.");
        }
    }
}

fn check(circuit: &Analysis, report: &mut Report) {
    missing(circuit, report);
    for crystal in circuit.branches.iter().filter(|branch| branch.kind == Kind::Crystal) {
        let (part, ends) = (circuit.owner(crystal), [crystal.from, crystal.to]);
        let ties = ends.map(|net| circuit.ties_within(net, 5e3));
        let chip_at = |ties: &Ties| {
            ties.nets
                .iter()
                .flat_map(|&net| circuit.ports(net))
                .map(|(owner, _)| owner)
                .find(|owner| owner.role.is_ic())
        };
        let Some(chip) = ties.iter().find_map(chip_at) else { continue };
        for case in part
            .leads
            .iter()
            .filter(|lead| !ends.contains(&lead.net) && !circuit.is_rail(lead.net) && !circuit.is_open(lead.net))
        {
            report
                .warning(
                    [part],
                    [case.net],
                    format!("{case} of {part} is its case and is on {}", circuit.name(case.net)),
                )
                .fix("Connect the case to ground.");
        }
        let outside = chip.sheet.families.iter().find_map(|family| family.crystal_capacitors);
        if let Some(side) = (0..2).find(|&side| chip_at(&ties[side]).is_none() && !ties[side].outside) {
            let message = format!("one end of {part} is on {} and does not reach {chip}", circuit.name(ends[side]));
            report.add(Severity::error_if(outside.is_some()), [part, chip], [ends[side]], message);
            continue;
        }
        if part.part.symbol.contains("Resonator") || ends.iter().any(|&net| circuit.nets[net].has_option) {
            continue;
        }
        let loads = ends.map(|net| {
            circuit
                .branches_at(net)
                .filter(|branch| branch.kind == Kind::Capacitor && circuit.is_rail(branch.other(net)))
                .map(|branch| circuit.owner(branch))
                .collect_vec()
        });
        let parts = [part].into_iter().chain(loads.iter().flatten().copied());
        let is_watch = part.part.value.contains("32.7")
            || part.part.value.contains("32768")
            || Hertz::find(&part.part.value).is_some_and(|hertz| hertz.0 < 1e6);
        if let Some(side) = (0..2).find(|&side| loads[side].is_empty()) {
            if outside != Some(false) && (!is_watch || chip.says(&["stm32"])) {
                report.add(
                    Severity::error_if(outside == Some(true) && !is_watch),
                    [part, chip],
                    [ends[side]],
                    format!("{part} has no load capacitor on {}", circuit.name(ends[side])),
                );
            }
            continue;
        }
        let [Some(one), Some(other)] =
            loads.each_ref().map(|side| side.iter().map(|part| part.part.capacitance()).sum::<Option<Farads>>())
        else {
            continue;
        };
        let load = Farads(one.0 * other.0 / (one + other).0) + STRAY;
        let sum = format!("{one} and {other} load {part} with {load}, strays included");
        if one.max(other) > Farads(68e-12) || one.min(other) < Farads(3e-12) {
            report.add(
                Severity::error_if(one.max(other) > Farads(68e-12)),
                parts,
                ends,
                format!("{sum}, and crystals take 6 to 32 pF"),
            );
        } else if let Some(wanted) =
            part.get(FactKind::LoadCapacitance).map(Farads).filter(|wanted| (load - *wanted).abs() > Farads(4e-12))
        {
            let off = (load - wanted).abs();
            report.add(
                Severity::error_if(off > Farads(6.5e-12) && off > wanted * 0.4),
                parts,
                ends,
                format!("{sum}, and it wants {wanted}"),
            );
        }
    }
}
