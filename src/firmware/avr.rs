//! A project for avr-gcc and avr-libc.

use super::{MAIN, Setup, Signal, pins_source};

/// On every classic AVR but the ATmega64 and 128's port F, a port's direction register lies just below it.
const CLASSIC: &str = "
#if defined(__AVR_ATmega64__) || defined(__AVR_ATmega64A__) || defined(__AVR_ATmega128__) || defined(__AVR_ATmega128A__)
#define DIRECTION(port) (*(&(port) == &PORTF ? &DDRF : &(port) - 1))
#else
#define DIRECTION(port) (*(&(port) - 1))
#endif
";
/// These have pull-up registers of their own, in no regular place.
const OWN_PULL_UPS: [&str; 9] =
    ["attiny4", "attiny5", "attiny9", "attiny10", "attiny20", "attiny441", "attiny841", "attiny828", "attiny1634"];

pub(super) fn project(device: &str, modern: bool, signals: &[Signal]) -> Vec<(&'static str, String)> {
    let set_up = |name: &str, setup| {
        let (port, mask) = (format!("{name}_PORT"), format!("1 << {name}_BIT"));
        match (setup, modern) {
            (Setup::Output { high }, true) => {
                vec![
                    format!("{port}.{} = {mask}", if high { "OUTSET" } else { "OUTCLR" }),
                    format!("{port}.DIRSET = {mask}"),
                ]
            }
            (Setup::PullUp, true) => {
                let bit = if device.starts_with("atxmega") { "PORT_OPC_PULLUP_gc" } else { "PORT_PULLUPEN_bm" };
                vec![format!("(&{port}.PIN0CTRL)[{name}_BIT] |= {bit}")]
            }
            (_, true) => vec![format!("{port}.DIRCLR = {mask}")],
            (Setup::Output { high: true }, false) => {
                vec![format!("{port} |= {mask}"), format!("DIRECTION({port}) |= {mask}")]
            }
            (Setup::Output { high: false }, false) => {
                vec![format!("{port} &= ~({mask})"), format!("DIRECTION({port}) |= {mask}")]
            }
            (Setup::PullUp, false) if OWN_PULL_UPS.contains(&device) => {
                let letter = signals.iter().find(|signal| signal.name == name).and_then(|signal| signal.gpio.port());
                letter.map(|letter| format!("PUE{letter} |= {mask}")).into_iter().collect()
            }
            (Setup::PullUp, false) => vec![format!("{port} |= {mask}")],
            (_, false) => vec![format!("DIRECTION({port}) &= ~({mask})")],
        }
    };
    let makefile = format!(
        "# Needs avr-gcc and avr-libc.\n\
         CFLAGS = -mmcu={device} -Os -Wall -Wextra\n\n\
         firmware.hex: firmware.elf\n\tavr-objcopy -O ihex -R .eeprom $< $@\n\n\
         firmware.elf: main.c pins.c pins.h\n\tavr-gcc $(CFLAGS) -o $@ main.c pins.c\n"
    );
    let pins = pins_source(if modern { "" } else { CLASSIC }, "", signals, set_up);
    vec![("main.c", MAIN.into()), ("pins.c", pins), ("Makefile", makefile)]
}
