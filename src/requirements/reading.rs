//! The text of a check, read into numbers. Validation and verification both go through here.

use super::expression::Expression;
use super::limit::{Amount, Limit, Unit, amount, positive};
use super::{Check, Condition, Filter, Input, Measure, PartPattern, PartRole};
use crate::circuit::quantity::{Amps, Farads, Hertz, Ohms, Seconds, Volts};
use crate::simulate::{Load, Probe, Stimulus, Supply};

/// Chip sizes in inch code, smallest first.
pub(super) const CHIP_SIZES: [&str; 11] =
    ["01005", "0201", "0402", "0603", "0805", "1206", "1210", "1812", "2010", "2220", "2512"];

fn volts(text: &str) -> Result<Volts, String> {
    amount(text, Unit::Volt).map(Volts)
}

fn hertz(text: &str) -> Result<Hertz, String> {
    positive(text, Unit::Hertz).map(Hertz)
}

pub(super) fn supply(net: &str, voltage: &str) -> Result<Supply, String> {
    let limit = Limit::parse_in(voltage, &[Unit::Volt])?;
    if !limit.is_range() {
        return Err(format!("`{voltage}` must be a voltage or a range with both ends"));
    }
    let nominal = Volts((limit.centre() * 1e6).round() / 1e6);
    let (min, max) = if limit.bare { (nominal, nominal) } else { (Volts(limit.min), Volts(limit.max)) };
    Ok(Supply { net: net.to_owned(), nominal, min, max })
}

pub(super) fn stimulus(condition: &Condition, net_of: &dyn Fn(&str) -> String) -> Result<Stimulus, String> {
    Ok(match condition {
        Condition::Hold { net, voltage } => Stimulus::Hold { net: net_of(net), volts: volts(voltage)? },
        Condition::Load { net, value } => {
            let load = match Amount::parse(value)? {
                Amount { value, unit: Unit::Amp } => Load::Current(Amps(value.abs())),
                Amount { value, unit: Unit::Ohm } if value > 0.0 => Load::Resistance(Ohms(value)),
                Amount { value, unit: Unit::Farad } if value > 0.0 => Load::Capacitance(Farads(value)),
                _ => return Err(format!("the load `{value}` must be in A, Ohm or F")),
            };
            Stimulus::Load { net: net_of(net), load }
        }
        Condition::Press { net } => Stimulus::Press { net: net_of(net) },
        Condition::Step { net, from, to } => Stimulus::Step { net: net_of(net), from: volts(from)?, to: volts(to)? },
        Condition::Square { net, low, high, frequency } => {
            Stimulus::Square { net: net_of(net), low: volts(low)?, high: volts(high)?, frequency: hertz(frequency)? }
        }
    })
}

pub(super) fn expected(measure: &Measure, expect: &str) -> Result<Limit, String> {
    let units: &[Unit] = match measure {
        Measure::Voltage { .. } | Measure::Ripple { .. } => &[Unit::Volt],
        Measure::Current { .. } => &[Unit::Amp],
        Measure::Gain { .. } => &[Unit::Decibel, Unit::Ratio],
        Measure::Attenuation { .. } => &[Unit::Decibel],
        Measure::CornerFrequency { .. } => &[Unit::Hertz],
        Measure::RiseTime { .. } | Measure::Delay { .. } => &[Unit::Second],
    };
    let limit = Limit::parse_in(expect, units)?;
    let is_signed = matches!(measure, Measure::Voltage { .. } | Measure::Gain { .. });
    if !is_signed && limit.centre() <= 0.0 {
        return Err(format!("`{expect}` must be above zero: this measure has no sign"));
    }
    Ok(limit)
}

/// `None` for a current, whose probes depend on the parts that match. The limit sets only the span of the sweep.
pub(super) fn probe(
    measure: &Measure,
    limit: &Limit,
    net_of: &dyn Fn(&str) -> String,
) -> Result<Option<Probe>, String> {
    Ok(Some(match measure {
        Measure::Current { .. } => return Ok(None),
        Measure::Voltage { net } => Probe::Voltage { net: net_of(net) },
        Measure::Ripple { net } => Probe::Ripple { net: net_of(net) },
        Measure::Gain { input, output, frequency } => {
            Probe::Gain { input: net_of(input), output: net_of(output), at: hertz(frequency)? }
        }
        Measure::Attenuation { input, output, frequency } => {
            Probe::Attenuation { input: net_of(input), output: net_of(output), at: hertz(frequency)? }
        }
        Measure::CornerFrequency { input, output, filter } => Probe::Corner {
            input: net_of(input),
            output: net_of(output),
            upper: *filter == Filter::LowPass,
            near: Hertz(limit.centre()),
        },
        Measure::RiseTime { output } => Probe::RiseTime { output: net_of(output), near: Seconds(limit.centre()) },
        Measure::Delay { output, threshold } => Probe::Delay {
            output: net_of(output),
            threshold: threshold.as_deref().map(volts).transpose()?,
            near: Seconds(limit.centre()),
        },
    }))
}

pub(super) fn formula(expression: &str, inputs: &[Input]) -> Result<Expression, String> {
    let parsed = Expression::parse(expression)?;
    if let Some(name) = parsed.names().iter().find(|name| inputs.iter().all(|input| input.name != **name)) {
        return Err(format!("the formula uses `{name}`, which is not one of its inputs"));
    }
    if parsed.names().is_empty() {
        return Err("the formula uses no value from the circuit, so it would prove nothing".into());
    }
    Ok(parsed)
}

