"""AC-coupled inverting op-amp stage for audio or a microphone, biased at mid-rail on a single supply: MCP6001.

- Supply 1.8 V to 6 V. The output, pin 1, rests at half the supply, which suits an ADC.
- Gain = -Rf / Rin, and the input impedance is Rin. The bandwidth is 1 MHz / (1 + gain).
- The lower corner is 1 / (2 pi Rin Cin): 16 Hz with 10k and 1 uF.
- The non-inverting input takes the filtered mid-rail divider; the feedback goes to the inverting input.

Keywords: microphone amplifier, preamplifier, AC-coupled amplifier
"""

import math

from skidl import *

R = Part("Device", "R", dest=TEMPLATE, footprint="Resistor_SMD:R_0603_1608Metric")
C = Part("Device", "C", dest=TEMPLATE, footprint="Capacitor_SMD:C_0603_1608Metric")


def e96(kilohms: float) -> str:
    """The nearest 1 % value, from 1k to 976k."""
    return f"{10 ** (round(96 * math.log10(kilohms)) / 96):.3g}k"


@subcircuit
def inverting_amplifier(vdd: Net, gnd: Net, signal: Net, out: Net, gain: float = 10.0) -> None:
    opamp = Part("Amplifier_Operational", "MCP6001-OT", footprint="Package_TO_SOT_SMD:SOT-23-5")
    opamp["V+", "V-", 1] += vdd, gnd, out
    vdd & C(value="100nF 16V") & gnd
    vdd & R(value="100k") & opamp["+"] & R(value="100k") & gnd
    opamp["+"] & C(value="1uF 16V") & gnd
    signal & C(value="1uF 16V") & R(value="10k") & opamp["-"] & R(value=e96(10 * gain)) & out


if __name__ == "__main__":

    def header(label: str, *nets: Net) -> None:
        size = f"{len(nets):02}"
        footprint = f"Connector_PinHeader_2.54mm:PinHeader_1x{size}_P2.54mm_Vertical"
        part = Part("Connector_Generic", f"Conn_01x{size}", value=label, footprint=footprint)
        for number, net in enumerate(nets, start=1):
            part[number] += net

    v5, gnd, signal, out = Net("+5V"), Net("GND"), Net("IN"), Net("OUT")
    inverting_amplifier(v5, gnd, signal, out)
    header("5V IN", v5, gnd)
    header("INPUT", signal, gnd)
    header("OUTPUT", out, gnd)
    ERC()
    generate_netlist()
