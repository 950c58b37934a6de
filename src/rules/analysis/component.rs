//! A fitted part and its pins, with what they are for.

use std::collections::BTreeMap;
use std::fmt;

use super::graph::NetId;
use crate::circuit::facts::FactKind;
use crate::circuit::quantity::Volts;
use crate::circuit::{Part, Pin, PinKind, PinRole, Role};
use crate::rules::datasheet::Datasheet;

/// The pin names under which a chip takes its main supply.
const MAIN_SUPPLIES: &[&str] =
    &["VDD", "VCC", "V+", "VS", "+VS", "VS+", "VCC+", "AVCC", "AVDD", "VDDA", "DVCC", "IOVDD", "3V3", "3.3V", "VDD3P3"];

/// The names of a separate supply for a chip's logic pins.
pub(crate) const IO_SUPPLIES: &[&str] = &["VIO", "VDDIO", "VCCIO"];

#[derive(Debug)]
pub(crate) struct Lead<'a> {
    pub pin: &'a Pin,
    pub name: String,
    pub kind: PinKind,
    pub role: PinRole,
    /// What the pin does when it is not used as a port, by the built-in table.
    pub alias: Option<PinRole>,
    pub net: NetId,
}

/// A fitted part.
#[derive(Debug)]
pub(crate) struct Component<'a> {
    pub id: usize,
    pub part: &'a Part,
    pub role: Role,
    pub leads: Vec<Lead<'a>>,
    pub sheet: Datasheet,
    /// The symbol, description and keywords in lower case.
    pub(super) text: String,
}

impl<'a> Component<'a> {
    pub fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.text.contains(phrase))
    }

    /// Whether its value has one of these words, given in capitals.
    pub fn is_labelled(&self, words: &[&str]) -> bool {
        self.part.value.to_uppercase().split(|letter: char| !letter.is_alphabetic()).any(|word| words.contains(&word))
    }

    pub fn get(&self, kind: FactKind) -> Option<f64> {
        self.sheet.get(kind)
    }

    pub fn lead(&self, role: PinRole) -> Option<&Lead<'a>> {
        self.leads.iter().find(|lead| lead.role == role)
    }

    pub fn named(&self, names: &[&str]) -> Option<&Lead<'a>> {
        names.iter().find_map(|name| self.leads.iter().find(|lead| lead.is(&[name])))
    }

    pub fn net_of(&self, pin: &Pin) -> NetId {
        self.leads.iter().find(|lead| std::ptr::eq(lead.pin, pin)).expect("a pin of this part").net
    }

    /// A board or module with its own supplies and capacitors.
    pub fn is_module(&self) -> bool {
        self.says(&[
            "mcu_module",
            "breakout",
            "devkit",
            "arduino",
            "feather",
            "nucleo",
            "wemos",
            "pololu",
            "compute module",
        ])
    }

    /// The two lines of a CAN or RS-485 transceiver.
    pub fn bus_pair(&self) -> Option<[NetId; 2]> {
        let (high, low) = self.named(&["CANH", "A"]).zip(self.named(&["CANL", "B"]))?;
        self.says(&["rs-485", "rs485", "rs-422", "can"]).then_some([high.net, low.net])
    }

    pub fn is_main_supply(&self, lead: &Lead) -> bool {
        let converts = self.role.is_regulator() || matches!(self.role, Role::Reference | Role::Charger);
        let input = lead.is(&["VIN", "IN", "VI", "PVIN", "+VIN"]);
        let has_input = || self.named(&["VIN", "IN", "VI", "PVIN", "+VIN"]).is_some();
        lead.role == PinRole::Supply && if converts && has_input() { input } else { lead.is(MAIN_SUPPLIES) }
    }

    /// A connector whose label says that power only leaves by it.
    pub fn is_outlet(&self) -> bool {
        self.role == Role::Connector
            && self.is_labelled(&["OUT", "OUTPUT", "VOUT", "LOAD"])
            && !self.is_inlet()
            && self.leads.len() <= 2
    }

    pub fn is_inlet(&self) -> bool {
        self.role == Role::Connector
            && (self.is_labelled(&["IN", "INPUT", "VIN", "SUPPLY", "DCIN"]) || self.says(&["barrel"]))
    }

    /// A connector that stands for the card in it, whose figures are in the built-in table.
    pub fn is_socket(&self) -> bool {
        self.role == Role::Connector && !self.sheet.families.is_empty() && self.lead(PinRole::Supply).is_some()
    }

    pub fn gives_power(&self, lead: &Lead) -> bool {
        match (self.role.is_ic(), lead.kind) {
            (false, _) => !self.is_outlet() && !self.is_socket(),
            (true, PinKind::PowerIn | PinKind::Input) => {
                self.is_module() && lead.kind == PinKind::PowerIn || lead.role == PinRole::SwitchNode
            }
            (true, _) => !matches!(
                lead.role,
                PinRole::Supply | PinRole::Ground | PinRole::Enable | PinRole::Feedback | PinRole::Reset
            ),
        }
    }

    /// Whether a pin is an ordinary logic pin, which works between its chip's rails.
    pub fn is_logic_pin(&self, lead: &Lead) -> bool {
        let digital = match self.role {
            Role::Microcontroller | Role::Logic | Role::Oscillator => {
                !self.says(&["analog switch", "analog mux", "analog multiplexer", "bilateral", "translat"])
            }
            Role::Ic => {
                !self.sheet.families.is_empty() && !self.says(&["driver_", "translat"])
                    || ["interface", "memory", "timer_rtc", "sensor", "rf_module"]
                        .iter()
                        .any(|start| self.part.library().to_lowercase().starts_with(start))
            }
            _ => self.is_socket(),
        };
        let line = self.role == Role::Ic
            && (lead.is(&["A", "B", "Y", "Z", "R1IN", "R2IN", "T1OUT", "T2OUT", "LIN", "DISCH", "DIS"])
                || lead.mentions(&["CANH", "CANL", "+", "-", "SENSE", "VIN"]));
        let signal = matches!(lead.kind, PinKind::Input | PinKind::Output | PinKind::Bidirectional | PinKind::TriState);
        let special = matches!(lead.role, PinRole::UsbPlus | PinRole::UsbMinus | PinRole::UsbCc)
            || lead.mentions(&["VBUS", "VBAT", "VPP"])
            || lead.mentions(&["REF"]) && !lead.name.contains('/');
        digital && signal && !line && !special
    }

    /// The forward voltage of an LED at 10 mA. With no colour given, that of a common indicator.
    pub fn led_voltage(&self) -> Volts {
        Volts(self.get(FactKind::ForwardVoltage).unwrap_or(if self.role == Role::Led { 2.0 } else { 1.15 }))
    }
}

