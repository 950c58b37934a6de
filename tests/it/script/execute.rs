use pipeline::circuit::{Finding, PinKind, Severity};
use pipeline::files::Files;
use pipeline::script::{Executed, execute, validate};

use crate::support::{self, sandbox};

/// Runs `body` as the script's lines from 2 on.
async fn run(body: &str) -> Executed {
    execute(&sandbox(), &format!("from skidl import *\n{body}\n"), &Files::default()).await.unwrap()
}

fn errors(executed: &Executed) -> Vec<&Finding> {
    executed.findings.iter().chain(&executed.erc).filter(|finding| finding.is_error()).collect()
}

#[tokio::test]
async fn the_sample_circuits_run_clean_but_for_their_planted_faults() {
    let expected = [
        ("faulty/signal_inverter.py", "pin-conflict:U1,U2:OUT_A:output,output"),
        ("faulty/spi_adc.py", "unknown-pin:U1::DGRD"),
        ("faulty/two_key_panel.py", "ambiguous-pin:U1:GND,KEY_DOWN:P1"),
    ];
    let samples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/circuits");
    let files = |folder| {
        samples
            .join(folder)
            .read_dir()
            .unwrap()
            .map(move |file| format!("{folder}/{}", file.unwrap().file_name().display()))
    };
    let paths: Vec<_> = files("good").chain(files("fixed")).chain(expected.map(|(path, _)| path.into())).collect();
    assert_eq!(paths.len(), 20);
    for path in paths {
        let source = support::script(&path);
        assert_eq!(validate(&source, None), [], "{path}");
        let executed = execute(&sandbox(), &source, &Files::default()).await.unwrap();
        let wanted = expected.iter().find(|(faulty, _)| *faulty == path).map(|(_, identity)| identity.to_string());
        assert_eq!(
            errors(&executed).first().map(|finding| finding.identity()),
            wanted,
            "{path}: {:#?}",
            errors(&executed)
        );
        assert!(wanted.is_some() || executed.findings.is_empty(), "{path}: {:#?}", executed.findings);
    }
}

#[tokio::test]
async fn each_silent_trap_is_an_error_on_its_line() {
    let two = "a, b = Part('Device', 'R'), Part('Device', 'R')";
    let traps = [
        ("u = Part('Interface_Expansion', 'PCF8574T')\nNet('A') & u['P1']", "ambiguous-pin", "[5]"),
        ("u = Part('MCU_RaspberryPi', 'RP2040')\nu['GPIO0', 'GPIO26'] += Net('A')", "unknown-pin", "\"GPIO26/ADC0\""),
        ("u = Part('MCU_RaspberryPi', 'RP2040')\nu['QSPI_SS'] += Net('A')", "unknown-pin", "mean \"~{QSPI_SS}\""),
        ("u = Part('Amplifier_Operational', 'LM358')\nu['+'] += Net('A')", "ambiguous-pin", "different units"),
        ("u = Part('MCU_ST_STM32F1', 'STM32F103C8Tx')\nu['USART1_TX'] += Net('A')", "ambiguous-pin", "PB6"),
        ("u = Part('74xx', '74HC595')\nu[\"QH'\"] += Net('A')", "pin-name-split", "[9]"),
        ("u = Part('Device', 'LED')\nu.Anode += Net('A')", "script-error", "no pin, unit or field \"Anode\""),
        ("u = Part('Device', 'LED')\nu.A = Net('A')", "pin-assigned", "+="),
        ("\nPart('Regulator_Switching', 'LM2596.*')", "part-name-pattern", "LM2596S-5"),
        ("\nPart('Device', 'NE555P')", "unknown-part", "Part(\"Timer\", \"NE555P\")"),
        ("\nPart('Devices', 'R')", "unknown-library", "\"Device\""),
        (&format!("{two}; Net('VCC') & a[1]\nNet('VCC') & b[1]"), "duplicate-net", "Net.fetch"),
        ("def load():\n  Net('GND') & Part('Device', 'R')[1]\nload(); load()", "duplicate-net", "GND1"),
        ("Part('Device', 'R', ref='R1')\nPart('Device', 'R', ref='R1')", "duplicate-reference", "line 2"),
        ("\nPart('Device', 'R', valeu='10k')", "unknown-attribute", "\"value\""),
        ("r = Part('Device', 'R', TEMPLATE)\nr(Footprint='a:b')", "unknown-attribute", "\"footprint\""),
        (&format!("{two}; v, g = Net('+5V'), Net('GND'); v += a[1]\ng += a[1]"), "rails-shorted", "+5V and GND"),
        (&format!("{two}; r = Part('Device', 'R', TEMPLATE)\nNet('A') & r[1]"), "template-connected", "template()"),
        ("\nu = Part('Amplifier_Operational', 'LM358'); u[4, 8] += NC", "power-pin-open", "marked NC"),
        ("\nj = Part('Connector', 'USB_C_Receptacle_USB2.0_16P'); j['A1'] += Net('GND')", "stacked-pins-apart", "B12"),
        ("\nPart(name='X', tool=SKIDL, pins=[Pin(num=1)])", "part-without-symbol", "library"),
        ("\nPart('Device', 'R').renumber_pin(1, 7)", "pins-altered", "R1"),
        ("ground = Net('GND')\ngrund += 1", "script-error", "Did you mean: 'ground'"),
        ("import sys\nsys.exit(3)", "script-exited", "exit(3)"),
    ];
    for (body, code, hint) in traps {
        let executed = run(body).await;
        let first = errors(&executed).first().copied().unwrap_or_else(|| panic!("no error for {body}: {executed:#?}"));
        assert!(first.code == code && first.line == Some(3) && first.to_string().contains(hint), "{body}\n{first}");
    }
    assert_eq!(run("").await.findings[0].code, "no-parts");
    assert_eq!(run(&format!("{two}; erc_assert('len(a) == 3')")).await.findings[0].code, "skidl-error");
}

