//! A pin header from the netlist, and a scaffold that puts those pins in a safe state. No I/O.

mod avr;
mod family;
mod sdk;
mod signals;
mod stm32;

use itertools::Itertools;

use crate::circuit::{Circuit, Part, Role};
use crate::files::Files;
use family::{Family, Gpio};
use signals::{Setup, Signal};

pub const GENERATED: &str = "/* Generated from the netlist, and written again when it changes. Do not edit. */";

/// The `firmware/` folder, with a folder for each microcontroller if there are several. Empty if there is none.
pub fn generate(circuit: &Circuit) -> Files {
    let chips: Vec<_> = circuit.parts.iter().filter(|part| !part.dnp && part.role() == Role::Microcontroller).collect();
    let mut files = Files::default();
    for chip in &chips {
        let folder = if chips.len() == 1 {
            "firmware".into()
        } else {
            format!("firmware/{}", signals::identifier(&chip.reference))
        };
        for (name, text) in project(circuit, chip) {
            files.insert(format!("{folder}/{name}"), text);
        }
    }
    files
}

/// Whether a file of [`generate`] follows from the netlist. The others are a starting point and become the user's.
pub fn follows_netlist(path: &str) -> bool {
    path.ends_with("/pins.h") || path.ends_with("/pins.c")
}

fn project(circuit: &Circuit, chip: &Part) -> Vec<(&'static str, String)> {
    let family = Family::of(chip);
    let signals = signals::of(circuit, chip, &family);
    let mut files = match &family {
        Family::Pico { chip } => sdk::pico(chip, &signals),
        Family::Esp32 { target } => sdk::esp32(target, &signals),
        Family::Avr { device, modern } => avr::project(device, *modern, &signals),
        Family::Stm32(series) => stm32::project(series, &signals),
        Family::Other => Vec::new(),
    };
    files.push((
        if matches!(family, Family::Esp32 { .. }) { "main/pins.h" } else { "pins.h" },
        header(chip, &family, &signals),
    ));
    files
}

fn header(chip: &Part, family: &Family, signals: &[Signal]) -> String {
    let entry = |Signal { name, gpio, setup, remark }: &Signal| {
        let definitions = match gpio {
            Gpio::Numbered(number) => format!("#define {name} {number}"),
            Gpio::Port(port, bit) => format!("#define {name}_PORT {}\n#define {name}_BIT {bit}", family.port(*port)),
            Gpio::Named(own) => format!("#define {name} \"{}\"", comment(own)),
        };
        format!("/* {}: {setup}. */\n{definitions}\n\n", comment(remark))
    };
    let (include, prototype) = match family {
        Family::Other => ("", ""),
        Family::Avr { .. } => ("#include <avr/io.h>\n\n", PROTOTYPE),
        Family::Stm32(series) => (&*stm32::declarations(series), PROTOTYPE),
        Family::Pico { .. } | Family::Esp32 { .. } => ("", PROTOTYPE),
    };
    format!(
        "{GENERATED}\n/* {} */\n#ifndef PINS_H\n#define PINS_H\n\n{include}{}{prototype}#endif\n",
        comment(&format!("{}: {}", chip.reference, chip.value)),
        signals.iter().map(entry).join(""),
    )
}

const PROTOTYPE: &str = "/* Sets up the inputs, and turns every output off. */\nvoid pins_init(void);\n\n";

/// Text that can end neither a comment nor a string.
fn comment(text: &str) -> String {
    text.replace(|letter: char| !letter.is_ascii_alphanumeric() && !" +-_.,:()/$#".contains(letter), "")
}

/// `pins.c`, with the statements that `set_up` gives for each pin that is ours to set.
fn pins_source(preamble: &str, first: &str, signals: &[Signal], set_up: impl Fn(&str, Setup) -> Vec<String>) -> String {
    let ours = signals.iter().filter(|signal| signal.setup != Setup::Untouched);
    let body = ours
        .flat_map(|signal| set_up(&signal.name, signal.setup))
        .map(|statement| format!("    {statement};\n"))
        .join("");
    format!("{GENERATED}\n#include \"pins.h\"\n{preamble}\nvoid pins_init(void)\n{{\n{first}{body}}}\n")
}

const MAIN: &str = "#include \"pins.h\"\n\nint main(void)\n{\n    pins_init();\n    for (;;) {\n    }\n}\n";
