//! Finding the parts that a requirement names.

use std::fmt;

use itertools::Itertools;

use super::limit::{Amount, Unit};
use super::{PartPattern, PartRole};
use crate::circuit::quantity::{Amps, Farads, Henries, Hertz, Ohms, Volts, Watts, tolerance};
use crate::circuit::{Circuit, Part, Role};

impl PartRole {
    fn covers(self, role: Role) -> bool {
        match self {
            Self::Any => true,
            Self::Resistor => {
                matches!(role, Role::Resistor | Role::ResistorArray | Role::Potentiometer | Role::VariableResistor)
            }
            Self::Capacitor => role.is_capacitor(),
            Self::Inductor => matches!(role, Role::Inductor | Role::Ferrite | Role::Transformer),
            Self::Diode => role.is_diode() && role != Role::Led,
            Self::Led => role == Role::Led,
            Self::Transistor => role.is_transistor(),
            Self::Regulator => role.is_regulator() || matches!(role, Role::Reference | Role::Charger),
            Self::OpAmp => matches!(role, Role::OpAmp | Role::Comparator),
            Self::Microcontroller => role == Role::Microcontroller,
            Self::Ic => role.is_ic() || role == Role::Optocoupler,
            Self::Connector => role == Role::Connector,
            Self::Switch => matches!(role, Role::Switch | Role::Jumper),
            Self::Crystal => matches!(role, Role::Crystal | Role::Oscillator),
            Self::Fuse => role == Role::Fuse,
            Self::Relay => role == Role::Relay,
            Self::Battery => role == Role::Battery,
            Self::TestPoint => role == Role::TestPoint,
        }
    }

    /// Also what a planner would call by this role although the rules do not: an ESD array, an addressable LED.
    fn fits(self, part: &Part) -> bool {
        let role = part.role();
        self.covers(role)
            || match self {
                Self::Ic => role == Role::Tvs && part.pins.len() > 3,
                Self::Led => part.library() == "LED",
                Self::OpAmp => part.library().starts_with("Amplifier_"),
                Self::Microcontroller => part.library().starts_with("RF_") && role.is_ic(),
                Self::Connector => role == Role::Battery,
                _ => false,
            }
    }
}

impl PartPattern {
    /// The fitted parts that match.
    pub fn parts<'a>(&self, circuit: &'a Circuit) -> Vec<&'a Part> {
        let nets: Vec<_> = self.nets.iter().map(|net| circuit.find_net(net)).collect();
        let is_on =
            |part: &Part, net: &Option<&str>| net.is_some() && part.pins.iter().any(|pin| pin.net.as_deref() == *net);
        let named =
            |part: &Part| self.name.as_deref().is_none_or(|name| name.split('|').any(|words| is_named(part, words)));
        let fitted = circuit.parts.iter().filter(|part| part.is_fitted());
        fitted.filter(|part| nets.iter().all(|net| is_on(part, net)) && self.role.fits(part) && named(part)).collect()
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn is_named(part: &Part, words: &str) -> bool {
    let own = [&part.symbol, &part.value, &part.footprint, &part.description, &part.keywords];
    let codes = part.fields.iter().filter(|(title, _)| !title.eq_ignore_ascii_case("datasheet")).map(|(_, text)| text);
    let texts: Vec<&str> = own.into_iter().chain(codes).map(String::as_str).collect();
    let has = |word: &str| {
        let amount = Amount::parse(word).ok();
        match amount.as_ref().and_then(|amount| is_valued(part, amount)) {
            Some(same) => same,
            None => texts.iter().any(|text| has_word(text, word)) || is_order_code(part.symbol_name(), word),
        }
    };
    // `16 MHz` is one word.
    let joined = words.split_whitespace().map(str::to_owned).coalesce(|number, unit| {
        let joined = format!("{number}{unit}");
        let is_amount = number.parse::<f64>().is_ok()
            && Amount::parse(&joined).is_ok_and(|amount| !matches!(amount.unit, Unit::Other(_) | Unit::Ratio));
        if is_amount { Ok(joined) } else { Err((number, unit)) }
    });
    let words: Vec<_> = joined.collect();
    !words.is_empty() && words.iter().all(|word| has(word))
}

