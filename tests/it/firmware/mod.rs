use std::process::Command;

use pipeline::files::Files;
use pipeline::firmware::generate;

use crate::support;

/// A chip with an LED to ground, an LED from the rail, a button, a MOSFET and an I2C line, on the given pins.
async fn firmware_for(library: &str, chip: &str, [led, sink, button, gate, sda]: [&str; 5]) -> Files {
    let script = format!(
        r#"from skidl import *
gnd, rail = Net("GND"), Net("+3V3")
chip = Part("{library}", "{chip}")
def part(library, name, value):
    return Part(library, name, value=value, footprint="Resistor_SMD:R_0603_1608Metric")
def on(pin, name):
    net = Net(name)
    net += [each for each in chip.pins if pin in each.name.split("/")][0]
    return net
on("{led}", "STATUS") & part("Device", "R", "1k") & part("Device", "LED", "green")["A,K"] & gnd
on("{sink}", "error */ led") & part("Device", "R", "1k") & part("Device", "LED", "red")["K,A"] & rail
on("{button}", "KEY") & part("Switch", "SW_Push", "KEY") & gnd
on("{gate}", "FAN") & part("Device", "R", "100") & Part("Transistor_FET", "2N7002")["G"]
on("{sda}", "I2C_SDA") & part("Device", "R", "4k7") & rail
"#
    );
    let executed = pipeline::script::execute(&support::sandbox(), &script, &Files::default()).await.unwrap();
    generate(&executed.circuit.unwrap_or_else(|| panic!("{:#?}", executed.findings)))
}

fn run(files: &Files, command: &str) -> String {
    let folder = support::folder_with(files);
    let output =
        Command::new("sh").args(["-ec", command]).current_dir(folder.path().join("firmware")).output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{command}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test]
async fn an_avr_scaffold_compiles_to_the_right_register_writes() {
    let files = firmware_for("MCU_Microchip_ATmega", "ATmega328P-A", ["PB5", "PD6", "PD2", "PC1", "PC4"]).await;
    let listing = run(&files, "make -s && avr-objdump -d firmware.elf");
    let writes: Vec<_> = listing
        .lines()
        .filter_map(|line| {
            Some(line[line.find("sbi\t").or(line.find("cbi\t"))?..].split("\t;").next()?.replace('\t', " "))
        })
        .collect();
    // PORTB is 5 and DDRB 4; C is 8 and 7; D is 11 and 10.
    assert_eq!(
        writes,
        ["cbi 0x05, 5", "sbi 0x04, 5", "cbi 0x08, 1", "sbi 0x07, 1", "sbi 0x0b, 2", "sbi 0x0b, 6", "sbi 0x0a, 6"]
    );
    for (library, chip, pins) in [
        ("MCU_Microchip_ATtiny", "ATtiny85-20S", ["PB0", "PB1", "PB2", "PB3", "PB4"]),
        ("MCU_Microchip_ATmega", "ATxmega32A4U-A", ["PA1", "PA2", "PA3", "PB0", "PB1"]),
        ("MCU_Microchip_ATmega", "ATmega32U4-A", ["PB0", "PB1", "PF4", "PE6", "PD1"]),
    ] {
        assert!(run(&firmware_for(library, chip, pins).await, "make -s && cat firmware.hex").starts_with(':'));
    }
}

#[tokio::test]
async fn an_stm32_scaffold_links_with_its_vectors_first() {
    for (library, chip, clocks) in [
        ("MCU_ST_STM32F1", "STM32F103C8Tx", "0x40021018u) |= 0x1du"),
        ("MCU_ST_STM32G0", "STM32G030C8Tx", "0x40021034u) |= 0x7u"),
    ] {
        let files = firmware_for(library, chip, ["PC13", "PB3", "PA0", "PA8", "PB7"]).await;
        assert!(files.text("firmware/pins.c").unwrap().contains(clocks));
        let vectors = run(&files, "make -s && sed -n 2p firmware.hex");
        assert!(vectors.starts_with(":1000000000080020") && &vectors[21..25] == "0008", "{vectors}");
    }
}

/// The SDKs are not at hand, so these two compile against the declarations that they use.
#[tokio::test]
async fn pico_and_esp32_scaffolds_name_the_netlists_pins() {
    let mut pico = firmware_for("MCU_RaspberryPi", "RP2040", ["GPIO25", "GPIO26", "GPIO2", "GPIO3", "GPIO4"]).await;
    let (header, source) = (pico.text("firmware/pins.h").unwrap(), pico.text("firmware/pins.c").unwrap());
    assert!(header.contains("#define PIN_STATUS 25\n") && header.contains("#define PIN_LED 26\n"), "{header}");
    assert!(
        source.contains("gpio_put(PIN_LED, true)")
            && source.contains("gpio_set_pulls(PIN_KEY, true, false)")
            && !source.contains("SDA")
    );
    let declarations = "#include <stdbool.h>\n#define GPIO_OUT 1\nvoid gpio_init(unsigned), gpio_put(unsigned, bool), \
                        gpio_set_dir(unsigned, bool), gpio_set_pulls(unsigned, bool, bool);";
    pico.insert("firmware/hardware/gpio.h", declarations);
    run(&pico, "arm-none-eabi-gcc -Wall -ffreestanding -c main.c pins.c");

    let mut esp = firmware_for("RF_Module", "ESP32-C3-WROOM-02", ["IO4", "IO5", "IO9", "IO20", "IO6"]).await;
    assert_eq!(esp.text("firmware/sdkconfig.defaults"), Some("CONFIG_IDF_TARGET=\"esp32c3\"\n"));
    assert!(esp.text("firmware/main/pins.h").unwrap().contains("#define PIN_FAN 20\n"));
    let declarations = "typedef enum { GPIO_MODE_INPUT, GPIO_MODE_OUTPUT } gpio_mode_t;\n\
                        typedef struct { unsigned long long pin_bit_mask; gpio_mode_t mode; int pull_up_en, pull_down_en; } gpio_config_t;\n\
                        int gpio_config(const gpio_config_t *), gpio_set_level(int, unsigned);";
    esp.insert("firmware/main/driver/gpio.h", declarations);
    run(&esp, "arm-none-eabi-gcc -Wall -ffreestanding -c main/main.c main/pins.c");
}

#[tokio::test]
async fn a_pin_that_something_else_may_drive_stays_an_input() {
    let files = generate(&support::circuit("good/rp2040.py").await);
    let source = files.text("firmware/pins.c").unwrap();
    assert_eq!(
        source.lines().filter(|line| line.contains("GPIO_OUT")).collect::<Vec<_>>(),
        ["    gpio_set_dir(PIN_GPIO25, GPIO_OUT);"]
    );
    assert_eq!(source.matches("gpio_init").count(), 30);
    assert_eq!(generate(&support::circuit("good/buck.py").await), Files::default());
}
