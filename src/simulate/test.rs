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
