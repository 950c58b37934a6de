//! What kind of thing a part is, from its symbol, description, keywords, reference and pins.

use serde::{Deserialize, Serialize};

use super::quantity::{Farads, Henries, Ohms};
use super::{Part, PinKind, PinRole};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Resistor,
    ResistorArray,
    Potentiometer,
    /// A thermistor, photoresistor or varistor.
    VariableResistor,
    Capacitor,
    PolarisedCapacitor,
    Inductor,
    Ferrite,
    Transformer,
    Fuse,
    Diode,
    Schottky,
    Zener,
    /// A transient suppressor or ESD array.
    Tvs,
    Bridge,
    Led,
    Npn,
    Pnp,
    Nmos,
    Pmos,
    /// A JFET, IGBT, thyristor or mixed pair.
    OtherTransistor,
    Optocoupler,
    Crystal,
    Oscillator,
    Connector,
    TestPoint,
    Switch,
    /// A solder jumper, header jumper or net tie.
    Jumper,
    Relay,
    /// A motor, fan or solenoid.
    Motor,
    /// A buzzer or loudspeaker.
    Sounder,
    /// A battery or another source of power.
    Battery,
    Antenna,
    LinearRegulator,
    SwitchingRegulator,
    /// A voltage reference, series or shunt.
    Reference,
    Charger,
    OpAmp,
    Comparator,
    Logic,
    /// Also a radio or processor module.
    Microcontroller,
    /// Any other integrated circuit.
    Ic,
    /// A hole, fiducial, heat sink or logo.
    Mechanical,
    Other,
}

impl Role {
    pub fn is_capacitor(self) -> bool {
        matches!(self, Self::Capacitor | Self::PolarisedCapacitor)
    }

    /// Every kind of diode, LEDs included.
    pub fn is_diode(self) -> bool {
        matches!(self, Self::Diode | Self::Schottky | Self::Zener | Self::Tvs | Self::Bridge | Self::Led)
    }

    pub fn is_transistor(self) -> bool {
        matches!(self, Self::Npn | Self::Pnp | Self::Nmos | Self::Pmos | Self::OtherTransistor)
    }

    pub fn is_regulator(self) -> bool {
        matches!(self, Self::LinearRegulator | Self::SwitchingRegulator)
    }

    /// An active part with a supply of its own.
    pub fn is_ic(self) -> bool {
        use Role::*;
        self.is_regulator()
            || matches!(self, Oscillator | Reference | Charger | OpAmp | Comparator | Logic | Microcontroller | Ic)
    }

    /// Whether it can be fitted the wrong way round.
    pub fn is_polarised(self) -> bool {
        use Role::*;
        self.is_diode()
            || self.is_transistor()
            || self.is_ic()
            || matches!(self, PolarisedCapacitor | Optocoupler | Battery | Relay)
    }
}

/// A part's words in lower case.
struct Text {
    library: String,
    name: String,
    all: String,
}

impl Text {
    fn has(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.all.contains(phrase))
    }

    fn word(&self, words: &[&str]) -> bool {
        self.all.split(|letter: char| !letter.is_alphanumeric()).any(|word| words.contains(&word))
    }

    fn library(&self, starts: &[&str]) -> bool {
        starts.iter().any(|start| self.library.starts_with(start))
    }
}

impl Part {
    /// Worked out on each call, so keep the result in a loop.
    pub fn role(&self) -> Role {
        let text = Text {
            library: self.library().to_lowercase(),
            name: self.symbol_name().to_lowercase(),
            all: format!("{} {} {}", self.symbol_name(), self.description, self.keywords).to_lowercase(),
        };
        // A stock symbol says what it is whatever reference it was given.
        let prefix = stock_prefix(&text).map_or_else(|| self.prefix().to_uppercase(), str::to_owned);
        self.discrete_role(&prefix, &text).unwrap_or_else(|| self.chip_role(&prefix, &text))
    }

    pub fn resistance(&self) -> Option<Ohms> {
        Ohms::from_value(&self.value)
    }

    pub fn capacitance(&self) -> Option<Farads> {
        Farads::from_value(&self.value)
    }

    pub fn inductance(&self) -> Option<Henries> {
        Henries::from_value(&self.value)
    }

    /// The nets of a part with exactly two pins, both connected, in order of pin number.
    pub fn ends(&self) -> Option<(&str, &str)> {
        let [first, second] = &self.pins[..] else { return None };
        let (first, second) = if first.number <= second.number { (first, second) } else { (second, first) };
        Some((first.net.as_deref()?, second.net.as_deref()?))
    }

    fn has_supply_pins(&self) -> bool {
        self.pins.iter().any(|pin| pin.role() == PinRole::Supply)
    }

