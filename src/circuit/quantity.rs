//! Electrical quantities: read as engineers write them, shown with SI prefixes.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A number, the letters after it, and the digits and letters after those: `4k7Ω`, `1/4 W`, `R47`.
static TERM: LazyLock<Regex> = LazyLock::new(|| {
    let letters = "[a-zA-ZµμΩ\u{2126}%]*";
    let number =
        r"[0-9]+/[0-9]+ ?[wW]|[0-9]+,[0-9]+|[0-9]*\.[0-9]+(?:[eE][-+]?[0-9]+)?|[0-9]+(?:[eE][-+][0-9]+)?|[Rr][0-9]+";
    Regex::new(&format!(r"({number})([ \u{{a0}}\u{{202f}}]?)({letters})([0-9]*)({letters})")).expect("a valid pattern")
});

/// A number found in a text.
struct Term {
    value: f64,
    has_prefix: bool,
    has_unit: bool,
    start: usize,
    end: usize,
}

/// The power of ten that `letters` stand for. `M` is mega and `m` is milli; the rest may be in either case.
fn exponent(letters: &str) -> Option<i32> {
    Some(match letters {
        "" => 0,
        "p" | "P" => -12,
        "n" | "N" => -9,
        "u" | "U" | "µ" | "μ" => -6,
        "m" => -3,
        "k" | "K" => 3,
        "M" | "meg" | "Meg" | "MEG" => 6,
        "G" => 9,
        _ => return None,
    })
}

/// Splits `kΩ` into its power of ten and whether the unit is written.
fn suffix(letters: &str, units: &[&str]) -> Option<(i32, bool)> {
    let unit = letters.char_indices().map(|(at, _)| at).find(|&at| units.contains(&&*letters[at..].to_lowercase()));
    let power = exponent(&letters[..unit.unwrap_or(letters.len())])?;
    match (units[0], power) {
        // `MF` is an old spelling of microfarad, and `MH` a shouted millihenry.
        ("f" | "h", 3..) => None,
        ("hz", -3) => Some((6, unit.is_some())),
        ("a", 6) => Some((-3, unit.is_some())),
        _ => Some((power, unit.is_some())),
    }
}

fn digits(number: &str, power: i32) -> Option<f64> {
    if let Some((whole, rest)) = number.split_once(',')
        && rest.len() == 3
        && whole != "0"
    {
        return None; // 1,000 is one or a thousand, depending on who wrote it
    }
    let number = number.replace(',', ".");
    // Scaling the text keeps 4.7k and 4700 the same double.
    let scaled = format!("{number}e{power}").parse().ok();
    scaled.or_else(|| Some(number.parse::<f64>().ok()? * 10f64.powi(power))).filter(|value| value.is_finite())
}

fn term(text: &str, found: &regex::Captures, units: &[&str]) -> Option<Term> {
    let (_, [number, gap, letters, decimals, more]) = found.extract();
    let (start, end) = (found.get_match().start(), found.get_match().end());
    if text[..start].ends_with(|before: char| before.is_alphanumeric() || before == '.') {
        return None;
    }
    let plain = |value, has_unit| Term { value, has_prefix: false, has_unit, start, end: start + number.len() };
    if let Some((over, under)) = number.trim_end_matches([' ', 'w', 'W']).split_once('/') {
        let watts = digits(over, 0)? / digits(under, 0)?;
        return (units[0] == "w" && watts.is_finite()).then(|| plain(watts, true));
    }
    if let Some(decimals) = number.strip_prefix(['R', 'r']) {
        let alone = units.contains(&"r") && text.trim_start().starts_with(number) && decimals.len() <= 3;
        return alone.then(|| digits(&format!("0.{decimals}"), 0).map(|ohms| plain(ohms, true)))?;
    }
    let whole = || {
        let (power, has_unit) = suffix(letters, units)?;
        let (_, unit_follows) = suffix(more, units).filter(|(power, _)| *power == 0)?;
        if !decimals.is_empty() && (letters.is_empty() || number.contains(['.', ','])) {
            return None;
        }
        let number = if decimals.is_empty() { number.to_owned() } else { format!("{number}.{decimals}") };
        let value = digits(&number, power)?;
        Some(Term { value, has_prefix: power != 0, has_unit: has_unit || unit_follows, start, end })
    };
    whole().or_else(|| (!gap.is_empty()).then(|| Some(plain(digits(number, 0)?, false)))?)
}

fn terms<'a>(text: &'a str, units: &'a [&str]) -> impl Iterator<Item = Term> + 'a {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let found = TERM.captures_at(text, at)?;
            let read = term(text, &found, units);
            at = read.as_ref().map_or(found.get(1)?.end(), |term| term.end);
            if read.is_some() {
                return read;
            }
        }
    })
}

