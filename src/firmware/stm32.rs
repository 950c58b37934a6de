//! A bare-metal project for arm-none-eabi-gcc, with no vendor library.

use itertools::Itertools;

use super::{Gpio, MAIN, Setup, Signal, pins_source};

pub(super) struct Series {
    pub name: &'static str,
    core: &'static str,
    /// The address of port A; the others follow every 0x400 bytes.
    gpio: u32,
    /// The register that turns the ports' clocks on, and port A's bit in it.
    clocks: (u32, u32),
}

const fn series(name: &'static str, core: &'static str, gpio: u32, clocks: (u32, u32)) -> Series {
    Series { name, core, gpio, clocks }
}

pub(super) static SERIES: [Series; 13] = [
    series("c0", "m0plus", 0x5000_0000, (0x4002_1034, 0)),
    series("f0", "m0", 0x4800_0000, (0x4002_1014, 17)),
    series("f1", "m3", 0x4001_0800, (0x4002_1018, 2)),
    series("f2", "m3", 0x4002_0000, (0x4002_3830, 0)),
    series("f3", "m4", 0x4800_0000, (0x4002_1014, 17)),
    series("f4", "m4", 0x4002_0000, (0x4002_3830, 0)),
    series("f7", "m7", 0x4002_0000, (0x4002_3830, 0)),
    series("g0", "m0plus", 0x5000_0000, (0x4002_1034, 0)),
    series("g4", "m4", 0x4800_0000, (0x4002_104C, 0)),
    series("l0", "m0plus", 0x5000_0000, (0x4002_102C, 0)),
    series("l4", "m4", 0x4800_0000, (0x4002_104C, 0)),
    series("wb5", "m4", 0x4800_0000, (0x5800_004C, 0)),
    series("wle", "m4", 0x4800_0000, (0x5800_004C, 0)),
];

const F1_SET_UP: &str = "
/* `mode` is the pin's CNF and MODE bits; `level` is an output's, or the direction of an input's pull. */
static inline void set_up(pins_gpio *port, unsigned bit, uint32_t mode, uint32_t level)
{
    unsigned shift = bit % 8 * 4;
    port->BSRR = 1u << (level ? bit : bit + 16);
    port->CR[bit / 8] = (port->CR[bit / 8] & ~(15u << shift)) | mode << shift;
}
";
const SET_UP: &str = "
/* `mode` and `pull` are the pin's MODER and PUPDR bits. */
static inline void set_up(pins_gpio *port, unsigned bit, uint32_t mode, uint32_t pull, uint32_t level)
{
    port->BSRR = 1u << (level ? bit : bit + 16);
    port->PUPDR = (port->PUPDR & ~(3u << bit * 2)) | pull << bit * 2;
    port->MODER = (port->MODER & ~(3u << bit * 2)) | mode << bit * 2;
}
";
const STARTUP: &str = "#include <stdint.h>

extern uint32_t stack_top[], data_image[], data_start[], data_end[], bss_start[], bss_end[];
int main(void);

static void halt(void)
{
    for (;;) {
    }
}

void reset(void)
{
    for (uint32_t *to = data_start, *from = data_image; to < data_end;)
        *to++ = *from++;
    for (uint32_t *to = bss_start; to < bss_end;)
        *to++ = 0;
    main();
    halt();
}

/* The stack, reset, NMI and hard fault. Add the interrupts that you use. */
__attribute__((section(\".vectors\"), used)) static const void *const vectors[] = {stack_top, reset, halt, halt};
";
const LINKER_SCRIPT: &str = "/* The least that any STM32 has. Raise both to your part's. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 8K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 2K
}
ENTRY(reset)
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) . = ALIGN(4); } > FLASH
    .data : { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
    .bss : { bss_start = .; *(.bss*) *(COMMON) . = ALIGN(4); bss_end = .; } > RAM
    data_image = LOADADDR(.data);
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
";

/// What `pins.h` needs before it can name a port.
pub(super) fn declarations(series: &Series) -> String {
    let registers =
        if series.name == "f1" { "CR[2], IDR, ODR, BSRR" } else { "MODER, OTYPER, OSPEEDR, PUPDR, IDR, ODR, BSRR" };
    format!(
        "#include <stdint.h>\n\ntypedef struct {{\n    volatile uint32_t {registers};\n}} pins_gpio;\n\
         #define PINS_GPIO(letter) ((pins_gpio *)({:#010x}u + 0x400u * ((letter) - 'A')))\n\n",
        series.gpio
    )
}

pub(super) fn project(series: &Series, signals: &[Signal]) -> Vec<(&'static str, String)> {
    let is_f1 = series.name == "f1";
    let ours = || signals.iter().filter(|signal| signal.setup != Setup::Untouched);
    let (clocks, port_a) = series.clocks;
    // The F3 keeps port H's clock below port A's.
    let clock_bit =
        |letter: char| if series.name == "f3" && letter == 'H' { 16 } else { port_a + letter as u32 - 'A' as u32 };
    let ports = ours().filter_map(|signal| signal.gpio.port()).fold(0u32, |mask, letter| mask | 1 << clock_bit(letter));
    let frees_jtag = is_f1 && ours().any(|signal| matches!(signal.gpio, Gpio::Port('A', 15) | Gpio::Port('B', 3 | 4)));
    let first = [
        Some(format!("REGISTER({clocks:#010x}u) |= {:#x}u; /* the ports' clocks */", ports | u32::from(frees_jtag))),
        Some(format!("(void)REGISTER({clocks:#010x}u); /* they take a moment to start */")),
        frees_jtag.then(|| "REGISTER(0x40010004u) = 2u << 24; /* SWD stays, and JTAG's pins become GPIO */".into()),
    ];
    let set_up = |name: &str, setup| {
        let settings = match (setup, is_f1) {
            (Setup::Output { high }, true) => format!("2, {}", u8::from(high)),
            (Setup::PullUp, true) => "8, 1".into(),
            (Setup::PullDown, true) => "8, 0".into(),
            (_, true) => "4, 0".into(),
            (Setup::Output { high }, false) => format!("1, 0, {}", u8::from(high)),
            (Setup::PullUp, false) => "0, 1, 0".into(),
            (Setup::PullDown, false) => "0, 2, 0".into(),
            (_, false) => "0, 0, 0".into(),
        };
        vec![format!("set_up({name}_PORT, {name}_BIT, {settings})")]
    };
    let preamble = format!(
        "\n#define REGISTER(address) (*(volatile uint32_t *)(address))\n{}",
        if is_f1 { F1_SET_UP } else { SET_UP }
    );
    let first = first.iter().flatten().map(|line| format!("    {line}\n")).join("");
    let makefile = format!(
        "# Needs arm-none-eabi-gcc.\n\
         CFLAGS = -mcpu=cortex-{} -mthumb -Os -Wall -Wextra -ffreestanding -nostdlib\n\n\
         firmware.hex: firmware.elf\n\tarm-none-eabi-objcopy -O ihex $< $@\n\n\
         firmware.elf: main.c pins.c startup.c pins.h link.ld\n\
         \tarm-none-eabi-gcc $(CFLAGS) -T link.ld -o $@ main.c pins.c startup.c -lgcc\n",
        series.core
    );
    vec![
        ("main.c", MAIN.into()),
        ("pins.c", pins_source(&preamble, &first, signals, set_up)),
        ("startup.c", STARTUP.into()),
        ("link.ld", LINKER_SCRIPT.into()),
        ("Makefile", makefile),
    ]
}
