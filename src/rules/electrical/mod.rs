//! The rules, one to a file that is named after its code.

mod boot_strap;
mod capacitor_reversed;
mod capacitor_voltage;
mod charge_current;
mod clamp_voltage;
mod crystal_load;
mod current_rating;
mod decoupling_missing;
mod diode_reversed;
mod filter_damping;
mod flyback_missing;
mod gate_floating;
mod held_in_reset;
mod i2c_pullup;
mod input_floating;
mod led_dark;
mod led_overcurrent;
mod led_reversed;
mod logic_level;
mod opamp_feedback;
mod opamp_range;
mod output_contention;
mod pair_swapped;
mod pair_unbalanced;
mod part_bypassed;
mod part_misplaced;
mod part_missing;
mod pullup_missing;
mod rail_short;
mod regulator_disabled;
mod regulator_divider;
mod regulator_dropout;
mod regulator_feedback;
mod regulator_load;
mod regulator_output;
mod resistor_power;
mod signal_crossed;
mod signal_dead_end;
mod signal_shorted;
mod supply_range;
mod supply_reversed;
mod supply_unconnected;
mod supply_undriven;
mod switcher_diode;
mod switcher_inductor;
mod transistor_drive;
mod transistor_reversed;
mod uart_swapped;
mod usbc_cc;
mod value_implausible;
mod voltage_rating;

use super::report::Rule;

pub const RULES: &[Rule] = &[
    boot_strap::RULE,
    capacitor_reversed::RULE,
    capacitor_voltage::RULE,
    charge_current::RULE,
    clamp_voltage::RULE,
    crystal_load::RULE,
    current_rating::RULE,
    decoupling_missing::RULE,
    diode_reversed::RULE,
    filter_damping::RULE,
    flyback_missing::RULE,
    gate_floating::RULE,
    held_in_reset::RULE,
    i2c_pullup::RULE,
    input_floating::RULE,
    led_dark::RULE,
    led_overcurrent::RULE,
    led_reversed::RULE,
    logic_level::RULE,
    opamp_feedback::RULE,
    opamp_range::RULE,
    output_contention::RULE,
    pair_swapped::RULE,
    pair_unbalanced::RULE,
    part_bypassed::RULE,
    part_misplaced::RULE,
    part_missing::RULE,
    pullup_missing::RULE,
    rail_short::RULE,
    regulator_disabled::RULE,
    regulator_divider::RULE,
    regulator_dropout::RULE,
    regulator_feedback::RULE,
    regulator_load::RULE,
    regulator_output::RULE,
    resistor_power::RULE,
    signal_crossed::RULE,
    signal_dead_end::RULE,
    signal_shorted::RULE,
    supply_range::RULE,
    supply_reversed::RULE,
    supply_unconnected::RULE,
    supply_undriven::RULE,
    switcher_diode::RULE,
    switcher_inductor::RULE,
    transistor_drive::RULE,
    transistor_reversed::RULE,
    uart_swapped::RULE,
    usbc_cc::RULE,
    value_implausible::RULE,
    voltage_rating::RULE,
];
