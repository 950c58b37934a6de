use pipeline::catalog::{Hit, Kind, Match};
use proptest::prelude::*;

use super::catalog;
use crate::support;

/// Each line is a query and, after `=>`, what the best result's id must contain.
fn misses(table: &str, search: impl Fn(&str) -> Vec<Hit>) -> Vec<String> {
    let miss = |(query, wanted): (&str, &str)| {
        let best = search(query).first().map(|hit| format!("{}$", hit.id)).unwrap_or_default();
        (!best.contains(wanted)).then(|| format!("{query}: {best}"))
    };
    table.lines().filter_map(|line| line.trim().split_once(" => ")).filter_map(miss).collect()
}

#[tokio::test]
async fn symbols_are_found_as_engineers_ask() {
    let catalog = catalog().await;
    let table = "
        usb c 16 pin => USB_C_Receptacle_USB2.0_16P
        USB Type-C receptacle power only => PowerOnly
        micro usb connector => USB_B_Micro$
        10k resistor 0603 => Device:R$
        4.7 kΩ pull-up resistor => Device:R$
        100nF decoupling capacitor => Device:C$
        tantalum capacitor 100µF => Device:C_Polarized$
        1uF 0402 X5R => Device:C$
        3.5mm audio jack => AudioJack3$
        10k 1% => Device:R$
        red LED 0805 => Device:LED$
        led driver => Driver_LED:
        N-channel mosfet => Transistor_FET:Q_NMOS_GSD
        P-channel MOSFET SOT-23 30V => AO3401A
        schottky diode SMA => Device:D_Schottky$
        shottky diode => Device:D_Schottky$
        2 pin screw terminal 5.08 => Screw_Terminal_01x02
        1x04 header => Connector_Generic:Conn_01x04$
        2x5 pin header => Conn_02x05_Odd_Even
        JST PH 2 pin => Connector_Generic:Conn_01x02$
        tactile switch => SW_Push$
        dip switch 4 position => SW_DIP_x04
        crystal 12MHz 3225 => Crystal_GND24$
        32.768kHz crystal 3215 => Crystal$
        M3 mounting hole => MountingHole$
        5V 3A step-down converter => Regulator_Switching:
        single cell li-ion charger => Battery_Management:
        low noise operational amplifier => Amplifier_Operational:
        16 bit ADC I2C => Analog_ADC:
        RS-485 transceiver => Interface_UART:
        real time clock => Timer_RTC:
        555 timer => NE555
        7805 => 7805
        relay SPDT => Relay:G5LE-1
        resistor network 8x => R_Pack08$
        USB A receptacle => USB_A$
        USB B micro => USB_B_Micro$
        SMA antenna connector => Conn_Coaxial$
        9V battery clip => Device:Battery$
        fuse holder 5x20 => Device:Fuse$
        banana jack => Conn_01x01$
        resistor array 4x 10k => R_Pack04$
        hall effect sensor => Sensor_Magnetic:
        device:r => Device:R$
    ";
    assert_eq!(misses(table, |query| catalog.search_symbols(query, 1).hits), [""; 0]);
    for query in ["3.3V LDO SOT-23-5", "3V3 low dropout regulator sot23-5", "ldo 3.3 V SOT 23-5"] {
        for hit in catalog.search_symbols(query, 3).hits {
            assert!(hit.description.contains("3.3V") && hit.footprint.ends_with("SOT-23-5"), "{query}: {hit}");
        }
    }
}

#[tokio::test]
async fn a_generic_symbol_is_followed_only_by_others_of_its_kind_and_size() {
    let catalog = catalog().await;
    for (query, kind) in
        [("2-pin header", "Conn_01x02"), ("JST XH 4 pin", "Conn_0"), ("3 position screw terminal", "01x03")]
    {
        let hits = catalog.search_symbols(query, 4).hits;
        assert!(!hits.is_empty() && hits.iter().all(|hit| hit.id.contains(kind)), "{query}: {hits:?}");
    }
}

#[tokio::test]
async fn footprints_are_found_as_engineers_ask() {
    let catalog = catalog().await;
    let table = "
        0603 capacitor => C_0603_1608Metric$
        resistor 0805 => R_0805_2012Metric$
        sot23 => :SOT-23$
        SOIC-8 => SOIC-8_3.9x4.9mm_P1.27mm
        LQFP 48 => LQFP-48_7x7mm_P0.5mm
        QFN-32 5x5 0.5mm => QFN-32-1EP_5x5mm_P0.5mm
        1x04 header 2.54 => PinHeader_1x04_P2.54mm_Vertical$
        2x20 female header => PinSocket_2x20_P2.54mm_Vertical$
        2 pin screw terminal 5.08 => 1x02_P5.08mm
        M3 mounting hole => MountingHole_3.2mm_M3$
        5mm led => LED_D5.0mm$
        film capacitor => :C_Rect_
        polyfuse 1812 => Fuse_1812_4532Metric$
        DPAK => TO-252
        USB4105 => GCT_USB4105
    ";
    assert_eq!(misses(table, |query| catalog.search_footprints(query, 1).hits), [""; 0]);
}

