//! Which nets are drawn as rails, where power enters them, and whose each decoupling capacitor is.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::design::{Design, NetId, NodeId};
use super::power::Power;
use crate::circuit::{Circuit, Part, PinKind, PinRole, Role, Terminal, names};

pub fn mark(design: &mut Design, circuit: &Circuit, members: &BTreeMap<&str, Vec<Terminal>>) {
    for (id, (&name, pins)) in members.iter().enumerate() {
        let has = |kind| pins.iter().any(|terminal| terminal.pin.kind == kind);
        let (consumed, driven) = (has(PinKind::PowerIn), has(PinKind::PowerOut));
        let declared = circuit.declared_rails.contains(name);
        let power = rail(name, pins, declared);
        let first = design.nets[id].ports.first().map(|&(node, _)| node);
        // With no supply pin on the net, only our own power symbols ask for a driver, and the flag hides nothing.
        let harmless = !consumed || declared && power == Some(Power::Ground) || self_supplied(design, id, pins);
        let flag = (!driven && (consumed || power.is_some())).then(|| entry(design, id).or(first.filter(|_| harmless)));
        (design.nets[id].power, design.nets[id].flag) = (power, flag.flatten());
    }

    let by_reference = (0..design.nodes.len()).into_group_map_by(|&id| design.nodes[id].part.reference.clone());
    for decoupling in circuit.decoupling() {
        let has_pin =
            |&&id: &&NodeId| design.nodes[id].pins().any(|pin| pin.numbers().contains(&decoupling.supply.pin.number));
        let Some(&host) = by_reference[&decoupling.supply.part.reference].iter().find(has_pin) else { continue };
        let capacitor = by_reference[&decoupling.capacitor.reference][0];
        if design.nodes[capacitor].group == design.nodes[host].group {
            design.nodes[capacitor].decouples = Some((host, decoupling.bulk));
        }
    }
}

fn rail(name: &str, pins: &[Terminal], declared: bool) -> Option<Power> {
    let has = |kinds: &[PinKind]| pins.iter().any(|terminal| kinds.contains(&terminal.pin.kind));
    if names::is_ground(name) {
        return Some(Power::Ground);
    }
    let powered = has(&[PinKind::PowerIn, PinKind::PowerOut]);
    // A power symbol needs a driver, and the ERC objects to a flag beside any of these pins.
    let clashes = !has(&[PinKind::PowerOut])
        && (has(&[PinKind::Output, PinKind::TriState, PinKind::OpenCollector, PinKind::OpenEmitter])
            || !powered && has(&[PinKind::Bidirectional]));
    let chopped =
        || pins.iter().any(|terminal| matches!(terminal.pin.role(), PinRole::SwitchNode | PinRole::Bootstrap));
    let reservoir = || {
        let grounded = |part: &Part| part.ends().is_some_and(|(a, b)| names::is_ground(a) || names::is_ground(b));
        let stores = |part: &Part| grounded(part) && part.role() == Role::PolarisedCapacitor;
        let feeds = |part: &Part| matches!(part.role(), Role::Connector | Role::Bridge | Role::Diode | Role::Schottky);
        !has(&[PinKind::Input])
            && pins.iter().any(|terminal| stores(terminal.part))
            && pins.iter().any(|terminal| feeds(terminal.part))
    };
    let is_rail = match names::is_supply(name) {
        true => powered || pins.len() > 3 || name.starts_with(['+', '-']) || declared && pins.len() > 2,
        false => !names::is_anonymous(name) && pins.len() > 3 && (declared || powered || reservoir()) && !chopped(),
    };
    (is_rail && !clashes).then(|| if names::is_negative(name) { Power::NegativeSupply } else { Power::Supply })
}

/// The part through which power reaches the net: a source first, else one that lets it pass.
fn entry(design: &Design, net: NetId) -> Option<NodeId> {
    let rank = |&(id, port): &(NodeId, usize)| {
        let node = &design.nodes[id];
        let leads_on =
            node.ports.iter().any(|other| other.net != net && !names::is_ground(design.nets[other.net].original));
        let before = || node.ports.iter().filter(|other| other.net != net).flat_map(|other| design.nodes_on(other.net));
        let rectifies =
            || leads_on && before().any(|other| matches!(other.role, Role::Inductor | Role::Fuse) || other.is_inlet());
        let rank = match node.role {
            Role::Battery => 0,
            Role::Connector if node.is_inlet() => 0,
            Role::Diode | Role::Schottky if node.ports[port].is_cathode && rectifies() => 1,
            Role::Inductor | Role::Ferrite | Role::Fuse | Role::Bridge | Role::Transformer => 1,
            Role::Connector if node.is_outlet() => 5,
            Role::Connector => 2,
            Role::Diode | Role::Schottky | Role::Switch | Role::Jumper | Role::Relay if leads_on => 3,
            role if role.is_transistor() && node.ports[port].kind != PinKind::Input => 4,
            role if (role.is_ic() || role == Role::Other)
                && !matches!(node.ports[port].kind, PinKind::PowerIn | PinKind::Input) =>
            {
                5
            }
            Role::Resistor | Role::VariableResistor | Role::Potentiometer | Role::Zener if leads_on => 6,
            _ => return None,
        };
        // Ground enters where the supply does, whatever else ends on it.
        let rank = if rank == 1 && names::is_ground(design.nets[net].original) { 3 } else { rank };
        Some((rank, node.ports.len(), id))
    };
    design.nets[net].ports.iter().filter_map(rank).min().map(|(.., id)| id)
}

/// Whether the net is one chip's own reservoir or bootstrap node, which libraries often type as a supply input.
fn self_supplied(design: &Design, net: NetId, pins: &[Terminal]) -> bool {
    let mut supplied = pins.iter().filter(|terminal| terminal.pin.kind == PinKind::PowerIn);
    let plain_supply =
        |terminal: &Terminal| terminal.pin.role() == PinRole::Ground || names::is_supply(&terminal.pin.plain_name());
    !names::is_rail(design.nets[net].original)
        && !supplied.clone().any(plain_supply)
        && supplied.by_ref().map(|terminal| &terminal.part.reference).all_equal()
        && design.nodes_on(net).any(|node| node.role.is_capacitor())
}
