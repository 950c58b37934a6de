//! What a datasheet says about a part, and where each figure came from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Part;

/// Datasheet facts about one kind of part.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PartFacts {
    /// The symbol as `Library:Name`. For a generic symbol such as `Device:LED`, the part's value instead.
    pub part: String,
    /// Only figures that you are sure of.
    #[serde(default)]
    pub facts: Vec<Fact>,
    /// External parts without which it does not work.
    #[serde(default)]
    pub needs: Vec<Need>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fact {
    pub kind: FactKind,
    /// In volts, amps, ohms, farads, hertz or watts, with no prefix: 20 µA is 0.00002.
    pub value: f64,
    /// The name of the pin that it is about, or null for the part as a whole and its main supply.
    pub pin: Option<String>,
    pub source: Source,
}

/// `enable_level` is 1 if a high level on `pin` turns the part on and 0 if a low level does. `input_max` is the highest
/// voltage that signal pins stand when that is above the supply. `output_voltage` is for fixed regulators, and
/// `reference_voltage` is the feedback voltage of adjustable ones. `voltage_rating` is Vds, Vce or reverse voltage.
/// `accuracy` is that of a regulator's output, as a fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FactKind {
    SupplyMin,
    SupplyMax,
    ActiveCurrent,
    SleepCurrent,
    InputMax,
    InputHighMin,
    EnableLevel,
    OutputVoltage,
    ReferenceVoltage,
    Dropout,
    MaxCurrent,
    LoadCapacitance,
    ForwardVoltage,
    ZenerVoltage,
    VoltageRating,
    GateVoltageMax,
    GateVoltageOn,
    PowerRating,
    Accuracy,
    SwitchingFrequency,
    GainBandwidth,
}

/// A part that must sit on a pin.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Need {
    /// The pin's name.
    pub pin: String,
    pub part: External,
    /// The least value that works, in farads, ohms or henries, or null.
    pub at_least: Option<f64>,
    pub source: Source,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum External {
    Capacitor,
    Resistor,
    Inductor,
    Diode,
    Crystal,
    PullUp,
    PullDown,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub origin: Origin,
    /// Where a supplied datasheet says so; null for every other origin.
    pub citation: Option<Citation>,
}

/// `datasheet` only for a file that was supplied, `user` for the brief, `library` for the symbol's text, and `model`
/// for what you recall.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    User,
    Datasheet,
    Library,
    #[default]
    Model,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Citation {
    pub file: String,
    /// Counted from 1.
    pub page: u32,
    /// The words on that page, exactly.
    pub quote: String,
}

impl PartFacts {
    /// Whether these are facts about `part`, by its symbol, value or reference.
    pub fn describes(&self, part: &Part) -> bool {
        [&part.symbol, part.symbol_name(), &part.value, &part.reference]
            .iter()
            .any(|name| !name.is_empty() && name.eq_ignore_ascii_case(self.part.trim()))
    }
}

impl From<Origin> for Source {
    fn from(origin: Origin) -> Self {
        Self { origin, citation: None }
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.citation, self.origin) {
            (Some(Citation { file, page, .. }), _) => write!(out, "{file}, page {page}"),
            (None, Origin::User) => out.write_str("the user"),
            (None, Origin::Datasheet) => out.write_str("the datasheet"),
            (None, Origin::Library) => out.write_str("the library"),
            (None, Origin::Model) => out.write_str("a model's recollection"),
        }
    }
}
