//! Figures that a part's value, fields, footprint and description spell out.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::circuit::facts::FactKind::{self, *};
use crate::circuit::quantity::{Amps, Farads, Volts, Watts};
use crate::circuit::{Part, Role};

macro_rules! pattern {
    ($text:literal) => {{
        static PATTERN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(concat!("(?-u)", $text)).expect("a valid pattern"));
        &*PATTERN
    }};
}

/// The usual rating of each resistor package, by a word of the footprint's name.
const RESISTOR_PACKAGES: &[(&str, f64)] = &[
    ("01005", 0.031),
    ("0201", 0.05),
    ("0402", 0.0625),
    ("0603", 0.1),
    ("0805", 0.125),
    ("1206", 0.25),
    ("1210", 0.5),
    ("1812", 0.75),
    ("2010", 0.75),
    ("2512", 1.0),
    ("DIN0204", 0.25),
    ("DIN0207", 0.5),
    ("DIN0309", 0.75),
    ("DIN0411", 1.0),
    ("DIN0414", 2.0),
];

/// The first group of `pattern` that took part, as a number in which `V` may stand for the point.
fn number(pattern: &Regex, text: &str) -> Option<f64> {
    let found = pattern.captures(text)?.iter().skip(1).flatten().next()?;
    found.as_str().replace(['V', 'v'], ".").parse().ok()
}

fn field<'a>(part: &'a Part, names: &[&str]) -> Option<&'a str> {
    part.fields.iter().find(|(key, _)| names.contains(&&*key.to_lowercase())).map(|(_, value)| value.as_str())
}

/// Whether the value is another part's number, so that the symbol only lends its pins.
pub fn is_substitute(part: &Part) -> bool {
    let number = part.value.split(' ').next().unwrap_or_default().to_uppercase();
    let digits = number.split(|letter: char| !letter.is_ascii_digit()).max_by_key(|run| run.len()).unwrap_or_default();
    digits.len() >= 3 && number.contains(char::is_alphabetic) && !part.symbol_name().contains(digits)
}

fn is_adjustable(part: &Part) -> bool {
    part.value.to_uppercase().contains("ADJ")
}

/// The output of a fixed regulator, from its part number.
fn numbered_output(name: &str) -> Option<f64> {
    let name = name.to_uppercase();
    let whole = |pattern| number(pattern, &name).filter(|volts| *volts <= 24.0);
    whole(pattern!(r"^(?:L|LM|MC|UA|KA)?78[LM]?(0[5689]|1[0258]|24)"))
        .or_else(|| whole(pattern!(r"^(?:L|LM|MC|UA|KA)?79[LM]?(0[5689]|1[0258]|24)")).map(|volts| -volts))
        .or_else(|| {
            number(pattern!(r"^(?:XC6206P|HT7[1358]|ME6211[AC]|MCP170[023]A?[TX]?-)(\d\d)"), &name)
                .map(|tenths| tenths / 10.0)
        })
        .or_else(|| whole(pattern!(r"^[A-Z]+\d{3}[0-9A-Z]*[-_](\d[.V]\d+)")))
        .or_else(|| whole(pattern!(r"^LM2[56]\d\d[A-Z]*-(5|12|15)$")))
}

fn zener_voltage(name: &str) -> Option<f64> {
    const SERIES_1N4728: [f64; 25] = [
        3.3, 3.6, 3.9, 4.3, 4.7, 5.1, 5.6, 6.2, 6.8, 7.5, 8.2, 9.1, 10., 11., 12., 13., 15., 16., 18., 20., 22., 24.,
        27., 30., 33.,
    ];
    let listed =
        number(pattern!(r"1N47(\d\d)"), name).and_then(|code| SERIES_1N4728.get((code as usize).checked_sub(28)?));
    let coded = || number(pattern!(r"^(?:BZ[A-Z]\d+[A-Z]?-?[ABC]|MM[35]Z|MMSZ)(\d+V\d|\d\d)(?:[A-Z ,_-]|$)"), name);
    listed.copied().or_else(coded).or_else(|| Volts::find(name).map(|volts| volts.0))
}

/// The stand-off voltage of a suppressor.
fn stand_off(name: &str) -> Option<f64> {
    number(pattern!(r"^(?:SM[ABC]J|SMF|PESD|ESD\d[A-Z])(\d+(?:[.V]\d)?)"), name)
        .or_else(|| Volts::find(name).map(|volts| volts.0))
}

