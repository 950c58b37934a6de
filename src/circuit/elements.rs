//! The resistors, junctions, transistors, contacts and amplifiers inside a part, by pin.

use itertools::Itertools;

use super::{Part, Pin, PinKind, Role};

#[derive(Debug, Clone, Copy)]
pub struct Junction<'a> {
    pub anode: &'a Pin,
    pub cathode: &'a Pin,
}

#[derive(Debug, Clone, Copy)]
pub struct Transistor<'a> {
    /// Gate or base.
    pub control: &'a Pin,
    /// Drain or collector.
    pub drain: &'a Pin,
    /// Source or emitter.
    pub source: &'a Pin,
}

/// One op-amp or comparator of a package.
#[derive(Debug, Clone, Copy)]
pub struct Amplifier<'a> {
    pub plus: &'a Pin,
    pub minus: &'a Pin,
    pub output: &'a Pin,
}

/// The coil pins of relays whose symbols do not name them, by the start of the symbol's name.
const COILS: &[(&str, &str, &str)] = &[
    ("SANYOU_SRD", "2", "5"),
    ("G5LE", "2", "5"),
    ("G5Q", "1", "5"),
    ("TE_PCH", "1", "5"),
    ("G5V-1", "2", "9"),
    ("G5V-2", "1", "16"),
    ("G6E", "1", "6"),
    ("G6H-2", "1", "10"),
    ("AZ850-", "1", "10"),
    ("IM0", "1", "8"),
    ("JW2", "1", "8"),
    ("HF3-0", "1", "11"),
    ("DIPxx-", "2", "6"),
    ("SILxx-", "3", "5"),
    ("TIANBO-HJR", "5", "8"),
    ("Y14x", "3", "4"),
];

impl Part {
    fn pair(&self, first: &str, second: &str) -> Option<(&Pin, &Pin)> {
        self.pin(first).zip(self.pin(second))
    }

    /// Pins 1 and n, 2 and n - 1, and so on, as across a dual in-line package.
    fn facing_pins(&self) -> Vec<(&Pin, &Pin)> {
        let count = self.pins.len();
        (1..=count / 2).filter_map(|pin| self.pair(&pin.to_string(), &(count + 1 - pin).to_string())).collect()
    }

    /// The pins of a two-terminal part, the positive one first where it has one.
    pub fn poles(&self) -> Option<(&Pin, &Pin)> {
        let (first, second) = self.pins.iter().collect_tuple()?;
        let turned = second.name == "+"
            || first.name == "-"
            || first.name != "+" && second.name != "-" && second.number < first.number;
        Some(if turned { (second, first) } else { (first, second) })
    }

    /// The ends of each resistor in a resistor or an array. A potentiometer is two that meet at the wiper.
    pub fn resistors(&self) -> Vec<(&Pin, &Pin)> {
        let name = self.symbol_name();
        if let Some(poles) = self.poles() {
            vec![poles]
        } else if name.starts_with("R_Network") && !name.contains("Dividers") {
            self.pins.iter().filter(|pin| pin.number != "1").filter_map(|pin| Some((self.pin("1")?, pin))).collect()
        } else if name.starts_with("R_Pack") && !name.contains("SIP") {
            self.facing_pins()
        } else if name.starts_with("R_Shunt") {
            self.pair("1", "4").into_iter().collect()
        } else if self.pins.len() == 3 && self.role() == Role::Potentiometer {
            self.pair("1", "2").into_iter().chain(self.pair("2", "3")).collect()
        } else {
            Vec::new()
        }
    }