const ORDINARY: &str = r#"import sys
set_default_tool(KICAD9)
lib_search_paths[KICAD9].append("/home/someone/libs")
r = Part("Device.kicad_sym", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")

@subcircuit
def divider(top, bottom):
    tap = Net("TAP")
    top & r(value="10k", mpn="RC0603", dnp=True) & tap & (r(value=4700) | r()) & bottom
    return Interface(tap=tap)

@subcircuit
def port(bus, ground):
    header = Part("Connector_Generic", "Conn_01x04", ref="J_OUT")
    header[1:2] += bus
    header.p3 += ground
    header["p4"] += NC

def main():
    vcc, gnd = Net("VCC"), Net.fetch("GND")
    vcc.drive = POWER
    gnd += Part("power", "PWR_FLAG")[1]
    data = Bus("D", 2)
    for index in range(2):
        divider(vcc, gnd).tap & r() & data[index]
    port(data, gnd)
    amplifier = Part("Amplifier_Operational", "LM358")
    amplifier["V+, V-"] += vcc, gnd
    amplifier.uA["+"] += data[0]
    amplifier.uA["-"] += amplifier[1]
    amplifier.uB[:] += NC
    print("done")
    generate_netlist()

if __name__ == "__main__":
    main()
    sys.exit(0)"#;

#[tokio::test]
async fn ordinary_skidl_just_works() {
    assert_eq!(validate(&format!("from skidl import *\n{ORDINARY}"), None), []);
    let executed = run(ORDINARY).await;
    assert!(
        executed.findings.iter().chain(&executed.erc).all(|finding| finding.severity == Severity::Note),
        "{executed:#?}"
    );
    assert_eq!(run(ORDINARY).await, executed);
    let circuit = executed.circuit.unwrap();
    let nets: Vec<_> = circuit.nets().into_keys().collect();
    assert_eq!(nets, ["D0", "D1", "GND", "N$U1_1", "TAP", "TAP1", "VCC"]);
    assert!(circuit.declared_rails.iter().eq(["GND", "VCC"]));
    let (first, header, amplifier) =
        (circuit.part("R1").unwrap(), circuit.part("J_OUT1").unwrap(), circuit.part("U1").unwrap());
    assert_eq!((&*first.symbol, &*first.value, first.dnp, first.line), ("Device:R", "10k", true, Some(10)));
    assert_eq!(first.fields, [("MPN".to_owned(), "RC0603".to_owned())].into());
    assert_eq!(
        (&*first.block[0], &*header.block[0], &*circuit.part("R2").unwrap().value),
        ("divider_1", "port", "4700")
    );
    assert!(header.pin("4").unwrap().no_connect && amplifier.keywords.contains("opamp"));
    assert_eq!((amplifier.pin("7").unwrap().unit, amplifier.pin("7").unwrap().kind), (2, PinKind::Output));
}

#[tokio::test]
async fn a_users_library_lies_beside_the_script() {
    let mut extra = Files::default();
    extra.insert("libs/mine.kicad_sym", support::demo("ecc83").await.get("ecc83-pp.kicad_sym").unwrap());
    let executed = execute(&sandbox(), "import skidl\nskidl.Part('mine', 'ECC83')", &extra).await.unwrap();
    let valve = &executed.circuit.unwrap().parts[0];
    assert_eq!((&*valve.symbol, valve.pins.len()), ("mine:ECC83", 9));
}