fn parse(text: &str, units: &[&str]) -> Option<f64> {
    let text = text.trim();
    let (sign, text) = match text.strip_prefix(['-', '−']) {
        Some(rest) => (-1.0, rest),
        None => (1.0, text.strip_prefix('+').unwrap_or(text)),
    };
    let term = terms(text, units).next().filter(|term| term.start == 0)?;
    let rest = text[term.end..].trim().to_lowercase();
    (rest.is_empty() || !term.has_unit && units.contains(&&*rest)).then_some(sign * term.value)
}

fn from_value(text: &str, units: &[&str]) -> Option<f64> {
    let marked = terms(text, units).find(|term| term.has_unit || term.has_prefix);
    // A bare 100 is ohms, but on a capacitor it may be picofarads, microfarads or a code. 0603 is a package.
    let bare = || {
        let is_package = |term: &Term| text[term.start..].starts_with('0') && term.value >= 100.0;
        let leads = |term: &Term| text[..term.start].trim_matches(['R', '_', ' ']).is_empty();
        terms(text, units).next().filter(|term| units.contains(&"r") && leads(term) && !is_package(term))
    };
    marked.or_else(bare).map(|term| term.value)
}

/// `value` to three significant figures with an SI prefix: `4.7 kΩ`.
pub fn engineering(value: f64, unit: &str) -> String {
    if value.abs() < 1e-15 || !value.is_finite() {
        return format!("{} {unit}", if value.is_finite() { 0.0 } else { value });
    }
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    let group = ((rounded.abs().log10() + 1e-9) / 3.0).floor().clamp(-4.0, 3.0);
    let prefix = ["p", "n", "µ", "m", "", "k", "M", "G"][(group + 4.0) as usize];
    let mantissa = format!("{:.5}", rounded / 1000f64.powf(group));
    format!("{} {prefix}{unit}", mantissa.trim_end_matches('0').trim_end_matches('.'))
}

/// The tolerance in a value such as `10k 1%`, as a fraction.
pub fn tolerance(text: &str) -> Option<f64> {
    terms(text, &["%"]).find(|term| term.has_unit).map(|term| term.value / 100.0)
}

macro_rules! quantities {
    ($($name:ident $symbol:literal $units:expr;)*) => {$(
        #[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        pub struct $name(pub f64);

        impl $name {
            /// Reads a text that is one quantity, with or without its unit: `4k7`, `-12 V`, `0.5`.
            pub fn parse(text: &str) -> Option<Self> {
                parse(text, &$units).map(Self)
            }

            /// The main quantity of a part's value, where the unit may be left out: `100n` in `100n 50V X7R`.
            pub fn from_value(text: &str) -> Option<Self> {
                from_value(text, &$units).map(Self)
            }

            /// The first quantity in a text that is written with this unit: `25V` in `10uF 25V X5R`.
            pub fn find(text: &str) -> Option<Self> {
                terms(text, &$units).find(|term| term.has_unit).map(|term| Self(term.value))
            }

            pub fn abs(self) -> Self {
                Self(self.0.abs())
            }

            pub fn min(self, other: Self) -> Self {
                Self(self.0.min(other.0))
            }

            pub fn max(self, other: Self) -> Self {
                Self(self.0.max(other.0))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.pad(&engineering(self.0, $symbol))
            }
        }

        impl Neg for $name {
            type Output = Self;
            fn neg(self) -> Self {
                Self(-self.0)
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
                all.fold(Self(0.0), Add::add)
            }
        }

        impl Mul<f64> for $name {
            type Output = Self;
            fn mul(self, factor: f64) -> Self {
                Self(self.0 * factor)
            }
        }

        impl Div for $name {
            type Output = f64;
            fn div(self, other: Self) -> f64 {
                self.0 / other.0
            }
        }

        law!($name, Add add +, $name, $name);
        law!($name, Sub sub -, $name, $name);
    )*};
}

macro_rules! law {
    ($left:ident, $operator:ident $method:ident $sign:tt, $right:ident, $result:ident) => {
        impl $operator<$right> for $left {
            type Output = $result;
            fn $method(self, other: $right) -> $result {
                $result(self.0 $sign other.0)
            }
        }
    };
}

quantities! {
    Volts "V" ["v", "vdc", "volt", "volts"];
    Amps "A" ["a", "amp", "amps"];
    Ohms "Ω" ["ω", "r", "e", "ohm", "ohms"];
    Farads "F" ["f"];
    Henries "H" ["h"];
    Hertz "Hz" ["hz"];
    Watts "W" ["w", "watt", "watts"];
    Seconds "s" ["s"];
}

law!(Volts, Div div /, Ohms, Amps);
law!(Volts, Div div /, Amps, Ohms);
law!(Amps, Mul mul *, Ohms, Volts);
law!(Volts, Mul mul *, Amps, Watts);
law!(Watts, Div div /, Volts, Amps);
law!(Ohms, Mul mul *, Farads, Seconds);