pub(super) fn chip_size(text: &str) -> Result<usize, String> {
    let size = CHIP_SIZES.iter().position(|size| *size == text.trim());
    size.ok_or_else(|| format!("`{text}` is not a chip size in inch code, such as 0603"))
}

/// The drills that will do, in millimetres. A screw takes anything from a close to a loose fit.
pub(super) fn drill(text: &str) -> Result<Limit, String> {
    let screw = text.trim().strip_prefix(['M', 'm']).and_then(|size| size.parse::<f64>().ok());
    let (min, max) = match screw {
        Some(size) => (size, size * 1.2),
        None => positive(text, Unit::Millimetre).map(|drill| (drill - 0.05, drill + 0.05))?,
    };
    Ok(Limit { min, max, unit: Unit::Millimetre, bare: false })
}

/// One distance, or the two sides of a rectangle, in millimetres.
pub(super) fn spacing(text: &str) -> Result<(f64, Option<f64>), String> {
    match text.split_once(['x', '×', 'X']).map(|(across, down)| Amount::pair(across, down)).transpose()? {
        Some((across, down)) if across.unit == Unit::Millimetre && down.unit == Unit::Millimetre => {
            Ok((across.value, Some(down.value)))
        }
        Some(_) => Err(format!("`{text}` must be in mm")),
        None => Ok((positive(text, Unit::Millimetre)?, None)),
    }
}

fn specific(part: &PartPattern) -> Result<(), String> {
    let named = part.name.as_deref().is_some_and(|name| name.contains(char::is_alphanumeric));
    if named || part.role != PartRole::Any || !part.nets.is_empty() {
        return Ok(());
    }
    Err("the part pattern matches every part; give a role, a name or a net".into())
}

fn simulated(measure: &Measure, expect: &str, conditions: &[Condition]) -> Result<(), String> {
    probe(measure, &expected(measure, expect)?, &str::to_owned)?;
    let steps = conditions.iter().filter(|condition| matches!(condition, Condition::Step { .. })).count();
    let drives = |probed: &String| {
        conditions.iter().any(|condition| match condition {
            Condition::Hold { net, .. } | Condition::Step { net, .. } | Condition::Square { net, .. } => net == probed,
            Condition::Load { .. } | Condition::Press { .. } => false,
        })
    };
    match measure {
        Measure::Current { part } => specific(part),
        Measure::RiseTime { .. } | Measure::Delay { .. } if steps != 1 => {
            Err("this measure needs exactly one `step` condition".into())
        }
        Measure::Gain { input, output, .. }
        | Measure::Attenuation { input, output, .. }
        | Measure::CornerFrequency { input, output, .. }
            if input == output =>
        {
            Err("the input and the output are the same net".into())
        }
        Measure::Voltage { net }
        | Measure::Ripple { net }
        | Measure::RiseTime { output: net }
        | Measure::Delay { output: net, .. }
            if drives(net) =>
        {
            Err(format!("a condition drives {net}, so measuring it would prove nothing"))
        }
        _ => Ok(()),
    }
}

impl Check {
    /// Fails, saying why, if the check could not run on any circuit.
    pub fn validate(&self) -> Result<(), String> {
        if self.nets().iter().any(|net| net.trim().is_empty()) {
            return Err("a net has no name".into());
        }
        self.conditions().iter().try_for_each(|condition| stimulus(condition, &str::to_owned).map(drop))?;
        let length = |text: &str| positive(text, Unit::Millimetre).map(drop);
        match self {
            Self::Supply { net, voltage } => supply(net, voltage).map(drop),
            Self::RailVoltage { expect, .. } => Limit::parse_in(expect, &[Unit::Volt]).map(drop),
            Self::RailCurrent { current, .. } | Self::CurrentBudget { max: current, .. } => {
                positive(current, Unit::Amp).map(drop)
            }
            Self::Part { count: 0, .. } => {
                Err("a count of 0 holds for every circuit; forbid a part with `no_part`".into())
            }
            Self::Part { part, .. } | Self::NoPart { part } | Self::Connection { part, .. } => specific(part),
            Self::Packages { smallest_chip, finest_pitch, .. } => {
                smallest_chip.as_deref().map(chip_size).transpose()?;
                finest_pitch.as_deref().map_or(Ok(()), length)
            }
            Self::BoardSize { width, height, .. } => length(width).and(length(height)),
            Self::Layers { count: 0 } => Err("a board has at least one layer".into()),
            Self::Holes { diameter, spacing: apart, .. } => {
                diameter.as_deref().map(drill).transpose()?;
                apart.as_deref().map(spacing).transpose().map(drop)
            }
            Self::Simulated { measure, expect, conditions } => simulated(measure, expect, conditions),
            Self::Formula { expression, inputs, expect } => {
                formula(expression, inputs).and(Limit::parse(expect)).map(drop)
            }
            Self::Bench { expected, .. } if expected.trim().is_empty() => Err("no result is expected".into()),
            Self::Layers { .. } | Self::OneSided | Self::Bench { .. } => Ok(()),
        }
    }

    /// The range that the check's own result must stay in.
    pub(super) fn limit(&self) -> Option<Limit> {
        match self {
            Self::Supply { voltage: text, .. }
            | Self::RailVoltage { expect: text, .. }
            | Self::Simulated { expect: text, .. }
            | Self::Formula { expect: text, .. } => Limit::parse(text).ok(),
            _ => None,
        }
    }
}
