//! Order codes of ordinary chip resistors and capacitors, from Yageo's numbering of its RC, RT and CC series.
//! A part outside the ranges that are commonly made gets no code.

use super::Codes;
use super::bom::footprint_name;
use crate::circuit::quantity::{Farads, Ohms, Volts, Watts, tolerance};
use crate::circuit::{Part, Role, names};
use crate::rules::Analysis;
use crate::simulate;

const E24: [u32; 24] = [10, 11, 12, 13, 15, 16, 18, 20, 22, 24, 27, 30, 33, 36, 39, 43, 47, 51, 56, 62, 68, 75, 82, 91];
const E12: [u32; 12] = [10, 12, 15, 18, 22, 27, 33, 39, 47, 56, 68, 82];
/// Size, watts, working volts and the code of its tape.
const RESISTORS: [(&str, f64, f64, char); 8] = [
    ("0201", 0.05, 25.0, 'R'),
    ("0402", 0.0625, 50.0, 'R'),
    ("0603", 0.1, 75.0, 'R'),
    ("0805", 0.125, 150.0, 'R'),
    ("1206", 0.25, 200.0, 'R'),
    ("1210", 0.5, 200.0, 'R'),
    ("2010", 0.75, 200.0, 'K'),
    ("2512", 1.0, 200.0, 'K'),
];
/// Size, least and most picofarads, dielectric, volts, best tolerance in percent, and the code of its tape.
const CAPACITORS: [(&str, f64, f64, &str, u32, u32, char); 21] = [
    ("0402", 1.0, 1e3, "NPO", 50, 5, 'R'),
    ("0603", 1.0, 1e3, "NPO", 50, 5, 'R'),
    ("0805", 1.0, 1e3, "NPO", 50, 5, 'R'),
    ("0402", 220.0, 1e4, "X7R", 50, 5, 'R'),
    ("0402", 1e4, 1e5, "X7R", 16, 5, 'R'),
    ("0402", 1e5, 1e5, "X7R", 50, 10, 'R'),
    ("0603", 220.0, 1e5, "X7R", 50, 5, 'R'),
    ("0805", 220.0, 1e5, "X7R", 50, 5, 'R'),
    ("1206", 220.0, 1e5, "X7R", 50, 5, 'R'),
    ("0402", 2.2e5, 1e6, "X5R", 10, 10, 'R'),
    ("0603", 2.2e5, 1e6, "X7R", 16, 10, 'R'),
    ("0603", 2.2e5, 2.2e6, "X5R", 25, 10, 'R'),
    ("0603", 4.7e6, 4.7e6, "X5R", 16, 10, 'R'),
    ("0603", 1e7, 1e7, "X5R", 10, 20, 'R'),
    ("0805", 2.2e5, 1e6, "X7R", 50, 10, 'K'),
    ("0805", 2.2e6, 1e7, "X5R", 25, 10, 'K'),
    ("0805", 2.2e7, 2.2e7, "X5R", 10, 20, 'K'),
    ("1206", 1e6, 2.2e6, "X7R", 50, 10, 'K'),
    ("1206", 4.7e6, 1e7, "X5R", 25, 10, 'K'),
    ("1206", 2.2e7, 2.2e7, "X5R", 16, 20, 'K'),
    ("1206", 4.7e7, 4.7e7, "X5R", 10, 20, 'K'),
];
/// How far a capacitor's rating must lie above the voltage on it.
const VOLTAGE_MARGIN: f64 = 1.5;

pub(super) fn codes(analysis: &Analysis, part: &Part) -> Option<Codes> {
    let role = part.role();
    let prefix = match role {
        Role::Resistor => "R_",
        Role::Capacitor => "C_",
        _ => return None,
    };
    let size = footprint_name(part).strip_prefix(prefix)?.split('_').next()?;
    // Ratings may be fields of their own.
    let rated = |title: &&String| ["voltage", "tolerance", "power", "dielectric"].contains(&&*title.to_lowercase());
    let ratings = part.fields.keys().filter(rated).map(|title| part.fields[title].as_str());
    let text = [part.value.as_str()].into_iter().chain(ratings).collect::<Vec<_>>().join(" ");
    if !is_ordinary(&text, size) {
        return None;
    }
    let mpn = if role == Role::Resistor { resistor(&text, size) } else { capacitor(analysis, part, &text, size) }?;
    Some(Codes { mpn, manufacturer: "Yageo".into(), ..Codes::default() })
}

/// Whether every word is one that we honour; `NTC`, `25ppm` or `film` asks for another series.
fn is_ordinary(text: &str, size: &str) -> bool {
    text.split([' ', ',', ';', '_', '±']).all(|word| {
        let known = |word: &str| {
            ["", "c0g", "np0", "npo", "x7r", "x5r", "ceramic", "mlcc", size].contains(&&*word.to_lowercase())
                || [word.to_owned(), format!("1{word}")].iter().any(|term| {
                    Ohms::parse(term).is_some()
                        || Farads::parse(term).is_some()
                        || Volts::parse(term).is_some()
                        || Watts::parse(term).is_some()
                        || tolerance(term).is_some()
                })
        };
        word.split('/').all(known)
    })
}

