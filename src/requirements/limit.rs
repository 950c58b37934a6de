//! Amounts with their unit, and the ranges that a result must stay in.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use crate::circuit::quantity::{Amps, Farads, Henries, Hertz, Ohms, Seconds, Volts, Watts, engineering};

/// How far a result may stray from an expected value that was given with no tolerance.
const DEFAULT_TOLERANCE: f64 = 0.05;
const DEFAULT_DECIBELS: f64 = 0.5;
/// Keeps prefixes and tolerances from overflowing into a limit with no bound, which everything would keep.
const LARGEST: f64 = 1e30;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Unit {
    Volt,
    Amp,
    Ohm,
    Farad,
    Henry,
    Hertz,
    Watt,
    Second,
    Millimetre,
    Decibel,
    Percent,
    Ratio,
    /// Compared as written: `°C`, `mAh`.
    Other(String),
}

impl Unit {
    pub fn symbol(&self) -> &str {
        match self {
            Self::Volt => "V",
            Self::Amp => "A",
            Self::Ohm => "Ω",
            Self::Farad => "F",
            Self::Henry => "H",
            Self::Hertz => "Hz",
            Self::Watt => "W",
            Self::Second => "s",
            Self::Millimetre => "mm",
            Self::Decibel => "dB",
            Self::Percent => "%",
            Self::Ratio => "V/V",
            Self::Other(symbol) => symbol,
        }
    }

