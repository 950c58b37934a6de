//! Awkward symbols, names and supplies.

use pipeline::circuit::{Circuit, PinKind};
use pipeline::kicad::library::Library;
use pipeline::schematic::{self, Options};

use super::{ROOT, assert_readable, circuit, confirm, draw, library, options};

const HEADER: &str = "Connector_Generic:Conn_01x04";

#[tokio::test]
async fn stacked_pins_on_different_nets_stay_apart() {
    let usb = "Connector:USB_C_Receptacle_USB2.0_16P";
    let circuit = circuit(&[
        ("J1", usb, "A4=VBUS A9=OTHER A1=GND A12=GND B1=GND B12=GND"),
        ("J2", usb, "A4=VBUS A9=VBUS B4=VBUS B9=VBUS"),
        ("J3", HEADER, "1=VBUS 2=OTHER 3=GND"),
    ])
    .await;
    let drawing = draw(&circuit).await;
    let (exported, violations) = confirm(&circuit, &drawing).await;
    assert_eq!(violations, []);
    assert_eq!(exported.part("J2").unwrap().symbol, usb, "only the part that needs it gets its own symbol");
    assert_readable("stacked", &circuit, &drawing);
}

#[tokio::test]
async fn a_hidden_supply_pin_goes_to_its_net_and_not_to_its_name() {
    let mut circuit = circuit(&[
        ("R1", "Device:R", "1=+3V3 2=N$1"),
        ("J1", HEADER, "1=+3V3 2=VCC 3=N$1"),
        ("R2", "Device:R", "1=VCC 2=N$1"),
    ])
    .await;
    let mut library = library(&circuit).await;
    circuit.parts[1..].iter_mut().for_each(|part| part.pins[0].kind = PinKind::PowerIn);
    let resistor = library.symbols.get_mut("Device:R").unwrap();
    *resistor = resistor.replacen("(pin passive line", "(pin power_in line (hide yes)", 1).replacen(
        "(name \"\"",
        "(name \"VCC\"",
        1,
    );
    assert!(resistor.contains("VCC") && resistor.contains("power_in"));
    let drawing = schematic::draft(&circuit, &library, &options()).unwrap();
    assert_eq!(confirm(&circuit, &drawing).await.1, []);
}

#[tokio::test]
async fn an_open_pin_that_units_share_is_drawn_once() {
    let pair = "Device:D_Dual_Series_KCA_Split";
    let circuit = circuit(&[("D1", pair, "1=A 3=B"), ("D2", pair, "1=A 2=C 3=B"), ("J1", HEADER, "1=A 2=B 3=C")]).await;
    let (exported, violations) = confirm(&circuit, &draw(&circuit).await).await;
    assert_eq!(violations, []);
    assert_eq!(exported.part("D2").unwrap().symbol, pair);
}

#[tokio::test]
async fn text_stays_text() {
    let nets = "1=A/B 2=D[0..7] 3=${REFERENCE} 4=~{CS}\"x\\";
    let mut circuit = circuit(&[
        ("J1", HEADER, nets),
        ("J2", HEADER, nets),
        ("R1", "Device:R", "1=A/B 2=D[0_7]"),
        ("R2", "Device:R", "1=D[0_7] 2=A/B"),
    ])
    .await;
    circuit.parts[0].block = vec!["../a \"block\")".into()];
    circuit.parts[2].value = "4.7 kΩ \") (evil".into();
    circuit.parts[2].dnp = true;
    circuit.parts[2].fields =
        [("MPN", "RC0603"), ("Datasheet", "r.pdf")].map(|(name, value)| (name.into(), value.into())).into();
    let options = Options { title: "A \"title\"\n) that goes on ".repeat(9), ..options() };
    let drawing = schematic::draft(&circuit, &library(&circuit).await, &options).unwrap();
    let (exported, violations) = confirm(&circuit, &drawing).await;
    assert_eq!(violations, []);
    assert_eq!(exported.part("R1").unwrap().fields, circuit.parts[2].fields);
    assert!(exported.nets().contains_key("D[0_7]") && exported.nets().contains_key("~{CS}\"x\\"));
}

#[tokio::test]
async fn only_a_rail_that_something_feeds_is_flagged() {
    let amplifier = ("U1", "Amplifier_Operational:MCP6001-OT", "1=OUT 4=OUT 3=GND 2=GND 5=+5V");
    let mut unfed = circuit(&[amplifier, ("C1", "Device:C", "1=+5V 2=GND"), ("J1", HEADER, "1=OUT 2=GND")]).await;
    unfed.declared_rails.insert("+5V".into());
    let (_, violations) = confirm(&unfed, &draw(&unfed).await).await;
    assert_eq!(violations.iter().map(|violation| &*violation.kind).collect::<Vec<_>>(), ["power_pin_not_driven"]);

    let fed = circuit(&[amplifier, ("F1", "Device:Fuse", "1=N$1 2=+5V"), ("J1", HEADER, "1=OUT 2=GND 3=N$1")]).await;
    let drawing = draw(&fed).await;
    assert_eq!(confirm(&fed, &drawing).await.1, []);
    assert_eq!(drawing.files.text(ROOT).unwrap().matches("(lib_id \"power_ports:PWR_FLAG\")").count(), 2);
}

#[tokio::test]
async fn a_pin_that_is_open_by_mistake_gets_no_mark() {
    let mut circuit = circuit(&[("J1", HEADER, "1=A 2=A")]).await;
    circuit.parts[0].pins[2].no_connect = false;
    let (_, violations) = confirm(&circuit, &draw(&circuit).await).await;
    assert_eq!(violations.iter().map(|violation| &*violation.kind).collect::<Vec<_>>(), ["pin_not_connected"]);
}

#[tokio::test]
async fn a_missing_symbol_or_pin_is_named() {
    let mut circuit = circuit(&[("R1", "Device:R", "1=A 2=B")]).await;
    let error = schematic::draft(&circuit, &Library::default(), &options()).unwrap_err();
    assert_eq!(error.to_string(), "R1: no library has the symbol Device:R");
    circuit.parts[0].pins[1].number = "3".into();
    let error = schematic::draft(&circuit, &library(&circuit).await, &options()).unwrap_err();
    assert_eq!(error.to_string(), "R1: the symbol Device:R has no pin 3");
}

#[test]
fn an_empty_circuit_is_an_empty_sheet() {
    let drawing = schematic::draft(&Circuit::default(), &Library::default(), &options()).unwrap();
    assert!(drawing.files.text(ROOT).unwrap().contains("(paper \"A4\")"));
}