    fn discrete_role(&self, prefix: &str, text: &Text) -> Option<Role> {
        let pins = self.pins.len();
        Some(match prefix {
            _ if pins == 0 => Role::Mechanical,
            "H" | "MH" | "FID" | "HS" | "LOGO" | "MP" if pins <= 3 => Role::Mechanical,
            "TP" => Role::TestPoint,
            "NT" | "SJ" => Role::Jumper,
            "JP" if pins <= 3 && !text.has(&["conn"]) => Role::Jumper,
            "J" | "P" | "JP" | "CON" | "CONN" | "USB" | "BUS" | "XS" | "XP" => Role::Connector,
            "CN" if !text.has(&["capacitor"]) => Role::Connector,
            "R" | "RV" | "VR" | "RT" | "TH" | "POT"
                if text.has(&["thermistor", "varistor", "photo", "dependent", "ldr"]) =>
            {
                if text.has(&["fuse"]) {
                    Role::Fuse
                } else {
                    Role::VariableResistor
                }
            }
            "R" | "RV" | "VR" | "POT" if text.has(&["potentiometer", "variable", "trim"]) || text.word(&["pot"]) => {
                Role::Potentiometer
            }
            "R" if pins == 2 => Role::Resistor,
            "R" | "RN" | "RA" | "RP" | "RR" => Role::ResistorArray,
            "RV" | "POT" if pins == 3 => Role::Potentiometer,
            "C" | "CP" if pins == 2 => {
                let polarised =
                    text.word(&["polarized", "polarised", "cp", "cp1", "electrolytic", "tantalum", "pol", "elco"]);
                if polarised && !text.has(&["non-pol", "non pol", "bipolar"]) {
                    Role::PolarisedCapacitor
                } else {
                    Role::Capacitor
                }
            }
            "FB" => Role::Ferrite,
            "L" if text.has(&["bead"]) => Role::Ferrite,
            "L" if text.word(&["actor", "solenoid"]) => Role::Motor,
            "L" if pins == 2 => Role::Inductor,
            "L" | "T" | "TR" if pins > 3 => Role::Transformer,
            "F" | "PTC" | "CB" => Role::Fuse,
            "D" | "LED" | "LD" | "ZD" | "CR" | "TVS" | "DZ" | "BR" => return self.diode_role(prefix, text),
            "Q" | "T" | "TR" if !self.has_supply_pins() => self.transistor_role(text),
            "Y" | "X" | "XTAL" if self.has_supply_pins() && text.has(&["osc", "xo", "clock"]) => Role::Oscillator,
            "Y" | "XTAL" => Role::Crystal,
            "X" if text.has(&["crystal", "xtal", "resonator", "quartz"]) => Role::Crystal,
            "SW" | "S" | "BTN" if !self.has_supply_pins() => Role::Switch,
            "K" | "RL" | "RLY" => Role::Relay,
            "M" if text.has(&["motor", "fan"]) && !text.has(&["servo"]) => Role::Motor,
            "BZ" | "LS" | "SP" | "SPK" => Role::Sounder,
            "BT" | "BAT" | "SC" => Role::Battery,
            "V" | "I" if pins == 2 => Role::Battery,
            "AE" | "ANT" => Role::Antenna,
            _ => return None,
        })
    }

    fn diode_role(&self, prefix: &str, text: &Text) -> Option<Role> {
        let value = self.value.to_uppercase();
        let numbered = |starts: &[&str]| starts.iter().any(|start| value.starts_with(start));
        let suppressor = text.has(&["tvs", "transient", "transil", "suppress"]) || text.word(&["esd"]);
        Some(match prefix {
            _ if suppressor || numbered(&["SMAJ", "SMBJ", "SMCJ", "SMF", "P6KE", "1.5KE", "PESD", "ESD", "TVS"]) => {
                Role::Tvs
            }
            _ if self.has_supply_pins() => return None,
            _ if text.has(&["photodiode", "capacitance diode", "diac", "thyristor", "current limit", "triac"]) => {
                Role::Other
            }
            _ if prefix == "LED" || text.word(&["led", "leds"]) || text.has(&["emitting"]) || text.library == "led" => {
                Role::Led
            }
            _ if text.has(&["bridge"]) => Role::Bridge,
            _ if text.has(&["zener"]) || numbered(&["BZ", "1N47", "1N52", "1N53", "MMSZ", "MM3Z", "ZENER"]) => {
                Role::Zener
            }
            _ if text.has(&["schottky"]) || numbered(&["SS", "BAT", "1N58", "MBR", "PMEG", "B58", "SK"]) => {
                Role::Schottky
            }
            _ if self.footprint.contains("LED") => Role::Led,
            _ if prefix == "LD" || self.pins.len() > 8 => Role::Other,
            _ => Role::Diode,
        })
    }