#[tokio::test]
async fn order_codes_find_their_symbol() {
    let catalog = catalog().await;
    for (code, name, how) in [
        ("STM32F103C8T6", "STM32F103C8Tx", Match::Exact),
        ("MCP1700T-3302E/TT", "MCP1700x-330xxTT", Match::Exact),
        ("atmega328p-au", "ATmega328P-A", Match::OrderCode),
        ("ATMEGA328PB-AU", "ATmega328PB-A", Match::OrderCode),
        ("SN74HC595DR", "74HC595", Match::OrderCode),
        ("MCP73831T-2ACI/OT", "MCP73831-2-OT", Match::OrderCode),
        ("LM2596SX-5.0/NOPB", "LM2596S-5", Match::OrderCode),
        ("1N4148WS-7-F", "1N4148WS", Match::OrderCode),
        ("ESP32-S3-WROOM-1-N16R8", "ESP32-S3-WROOM-1", Match::OrderCode),
        ("LM35", "LM35-D", Match::Family),
        ("LM2596-5.0", "LM2596S-5", Match::Family),
        ("USB4105-GF-A", "USB_C_Receptacle_USB2.0_16P", Match::Footprint),
        ("B3B-PH-K", "Conn_01x03", Match::Footprint),
    ] {
        let results = catalog.search_symbols(code, 1);
        let best = &results.hits[0];
        assert!(
            best.id.ends_with(&format!(":{name}")) && best.matched == how && results.missing.is_empty(),
            "{code}: {results:?}"
        );
    }
}

#[tokio::test]
async fn a_part_that_is_not_there_is_never_passed_off_as_found() {
    let catalog = catalog().await;
    for code in ["AMS1117-2.8", "SS54", "LM3585", "STM32F103C9T6", "AP2112K-5.0", "XYZ9999"] {
        let results = catalog.search_symbols(code, 10);
        assert_eq!(results.missing, [code]);
        assert!(results.hits.iter().all(|hit| hit.matched == Match::Nearest), "{results:?}");
    }
    let shortlist = catalog.candidates("AMS1117-2.8 LDO", 3).to_string();
    assert!(
        shortlist.contains("nothing named AMS1117-2.8") && shortlist.contains("not the part asked for"),
        "{shortlist}"
    );
    for query in
        ["RS-485 transceiver", "CR2032 holder", "100nF X7R 0603", "RJ45 jack", "SOT-223 LDO", "USB2.0 hub", "10k 1%"]
    {
        assert_eq!(catalog.search_symbols(query, 1).missing, [""; 0], "{query}");
    }
}

#[tokio::test]
async fn candidates_come_with_footprints_that_fit_and_follow_the_query() {
    let catalog = catalog().await;
    for (query, footprint) in [
        ("10uF capacitor 0805", "C_0805_2012Metric"),
        ("schottky diode SMA", "D_SMA"),
        ("74HC595 TSSOP", "TSSOP-16_4.4x5mm_P0.65mm"),
        ("USB4085", "GCT_USB4085"),
        ("LM358", "SOIC-8_3.9x4.9mm_P1.27mm"),
        ("JST PH 2 pin", "JST_PH_B2B-PH-K_1x02_P2.00mm_Vertical"),
        ("N-channel mosfet", ":SOT-23"),
        ("resettable fuse 1812", "Fuse_1812_4532Metric"),
        ("100nF film capacitor", "C_Rect_L7.2mm_W2.5mm_P5.00mm"),
        ("10k thin film resistor", "R_0603_1608Metric"),
        ("polyfuse 1812", "Fuse_1812_4532Metric"),
        ("fuse holder 5x20", "_Open"),
        ("u.FL connector", "Vertical"),
        ("M2.5 mounting hole", "MountingHole_2.7mm_M2.5"),
    ] {
        let candidates = catalog.candidates(query, 3).candidates;
        assert!(candidates[0].footprints[0].ends_with(footprint), "{query}: {candidates:?}");
        for candidate in &candidates {
            for footprint in &candidate.footprints {
                assert!(!pipeline::circuit::has_errors(&catalog.check_choice(&candidate.symbol.id, footprint)));
            }
        }
    }
}

#[tokio::test]
async fn any_text_is_a_query() {
    let catalog = catalog().await;
    assert!(catalog.ids(Kind::Symbol).count() > 20_000 && catalog.ids(Kind::Footprint).count() > 14_000);
    let config = ProptestConfig {
        cases: 48,
        failure_persistence: None,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    };
    proptest!(config, |(query in "([0-9]{1,3}|[a-zA-Z]{1,3}|sot|pin|[-. x/:µΩé日İ*]|\\PC){0,12}")| {
        prop_assert!(catalog.search_symbols(&query, 3).hits.len() <= 3);
    });
}

#[tokio::test]
async fn the_command_searches_and_shows_without_docker() {
    catalog().await;
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| {
        let nowhere = format!("unix://{}/no-engine.sock", folder.path().display());
        let output = support::pipeline(folder.path())
            .env("DOCKER_HOST", nowhere)
            .args(["parts", "--json"])
            .args(arguments)
            .output()
            .unwrap();
        (output.status.code().unwrap(), serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap())
    };
    let (code, found) = run(&["search", "10k", "resistor"]);
    assert_eq!((code, &found["results"][0]["id"]), (0, &"Device:R".into()));
    assert_eq!(
        run(&["search", "0603 capacitor", "--footprints"]).1["results"][0]["id"],
        "Capacitor_SMD:C_0603_1608Metric"
    );
    assert_eq!(run(&["search", "SS54"]).1["findings"][0]["code"], "part-not-found");
    assert_eq!(run(&["show", "Regulator_Linear:AMS1117-3.3"]).1["symbol"]["pins"][1]["name"], "VO");
    assert_eq!(run(&["show", "Package_TO_SOT_SMD:SOT-23"]).1["footprint"]["pads"], serde_json::json!(["1", "2", "3"]));
    let (code, wrong) = run(&["show", "Device:Resistor"]);
    assert!(code == 2 && wrong["message"].as_str().unwrap().contains("did you mean Device:R "), "{wrong}");
    assert_eq!((run(&["search", " "]).0, run(&["search", &"a ".repeat(400)]).0), (2, 2));
}
