//! A requirement as the planner writes it and a user edits it. The doc comments are the model's instructions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One thing that the finished board must do or be, with the check that proves it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    /// Unique and short: "REQ-1".
    pub id: String,
    /// The requirement in one sentence.
    pub text: String,
    /// The words of the brief that ask for it, copied exactly. Empty if it is your own assumption.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub quote: String,
    pub check: Check,
}

/// How code checks a requirement. The circuit must use the net names given here; ground is GND.
/// Every quantity carries its unit: "500 mA", "1 kHz", "40 mm". An `expect` is written as "3.3 V +-5%",
/// "9 V to 16 V", "<= 50 mV" or ">= 40 dB", and must hold at the corners of the parts' tolerances
/// (resistors 1%, capacitors 5% up to 100 nF and 10% above, electrolytics and inductors 20%, unless a part's value
/// says otherwise, as "10nF 1%" does).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Check {
    /// Power that comes into the board from a connector or battery. Declare every one: the other checks start from it.
    Supply {
        net: String,
        /// "5 V", "-12 V", or a range such as "9 V to 16 V".
        voltage: String,
    },
    /// The voltage of a rail that the board makes, worked out from its regulator and feedback parts.
    RailVoltage { net: String, expect: String },
    /// The regulators, inductors, diodes and fuses that feed a rail can deliver this current.
    RailCurrent { net: String, current: String },
    /// The most current that the board may draw from a rail in one mode.
    CurrentBudget {
        net: String,
        mode: Mode,
        max: String,
        /// In sleep, a pull-up counts as conducting unless a `hold` gives its net's level; I2C, reset and select lines idle high.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        conditions: Vec<Condition>,
    },
    /// At least `count` fitted parts match.
    Part { part: PartPattern, count: u32 },
    /// No fitted part matches: for what the brief forbids.
    NoPart { part: PartPattern },
    /// A matching part has a pin on the net.
    Connection {
        net: String,
        part: PartPattern,
        /// The pin's name or number, only if the brief fixes it.
        pin: Option<String>,
    },
    /// Limits on the packages of all parts.
    Packages {
        /// Connectors, switches and mounting holes are exempt.
        mounting: Mounting,
        /// The smallest chip size allowed, in inch code: "0603".
        smallest_chip: Option<String>,
        /// The finest pin pitch allowed, connectors aside: "0.65 mm".
        finest_pitch: Option<String>,
        /// Package families that must not appear: "QFN", "BGA".
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        forbidden: Vec<String>,
    },
    /// The outline fits within this size, either way round.
    BoardSize {
        width: String,
        height: String,
        /// The outline must be just this size.
        #[serde(default)]
        exact: bool,
    },
    /// The number of copper layers.
    Layers { count: u32 },
    /// All parts are on one side of the board.
    OneSided,
    /// Mounting holes.
    Holes {
        count: u32,
        /// The drill, "3.2 mm", or the screw, "M3".
        diameter: Option<String>,
        /// Centre to centre: "58 mm x 49 mm", or "20 mm" for two holes.
        spacing: Option<String>,
    },
    /// Measured by ngspice on the real passives, diodes, transistors, op-amps, comparators and regulators.
    /// Other chips are not simulated, so give what they drive as a condition.
    Simulated {
        measure: Measure,
        expect: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        conditions: Vec<Condition>,
    },
    /// A datasheet formula, evaluated on the values that the circuit really has: a charger's current from its
    /// programming resistor, a timer's frequency, a current limit.
    Formula {
        /// Over the names of `inputs`, in plain SI units, giving the unit of `expect`: "1000 / r_prog".
        expression: String,
        inputs: Vec<Input>,
        expect: String,
    },
    /// Only for what no check above can compute, such as firmware behaviour, radio range or temperature rise.
    Bench {
        /// What to do and measure, with which instrument.
        procedure: String,
        /// The net, connector or part at which to measure.
        at: String,
        /// The result that passes.
        expected: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Active,
    Sleep,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mounting {
    #[default]
    Any,
    SurfaceMount,
    ThroughHole,
}

/// Picks parts by what they are, since references do not exist yet. Ask for no more than the brief does.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PartPattern {
    #[serde(default)]
    pub role: PartRole,
    /// Words that must all occur in the part's symbol, value, footprint or description, with `|` between
    /// alternatives: "RP2040", "USB_C", "green", "5.1k", "TVS|ESD".
    pub name: Option<String>,
    /// Nets that the part must have a pin on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nets: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PartRole {
    #[default]
    Any,
    Resistor,
    Capacitor,
    Inductor,
    Diode,
    Led,
    Transistor,
    Regulator,
    OpAmp,
    Microcontroller,
    Ic,
    Connector,
    Switch,
    Crystal,
    Fuse,
    Relay,
    Battery,
    TestPoint,
}

