//! Projects for the makers' own SDKs: the Pico SDK and ESP-IDF.

use super::{MAIN, Setup, Signal, pins_source};

pub(super) fn pico(chip: &str, signals: &[Signal]) -> Vec<(&'static str, String)> {
    let set_up = |name: &str, setup| {
        let rest = match setup {
            Setup::Output { high } => {
                vec![format!("gpio_put({name}, {high})"), format!("gpio_set_dir({name}, GPIO_OUT)")]
            }
            _ => vec![format!("gpio_set_pulls({name}, {}, {})", setup == Setup::PullUp, setup == Setup::PullDown)],
        };
        [vec![format!("gpio_init({name})")], rest].concat()
    };
    let cmake = format!(
        "# With PICO_SDK_PATH set: cmake -B build && cmake --build build\n\
         cmake_minimum_required(VERSION 3.13)\n\
         set(PICO_PLATFORM {chip})\n\
         set(PICO_BOARD none)\n\
         include($ENV{{PICO_SDK_PATH}}/external/pico_sdk_import.cmake)\n\
         project(firmware C CXX ASM)\n\
         pico_sdk_init()\n\n\
         add_executable(firmware main.c pins.c)\n\
         target_link_libraries(firmware pico_stdlib)\n\
         pico_add_extra_outputs(firmware)\n"
    );
    let pins = pins_source("\n#include \"hardware/gpio.h\"\n", "", signals, set_up);
    vec![("main.c", MAIN.into()), ("pins.c", pins), ("CMakeLists.txt", cmake)]
}

pub(super) fn esp32(target: &str, signals: &[Signal]) -> Vec<(&'static str, String)> {
    // gpio_config also takes the pin from whatever function it has after reset.
    let preamble = "\n#include \"driver/gpio.h\"\n\n\
        static inline void set_up(int pin, gpio_mode_t mode, int pull_up, int pull_down)\n{\n    \
        gpio_config_t config = {.pin_bit_mask = 1ULL << pin, .mode = mode, .pull_up_en = pull_up, .pull_down_en = pull_down};\n    \
        gpio_config(&config);\n}\n";
    let set_up = |name: &str, setup| match setup {
        Setup::Output { high } => vec![
            format!("gpio_set_level({name}, {})", u8::from(high)),
            format!("set_up({name}, GPIO_MODE_OUTPUT, 0, 0)"),
        ],
        _ => vec![format!(
            "set_up({name}, GPIO_MODE_INPUT, {}, {})",
            u8::from(setup == Setup::PullUp),
            u8::from(setup == Setup::PullDown)
        )],
    };
    let cmake = "# In an ESP-IDF shell: idf.py build\n\
                 cmake_minimum_required(VERSION 3.16)\n\
                 include($ENV{IDF_PATH}/tools/cmake/project.cmake)\n\
                 project(firmware)\n";
    vec![
        ("main/main.c", "#include \"pins.h\"\n\nvoid app_main(void)\n{\n    pins_init();\n}\n".into()),
        ("main/pins.c", pins_source(preamble, "", signals, set_up)),
        ("main/CMakeLists.txt", "idf_component_register(SRCS \"main.c\" \"pins.c\" INCLUDE_DIRS \".\")\n".into()),
        ("CMakeLists.txt", cmake.into()),
        ("sdkconfig.defaults", format!("CONFIG_IDF_TARGET=\"{target}\"\n")),
    ]
}
