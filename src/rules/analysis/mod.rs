//! Voltages and currents worked out from the circuit.

mod component;
mod feeds;
mod graph;
mod loads;
mod operating;
mod paths;
mod rails;
mod regulator;
mod solver;
mod voltages;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::component::{Component, IO_SUPPLIES, Lead};
pub(crate) use self::graph::{Branch, Kind, NetId};
pub(super) use self::paths::{Ties, Way};
pub(crate) use self::regulator::{Converter, Divider};
pub use self::regulator::{Regulator, Topology};
use crate::circuit::facts::{Fact, FactKind, PartFacts};
use crate::circuit::quantity::{Amps, Volts};
use crate::circuit::{Circuit, Part};

/// What the plan says about a rail.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RailHint {
    pub net: String,
    pub volts: Volts,
    /// The most current that the rail must deliver.
    pub amps: Option<Amps>,
}

/// What a voltage rests on. Only `Regulator` and `Network` follow from parts and their values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Ground,
    /// The net's name or a connector's label.
    Name,
    Plan,
    /// A battery or a USB port.
    Source,
    Regulator,
    /// Resistors and diodes between known rails.
    Network,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Voltage {
    pub nominal: Volts,
    /// The range in normal use, such as a cell's from empty to full. Tolerances are not included.
    pub min: Volts,
    pub max: Volts,
    pub basis: Basis,
    /// The derivation in words, with its arithmetic.
    pub how: String,
}

/// One part's draw from a rail. `None` is not known.
#[derive(Debug, Clone, PartialEq)]
pub struct Load {
    pub reference: String,
    /// With chips asleep, switches open and outputs released.
    pub sleep: Option<Amps>,
    /// With chips running, and switches and outputs in their hungriest state.
    pub active: Option<Amps>,
    pub how: String,
}

impl Voltage {
    fn steady(volts: Volts, basis: Basis, how: String) -> Self {
        Self { nominal: volts, min: volts, max: volts, basis, how }
    }
}

pub struct Analysis<'a> {
    pub circuit: &'a Circuit,
    pub facts: Vec<PartFacts>,
    pub hints: Vec<RailHint>,
    pub(crate) components: Vec<Component<'a>>,
    pub(crate) branches: Vec<Branch>,
    pub(crate) nets: Vec<graph::Net<'a>>,
    pub(super) power: Vec<rails::Power>,
    ids: BTreeMap<&'a str, NetId>,
    converters: Vec<Converter>,
    single_supply: OnceLock<bool>,
    swings: Vec<Option<operating::Swing>>,
    stresses: Vec<Option<operating::Stress>>,
}

impl<'a> Analysis<'a> {
    pub fn new(circuit: &'a Circuit, facts: &[PartFacts], hints: &[RailHint]) -> Self {
        let mut analysis = Self {
            circuit,
            facts: facts.to_vec(),
            hints: hints.to_vec(),
            components: Vec::new(),
            branches: Vec::new(),
            nets: Vec::new(),
            power: Vec::new(),
            ids: BTreeMap::new(),
            converters: Vec::new(),
            single_supply: OnceLock::new(),
            swings: Vec::new(),
            stresses: Vec::new(),
        };
        analysis.add_parts(facts);
        analysis.resolve_hints();
        analysis.find_grounds();
        analysis.find_converters();
        analysis.find_rails();
        analysis.find_operating_points();
        analysis
    }

    /// Users write `VIN` for the net that KiCad calls `/power/VIN`.
    fn resolve_hints(&mut self) {
        for hint in self.hints.iter_mut().filter(|hint| !self.ids.contains_key(hint.net.as_str())) {
            if let Ok(net) = self.ids.keys().filter(|net| net.rsplit('/').next() == Some(&hint.net)).exactly_one() {
                hint.net = (*net).to_owned();
            }
        }
    }

    /// The steady voltage of a net.
    pub fn voltage(&self, net: &str) -> Option<&Voltage> {
        self.volts(*self.ids.get(net)?)
    }

    /// Every supply rail whose voltage is known, by name, without the grounds.
    pub fn rails(&self) -> impl Iterator<Item = (&'a str, &Voltage)> {
        let rails = self.ids.iter().filter(|&(_, &net)| self.is_rail(net) && !self.is_ground(net));
        rails.filter_map(|(name, &net)| Some((*name, self.volts(net)?)))
    }

    /// The most trusted figure of a kind about a fitted part.
    pub fn fact(&self, part: &Part, kind: FactKind) -> Option<&Fact> {
        self.components.iter().find(|component| component.part.reference == part.reference)?.sheet.fact(kind)
    }
}
