//! What each connected pin of a microcontroller is for, and the state in which it is safe.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::Itertools;

use super::family::{Family, Gpio};
use crate::circuit::{Circuit, Part, Pin, PinKind, PinRole, Role, Terminal, names};

/// Words of a net's name that give its pin to a peripheral or a debugger.
const PERIPHERAL_WORDS: [&str; 23] = [
    "SDA", "SCL", "TX", "RX", "TXD", "RXD", "MOSI", "MISO", "SCK", "SCLK", "COPI", "CIPO", "USB", "DP", "DM", "SWDIO",
    "SWCLK", "SWO", "UPDI", "TCK", "TMS", "TDI", "TDO",
];
/// The most that a resistor in series with a signal has.
const MAX_SERIES_OHMS: f64 = 22e3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Setup {
    Input,
    PullUp,
    PullDown,
    Output {
        high: bool,
    },
    /// It belongs to a peripheral, a crystal or the debugger.
    Untouched,
}

impl fmt::Display for Setup {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Input => "input",
            Self::PullUp => "input that needs a pull-up",
            Self::PullDown => "input that needs a pull-down",
            Self::Output { high: true } => "output, high when idle",
            Self::Output { high: false } => "output, low when idle",
            Self::Untouched => "left to its peripheral",
        })
    }
}

pub(super) struct Signal {
    /// A C identifier: `PIN_STATUS_LED`.
    pub name: String,
    pub gpio: Gpio,
    pub setup: Setup,
    pub remark: String,
}

pub(super) fn identifier(text: &str) -> String {
    let signed = text
        .strip_suffix('+')
        .map(|stem| format!("{stem}P"))
        .or_else(|| text.strip_suffix('-').map(|stem| format!("{stem}M")));
    let text = signed.as_deref().unwrap_or(text).to_ascii_uppercase();
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join("_")
}

pub(super) fn of(circuit: &Circuit, chip: &Part, family: &Family) -> Vec<Signal> {
    let nets = circuit.nets();
    let mut taken = BTreeSet::new();
    let signal = |pin: &Pin| {
        let net = pin.net.as_deref().filter(|net| nets[net].len() > 1 && !names::is_rail(net))?;
        let gpio = family.gpio(pin)?;
        let around = Around::new(&nets, chip, pin, net);
        let stem = match around.peers.iter().find(|peer| peer.part.role() != Role::Resistor) {
            _ if !names::is_anonymous(net) => identifier(net.rsplit('/').next().unwrap_or(net)),
            Some(Terminal { part, pin }) if part.pins.len() > 2 => {
                identifier(&format!("{} {}", part.reference, if pin.name.is_empty() { &pin.number } else { &pin.name }))
            }
            Some(peer) => identifier(&peer.part.reference),
            None => identifier(&pin.name),
        };
        let numbered = (2..).map(|count| format!("PIN_{stem}_{count}"));
        // `PIN_X_BIT` may be another pin's macro.
        let plain = Some(format!("PIN_{stem}")).filter(|name| !name.ends_with("_BIT") && !name.ends_with("_PORT"));
        let name = plain.into_iter().chain(numbered).find(|name| taken.insert(name.clone()))?;
        let setup = if family.is_debug_pin(&gpio) { Setup::Untouched } else { around.setup(chip, pin, net) };
        let peers = around.peers.iter().map(|peer| &peer.part.reference).unique().take(6).join(", ");
        Some(Signal { name, gpio, setup, remark: format!("Pin {} ({}), to {peers}", pin.number, pin.plain_name()) })
    };
    chip.pins.iter().sorted_by(|a, b| natord::compare(&a.name, &b.name)).filter_map(signal).collect()
}

/// The pins that a pin reaches directly or through one series resistor.
struct Around<'a> {
    peers: Vec<Terminal<'a>>,
    /// Whether resistors pull the signal high or low, if they agree.
    pulled_high: Option<bool>,
}

fn far_end<'a>(terminal: &Terminal<'a>) -> Option<&'a str> {
    terminal.part.pins.iter().filter_map(|pin| pin.net.as_deref()).find(|net| Some(*net) != terminal.pin.net.as_deref())
}