    /// The diodes in a diode, LED, bridge, shunt reference or optocoupler; none where the symbol does not tell.
    pub fn junctions(&self) -> Vec<Junction<'_>> {
        let name = self.symbol_name();
        let numbered = |pairs: &[(&str, &str)]| {
            let pins = pairs.iter().filter_map(|(anode, cathode)| self.pair(anode, cathode));
            pins.map(|(anode, cathode)| Junction { anode, cathode }).collect()
        };
        let says = |words: &str| self.description.to_lowercase().contains(words);
        let named = |letter: char| self.pins.iter().filter(move |pin| pin.name.len() <= 3 && pin.name.contains(letter));
        let (anodes, cathodes) = (named('A').collect_vec(), named('K').collect_vec());
        if self.role() == Role::Optocoupler {
            return if matches!(self.pins.len(), 4 | 6) && !says("ac/dc") && !says("ac ") {
                numbered(&[("1", "2")])
            } else {
                Vec::new()
            };
        }
        if let (Some(plus), Some(minus), 4) = (self.pin_named(&["+"]), self.pin_named(&["-"]), self.pins.len()) {
            let inputs = self.pins.iter().filter(|pin| !matches!(&*pin.name, "+" | "-"));
            return inputs
                .flat_map(|pin| [Junction { anode: pin, cathode: plus }, Junction { anode: minus, cathode: pin }])
                .collect();
        }
        let centre = self.pin_named(&["COM", "COMMON"]);
        match (&anodes[..], &cathodes[..], centre) {
            _ if name.contains("Bidirectional") || name.contains("Dual_Series") && name.matches('_').count() > 3 => {
                Vec::new()
            }
            _ if name.starts_with("BAT54A") => numbered(&[("3", "1"), ("3", "2")]),
            _ if name.starts_with("BAT54C") => numbered(&[("1", "3"), ("2", "3")]),
            _ if name.starts_with("BAV99") || name.starts_with("BAT54S") && self.pins.len() == 3 => {
                numbered(&[("1", "3"), ("3", "2")])
            }
            ([_, _], [], None) if says("unidirectional") => numbered(&[("2", "1")]),
            (&[anode], &[cathode], Some(centre)) => {
                vec![Junction { anode, cathode: centre }, Junction { anode: centre, cathode }]
            }
            ([_], [_, ..], None) | ([_, ..], [_], None) => {
                let pairs =
                    anodes.iter().cartesian_product(&cathodes).map(|(&anode, &cathode)| Junction { anode, cathode });
                pairs.unique_by(|junction| (&junction.anode.net, &junction.cathode.net)).collect()
            }
            _ => {
                let twin = |anode: &Pin| {
                    cathodes
                        .iter()
                        .filter(|cathode| cathode.name == anode.name.replace('A', "K"))
                        .exactly_one()
                        .ok()
                        .copied()
                };
                anodes.iter().filter_map(|&anode| Some(Junction { anode, cathode: twin(anode)? })).collect()
            }
        }
    }

    /// The LED of a one-channel optocoupler with a logic output, whose pins the libraries tell only by their places.
    pub fn input_led(&self) -> Option<Junction<'_>> {
        let unused = |number| self.pin(number).is_some_and(|pin| pin.kind == PinKind::NoConnect);
        let (anode, cathode) = match self.pins.len() {
            8 if unused("1") => self.pair("2", "3")?,
            6 if unused("3") => self.pair("1", "2")?,
            _ => return None,
        };
        let text = format!("{} {}", self.description, self.keywords).to_lowercase();
        let is_optical =
            ["optocoupler", "photocoupler"].iter().any(|word| text.contains(word)) && !text.contains("ac/dc");
        (is_optical && [anode, cathode].iter().all(|pin| pin.kind == PinKind::Passive))
            .then_some(Junction { anode, cathode })
    }

    /// One for each unit of a bipolar transistor or FET.
    pub fn transistors(&self) -> Vec<Transistor<'_>> {
        let in_unit = |unit: u32| {
            let pin = |names: [&str; 4]| {
                let called = |pin: &&Pin| names.contains(&pin.plain_name().trim_end_matches(['1', '2']));
                let pins = self.pins.iter().filter(|pin| pin.unit == unit || pin.unit == 0).filter(called);
                pins.unique_by(|pin| &pin.net).exactly_one().ok()
            };
            Some(Transistor {
                control: pin(["G", "B", "GATE", "BASE"])?,
                drain: pin(["D", "C", "DRAIN", "COLLECTOR"])?,
                source: pin(["S", "E", "SOURCE", "EMITTER"])?,
            })
        };
        self.pins.iter().map(|pin| pin.unit).unique().filter_map(in_unit).collect()
    }

    /// One for each unit with a `+` input, a `-` input and one output.
    pub fn amplifiers(&self) -> Vec<Amplifier<'_>> {
        let in_unit = |unit: u32| {
            let pins = || self.pins.iter().filter(move |pin| pin.unit == unit);
            let input = |sign: char| {
                let signed = |pin: &&Pin| {
                    pin.kind == PinKind::Input
                        && pin.name.contains(sign)
                        && (pin.name.len() == 1 || pin.name.contains("IN"))
                };
                pins().filter(signed).exactly_one().ok()
            };
            let output =
                pins().filter(|pin| matches!(pin.kind, PinKind::Output | PinKind::OpenCollector)).exactly_one().ok()?;
            Some(Amplifier { plus: input('+')?, minus: input('-')?, output })
        };
        self.pins.iter().map(|pin| pin.unit).unique().filter_map(in_unit).collect()
    }

    /// The pins that a switch or jumper can join.
    pub fn contacts(&self) -> Vec<(&Pin, &Pin)> {
        let name = self.symbol_name();
        if let Some(poles) = self.poles() {
            vec![poles]
        } else if name.starts_with("SW_DIP") {
            self.facing_pins()
        } else if self.pins.len() == 3 && (name.contains("SPDT") || name.contains("Jumper_3")) {
            self.pair("2", "1").into_iter().chain(self.pair("2", "3")).collect()
        } else {
            Vec::new()
        }
    }

    /// The ends of a relay's coil.
    pub fn coil(&self) -> Option<(&Pin, &Pin)> {
        let listed = COILS.iter().find(|(start, ..)| self.symbol_name().starts_with(start));
        let named = || self.pins.iter().filter(|pin| pin.plain_name().contains("COIL")).collect_tuple();
        self.pair("A1", "A2").or_else(|| listed.and_then(|(_, first, second)| self.pair(first, second))).or_else(named)
    }
}
