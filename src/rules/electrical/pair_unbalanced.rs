use itertools::Itertools;

use crate::circuit::quantity::Farads;
use crate::circuit::{PinRole, Role};
use crate::rules::analysis::{Analysis, Branch, Component, Kind, NetId};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "pair-unbalanced",
    reason: "A differential pair rejects noise only while its two lines are loaded alike.",
    test: "One line of a USB, CAN or RS-485 pair has a resistor of 200 Ω or less, or a suppressor, and the other has \
        none; or the middle of a split termination has more than 220 nF, or a capacitor that does not go to \
        ground. It is a warning.",
    fix: "Give both lines the same parts, and put the termination across the pair.",
    check,
};

fn check(circuit: &Analysis, report: &mut Report) {
    let usb = |part: &Component| Some([part.lead(PinRole::UsbPlus)?.net, part.lead(PinRole::UsbMinus)?.net]);
    let pairs = circuit.components.iter().filter_map(|part| part.bus_pair().or_else(|| usb(part))).unique();
    let is_live = |net: &NetId| !circuit.is_rail(*net) && !circuit.is_open(*net) && !circuit.nets[*net].has_option;
    let suppressors = || circuit.components.iter().filter(|part| part.role == Role::Tvs);
    for pair in pairs.filter(|pair| pair[0] != pair[1] && pair.iter().all(is_live)) {
        let resistors = pair.map(|net| {
            let is_low = |branch: &&Branch| matches!(branch.kind, Kind::Resistor(Some(ohms)) if ohms.0 <= 200.0);
            circuit.branches_at(net).filter(is_low).collect_vec()
        });
        let guards =
            pair.map(|net| suppressors().filter(|part| part.leads.iter().any(|lead| lead.net == net)).collect_vec());
        for side in 0..2 {
            // A jumper or switch may stand between a termination and the other line.
            let is_header = |(owner, _): (&Component, _)| {
                owner.leads.len() <= 3 && owner.leads.iter().any(|lead| lead.net == pair[1 - side])
            };
            let is_switched =
                circuit.branches_at(pair[1 - side]).any(|branch| matches!(branch.role, Role::Switch | Role::Jumper))
                    || resistors[side]
                        .iter()
                        .map(|branch| branch.other(pair[side]))
                        .any(|net| !circuit.is_rail(net) && circuit.ports(net).any(is_header));
            let resistor = resistors[side].first().filter(|_| resistors[1 - side].is_empty() && !is_switched);
            let guard = guards[side].first().filter(|_| guards[1 - side].is_empty());
            for part in resistor.map(|branch| circuit.owner(branch)).into_iter().chain(guard.copied()) {
                let (loaded, bare) = (circuit.name(pair[side]), circuit.name(pair[1 - side]));
                report.warning([part], pair, format!("{part} is on {loaded}, and {bare} has nothing to match it"));
            }
        }
        let middles = resistors[0].iter().map(|branch| branch.other(pair[0]));
        for middle in middles
            .filter(|&net| !circuit.is_rail(net) && resistors[1].iter().any(|branch| branch.other(pair[1]) == net))
        {
            for capacitor in circuit.branches_at(middle).filter(|branch| branch.kind == Kind::Capacitor) {
                let part = circuit.owner(capacitor);
                if !circuit.is_ground(capacitor.other(middle))
                    || part.part.capacitance().is_some_and(|value| value > Farads(220e-9))
                {
                    report
                        .warning([part], [middle], format!("{part} does not suit the middle of a split termination"))
                        .fix("Put 4.7 to 100 nF from the middle to ground.");
                }
            }
        }
    }
}
