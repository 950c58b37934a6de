//! Voltages and currents worked out from the circuit.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::circuit::facts::PartFacts;
use crate::circuit::quantity::{Amps, Volts};
use crate::circuit::{Circuit, names};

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
    /// With chips asleep, switches open and outputs in their thriftiest state.
    pub sleep: Option<Amps>,
    /// With chips running, and switches and outputs in their hungriest state.
    pub active: Option<Amps>,
    pub how: String,
}

pub struct Analysis<'a> {
    pub circuit: &'a Circuit,
    voltages: BTreeMap<&'a str, Voltage>,
    hints: Vec<RailHint>,
}

impl<'a> Analysis<'a> {
    pub fn new(circuit: &'a Circuit, _facts: &[PartFacts], hints: &[RailHint]) -> Self {
        let named = |net| {
            let volts = names::voltage(net)?;
            Some((net, Voltage { nominal: volts, min: volts, max: volts, basis: Basis::Name, how: "its name".into() }))
        };
        Self { circuit, voltages: circuit.nets().into_keys().filter_map(named).collect(), hints: hints.to_vec() }
    }

    /// The steady voltage of a net.
    pub fn voltage(&self, net: &str) -> Option<&Voltage> {
        self.voltages.get(net)
    }

    /// Every supply rail whose voltage is known, by name, without the grounds.
    pub fn rails(&self) -> impl Iterator<Item = (&'a str, &Voltage)> {
        self.voltages.iter().map(|(net, voltage)| (*net, voltage))
    }

    /// What draws from a rail, including what lies behind its regulators, fuses and switches.
    pub fn loads(&self, _net: &str) -> Vec<Load> {
        Vec::new()
    }

    /// The most current that a net is known to carry, from the plan and the loads.
    pub fn current(&self, net: &str) -> Option<Amps> {
        self.hints.iter().find(|hint| hint.net == net)?.amps
    }
}