impl<'a> Around<'a> {
    fn new(nets: &BTreeMap<&str, Vec<Terminal<'a>>>, chip: &Part, pin: &Pin, net: &str) -> Self {
        let is_resistor = |terminal: &&Terminal| terminal.part.role() == Role::Resistor;
        let in_series = |terminal: &&Terminal| terminal.part.resistance().is_some_and(|ohms| ohms.0 <= MAX_SERIES_OHMS);
        let beyond = nets[net]
            .iter()
            .filter(is_resistor)
            .filter(in_series)
            .filter_map(far_end)
            .filter(|net| !names::is_rail(net));
        let is_own =
            |terminal: &Terminal| terminal.part.reference == chip.reference && terminal.pin.number == pin.number;
        let reached = [net].into_iter().chain(beyond.collect::<Vec<_>>()).unique().flat_map(|net| &nets[net]);
        let peers: Vec<_> = reached.filter(|terminal| !is_own(terminal) && !terminal.part.dnp).copied().collect();
        let pulls = peers.iter().filter(is_resistor).filter_map(far_end).filter(|net| names::is_rail(net));
        Self { pulled_high: pulls.map(|rail| !names::is_ground(rail)).all_equal_value().ok(), peers }
    }

    fn with(&self, wanted: impl Fn(Role) -> bool) -> impl Iterator<Item = &Terminal<'a>> {
        self.peers.iter().filter(move |peer| wanted(peer.part.role()))
    }

    /// A pin becomes an output only when nothing else could be driving its net.
    fn setup(&self, chip: &Part, pin: &Pin, net: &str) -> Setup {
        use PinRole::{Scl, Sda, UartRx, UartTx, UsbMinus, UsbPlus};
        let is_bus =
            |word: &String| PERIPHERAL_WORDS.contains(&word.trim_end_matches(|letter: char| letter.is_ascii_digit()));
        if pin.role() == PinRole::Reset
            || names::words_of(net).iter().any(is_bus)
            || self.with(|role| matches!(role, Role::Crystal | Role::Oscillator)).next().is_some()
            || self.peers.iter().any(|peer| matches!(peer.pin.role(), Sda | Scl | UartTx | UartRx | UsbPlus | UsbMinus))
        {
            return Setup::Untouched;
        }
        if pin.kind == PinKind::Input {
            return Setup::Input;
        }
        if let Some(switch) = self.with(|role| matches!(role, Role::Switch | Role::Jumper)).next() {
            let mut rails =
                switch.part.pins.iter().filter_map(|pin| pin.net.as_deref()).filter(|net| names::is_rail(net));
            return match rails.next().filter(|_| self.pulled_high.is_none()) {
                Some(rail) if names::is_ground(rail) => Setup::PullUp,
                Some(_) => Setup::PullDown,
                None => Setup::Input,
            };
        }
        let is_control = |peer: &Terminal| peer.pin.is_named("G") || peer.pin.is_named("B");
        let drives = |peer: &Terminal| match peer.part.role() {
            role if role.is_transistor() => !is_control(peer),
            Role::Resistor | Role::Capacitor | Role::Led | Role::Tvs | Role::TestPoint => false,
            // What is plugged in may drive the net, but an LED shows that the pin is meant to.
            Role::Connector => self.with(|role| role == Role::Led).next().is_none(),
            _ => peer.pin.kind != PinKind::Input,
        };
        if self.peers.iter().any(drives) {
            let is_open_drain = self.peers.iter().any(|peer| peer.pin.kind == PinKind::OpenCollector);
            return if is_open_drain && self.pulled_high.is_none() { Setup::PullUp } else { Setup::Input };
        }
        let on_own_supply = |part: &Part| {
            let source = part.pin_named(&["S", "E"]).map(|pin| &pin.net);
            chip.pins.iter().any(|own| own.role() == PinRole::Supply && Some(&own.net) == source)
        };
        let idle = |peer: &Terminal| match peer.part.role() {
            Role::Led => Some(peer.pin.plain_name().contains('K')),
            Role::Npn | Role::Nmos => Some(false),
            Role::Pnp | Role::Pmos => on_own_supply(peer.part).then_some(true),
            role if role.is_ic() => {
                let selects = ["CS", "SS", "NSS", "CSB", "CSN"].iter().any(|name| peer.pin.is_named(name));
                Some(self.pulled_high.unwrap_or(peer.pin.is_active_low() || selects))
            }
            _ => None,
        };
        self.peers.iter().filter_map(idle).all_equal_value().map_or(Setup::Input, |high| Setup::Output { high })
    }
}
