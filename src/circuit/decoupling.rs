//! Which capacitor decouples which supply pin.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::quantity::Farads;
use super::{Circuit, Part, Pin, PinRole, Role, Terminal, names};

/// From this value up, a capacitor is a reservoir that serves the rail as a whole.
const BULK: Farads = Farads(4.7e-6);

/// A capacitor between a supply pin and ground.
#[derive(Debug, Clone, Copy)]
pub struct Decoupling<'a> {
    pub capacitor: &'a Part,
    /// The pin that it should sit beside.
    pub supply: Terminal<'a>,
    pub net: &'a str,
    /// A reservoir: it gives way to the smaller capacitors at the same pin.
    pub bulk: bool,
}

fn takes_decoupling(pin: &Pin, role: Role) -> bool {
    matches!(pin.role(), PinRole::Supply | PinRole::NegativeSupply | PinRole::PowerOutput)
        || role.is_regulator() && matches!(&*pin.plain_name(), "IN" | "VIN" | "VI" | "VOUT" | "VO")
}

impl Circuit {
    /// Gives each capacitor between a rail and ground to one supply pin on that rail, in the parts' order. Pins in the
    /// capacitor's own block come first, then chips that have none yet, then pins that have none yet. Reservoirs go to
    /// regulators. A reservoir that belongs to another chip's block, like a switcher's output capacitor, is left out.
    pub fn decoupling(&self) -> Vec<Decoupling<'_>> {
        let roles: Vec<_> = self.parts.iter().map(|part| (part, part.role())).collect();
        let mut pins = BTreeMap::<&str, Vec<(Terminal, Role)>>::new();
        let mut busy_blocks = BTreeSet::new();
        for &(part, role) in roles.iter().filter(|(_, role)| role.is_ic()) {
            busy_blocks.insert(&part.block);
            for pin in part.pins.iter().filter(|pin| takes_decoupling(pin, role)) {
                if let Some(net) = pin.net.as_deref().filter(|net| !names::is_ground(net)) {
                    pins.entry(net).or_default().push((Terminal { part, pin }, role));
                }
            }
        }
        let is_bulk = |part: &Part, role| {
            role == Role::PolarisedCapacitor || part.capacitance().is_some_and(|value| value >= BULK)
        };
        let capacitors = roles.iter().enumerate().filter(|(_, (_, role))| role.is_capacitor());
        let capacitors = capacitors.map(|(order, &(part, role))| (order, part, is_bulk(part, role)));
        let size = |part: &Part| part.capacitance().map_or(0, |value| (value.0 * 1e12) as u64);
        let mut at_part = BTreeMap::<(&str, &str), usize>::new();
        let mut at_pin = BTreeMap::<(&str, &str), usize>::new();
        let mut found = Vec::new();
        for (order, capacitor, bulk) in capacitors.sorted_by_cached_key(|&(_, part, bulk)| (bulk, size(part))) {
            let net = match capacitor.ends() {
                Some((net, ground)) | Some((ground, net)) if names::is_ground(ground) => net,
                _ => continue,
            };
            let shared = |part: &Part| part.block.iter().zip(&capacitor.block).take_while(|(a, b)| a == b).count();
            let large = size(capacitor) >= 220_000;
            let best = pins.get(net).into_iter().flatten().min_by_key(|(Terminal { part, pin }, role)| {
                let on_part = at_part.get(&(&*part.reference, net)).copied().unwrap_or(0);
                let on_pin = at_pin.get(&(&*part.reference, &*pin.number)).copied().unwrap_or(0);
                let regulates = role.is_regulator() || *role == Role::Charger || pin.role() == PinRole::PowerOutput;
                (part.block != capacitor.block, usize::MAX - shared(part), on_part > 0, regulates != large, on_pin)
            });
            let Some(&(supply, _)) = best else { continue };
            if bulk && supply.part.block != capacitor.block && busy_blocks.contains(&capacitor.block) {
                continue;
            }
            *at_part.entry((&supply.part.reference, net)).or_default() += 1;
            *at_pin.entry((&supply.part.reference, &supply.pin.number)).or_default() += 1;
            found.push((order, Decoupling { capacitor, supply, net, bulk }));
        }
        found.into_iter().sorted_by_key(|(order, _)| *order).map(|(_, decoupling)| decoupling).collect()
    }
}