/// What a simulation measures. Voltages are against ground.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Measure {
    /// A net's DC voltage.
    Voltage { net: String },
    /// The size of the DC current in each matching LED, diode, resistor, coil or transistor.
    Current { part: PartPattern },
    /// Small-signal gain, expected in "dB" or "V/V".
    Gain { input: String, output: String, frequency: String },
    /// How many dB the response at `frequency` lies below the pass band, as a positive number.
    Attenuation { input: String, output: String, frequency: String },
    /// Where the response has fallen 3 dB from the pass band.
    CornerFrequency { input: String, output: String, filter: Filter },
    /// Peak-to-peak ripple on a switching regulator's output, or behind a `square` condition. Give the load as a condition.
    Ripple { net: String },
    /// The 10% to 90% time of `output` after the `step` condition, rising or falling.
    RiseTime { output: String },
    /// The time from the `step` condition until `output` crosses `threshold`, or half its swing if that is null.
    Delay { output: String, threshold: Option<String> },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    LowPass,
    HighPass,
}

/// What is applied to the board during a check, beside its supplies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Condition {
    /// Holds an input, a logic output or a supply at a DC voltage.
    Hold { net: String, voltage: String },
    /// A load to ground: a current, a resistance or a capacitance, as "2 A", "10 kOhm" or "100 pF".
    Load { net: String, value: String },
    /// Closes the switches and buttons on a net; all others are open.
    Press { net: String },
    /// Steps an input or a supply from one voltage to another.
    Step { net: String, from: String, to: String },
    /// Drives an input with a square wave of 50% duty.
    Square { net: String, low: String, high: String, frequency: String },
}

/// A value read from the circuit: the parts of one kind that join two nets directly, in parallel, or the voltage between them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Input {
    pub name: String,
    pub reads: Reading,
    pub net: String,
    pub other_net: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    Resistance,
    Capacitance,
    Inductance,
    Voltage,
}

impl Check {
    /// The nets that the circuit must have under these names.
    pub fn nets(&self) -> Vec<&str> {
        let mut nets: Vec<&String> = match self {
            Self::Supply { net, .. }
            | Self::RailVoltage { net, .. }
            | Self::RailCurrent { net, .. }
            | Self::CurrentBudget { net, .. } => vec![net],
            Self::Part { part, .. } | Self::NoPart { part } => part.nets.iter().collect(),
            Self::Connection { net, part, .. } => [net].into_iter().chain(&part.nets).collect(),
            Self::Simulated { measure, .. } => measure.nets(),
            Self::Formula { inputs, .. } => inputs.iter().flat_map(|input| [&input.net, &input.other_net]).collect(),
            Self::Packages { .. }
            | Self::BoardSize { .. }
            | Self::Layers { .. }
            | Self::OneSided
            | Self::Holes { .. }
            | Self::Bench { .. } => Vec::new(),
        };
        nets.extend(self.conditions().iter().map(Condition::net));
        nets.into_iter().map(String::as_str).collect()
    }

    pub fn conditions(&self) -> &[Condition] {
        match self {
            Self::CurrentBudget { conditions, .. } | Self::Simulated { conditions, .. } => conditions,
            _ => &[],
        }
    }
}

impl Measure {
    fn nets(&self) -> Vec<&String> {
        match self {
            Self::Voltage { net } | Self::Ripple { net } => vec![net],
            Self::Current { part } => part.nets.iter().collect(),
            Self::Gain { input, output, .. }
            | Self::Attenuation { input, output, .. }
            | Self::CornerFrequency { input, output, .. } => vec![input, output],
            Self::RiseTime { output } | Self::Delay { output, .. } => vec![output],
        }
    }
}

impl Condition {
    fn net(&self) -> &String {
        match self {
            Self::Hold { net, .. }
            | Self::Load { net, .. }
            | Self::Press { net }
            | Self::Step { net, .. }
            | Self::Square { net, .. } => net,
        }
    }
}
