//! Quantities and rail names as people write them.

use pipeline::circuit::names;
use pipeline::circuit::quantity::{Amps, Farads, Henries, Hertz, Ohms, Volts, Watts, tolerance};
use proptest::prelude::*;

#[test]
fn resistances() {
    let spellings = [
        (
            4700.0,
            &[
                "4k7",
                "4K7",
                "4.7k",
                "4.7 kΩ",
                "4,7k",
                "4700",
                "4700R",
                "4.7 kOhm",
                "4k7 1%",
                "0603 4k7",
                "R_4k7_0402",
                "4.7\u{a0}k\u{2126}",
            ][..],
        ),
        (2.2, &["2R2", "2.2", "2.2 ohms", "2,2"]),
        (0.47, &["R47", "0R47", "470m", "470 mΩ", "0.47 1/2W"]),
        (0.0, &["0", "0R", "0 Ω"]),
        (1e6, &["1M", "1meg", "1M0", "1e+6"]),
        (100.0, &["100", "100E", "100 1%", "100/0.25W", "100 1/4W"]),
    ];
    for (ohms, texts) in spellings {
        texts.iter().for_each(|text| assert_eq!(Ohms::from_value(text), Some(Ohms(ohms)), "{text}"));
    }
    for text in ["", "R", "DNP", "0603", "1,000", "1%", "R_Small"] {
        assert_eq!(Ohms::from_value(text), None, "{text}");
    }
}

#[test]
fn other_quantities_and_ratings() {
    for text in
        ["4u7", "4.7uF", "4.7 µF", "4.7μF", "4U7", "4700nF", "25V 4.7uF", "4.7uF/25V X5R", "4,7uF;63V", "C_4u7_0805"]
    {
        assert_eq!(Farads::from_value(text), Some(Farads(4.7e-6)), "{text}");
    }
    assert_eq!(["104", "0.1", "10MF"].map(Farads::from_value), [None; 3]);
    assert_eq!(
        ["10uF 25V X5R", "10u/25V", "10uF,25 V", "10u 6V3"].map(Volts::find),
        [25.0, 25.0, 25.0, 6.3].map(|volts| Some(Volts(volts)))
    );
    assert_eq!(Volts::find("100n X7R 0603"), None);
    assert_eq!(["10k 1/4W", "10k 250mW", "10k 0.25 W"].map(Watts::find), [Some(Watts(0.25)); 3]);
    assert_eq!(tolerance("10k ±1%"), Some(0.01));
    assert_eq!((Henries::from_value("33uH 4A"), Amps::find("33uH 4A")), (Some(Henries(33e-6)), Some(Amps(4.0))));
    assert_eq!((Hertz::find("12MHz 10pF"), Farads::find("12MHz 10pF")), (Some(Hertz(12e6)), Some(Farads(10e-12))));
    assert_eq!(
        ["-12 V", "−12V", "-12", "12 apples"].map(Volts::parse),
        [Some(Volts(-12.0)), Some(Volts(-12.0)), Some(Volts(-12.0)), None]
    );
    assert_eq!(
        [Volts(3.3) / Ohms(470.0), Amps(0.9996), Amps(0.0)].map(|amps| amps.to_string()),
        ["7.02 mA", "1 A", "0 A"]
    );
}

#[test]
fn rail_names() {
    for name in
        ["+3V3", "3V3", "3.3V", "+3.3VA", "VCC_3V3", "VDD3V3", "3v3_mcu", "P3V3", "V3P3", "/power/+3,3V", "VCC-3V3"]
    {
        assert_eq!(names::voltage(name), Some(Volts(3.3)), "{name}");
    }
    for name in ["-12V", "N12V", "VEE_12V", "12V_NEG", "VCC_-12V"] {
        assert_eq!(names::voltage(name), Some(Volts(-12.0)), "{name}");
    }
    for name in ["5V_EN", "SDA_3V3", "VCC", "7-12V", "24VAC", "Net-(U1-3V3)", "GPIO5", "V5"] {
        assert_eq!(names::voltage(name), None, "{name}");
    }
    assert!(["GND", "gnd", "AGND", "GNDA", "/iso/GND_ISO", "VSS", "0V", "Earth"].into_iter().all(names::is_ground));
    assert!(!["VGND", "GND_SENSE", "Net-(U1-GND)", "+5V"].into_iter().any(names::is_ground));
    assert!(["VCC", "VBUS", "+BATT", "VDDA", "VEE"].into_iter().all(names::is_supply));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn what_is_shown_reads_back(digits in 100..1000u32, power in -13..7i32, negative: bool) {
        let volts = Volts(f64::from(digits) * 10f64.powi(power) * if negative { -1.0 } else { 1.0 });
        let read = Volts::parse(&volts.to_string()).unwrap();
        prop_assert!((read / volts - 1.0).abs() < 1e-9, "{volts} came back as {read}");
    }

    #[test]
    fn no_text_panics(text in "[0-9RrkKMmuµΩVvWFe.,/+_ −%é-]{0,14}") {
        let figures = [Ohms::from_value(&text).map(|ohms| ohms.0), Watts::parse(&text).map(|watts| watts.0), names::voltage(&text).map(|volts| volts.0)];
        prop_assert!(figures.into_iter().flatten().all(f64::is_finite));
    }
}
