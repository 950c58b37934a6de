use itertools::Itertools;

use crate::circuit::{PinRole, Role, Severity, names};
use crate::rules::analysis::{Analysis, Component, Lead, NetId};
use crate::rules::report::{Report, Rule};

pub const RULE: Rule = Rule {
    code: "pair-swapped",
    reason: "USB D+ and D-, CANH and CANL, and SDA and SCL are not interchangeable.",
    test: "The two lines of a pair each join pins of opposite names, followed through series resistors and \
        protection arrays. Where one end has no named pins, the net's name stands for it.",
    fix: "Swap the two lines at one end.",
    check,
};

/// One line of a pair: the bus, and whether it is the first line.
type Line = (&'static str, bool);

fn of_pin(lead: &Lead) -> Option<Line> {
    Some(match lead.alias.unwrap_or(lead.role) {
        PinRole::UsbPlus => ("USB", true),
        PinRole::UsbMinus => ("USB", false),
        PinRole::Sda => ("I²C", true),
        PinRole::Scl => ("I²C", false),
        _ if lead.is(&["CANH"]) => ("CAN", true),
        _ if lead.is(&["CANL"]) => ("CAN", false),
        _ => return None,
    })
}

fn of_net(circuit: &Analysis, net: NetId) -> Option<Line> {
    let name = circuit.name(net).to_uppercase().replace('_', "");
    let ends = |endings: &[&str]| {
        !names::is_anonymous(circuit.name(net)) && endings.iter().any(|ending| name.ends_with(ending))
    };
    let lines = [
        (ends(&["D+", "USBDP"]) || circuit.is_called(net, &["DP"]), ("USB", true)),
        (ends(&["D-", "USBDM", "USBDN"]) || circuit.is_called(net, &["DM", "DN"]), ("USB", false)),
        (circuit.is_called(net, &["SDA"]), ("I²C", true)),
        (circuit.is_called(net, &["SCL"]), ("I²C", false)),
        (ends(&["CANH"]), ("CAN", true)),
        (ends(&["CANL"]), ("CAN", false)),
    ];
    lines.into_iter().find(|(named, _)| *named).map(|(_, line)| line)
}

fn check(circuit: &Analysis, report: &mut Report) {
    for part in circuit.components.iter().filter(|part| part.role.is_ic() || part.role == Role::Connector) {
        let lines =
            part.leads.iter().filter(|lead| !circuit.is_open(lead.net)).filter_map(|lead| Some((of_pin(lead)?, lead)));
        let crossed =
            lines.filter_map(|(line, lead)| Some((line, lead, opposite(circuit, part, lead, line)?))).collect_vec();
        let is_pair = |[(one, first, _), (other, second, _)]: &[&(Line, &Lead, _); 2]| {
            one.0 == other.0 && one.1 != other.1 && first.net != second.net
        };
        let Some([((bus, _), first, other), (_, second, _)]) = crossed.iter().array_combinations().find(is_pair) else {
            continue;
        };
        if other.is_some_and(|other| other.id < part.id) {
            continue;
        }
        let against = other.map_or("the nets' names".into(), |other| other.to_string());
        let message = format!(
            "{bus} is crossed against {against}: {part} has {first} on {} and {second} on {}",
            circuit.name(first.net),
            circuit.name(second.net)
        );
        // Unfitted links on the lines may be there to route them another way.
        let fixed = [first.net, second.net].iter().all(|&net| !circuit.nets[net].has_option);
        report.add(Severity::error_if(fixed), [part].into_iter().chain(*other), [first.net, second.net], message);
    }
}

/// What says that a pin is on the pair's other line: another part's pin, or else only the net's name.
fn opposite<'s, 'a>(
    circuit: &'s Analysis<'a>,
    part: &Component,
    lead: &Lead,
    (bus, first): Line,
) -> Option<Option<&'s Component<'a>>> {
    let nets = circuit.ties_within(lead.net, 100.0).nets;
    let others = nets.iter().flat_map(|&net| circuit.ports(net)).filter(|(other, _)| other.id != part.id);
    let others =
        others.filter_map(|(other, lead)| Some((other, of_pin(lead).filter(|line| line.0 == bus)?.1))).collect_vec();
    let is_port = part.role == Role::Microcontroller && lead.alias.is_some();
    let misnamed = others.is_empty() && !is_port && of_net(circuit, lead.net) == Some((bus, !first));
    others.iter().find(|(_, line)| *line != first).map(|(other, _)| Some(*other)).or(misnamed.then_some(None))
}
