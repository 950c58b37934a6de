//! All that is known about one part: facts given for it, the built-in table, and what its own words say.

mod family;
mod wording;

pub use family::{Family, Level};

use crate::circuit::facts::{Fact, FactKind, Need, Origin, PartFacts};
use crate::circuit::{Part, Pin, Role};

#[derive(Debug, Default)]
pub struct Datasheet {
    /// The most trusted first.
    facts: Vec<Fact>,
    pub needs: Vec<Need>,
    /// The entries of the built-in table that cover the part, the most particular first.
    pub families: Vec<&'static Family>,
}

impl Datasheet {
    pub fn new(part: &Part, role: Role, given: &[PartFacts]) -> Self {
        let generic = role.is_capacitor() || matches!(role, Role::Resistor | Role::TestPoint);
        let families = match role {
            _ if generic => Vec::new(),
            // A connector's value is a label.
            Role::Connector => family::named(part.symbol_name()),
            _ => family::covering(part),
        };
        let given = || given.iter().filter(|facts| facts.describes(part));
        let built_in = |(kind, value)| Fact { kind, value, pin: None, source: Origin::Library.into() };
        let mut facts: Vec<_> =
            given().flat_map(|given| &given.facts).filter(|fact| fact.value.is_finite()).cloned().collect();
        facts.extend(wording::from_value(part, role).into_iter().map(built_in));
        for family in &families {
            facts.extend(family.facts.iter().map(|(kind, value)| built_in((*kind, *value))));
            for (pin, &[min, max]) in &family.supplies {
                let range = [(FactKind::SupplyMin, min), (FactKind::SupplyMax, max)];
                facts.extend(range.map(|fact| Fact { pin: Some(pin.clone()), ..built_in(fact) }));
            }
        }
        facts.extend(wording::from_description(part, role).into_iter().map(built_in));
        facts.sort_by_key(|fact| fact.source.origin);
        let listed = families.iter().flat_map(|family| &family.needs);
        let listed =
            listed.map(|(pin, &part)| Need { pin: pin.clone(), part, at_least: None, source: Origin::Library.into() });
        Self { facts, needs: given().flat_map(|given| given.needs.clone()).chain(listed).collect(), families }
    }

    /// The most trusted figure about the part as a whole, or failing that about one of its pins. The table's currents
    /// are typical of a family, so a model's higher figure for the very part counts before them.
    pub fn fact(&self, kind: FactKind) -> Option<&Fact> {
        let all = self.facts.iter().filter(|fact| fact.kind == kind);
        let trusted = all.clone().min_by_key(|fact| (fact.source.origin, fact.pin.is_some()))?;
        let is_typical = matches!(kind, FactKind::ActiveCurrent | FactKind::SleepCurrent)
            && trusted.source.origin == Origin::Library;
        let recalled = all.filter(|fact| is_typical && fact.source.origin == Origin::Model);
        Some(recalled.fold(trusted, |safe, fact| if fact.value > safe.value { fact } else { safe }))
    }

    pub fn get(&self, kind: FactKind) -> Option<f64> {
        self.fact(kind).map(|fact| fact.value)
    }

    /// The figure for `pin`. One that names no pin counts only when `main` is set.
    pub fn of_pin(&self, kind: FactKind, pin: &Pin, main: bool) -> Option<&Fact> {
        let applies = |fact: &&Fact| fact.kind == kind && fact.pin.as_deref().map_or(main, |name| pin.is_named(name));
        self.facts.iter().filter(applies).min_by_key(|fact| (fact.source.origin, fact.pin.is_none()))
    }

    pub fn says(&self, flag: impl Fn(&Family) -> bool) -> bool {
        self.families.iter().any(|family| flag(family))
    }
}
