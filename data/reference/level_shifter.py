"""Bidirectional logic level shifter for I2C and other slow lines, between 3.3 V and 5 V: BSS138.

- The gate goes to the lower supply, the source to the lower side's line and the drain to the higher side's.
- Both sides have a pull-up, and a driver sinks both currents. It serves up to 400 kHz: not SPI, and not addressable
  LEDs.
- The lower supply must be 2.5 V or more, since the threshold can be 1.5 V.

Keywords: I2C level shifter
"""

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")


@subcircuit
def level_shifter(v_low: Net, v_high: Net, lines: list[tuple[Net, Net]], pull_up: str = "4.7k") -> None:
    for low, high in lines:
        fet = Part("Transistor_FET", "BSS138", footprint="Package_TO_SOT_SMD:SOT-23")
        fet["G", "S", "D"] += v_low, low, high
        v_low & R(value=pull_up) & low
        v_high & R(value=pull_up) & high


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v3v3, v5, gnd = Net("+3V3"), Net("+5V"), Net("GND")
    sda, scl, sda_high, scl_high = Net("SDA_LV"), Net("SCL_LV"), Net("SDA_HV"), Net("SCL_HV")
    level_shifter(v3v3, v5, [(sda, sda_high), (scl, scl_high)])
    header("LOW SIDE", gnd, v3v3, sda, scl)
    header("HIGH SIDE", gnd, v5, sda_high, scl_high)
    ERC()
    generate_netlist()
