//! What a pin is for, from its name and electrical type.

use super::{Part, Pin, PinKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PinRole {
    Ground,
    /// Takes a positive supply.
    Supply,
    /// `V-` or `VEE`: ground or a rail below it.
    NegativeSupply,
    /// Gives power, as a regulator's output does.
    PowerOutput,
    /// The node that a switching regulator chops.
    SwitchNode,
    Bootstrap,
    Feedback,
    Enable,
    Reset,
    Crystal,
    Sda,
    Scl,
    UartTx,
    UartRx,
    UsbPlus,
    UsbMinus,
    UsbCc,
    Other,
}

const SUPPLY_STEMS: &[&str] = &["VCC", "VDD", "AVCC", "AVDD", "DVCC", "DVDD", "IOVDD", "PVDD", "PVIN", "AVIN"];

impl Pin {
    /// The name in capitals with no overbar or subscript marks: `VDD` for `V_{DD}`, `RESET` for `~{RESET}`.
    pub fn plain_name(&self) -> String {
        self.name.replace("_{", "").replace("^{", "").replace(['~', '{', '}'], "").to_uppercase()
    }

    /// The functions that share the pin: `GPIO26` and `ADC0`.
    pub fn functions(&self) -> Vec<String> {
        self.plain_name()
            .split(['/', '(', ')', ','])
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// Whether `name` is the pin's name or one of its functions, however it is marked up.
    pub fn is_named(&self, name: &str) -> bool {
        let name = Self { name: name.to_owned(), ..Self::default() }.plain_name();
        self.plain_name() == name || self.functions().contains(&name)
    }

    /// Whether the pin's first function is marked active low: `~{EN}`, `nRST`, `CS#`, `RESET_N`.
    pub fn is_active_low(&self) -> bool {
        let first = self.name.split('/').next().unwrap_or_default();
        first.starts_with(['~', '!']) && first.len() > 1
            || first.ends_with(['#', '*'])
            || first.to_uppercase().ends_with("_N")
            || first.strip_prefix('n').is_some_and(|rest| rest.starts_with(char::is_uppercase))
    }

    /// What the pin is for when it is on an integrated circuit or a connector with named pins.
    pub fn role(&self) -> PinRole {
        let functions = self.functions();
        let first = functions.first().map_or("", String::as_str);
        let stem = first.trim_end_matches(|letter: char| letter.is_ascii_digit() || matches!(letter, '#' | '*' | '_'));
        let any = |names: &[&str]| functions.iter().any(|function| names.contains(&function.as_str()));
        let powered = matches!(self.kind, PinKind::PowerIn | PinKind::Passive | PinKind::Unspecified);
        let grounded = stem.contains("GND") || stem.contains("VSS") || stem == "GROUND";
        match stem {
            _ if grounded && (powered || self.kind == PinKind::PowerOut || stem == "GND") => PinRole::Ground,
            "EP" | "PAD" | "EPAD" if self.kind == PinKind::PowerIn => PinRole::Ground,
            "V-" | "VEE" | "VS-" | "-VS" | "VCC-" | "-V" | "-VIN" | "VIN-" if self.kind == PinKind::PowerIn => {
                PinRole::NegativeSupply
            }
            "SW" | "LX" | "PH" | "VSW" | "SWITCH" | "PHASE" => PinRole::SwitchNode,
            "BST" | "BS" | "VBST" | "BOOST" | "CB" | "CBOOT" => PinRole::Bootstrap,
            "BOOT" if first == "BOOT" => PinRole::Bootstrap,
            _ if self.kind == PinKind::PowerOut && stem != "FB" => PinRole::PowerOutput,
            "FB" | "VFB" | "ADJ" | "VSENSE" | "FEEDBACK" => PinRole::Feedback,
            "EN" | "ENA" | "ENABLE" | "CE" | "SHDN" | "SHUTDOWN" | "ON" | "CHIP_EN" | "CHIP_PU" | "EN_N" | "NEN"
            | "NSHDN" => PinRole::Enable,
            _ if self.kind == PinKind::PowerIn => PinRole::Supply,
            _ if powered && SUPPLY_STEMS.iter().any(|start| stem.starts_with(start)) => PinRole::Supply,
            _ if any(&[
                "RESET", "RST", "NRST", "NRESET", "MCLR", "RUN", "RESET_N", "RST_N", "RSTN", "RESETN", "RESET#", "RST#",
            ]) =>
            {
                PinRole::Reset
            }
            _ if functions
                .iter()
                .any(|name| ["XTAL", "XIN", "XOUT", "OSC", "XI", "XO"].iter().any(|start| name.starts_with(start))) =>
            {
                PinRole::Crystal
            }
            "SDA" => PinRole::Sda,
            "SCL" => PinRole::Scl,
            _ if any(&["D+", "DP", "USB_DP", "USB_D+", "UD+", "USBDP", "USBD+", "UDP", "DPLUS"]) => PinRole::UsbPlus,
            _ if any(&["D-", "DM", "DN", "USB_DM", "USB_DN", "USB_D-", "UD-", "USBDM", "USBD-", "UDM", "DMINUS"]) => {
                PinRole::UsbMinus
            }
            _ if any(&["TX", "TXD", "TXD0", "U0TXD", "UART_TX", "TXD1", "TX0", "TX1"]) => PinRole::UartTx,
            _ if any(&["RX", "RXD", "RXD0", "U0RXD", "UART_RX", "RXD1", "RX0", "RX1"]) => PinRole::UartRx,
            "CC" => PinRole::UsbCc,
            _ => PinRole::Other,
        }
    }
}

impl Part {
    /// The first pin that has one of `names`, trying the names in order.
    pub fn pin_named(&self, names: &[&str]) -> Option<&Pin> {
        let functions: Vec<_> = self.pins.iter().map(Pin::functions).collect();
        let position = names.iter().find_map(|name| functions.iter().position(|own| own.iter().any(|own| own == name)));
        position.map(|index| &self.pins[index])
    }
}
