"""Boost (step-up) switching converter, 2 V to 24 V in, up to 28 V out: MT3608.

- It switches at 1.2 MHz. Vout = 0.6 V * (1 + Rtop / Rbottom), and must be above the input.
- The inductor (4.7 uH to 22 uH) runs from the input to SW, and the Schottky diode from SW (anode) to the output
  (cathode).
- Inductor current = Iout * Vout / (0.85 * Vin). Keep it under 1.5 A: about 500 mA out from 5 V to 12 V.
- 22 uF of ceramic at each side. EN is active high. Switched off, the output still follows the input through the diode.

Keywords: boost converter
"""

import math

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C1206 = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_1206_3216Metric")


def e96(kilohms: float) -> str:
    """The nearest 1 % value, from 1k to 976k."""
    return f"{10 ** (round(96 * math.log10(kilohms)) / 96):.3g}k"


@subcircuit
def boost(vin: Net, vout: Net, gnd: Net, volts: float = 12.0) -> None:
    regulator = Part("Regulator_Switching", "MT3608", footprint="Package_TO_SOT_SMD:SOT-23-6")
    inductor = Part("Device", "L", value="4.7uH 4A", footprint="Inductor_SMD:L_Bourns_SRN6045TA")
    diode = Part("Diode", "SS34", footprint="Diode_SMD:D_SMA")
    vin += regulator["IN"], regulator["EN"]
    gnd += regulator["GND"]
    vin & inductor & regulator["SW"] & diode["A", "K"] & vout
    vout & R(value=e96(10 * (volts / 0.6 - 1))) & regulator["FB"] & R(value="10k") & gnd
    vin & C1206(value="22uF 25V") & gnd
    for _ in range(2):
        vout & C1206(value="10uF 50V") & gnd


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v5, v12, gnd = Net("+5V"), Net("+12V"), Net("GND")
    boost(v5, v12, gnd)
    header("5V IN", v5, gnd)
    header("12V OUT", v12, gnd)
    ERC()
    generate_netlist()