impl Lead<'_> {
    /// Whether one of the pin's functions is among `names`.
    pub fn is(&self, names: &[&str]) -> bool {
        self.name.split('/').any(|function| names.contains(&function))
    }

    pub fn mentions(&self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.name.contains(part))
    }
}

impl fmt::Display for Component<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.part.reference)
    }
}

impl fmt::Display for Lead<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.name {
            "" => write!(out, "pin {}", self.pin.number),
            name => write!(out, "pin {} ({name})", self.pin.number),
        }
    }
}

pub(super) fn leads<'a>(part: &'a Part, role: Role, sheet: &Datasheet, nets: Vec<NetId>) -> Vec<Lead<'a>> {
    let has_roles = role.is_ic() || role == Role::Connector;
    // Libraries type one pin of a stack and leave its twins passive.
    let typed = part.pins.iter().filter(|pin| has_roles && matches!(pin.kind, PinKind::PowerIn | PinKind::PowerOut));
    let typed: BTreeMap<_, _> = typed.filter(|pin| !pin.name.is_empty()).map(|pin| (&pin.name, pin)).collect();
    let lead = |(pin, net): (&'a Pin, NetId)| {
        let twin = typed.get(&pin.name).copied().filter(|_| pin.kind == PinKind::Passive).unwrap_or(pin);
        let name = pin.plain_name();
        let alias =
            sheet.families.iter().find_map(|family| name.split('/').find_map(|function| family.aliases.get(function)));
        let alias = alias.map(|function| Pin { name: function.clone(), ..Pin::default() }.role());
        Lead { pin, name, kind: twin.kind, role: if has_roles { twin.role() } else { PinRole::Other }, alias, net }
    };
    part.pins.iter().zip(nets).map(lead).collect()
}
