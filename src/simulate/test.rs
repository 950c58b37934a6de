//! What to apply to a circuit, what to measure, and what came of it.

use crate::circuit::quantity::{Amps, Farads, Hertz, Ohms, Seconds, Volts};

/// Power from outside the board. Its range is a corner of every test.
#[derive(Debug, Clone, PartialEq)]
pub struct Supply {
    pub net: String,
    pub nominal: Volts,
    pub min: Volts,
    pub max: Volts,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Stimulus {
    Hold {
        net: String,
        volts: Volts,
    },
    Load {
        net: String,
        load: Load,
    },
    /// Closes the switches on the net.
    Press {
        net: String,
    },
    Step {
        net: String,
        from: Volts,
        to: Volts,
    },
    Square {
        net: String,
        low: Volts,
        high: Volts,
        frequency: Hertz,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Load {
    Current(Amps),
    Resistance(Ohms),
    Capacitance(Farads),
}

/// `near` says only where to look: it sets the span of the sweep.
#[derive(Debug, Clone, PartialEq)]
pub enum Probe {
    Voltage {
        net: String,
    },
    /// `branch` counts the diodes or transistors within the part.
    Current {
        reference: String,
        branch: usize,
    },
    /// In decibels.
    Gain {
        input: String,
        output: String,
        at: Hertz,
    },
    /// In decibels below the pass band.
    Attenuation {
        input: String,
        output: String,
        at: Hertz,
    },
    /// The edge above the pass band, or below it.
    Corner {
        input: String,
        output: String,
        upper: bool,
        near: Hertz,
    },
    Ripple {
        net: String,
    },
    RiseTime {
        output: String,
        near: Seconds,
    },
    Delay {
        output: String,
        threshold: Option<Volts>,
        near: Seconds,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Test {
    pub probe: Probe,
    pub stimuli: Vec<Stimulus>,
}

impl Load {
    /// What it draws from a rail at `volts`.
    pub fn current_at(self, volts: Volts) -> Amps {
        match self {
            Self::Current(amps) => amps,
            Self::Resistance(ohms) => volts.abs() / ohms,
            Self::Capacitance(_) => Amps(0.0),
        }
    }
}

impl Stimulus {
    /// The net whose voltage it forces.
    pub(super) fn forced(&self) -> Option<&str> {
        match self {
            Self::Hold { net, .. } | Self::Step { net, .. } | Self::Square { net, .. } => Some(net),
            Self::Load { .. } | Self::Press { .. } => None,
        }
    }
}

impl Probe {
    /// The net that a small signal is fed into.
    pub(super) fn input(&self) -> Option<&str> {
        match self {
            Self::Gain { input, .. } | Self::Attenuation { input, .. } | Self::Corner { input, .. } => Some(input),
            _ => None,
        }
    }

    /// The net that is watched.
    pub(super) fn output(&self) -> Option<&str> {
        match self {
            Self::Voltage { net } | Self::Ripple { net } => Some(net),
            Self::Gain { output, .. }
            | Self::Attenuation { output, .. }
            | Self::Corner { output, .. }
            | Self::RiseTime { output, .. }
            | Self::Delay { output, .. } => Some(output),
            Self::Current { .. } => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    Measured(Measurement),
    /// The result depends on a part for which there is no model, or on a figure that nobody gave.
    Unknown(String),
    /// The circuit does not show what was to be measured, or ngspice could not solve it.
    Broken(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Measurement {
    pub nominal: f64,
    /// With every tolerance at the end that lowers the result, and at the end that raises it.
    pub min: f64,
    pub max: f64,
    /// The parts that the result depends on, the one whose tolerance counts most first.
    pub references: Vec<String>,
    /// The generic models and other assumptions, in words.
    pub assumptions: Vec<String>,
    /// The nominal curve and the two corners'. None for an operating point.
    pub curves: Vec<Curve>,
}

/// Decibels over hertz, or volts over seconds.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Curve {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
}