/// Whether the part's value has this amount, if it has one of its kind. A better rating will do.
fn is_valued(part: &Part, amount: &Amount) -> Option<bool> {
    let (role, value) = (part.role(), part.value.as_str());
    let same = |own: f64| (own - amount.value).abs() <= own.abs() * 1e-6;
    Some(match amount.unit {
        Unit::Ohm | Unit::Ratio
            if PartRole::Resistor.covers(role)
                && !(amount.unit == Unit::Ratio && part.footprint.contains(&format!("{}_", amount.value))) =>
        {
            same(Ohms::from_value(value)?.0)
        }
        Unit::Farad if role.is_capacitor() => same(Farads::from_value(value)?.0),
        Unit::Henry if role == Role::Inductor => same(Henries::from_value(value)?.0),
        Unit::Hertz => same(Hertz::find(value)?.0),
        Unit::Volt if role.is_capacitor() => Volts::find(value)?.0 >= amount.value,
        Unit::Volt => same(Volts::find(value)?.0),
        Unit::Amp => same(Amps::find(value)?.0),
        Unit::Watt => Watts::find(value)?.0 >= amount.value,
        Unit::Percent => tolerance(value)? * 100.0 <= amount.value + 1e-9,
        _ => return None,
    })
}

/// Whether `word` starts at a word of `text`, leaving punctuation aside: `USB-C` in `USB_C_Receptacle`, but not `red`
/// in `infrared`. What starts with a digit may follow letters, as `2.54mm` does in `P2.54mm`. A last piece of one or
/// two letters is no abbreviation, so `USB-C` is not in `USB connector`.
fn has_word(text: &str, word: &str) -> bool {
    let wanted = letters(word);
    let is_numeric = wanted.starts_with(|first: char| first.is_ascii_digit());
    let continues = |before: char| if is_numeric { matches!(before, '1'..='9') } else { before.is_alphabetic() };
    let starts = text.char_indices().filter(|&(at, letter)| {
        letter.is_alphanumeric()
            && !text[..at]
                .ends_with(|before: char| continues(before) && !(before.is_lowercase() && letter.is_uppercase()))
    });
    let last =
        word.split(|letter: char| !letter.is_alphanumeric()).rfind(|piece| !piece.is_empty()).unwrap_or_default();
    let must_end = last.len() <= 2 && last.chars().all(char::is_alphabetic);
    starts.into_iter().any(|(at, _)| {
        let mut rest = text[at..].chars();
        let mut own = rest.by_ref().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase);
        wanted.chars().all(|letter| own.next() == Some(letter))
            && !(must_end && rest.next().is_some_and(char::is_alphabetic))
    })
}

/// Whether `word` is a full order code of the symbol, whose `x` stands for any letter: STM32F103C8T6 of STM32F103C8Tx.
fn is_order_code(symbol: &str, word: &str) -> bool {
    let (stem, word): (Vec<_>, Vec<_>) =
        (symbol.chars().filter(char::is_ascii_alphanumeric).collect(), letters(word).chars().collect());
    stem.len() >= 5
        && stem.iter().any(char::is_ascii_digit)
        && word.len() >= stem.len()
        && stem.iter().zip(&word).all(|(own, asked)| *own == 'x' || own.eq_ignore_ascii_case(asked))
        && !(stem.last().is_some_and(char::is_ascii_digit) && word.get(stem.len()).is_some_and(char::is_ascii_digit))
}

/// `LED "green" on +3V3`.
impl fmt::Display for PartPattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.role {
            PartRole::Any => out.write_str("part")?,
            PartRole::Led => out.write_str("LED")?,
            PartRole::Ic => out.write_str("IC")?,
            PartRole::OpAmp => out.write_str("op-amp")?,
            PartRole::TestPoint => out.write_str("test point")?,
            role => serde::Serialize::serialize(&role, &mut *out)?,
        }
        self.name.iter().try_for_each(|name| write!(out, " \"{name}\""))?;
        if self.nets.is_empty() { Ok(()) } else { write!(out, " on {}", self.nets.join(" and ")) }
    }
}