/// Where a colour spans several chemistries, the forward voltage that gives the larger current.
fn led_voltage(part: &Part) -> Option<f64> {
    let words =
        format!("{} {} {}", part.value, field(part, &["color", "colour"]).unwrap_or_default(), part.description)
            .to_lowercase();
    let said =
        |colours: &[&str]| words.split(|letter: char| !letter.is_alphanumeric()).any(|word| colours.contains(&word));
    let colours: [(&[&str], f64); 4] = [
        (&["ir", "infrared", "940nm", "850nm"], 1.25),
        (&["red"], 1.9),
        (&["green", "yellow", "amber", "orange"], 2.05),
        (&["blue", "white", "uv"], 2.95),
    ];
    let stated = Volts::find(&part.value).map(|volts| volts.0).filter(|volts| *volts < 4.0);
    stated.or_else(|| colours.iter().find(|(names, _)| said(names)).map(|(_, volts)| *volts))
}

fn cell_voltages(part: &Part) -> Option<[f64; 3]> {
    let words = format!("{} {}", part.value, part.footprint).to_uppercase();
    let said = |names: &[&str]| names.iter().any(|name| words.contains(name));
    let cells = number(pattern!(r"(?:^|[ _(-])(\d) ?(?:X ?(?:AA|CR|18650|20)|S\b)"), &words).unwrap_or(1.0);
    let cell = if said(&["LIPO", "LI-PO", "LI-ION", "LIION", "18650", "LIR20"]) {
        [3.0, 3.7, 4.2]
    } else if said(&["CR20", "CR12", "CR16", "CR24", "2032"]) {
        [2.0, 3.0, 3.0]
    } else if said(&["XAA", "X AA"]) && !said(&["NIMH"]) {
        [1.0, 1.5, 1.6]
    } else {
        return Volts::find(&part.value).map(|volts| [volts.0; 3]);
    };
    let pack = cell.map(|volts| volts * cells);
    Some(
        Volts::find(&part.value)
            .filter(|stated| !(pack[0]..=pack[2]).contains(&stated.0))
            .map_or(pack, |stated| [stated.0; 3]),
    )
}

fn usual_power(resistor: &Part) -> Option<f64> {
    let mut words = resistor.footprint.split([':', '_', '-']);
    words.find_map(|word| RESISTOR_PACKAGES.iter().find(|(name, _)| *name == word)).map(|(_, watts)| *watts)
}

/// What the designer wrote on this very part.
pub fn from_value(part: &Part, role: Role) -> Vec<(FactKind, f64)> {
    let value = &part.value;
    let volts = || {
        Volts::find(value)
            .or_else(|| Volts::parse(field(part, &["voltage", "voltage rating", "rated voltage"])?))
            .map(|volts| volts.0)
    };
    let watts = || {
        Watts::find(value)
            .or_else(|| Watts::parse(field(part, &["power", "power rating", "wattage"])?))
            .map(|watts| watts.0)
    };
    let amps = || Amps::find(value).filter(|_| value.contains(' ') || role == Role::Fuse).map(|amps| amps.0);
    let found = match role {
        Role::Resistor => vec![(PowerRating, watts().or_else(|| usual_power(part)))],
        Role::Capacitor | Role::PolarisedCapacitor | Role::Relay | Role::Motor => vec![(VoltageRating, volts())],
        Role::Inductor | Role::Ferrite | Role::Fuse => vec![(MaxCurrent, amps())],
        Role::Led => vec![(ForwardVoltage, led_voltage(part)), (MaxCurrent, amps()), (PowerRating, watts())],
        Role::Zener => vec![(ZenerVoltage, zener_voltage(value)), (PowerRating, watts())],
        Role::Tvs => vec![(VoltageRating, stand_off(value))],
        Role::Diode | Role::Schottky => vec![(VoltageRating, volts()), (MaxCurrent, amps())],
        Role::Crystal => {
            let stated = field(part, &["cl", "load", "load capacitance", "load_capacitance"]);
            vec![(LoadCapacitance, Farads::find(value).or_else(|| Farads::find(stated?)).map(|farads| farads.0))]
        }
        Role::Battery | Role::Connector => {
            let cell = if role == Role::Battery
                || ["LIPO", "LI-PO", "LI-ION", "LIION"].iter().any(|kind| value.to_uppercase().contains(kind))
            {
                cell_voltages(part)
            } else {
                None
            };
            [SupplyMin, OutputVoltage, SupplyMax]
                .into_iter()
                .enumerate()
                .map(|(at, kind)| (kind, cell.map(|cell| cell[at])))
                .collect()
        }
        Role::LinearRegulator | Role::SwitchingRegulator | Role::Reference => {
            vec![(OutputVoltage, numbered_output(value))]
        }
        _ => Vec::new(),
    };
    found.into_iter().filter_map(|(kind, value)| Some((kind, value?))).collect()
}