    fn transistor_role(&self, text: &Text) -> Role {
        // The libraries do not say which of BD135 to BD238 are which. In that series the odd numbers are NPN.
        let is_unsaid = !text.has(&["npn", "pnp"]);
        let number = text.name.strip_prefix("bd").and_then(|digits| digits.parse::<u16>().ok()).filter(|_| is_unsaid);
        let kinds = [
            (Role::Npn, text.has(&["npn"]) || number.is_some_and(|number| number % 2 == 1)),
            (Role::Pnp, text.has(&["pnp"]) || number.is_some_and(|number| number % 2 == 0)),
            (Role::Nmos, text.has(&["nmos", "n-mos", "n-channel", "n channel", "mosfet_n", "mos_n"])),
            (Role::Pmos, text.has(&["pmos", "p-mos", "p-channel", "p channel", "mosfet_p", "mos_p"])),
        ];
        let unusual = text.has(&["jfet", "igbt", "depletion", "photo", "complementary", "n and p", "n/p", "n+p"]);
        match kinds.iter().filter(|(_, said)| *said).collect::<Vec<_>>()[..] {
            [(role, _)] if !unusual => *role,
            _ => Role::OtherTransistor,
        }
    }

    fn chip_role(&self, prefix: &str, text: &Text) -> Role {
        let named = |name: &str| self.pins.iter().any(|pin| pin.name == name);
        let few_pins = self.pins.len() <= 32;
        let supplied = self.pins.iter().any(|pin| matches!(pin.kind, PinKind::PowerIn | PinKind::PowerOut))
            || self.has_supply_pins();
        if text.library(&["mcu_", "cpu", "dsp_"])
            || text.name.starts_with("esp")
            || !few_pins && text.word(&["mcu", "microcontroller"])
        {
            Role::Microcontroller
        } else if text.library(&["regulator_linear"]) {
            Role::LinearRegulator
        } else if text.library(&["regulator_switch", "converter_"]) {
            Role::SwitchingRegulator
        } else if text.library(&["reference_voltage"]) {
            Role::Reference
        } else if text.library(&["oscillator"]) {
            Role::Oscillator
        } else if text.library(&["74x", "4xxx"]) || text.name.trim_start_matches("sn").starts_with("74") {
            Role::Logic
        } else if text.library(&["comparator"]) || named("+") && named("-") && text.has(&["comparator"]) {
            Role::Comparator
        } else if text.library(&["amplifier_operational"])
            || named("+") && named("-") && text.has(&["opamp", "op amp", "op-amp", "operational"])
        {
            Role::OpAmp
        } else if !supplied && text.has(&["optocoupler", "photocoupler", "opto-", "optoisolator"]) {
            Role::Optocoupler
        } else if text.word(&["esd", "tvs"])
            && text.has(&["protection", "diode", "array", "suppress"])
            && self.pins.iter().all(|pin| !matches!(pin.kind, PinKind::Output | PinKind::PowerOut))
            && self.pins.len() <= 14
        {
            Role::Tvs
        } else if text.has(&["charger", "charge management", "charge controller"]) && few_pins {
            Role::Charger
        } else if text.word(&["mcu", "microcontroller"])
            && self.pins.iter().filter(|pin| pin.kind == PinKind::Bidirectional).count() > 4
            && !text.library(&["interface", "sensor", "power_"])
        {
            Role::Microcontroller
        } else if let Some(role) = self.own_regulator_role(text).filter(|_| few_pins) {
            role
        } else if !supplied && text.word(&["connector", "header", "socket", "receptacle", "jack", "terminal"]) {
            Role::Connector
        } else if supplied || matches!(prefix, "U" | "IC") {
            Role::Ic
        } else {
            Role::Other
        }
    }

    /// A regulator from a user's library; the stock libraries file theirs under `Regulator_`.
    fn own_regulator_role(&self, text: &Text) -> Option<Role> {
        if text.library(&[
            "interface",
            "sensor",
            "driver",
            "power_",
            "battery",
            "rf",
            "regulator_c",
            "audio",
            "amplifier",
        ]) {
            None
        } else if text.has(&[
            "buck",
            "boost",
            "step-down",
            "step down",
            "step-up",
            "switching regulator",
            "dc-dc",
            "dc/dc",
        ]) {
            Some(Role::SwitchingRegulator)
        } else {
            (text.word(&["ldo", "regulator"]) && self.pins.len() <= 12).then_some(Role::LinearRegulator)
        }
    }
}

fn stock_prefix(text: &Text) -> Option<&'static str> {
    let family = text.name.split('_').next().unwrap_or_default();
    Some(match (&*text.library, family) {
        (_, "testpoint") => "TP",
        (library, _) if library.starts_with("connector") => "J",
        ("device", "r") => "R",
        ("device", "c") => "C",
        ("device", "l") => "L",
        ("device", "ferritebead") => "FB",
        ("device", "fuse" | "polyfuse") => "F",
        ("device", "crystal" | "resonator") => "Y",
        ("device", "battery") => "BT",
        ("device", "buzzer" | "speaker") => "BZ",
        ("device", "d" | "led") | ("diode" | "diode_bridge" | "led", _) => "D",
        ("device", "q") | ("transistor_fet" | "transistor_bjt", _) => "Q",
        ("switch", _) => "SW",
        ("jumper", _) | ("device", "nettie") => "NT",
        ("relay", _) => "K",
        ("motor", _) => "M",
        _ => return None,
    })
}