    /// To four significant figures, since three would hide a miss of a 1% limit.
    pub fn show(&self, value: f64) -> String {
        let rounded = |value: f64| format!("{value:.3e}").parse().unwrap_or(value) + 0.0;
        match self {
            Self::Decibel => format!("{} dB", (value * 100.0).round() / 100.0 + 0.0),
            Self::Millimetre | Self::Percent | Self::Ratio | Self::Other(_) => {
                format!("{} {}", rounded(value), self.symbol())
            }
            _ if value.abs() < 1e-12 => format!("0 {}", self.symbol()),
            _ => {
                let scale = 1000f64.powf((rounded(value).abs().log10() / 3.0 + 1e-9).floor().clamp(-4.0, 3.0));
                let prefixed = engineering(scale, self.symbol());
                format!("{}{}", rounded(value / scale), prefixed.trim_start_matches('1'))
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Amount {
    /// Without a prefix; lengths are in millimetres.
    pub value: f64,
    pub unit: Unit,
}

static LEADING_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?").expect("a valid pattern"));

fn split(text: &str) -> Option<(f64, &str)> {
    let number = LEADING_NUMBER.find(text)?;
    Some((number.as_str().parse().ok().filter(|value: &f64| value.abs() < LARGEST)?, text[number.end()..].trim()))
}

impl Amount {
    pub fn parse(text: &str) -> Result<Self, String> {
        let plain = text.trim().replace('−', "-").replace("milli", "m").replace("micro", "u").replace("kilo", "k");
        let plain = ["pp", "p-p", "pk-pk", "DC"].iter().fold(&*plain, |rest, tail| rest.trim_end_matches(tail).trim());
        let unreadable = || format!("`{text}` is not a number with a unit, such as 500 mA");
        let (number, written) = split(plain).ok_or_else(unreadable)?;
        let (scale, unit) = match &*written.to_lowercase() {
            "" | "x" | "×" | "v/v" => (1.0, Unit::Ratio),
            "%" => (1.0, Unit::Percent),
            "db" => (1.0, Unit::Decibel),
            "mm" => (1.0, Unit::Millimetre),
            "cm" => (10.0, Unit::Millimetre),
            "in" | "inch" | "inches" | "\"" => (25.4, Unit::Millimetre),
            "mil" | "mils" => (0.0254, Unit::Millimetre),
            "sec" | "second" | "seconds" => (1.0, Unit::Second),
            // On a crystal that is a slip for megahertz, but a filter's corner may well lie there.
            "mhz" if written == "mHz" => (1e-3, Unit::Hertz),
            "h" if written == "h" => (1.0, Unit::Other("h".into())),
            _ => {
                let other = written.chars().all(|letter| letter.is_alphabetic() || "°/".contains(letter));
                let other = other.then(|| Self { value: number, unit: Unit::Other(written.to_owned()) });
                return Self::electrical(plain).or(other).ok_or_else(unreadable);
            }
        };
        Ok(Self { value: number * scale, unit })
    }

    fn electrical(text: &str) -> Option<Self> {
        macro_rules! written_in {
            ($quantity:ident, $unit:ident) => {
                $quantity::find(text).and($quantity::parse(text)).map(|read| Self { value: read.0, unit: Unit::$unit })
            };
        }
        let bare_resistance = || Ohms::parse(text).filter(|ohms| ohms.0 >= 1e3 && text.contains(['k', 'K', 'M']));
        written_in!(Volts, Volt)
            .or(written_in!(Amps, Amp))
            .or(written_in!(Hertz, Hertz))
            .or(written_in!(Ohms, Ohm))
            .or(written_in!(Farads, Farad))
            .or(written_in!(Henries, Henry))
            .or(written_in!(Watts, Watt))
            .or(written_in!(Seconds, Second))
            .or_else(|| Some(Self { value: bare_resistance()?.0, unit: Unit::Ohm }))
    }

    /// Two amounts of which the first may leave its unit to the second: `1` and `2 mA`.
    pub fn pair(first: &str, second: &str) -> Result<(Self, Self), String> {
        let first = match (split(first.trim()), split(second.trim())) {
            (Some((_, "")), Some((_, unit))) => format!("{} {unit}", first.trim()),
            _ => first.to_owned(),
        };
        Ok((Self::parse(&first)?, Self::parse(second)?))
    }

    pub fn same_size(&self, other: &Self) -> bool {
        self.unit == other.unit && (self.value.abs() - other.value.abs()).abs() <= self.value.abs() * 1e-3
    }
}

/// Reads an amount that must be in `unit`.
pub(super) fn amount(text: &str, unit: Unit) -> Result<f64, String> {
    match Amount::parse(text)? {
        read if read.unit == unit || read.value == 0.0 => Ok(read.value),
        _ => Err(format!("`{text}` must be in {}", unit.symbol())),
    }
}

/// Reads an amount that must be in `unit` and above zero. A leading `<=` or `>=` says nothing new and is skipped.
pub(super) fn positive(text: &str, unit: Unit) -> Result<f64, String> {
    let value = amount(text.trim_start_matches(['<', '>', '=', '≤', '≥', ' ']), unit)?;
    if value > 0.0 { Ok(value) } else { Err(format!("`{text}` must be above zero")) }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Limit {
    /// Infinite where there is no bound.
    pub min: f64,
    pub max: f64,
    pub unit: Unit,
    /// A single value, to which the default tolerance was added.
    pub bare: bool,
}

impl Limit {
    pub fn parse(text: &str) -> Result<Self, String> {
        static BOUND: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?i)^(?:(<=?|≤|at most|max\.?|under|below)|>=?|≥|at least|min\.?|over|above)\s*(.+)$";
            Regex::new(pattern).expect("a valid pattern")
        });
        static RANGE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(.*?[^-+eE\s])\s*(?:(?i:to)|\.\.\.?|[-–—…])\s*([-+]?\.?[0-9].*)$").expect("a valid pattern")
        });
        let plain = text.trim().replace("+/-", "±").replace("+-", "±").replace('−', "-");
        let limit = |min, max, unit| Self { min, max, unit, bare: false };
        let limit = if let Some(bound) = BOUND.captures(&plain) {
            let Amount { value, unit } = Amount::parse(&bound[2])?;
            if bound.get(1).is_some() {
                limit(f64::NEG_INFINITY, value, unit)
            } else {
                limit(value, f64::INFINITY, unit)
            }
        } else if let Some((centre, spread)) = plain.split_once('±') {
            let (centre, spread) = match Amount::parse(spread)? {
                Amount { value, unit: Unit::Percent } if Amount::parse(centre)?.unit != Unit::Percent => {
                    let centre = Amount::parse(centre)?;
                    (centre.clone(), Amount { value: centre.value * value / 100.0, ..centre })
                }
                _ => Amount::pair(centre, spread)?,
            };
            if centre.unit != spread.unit {
                return Err(format!("`{text}` mixes units"));
            }
            limit(centre.value - spread.value.abs(), centre.value + spread.value.abs(), centre.unit)
        } else if let Some(range) = RANGE.captures(&plain) {
            let (from, to) = Amount::pair(&range[1], &range[2])?;
            if from.unit != to.unit {
                return Err(format!("`{text}` mixes units"));
            }
            limit(from.value.min(to.value), from.value.max(to.value), to.unit)
        } else {
            let Amount { value, unit } = Amount::parse(&plain)
                .map_err(|_| format!("`{text}` is not like 3.3 V +-5%, 9 V to 16 V, <= 50 mV or >= 40 dB"))?;
            let spread = if unit == Unit::Decibel { DEFAULT_DECIBELS } else { value.abs() * DEFAULT_TOLERANCE };
            Self { bare: true, ..limit(value - spread, value + spread, unit) }
        };
        Ok(limit)
    }

    /// Reads a limit that must be in one of `units`.
    pub fn parse_in(text: &str, units: &[Unit]) -> Result<Self, String> {
        let limit = Self::parse(text)?;
        if units.contains(&limit.unit) {
            return Ok(limit);
        }
        Err(format!("`{text}` must be in {}", units.iter().map(Unit::symbol).collect::<Vec<_>>().join(" or ")))
    }

    pub fn is_range(&self) -> bool {
        self.min.is_finite() && self.max.is_finite()
    }

    /// The middle of a range, or the only bound.
    pub fn centre(&self) -> f64 {
        match (self.min.is_finite(), self.max.is_finite()) {
            (true, true) => self.min.midpoint(self.max),
            (true, false) => self.min,
            (false, _) => self.max,
        }
    }

    pub fn admits(&self, value: f64) -> bool {
        let slack = value.abs() * 1e-6;
        value + slack >= self.min && value - slack <= self.max
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.min.is_finite(), self.max.is_finite()) {
            (true, true) => write!(out, "{} to {}", self.unit.show(self.min), self.unit.show(self.max)),
            (true, false) => write!(out, "at least {}", self.unit.show(self.min)),
            (false, _) => write!(out, "at most {}", self.unit.show(self.max)),
        }
    }
}
