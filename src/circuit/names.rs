//! What the name of a net says: ground, a supply rail, a voltage.

use super::quantity::Volts;

/// Words that make `5V_EN` a signal about a rail and not the rail.
const SIGNAL_WORDS: &[&str] = &[
    "EN", "ENA", "ENABLE", "ON", "OFF", "PG", "PGOOD", "PWRGD", "GOOD", "OK", "FB", "ADJ", "SENSE", "SENS", "SNS",
    "DET", "DETECT", "DIV", "MON", "MEAS", "ADC", "CTRL", "CTL", "SEL", "GATE", "FLT", "FAULT", "SDA", "SCL", "TX",
    "RX", "TXD", "RXD", "MOSI", "MISO", "SCK", "SCLK", "CLK", "CS", "RST", "RESET", "INT", "IRQ", "PWM", "DATA", "DIN",
    "DOUT", "SIG", "GPIO", "LX", "PH", "BST", "BOOT", "COMP", "SS", "DIS", "PRESENT", "LEVEL", "TRIG", "ECHO", "HALF",
    "RET", "RTN",
];
const RAIL_STEMS: &[&str] = &[
    "VCC", "VDD", "AVCC", "AVDD", "DVDD", "DVCC", "IOVDD", "PVDD", "VBAT", "VBUS", "VUSB", "VSYS", "VMOT", "VCORE",
    "VEE", "VSUP", "VPP", "VAA", "VMEM", "VLOGIC", "VRAW",
];

/// The name without its sheet path, in capitals.
fn local(net: &str) -> String {
    net.rsplit('/').next().unwrap_or(net).trim().replace(['{', '}', '~'], "").replace('−', "-").to_uppercase()
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '.' | ',')).filter(|word| !word.is_empty())
}

/// Whether a tool made the name up: `N$3`, `Net-(U1-VCC)`.
pub fn is_anonymous(net: &str) -> bool {
    net.starts_with("N$") || net.contains("Net-(") || net.contains("unconnected-(")
}

fn is_signal(name: &str) -> bool {
    words(name).any(|word| SIGNAL_WORDS.contains(&word.trim_end_matches(|letter: char| letter.is_ascii_digit())))
}

/// The words of a net's name in capitals: `USB`, `DP` for `/io/usb_dp`. A made-up name has none.
pub fn words_of(net: &str) -> Vec<String> {
    if is_anonymous(net) { Vec::new() } else { words(&local(net)).map(str::to_owned).collect() }
}

/// `GND`, `AGND`, `GND_ISO`, `VSS`, `0V`, `Earth` and the like. A virtual ground is none.
pub fn is_ground(net: &str) -> bool {
    let name = local(net);
    let grounded = |word: &str| {
        let word = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
        word.starts_with("GND")
            || word.ends_with("GND") && word != "VGND"
            || matches!(word, "VSS" | "VSSA" | "VSSD" | "AVSS" | "DVSS" | "GROUND" | "EARTH")
    };
    let lifted = |word: &str| matches!(word, "VIRT" | "VIRTUAL" | "V" | "SW" | "SWITCHED");
    !is_anonymous(net)
        && (matches!(&*name, "0" | "0V")
            || words(&name).any(grounded) && !is_signal(&name) && !words(&name).any(lifted))
}

/// The voltage in one word, and whether it is marked negative: `3V3`, `3.3VA`, `P5V`, `VCC3V3`, `N12V`, `3P3V`.
fn spelt(word: &str) -> Option<(f64, bool)> {
    let (head, rest) = word.split_at(word.find(|letter: char| letter.is_ascii_digit())?);
    let negative = matches!(head, "N" | "M" | "VN" | "NEG" | "VEE" | "MINUS");
    if !negative
        && !RAIL_STEMS.contains(&head)
        && !matches!(head, "" | "P" | "PP" | "V" | "VP" | "A" | "D" | "VIN" | "VOUT" | "POS" | "USB" | "DC")
    {
        return None;
    }
    let number = rest.trim_end_matches(char::is_alphabetic);
    let tail = &rest[number.len()..];
    let has_unit = number.contains('V') || tail.starts_with('V') || head == "V" && number.contains(['P', '.']);
    let volts: f64 = number.replace(['V', 'P', ','], ".").parse().ok()?;
    (has_unit && !tail.ends_with("AC") || tail == "VDAC").then_some((volts, negative)).filter(|_| !number.contains('E'))
}

/// The steady voltage that a rail's name promises: `+3V3`, `3.3V`, `VCC_5V`, `-12V`, `P1V8`.
pub fn voltage(net: &str) -> Option<Volts> {
    let name = local(net);
    if is_anonymous(net) || is_signal(&name) || is_ground(net) {
        return None;
    }
    let mut spelt = words(&name).filter_map(|word| Some((word, spelt(word)?)));
    let (word, (volts, marked)) = spelt.next().filter(|_| spelt.next().is_none())?;
    let before = &name[..name.find(word)?];
    // `7-12V` and `0_10V` are ranges.
    if words(before).last().is_some_and(|word| word.parse::<f64>().is_ok()) || words(&name).any(|word| word == "AC") {
        return None;
    }
    let minus = before == "-" || before.ends_with("_-") || name == format!("{word}-");
    let negative = marked || minus || words(&name).any(|word| matches!(word, "NEG" | "VEE" | "MINUS" | "N"));
    // `12V-` beside `12V+` may be the supply's return.
    (!name.ends_with('-')).then_some(Volts(if negative { -volts } else { volts }))
}

/// Whether a name says nothing but which level its net is at, as `2V5`, `VREF_2V5` and `VCC_5V_A` do. In `LED_5V_A`
/// the voltage only tells which rail a signal belongs to.
pub fn is_level(net: &str) -> bool {
    let name = local(net);
    let is_kind = |word: &str| {
        let stem = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
        spelt(word).is_none() && is_supply(word)
            || matches!(
                stem,
                "REF" | "VREF" | "BIAS" | "VBIAS" | "VZ" | "ZENER" | "REG" | "VOUT" | "OUT" | "MID" | "VMID"
            )
    };
    words(&name).all(|word| spelt(word).is_some() || matches!(word, "NEG" | "N" | "POS")) || words(&name).any(is_kind)
}

/// Whether the name is that of a supply rail other than ground, with or without a voltage.
pub fn is_supply(net: &str) -> bool {
    let name = local(net);
    let supply = |word: &str| {
        RAIL_STEMS.iter().any(|stem| word.starts_with(stem)) || matches!(word, "VIN" | "VM" | "VIO" | "VDC" | "VPWR")
    };
    let signed = ["+", "-"].iter().any(|sign| {
        name.strip_prefix(sign).is_some_and(|rest| {
            rest.starts_with("BAT") || rest.starts_with(|first: char| first == 'V' || first.is_ascii_digit())
        })
    });
    let named = signed || matches!(&*name, "V+" | "V-" | "BAT+" | "BATT+") || words(&name).any(supply);
    voltage(net).is_some() || named && !is_anonymous(net) && !is_signal(&name) && !is_ground(net)
}

/// Whether a supply's name puts it below ground.
pub fn is_negative(net: &str) -> bool {
    let name = local(net);
    let named = || {
        name.starts_with('-') || name.ends_with('-') || words(&name).any(|word| matches!(word, "VEE" | "NEG" | "VNEG"))
    };
    voltage(net).map_or_else(named, |volts| volts.0 < 0.0)
}

/// Ground or a supply.
pub fn is_rail(net: &str) -> bool {
    is_ground(net) || is_supply(net)
}
