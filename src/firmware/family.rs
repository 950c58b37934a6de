//! Which kind of microcontroller a part is, and what its software calls each pin.

use std::sync::LazyLock;

use regex::Regex;

use super::stm32::{SERIES, Series};
use crate::circuit::{Part, Pin, PinKind};

pub(super) enum Family {
    /// `rp2040` or `rp2350`.
    Pico {
        chip: &'static str,
    },
    /// As ESP-IDF names it: `esp32c3`.
    Esp32 {
        target: String,
    },
    /// As avr-gcc names it. A modern one has `PORTx.DIRSET` in place of `DDRx`.
    Avr {
        device: String,
        modern: bool,
    },
    Stm32(&'static Series),
    /// Gets a header and no scaffold.
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Gpio {
    Numbered(u32),
    Port(char, u32),
    Named(String),
}

/// The GPIO numbers behind pin names that do not show them.
const ESP_ALIASES: [(&str, &[(&str, u32)]); 3] = [
    ("esp32", &[("SENSOR_VP", 36), ("SENSOR_VN", 39), ("MTDI", 12), ("MTCK", 13), ("MTMS", 14), ("MTDO", 15)]),
    (
        "esp32c3",
        &[
            ("XTAL_32K_P", 0),
            ("XTAL_32K_N", 1),
            ("MTMS", 4),
            ("MTDI", 5),
            ("MTCK", 6),
            ("MTDO", 7),
            ("U0RXD", 20),
            ("U0TXD", 21),
        ],
    ),
    (
        "esp32s3",
        &[
            ("MTCK", 39),
            ("MTDO", 40),
            ("MTDI", 41),
            ("MTMS", 42),
            ("TXD0", 43),
            ("RXD0", 44),
            ("U0TXD", 43),
            ("U0RXD", 44),
        ],
    ),
];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

impl Family {
    pub fn of(chip: &Part) -> Self {
        static ESP: LazyLock<Regex> = LazyLock::new(|| pattern(r"^esp32-?([chps][0-9])?"));
        static AVR: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^(?:at(?:x?mega|tiny|90usb)[0-9]+(?:[a-eu][0-9]u?|p[ab]?|a)?|avr[0-9]+[de][a-z][0-9]+)")
        });
        static MODERN: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(?:attiny(?:2|4|8|16|32)[012][2467]$|atmega(?:8|16|32|48)0[89]$|avr|atxmega)"));
        [chip.symbol_name(), &chip.value]
            .into_iter()
            .map(str::to_lowercase)
            .find_map(|name| {
                if name.starts_with("rp235") {
                    Some(Self::Pico { chip: "rp2350" })
                } else if name.starts_with("rp2040") || name.starts_with("raspberrypi_pico") {
                    Some(Self::Pico { chip: "rp2040" })
                } else if let Some(found) = ESP.captures(&name) {
                    Some(Self::Esp32 { target: format!("esp32{}", found.get(1).map_or("", |series| series.as_str())) })
                } else if let Some(device) = AVR.find(&name) {
                    Some(Self::Avr { device: device.as_str().into(), modern: MODERN.is_match(device.as_str()) })
                } else {
                    let series = name.strip_prefix("stm32")?;
                    SERIES.iter().find(|known| series.starts_with(known.name)).map(Self::Stm32)
                }
            })
            .unwrap_or(Self::Other)
    }

    /// `None` for a pin that software cannot use as an input or output.
    pub fn gpio(&self, pin: &Pin) -> Option<Gpio> {
        static NUMBERED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:GPIO|IO|GP)([0-9]+)(?:_|$)"));
        static PORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^P([A-L])([0-9]|1[0-5])(?:-|$)"));
        let functions = pin.functions();
        let first = |pattern: &Regex| functions.iter().find_map(|function| pattern.captures(function));
        let numbered = || first(&NUMBERED)?[1].parse().ok();
        match self {
            Self::Pico { .. } => numbered().map(Gpio::Numbered),
            Self::Esp32 { target } => {
                let aliases = ESP_ALIASES.iter().filter(|(chip, _)| chip == target).flat_map(|(_, aliases)| *aliases);
                let aliased = || aliases.into_iter().find(|(name, _)| pin.is_named(name)).map(|(_, number)| *number);
                numbered().or_else(aliased).map(Gpio::Numbered)
            }
            Self::Avr { .. } | Self::Stm32(_) => {
                let found = first(&PORT)?;
                Some(Gpio::Port(found[1].chars().next()?, found[2].parse().ok()?))
            }
            Self::Other => (pin.kind == PinKind::Bidirectional).then(|| Gpio::Named(pin.plain_name())),
        }
    }

    /// Whether setting the pin up would cut off the debugger or the programmer.
    pub fn is_debug_pin(&self, gpio: &Gpio) -> bool {
        match self {
            Self::Stm32(_) => matches!(gpio, Gpio::Port('A', 13 | 14)),
            Self::Avr { device, modern } => *modern && device.starts_with("attiny") && *gpio == Gpio::Port('A', 0),
            _ => false,
        }
    }

    /// The C expression for a port.
    pub fn port(&self, letter: char) -> String {
        if matches!(self, Self::Stm32(_)) { format!("PINS_GPIO('{letter}')") } else { format!("PORT{letter}") }
    }
}

impl Gpio {
    pub fn port(&self) -> Option<char> {
        if let Self::Port(letter, _) = self { Some(*letter) } else { None }
    }
}
