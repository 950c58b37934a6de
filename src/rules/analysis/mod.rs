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
pub(crate) use self::loads::EFFICIENCY;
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
    /// The lowest and highest voltage of a supply from outside, which is a rail whatever its name.
    #[serde(default)]
    pub supply: Option<[Volts; 2]>,
}

impl RailHint {
    /// The hints as they are, then with every supply at its weakest and at its strongest, where that differs.
    pub(crate) fn extremes(hints: &[Self]) -> impl Iterator<Item = Vec<Self>> {
        let at_end = |strongest: bool| {
            let end = |[min, max]: [Volts; 2]| if (max.abs() >= min.abs()) == strongest { max } else { min };
            hints.iter().map(|hint| Self { volts: hint.supply.map_or(hint.volts, end), ..hint.clone() }).collect()
        };
        [hints.to_vec(), at_end(false), at_end(true)].into_iter().dedup()
    }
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
    /// What the regulators on the way make of each ampere that the part takes.
    pub(crate) scale: Option<f64>,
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
        let resolved =
            |hint: &RailHint| RailHint { net: circuit.find_net(&hint.net).unwrap_or(&hint.net).into(), ..hint.clone() };
        let mut analysis = Self {
            circuit,
            facts: facts.to_vec(),
            hints: hints.iter().map(resolved).collect(),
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
        analysis.find_grounds();
        analysis.find_converters();
        analysis.find_rails();
        analysis.find_operating_points();
        analysis
    }

    /// The same circuit under another plan.
    pub(crate) fn with_hints(&self, hints: &[RailHint]) -> Self {
        Self::new(self.circuit, &self.facts, hints)
    }

    /// The steady voltage of a net.
    pub fn voltage(&self, net: &str) -> Option<&Voltage> {
        self.volts(self.net(net)?)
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