/// The first three figures and the power of ten of the first, if there are no more: 4.7k is (470, 3).
fn figures(value: f64) -> Option<(u32, i32)> {
    let decade = (value.log10() + 1e-9).floor() as i32;
    let scaled = value / 10f64.powi(decade - 2);
    ((scaled - scaled.round()).abs() < 1e-6).then_some((scaled.round() as u32, decade))
}

fn resistor(text: &str, size: &str) -> Option<String> {
    let &(_, watts, volts, tape) = RESISTORS.iter().find(|row| row.0 == size)?;
    let ohms = Ohms::from_value(text)?.0;
    if Watts::find(text).is_some_and(|asked| asked.0 > watts * 1.01)
        || Volts::find(text).is_some_and(|asked| asked.0 > volts)
    {
        return None;
    }
    if ohms == 0.0 {
        return Some(format!("RC{size}J{tape}-070RL"));
    }
    let (digits, decade) = figures(ohms).filter(|_| (1.0..=1e7).contains(&ohms))?;
    let in_e96 = (0..96).any(|step| (100.0 * 10f64.powf(f64::from(step) / 96.0)).round() as u32 == digits);
    if !in_e96 && !E24.iter().any(|value| value * 10 == digits) {
        return None;
    }
    let digits = digits.to_string();
    let (whole, fraction) = digits.split_at(decade as usize % 3 + 1);
    let value = format!("{whole}{}{}", ['R', 'K', 'M'][decade as usize / 3], fraction.trim_end_matches('0'));
    match tolerance(text).unwrap_or(0.01) {
        0.01.. => Some(format!("RC{size}F{tape}-07{value}L")),
        0.001.. if (10.0..=2e5).contains(&ohms) && ["0402", "0603", "0805", "1206"].contains(&size) => {
            Some(format!("RT{size}BRD07{value}L"))
        }
        _ => None,
    }
}

fn capacitor(analysis: &Analysis, part: &Part, text: &str, size: &str) -> Option<String> {
    let picofarads = (part.capacitance()?.0 * 1e15).round() / 1e3;
    let (digits, decade) = figures(picofarads).filter(|_| picofarads >= 1.0)?;
    let series: &[u32] = match picofarads {
        ..=100.0 => &E24,
        ..=1e5 => &E12,
        _ => &[10, 22, 47],
    };
    let digits = *series.iter().find(|value| **value * 10 == digits)?;
    let (first, second) = part.ends()?;
    // Decoupling needs no precision; anything else gets the tolerance that it was simulated with.
    let decouples = names::is_rail(first) && names::is_rail(second);
    let assumed = if decouples { 0.2 } else { simulate::tolerance(part) };
    let percent = (tolerance(text).unwrap_or(assumed) * 100.0 + 1e-9) as u32;
    let least_volts = Volts::find(text).map_or_else(
        || working_volts(analysis, first, second).map(|volts| volts * VOLTAGE_MARGIN),
        |asked| Some(asked.0),
    );
    let capitals = text.to_uppercase();
    let dielectrics: &[&str] = match () {
        () if ["C0G", "NP0", "NPO"].iter().any(|name| capitals.contains(name)) => &["NPO"],
        () if capitals.contains("X7R") => &["NPO", "X7R"],
        () => &["NPO", "X7R", "X5R"],
    };
    let &(.., dielectric, volts, best, tape) =
        CAPACITORS.iter().find(|&&(made, least, most, dielectric, volts, best, _)| {
            made == size
                && (least..=most).contains(&picofarads)
                && dielectrics.contains(&dielectric)
                && f64::from(volts) >= least_volts.unwrap_or(50.0)
                && best <= percent
        })?;
    let grade = match (dielectric, best) {
        _ if picofarads < 10.0 => 'C',
        ("NPO", _) => 'J',
        _ if percent < 10 => 'J',
        (_, 20) => 'M',
        _ => 'K',
    };
    let rating = [10, 16, 25, 50].iter().position(|rated| *rated == volts)? + 6;
    let process = if dielectric == "NPO" { "BN" } else { "BB" };
    let value =
        if decade == 0 { format!("{}R{}", digits / 10, digits % 10) } else { format!("{digits}{}", decade - 1) };
    Some(format!("CC{size}{grade}{tape}{dielectric}{rating}{process}{value}"))
}

/// The most that lies between two nets. One whose voltage is unknown may reach any rail.
fn working_volts(analysis: &Analysis, first: &str, second: &str) -> Option<f64> {
    let rails = || analysis.rails().flat_map(|(_, voltage)| [voltage.min.0, voltage.max.0]);
    let span = |net: &str| match analysis.voltage(net) {
        Some(voltage) => Some((voltage.min.0, voltage.max.0)),
        None if names::is_ground(net) => Some((0.0, 0.0)),
        None if names::is_supply(net) => names::voltage(net).map(|volts| (volts.0, volts.0)),
        None => Some((rails().reduce(f64::min)?.min(0.0), rails().reduce(f64::max)?.max(0.0))),
    };
    let (first, second) = (span(first)?, span(second)?);
    Some((first.1 - second.0).max(second.1 - first.0))
}
