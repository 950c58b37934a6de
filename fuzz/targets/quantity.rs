//! Quantities in parts' values and voltages in nets' names.

#![no_main]
#![allow(dead_code, reason = "the modules are the product's, of which this uses a part")]

#[path = "../../src/circuit/names.rs"]
mod names;
#[path = "../../src/circuit/quantity.rs"]
mod quantity;

use quantity::{Amps, Farads, Hertz, Ohms, Volts, Watts};

/// Whatever is read is a number, and within the prefixes it reads back as it is shown.
macro_rules! check {
    ($text:expr, $($quantity:ident),*) => {$(
        for read in [$quantity::parse($text), $quantity::from_value($text), $quantity::find($text)].into_iter().flatten() {
            assert!(read.0.is_finite(), "{:?}", $text);
            let shown = read.to_string();
            // `MA` is read as shouted milliamps.
            if (1e-12..1e12).contains(&read.0.abs()) && !shown.ends_with("MA") {
                assert_eq!($quantity::parse(&shown).map(|again| again.to_string()), Some(shown));
            }
        }
    )*};
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    check!(text, Volts, Amps, Ohms, Watts);
    let others = [Farads::from_value(text).map(|read| read.0), Hertz::find(text).map(|read| read.0)];
    let more = [quantity::tolerance(text), names::voltage(text).map(|read| read.0)];
    assert!(others.into_iter().chain(more).flatten().all(f64::is_finite), "{text:?}");
    assert!(!(names::is_ground(text) && names::is_supply(text)), "{text:?}");
});