fn range(pattern: &Regex, text: &str) -> Option<(f64, f64)> {
    let (_, [low, high]) = pattern.captures_iter(text).exactly_one().ok()?.extract();
    low.parse().ok().zip(high.parse().ok()).filter(|(low, high)| low < high)
}

fn regulator_figures(part: &Part, text: &str) -> Vec<(FactKind, Option<f64>)> {
    let input = range(pattern!(r"(\d+\.?\d*) ?v? ?(?:-|to|\.\.) ?(\d+\.?\d*) ?v(?:in\b| vin| input)"), text);
    let said = pattern!(
        r"fixed output (?:voltage )?(-?\d+\.?\d*) ?v|(?:^|[ ,])(-?\d+\.?\d*) ?v(?:out| fixed| output)|fixed (-?\d+\.?\d*) ?v|vout ?= ?(\d+\.?\d*)|^(\d+\.?\d*)v,? [\d.]+m?a (?u:.)*step-down"
    );
    let adjustable = text.contains("adj")
        || is_adjustable(part)
        || text.contains("dual")
        || text.contains('±') && !text.contains('%');
    let has_divider_pin =
        part.pin_named(&["FB", "ADJ", "VFB"]).is_some() && !text.contains("fixed") && !part.symbol_name().contains('-');
    let output = numbered_output(part.symbol_name())
        .or_else(|| number(said, text).filter(|_| !has_divider_pin && !text.contains(" to ")));
    let sign = if text.contains("negative") { -1.0 } else { 1.0 };
    vec![
        (OutputVoltage, output.filter(|_| !adjustable).map(|volts| if volts > 0.0 { volts * sign } else { volts })),
        (SupplyMin, input.map(|(low, _)| low).filter(|_| !text.contains("linear") && !text.contains("ldo"))),
        (SupplyMax, input.map(|(_, high)| high)),
        (
            MaxCurrent,
            number(pattern!(r"(?:^|[ ,])(\d+\.?\d*) ?a\b"), text)
                .or_else(|| Some(number(pattern!(r"(?:^|[ ,])(\d+) ?ma\b"), text)? / 1e3)),
        ),
    ]
}

/// What the library says about the symbol.
pub fn from_description(part: &Part, role: Role) -> Vec<(FactKind, f64)> {
    let describable = role.is_ic() || role.is_diode() || role.is_transistor();
    if !describable || part.description.is_empty() || is_substitute(part) {
        return Vec::new();
    }
    let text = &part.description.to_lowercase().replace('–', "-");
    let volts = || Volts::find(text).map(|volts| volts.0);
    let amps = || Amps::find(text).map(|amps| amps.0);
    let found = match role {
        Role::LinearRegulator | Role::SwitchingRegulator => regulator_figures(part, text),
        Role::Reference => vec![(OutputVoltage, volts().filter(|_| !text.contains("adj")))],
        Role::Zener => vec![(ZenerVoltage, volts()), (PowerRating, Watts::find(text).map(|watts| watts.0))],
        Role::Diode | Role::Schottky => vec![(VoltageRating, volts()), (MaxCurrent, amps())],
        Role::Tvs => vec![(VoltageRating, number(pattern!(r"(\d+\.?\d*)vr"), text))],
        Role::Npn | Role::Pnp | Role::Nmos | Role::Pmos => vec![
            (VoltageRating, number(pattern!(r"(\d+)v v(?:ds|ce)"), text)),
            (MaxCurrent, number(pattern!(r"(\d+\.?\d*)a i[dc]"), text)),
        ],
        // One range at logic voltages, in a text that speaks of no signal, is the supply.
        Role::Microcontroller | Role::Ic
            if !["input", "output", "common", "range", "vin", "i/o"].iter().any(|word| text.contains(word)) =>
        {
            let supply = range(pattern!(r"(\d+\.?\d*) ?v? ?(?:-|to|\.\.) ?(\d+\.?\d*) ?v\b"), text);
            let supply = supply.filter(|(low, high)| *low >= 1.0 && (3.0..=6.0).contains(high));
            vec![(SupplyMin, supply.map(|(low, _)| low)), (SupplyMax, supply.map(|(_, high)| high))]
        }
        _ => Vec::new(),
    };
    found.into_iter().filter_map(|(kind, value)| Some((kind, value?))).collect()
}
